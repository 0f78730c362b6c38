//! Which days are meant: a stretch of the calendar, and a rule for the days in it.

use jiff::ToSpan;
use jiff::civil::Date;

use super::super::matcher::Fact;
use crate::routines::schedule::dates;

const CODES: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];
/// "Friday the 3rd of May" is a slip if it is further off than this.
const FURTHEST_DAYS: i32 = 730;
const FURTHEST_WITH_NO_MONTH: i32 = 70;

#[derive(Clone, Default, PartialEq)]
pub struct Days {
    /// Counted from today, or from its week, month or year.
    pub days: Option<i64>,
    weeks: Option<i64>,
    months: Option<i64>,
    years: Option<i64>,
    year: Option<i64>,
    pub month: Option<i64>,
    /// Negative from the end.
    pub numbers: Vec<i64>,
    /// Monday is 1. Each with its place in the month, if it has one.
    pub weekdays: Vec<(Option<i64>, i64)>,
    /// Places among the month's working days.
    pub workdays: Vec<i64>,
    skip: Option<i64>,
    may_be_today: bool,
    places: Vec<i64>,
    figures: Vec<i64>,
    is_in_range: bool,
}

/// None if it has another value already.
pub fn once<T: PartialEq>(slot: &mut Option<T>, value: T) -> Option<()> {
    slot.as_ref().is_none_or(|own| *own == value).then(|| *slot = Some(value))
}

pub fn weekday_of(date: Date) -> i64 {
    date.weekday().to_monday_one_offset().into()
}

