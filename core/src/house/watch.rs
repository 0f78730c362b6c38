//! Automations: routines that wait for a change in the home.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use lantern_protocol::Problem;
use lantern_protocol::house::{Change, Entity, Kind, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::error::RecvError;

use super::questions::{holds, kinds_of};
use super::{Fit, Miss, Target, condition};
use crate::routines::fire;
use crate::understanding::{Setting, house_facts};
use crate::wording::{FEW, few, say};
use crate::{Assistant, blocking, locked};

/// A change this soon after a routine's action is taken to come of it.
const ECHO: SignedDuration = SignedDuration::from_secs(5);
/// The same until a device that was told to change has done so, which a slow one may take this long to.
const TRAVEL: SignedDuration = SignedDuration::from_mins(2);
/// Firings that each follow close on the last one's actions. A longer chain is a loop through another system.
const LONGEST_CHAIN: u32 = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    /// It fires for any one of them.
    pub ids: Vec<String>,
    pub state: Option<String>,
    pub above: Option<f64>,
    pub below: Option<f64>,
    /// Only after dark, or only in daylight.
    pub dark: Option<bool>,
    pub is_once: bool,
    /// "Front Door is open".
    pub event: String,
}

/// What routines have just done, which must set off no automation.
#[derive(Default)]
pub struct Echoes {
    until: HashMap<String, Timestamp>,
    last_action: Option<Timestamp>,
    chain: u32,
}

impl Echoes {
    pub(super) fn expect<'a>(
        &mut self,
        ids: impl Iterator<Item = &'a String>,
        will_change: bool,
        now: Timestamp,
    ) {
        self.until.retain(|_, until| *until > now);
        self.until
            .extend(ids.map(|id| (id.clone(), now + if will_change { TRAVEL } else { ECHO })));
        self.last_action = Some(now);
    }

    fn explain(&mut self, id: &str, new: &State, now: Timestamp) -> bool {
        let Some(until) = self.until.get_mut(id).filter(|until| **until > now) else {
            return false;
        };
        let is_moving =
            ["opening", "closing", "locking", "unlocking", "arming"].iter().any(|own| new.is(own));
        *until = if is_moving { now + TRAVEL } else { (now + ECHO).min(*until) };
        true
    }

    fn allow_firing(&mut self, now: Timestamp) -> bool {
        let follows = self.last_action.is_some_and(|at| at.duration_until(now) <= ECHO);
        self.chain = if follows { self.chain + 1 } else { 0 };
        self.chain < LONGEST_CHAIN
    }
}

impl Watch {
    /// None if the words are about something else. The error says why it could never fire.
    pub(crate) fn read(text: &str, setting: &Setting) -> Option<Result<Self, String>> {
        house_facts("house_change", text, |facts| {
            let (what, plan) = (facts.text("what")?, &setting.house);
            let state =
                facts.text("state").map(|said| condition(&said).ok_or(())).transpose().ok()?;
            let kinds = state.map_or(vec![Kind::Sensor, Kind::Climate], kinds_of);
            let fit = Fit {
                kinds: &kinds,
                classes: state.map_or(&[], |own| &own.classes),
                ..Fit::default()
            };
            match plan.read(&what, &fit, None) {
                Some(targets) if targets.iter().any(|own| own.is_pronoun) => return None,
                None if !Target::could_be_device(&what, &fit, false) => return None,
                _ => {}
            }
            let (above, below) = (facts.number("above"), facts.number("below"));
            let state = state.map(|own| own.said[0].clone());
            let limit = above
                .map(|number| say!(watch_above, number = number))
                .or(below.map(|number| say!(watch_below, number = number)));
            Some(plan.find(&what, &fit, setting, None).map_err(Miss::into_words).map(|found| {
                Self {
                    event: say!(
                        state_is,
                        name = few(plan.labels(&found).into_iter(), FEW, "or"),
                        state = state.clone().or(limit).unwrap_or_default()
                    ),
                    ids: found.iter().map(|own| own.id.clone()).collect(),
                    dark: facts.number("dark").map(|own| own > 0.0),
                    is_once: facts.text("is_once").is_some(),
                    state,
                    above,
                    below,
                }
            }))
        })
    }

