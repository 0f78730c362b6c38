//! A phrase that says when: one moment, or a schedule.

mod days;
mod in_words;
mod repeat;
mod times;

use std::ops::Range;

use days::Days;
use jiff::civil::Date;
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use repeat::Repeat;
pub use times::Purpose;
use times::Times;

use super::Setting;
use super::length::{DAY, HOUR, Length, WEEK};
use super::matcher::{Fact, Matcher};
use crate::routines::schedule::{Schedule, instant};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// It is not a time, or it contradicts itself.
    Unread,
    Passed,
}

#[derive(Clone, Default)]
pub struct When {
    times: Times,
    days: Days,
    repeat: Repeat,
    /// "In ten minutes".
    after: Option<Length>,
    /// "Two days before" the rest.
    shift: Option<Span>,
}

impl When {
    pub fn read(text: &str, setting: &Setting) -> Option<Self> {
        let matcher = Matcher::new(text)?;
        Self::within(&matcher, &(0..matcher.sentence.words.len()), setting)
    }

    pub(super) fn within(
        matcher: &Matcher,
        places: &Range<usize>,
        setting: &Setting,
    ) -> Option<Self> {
        matcher.within("phrase", places, |facts| {
            let mut parts = facts
                .split(|fact| fact.field == "correction")
                .map(|part| Self::of(part, matcher, setting));
            let first = parts.next()??;
            let when = parts.try_fold(first, |old, new| Some(old.corrected(new?, setting)))?;
            (when.schedule(setting).err() != Some(Flaw::Unread)).then_some(when)
        })
    }

    fn of(facts: &[Fact], matcher: &Matcher, setting: &Setting) -> Option<Self> {
        let mut when = Self::default();
        for fact in facts {
            let length = || Length::read(matcher, &fact.places);
            let mut shift = |span: Span| when.shift.replace(span).is_none().then_some(());
            match fact.field {
                "after" => when.after.replace(length()?).is_none().then_some(())?,
                "later" => shift(length()?.span)?,
                "earlier" => shift(-length()?.span)?,
                "later_days" => shift((fact.value as i64).days())?,
                _ if when.times.take(fact, matcher) => {}
                _ if when.days.take(fact, setting.is_month_first).is_some() => {}
                _ => when.repeat.take(fact, matcher, setting)?,
            }
        }
        Some(when)
    }

    /// What the new words leave out stays as it was.
    fn corrected(mut self, new: Self, setting: &Setting) -> Self {
        if new.after.is_some_and(|after| !after.is_whole_days()) {
            return new;
        }
        if self.after.is_some_and(|after| !after.is_whole_days()) {
            self.after = None;
        }
        if new.repeat.recurs() || !new.days.is_empty() || new.after.is_some() {
            let is_another_weekday =
                !new.days.weekdays.is_empty() && !self.days.weekdays.is_empty();
            let is_another_date = new.days.is_by_month() && self.days.is_by_month();
            if !new.repeat.recurs() && !is_another_weekday && !is_another_date {
                self.repeat = Repeat::default();
            }
            (self.days, self.after, self.shift) = (new.days, new.after, new.shift);
        }
        self.repeat.correct(new.repeat);
        self.times.correct(new.times, setting.purpose);
        self
    }

    pub fn schedule(&self, setting: &Setting) -> Result<Schedule, Flaw> {
        if self.repeat.recurs() && self.after.is_none() && self.shift.is_none() {
            return self.repeat.schedule(&self.days, &self.times, setting);
        }
        let at = self.moment(setting).filter(|_| self.repeat.is_empty()).ok_or(Flaw::Unread)?;
        (at > setting.now.timestamp())
            .then(|| Schedule::once(at, setting.now.time_zone()))
            .ok_or(Flaw::Passed)
    }

    /// The soonest moment that it can mean, or else the last that has passed.
    pub fn moment(&self, Setting { now, purpose, .. }: &Setting) -> Option<Timestamp> {
        let (mut days, today) = (self.days.clone(), now.date());
        if let Some(after) = self.after {
            let reached = now.checked_add(after.span).ok()?;
            let is_alone = days.is_empty() && self.times.is_empty() && self.shift.is_none();
            // Days are counted from this moment, and weeks or months name a day.
            if !after.is_whole_days() || (is_alone && (after.unit == DAY || after.unit == 2 * WEEK))
            {
                return is_alone.then(|| reached.timestamp());
            }
            days.move_to(reached.date(), today)?;
        }
        let time = seconds_into_day(now);
        let mut times = self.times.all(*purpose).filter(|times| times.len() == 1)?;
        if days.is_empty() || days.days == Some(0) {
            times = self.times.for_today(*purpose, time)?;
            // In the small hours, "tonight" has not ended.
            let is_same_night = |own: i64| own > DAY && time < 5 * HOUR && own - DAY > time;
            times
                .iter_mut()
                .filter(|own| days.is_empty() || is_same_night(**own))
                .for_each(|own| *own %= DAY);
            times.sort_unstable();
        }
        let mut moments = Vec::new();
        for day in days.candidates(today, !self.times.is_empty())? {
            for time in &times {
                let at = instant(now.time_zone(), day, *time)?
                    .to_zoned_datetime(now.time_zone().clone());
                moments.push(at.checked_add(self.shift.unwrap_or_default()).ok()?.timestamp());
            }
        }
        moments.iter().find(|at| **at > now.timestamp()).or(moments.last()).copied()
    }

    /// The first and last day that it covers, as "this week" or "Friday" does.
    pub fn days(&self, setting: &Setting) -> Option<(Date, Date)> {
        let (zone, today) = (setting.now.time_zone(), setting.now.date());
        if self.after.is_some() || self.shift.is_some() {
            return self
                .moment(setting)
                .map(|at| zone.to_datetime(at).date())
                .map(|day| (day, day));
        }
        let first = *self.days.candidates(today, true)?.first()?;
        Some(match self.days.stretch(today) {
            _ if self.days.is_one_day() => (first, first),
            _ if self.days.month.is_some() => (first, first.last_of_month()),
            stretch => stretch.unwrap_or((first, first)),
        })
    }

    /// Whether something due at this time is what the phrase describes.
    pub fn describes(&self, due: &ZonedDateTime, setting: &Setting) -> bool {
        let is_its_day = match self.days.weekdays[..] {
            _ if self.days.is_empty() && self.after.is_none() => true,
            [_, ..] if self.repeat.recurs() => {
                self.days.weekdays.iter().any(|own| own.1 == days::weekday_of(due.date()))
            }
            _ => {
                self.days(setting).is_some_and(|(first, last)| (first..=last).contains(&due.date()))
            }
        };
        is_its_day && self.times.describes(seconds_into_day(due))
    }

    /// Whether it picks out some of a series' runs, as "tomorrow" does.
    pub fn names_a_day(&self) -> bool {
        !self.repeat.recurs() && (!self.days.is_empty() || self.after.is_some())
    }

    pub fn recurs(&self) -> bool {
        self.repeat.recurs()
    }

    pub fn has_hour(&self) -> bool {
        self.times.has_hour()
    }
}

fn seconds_into_day(at: &ZonedDateTime) -> i64 {
    at.time().duration_since(jiff::civil::Time::midnight()).as_secs()
}
