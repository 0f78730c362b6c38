//! Fits a turn's prompt to the model that will read it.

use std::collections::HashSet;
use std::sync::{LazyLock, OnceLock};

use jiff::ZonedDateTime;
use lantern_config::data::PROMPTS;
use lantern_protocol::{Problem, Purpose};
use regex::Regex;

use super::cues::{self, Cued};
use super::history;
use crate::memory::rank::terms;
use crate::memory::{Found, PassageId, passages};
use crate::model::{CallResult, Message, Model, Prompt, ToolChoice, ToolSpec};
use crate::persona::Persona;
use crate::store::{Matter, Thread, Turn, TurnId};
use crate::text::pattern;
use crate::{Assistant, Request, Style};

const PERSONA_CHARS: usize = 12_000;
const SMALL_PERSONA_CHARS: usize = 500;
const SMALL_RECALL_CHARS: usize = 280;

static TIME_CUE: LazyLock<Regex> = LazyLock::new(|| pattern(&PROMPTS.small.time_cue));

/// All that a prompt is made from. Within a turn it only grows at the end.
pub struct Draft {
    said: String,
    style: Style,
    plan: bool,
    now: ZonedDateTime,
    persona: Persona,
    tools: Vec<ToolSpec>,
    summary: String,
    /// Oldest first.
    history: Vec<Turn>,
    rounds: Vec<Message>,
    call_ids: HashSet<String>,
    tools_are_over: bool,
    /// The first and the last of the turns in `history`.
    pub shown: Option<[TurnId; 2]>,
    pub recalled: Vec<Found>,
    /// What was lately on the desktop, a line each.
    pub activity: Vec<String>,
    purpose: Purpose,
    cued: OnceLock<Option<Cued>>,
}

impl Draft {
    pub fn new(assistant: &Assistant, request: &Request, thread: &Thread) -> Result<Self, Problem> {
        let mut turns = request.earlier_turns(&assistant.store, history::TURNS)?;
        turns.retain(|turn| turn.id > thread.summarised);
        let (oldest, newest) =
            (turns.last().map(|turn| turn.id), turns.first().map(|turn| turn.id));
        let (shown, persona) = (history::window(turns), Persona::read(&assistant.paths)?);
        Ok(Self {
            plan: thread.options.plan,
            persona: if request.scopes.are_a_guests() { persona.for_guests() } else { persona },
            tools: assistant.tools.offered(&thread.options, !request.is_owners(), &request.scopes),
            summary: thread.summary.clone(),
            shown: shown.first().map(|turn| turn.id).or(oldest).zip(newest).map(Into::into),
            history: shown,
            ..Self::empty(assistant, request)
        })
    }

    /// For a turn that asks no model.
    pub fn empty(assistant: &Assistant, request: &Request) -> Self {
        Self {
            said: request.said.clone(),
            style: request.style,
            plan: false,
            now: assistant.clock.now(),
            persona: Persona::default(),
            tools: Vec::new(),
            summary: String::new(),
            history: Vec::new(),
            rounds: Vec::new(),
            call_ids: HashSet::new(),
            tools_are_over: false,
            shown: None,
            recalled: Vec::new(),
            activity: Vec::new(),
            purpose: if request.is_owners() { Purpose::Conversation } else { Purpose::Routine },
            cued: OnceLock::new(),
        }
    }

    pub fn add_round(&mut self, calls: Message, results: Vec<CallResult>) {
        self.rounds.extend([calls, Message::Results { results, aside: String::new() }]);
    }

    /// Whether a model's own name for a call can be kept. Some give none, or the same to all.
    pub fn claim_call_id(&mut self, id: &str) -> bool {
        (10..=40).contains(&id.len()) && self.call_ids.insert(id.into())
    }

    pub fn end_tools(&mut self) {
        self.tools_are_over = true;
        if let Some(Message::Results { aside, .. }) = self.rounds.last_mut() {
            aside.clone_from(&PROMPTS.last_round);
        }
    }

    /// What it holds of the desktop at first hand. Hearsay is left out, or one reply would mark
    /// every later one.
    pub fn of_desktop(&self) -> impl Iterator<Item = (Matter, String)> {
        let told =
            self.history.iter().filter(|turn| turn.script.is_some() || !turn.calls.is_empty());
        let replies = told.filter_map(|turn| Some((turn.shows?, turn.reply.clone())));
        self.activity.iter().map(|line| (Matter::Activity, line.clone())).chain(replies)
    }

