//! Finds what is repeated more than chance explains, by counting.
//!
//! Each kind of pattern has a `surprise`: minus the logarithm of the odds that the windows, as often
//! as they are used anyway, would fall that way so many times. It is given less the bar for its kind.

mod habits;
mod sequences;
mod switching;
mod visits;
mod wording;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use visits::{Grain, MarkId, Run, Visits};

use super::Span;

pub const OCCURRENCES: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pattern {
    pub shape: Shape,
    pub steps: Vec<Mark>,
    /// When each occurrence began.
    #[schemars(with = "Vec<String>")]
    pub evidence: Vec<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Sequence,
    /// The same places first thing, in any order.
    Opening,
    /// One place at one time of day.
    Habit,
    BackAndForth,
}

/// An app or a site, or one subject in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Mark {
    pub place: String,
    pub topic: Option<String>,
}

struct Found {
    pattern: Pattern,
    surprise: f64,
}

impl Pattern {
    /// They share most of the smaller one's places.
    fn is_like(&self, other: &Self) -> bool {
        let is_shared = |step: &&Mark| {
            other.steps.iter().any(|own| {
                own.place == step.place
                    && (own.topic == step.topic || own.topic.is_none() || step.topic.is_none())
            })
        };
        2 * self.steps.iter().filter(is_shared).count() > self.steps.len().min(other.steps.len())
    }
}

/// The most surprising one that is like none of those `raised`. The spans are windows, oldest first.
pub fn find_new<'a>(
    spans: &[Span],
    zone: &TimeZone,
    raised: impl Iterator<Item = &'a Pattern> + Clone,
) -> Option<Pattern> {
    let [places, subjects] =
        [Grain::Place, Grain::Subject].map(|grain| Visits::of(spans, zone, grain));
    let found = [
        sequences::find(&places),
        habits::openings(&places),
        habits::by_the_clock(&places),
        switching::find(&places),
        switching::find(&subjects),
    ];
    let new = found
        .into_iter()
        .flatten()
        .filter(|found| !raised.clone().any(|old| found.pattern.is_like(old)));
    new.max_by(|a, b| a.surprise.total_cmp(&b.surprise)).map(|found| found.pattern)
}

/// Of these occurrences, each with its own chance, among so many opportunities.
fn surprise(chances: impl ExactSizeIterator<Item = f64>, opportunities: usize) -> f64 {
    let (count, all) = (chances.len(), opportunities.max(chances.len()));
    let choices: f64 =
        (0..count).map(|index| ((all - index) as f64 / (index + 1) as f64).ln()).sum();
    chances.map(|chance| -chance.min(1.0).ln()).sum::<f64>() - choices
}

impl Visits {
    fn found(&self, shape: Shape, steps: &[MarkId], runs: &[Run], surprise: f64) -> Option<Found> {
        (runs.len() >= OCCURRENCES && surprise > 0.0).then(|| {
            let steps = steps.iter().map(|step| self.marks[*step].clone()).collect();
            let evidence = runs.iter().map(|run| self.all[run.first].start).collect();
            Found { pattern: Pattern { shape, steps, evidence }, surprise }
        })
    }
}
