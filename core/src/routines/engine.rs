//! Decides what each slot comes to. It has no task and no clock: it is given the time, and all that
//! it decides is written in one transaction, so a crash can neither lose a slot nor repeat one.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::{KEPT_RUNS, Kind, Notice, Routine, Run, Status};
use crate::store::{Error, Key, Ledger};
use crate::wording::{self, say};

/// A routine that is later than this has expired.
const GRACE: SignedDuration = SignedDuration::from_mins(30);
/// A timer, alarm or reminder that is later than this is reported as missed.
pub const PUNCTUAL: SignedDuration = SignedDuration::from_mins(1);
/// A clock that goes back by more than this was wrong before.
const WRONG_CLOCK: SignedDuration = SignedDuration::from_hours(24);
const BATCH: u32 = 100;

/// Settles a batch of what is due, and gives the runs that have steps to take now.
pub fn tick(ledger: &Ledger, now: &ZonedDateTime) -> Result<Vec<Run>, Error> {
    let silenced = ledger.state(Key::SilencedUntil)?;
    for routine in ledger.due_routines(now.timestamp(), BATCH)? {
        settle(ledger, routine, now, silenced)?;
    }
    let mut ready = Vec::new();
    for mut run in ledger.runs_to_resume(now.timestamp(), BATCH)? {
        let has_expired = |progress: &mut super::Progress| {
            progress.resume.duration_until(now.timestamp()) > GRACE
        };
        match run.progress.take_if(has_expired) {
            Some(progress) => {
                (run.status, run.error) = (Status::Missed, Some(say!(expired)));
                ledger.save_run(&run, false)?;
                report_missed(ledger, &progress.routine, &run, now)?;
            }
            None => ready.extend(ledger.save_run(&run, true)?.then_some(run)),
        }
    }
    Ok(ready)
}

/// Of several slots that have passed, only the last can still fire.
fn settle(
    ledger: &Ledger,
    mut routine: Routine,
    now: &ZonedDateTime,
    silenced: Option<Timestamp>,
) -> Result<(), Error> {
    let (mut passed, time) = (VecDeque::new(), now.timestamp());
    let slots = routine
        .next
        .into_iter()
        .flat_map(|first| [first].into_iter().chain(routine.schedule.after(first)));
    let mut next = None;
    for slot in slots {
        if slot > time {
            next = Some(slot);
            break;
        }
        passed.push_back(slot);
        passed.drain(..passed.len().saturating_sub(KEPT_RUNS));
    }
    routine.next = next;
    ledger.put_routine(&routine, time)?;

    let grace =
        if matches!(routine.kind, Kind::Routine | Kind::Heartbeat) { GRACE } else { PUNCTUAL };
    let was_silenced =
        |slot: Timestamp| silenced.is_some_and(|until| slot <= until && until <= time);
    let is_busy = ledger.is_running(&routine.id)?;
    let firing = passed
        .back()
        .copied()
        .filter(|slot| slot.duration_until(time) <= grace && !was_silenced(*slot) && !is_busy);
    let mut last_missed = None;
    for slot in
        passed.into_iter().filter(|slot| Some(*slot) != firing && routine.kind != Kind::Heartbeat)
    {
        let mut run = Run {
            error: is_busy.then(|| say!(overlapped)),
            ..Run::new(&routine, slot, Status::Missed)
        };
        last_missed = ledger.add_run(&mut run)?.then_some(run).or(last_missed);
    }
    match (firing, last_missed) {
        (Some(slot), _) => fire(ledger, &routine, slot, now),
        (None, Some(run)) if !is_busy => report_missed(ledger, &routine, &run, now),
        (None, _) => Ok(()),
    }
}

/// What a timer, alarm or reminder says. None for anything that has steps to take instead.
pub fn own_words(routine: &Routine, now: &ZonedDateTime) -> Option<String> {
    match routine.kind {
        _ if !routine.steps.is_empty() => None,
        Kind::Routine | Kind::Heartbeat => None,
        Kind::Timer => Some(say!(timer_done, title = routine.title())),
        Kind::Alarm => {
            Some(say!(alarm_due, title = routine.title(), time = wording::clock(now.time())))
        }
        Kind::Reminder if routine.name.is_empty() => Some(say!(bare_reminder_due)),
        Kind::Reminder => Some(say!(reminder_due, task = routine.name.trim_end_matches('.'))),
    }
}

pub fn fire(
    ledger: &Ledger,
    routine: &Routine,
    slot: Timestamp,
    now: &ZonedDateTime,
) -> Result<(), Error> {
    let Some(output) = own_words(routine, now) else {
        return ledger.add_run(&mut Run::new(routine, slot, Status::Running)).map(drop);
    };
    let mut run = Run { output: output.clone(), ..Run::new(routine, slot, Status::Done) };
    if ledger.add_run(&mut run)? {
        ledger.add_notice(run.id, &Notice::new(routine, slot, Some(output)))?;
    }
    Ok(())
}

/// A routine of an earlier day is only on record.
fn report_missed(
    ledger: &Ledger,
    routine: &Routine,
    run: &Run,
    now: &ZonedDateTime,
) -> Result<(), Error> {
    let is_today = now.time_zone().to_datetime(run.due).date() == now.date();
    match routine.kind {
        Kind::Heartbeat => Ok(()),
        Kind::Routine if !is_today => Ok(()),
        _ => ledger.add_notice(run.id, &Notice::new(routine, run.due, None)),
    }
}

/// Takes back the misses of a clock that was far ahead, so that those slots still come.
pub fn rewind(ledger: &Ledger, now: Timestamp) -> Result<(), Error> {
    for mut routine in ledger.routines_run_after(now.checked_add(WRONG_CLOCK).unwrap_or(now))? {
        ledger.remove_missed_runs_after(&routine.id, now)?;
        let first = routine.schedule.after(now).next().filter(|_| !routine.paused);
        routine.next = first.into_iter().chain(routine.next).min();
        ledger.put_routine(&routine, now)?;
    }
    Ok(())
}
