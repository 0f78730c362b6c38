//! A schedule that repeats: its period, where it begins and where it ends.

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::super::Setting;
use super::super::length::{DAY, HOUR, Length, MINUTE, MONTH, WEEK, YEAR};
use super::super::matcher::{Fact, Matcher};
use super::days::{Days, once, weekday_of};
use super::times::Times;
use super::{Flaw, When, in_words};
use crate::routines::schedule::{Pattern, Schedule, dates, instant};
use crate::wording;

#[derive(Clone, Default)]
pub struct Repeat {
    is_implied: bool,
    every: Option<i64>,
    /// In seconds.
    unit: Option<i64>,
    is_on_the_hour: bool,
    /// Its time of day is that of its first run.
    starts_then: bool,
    /// Its two times of day are a first and a last.
    is_between: bool,
    except: Vec<i64>,
    from: Option<Box<When>>,
    end: Option<End>,
}

#[derive(Clone)]
enum End {
    /// A day counts, and a month does not: "until Friday", "until November".
    Until(Box<When>),
    Through(Box<When>),
    Lasting(Length),
    Times(usize),
}

impl Repeat {
    pub fn take(&mut self, fact: &Fact, matcher: &Matcher, setting: &Setting) -> Option<()> {
        let (value, places) = (fact.value as i64, &fact.places);
        let when = || When::within(matcher, places, setting).map(Box::new);
        let mut end = |end: End| self.end.replace(end).is_none().then_some(());
        match fact.field {
            "recurs" => self.is_implied = true,
            "every" => once(&mut self.every, value)?,
            "unit" if value == 2 * WEEK => {
                once(&mut self.unit, WEEK).and(once(&mut self.every, 2))?
            }
            "unit" => once(&mut self.unit, value)?,
            "period" => {
                let seconds = Length::read(matcher, places)?.seconds;
                let unit = [YEAR, MONTH, WEEK, DAY, HOUR, MINUTE, 1]
                    .into_iter()
                    .find(|unit| seconds % unit == 0)?;
                once(&mut self.unit, unit).and(once(&mut self.every, seconds / unit))?
            }
            "on_the_hour" => self.is_on_the_hour = true,
            "starts" => self.starts_then = true,
            "between" => self.is_between = true,
            "except" => {
                let days = matcher
                    .within("excepted", places, |facts| When::of(facts, matcher, setting))?
                    .days;
                self.except.extend(days.weekdays.iter().map(|own| own.1));
            }
            "from" => self.from.replace(when()?).is_none().then_some(())?,
            "until" => end(End::Until(when()?))?,
            "through_day" => end(End::Through(when()?))?,
            "lasting" => end(End::Lasting(Length::read(matcher, places)?))?,
            "times" => end(End::Times(value as usize))?,
            _ => return None,
        }
        Some(())
    }

    pub fn recurs(&self) -> bool {
        self.is_implied || self.unit.is_some()
    }

    pub fn is_empty(&self) -> bool {
        let has_bounds = self.from.is_some() || self.end.is_some() || !self.except.is_empty();
        !(self.recurs() || has_bounds || self.is_between || self.is_on_the_hour)
    }

    pub fn correct(&mut self, new: Self) {
        let (from, end) =
            (new.from.clone().or(self.from.take()), new.end.clone().or(self.end.take()));
        if new.recurs() {
            *self = new;
        } else {
            self.except.extend(new.except);
        }
        (self.from, self.end) = (from, end);
    }

