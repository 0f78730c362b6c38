//! Remembering, recalling and forgetting.

use std::time::Duration;

use jiff::civil::Date;
use lantern_config::data::PROMPTS;
use lantern_protocol::{CallStatus, Category, Problem, Risk};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Entry, Job, Reach, Refusal, Scene, Tool, entry, quoted};
use crate::activity::log;
use crate::forgetting::Forgetting;
use crate::memory::{Found, Query, passages};
use crate::store::Turn;
use crate::text::{count, one_line};
use crate::wording::{FEW, few, say};
use crate::{Assistant, ThreadId, files};

pub const FORGET: &str = "forget";
const KNOWN: &str = "I know that already.";
const RECAP_THREADS: u32 = 1_000;
const FACT_CHARS: usize = 600;

pub fn tools() -> Vec<Entry> {
    vec![entry::<Remember>(), entry::<Recall>(), entry::<Recap>(), entry::<Forget>()]
}

/// Keeps one fact for good.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remember {
    /// One sentence that makes sense alone.
    fact: String,
    kind: Option<Kind>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Fact,
    Decision,
    Event,
}

impl Tool for Remember {
    const NAME: &str = "remember";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;

    fn prepare(self, Scene { assistant, .. }: &Scene) -> Result<Job, Refusal> {
        let (fact, today) = (one_line(&self.fact, usize::MAX), assistant.clock.now().date());
        if fact.is_empty() || fact.chars().count() > FACT_CHARS {
            return Err(
                format!("A fact is 1 to {FACT_CHARS} characters; use a note for more.").into()
            );
        }
        let name = match self.kind {
            None | Some(Kind::Fact) => "learnings.md".into(),
            Some(Kind::Decision) => "decisions.md".into(),
            Some(Kind::Event) => format!("daily/{today}.md"),
        };
        let assistant = assistant.clone();
        Ok(Self::blocking_job(format!("remember {}", quoted(&fact)), move || {
            let paths = &assistant.paths;
            let mut is_known = false;
            files::change(paths, &files::inside(paths, &paths.memory(), name.as_ref())?, |old| {
                let old = old.unwrap_or_default();
                is_known = old.lines().any(|line| passages::bare(line) == fact);
                Ok(if is_known {
                    old.into()
                } else {
                    files::joined(old, &format!("- {today}: {fact}"))
                })
            })?;
            assistant.memory.files_changed();
            Ok(if is_known { KNOWN } else { "I will remember that." }.into())
        }))
    }
}

/// The facts that a turn has written down.
pub fn remembered_in(turn: &Turn) -> impl Iterator<Item = String> {
    let reports = turn.calls.iter().map(|call| &call.report);
    let kept = reports.filter(|call| {
        call.name == Remember::NAME
            && call.result != KNOWN
            && matches!(call.status, CallStatus::Done | CallStatus::Unknown)
    });
    kept.filter_map(|call| Some(one_line(call.arguments["fact"].as_str()?, usize::MAX)))
}

/// Searches all of memory: kept facts, daily logs, notes and past conversations.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recall {
    /// Leave it out for the user's current context and latest conversations.
    query: Option<String>,
}

impl Tool for Recall {
    const NAME: &str = "recall";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::ReadsNotes;

    fn prepare(self, scene: &Scene) -> Result<Job, Refusal> {
        if let Some(query) = self.query.filter(|query| !query.trim().is_empty()) {
            let intent = format!("search my memory for {}", quoted(&query));
            return Ok(Self::job(intent, search(scene.clone(), query, None)));
        }
        let paths = scene.assistant.paths.clone();
        Ok(Self::blocking_job("read what you have been busy with".into(), move || {
            let path = files::inside(&paths, &paths.memory(), "context.md".as_ref())?;
            Ok(files::read(&path)?.unwrap_or_else(|| "There is nothing yet.".into()))
        }))
    }
}

/// What is on record of one day: its daily log, and what the user talked to you about. For their desktop, use `activity`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recap {
    /// `today`, `yesterday` or YYYY-MM-DD.
    day: String,
}

impl Tool for Recap {
    const NAME: &str = "recap";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::ReadsNotes;