    /// The prompt, and the recalled passages that it holds.
    pub fn for_model(&self, model: &Model, shared: &[Matter]) -> (Prompt, Vec<PassageId>) {
        let recalled = if shared.contains(&Matter::Notes) { &self.recalled[..] } else { &[] };
        let activity = if shared.contains(&Matter::Activity) { &self.activity[..] } else { &[] };
        let (mut prompt, (context, given)) = match model.is_small() {
            true => (self.small_frame(), self.small_context(recalled)),
            false => (self.frame(), self.context(recalled, activity)),
        };
        prompt.messages =
            history::messages(&self.summary, &self.history, &self.said, model.is_small(), shared);
        if let Some(Message::User { aside, .. }) = prompt.messages.last_mut() {
            *aside = context;
        }
        prompt.messages.extend(self.rounds.iter().cloned());
        for message in &mut prompt.messages {
            if let Message::Results { results, .. } = message {
                let quoting = results
                    .iter_mut()
                    .filter(|result| result.quotes.is_some_and(|matter| !shared.contains(&matter)));
                quoting.for_each(|result| result.text.clone_from(&PROMPTS.stand_ins.withheld));
            }
        }
        (Prompt { purpose: self.purpose, ..prompt }, given)
    }

    fn frame(&self) -> Prompt {
        let system = format!("{}\n\n{}", PROMPTS.system, self.persona.in_full(PERSONA_CHARS));
        let choice = if self.tools_are_over { ToolChoice::None } else { ToolChoice::Any };
        Prompt { system, tools: self.tools.clone(), choice, ..Prompt::default() }
    }

    fn context(&self, recalled: &[Found], activity: &[String]) -> (String, Vec<PassageId>) {
        let mut lines = vec![format!("It is {}.", self.now.strftime("%A %-d %B %Y, %H:%M %Z"))];
        lines.extend(self.plan.then(|| PROMPTS.plan.clone()));
        lines.extend((self.style == Style::Spoken).then(|| PROMPTS.spoken.clone()));
        if !recalled.is_empty() {
            lines.push("From memory:".into());
        }
        lines.extend(recalled.iter().map(Found::for_model));
        lines.extend(activity.first().map(|_| PROMPTS.activity.clone()));
        lines.extend_from_slice(activity);
        let given = recalled.iter().flat_map(|found| &found.passages).map(|passage| passage.id);
        (format!("<context>\n{}\n</context>", lines.join("\n")), given.collect())
    }

    /// The tool that the message plainly asks a small model for.
    pub fn cued(&self) -> Option<&Cued> {
        let is_offered = |cued: &Cued| self.tools.iter().any(|spec| spec.name == cued.tool.name);
        self.cued.get_or_init(|| cues::find(&self.said).filter(is_offered)).as_ref()
    }

    fn small_frame(&self) -> Prompt {
        let cued = self.cued().filter(|_| self.rounds.is_empty());
        let tool = cued.and_then(|cued| self.tools.iter().find(|spec| spec.name == cued.tool.name));
        Prompt {
            system: PROMPTS.small.system.replace("{}", &self.persona.in_brief(SMALL_PERSONA_CHARS)),
            tools: tool.into_iter().cloned().collect(),
            choice: tool.map_or(ToolChoice::None, |spec| ToolChoice::Only(spec.name)),
            ..Prompt::default()
        }
    }

    /// It would take its own old guesses for facts, so it is given only what the user said or wrote.
    fn small_context(&self, recalled: &[Found]) -> (String, Vec<PassageId>) {
        let (mut notes, mut given, mut room) = (Vec::new(), Vec::new(), SMALL_RECALL_CHARS);
        if self.cued().is_some() {
            return Default::default();
        }
        let passages = recalled.iter().flat_map(|found| &found.passages);
        let mut passages: Vec<_> =
            passages.filter(|passage| passage.is_relevant && !passage.is_secondhand).collect();
        passages.sort_by(|a, b| b.score.total_cmp(&a.score));
        for passage in passages.into_iter().take(3) {
            let text =
                passages::best_part(&passage.with_topic(), &terms(&self.said), SMALL_RECALL_CHARS);
            let Some(left) = room.checked_sub(text.chars().count()) else { continue };
            // The best comes last, next to the question.
            notes.insert(0, text);
            given.push(passage.id);
            room = left;
        }
        if TIME_CUE.is_match(&self.said.to_lowercase()) {
            notes.push(format!("It is now {}.", self.now.strftime("%-I:%M %p on %A, %B %-d, %Y")));
        }
        let notes = Some(notes.join(" ")).filter(|notes| !notes.is_empty());
        (notes.map(|notes| PROMPTS.small.notes.replace("{}", &notes)).unwrap_or_default(), given)
    }
}
