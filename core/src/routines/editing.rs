//! Keeping, changing and removing routines.

use jiff::{SignedDuration, Timestamp};
use lantern_protocol::limits::ROUTINES;
use lantern_protocol::{Code, Problem};

use super::schedule::Pattern;
use super::{Kind, Routine, Run, Schedule, Wish};
use crate::Assistant;
use crate::wording::say;

fn no_such_routine() -> Problem {
    Problem::new(Code::NotFound, "There is no such routine; `lantern routines list` shows them.")
}

impl Routine {
    /// A timer stands still. Anything else passes over the slots in between, except that a single
    /// moment is then reported as missed.
    pub(crate) fn set_paused(&mut self, paused: bool, now: Timestamp) {
        match (self.paused, paused) {
            (false, true) if self.next.is_some() || self.schedule.repeats() => {
                self.seconds_left = (self.kind == Kind::Timer).then(|| self.left(now));
                (self.paused, self.next) = (true, None);
            }
            (true, false) => {
                self.paused = false;
                match (self.seconds_left, &self.schedule.pattern) {
                    (Some(left), _) => self.set_left(left, now),
                    (None, Pattern::Once { at }) => self.next = Some(*at),
                    (None, _) => self.next = self.schedule.after(now).next(),
                }
            }
            _ => {}
        }
    }

    /// For a timer, or anything else that is due once.
    pub(crate) fn set_left(&mut self, seconds: i64, now: Timestamp) {
        let end = now.checked_add(SignedDuration::from_secs(seconds)).unwrap_or(Timestamp::MAX);
        self.schedule = Schedule::once(end, &self.schedule.zone);
        (self.next, self.seconds_left) =
            if self.paused { (None, Some(seconds)) } else { (Some(end), None) };
    }
}

impl Assistant {
    /// Those with something still to do, soonest first.
    pub fn routines(&self, kind: Option<Kind>) -> Result<Vec<Routine>, Problem> {
        Ok(self.store.read(|ledger| ledger.live_routines(kind))?)
    }

    pub fn routine(&self, id: &str) -> Result<Routine, Problem> {
        self.store.read(|ledger| ledger.routine(id))?.ok_or_else(no_such_routine)
    }

    /// Newest first.
    pub fn runs(
        &self,
        routine: Option<&str>,
        before: Option<i64>,
        most: u32,
    ) -> Result<Vec<Run>, Problem> {
        routine.map(|id| self.routine(id)).transpose()?;
        Ok(self.store.read(|ledger| ledger.runs_before(routine, before, most))?)
    }

    /// With no question first. Gives the words that say it back too.
    pub fn add_routine(&self, wish: Wish) -> Result<(Routine, String), Problem> {
        let drafted = self.draft(wish, None, self.setting())?;
        self.keep(&drafted.routine)?;
        let words = drafted.said_back(&self.clock.now()) + &self.warnings(&drafted.routine, false);
        Ok((drafted.routine, words))
    }

    pub fn edit_routine(&self, id: &str, wish: Wish) -> Result<Routine, Problem> {
        let old = self.routine(id)?;
        let has_new_steps = wish.task.is_some() || wish.steps.is_some();
        let new = self.draft(wish, Some(old.clone()), self.setting())?.routine;
        self.change_routine(id, |stored| {
            // It may have fired meanwhile.
            let next = if new.next == old.next { stored.next } else { new.next };
            *stored = Routine { next, is_dictated: old.is_dictated || has_new_steps, ..new };
        })
    }

    pub fn remove_routine(&self, id: &str) -> Result<(), Problem> {
        self.store
            .write(|ledger| ledger.remove_routine(id))?
            .then_some(())
            .ok_or_else(no_such_routine)
    }

    /// It is on disk when this returns.
    pub(crate) fn keep(&self, routine: &Routine) -> Result<(), Problem> {
        if self.store.read(|ledger| ledger.count_live_routines())? >= ROUTINES {
            let message = format!("There are {ROUTINES} routines already; remove some first.");
            return Err(Problem::new(Code::TooLarge, message));
        }
        self.store.write(|ledger| ledger.put_routine(routine, self.clock.now().timestamp()))?;
        self.scheduler.wake();
        Ok(())
    }

    /// The scheduler cannot come between the reading and the writing.
    pub(crate) fn change_routine(
        &self,
        id: &str,
        change: impl FnOnce(&mut Routine),
    ) -> Result<Routine, Problem> {
        let changed = self.store.write(|ledger| {
            let Some(mut routine) = ledger.routine(id)? else { return Ok(None) };
            change(&mut routine);
            ledger.put_routine(&routine, self.clock.now().timestamp()).map(|()| Some(routine))
        })?;
        self.scheduler.wake();
        changed.ok_or_else(no_such_routine)
    }

    /// What to add to a promise that would not be kept as things stand.
    pub(crate) fn warnings(&self, routine: &Routine, can_ask: bool) -> String {
        let stopped = (!self.scheduler.is_running()).then(|| {
            if routine.schedule.watch().is_some() {
                say!(not_running_for_change)
            } else {
                say!(not_running)
            }
        });
        let paused = self
            .controls
            .is_paused()
            .then(|| if can_ask { say!(offer_resume) } else { say!(still_paused) });
        let unseen = routine.schedule.trigger().and_then(|own| self.doubt_about(own, can_ask));
        stopped
            .into_iter()
            .chain(paused.or(unseen))
            .flat_map(|sentence| [" ".into(), sentence])
            .collect()
    }
}
