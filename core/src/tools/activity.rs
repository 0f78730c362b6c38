//! Asking about the desktop's timeline, and forgetting part of it.

use jiff::SignedDuration;
use lantern_protocol::{PresenceChange, Risk, Scope};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Author, Entry, Job, Reach, Refusal, Scene, Tool, entry, memory};
use crate::Assistant;
use crate::activity::naming::is_well_known;
use crate::script::Order;
use crate::understanding::Period;
use crate::wording::say;

pub const FORGET_ACTIVITY: &str = "forget_activity";
/// Forgetting more than this is asked about first, in case it was misheard.
const AT_ONCE: SignedDuration = SignedDuration::from_hours(1);

pub fn tools() -> Vec<Entry> {
    vec![entry::<Activity>(), entry::<ForgetActivity>()]
}

/// What the user had open on their desktop, and for how long. Quote its durations, and work out none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Activity {
    /// Such as `today`, `yesterday morning`, `last week`, `the last 2 hours` or YYYY-MM-DD.
    period: Option<String>,
    /// An app or a site, for the time spent in it.
    place: Option<String>,
    /// A word or two, to find the title of a page or a document.
    about: Option<String>,
    #[schemars(skip)]
    with_notes: Option<bool>,
    #[schemars(skip)]
    latest: Option<bool>,
}

impl Tool for Activity {
    const NAME: &str = "activity";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::ReadsActivity;

    fn prepare(self, Scene { assistant, author, thread, .. }: &Scene) -> Result<Job, Refusal> {
        let (now, is_for_model) = (assistant.clock.now(), *author == Author::Model);
        let period = Period::read(self.period.as_deref().unwrap_or("today"), &now)?;
        let (seen, nothing) = match (&self.about, &self.place) {
            (Some(about), _) => (
                assistant.tell_of_titles(about, self.period.as_ref().map(|_| &period))?,
                say!(saw_nothing_about, about = about),
            ),
            (_, Some(place)) => (
                assistant.tell_of_place(place, &period)?,
                say!(saw_no_place, name = place, period = period.words),
            ),
            _ if self.latest == Some(true) => {
                (assistant.tell_of_latest(&period)?, say!(saw_nothing, period = period.words))
            }
            _ => (assistant.tell_of_period(&period)?, say!(saw_nothing, period = period.words)),
        };
        let day = period.day.filter(|_| self.with_notes == Some(true) && !is_for_model);
        let notes = day
            .map(|day| memory::recap(assistant, thread, day, &period.words))
            .transpose()?
            .flatten();
        // An answer that the dark has cut short says so too.
        let is_incomplete =
            self.about.is_none() && period.times.end >= now.timestamp() && !is_for_model;
        let why = assistant.why_unseen(true).filter(|_| seen.is_none() || is_incomplete);
        let offer = why.as_ref().and_then(|_| assistant.offer_to_watch());
        let has_entries =
            is_for_model && seen.is_some() && self.about.is_none() && self.place.is_none();
        let entries = if has_entries { assistant.entries_of(&period)? } else { Vec::new() };
        let sentences: Vec<_> =
            [seen.unwrap_or(nothing)].into_iter().chain(notes).chain(why).collect();
        let text = [vec![sentences.join(" ")], entries].concat().join("\n");
        Ok(Job { offer, ..Self::answer("look back at your desktop".into(), text) })
    }
}

/// A question about a place that is no known app or site, or about several days that were not watched.
pub fn is_beyond_desktop(order: &Order, assistant: &Assistant) -> bool {
    let asked =
        Activity::deserialize(&order.arguments).ok().filter(|_| order.tool == Activity::NAME);
    match asked {
        Some(Activity { place: Some(place), .. }) => {
            !is_well_known(&place) && assistant.has_seen(&place) != Some(true)
        }
        Some(Activity { period: Some(period), with_notes: Some(true), .. }) => {
            Period::read(&period, &assistant.clock.now()).is_ok_and(|period| {
                period.is_several_days()
                    && assistant
                        .store
                        .read(|ledger| ledger.has_activity(&period.times))
                        .is_ok_and(|any| !any)
            })
        }
        _ => false,
    }
}

/// Erases what was seen on the desktop in a period. Use it only when the user asks for that.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ForgetActivity {
    /// Such as `the last 10 minutes` or `yesterday`.
    period: String,
    #[schemars(skip)]
    and_stop: Option<bool>,
}

impl Tool for ForgetActivity {
    const NAME: &str = FORGET_ACTIVITY;
    const RISK: Risk = Risk::Destructive;
    const REACH: Reach = Reach::Changes;

    fn prepare(self, Scene { assistant, author, scopes, .. }: &Scene) -> Result<Job, Refusal> {
        let (period, assistant) =
            (Period::read(&self.period, &assistant.clock.now())?, assistant.clone());
        let is_brief = period.times.start.duration_until(period.times.end) <= AT_ONCE;
        let is_at_once = is_brief && *author != Author::Model && scopes.allow(Scope::Approve);
        let intent = format!("forget what I saw {}", period.words);
        let work = move || {
            let stopped = self
                .and_stop
                .filter(|stops| *stops)
                .map(|_| assistant.change_presence(PresenceChange::StopWatching));
            let stopped = stopped.transpose()?.map(|said| said + " ").unwrap_or_default();
            assistant
                .forget_activity(&period)
                .map(|()| stopped + &say!(forgot_activity, period = period.words))
        };
        Ok(Job {
            risk: if is_at_once { Risk::Sensitive } else { Self::RISK },
            ..Self::blocking_job(intent, work)
        })
    }
}