    pub(crate) fn in_words(&self) -> String {
        let time = self.dark.map(|dark| if dark { say!(watch_dark) } else { say!(watch_day) });
        let lead = if self.is_once { say!(watch_next) } else { say!(watch_each) };
        format!("{lead} {}{}", self.event, time.unwrap_or_default())
    }

    /// None if it cannot be told.
    fn holds(&self, entity: &Entity, state: &State) -> Option<bool> {
        if let Some(said) = &self.state {
            return holds(condition(said)?, entity, state);
        }
        let reading = state
            .temperature
            .or_else(|| state.status.as_ref()?.parse().ok())
            .filter(|_| !state.unavailable)?;
        Some(
            self.above.is_none_or(|limit| reading > limit)
                && self.below.is_none_or(|limit| reading < limit),
        )
    }
}

impl Assistant {
    pub(crate) fn knows_daylight(&self) -> bool {
        locked(&self.house.book).is_dark.is_some()
    }

    /// Fires automations from now on. Only the home's one gateway does.
    pub fn watch_house(&self) -> impl Future<Output = ()> + use<> {
        let (assistant, mut changes) = (self.clone(), self.house.changes());
        async move {
            loop {
                match changes.recv().await {
                    Ok(Change::State { id, old, new, .. })
                        if (&old.status, old.temperature) != (&new.status, new.temperature) =>
                    {
                        let assistant = assistant.clone();
                        let fired =
                            blocking(move || assistant.fire_automations(&id, &old, &new)).await;
                        fired.unwrap_or_else(|problem| {
                            tracing::warn!("An automation did not fire. {problem}")
                        });
                    }
                    Err(RecvError::Lagged(count)) => {
                        tracing::warn!("{count} changes in the home came too fast for automations")
                    }
                    Err(RecvError::Closed) => return,
                    Ok(_) => {}
                }
            }
        }
    }

    /// Only for a change that was seen to happen: a device that comes back has not just opened.
    fn fire_automations(&self, id: &str, old: &State, new: &State) -> Result<(), Problem> {
        let (plan, now) = (self.house.plan(), self.clock.now());
        let (is_echo, is_dark) = {
            let mut book = locked(&self.house.book);
            (book.echoes.explain(id, new, now.timestamp()), book.is_dark)
        };
        let Some(entity) = plan.entity(id).filter(|_| !is_echo && !self.controls.is_paused())
        else {
            return Ok(());
        };
        let fires = |watch: &Watch| {
            watch.ids.iter().any(|own| own == id)
                && (watch.holds(entity, old), watch.holds(entity, new)) == (Some(false), Some(true))
                && watch.dark.is_none_or(|dark| Some(dark) == is_dark)
        };
        let mut due = self.store.read(|ledger| ledger.routines_watching(id))?;
        due.retain(|routine| !routine.paused && routine.schedule.watch().is_some_and(fires));
        if due.is_empty() {
            return Ok(());
        }
        if !locked(&self.house.book).echoes.allow_firing(now.timestamp()) {
            tracing::warn!("Automations were setting each other off, so one was held back");
            return Ok(());
        }
        self.store.write(|ledger| {
            for routine in &due {
                // It may have been changed meanwhile.
                let Some(mut routine) = ledger.routine(&routine.id)?.filter(|own| !own.paused)
                else {
                    continue;
                };
                if !ledger.is_running(&routine.id)? {
                    fire(ledger, &routine, now.timestamp(), &now)?;
                    routine.schedule.until =
                        routine.schedule.watch().filter(|own| own.is_once).map(|_| now.timestamp());
                    ledger.put_routine(&routine, now.timestamp())?;
                }
            }
            Ok(())
        })?;
        self.scheduler.wake();
        self.delivery.stir();
        Ok(())
    }
}
