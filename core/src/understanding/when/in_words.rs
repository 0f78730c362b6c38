//! Says a schedule back, in words that the grammar reads as the same schedule.

use jiff::civil::{Date, Time};
use jiff::{SignedDuration, ToSpan};

use super::super::length::{DAY, HOUR, MINUTE, MONTH, WEEK};
use super::days::Days;
use crate::wording::{self, listed};

pub fn times(times: &[i64]) -> String {
    listed(times.iter().map(|&time| {
        match Time::midnight().wrapping_add(SignedDuration::from_secs(time)) {
            own if time > DAY => format!("{} at night", wording::clock(own)),
            own if time == 0 => own.strftime("%-I %p").to_string(),
            own => wording::clock(own),
        }
    }))
}

pub fn period(seconds: i64) -> String {
    match seconds {
        1 => "every second".into(),
        MINUTE => "every minute".into(),
        HOUR => "every hour".into(),
        _ => format!("every {}", wording::length(seconds)),
    }
}

pub fn days(unit: i64, every: i64, days: &Days) -> String {
    let name = match unit {
        DAY => "day",
        WEEK => "week",
        MONTH => "month",
        _ => "year",
    };
    let lead = |name: &str| match every {
        1 => format!("every {name}"),
        2 => format!("every other {name}"),
        _ => format!("every {every} {name}s"),
    };
    let month = days
        .month
        .and_then(|month| Date::new(2000, month as i8, 1).ok())
        .map(|first| first.strftime("%B").to_string());
    let month =
        |joint: &str| month.as_ref().map(|month| format!(" {joint} {month}")).unwrap_or_default();
    if days.is_by_month() {
        let numbers = days.numbers.iter().map(|&number| {
            place(number)
                + if number < 0 || unit > MONTH && days.month.is_none() { " day" } else { "" }
        });
        let workdays = days.workdays.iter().map(|&number| format!("{} working day", place(number)));
        let placed = days
            .weekdays
            .iter()
            .filter_map(|&(number, day)| Some(format!("{} {}", place(number?), weekday(day))));
        return format!(
            "{} on the {}{}{}",
            lead(name),
            listed(numbers.chain(workdays).chain(placed)),
            month("of"),
            on_weekdays(days)
        );
    }
    let is_plain = every == 1 || (every == 2 && unit == WEEK);
    match weekdays(days, "").filter(|_| is_plain) {
        Some(names) => lead(&names) + &month("in"),
        None => lead(name) + &on_weekdays(days) + &month("in"),
    }
}

pub fn on_weekdays(days: &Days) -> String {
    weekdays(days, "s").map(|names| format!(" on {names}")).unwrap_or_default()
}

fn weekdays(days: &Days, plural: &str) -> Option<String> {
    let mut numbers: Vec<i64> =
        days.weekdays.iter().filter(|own| own.0.is_none()).map(|own| own.1).collect();
    numbers.sort_unstable();
    numbers.dedup();
    match numbers[..] {
        [] => None,
        [1, 2, 3, 4, 5] => Some(format!("weekday{plural}")),
        _ => Some(listed(numbers.iter().map(|&day| weekday(day) + plural))),
    }
}

fn weekday(number: i64) -> String {
    // 1 January 2001 was a Monday.
    Date::constant(2001, 1, 1).saturating_add((number - 1).days()).strftime("%A").to_string()
}

fn place(number: i64) -> String {
    let ending = match (number.abs() % 100, number.abs() % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    match number {
        -1 => "last".into(),
        ..0 => format!("{}{ending} to last", -number),
        _ => format!("{number}{ending}"),
    }
}
