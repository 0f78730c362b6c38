//! When something is due. Rules and cron lines give times on the calendar, and one function puts
//! those into a zone.

use croner::Cron;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use rrule::RRuleSet;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::activity::Trigger;
use crate::house::Watch;

/// No clock change moves a time by more than this.
const LONGEST_SHIFT: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    #[serde(flatten)]
    pub pattern: Pattern,
    /// Null follows the machine, when that has no IANA name for its zone.
    #[serde(serialize_with = "zone_name", deserialize_with = "named_zone")]
    #[schemars(with = "Option<String>")]
    pub zone: TimeZone,
    /// No slot is later.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    pub words: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Pattern {
    Once {
        #[schemars(with = "String")]
        at: Timestamp,
    },
    /// In elapsed time, whatever the clocks do.
    Interval {
        #[schemars(with = "String")]
        from: Timestamp,
        seconds: i64,
    },
    /// An RFC 5545 rule for the days, and times as rising seconds after each day's start.
    Calendar {
        rule: String,
        #[schemars(with = "String")]
        from: Date,
        times: Vec<i64>,
    },
    Cron {
        line: String,
    },
    /// It has no slots, and fires when the desktop shows an app or a site.
    Whenever(Trigger),
    /// The same for a change in the home.
    Change(Watch),
}

impl Schedule {
    pub(crate) fn once(at: Timestamp, zone: &TimeZone) -> Self {
        let words = zone.to_datetime(at).strftime("%F at %-I:%M:%S %p").to_string();
        Self { pattern: Pattern::Once { at }, zone: zone.clone(), until: None, words }
    }

    pub(crate) fn cron(line: &str, zone: &TimeZone) -> Option<Self> {
        let words = line.parse::<Cron>().ok()?.describe();
        let words = words
            .trim_end_matches('.')
            .replacen("At ", "repeating at ", 1)
            .replacen("Every ", "every ", 1);
        Some(Self {
            pattern: Pattern::Cron { line: line.into() },
            zone: zone.clone(),
            until: None,
            words,
        })
    }

    pub(crate) fn whenever(trigger: Trigger, zone: &TimeZone) -> Self {
        Self {
            words: trigger.in_words(),
            pattern: Pattern::Whenever(trigger),
            zone: zone.clone(),
            until: None,
        }
    }

    /// What it is still waiting to see.
    pub(crate) fn trigger(&self) -> Option<&Trigger> {
        match &self.pattern {
            Pattern::Whenever(trigger) if self.until.is_none() => Some(trigger),
            _ => None,
        }
    }

    pub(crate) fn on_change(watch: Watch, zone: &TimeZone) -> Self {
        Self {
            words: watch.in_words(),
            pattern: Pattern::Change(watch),
            zone: zone.clone(),
            until: None,
        }
    }

    pub(crate) fn watch(&self) -> Option<&Watch> {
        match &self.pattern {
            Pattern::Change(watch) if self.until.is_none() => Some(watch),
            _ => None,
        }
    }

    /// For something to happen, and not for a time.
    pub(crate) fn waits(&self) -> bool {
        self.trigger().is_some() || self.watch().is_some()
    }

    pub fn repeats(&self) -> bool {
        !matches!(self.pattern, Pattern::Once { .. })
    }

    /// Its slots after this time, each later than the one before.
    pub fn after(&self, time: Timestamp) -> impl Iterator<Item = Timestamp> + '_ {
        let local = self.zone.to_datetime(time);
        let slots: Box<dyn Iterator<Item = Timestamp>> = match &self.pattern {
            Pattern::Once { at } => Box::new([*at].into_iter()),
            Pattern::Whenever(_) | Pattern::Change(_) => Box::new(std::iter::empty()),
            Pattern::Interval { from, seconds } => {
                let passed = (from.duration_until(time).as_secs() / seconds).max(0);
                Box::new((passed..).map_while(move |count| {
                    from.checked_add(SignedDuration::from_secs(count * seconds)).ok()
                }))
            }
            Pattern::Calendar { rule, from, times } => {
                let earliest = local.saturating_sub(2 * LONGEST_SHIFT).date();
                let days = dates(rule, *from).skip_while(move |day| *day < earliest);
                Box::new(days.flat_map(move |day| {
                    times.iter().filter_map(move |time| instant(&self.zone, day, *time))
                }))
            }
            Pattern::Cron { line } => {
                let start = local.with().subsec_nanosecond(0).build().unwrap_or(local);
                let times =
                    line.parse::<Cron>().into_iter().flat_map(move |cron| cron.iter_after(start));
                Box::new(times.filter_map(|time| in_zone(&self.zone, time)))
            }
        };
        let mut latest = time;
        let rising = slots.filter(move |slot| {
            let is_later = *slot > latest;
            latest = latest.max(*slot);
            is_later
        });
        rising.take_while(|slot| self.until.is_none_or(|until| *slot <= until))
    }
}

/// The days of a recurrence rule, from `first` on.
pub fn dates(rule: &str, first: Date) -> impl Iterator<Item = Date> + use<> {
    let set =
        format!("DTSTART:{}T000000Z\nRRULE:{rule}", first.strftime("%Y%m%d")).parse::<RRuleSet>();
    let days = set.into_iter().flat_map(|set| (&set.limit()).into_iter());
    days.map_while(|day| {
        Some(TimeZone::UTC.to_datetime(Timestamp::from_second(day.timestamp()).ok()?).date())
    })
}

/// When the clocks show this many seconds after the day's start.
pub fn instant(zone: &TimeZone, day: Date, seconds: i64) -> Option<Timestamp> {
    in_zone(
        zone,
        day.to_datetime(Time::midnight()).checked_add(SignedDuration::from_secs(seconds)).ok()?,
    )
}

/// A skipped time becomes the first valid one, and a repeated time is its first passing.
fn in_zone(zone: &TimeZone, time: DateTime) -> Option<Timestamp> {
    let ambiguous = zone.to_ambiguous_timestamp(time);
    let earlier = ambiguous.earlier().ok()?;
    match ambiguous.offset() {
        AmbiguousOffset::Gap { .. } => {
            zone.following(earlier).next().map(|change| change.timestamp())
        }
        _ => Some(earlier),
    }
}

fn zone_name<S: Serializer>(zone: &TimeZone, to: S) -> Result<S::Ok, S::Error> {
    zone.iana_name().serialize(to)
}

fn named_zone<'a, D: Deserializer<'a>>(from: D) -> Result<TimeZone, D::Error> {
    let name = Option::<String>::deserialize(from)?;
    Ok(name.and_then(|name| TimeZone::get(&name).ok()).unwrap_or_else(TimeZone::system))
}
