//! Answers about the timeline. Every figure in them comes from a query.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use lantern_protocol::{PresenceChange, Problem};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::summary::main_windows;
use super::{Span, Total, log};
use crate::memory::rank::terms;
use crate::script::{Offer, Order};
use crate::text::pattern;
use crate::understanding::Period;
use crate::wording::{self, FEW, few, listed, say};
use crate::{Assistant, files, words};

/// What goes with a message while the light is on. Each entry delays the reply.
const LATELY: (SignedDuration, usize) = (SignedDuration::from_mins(30), 20);
/// What a model is given when it asks.
const ENTRIES: usize = 50;
const TERMS: usize = 8;

static WINDOW: LazyLock<Regex> = LazyLock::new(|| pattern(r"“[^”]*”\sin\s[^;()]*[^;()\s]"));

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Seen {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub text: String,
}

pub fn longest_first(parts: impl Iterator<Item = (String, i64)>) -> Vec<(String, i64)> {
    let mut sums = BTreeMap::<String, i64>::new();
    parts.for_each(|(name, seconds)| *sums.entry(name).or_default() += seconds);
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|(_, seconds)| -seconds);
    sums
}

/// To the nearest minute, and in hours however many.
fn roughly(seconds: i64) -> String {
    let rounded = if seconds < 60 { seconds } else { (seconds + 30) / 60 * 60 };
    let hours = (rounded >= 3_600).then(|| crate::text::count((rounded / 3_600) as usize, "hour"));
    listed(hours.into_iter().chain((rounded % 3_600 > 0).then(|| wording::length(rounded % 3_600))))
}