    pub fn schedule(
        &self,
        days: &Days,
        times: &Times,
        setting: &Setting,
    ) -> Result<Schedule, Flaw> {
        let (now, zone) = (setting.now.timestamp(), setting.now.time_zone());
        let (pattern, words) = self.pattern(days.clone(), times, setting).ok_or(Flaw::Unread)?;
        let mut schedule = Schedule { pattern, words, zone: zone.clone(), until: None };
        schedule.until = self.last_moment(&schedule, days, setting).ok_or(Flaw::Unread)?;
        schedule.after(now).next().ok_or(Flaw::Passed)?;
        if let Some(until) = schedule.until.map(|until| until.to_zoned_datetime(zone.clone())) {
            let hour = matches!(schedule.pattern, Pattern::Interval { .. })
                .then(|| format!(" at {}", wording::clock(until.time())));
            let day = wording::date(until.date(), setting.now.date());
            schedule.words += &format!(", until {day}{}", hour.unwrap_or_default());
        }
        Ok(schedule)
    }

    fn pattern(
        &self,
        mut days: Days,
        times: &Times,
        setting: &Setting,
    ) -> Option<(Pattern, String)> {
        let today = setting.now.date();
        let first = self
            .from
            .as_ref()
            .map_or(Some(days.stretch(today)), |from| from.days(setting).map(Some))?;
        let start = first.map_or(today, |first| first.0.max(today));
        let every = self.every.unwrap_or(1);
        let unit = self.unit.unwrap_or(match days.is_by_month() {
            true if days.month.is_some() => YEAR,
            true => MONTH,
            false if days.weekdays.is_empty() => DAY,
            false => WEEK,
        });
        if !self.except.is_empty() {
            if days.weekdays.is_empty() {
                days.weekdays = (1..=7).map(|day| (None, day)).collect();
            }
            days.weekdays.retain(|own| !self.except.contains(&own.1));
            days.weekdays.first().filter(|_| unit <= WEEK)?;
        }
        let mut clocks = times.all(setting.purpose)?;
        if unit < DAY {
            return self.within_days(
                unit.checked_mul(every).filter(|period| *period > 0)?,
                start,
                &days,
                times,
                setting,
            );
        }
        if self.is_between
            || self.is_on_the_hour
            || every == 0
            || (unit <= WEEK && days.is_by_month())
        {
            return None;
        }
        // "Every six months" is counted from now, and not from the next month.
        let counts_from_start = !days.has_rule() && days.month.is_none() && unit > DAY;
        if !days.has_rule() {
            match unit {
                DAY => clocks.iter_mut().for_each(|clock| *clock %= DAY),
                WEEK => days.weekdays.push((None, weekday_of(start))),
                _ if days.month.is_some() => days.numbers.push(1),
                _ => {
                    days.numbers.push(start.day().into());
                    days.month = (unit == YEAR).then_some(start.month().into());
                }
            }
        } else if unit >= MONTH && !days.is_by_month() {
            return None;
        }
        clocks.sort_unstable();
        clocks.dedup();
        let words =
            format!("{} at {}", in_words::days(unit, every, &days), in_words::times(&clocks));
        let mut pattern = calendar(unit, every, days, start, clocks, setting)?;
        if let (Pattern::Calendar { from, .. }, true) = (&mut pattern, counts_from_start) {
            *from = start;
        }
        Some((pattern, words))
    }

    /// Every so many seconds, minutes or hours.
    fn within_days(
        &self,
        period: i64,
        start: Date,
        days: &Days,
        times: &Times,
        setting: &Setting,
    ) -> Option<(Pattern, String)> {
        let (now, zone) = (&setting.now, setting.now.time_zone());
        let (clocks, words) = (times.all(setting.purpose)?, in_words::period(period));
        if !self.is_between && !days.has_rule() && days.month.is_none() {
            let from = match clocks[..] {
                // "Starting at 9", said at noon, is tonight.
                [_] if self.starts_then && self.from.is_none() => {
                    When { times: times.clone(), ..When::default() }.moment(setting)?
                }
                [first] if self.starts_then || (times.is_empty() && start > now.date()) => {
                    instant(zone, start, first)?
                }
                _ if !times.is_empty() => return None,
                _ if self.is_on_the_hour => {
                    instant(zone, start, HOUR * (i64::from(now.hour()) + 1))?
                }
                _ => now.timestamp().checked_add(SignedDuration::from_secs(period)).ok()?,
            };
            return Some((Pattern::Interval { from, seconds: period }, words));
        }
        let (first, last) = match clocks[..] {
            // "Between 9 and 9" ends in the evening, and "between 10 pm and 2 am" in the next day.
            [first, last] if self.is_between => (
                first,
                [last, last + DAY / 2, last + DAY]
                    .into_iter()
                    .find(|&own| own > first && (own != last + DAY / 2 || last >= 7 * HOUR))?,
            ),
            _ if times.is_empty() => (0, DAY - 1),
            _ => return None,
        };
        if period < MINUTE || days.is_by_month() {
            return None;
        }
        let hours =
            self.is_between.then(|| format!(" between {}", in_words::times(&[first, last])));
        let words = format!("{words}{}{}", in_words::on_weekdays(days), hours.unwrap_or_default());
        let clocks = (first..=last).step_by(period as usize).collect();
        Some((calendar(DAY, 1, days.clone(), start, clocks, setting)?, words))
    }