impl Days {
    /// None if the fact is not about days, or contradicts another.
    pub fn take(&mut self, fact: &Fact, is_month_first: bool) -> Option<()> {
        let value = fact.value as i64;
        match fact.field {
            "days" => once(&mut self.days, value)?,
            "weeks" => once(&mut self.weeks, value)?,
            "months" => once(&mut self.months, value)?,
            "years" => once(&mut self.years, value)?,
            "year" => once(&mut self.year, if value < 100 { value + 2000 } else { value })?,
            "month" => once(&mut self.month, value)?,
            "skip" => once(&mut self.skip, value)?,
            "day" => self.numbers.push(value),
            "day_last" => self.numbers.push(-value),
            "nth" => self.places.push(value),
            "nth_last" => self.places.push(-value),
            "workday" => self.workdays.append(&mut self.places),
            "through" => self.is_in_range = true,
            "is_this" => self.may_be_today = true,
            "weekday" => self.add_weekday(value),
            "figure" => {
                self.figures.push(value);
                if let [first, second] = self.figures[..] {
                    let leads = first <= 12 && (is_month_first || second > 12);
                    let (month, day) = if leads { (first, second) } else { (second, first) };
                    once(&mut self.month, Some(month).filter(|month| *month <= 12)?)?;
                    self.numbers.push(day);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn add_weekday(&mut self, weekday: i64) {
        let from =
            self.weekdays.last().map(|own| own.1).filter(|_| std::mem::take(&mut self.is_in_range));
        match from {
            Some(from) => {
                let steps = 1..=(weekday - from).rem_euclid(7);
                self.weekdays.extend(steps.map(|step| (None, (from + step - 1) % 7 + 1)));
            }
            None if self.places.is_empty() => self.weekdays.push((None, weekday)),
            None => self.weekdays.extend(self.places.drain(..).map(|place| (Some(place), weekday))),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it picks days out, and is not only a stretch such as "next month".
    pub fn has_rule(&self) -> bool {
        !(self.numbers.is_empty() && self.weekdays.is_empty() && self.workdays.is_empty())
    }

    pub fn is_by_month(&self) -> bool {
        !self.numbers.is_empty()
            || !self.workdays.is_empty()
            || self.weekdays.iter().any(|own| own.0.is_some())
    }

    pub fn is_one_day(&self) -> bool {
        self.days.is_some() || self.has_rule()
    }

    /// The first and last day of the stretch that was named.
    pub fn stretch(&self, today: Date) -> Option<(Date, Date)> {
        if let Some(days) = self.days {
            return today.checked_add(days.days()).ok().map(|day| (day, day));
        }
        if let Some(weeks) = self.weeks {
            let monday = today.checked_add((7 * weeks + 1 - weekday_of(today)).days()).ok()?;
            return Some((monday, monday.checked_add(6.days()).ok()?));
        }
        if let Some(months) = self.months {
            let first = today.first_of_month().checked_add(months.months()).ok()?;
            return Some((first, first.last_of_month()));
        }
        let year = self.year.or(self.years.map(|years| years + i64::from(today.year())))?;
        let first = Date::new(year.try_into().ok()?, 1, 1).ok()?;
        Some((first, first.last_of_year()))
    }

    /// In a year with no month, "the 35th day" and "the end" are the year's.
    pub fn is_by_year(&self) -> bool {
        self.month.is_none()
            && self.months.is_none()
            && (self.year.is_some() || self.years.is_some())
    }

    /// The BY parts of a recurrence rule. None if no day could ever fit them.
    pub fn filters(&self, is_by_year: bool) -> Option<String> {
        let longest = match self.month {
            _ if is_by_year => 366,
            Some(month) => Date::new(2000, month as i8, 1).ok()?.days_in_month().into(),
            None => 31,
        };
        let has_places =
            !self.workdays.is_empty() || self.weekdays.iter().any(|own| own.0.is_some());
        if self.numbers.iter().any(|number| number.abs() > longest)
            || (has_places && !self.numbers.is_empty())
        {
            return None;
        }
        let code = |(place, day): &(Option<i64>, i64)| {
            place.map(|place| place.to_string()).unwrap_or_default() + CODES[*day as usize - 1]
        };
        let figures =
            |numbers: &[i64]| numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(",");
        let weekdays = match (self.workdays.is_empty(), self.weekdays.is_empty()) {
            (true, _) => self.weekdays.iter().map(code).collect::<Vec<_>>().join(","),
            (false, true) => CODES[..5].join(","),
            (false, false) => return None,
        };
        let filters = [
            ("BYMONTH", figures(self.month.as_slice())),
            (if is_by_year { "BYYEARDAY" } else { "BYMONTHDAY" }, figures(&self.numbers)),
            ("BYDAY", weekdays),
            ("BYSETPOS", figures(&self.workdays)),
        ];
        Some(
            filters
                .iter()
                .filter(|own| !own.1.is_empty())
                .map(|(name, list)| format!(";{name}={list}"))
                .collect(),
        )
    }

    /// For one moment: the days that could be meant, soonest first. A stretch that is over gives
    /// days in the past.
    pub fn candidates(&self, today: Date, has_hour: bool) -> Option<Vec<Date>> {
        if self.numbers.len() > 1 || self.weekdays.len() + self.workdays.len() > 1 {
            return None;
        }
        let only_weekday = !self.weekdays.is_empty() && !self.is_by_month();
        let skips_today = only_weekday && !self.may_be_today && (!has_hour || self.skip.is_some());
        let soonest = if skips_today { today.tomorrow().ok()? } else { today };
        let (first, last) = self
            .stretch(today)
            .unwrap_or((soonest, today.saturating_add((2 * FURTHEST_DAYS + 2).days())));
        let furthest = if self.month.is_none() && !self.numbers.is_empty() {
            FURTHEST_WITH_NO_MONTH
        } else {
            FURTHEST_DAYS
        };
        let last = if self.weekdays.is_empty() {
            last
        } else {
            last.min(first.saturating_add(furthest.days()))
        };
        let rule = match (self.has_rule(), self.is_by_year()) {
            (true, true) => format!("FREQ=YEARLY{}", self.filters(true)?),
            (true, false) => format!("FREQ=MONTHLY{}", self.filters(false)?),
            (false, _) if self.month.is_some() => {
                format!("FREQ=MONTHLY;BYMONTHDAY=1{}", self.filters(false)?)
            }
            (false, _) => return Some(vec![first, first.tomorrow().ok()?.min(last)]),
        };
        let days = dates(&rule, first)
            .take_while(|day| *day <= last)
            .skip(self.skip.map_or(0, |skip| skip as usize - 1));
        Some(days.take(2).collect()).filter(|days: &Vec<Date>| !days.is_empty())
    }

    /// "Monday two weeks from now" is in the week that the distance leads to.
    pub fn move_to(&mut self, day: Date, today: Date) -> Option<()> {
        let distance = i64::from(today.until(day).ok()?.get_days());
        match self.weekdays[..] {
            _ if self.is_empty() => once(&mut self.days, distance),
            [(None, _)] if !self.is_by_month() => {
                once(&mut self.weeks, (distance + weekday_of(today) - 1) / 7)
            }
            _ => None,
        }
    }
}
