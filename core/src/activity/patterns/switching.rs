//! Spells of going back and forth between the same two windows.

use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::visits::{MarkId, Run, Visits};
use super::{Found, Shape, surprise};

const SWITCHES: usize = 5;
/// Someone who stays for longer is at work there, and not fetching something.
const LONGEST_STAY: SignedDuration = SignedDuration::from_mins(3);
const BAR: f64 = 16.0;

pub fn find(visits: &Visits) -> Vec<Found> {
    let (mut spells, mut at) = (BTreeMap::<[MarkId; 2], Vec<Run>>::new(), 0);
    while at < visits.all.len() {
        let spell = spell_from(visits, at);
        at = spell.map_or(at + 1, |(_, run)| run.last);
        spell.into_iter().for_each(|(pair, run)| spells.entry(pair).or_default().push(run));
    }
    let returns: Vec<_> = visits.of_mark.iter().map(|runs| visits.separate(runs).len()).collect();
    let all_spells: usize = spells.values().map(Vec::len).sum();
    let judge = |(mut pair, runs): ([MarkId; 2], Vec<Run>)| {
        pair.sort_by_key(|mark| returns[*mark]);
        // How often coming back to any window leads to a spell with some other.
        let usual =
            (2 * (all_spells - runs.len() + 1)) as f64 / returns.iter().sum::<usize>() as f64;
        let runs = visits.separate(&runs);
        let chances = runs.iter().map(|run| usual * visits.chance(pair[1], *run));
        visits.found(Shape::BackAndForth, &pair, &runs, surprise(chances, returns[pair[0]]) - BAR)
    };
    spells.into_iter().filter_map(judge).collect()
}

/// It goes on past single detours.
fn spell_from(visits: &Visits, first: usize) -> Option<([MarkId; 2], Run)> {
    let mark = |at: usize| visits.all[at].marks[0];
    let second = (first + 1..=first + 2).take_while(|at| visits.follows(*at));
    second.map(|at| [mark(first), mark(at)]).filter(|pair| pair[0] != pair[1]).find_map(
        |mut pair| {
            let (mut last, mut switches) = (first, 0);
            let is_brief = |at: usize| {
                visits.follows(at)
                    && visits.all[at - 1].start.duration_until(visits.all[at].start) < LONGEST_STAY
            };
            while let Some(next) = (last + 1..=last + 2)
                .take_while(|at| is_brief(*at))
                .find(|at| mark(*at) == pair[1 - switches % 2])
            {
                (last, switches) = (next, switches + 1);
            }
            pair.sort_unstable();
            (switches >= SWITCHES).then_some((pair, Run { first, last }))
        },
    )
}
