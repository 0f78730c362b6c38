//! Now and then reads `context.md`, and almost always stays silent.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use lantern_config::data::PROMPTS;
use lantern_protocol::limits::STEP_CHARS;
use lantern_protocol::{Code, Problem, Purpose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{KEPT_RUNS, Kind, Routine, Run, Schedule, session_log};
use crate::agent::calling;
use crate::memory::{passages, recent};
use crate::model::Prompt;
use crate::store::{Key, Matter};
use crate::text::{clipped, fingerprint, visible, without_keys};
use crate::understanding::{Setting, dates_in};
use crate::{Assistant, blocking, files, words};

const ID: &str = "heartbeat";
const PERIODS: [u32; 4] = [15, 30, 60, 120];
const CONTEXT_CHARS: usize = 16_000;
/// A date is new again when it comes within each of these.
const NEAR: [SignedDuration; 2] = [SignedDuration::from_hours(24), SignedDuration::from_hours(3)];

#[derive(Clone, Serialize, Deserialize)]
pub struct Choices {
    pub every_minutes: u32,
    /// From the first hour up to the second, which may be in the next day.
    pub hours: (u32, u32),
    /// None for the usual one.
    prompt: Option<String>,
}

impl Default for Choices {
    fn default() -> Self {
        Self { every_minutes: 30, hours: (8, 22), prompt: None }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub on: bool,
    pub every_minutes: u32,
    pub hours: (u32, u32),
    pub prompt: String,
    #[schemars(with = "Option<String>")]
    pub next: Option<Timestamp>,
    pub last_run: Option<Run>,
    pub last_error: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HeartbeatChange {
    pub on: Option<bool>,
    pub every_minutes: Option<u32>,
    pub hours: Option<(u32, u32)>,
    /// An empty one brings the usual one back.
    pub prompt: Option<String>,
}

impl Choices {
    fn cron_line(&self) -> Option<String> {
        let (Self { every_minutes, hours: (first, end), .. }, prompt) =
            (self, self.prompt.as_deref().unwrap_or_default());
        if !PERIODS.contains(every_minutes)
            || *first > 23
            || *end > 24
            || prompt.chars().count() > STEP_CHARS
        {
            return None;
        }
        let hours = (*first..first + (end + 23 - first) % 24 + 1)
            .step_by(every_minutes.div_ceil(60) as usize);
        let hours: Vec<_> = hours.map(|hour| (hour % 24).to_string()).collect();
        let minutes = if *every_minutes < 60 { format!("*/{every_minutes}") } else { "0".into() };
        Some(format!("{minutes} {} * * *", hours.join(",")))
    }
}

impl Assistant {
    pub fn heartbeat(&self) -> Result<Heartbeat, Problem> {
        let (Choices { every_minutes, hours, prompt }, routine, runs) =
            self.store.read(|ledger| {
                Ok((
                    ledger.state(Key::Heartbeat)?,
                    ledger.routine(ID)?,
                    ledger.runs(Some(ID), KEPT_RUNS as u32)?,
                ))
            })?;
        Ok(Heartbeat {
            on: routine.as_ref().is_some_and(|routine| !routine.paused),
            every_minutes,
            hours,
            prompt: prompt.unwrap_or_else(|| PROMPTS.heartbeat.clone()),
            next: routine.and_then(|routine| routine.next),
            last_error: runs.iter().find_map(|run| run.error.clone()),
            last_run: runs.into_iter().next(),
        })
    }

    pub fn change_heartbeat(&self, change: HeartbeatChange) -> Result<Heartbeat, Problem> {
        let (old, now) = (self.heartbeat()?, self.clock.now());
        let prompt = change.prompt.unwrap_or(old.prompt);
        let choices = Choices {
            every_minutes: change.every_minutes.unwrap_or(old.every_minutes),
            hours: change.hours.unwrap_or(old.hours),
            prompt: Some(prompt)
                .filter(|prompt| !prompt.trim().is_empty() && *prompt != PROMPTS.heartbeat),
        };
        let schedule = choices.cron_line().and_then(|line| Schedule::cron(&line, now.time_zone())).ok_or_else(|| {
            let message = format!("The heartbeat runs every 15, 30, 60 or 120 minutes, between whole hours from 0 to 24, with a prompt of at most {STEP_CHARS} characters.");
            Problem::new(Code::BadRequest, message)
        })?;
        if change.on == Some(true) && self.router.unasked_chain()?.is_empty() {
            return Err(needs_larger_model());
        }
        let mut routine = Routine {
            id: ID.into(),
            ..Routine::new(Kind::Heartbeat, String::new(), schedule, now.timestamp())
        };
        routine.set_paused(!change.on.unwrap_or(old.on), now.timestamp());
        self.store.write(|ledger| ledger.set_state(Key::Heartbeat, &choices))?;
        self.keep(&routine)?;
        self.heartbeat()
    }

    /// Calls the model even if nothing is new, and even if the heartbeat is off.
    pub async fn fire_heartbeat(&self) -> Result<Run, Problem> {
        if self.routine(ID).is_err() {
            self.change_heartbeat(HeartbeatChange::default())?;
        }
        self.run_now(ID, true).await
    }
}

fn needs_larger_model() -> Problem {
    Problem::new(
        Code::Conflict,
        "The embedded model does no background work; give Lantern a key or Ollama for the heartbeat.",
    )
}

/// None if no model was called. Otherwise what to say, which is nearly always empty.
pub async fn beat(assistant: &Assistant, is_asked_for: bool) -> Result<Option<String>, Problem> {
    let reader = assistant.clone();
    let (context, marks) = blocking(move || read_context(&reader)).await?;
    let seen: BTreeSet<u64> = assistant.store.read(|ledger| ledger.state(Key::HeartbeatSeen))?;
    if marks.is_subset(&seen) && !is_asked_for {
        return Ok(None);
    }
    let first =
        assistant.router.unasked_chain()?.first().cloned().ok_or_else(needs_larger_model)?;
    let mut chain = calling::chain_for(assistant, Matter::Notes)?;
    if chain.is_empty() {
        let message = format!(
            "The heartbeat reads your notes, which may not go to {}; run `lantern memory share yes`.",
            first.destination().unwrap_or_default()
        );
        return Err(Problem::new(Code::Forbidden, message));
    }
    let runs = assistant.runs(Some(ID), None, KEPT_RUNS as u32)?;
    let said: Vec<_> =
        runs.iter().map(|run| &run.output).filter(|output| !output.is_empty()).take(5).collect();
    let now = assistant.clock.now().strftime("%A %-d %B %Y, %H:%M").to_string();
    let material = json!({ "now": now, "context": context, "you_have_said": said }).to_string();
    let prompt = Prompt::plain(
        Purpose::Heartbeat,
        &format!("{}\n\n{}", assistant.heartbeat()?.prompt, PROMPTS.heartbeat_rules),
        &material,
    );
    let answer = calling::ask(assistant, &mut chain, true, |_| prompt.clone(), |_| {}).await;
    if answer.as_ref().is_err_and(|problem| problem.code == Code::ModelAuth) {
        assistant
            .change_heartbeat(HeartbeatChange { on: Some(false), ..HeartbeatChange::default() })?;
    }
    let answer = answer?;
    assistant.store.write(|ledger| ledger.set_state(Key::HeartbeatSeen, &marks))?;
    let text = answer.without_reasoning();
    let is_silent =
        text.contains("NOTHING") || words::words(text).first().is_none_or(|word| word == "nothing");
    Ok(Some(if is_silent { String::new() } else { without_keys(text, &assistant.keys) }))
}

/// The text, and a mark for each thing in it that is worth one look.
fn read_context(assistant: &Assistant) -> Result<(String, BTreeSet<u64>), Problem> {
    let (paths, setting) = (&assistant.paths, assistant.setting());
    let path = files::inside(paths, &paths.memory(), "context.md".as_ref())?;
    if let Err(problem) = session_log::prune(paths, &path, setting.now.date()) {
        tracing::warn!("The session log was not pruned: {:?}", problem.code);
    }
    let text = clipped(
        &without_keys(&visible(&files::read(&path)?.unwrap_or_default()), &assistant.keys),
        CONTEXT_CHARS,
    );
    let conversations =
        recent::section(&text).and_then(|list| text.get(list)).into_iter().flat_map(str::lines);
    let mut marks: BTreeSet<u64> =
        conversations.filter(|line| passages::is_item(line)).map(fingerprint).collect();
    for passage in passages::split(&text) {
        marks.insert(fingerprint(passage.text));
        marks.extend(
            nearness(passage.text, &setting)
                .map(|stage| fingerprint(&format!("{stage:?} {}", passage.text))),
        );
    }
    Ok((text, marks))
}

fn nearness(text: &str, setting: &Setting) -> impl Iterator<Item = (Timestamp, usize)> + use<> {
    let now = setting.now.timestamp();
    // A day with no hour is read as 09:00, and is still today after that.
    let dawn = Setting {
        now: setting.now.start_of_day().unwrap_or(setting.now.clone()),
        ..setting.clone()
    };
    let to_come =
        dates_in(text, &dawn).into_iter().filter(move |(at, _)| *at >= dawn.now.timestamp());
    to_come.flat_map(move |(at, has_hour)| {
        let is_near = move |(_, near): &(usize, SignedDuration)| {
            now.duration_until(at) <= *near && (at >= now || !has_hour)
        };
        NEAR.into_iter().enumerate().filter(is_near).map(move |(stage, _)| (at, stage))
    })
}
