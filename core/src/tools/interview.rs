//! The first-run interview. Each question's offer carries the next, so it keeps no state of its own.

use std::collections::BTreeMap;

use lantern_protocol::{PresenceChange, Problem, Risk, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Entry, Job, Reach, Refusal, Scene, Tool, entry};
use crate::script::{Offer, Order};
use crate::store::Key;
use crate::text::{fingerprint, one_line};
use crate::understanding::{Setting, by_rule};
use crate::wording::say;
use crate::{Assistant, Style, files, words};

const ANSWER_CHARS: usize = 1_000;

pub(super) fn tools() -> Vec<Entry> {
    vec![entry::<Interview>()]
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
struct Interview {
    /// None to begin.
    question: Option<Question>,
    /// None to ask it again.
    answer: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Question {
    Name,
    NameAgain,
    Work,
    Style,
    SpeakUp,
    Help,
    /// Only by voice, where there is no orb to click.
    WakeWord,
}

#[derive(Default)]
struct Reaction {
    said: String,
    /// What it is about, and the line to keep.
    noted: Option<(Question, String)>,
    speaks_up: Option<bool>,
    wants_wake_word: bool,
    next: Option<Question>,
}

impl Question {
    fn words(self, wake_phrase: &str) -> String {
        match self {
            Self::Name => say!(ask_name),
            Self::NameAgain => say!(ask_name_again),
            Self::Work => say!(ask_work),
            Self::Style => say!(ask_style),
            Self::SpeakUp => say!(ask_speak_up),
            Self::Help => say!(ask_help),
            Self::WakeWord => say!(ask_wake_word, phrase = wake_phrase),
        }
    }

    fn next(self) -> Option<Self> {
        [Self::Work, Self::Style, Self::SpeakUp, Self::Help, Self::WakeWord]
            .into_iter()
            .find(|other| *other > self)
    }

    /// `given` tells whether a line is the one that the interview last wrote for the name.
    fn react(self, answer: &str, setting: &Setting, given: impl Fn(&str) -> bool) -> Reaction {
        let fits = |rule| by_rule(rule, answer, setting).is_some();
        let name = |rule| by_rule(rule, answer, setting)?.get("name")?.as_str().map(String::from);
        let to = |next| Reaction { next, ..Reaction::default() };
        let named = |said: fn(&str) -> String, name: String| {
            let name = as_name(&name);
            Reaction {
                said: said(&name),
                noted: Some((Self::Name, say!(noted_name, name = name))),
                ..to(Some(Self::Work))
            }
        };
        let noting = |line| Reaction { noted: Some((self, line)), ..to(self.next()) };
        let denies_given = || {
            name("denied_name")
                .is_none_or(|denied| given(&say!(noted_name, name = as_name(&denied))))
        };
        let corrected = || {
            name("sure_correction").or(name("name_correction")
                .filter(|own| own.starts_with(char::is_uppercase) && denies_given()))
        };
        match (self, words::verdict(answer)) {
            _ if fits("skip_interview") => Reaction { said: say!(interview_skipped), ..to(None) },
            _ if fits("no_answer") => to(self.next()),
            (Self::Name | Self::NameAgain, _) => match name("own_name") {
                Some(name) => named(|name| say!(met, name = name), name),
                None => to(Some(if self == Self::Name { Self::NameAgain } else { Self::Work })),
            },
            // The name has just been said back.
            (Self::Work, Some(is_right)) => {
                to(Some(if is_right { Self::Work } else { Self::NameAgain }))
            }
            (Self::Work, None) => corrected().map_or_else(
                || noting(say!(noted_work, answer = answer)),
                |name| named(|name| say!(renamed, name = name), name),
            ),
            (Self::SpeakUp, _) if !fits("wants_quiet") && fits("wants_speech") => Reaction {
                said: say!(will_speak_up),
                speaks_up: Some(true),
                ..noting(say!(noted_speak_up, answer = answer))
            },
            (Self::SpeakUp, _) => Reaction {
                said: say!(will_stay_quiet),
                speaks_up: Some(false),
                ..noting(say!(noted_quiet, answer = answer))
            },
            (Self::WakeWord, verdict) => {
                Reaction { wants_wake_word: verdict == Some(true), ..to(None) }
            }
            (_, Some(_)) => to(self.next()),
            (Self::Style, None) => noting(say!(noted_style, answer = answer)),
            (Self::Help, None) => noting(say!(noted_help, answer = answer)),
        }
    }
}

/// "sam" and "S-A-M" are both Sam.
fn as_name(written: &str) -> String {
    let parts: Vec<_> = written.split(['-', ' ']).collect();
    let is_spelled = parts.len() > 2 && parts.iter().all(|part| part.chars().count() == 1);
    let name = if is_spelled { parts.concat().to_lowercase() } else { written.into() };
    if name.contains(char::is_uppercase) {
        return name;
    }
    let capital = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    name.split(' ').map(capital).collect::<Vec<_>>().join(" ")
}

pub fn opening() -> Order {
    Order::new(Interview::NAME, Interview::default())
}

/// What a message comes to while `waiting` has its question open. None ends the interview, and
/// takes the message as at any other time.
pub fn route(
    waiting: &Order,
    answer: Option<&str>,
    understood: Option<&Order>,
) -> Option<Vec<Order>> {
    let question = serde_json::from_value::<Interview>(waiting.arguments.clone()).ok()?.question;
    let with = |answer: Option<&str>| {
        Order::new(Interview::NAME, Interview { question, answer: answer.map(Into::into) })
    };
    match understood.map(|order| (order.tool.as_str(), order)) {
        Some(("set_presence", order)) if order.arguments["change"] != "pause" => {
            Some(vec![order.clone(), with(None)])
        }
        Some(("set_presence" | "set_wake_word" | "stop" | "repeat" | Interview::NAME, _)) => None,
        Some((tool, _)) if tool.contains("timer") => None,
        // "Speak up" and "remind me to rest" are answers to the later questions.
        Some((tool, _))
            if question <= Some(Question::NameAgain) && !["yes", "no"].contains(&tool) =>
        {
            None
        }
        _ => Some(vec![with(answer)]),
    }
}

impl Tool for Interview {
    const NAME: &str = "interview";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;
    const NEEDS: Scope = Scope::Admin;
    const IS_FOR_MODELS: bool = false;

    fn prepare(self, Scene { assistant, style, .. }: &Scene) -> Result<Job, Refusal> {
        let is_first = self.question.is_none() && assistant.is_first_run()?;
        let lights = is_first && assistant.controls.has_light() && !assistant.controls.is_paused();
        let named = written_lines(assistant)?.remove(&Question::Name);
        let given = |line: &str| named == Some(fingerprint(&format!("- {line}")));
        let mut reaction = match (self.question, &self.answer) {
            (Some(question), Some(answer)) => question.react(
                &one_line(answer, ANSWER_CHARS).replace("<!--", ""),
                &assistant.setting(),
                given,
            ),
            (Some(question), None) => Reaction { next: Some(question), ..Reaction::default() },
            (None, _) => {
                let parts = [
                    is_first.then(|| say!(hello)),
                    lights.then(|| say!(light_is_on)),
                    Some(say!(five_questions)),
                ];
                Reaction {
                    said: parts.into_iter().flatten().collect::<Vec<_>>().join(" "),
                    next: Some(Question::Name),
                    ..Reaction::default()
                }
            }
        };
        let wake_word = assistant.controls.wake_word().borrow().clone();
        let offers_wake_word =
            *style == Style::Spoken && !assistant.controls.has_light() && !wake_word.on;
        reaction.next.take_if(|next| *next == Question::WakeWord && !offers_wake_word);
        reaction.said = match reaction.next {
            Some(next) => {
                format!("{} {}", reaction.said, next.words(&wake_word.phrase)).trim().into()
            }
            None if reaction.said.is_empty() => say!(interview_over),
            None => reaction.said,
        };
        let waiting = |next| Order::new(Self::NAME, Self { question: Some(next), answer: None });
        let (offer, assistant) = (
            reaction
                .next
                .map(|next| Offer { on_anything: Some(waiting(next)), ..Offer::default() }),
            assistant.clone(),
        );
        let work = move || {
            reaction.noted.iter().try_for_each(|(about, line)| note(&assistant, *about, line))?;
            assistant.store.write(|ledger| {
                reaction
                    .speaks_up
                    .iter()
                    .try_for_each(|speaks_up| ledger.set_state(Key::SpeaksUp, speaks_up))?;
                ledger.set_state(Key::HasMet, &true)?;
                ledger.set_state(Key::IsInterviewing, &reaction.next.is_some())
            })?;
            lights.then(|| assistant.change_presence(PresenceChange::Watch)).transpose()?;
            match reaction.wants_wake_word {
                true => assistant.set_wake_word(true, None),
                false => Ok(reaction.said),
            }
        };
        Ok(Job { offer, ..Self::blocking_job("note your answer".into(), work) })
    }
}

fn written_lines(assistant: &Assistant) -> Result<BTreeMap<Question, u64>, Problem> {
    Ok(assistant.store.read(|ledger| ledger.state(Key::InterviewLines))?)
}

/// Replaces the line that the interview wrote before, unless the user has changed it since.
fn note(assistant: &Assistant, about: Question, line: &str) -> Result<(), Problem> {
    let (paths, line) = (&assistant.paths, format!("- {line}"));
    let mut written = written_lines(assistant)?;
    let last = written.insert(about, fingerprint(&line));
    let file = if about <= Question::Work { "USER.md" } else { "SOUL.md" };
    files::change(paths, &paths.persona().join(file), |old| {
        let old = old.unwrap_or_default();
        Ok(match old.lines().find(|own| Some(fingerprint(own)) == last || *own == line) {
            Some(own) => old
                .split('\n')
                .map(|other| {
                    if other.trim_end_matches('\r') == own {
                        other.replacen(own, &line, 1)
                    } else {
                        other.into()
                    }
                })
                .collect::<Vec<_>>()
                .join("\n"),
            None => files::joined(old, &line),
        })
    })?;
    Ok(assistant.store.write(|ledger| ledger.set_state(Key::InterviewLines, &written))?)
}

impl Assistant {
    /// Whether the interview has never been begun.
    pub fn is_first_run(&self) -> Result<bool, Problem> {
        Ok(!self.store.read(|ledger| ledger.state::<bool>(Key::HasMet))?)
    }

    /// Whether the user wants suggestions spoken, and not only shown.
    pub fn speaks_up(&self) -> Result<bool, Problem> {
        Ok(self.store.read(|ledger| ledger.state(Key::SpeaksUp))?)
    }

    pub fn set_speaks_up(&self, speaks_up: bool) -> Result<(), Problem> {
        Ok(self.store.write(|ledger| ledger.set_state(Key::SpeaksUp, &speaks_up))?)
    }
}
