//! Every slot fires or is recorded as missed, once.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde_json::json;

use super::rig::*;
use crate::Clock;
use crate::routines::Status::{self, Done, Missed};

type Fits = fn(Date) -> bool;
type Times = &'static [(i8, i8)];

/// Found without the schedule's code: the first quarter hour of each fitting day at which the
/// clocks show this time or later.
fn slots(
    zone: &TimeZone,
    [start, end]: [Timestamp; 2],
    fits: Fits,
    times: Times,
) -> BTreeSet<Timestamp> {
    let mut first = BTreeMap::new();
    for at in start.series(15.minutes()).take_while(|at| *at <= end) {
        let local = zone.to_datetime(at);
        for time in times
            .iter()
            .filter(|time| fits(local.date()) && (local.hour(), local.minute()) >= **time)
        {
            first.entry((local.date(), time)).or_insert(at);
        }
    }
    first.into_values().collect()
}

#[tokio::test(start_paused = true)]
async fn in_a_year_of_restarts_and_suspends_every_slot_fires_or_is_missed_exactly_once() {
    let schedules: [(&str, Fits, Times); 5] = [
        ("every day at 1:30 am and 1:45 am", |_| true, &[(1, 30), (1, 45)]),
        ("every day at 2:15 am", |_| true, &[(2, 15)]),
        ("0 2,3 * * 0", |day| day.weekday() == Weekday::Sunday, &[(2, 0), (3, 0)]),
        (
            "every other Sunday at 2:30 am",
            |day| (day - Date::constant(2027, 1, 3)).get_days() % 14 == 0,
            &[(2, 30)],
        ),
        (
            "the last Friday of the month at 5",
            |day| day.weekday() == Weekday::Friday && day.day() + 7 > day.days_in_month(),
            &[(17, 0)],
        ),
    ];
    for (seed, name) in
        ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe"].into_iter().enumerate()
    {
        let (zone, mut random, mut rig) =
            (TimeZone::get(name).unwrap(), fastrand::Rng::with_seed(seed as u64), Rig::new(""));
        let start = zone.to_timestamp(Date::constant(2027, 1, 1).at(0, 0, 0, 0)).unwrap();
        rig.clock.set(start.to_zoned_datetime(zone.clone()));
        let wish = |(when, index): (&str, usize)| match index % 2 {
            0 => json!({ "when": when, "steps": [{ "say": "Hello." }] }),
            _ => json!({ "when": when, "kind": "reminder", "task": "look" }),
        };
        let ids: Vec<_> = schedules
            .iter()
            .map(|own| own.0)
            .chain(["every 31 hours"])
            .zip(0..)
            .map(|own| rig.add(wish(own)))
            .collect();
        let (mut now, mut seen) = (start, BTreeMap::<i64, (String, Timestamp, Status)>::new());
        while now < start + SignedDuration::from_hours(365 * 24) {
            let due = rig.assistant.store.read(|ledger| ledger.next_deadline()).unwrap().unwrap();
            let time = match random.u8(..20) {
                0 => due + SignedDuration::from_mins(random.i64(0..4_000)),
                1 => due + SignedDuration::from_mins(random.i64(0..40)),
                2 => now - SignedDuration::from_mins(random.i64(0..200)),
                _ => due,
            };
            if random.u8(..40) == 0 {
                rig = rig.restart("", &[&rig.model; 3]);
            }
            now = now.max(time);
            // The machine's own zone has no say.
            rig.clock.set(time.to_zoned_datetime(TimeZone::UTC));
            rig.assistant.settle_due().unwrap();
            rig.assistant.finish().await;
            for run in rig.assistant.runs(None, None, 40).unwrap() {
                let grace = SignedDuration::from_mins(
                    if ids.iter().step_by(2).any(|id| *id == run.routine) { 30 } else { 1 },
                );
                let is_new = seen.insert(run.id, (run.routine, run.due, run.status)).is_none();
                assert!(
                    !is_new
                        || run.status == Missed
                        || (SignedDuration::ZERO..=grace).contains(&run.due.duration_until(time))
                );
                assert!(
                    !is_new || run.status == Done || run.due < time,
                    "{name}: {} was missed on time",
                    run.due
                );
            }
        }
        let interval = start.series(31.hours()).skip(1).take_while(|at| *at <= now).collect();
        let expected = schedules
            .iter()
            .map(|(_, fits, times)| slots(&zone, [start, now], *fits, times))
            .chain([interval]);
        for (id, expected) in ids.iter().zip(expected) {
            let recorded: Vec<_> =
                seen.values().filter(|run| run.0 == *id).map(|run| run.1).collect();
            assert_eq!(recorded, Vec::from_iter(expected), "{name}");
        }
        assert!(
            [Done, Missed].iter().all(|status| seen
                .values()
                .filter(|run| run.2 == *status)
                .count()
                > 50)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_late_routine_runs_within_half_an_hour_and_a_late_reminder_is_reported_once() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    let routine = rig.add(json!({ "when": "every day at 10", "steps": [{ "say": "Hello" }] }));
    let reminder = rig.add(json!({ "sentence": "Remind me every 10 minutes to blink" }));
    rig.suspend(55).await;
    assert_eq!((rig.statuses(&routine), rig.statuses(&reminder)), (vec![Done], vec![Missed; 5]));
    let texts: Vec<_> =
        rig.assistant.inbox().unwrap().into_iter().map(|message| message.text).collect();
    assert_eq!(texts, ["You missed your reminder “blink”, today at 10:20 AM.", "Hello."]);
    rig.suspend(24 * 60 + 10).await;
    assert_eq!((rig.statuses(&routine), rig.statuses(&reminder).len()), (vec![Done, Missed], 50));
    assert!(crate::locked(&rig.screen.0)[0].starts_with("You missed your reminder “blink”"));
}

#[tokio::test(start_paused = true)]
async fn nothing_fires_while_paused_or_for_the_time_that_was() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    let routine = rig.add(json!({ "when": "at 9:40 am", "task": "tell me a joke" }));
    rig.say("t", "Pause.").await;
    rig.suspend(15).await;
    assert!(rig.statuses(&routine).is_empty());
    rig.say("t", "Resume.").await;
    rig.suspend(0).await;
    assert!(rig.statuses(&routine) == [Missed] && rig.model.prompts().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_was_years_ahead_costs_no_promise() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    let ids = ["every day at 10", "tomorrow at 11"]
        .map(|when| rig.add(json!({ "kind": "reminder", "when": when })));
    let (now, before) =
        (rig.clock.now(), ids.each_ref().map(|id| rig.assistant.routine(id).unwrap().next));
    rig.suspend(2 * 365 * 24 * 60).await;
    rig.clock.set(now);
    rig.suspend(0).await;
    assert_eq!(ids.each_ref().map(|id| rig.assistant.routine(id).unwrap().next), before);
    assert!(rig.assistant.inbox().unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_wish_that_cannot_be_kept_names_the_cause_and_changes_nothing() {
    let rig = Rig::new("");
    for (wish, cause) in [
        (json!({ "task": "tell me a joke" }), "needs a time"),
        (json!({ "when": "tomorrow" }), "needs a task"),
        (json!({ "when": "at teatime", "task": "x" }), "cannot read"),
        (json!({ "when": "2020-01-01T09:00", "task": "x" }), "has passed"),
        (json!({ "when": "0 0 30 2 *", "task": "x" }), "has passed"),
        (json!({ "when": "tomorrow", "task": "x", "zone": "Mars/Olympus" }), "IANA"),
        (json!({ "when": "tomorrow", "steps": [{ "action": "fly" }] }), "not an action"),
        (json!({ "when": "tomorrow", "steps": vec![json!({ "delay": 1 }); 51] }), "at most 50"),
        (json!({ "seconds": 0 }), "one second"),
        (json!({ "sentence": "Hello" }), "sets no timer"),
    ] {
        let problem = rig.assistant.add_routine(serde_json::from_value(wish).unwrap()).unwrap_err();
        assert!(problem.message.contains(cause), "{problem}");
    }
    assert!(rig.assistant.routines(None).unwrap().is_empty());
}
