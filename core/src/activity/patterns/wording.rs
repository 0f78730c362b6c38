//! A pattern in words, and the reminder that it suggests.

use jiff::civil::{Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{ToSpan, ZonedDateTime};

use super::{Mark, Pattern, Shape};
use crate::activity::Trigger;
use crate::routines::{Kind, Wish};
use crate::wording::{self, FEW, few, listed, say};

impl Mark {
    fn in_words(&self) -> String {
        self.topic
            .as_ref()
            .map_or(self.place.clone(), |topic| say!(with_topic, topic = topic, name = self.place))
    }
}

impl Pattern {
    pub(crate) fn in_words(&self, zone: &TimeZone) -> String {
        let ((first, rest, items), count) = (self.names(), self.evidence.len());
        match self.shape {
            Shape::Sequence => say!(noticed_sequence, first = first, rest = rest, count = count),
            Shape::Opening => say!(noticed_opening, items = items, count = count),
            Shape::Habit => say!(
                noticed_habit,
                name = items,
                time = wording::clock(self.usual_time(zone)),
                count = count
            ),
            Shape::BackAndForth => say!(noticed_back_and_forth, items = items, count = count),
        }
    }

    pub(crate) fn evidence_in_words(&self, now: &ZonedDateTime) -> String {
        say!(
            evidence,
            items = few(self.evidence.iter().rev().map(|at| wording::moment(*at, now)), FEW, "and")
        )
    }

    pub fn reminder(&self, zone: &TimeZone) -> Wish {
        let (_, rest, items) = self.names();
        let is_at_weekend =
            |at: &_| matches!(zone.to_datetime(*at).weekday(), Weekday::Saturday | Weekday::Sunday);
        let days = if self.evidence.iter().any(is_at_weekend) { "day" } else { "weekday" };
        let timed = format!("every {days} at {}", self.usual_time(zone).strftime("%-I:%M %p"));
        let whenever = Trigger::phrase_for(self.steps.first().map_or("", |step| &step.place));
        let (when, task) = match self.shape {
            Shape::Sequence => (whenever, say!(task_sequence, rest = rest)),
            Shape::Opening | Shape::Habit => (timed, say!(task_open, items = items)),
            Shape::BackAndForth => (whenever, say!(task_side_by_side, items = items)),
        };
        Wish { kind: Some(Kind::Reminder), when: Some(when), task: Some(task), ..Wish::default() }
    }

    /// The first step, the others in order, and all as a list.
    fn names(&self) -> (String, String, String) {
        let names: Vec<_> = self.steps.iter().map(Mark::in_words).collect();
        let (first, rest) = names.split_at(names.len().min(1));
        (first.concat(), rest.join(&say!(then)), listed(names))
    }

    /// The median, to five minutes.
    fn usual_time(&self, zone: &TimeZone) -> Time {
        let minute =
            |at: &_| zone.to_datetime(*at).time().duration_since(Time::midnight()).as_mins();
        let mut minutes: Vec<_> = self.evidence.iter().map(minute).collect();
        minutes.sort_unstable();
        Time::midnight()
            .wrapping_add(((minutes.get(minutes.len() / 2).unwrap_or(&0) + 2) / 5 * 5).minutes())
    }
}
