//! Three or four places in one order, with room for detours.

use std::collections::BTreeMap;

use super::visits::{MarkId, Run, Visits};
use super::{Found, OCCURRENCES, Shape, surprise};

pub const DETOURS: usize = 2;
/// For three steps, and for four.
const BARS: [f64; 2] = [17.0, 22.0];
/// Its rarest step is part of it at least once in so many visits.
const RELIABLE: usize = 3;

pub fn find(visits: &Visits) -> Vec<Found> {
    let mut found = Vec::new();
    for (mark, runs) in visits.of_mark.iter().enumerate() {
        grow(visits, &[mark], runs, &mut found);
    }
    found
}

/// The ways to fit so many steps, after the first, into the run or a shorter one.
pub fn ways(steps: usize, run: Run) -> f64 {
    (1..steps).map(|step| (run.last - run.first + 1 - steps + step) as f64 / step as f64).product()
}

fn grow(visits: &Visits, steps: &[MarkId], runs: &[Run], found: &mut Vec<Found>) {
    if runs.len() < OCCURRENCES {
        return;
    }
    let separate = visits.separate(runs);
    if let Some(bar) = steps.len().checked_sub(3).map(|index| BARS[index]) {
        found.extend(judge(visits, steps, &separate, bar));
    }
    if steps.len() == BARS.len() + 2 {
        return;
    }
    let mut longer = BTreeMap::<MarkId, Vec<Run>>::new();
    for run in runs {
        for last in
            (run.last + 1..=run.first + steps.len() + DETOURS).take_while(|at| visits.follows(*at))
        {
            let is_new =
                |mark: &&MarkId| steps.iter().all(|step| !visits.is_same_place(*step, **mark));
            for mark in visits.all[last].marks.iter().filter(is_new) {
                longer.entry(*mark).or_default().push(Run { last, ..*run });
            }
        }
    }
    for (mark, runs) in longer {
        grow(visits, &[steps, &[mark]].concat(), &runs, found);
    }
}

/// Each visit of the rarest step is an opportunity for the others to come with it.
fn judge(visits: &Visits, steps: &[MarkId], runs: &[Run], bar: f64) -> Option<Found> {
    let rarest = steps.iter().min_by_key(|step| visits.of_mark[**step].len())?;
    let opportunities =
        Some(visits.of_mark[*rarest].len()).filter(|all| *all <= RELIABLE * runs.len())?;
    let others = steps.iter().filter(|step| *step != rarest);
    let others: Vec<_> =
        others.map(|step| (*step, visits.chance_beside(*step, *rarest, runs.len()))).collect();
    let chance = |run: &Run| {
        let each = others.iter().map(|(step, beside)| visits.chance(*step, *run).max(*beside));
        ways(steps.len(), *run) * each.product::<f64>()
    };
    visits.found(
        Shape::Sequence,
        steps,
        runs,
        surprise(runs.iter().map(chance), opportunities) - bar,
    )
}