    fn prepare(self, Scene { assistant, thread, .. }: &Scene) -> Result<Job, Refusal> {
        let (now, name) = (assistant.clock.now(), self.day.trim().to_lowercase());
        let day = match name.as_str() {
            "today" => now.date(),
            "yesterday" => now.date().yesterday()?,
            date => date.parse().map_err(|_| "The day is today, yesterday or YYYY-MM-DD.")?,
        };
        let (assistant, own) = (assistant.clone(), thread.clone());
        Ok(Self::blocking_job(format!("look back at {name}"), move || {
            Ok(recap(&assistant, &own, day, &name)?
                .unwrap_or_else(|| say!(recap_nothing, day = name)))
        }))
    }
}

/// The day's log, and its conversations other than `own`.
pub(super) fn recap(
    assistant: &Assistant,
    own: &ThreadId,
    day: Date,
    name: &str,
) -> Result<Option<String>, Problem> {
    let now = assistant.clock.now();
    let log = files::read(&log::path_of(&assistant.paths, day)?)?.unwrap_or_default();
    let lines = passages::split(&log).into_iter().filter(|line| !line.text.starts_with('#'));
    let lines: Vec<_> =
        lines.map(|line| passages::bare(line.text).trim_end_matches('.').to_owned()).collect();
    let mut threads = assistant.store.threads(None, RECAP_THREADS)?;
    let is_then =
        |at: &String| at.parse().is_ok_and(|at| now.time_zone().to_datetime(at).date() == day);
    threads.retain(|thread| {
        thread.id != own.as_str()
            && !ThreadId::is_a_guests(&thread.id)
            && thread.remote.is_some()
            && is_then(&thread.created_at)
    });
    let topics = few(threads.iter().rev().map(|thread| quoted(&thread.title)), FEW, "and");
    let log = (!lines.is_empty())
        .then(|| say!(recap_log, day = name, lines = few(lines.into_iter(), 4 * FEW, "and")));
    let talk = (!topics.is_empty()).then(|| say!(recap_talk, topics = topics));
    Ok(log.into_iter().chain(talk).reduce(|log, talk| log + " " + &talk))
}

pub(super) async fn search(
    scene: Scene,
    text: String,
    only: Option<Category>,
) -> Result<String, String> {
    let memory = &scene.assistant.memory;
    memory.catch_up(Duration::from_secs(5)).await;
    let found = memory.search(Query { only, ..Query::hits(&text, 8) }).await;
    let found = found.map_err(|problem| problem.message)?;
    memory.note_used(
        found.iter().flat_map(|found| &found.passages).map(|passage| passage.id).collect(),
    );
    let hits = found.iter().map(Found::for_model);
    Ok(hits.reduce(|all, hit| all + "\n" + &hit).unwrap_or_else(|| "Nothing was found.".into()))
}

/// Deletes for good every passage and exchange that holds all of these words. Use it only when the
/// user asks you to forget something.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Forget {
    /// A few telling words, as they were written. Leave it out for the exchange before this one.
    text: Option<String>,
}

impl Tool for Forget {
    const NAME: &str = FORGET;
    const RISK: Risk = Risk::Destructive;
    const REACH: Reach = Reach::Changes;

    fn prepare(self, Scene { assistant, thread, turn, .. }: &Scene) -> Result<Job, Refusal> {
        let plan = match &self.text {
            Some(text) => Forgetting::of_text(assistant, text, Some(*turn))?,
            None => Forgetting::of_last_exchange(assistant, thread, *turn)?,
        };
        let removes = plan.excerpts();
        let intent = match &removes[..] {
            [] => return Err("I found nothing like that to forget.".into()),
            [only] => format!("forget {}", quoted(&only.text)),
            [first, rest @ ..] => format!(
                "forget {}, and {} like it",
                quoted(&first.text),
                count(rest.len(), "passage")
            ),
        };
        let assistant = assistant.clone();
        let work = move || plan.carry_out(&assistant).map(|()| PROMPTS.stand_ins.forgotten.clone());
        Ok(Job { removes, ..Self::blocking_job(intent, work) })
    }
}
