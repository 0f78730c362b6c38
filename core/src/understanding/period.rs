//! A stretch of time that has passed, or is under way.

use std::ops::Range;

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use lantern_protocol::{Code, Problem};

use super::length::{DAY, HOUR, Length};
use super::matcher::{Fact, Matcher};
use crate::routines::schedule::instant;
use crate::text::one_line;
use crate::wording::{self, say};

#[derive(Clone, Debug)]
pub struct Period {
    pub times: Range<Timestamp>,
    /// Such as "yesterday" or "in the last 10 minutes".
    pub words: String,
    /// Set if it is the whole of one day.
    pub day: Option<Date>,
}

impl Period {
    pub fn read(text: &str, now: &ZonedDateTime) -> Result<Self, Problem> {
        let period = Matcher::new(text).and_then(|matcher| {
            let places = 0..matcher.sentence.words.len();
            matcher.within("past", &places, |facts| Self::of(facts, &matcher, text, now))
        });
        // "This evening" may be asked about before it has come.
        let is_past =
            |period: &Self| now.time_zone().to_datetime(period.times.start).date() <= now.date();
        period.filter(is_past).ok_or_else(|| {
            Problem::new(Code::BadRequest, say!(unread_period, period = one_line(text, 80)))
        })
    }

    pub fn of_day(day: Date, zone: &jiff::tz::TimeZone) -> Option<Self> {
        let times = instant(zone, day, 0)?..instant(zone, day, DAY)?;
        Some(Self { times, words: day.to_string(), day: Some(day) })
    }

    pub(crate) fn is_several_days(&self) -> bool {
        self.times.start.duration_until(self.times.end).as_hours() > 25
    }

    fn of(facts: &[Fact], matcher: &Matcher, text: &str, now: &ZonedDateTime) -> Option<Self> {
        if let Some(lately) = facts.iter().find(|fact| fact.field == "lately") {
            let length = Length::read(matcher, &lately.places)?;
            let words = say!(in_the_last, length = wording::length(length.seconds));
            let words = if matches!(length.seconds, 60 | HOUR | DAY) {
                words.replace(" 1 ", " ")
            } else {
                words
            };
            let times = now.checked_sub(length.span).ok()?.timestamp()..now.timestamp();
            return Some(Self { times, words, day: None });
        }
        let value = |field: &str| {
            facts.iter().find(|fact| fact.field == field).map(|fact| fact.value as i64)
        };
        let (first, last) = days(value, now.date())?;
        // The parts of a day are named by their usual hours.
        let (from, to) = match value("part") {
            None => (0, DAY),
            Some(..12) => (0, 12 * HOUR),
            Some(12..18) => (12 * HOUR, 18 * HOUR),
            Some(18) => (18 * HOUR, DAY),
            Some(_) => (18 * HOUR, DAY + 5 * HOUR),
        };
        Some(Self {
            times: instant(now.time_zone(), first, from)?..instant(now.time_zone(), last, to)?,
            words: text.trim().into(),
            day: (first == last && value("part").is_none()).then_some(first),
        })
    }
}

/// The first and the last, of the latest stretch that fits.
fn days(value: impl Fn(&str) -> Option<i64>, today: Date) -> Option<(Date, Date)> {
    let weekday = i64::from(today.weekday().to_monday_one_offset());
    let ago = |days: i64| today.checked_sub(days.days()).ok();
    if let Some((back, unit)) = value("back").zip(value("of")) {
        let (month, year) =
            (today.checked_sub(back.months()).ok()?, today.checked_sub(back.years()).ok()?);
        return Some(match unit {
            7 => (ago(7 * back + weekday - 1)?, ago(7 * back + weekday - 7)?),
            30 => (month.first_of_month(), month.last_of_month()),
            _ => (year.first_of_year(), year.last_of_year()),
        });
    }
    if let Some(month) = value("month") {
        let in_year =
            |year: i64| Date::new(year as i16, month as i8, value("day").unwrap_or(1) as i8).ok();
        let mut latest = (0..8).filter_map(|back| in_year(i64::from(today.year()) - back));
        let first = value("year").map_or_else(|| latest.find(|day| *day <= today), in_year)?;
        return Some((first, value("day").map_or(first.last_of_month(), |_| first)));
    }
    let skipped = value("is_not_today").unwrap_or_default();
    let by_weekday = value("weekday").map(|own| (weekday - own - skipped).rem_euclid(7) + skipped);
    let day = ago(value("days").map(|days| -days).or(value("days_ago")).or(by_weekday)?)?;
    Some((day, day))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_phrase_names_the_latest_stretch_that_fits() {
        // A Monday, the day after the clocks went forward.
        let now: ZonedDateTime = "2027-03-29T14:30[Europe/Berlin]".parse().unwrap();
        for (text, expected) in [
            ("today", "03-29 00:00 03-30 00:00"),
            ("yesterday afternoon", "03-28 12:00 03-28 18:00"),
            ("last night", "03-28 18:00 03-29 05:00"),
            ("on Friday", "03-26 00:00 03-27 00:00"),
            ("last Monday", "03-22 00:00 03-23 00:00"),
            ("this week", "03-29 00:00 04-05 00:00"),
            ("last week", "03-22 00:00 03-29 00:00"),
            ("last month", "02-01 00:00 03-01 00:00"),
            ("on March 3rd", "03-03 00:00 03-04 00:00"),
            ("2027-03-03", "03-03 00:00 03-04 00:00"),
            ("three days ago", "03-26 00:00 03-27 00:00"),
            ("the last ten minutes", "03-29 14:20 03-29 14:30"),
            ("in the past hour", "03-29 13:30 03-29 14:30"),
            ("the last half hour", "03-29 14:00 03-29 14:30"),
            ("the last 2 days", "03-27 14:30 03-29 14:30"),
        ] {
            let times = Period::read(text, &now).expect(text).times;
            let local = |at| now.time_zone().to_datetime(at).strftime("%m-%d %R").to_string();
            assert_eq!([times.start, times.end].map(local).join(" "), expected, "{text}");
        }
        assert!(Period::read("in December", &now).unwrap().times.end < now.timestamp());
        assert!(
            ["tomorrow", "February 30", "2030-01-01", ""]
                .iter()
                .all(|text| Period::read(text, &now).is_err())
        );
    }
}
