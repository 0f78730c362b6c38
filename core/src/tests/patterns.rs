//! Planted workflows are found soon, and chance is left alone. `scripts/verify` tries more seeds.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::fortnight::Fortnight;
use crate::activity::patterns::{Pattern, Shape, find_new};

fn seeds() -> Range<u64> {
    let given = std::env::var("LANTERN_TEST_SEEDS").unwrap_or("0..10".into());
    let (first, end) = given.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// All that would be raised at these times, if nothing held it back.
fn raised(fortnight: &Fortnight, times: impl Iterator<Item = Timestamp>) -> Vec<Pattern> {
    let mut raised = Vec::new();
    for now in times {
        let (spans, zone) = fortnight.week_before(now);
        raised.extend(find_new(spans, &zone, raised.iter()));
    }
    raised
}

#[test]
fn nine_in_ten_planted_workflows_are_found_by_their_fifth_occurrence() {
    let found = [Shape::Sequence, Shape::Opening, Shape::Habit, Shape::BackAndForth].map(|shape| {
        let is_found = |seed: &u64| {
            let fortnight = Fortnight::new(*seed, Some(shape));
            let times = fortnight
                .occurrences
                .iter()
                .take(5)
                .map(|end| *end + SignedDuration::from_mins(10));
            raised(&fortnight, times).iter().any(|pattern| {
                let right =
                    pattern.steps.iter().filter(|step| fortnight.places.contains(&step.place));
                right.count() == pattern.steps.len()
                    && pattern.steps.len() >= fortnight.places.len().min(3)
            })
        };
        let found = seeds().filter(is_found).count();
        println!("{shape:?}: {found} of {} found", seeds().count());
        found
    });
    assert!(10 * found.iter().sum::<usize>() >= 9 * found.len() * seeds().count(), "{found:?}");
}

#[test]
fn a_fortnight_with_no_workflow_has_at_most_one_suggestion() {
    let mut fortnights = std::collections::BTreeMap::<usize, usize>::new();
    for seed in seeds() {
        let fortnight = Fortnight::new(seed, None);
        let hours =
            fortnight.spans.chunk_by(|a, b| a.end.as_second() / 3_600 == b.end.as_second() / 3_600);
        let raised = raised(&fortnight, hours.map(|hour| hour[0].end));
        raised.iter().for_each(|pattern| println!("seed {seed}: {pattern:?}"));
        *fortnights.entry(raised.len()).or_default() += 1;
    }
    println!("Fortnights by their number of suggestions: {fortnights:?}");
    assert!(fortnights.keys().all(|suggestions| *suggestions <= 1));
}
