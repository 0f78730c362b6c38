//! What happens on a schedule: timers, alarms, reminders, routines and the heartbeat.

mod bulletin;
mod delivery;
mod editing;
mod engine;
mod flow;
mod heartbeat;
mod herald;
mod presets;
pub(crate) mod schedule;
mod scheduler;
mod session_log;
mod steps;
mod wish;

use std::collections::BTreeMap;

pub(crate) use bulletin::Bulletin;
pub use delivery::{Delivery, Desktop, Message};
pub(crate) use delivery::{Notice, NoticeId, Stage};
pub(crate) use engine::fire;
#[cfg(test)]
pub(crate) use engine::tick;
pub(crate) use flow::Progress;
pub use heartbeat::{Heartbeat, HeartbeatChange};
pub(crate) use herald::{Call, Herald};
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use lantern_protocol::{Problem, Scope, Scopes};
pub use presets::Preset;
use schedule::Pattern;
pub use schedule::Schedule;
pub(crate) use scheduler::Scheduler;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use steps::Step;
pub use wish::Wish;
pub(crate) use wish::timer_end;

use crate::script::Order;
use crate::text::one_line;
use crate::tools::HOME_CONTROL;
use crate::wording::{self, say};

pub type RunId = i64;
/// For each routine.
pub const KEPT_RUNS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[schemars(skip)]
    Timer,
    Alarm,
    Reminder,
    Routine,
    #[schemars(skip)]
    Heartbeat,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Routine {
    pub id: String,
    #[schemars(with = "String")]
    pub kind: Kind,
    /// For a reminder, what it is of.
    pub name: String,
    pub schedule: Schedule,
    #[schemars(with = "Option<String>")]
    pub next: Option<Timestamp>,
    pub paused: bool,
    pub steps: Vec<Step>,
    /// What each action's words meant when they were read back.
    #[schemars(skip)]
    pub(crate) actions: BTreeMap<String, Order>,
    /// False if a model wrote its steps.
    pub(crate) is_dictated: bool,
    /// The conversation in which it was set.
    pub thread: Option<String>,
    /// The length that a timer was set for.
    pub seconds: Option<i64>,
    /// What a paused timer has left.
    pub seconds_left: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Done,
    /// A condition did not hold, or the heartbeat had nothing new to read.
    Skipped,
    Failed,
    Missed,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub id: RunId,
    pub routine: String,
    #[schemars(with = "String")]
    pub due: Timestamp,
    pub status: Status,
    /// Without its delays.
    pub duration_ms: i64,
    pub output: String,
    pub error: Option<String>,
    #[serde(skip)]
    pub(crate) progress: Option<Progress>,
}

impl Routine {
    /// Its steps run with the owner's rights, so whoever sets it or sets it going needs them too.
    pub(crate) fn check_rights(&self, scopes: &Scopes) -> Result<(), Problem> {
        // Anyone who may talk may work the home.
        for step in self.steps.iter().filter(|step| !self.acts_on_home(step)) {
            scopes.require(Scope::ReadMemory)?;
            if matches!(step, Step::Action(_) | Step::Widget(_)) {
                scopes.require(Scope::Approve)?;
            }
        }
        Ok(())
    }

    fn acts_on_home(&self, step: &Step) -> bool {
        matches!(step, Step::Action(words) if self.actions.get(words).is_some_and(|order| order.tool == HOME_CONTROL))
    }

    pub(crate) fn new(kind: Kind, name: String, schedule: Schedule, now: Timestamp) -> Self {
        let next = schedule.after(now).next();
        Self {
            id: crate::short_id(),
            kind,
            name,
            next,
            schedule,
            paused: false,
            steps: Vec::new(),
            actions: BTreeMap::new(),
            is_dictated: true,
            thread: None,
            seconds: None,
            seconds_left: None,
        }
    }

