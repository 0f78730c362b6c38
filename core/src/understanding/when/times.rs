//! Times of day, and which half of the day a bare hour means.

use super::super::length::{DAY, HOUR, MINUTE};
use super::super::matcher::{Fact, Matcher};

const USUAL_HOUR: i64 = 9;
const NIGHT: i64 = 21;
/// An alarm is for the evening only if that is this near.
const NEAR_ALARM: i64 = 4 * HOUR;

/// What the time is wanted for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Other,
    Alarm,
    Waking,
}

#[derive(Clone, Default)]
pub struct Times {
    clocks: Vec<Clock>,
    /// Each part of the day that was named, as its usual hour.
    parts: Vec<i64>,
    /// The "ten to" of the next clock, in seconds.
    offset: i64,
    /// A "pm" with no hour, as in a correction.
    half: Option<i64>,
    /// The time that this corrects.
    near: Option<i64>,
}

#[derive(Clone, Copy)]
struct Clock {
    hour: i64,
    seconds: i64,
    half: Option<i64>,
    /// Written for a 24-hour clock.
    is_exact: bool,
}

impl Times {
    /// False if the fact is not about a time of day.
    pub fn take(&mut self, fact: &Fact, matcher: &Matcher) -> bool {
        let value = fact.value as i64;
        match (fact.field, self.clocks.last_mut()) {
            ("past", _) => self.offset = value * MINUTE,
            ("to", _) => self.offset = -value * MINUTE,
            ("hour" | "digits", _) => {
                let (hour, minute) =
                    if fact.field == "hour" { (value, 0) } else { (value / 100, value % 100) };
                let is_exact = matcher.sentence.written(fact.places.clone()).starts_with('0');
                let seconds = minute * MINUTE + std::mem::take(&mut self.offset);
                self.clocks.push(Clock { hour, seconds, half: None, is_exact });
            }
            ("minute", Some(clock)) => clock.seconds += value * MINUTE,
            ("second", Some(clock)) => clock.seconds += value,
            ("exact", Some(clock)) => clock.is_exact = true,
            ("half", Some(clock)) => clock.half = Some(value),
            ("half", None) => self.half = Some(value),
            ("part", _) if self.parts.contains(&value) => {}
            ("part", _) => self.parts.push(value),
            _ => return false,
        }
        true
    }

    pub fn is_empty(&self) -> bool {
        self.clocks.is_empty() && self.parts.is_empty() && self.half.is_none()
    }

    pub fn has_hour(&self) -> bool {
        !self.clocks.is_empty()
    }

    /// "No, at ten" keeps "tonight", and "no, in the evening" keeps the hour.
    pub fn correct(&mut self, new: Self, purpose: Purpose) {
        if new.has_hour() {
            let near =
                self.all(purpose).filter(|_| self.has_hour()).and_then(|all| all.first().copied());
            let keeps_part = new.parts.is_empty()
                && new.clocks.iter().all(|clock| clock.half.is_none() && clock.hour <= 12);
            let parts =
                if keeps_part { std::mem::take(&mut self.parts) } else { new.parts.clone() };
            *self = Self { near, parts, ..new };
        } else if !new.is_empty() {
            for clock in &mut self.clocks {
                *clock = Clock {
                    hour: (clock.hour + 11) % 12 + 1,
                    half: new.half,
                    is_exact: false,
                    ..*clock
                };
            }
            self.parts = new.parts;
        }
    }

    /// In the order said, as seconds after the day's start. A night's small hours are past 24.
    pub fn all(&self, purpose: Purpose) -> Option<Vec<i64>> {
        if self.clocks.is_empty() {
            let hours = if self.parts.is_empty() { &[USUAL_HOUR][..] } else { &self.parts };
            return Some(hours.iter().map(|hour| hour * HOUR).collect());
        }
        (0..self.clocks.len())
            .map(|index| self.readings(index, purpose)?.first().copied())
            .collect()
    }

    /// For one moment that may be today: the readings of which the soonest is meant.
    pub fn for_today(&self, purpose: Purpose, now: i64) -> Option<Vec<i64>> {
        if self.clocks.len() != 1 || self.near.is_some() {
            return self.all(purpose);
        }
        let mut readings = self.readings(0, purpose)?;
        let likeliest = readings[0];
        readings.retain(|&own| {
            own == likeliest || purpose == Purpose::Other || own - now <= NEAR_ALARM
        });
        Some(readings)
    }

    /// Whether it can mean this time of day. A bare hour fits both halves.
    pub fn describes(&self, time: i64) -> bool {
        let is_said = |(index, clock): (usize, &Clock)| {
            let is_bare = clock.half.is_none()
                && self.parts.is_empty()
                && !clock.is_exact
                && clock.hour <= 12;
            let cycle = if is_bare { DAY / 2 } else { DAY };
            self.readings(index, Purpose::Other)
                .is_some_and(|own| (time - own[0]).rem_euclid(cycle) < MINUTE)
        };
        let is_in_part = |part: &i64| match part {
            ..12 => time < 12 * HOUR,
            12..18 => (12 * HOUR..18 * HOUR).contains(&time),
            _ => time >= 17 * HOUR,
        };
        match self.has_hour() {
            true => self.clocks.iter().enumerate().any(is_said),
            false => self.parts.is_empty() || self.parts.iter().any(is_in_part),
        }
    }

    /// The likeliest first.
    fn readings(&self, index: usize, purpose: Purpose) -> Option<Vec<i64>> {
        let Clock { hour, seconds, half, is_exact } = self.clocks[index];
        let part = match self.parts[..] {
            [] => None,
            [only] if self.clocks.len() == 1 || half.is_none() => Some(only),
            _ if self.parts.len() == self.clocks.len() => Some(self.parts[index]),
            [_] => None,
            _ => return None,
        };
        let (morning, is_late) = (hour % 12, part.is_some_and(|part| part >= 18));
        let earliest = if purpose == Purpose::Other { 7 } else { 4 };
        let mut hours = match (half, part) {
            _ if seconds >= HOUR || (hour > 12 && half == Some(0)) => return None,
            _ if hour > 12 => vec![hour],
            (Some(0), _) | (None, Some(NIGHT)) if is_late && morning < 5 => vec![24 + morning],
            (Some(half), Some(part)) if (half == 0) != (part < 12) => return None,
            (Some(half), _) => vec![morning + half],
            (None, Some(_)) if is_late && morning == 0 => vec![24],
            (None, Some(part)) => vec![morning + if part < 12 { 0 } else { 12 }],
            _ if is_exact || hour == 0 => vec![hour],
            _ if purpose == Purpose::Waking && morning >= 3 => vec![morning],
            _ if morning >= earliest || self.near.is_some_and(|near| near < 7 * HOUR) => {
                vec![morning, morning + 12]
            }
            _ => vec![morning + 12],
        };
        hours.sort_by_key(|hour| self.near.map(|near| (hour * HOUR - near).abs()));
        Some(
            hours
                .iter()
                .map(|hour| hour * HOUR + seconds)
                .map(|time| if time < 0 { time + DAY } else { time })
                .collect(),
        )
    }
}
