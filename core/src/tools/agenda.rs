//! What is coming, and what was missed.

use jiff::{Timestamp, ToSpan};
use lantern_protocol::Risk;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Author, Entry, Job, Reach, Refusal, Scene, Tool, entry, reschedule};
use crate::routines::schedule::instant;
use crate::routines::{Bulletin, Kind, Notice, NoticeId, Routine, Stage};
use crate::understanding::When;
use crate::wording::{FEW, few, say};

/// A model can pick among more than can be said.
const FOR_A_MODEL: usize = 40;
/// Enough for a day of something that runs every ten minutes.
const SLOTS: usize = 144;

pub fn tools() -> Vec<Entry> {
    vec![entry::<ComingUp>(), entry::<Inbox>()]
}

/// Lists the timers, alarms, reminders and routines that are set, soonest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ComingUp {
    kind: Option<Kind>,
    /// Such as `tomorrow` or `next week`.
    when: Option<String>,
}

impl Tool for ComingUp {
    const NAME: &str = "coming_up";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::ReadsNotes;

    fn prepare(self, Scene { assistant, author, .. }: &Scene) -> Result<Job, Refusal> {
        let (mut routines, setting) = (assistant.routines(self.kind)?, assistant.setting());
        let zone = setting.now.time_zone();
        if let Some(phrase) = &self.when {
            let when =
                When::read(phrase, &setting).ok_or_else(|| say!(unread_time, when = phrase))?;
            let first_day = when
                .days(&setting)
                .and_then(|days| instant(zone, days.0, 0)?.checked_sub(1.second()).ok());
            let last_day =
                when.days(&setting).and_then(|days| instant(zone, days.1.tomorrow().ok()?, 0));
            let first_then = |routine: &Routine| {
                let next = routine.next?;
                let later = routine.schedule.after(next.max(first_day.unwrap_or(next)));
                let mut slots = [next]
                    .into_iter()
                    .chain(later)
                    .take_while(|slot| *slot < last_day.unwrap_or(Timestamp::MAX))
                    .take(SLOTS);
                slots.find(|slot| when.describes(&slot.to_zoned_datetime(zone.clone()), &setting))
            };
            routines.iter_mut().for_each(|routine| routine.next = first_then(routine));
            routines.retain(|routine| routine.next.is_some());
            routines.sort_by_key(|routine| routine.next);
        }
        let most = if *author == Author::Model { FOR_A_MODEL } else { FEW };
        let text = match (&self.when, routines.is_empty()) {
            (None, true) => say!(nothing_coming),
            (Some(when), true) => say!(nothing_then, when = when),
            (_, false) => say!(
                coming_up,
                items = few(routines.iter().map(|own| own.with_time(&setting.now)), most, "and")
            ),
        };
        Ok(Self::answer("look at what is coming up".into(), text))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Inbox {
    /// Those that were offered.
    notices: Option<Vec<NoticeId>>,
}

impl Tool for Inbox {
    const NAME: &str = "inbox";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Reschedules;
    const IS_FOR_MODELS: bool = false;

    fn prepare(self, Scene { assistant, .. }: &Scene) -> Result<Job, Refusal> {
        let (mut notices, now) = (
            assistant.store.read(|ledger| ledger.notices_before(Stage::Heard))?,
            assistant.clock.now(),
        );
        notices.retain(|notice| {
            self.notices.as_ref().is_none_or(|offered| offered.contains(&notice.id))
        });
        let is_to_run = |own: &mut Notice| {
            self.notices.is_some() && own.kind == Kind::Routine && own.output.is_none()
        };
        let to_run: Vec<_> = notices.extract_if(.., is_to_run).collect();
        let (bulletin, assistant) = (Bulletin::of(notices, &now, true), assistant.clone());
        let offer = bulletin.script.offers.first().cloned();
        let work = async move {
            let (mut said, mut done) = (Vec::new(), std::collections::HashSet::new());
            for notice in to_run {
                let heard = assistant
                    .store
                    .write(|ledger| ledger.advance_notices(&[notice.id], Stage::Heard));
                heard.map_err(|error| error.to_string())?;
                if done.insert(notice.routine.clone()) {
                    said.push(
                        reschedule::run(assistant.clone(), notice.routine)
                            .await
                            .unwrap_or_else(|error| error),
                    );
                }
            }
            bulletin.settle(&assistant.store, usize::MAX).map_err(|error| error.to_string())?;
            said.push(bulletin.script.text);
            Ok(Some(said.join(" ").trim().to_owned())
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| say!(inbox_empty)))
        };
        Ok(Job { offer, ..Self::job("tell you what you missed".into(), work) })
    }
}