    /// Completes "your".
    pub fn title(&self) -> String {
        let name = one_line(&self.name, 120);
        match (self.kind, name.is_empty()) {
            (Kind::Timer, true) => {
                say!(timer, name = wording::length_as_name(self.seconds.unwrap_or_default()))
            }
            (Kind::Timer, false) if self.steps.is_empty() => say!(timer, name = name),
            (Kind::Timer, false) => say!(timer, name = format!("“{name}”")),
            (Kind::Alarm, true) => say!(alarm),
            (Kind::Alarm, false) => say!(named_alarm, name = name),
            (Kind::Reminder, true) => say!(reminder),
            (Kind::Reminder, false) => say!(named_reminder, name = name),
            (Kind::Routine, _) => say!(routine, name = name),
            (Kind::Heartbeat, _) => say!(heartbeat),
        }
    }

    /// "Your alarm, tomorrow at 7 AM".
    pub fn with_time(&self, now: &ZonedDateTime) -> String {
        match self.next {
            Some(next) => say!(due, title = self.title(), when = wording::moment(next, now)),
            None if self.paused => say!(held, title = self.title()),
            None if self.schedule.waits() => {
                say!(due, title = self.title(), when = self.schedule.words)
            }
            None => format!("your {}", self.title()),
        }
    }

    /// As `when`, for one that is already kept.
    pub fn standing(&self, now: &ZonedDateTime) -> String {
        match self.seconds_left {
            Some(left) => format!("paused with {} left", wording::length(left)),
            None if self.paused => format!("paused ({})", self.schedule.words),
            None => self.when(now).replace(", first ", ", next "),
        }
    }

    /// Its schedule and its next run.
    pub fn when(&self, now: &ZonedDateTime) -> String {
        let first = self.next.or_else(|| self.schedule.after(now.timestamp()).next());
        match (first.map(|first| wording::moment(first, now)), self.schedule.repeats()) {
            (Some(first), true) => {
                let zone = self
                    .schedule
                    .zone
                    .iana_name()
                    .filter(|own| Some(*own) != now.time_zone().iana_name());
                let words = &self.schedule.words;
                say!(
                    repeating,
                    schedule = zone.map_or(words.clone(), |zone| say!(
                        in_zone,
                        schedule = words,
                        zone = zone
                    )),
                    first = first
                )
            }
            (first, _) => first.unwrap_or_else(|| self.schedule.words.clone()),
        }
    }

    /// Its schedule in words that the grammar reads, with the run that its periods count from.
    pub fn phrase(&self, now: &ZonedDateTime) -> Option<String> {
        let Schedule { pattern, zone, words, .. } = &self.schedule;
        let next =
            self.schedule.after(now.timestamp()).next().map(|next| zone.to_datetime(next).date());
        match (pattern, next) {
            (Pattern::Cron { .. } | Pattern::Change(_), _) => None,
            (Pattern::Calendar { rule, from, .. }, Some(next))
                if *from > now.date().saturating_add(7.days())
                    || !rule.split(';').any(|part| part == "INTERVAL=1") =>
            {
                Some(format!("{words}, starting {next}"))
            }
            _ => Some(words.clone()),
        }
    }

    /// Every word of the user's that it holds.
    pub(crate) fn all_words(&self) -> String {
        format!("{}\n{}", self.name, steps::in_words(&self.steps))
    }

    pub(crate) fn left(&self, now: Timestamp) -> i64 {
        let running = self.next.map(|next| now.duration_until(next).as_secs_f64().ceil() as i64);
        self.seconds_left.or(running).unwrap_or_default().max(0)
    }
}

impl Run {
    fn new(routine: &Routine, due: Timestamp, status: Status) -> Self {
        let progress = (status == Status::Running).then(|| Progress::start(routine, due));
        Self {
            id: 0,
            routine: routine.id.clone(),
            due,
            status,
            duration_ms: 0,
            output: String::new(),
            error: None,
            progress,
        }
    }
}
