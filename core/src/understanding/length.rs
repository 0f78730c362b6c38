//! A length of time.

use std::ops::Range;

use jiff::Span;

use super::matcher::{Fact, Matcher};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
pub const WEEK: i64 = 7 * DAY;
pub const MONTH: i64 = 30 * DAY;
pub const YEAR: i64 = 365 * DAY;
const LONGEST: i64 = 1_000 * YEAR;

#[derive(Clone, Copy, Debug)]
pub struct Length {
    /// With a month as 30 days and a year as 365.
    pub seconds: i64,
    /// With whole days and longer units by the calendar.
    pub span: Span,
    /// The smallest that was named, in seconds.
    pub unit: i64,
}

impl Length {
    pub fn read(matcher: &Matcher, places: &Range<usize>) -> Option<Self> {
        matcher.within("period", places, Self::of)
    }

    fn of(facts: &[Fact]) -> Option<Self> {
        let (mut count, mut unit) = (0.0, i64::MAX);
        let (mut total, mut months, mut days, mut seconds) = (0.0, 0.0, 0.0, 0.0);
        for fact in facts {
            unit = match fact.field {
                "add" => {
                    count += fact.value;
                    continue;
                }
                "unit" => Some(fact.value as i64).filter(|&own| own < unit)?,
                "next_unit" => [HOUR, MINUTE].contains(&unit).then_some(unit / 60)?,
                _ => unit,
            };
            let amount = std::mem::take(&mut count) * unit as f64;
            total += amount;
            let in_months = amount / unit as f64 * if unit == YEAR { 12.0 } else { 1.0 };
            match unit {
                MONTH | YEAR if in_months.fract() == 0.0 => months += in_months,
                DAY.. if amount % DAY as f64 == 0.0 => days += amount / DAY as f64,
                _ => seconds += amount,
            }
        }
        let span =
            Span::new().try_months(months as i64).and_then(|span| span.try_days(days as i64));
        let span = span.and_then(|span| span.try_seconds(seconds.round() as i64)).ok()?;
        let seconds = Some(total.round() as i64).filter(|&seconds| seconds <= LONGEST)?;
        Some(Self { seconds, span, unit })
    }

    pub fn is_whole_days(&self) -> bool {
        self.span.get_seconds() == 0
    }
}