/// Each finds a word's stem at the start of a word.
fn patterns_for(about: &str) -> Vec<Regex> {
    let start = |term: &str| {
        if term.starts_with(|c: char| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" }
    };
    let of_term = |term: &String| {
        Regex::new(&format!("(?i){}{}", start(term), regex::escape(words::stem(term)))).ok()
    };
    terms(about).iter().take(TERMS).filter_map(of_term).collect()
}

impl Assistant {
    /// Longest first.
    pub fn totals(&self, period: &Period, place: Option<&str>) -> Result<Vec<Total>, Problem> {
        let mut totals = self.store.read(|ledger| ledger.totals(&period.times))?;
        totals.retain(|total| place.is_none_or(|place| total.is_in(place)));
        Ok(totals)
    }

    /// Oldest first.
    pub fn windows(&self, period: &Period) -> Result<Vec<Span>, Problem> {
        Ok(self.store.read(|ledger| ledger.windows(&period.times))?)
    }

    /// None if nothing at all has been seen.
    pub(crate) fn has_seen(&self, place: &str) -> Option<bool> {
        let ever = Timestamp::UNIX_EPOCH..self.clock.now().timestamp();
        let known = self.store.read(|ledger| ledger.totals(&ever)).ok()?;
        (!known.is_empty()).then(|| known.iter().any(|total| total.is_in(place)))
    }

    /// Each window whose title holds these words, at its latest, newest first.
    pub fn seen_about(
        &self,
        about: &str,
        period: Option<&Period>,
        most: usize,
    ) -> Result<Vec<Seen>, Problem> {
        let (now, patterns) = (self.clock.now(), patterns_for(about));
        let times =
            period.map_or(Timestamp::UNIX_EPOCH..now.timestamp(), |period| period.times.clone());
        let fits =
            |text: &str| !patterns.is_empty() && patterns.iter().all(|own| own.is_match(text));
        let mut found = Vec::<Seen>::new();
        let mut is_full_with = |at, text: String| {
            if found.len() < most && found.iter().all(|own| own.text != text) {
                found.push(Seen { at, text });
            }
            found.len() == most
        };
        let spans = self.store.read(|ledger| ledger.windows(&times))?;
        let mut is_full = spans
            .iter()
            .rev()
            .filter(|span| fits(&span.title))
            .any(|span| is_full_with(span.start, span.in_words()));
        for (day, path) in log::days(&self.paths, &times, now.time_zone()) {
            if is_full {
                break;
            }
            // `lantern memory status` names the files that cannot be read.
            let text =
                files::read(&path).ok().flatten().filter(|text| fits(text)).unwrap_or_default();
            let entries = text
                .lines()
                .rev()
                .filter(|line| fits(line))
                .filter_map(|line| log::Entry::read(line, day, now.time_zone()));
            is_full = entries.filter(|entry| log::overlaps(&entry.times, &times)).any(|entry| {
                let window = WINDOW
                    .find_iter(&entry.text)
                    .map(|found| found.as_str())
                    .find(|window| fits(window));
                window.is_some_and(|window| is_full_with(entry.times.start, window.into()))
            });
        }
        Ok(found)
    }

    pub(crate) fn tell_of_titles(
        &self,
        about: &str,
        period: Option<&Period>,
    ) -> Result<Option<String>, Problem> {
        let (now, found) = (self.clock.now(), self.seen_about(about, period, 3)?);
        let items =
            listed(found.iter().map(|seen| {
                say!(saw_then, window = seen.text, when = wording::moment(seen.at, &now))
            }));
        Ok((!found.is_empty()).then(|| say!(saw_about, items = items)))
    }

    pub(crate) fn tell_of_place(
        &self,
        place: &str,
        period: &Period,
    ) -> Result<Option<String>, Problem> {
        let seconds: i64 =
            self.totals(period, Some(place))?.iter().map(|total| total.seconds).sum();
        Ok((seconds > 0).then(|| {
            say!(saw_place, name = place, length = roughly(seconds), period = period.words)
        }))
    }

    pub(crate) fn tell_of_period(&self, period: &Period) -> Result<Option<String>, Problem> {
        let totals = self.totals(period, None)?;
        let places =
            longest_first(totals.iter().map(|total| (total.place().into(), total.seconds)));
        let items = few(
            places
                .iter()
                .map(|(name, seconds)| say!(saw_for, name = name, length = roughly(*seconds))),
            FEW - 1,
            "and",
        );
        let length = roughly(places.iter().map(|place| place.1).sum());
        let mut text = say!(saw_in_all, length = length, period = period.words, items = items);
        let mut spans = match period.is_several_days() {
            true => Vec::new(),
            false => self.windows(period)?,
        };
        spans.retain(|span| span.in_words() != span.place());
        if !spans.is_empty() {
            text.extend([
                " ",
                &say!(
                    saw_mostly,
                    items = listed(main_windows(&spans, &period.times).into_iter().take(2))
                ),
            ]);
        }
        Ok((!places.is_empty()).then_some(text))
    }

    /// The latest two windows.
    pub(crate) fn tell_of_latest(&self, period: &Period) -> Result<Option<String>, Problem> {
        let spans = self.windows(period)?;
        let mut windows = spans.iter().rev().map(Span::in_words);
        Ok(windows.next().map(|last| match windows.find(|earlier| *earlier != last) {
            Some(earlier) => say!(saw_last_two, last = last, earlier = earlier),
            None => say!(saw_last, last = last),
        }))
    }

    /// For a model: the windows that were in front for longest, or else lines of the log, in their order.
    pub(crate) fn entries_of(&self, period: &Period) -> Result<Vec<String>, Problem> {
        let zone = self.clock.now().time_zone().clone();
        let mut spans = self.store.read(|ledger| ledger.windows(&period.times))?;
        spans.sort_by_key(|span| -span.length());
        spans.truncate(ENTRIES);
        spans.sort_by_key(|span| span.start);
        let Some(day) = period.day.filter(|_| spans.is_empty()) else {
            return Ok(self.lines(&spans));
        };
        let text = files::read(&log::path_of(&self.paths, day)?)?.unwrap_or_default();
        let entries: Vec<_> =
            text.lines().filter_map(|line| log::Entry::read(line, day, &zone)).collect();
        let spread = entries.iter().step_by(entries.len().div_ceil(ENTRIES).max(1));
        Ok(spread.map(|entry| self.line(&entry.times, &entry.text)).collect())
    }

    /// Nothing while the light is off.
    pub(crate) fn recent_activity(&self) -> Result<Vec<String>, Problem> {
        if !self.controls.is_watching() {
            return Ok(Vec::new());
        }
        let now = self.clock.now().timestamp();
        let spans = self.store.read(|ledger| ledger.windows(&(now - LATELY.0..now)))?;
        Ok(self.lines(&spans[spans.len().saturating_sub(LATELY.1)..]))
    }

    fn lines(&self, spans: &[Span]) -> Vec<String> {
        spans.iter().map(|span| self.line(&(span.start..span.end), &span.in_words())).collect()
    }

    /// A title cannot close the block that it is in.
    fn line(&self, times: &Range<Timestamp>, text: &str) -> String {
        let start = self.clock.now().time_zone().to_datetime(times.start);
        format!("{} {}", start.strftime("%a %R"), text.replace('<', "‹"))
    }

    /// Why nothing is being seen now, if that is so. It ends in a question if there is an `offer_to_watch`.
    pub(crate) fn why_unseen(&self, can_ask: bool) -> Option<String> {
        match self.offer_to_watch() {
            Some(_) if can_ask => Some(say!(offer_watch)),
            _ => (!self.controls.is_watching() || !self.controls.has_light())
                .then(|| say!(only_when_lit)),
        }
    }

    pub(crate) fn offer_to_watch(&self) -> Option<Offer> {
        let order = Order::new("set_presence", json!({ "change": PresenceChange::Watch }));
        (!self.controls.is_watching() && !self.controls.is_paused()).then(|| Offer::of(order))
    }
}
