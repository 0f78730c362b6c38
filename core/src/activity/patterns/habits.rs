//! What goes with the time of day: how a day begins, and one place at one hour.

use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::sequences::{DETOURS, ways};
use super::visits::{MarkId, Run, Visits};
use super::{Found, OCCURRENCES, Shape, surprise};

const NIGHT: SignedDuration = SignedDuration::from_hours(5);
const OPENING_BAR: f64 = 13.0;
/// The most minutes between the earliest and the latest time of a habit, and the slack on each side.
const SPREAD: i32 = 60;
const SLACK: i32 = 5;
const HABIT_BAR: f64 = 6.5;

pub fn openings(visits: &Visits) -> Vec<Found> {
    let mornings: Vec<_> =
        (0..visits.all.len()).filter(|at| visits.gap_before(*at) > NIGHT).collect();
    // By the places in order of their marks: their own order on each day, and the run.
    let mut trios = BTreeMap::<[MarkId; 3], Vec<([MarkId; 3], Run)>>::new();
    for &first in &mornings {
        let mut opened = Vec::<MarkId>::new();
        for last in
            (first..first + 3 + DETOURS).take_while(|at| *at == first || visits.follows(*at))
        {
            let third = visits.all[last].marks[0];
            if opened.contains(&third) {
                continue;
            }
            for (index, &second) in opened.iter().enumerate() {
                for &one in &opened[..index] {
                    let mut key = [one, second, third];
                    key.sort_unstable();
                    trios.entry(key).or_default().push(([one, second, third], Run { first, last }));
                }
            }
            opened.push(third);
        }
    }
    let judge = |days: Vec<([MarkId; 3], Run)>| {
        let (steps, runs): (Vec<_>, Vec<_>) = days.into_iter().unzip();
        let orders = if steps.iter().all(|order| *order == steps[0]) { 1.0 } else { 6.0 };
        // The start of the day is a step before the three.
        let placings = |run: Run| ways(4, Run { last: run.last + 1, ..run });
        let chance = |run: &Run| {
            orders
                * placings(*run)
                * steps[0].iter().map(|step| visits.chance(*step, *run)).product::<f64>()
        };
        visits.found(
            Shape::Opening,
            &steps[0],
            &runs,
            surprise(runs.iter().map(chance), mornings.len()) - OPENING_BAR,
        )
    };
    trios.into_values().filter_map(judge).collect()
}

/// By chance, a place would be come back to at any time that the desk is in use.
pub fn by_the_clock(visits: &Visits) -> Vec<Found> {
    let minute = |at: usize| {
        i32::from(visits.all[at].local.hour()) * 60 + i32::from(visits.all[at].local.minute())
    };
    let mut in_use: Vec<_> = (0..visits.all.len()).map(minute).collect();
    in_use.sort_unstable();
    let before = |minute: i32| in_use.partition_point(|own| *own < minute) as f64;
    let mut found = Vec::new();
    for (mark, runs) in
        visits.of_mark.iter().enumerate().filter(|(_, runs)| runs.len() >= OCCURRENCES)
    {
        let mut returns = visits.separate(runs);
        returns.sort_by_key(|run| minute(run.first));
        for (index, earliest) in returns.iter().map(|run| minute(run.first)).enumerate() {
            let mut days = BTreeMap::new();
            for run in
                returns[index..].iter().take_while(|run| minute(run.first) - earliest <= SPREAD)
            {
                days.entry(visits.all[run.first].local.date()).or_insert(*run);
                let share = (before(minute(run.first) + SLACK + 1) - before(earliest - SLACK))
                    / in_use.len() as f64;
                // Any one of the days only sets the time.
                let chances = (0..days.len()).map(|day| if day == 0 { 1.0 } else { share });
                let surprise =
                    surprise(chances, returns.len()) - (days.len() as f64).ln() - HABIT_BAR;
                found.extend(visits.found(
                    Shape::Habit,
                    &[mark],
                    &days.values().copied().collect::<Vec<_>>(),
                    surprise,
                ));
            }
        }
    }
    found
}