    fn last_moment(
        &self,
        schedule: &Schedule,
        days: &Days,
        setting: &Setting,
    ) -> Option<Option<Timestamp>> {
        let zone = setting.now.time_zone();
        let mut slots = schedule.after(setting.now.timestamp());
        let end_of = |day: Date| instant(zone, day, DAY)?.checked_sub(1.second()).ok();
        let Some(end) = &self.end else {
            return Some(days.stretch(setting.now.date()).and_then(|stretch| end_of(stretch.1)));
        };
        let first = slots.next()?.to_zoned_datetime(zone.clone());
        // "From March until June" is the June after that March.
        let later = Setting {
            now: if self.from.is_some() { first.clone() } else { setting.now.clone() },
            ..setting.clone()
        };
        let last = match end {
            End::Times(count) => [first.timestamp()].into_iter().chain(slots).take(*count).last(),
            End::Lasting(length) if !matches!(schedule.pattern, Pattern::Interval { .. }) => {
                // "Every night for an hour" says how long each time is.
                length.is_whole_days().then_some(())?;
                end_of(first.date().checked_add(length.span).ok()?.yesterday().ok()?)
            }
            End::Lasting(length) => {
                first.checked_add(length.span).ok()?.timestamp().checked_sub(1.second()).ok()
            }
            End::Until(when) if !when.times.is_empty() => when.moment(&later),
            End::Until(when) if !when.days.is_one_day() => {
                end_of(when.days(&later)?.0.yesterday().ok()?)
            }
            End::Until(when) | End::Through(when) => end_of(when.days(&later)?.1),
        };
        last.map(Some)
    }
}

/// Counts its periods from the first day that fits, so that "every other Tuesday" begins with the next.
fn calendar(
    unit: i64,
    every: i64,
    mut days: Days,
    start: Date,
    times: Vec<i64>,
    setting: &Setting,
) -> Option<Pattern> {
    let frequency = match unit {
        DAY => "DAILY",
        WEEK => "WEEKLY",
        MONTH => "MONTHLY",
        _ => "YEARLY",
    };
    let mut clamp = "";
    // A month with no 30th must not be left out.
    if let (&[day @ 29..=31], true) =
        (&days.numbers[..], unit == MONTH && days.weekdays.is_empty() && days.month.is_none())
    {
        (days.numbers, clamp) = ((28..=day).collect(), ";BYSETPOS=-1");
    }
    let filters = days.filters(unit == YEAR && days.month.is_none())? + clamp;
    let zone = setting.now.time_zone();
    let is_to_come = |day: &Date| {
        times.last().and_then(|last| instant(zone, *day, *last)) > Some(setting.now.timestamp())
    };
    let mut fitting = dates(&format!("FREQ={frequency}{filters}"), start);
    let from = fitting.find(is_to_come).filter(|_| every <= 999)?;
    Some(Pattern::Calendar {
        rule: format!("FREQ={frequency};INTERVAL={every}{filters}"),
        from,
        times,
    })
}
