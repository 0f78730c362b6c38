//! The timeline as a row of visits, each with the marks that it can be known by.

use std::collections::HashMap;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use lantern_config::data::PHRASES;

use super::Mark;
use crate::activity::Span;
use crate::words::words;

/// Occurrences that are closer than this are one.
const APART: SignedDuration = SignedDuration::from_mins(30);
/// After a longer gap, the next window is no next step.
const BREAK: SignedDuration = SignedDuration::from_mins(10);
/// Visits on each side that show what someone was busy with at the time.
const AROUND: usize = 12;
const MARKS_A_VISIT: usize = 3;

pub type MarkId = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Grain {
    /// A visit lasts while the app or site does. Its marks are that, then its first subjects.
    Place,
    /// A visit lasts while the subject does.
    Subject,
}

pub struct Visit {
    pub marks: Vec<MarkId>,
    pub start: Timestamp,
    pub end: Timestamp,
    pub local: DateTime,
}

/// Visits, by their numbers.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: usize,
    pub last: usize,
}

#[derive(Default)]
pub struct Visits {
    pub all: Vec<Visit>,
    pub marks: Vec<Mark>,
    /// For each mark, a run for each of its visits.
    pub of_mark: Vec<Vec<Run>>,
}

/// The first telling word of a title. Numbers, dates and names tend to come after it.
fn topic(span: &Span) -> Option<String> {
    let is_telling = |word: &String| {
        word.chars().count() > 2
            && word.chars().all(char::is_alphabetic)
            && !PHRASES.stop_words.contains(word)
    };
    words(span.subject())
        .into_iter()
        .find(|word| is_telling(word) && !span.place().to_lowercase().contains(word))
}

/// From a share of all visits. No visit follows itself.
fn as_next(share: f64) -> f64 {
    share / (1.0 - share).max(share)
}

impl Visits {
    pub fn of(spans: &[Span], zone: &TimeZone, grain: Grain) -> Self {
        let (mut visits, mut ids) = (Self::default(), HashMap::new());
        for span in spans {
            let (place, topic) = (span.place(), topic(span));
            let whole = (grain == Grain::Place || topic.is_none()).then_some(None);
            let marks = whole.into_iter().chain(topic.map(Some)).map(|topic| {
                *ids.entry(Mark { place: place.into(), topic }).or_insert_with_key(|mark| {
                    visits.marks.push(mark.clone());
                    visits.marks.len() - 1
                })
            });
            let marks: Vec<_> = marks.collect();
            match visits.all.last_mut() {
                Some(last)
                    if last.marks[0] == marks[0] && last.end.duration_until(span.start) < BREAK =>
                {
                    let new = marks.last().filter(|mark| {
                        last.marks.len() < MARKS_A_VISIT && !last.marks.contains(mark)
                    });
                    last.marks.extend(new);
                    last.end = span.end;
                }
                _ => visits.all.push(Visit {
                    marks,
                    start: span.start,
                    end: span.end,
                    local: zone.to_datetime(span.start),
                }),
            }
        }
        visits.of_mark = vec![Vec::new(); visits.marks.len()];
        for (at, visit) in visits.all.iter().enumerate() {
            visit
                .marks
                .iter()
                .for_each(|mark| visits.of_mark[*mark].push(Run { first: at, last: at }));
        }
        visits
    }

    pub fn gap_before(&self, at: usize) -> SignedDuration {
        at.checked_sub(1).map_or(SignedDuration::MAX, |before| {
            self.all[before].end.duration_until(self.all[at].start)
        })
    }

    /// Whether there is such a visit, straight after the one before.
    pub fn follows(&self, at: usize) -> bool {
        at < self.all.len() && self.gap_before(at) < BREAK
    }

    /// The first of each cluster of runs, which come in their order.
    pub fn separate(&self, runs: &[Run]) -> Vec<Run> {
        let is_close =
            |a: &Run, b: &Run| self.all[a.last].end.duration_until(self.all[b.first].start) < APART;
        runs.chunk_by(is_close).map(|cluster| cluster[0]).collect()
    }

    /// That the next visit has this mark: by the whole timeline, or by the visits around this run
    /// if that is likelier, since a task keeps to a few windows for a while.
    pub fn chance(&self, mark: MarkId, run: Run) -> f64 {
        let overall = self.of_mark[mark].len() as f64 / self.all.len() as f64;
        as_next(overall.max(self.around(mark, run) as f64 / (2 * AROUND) as f64))
    }

    /// The same, by all the visits around those of `other`, less so many that are being judged.
    pub fn chance_beside(&self, mark: MarkId, other: MarkId, judged: usize) -> f64 {
        let near: usize = self.of_mark[other].iter().map(|run| self.around(mark, *run)).sum();
        as_next(
            near.saturating_sub(judged) as f64 / (2 * AROUND * self.of_mark[other].len()) as f64,
        )
    }

    fn around(&self, mark: MarkId, run: Run) -> usize {
        let before = |at: usize| self.of_mark[mark].partition_point(|visit| visit.first < at);
        before(run.first) - before(run.first.saturating_sub(AROUND)) + before(run.last + 1 + AROUND)
            - before(run.last + 1)
    }

    pub fn is_same_place(&self, a: MarkId, b: MarkId) -> bool {
        self.marks[a].place == self.marks[b].place
    }
}
