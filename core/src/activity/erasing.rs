//! Removes what was seen: by age, by time and by word.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use lantern_protocol::{Excerpt, OBSERVING, Problem};

use super::patterns::OCCURRENCES;
use super::{Span, Standing, SuggestionId, log, stills};
use crate::forgetting::leave_no_trace;
use crate::routines::schedule::instant;
use crate::store::Matter;
use crate::understanding::Period;
use crate::{Assistant, locked, words};

pub const KEPT: SignedDuration = SignedDuration::from_hours(7 * 24);

/// All that holds some words, besides the daily logs.
#[derive(Default)]
pub struct Traces {
    spans: Vec<Span>,
    /// Apps and sites.
    names: Vec<String>,
    suggestions: Vec<SuggestionId>,
    excerpts: BTreeMap<String, Excerpt>,
}

impl Traces {
    pub fn of(assistant: &Assistant, holds: impl Fn(&str) -> bool) -> Result<Self, Problem> {
        let always = Timestamp::UNIX_EPOCH..Timestamp::MAX;
        let (mut spans, totals, mut suggestions) = assistant.store.read(|ledger| {
            Ok((ledger.windows(&always)?, ledger.totals(&always)?, ledger.suggestions(u32::MAX)?))
        })?;
        spans.retain(|span| holds(&format!("{} {}", span.app, span.title)));
        suggestions.retain(|suggestion| holds(&suggestion.text));
        let names = totals.into_iter().flat_map(|total| [total.app, total.site]);
        let names: Vec<_> = names.filter(|name| !name.is_empty() && holds(name)).collect();
        let texts = spans
            .iter()
            .map(Span::in_words)
            .chain(names.clone())
            .chain(suggestions.iter().map(|own| own.text.clone()));
        let excerpts =
            texts.map(|text| (text.clone(), Excerpt { path: "activity".into(), text })).collect();
        Ok(Self {
            spans,
            names,
            suggestions: suggestions.iter().map(|own| own.id).collect(),
            excerpts,
        })
    }

    pub fn excerpts(&self) -> impl Iterator<Item = &Excerpt> {
        self.excerpts.values()
    }

    pub fn erase(&self, assistant: &Assistant) -> Result<(), Problem> {
        if self.excerpts.is_empty() {
            return Ok(());
        }
        let _unseeing = assistant.activity.lose_sight();
        // The one in front may have gone on since it was found.
        let latest = assistant.spans(None, 1)?.pop().map(|span| span.id);
        let holds = |span: &Span, at| {
            span.start <= at && (at <= span.end + OBSERVING || Some(span.id) == latest)
        };
        stills::remove_taken(&assistant.paths, |at| self.spans.iter().any(|span| holds(span, at)))?;
        Ok(assistant.store.write(|ledger| {
            self.spans.iter().try_for_each(|span| ledger.remove_span(span.id))?;
            self.names.iter().try_for_each(|name| ledger.remove_tallies_of(name))?;
            self.suggestions.iter().try_for_each(|id| ledger.remove_suggestion(*id))
        })?)
    }
}

impl Assistant {
    /// With the exchanges that have told of it.
    pub fn forget_activity(&self, period: &Period) -> Result<(), Problem> {
        let (unseeing, now) = (self.activity.lose_sight(), self.clock.now());
        let Range { start, mut end } = period.times;
        // What is seen between the asking and the doing goes too.
        if end.duration_until(now.timestamp()) < SignedDuration::from_mins(2) {
            end = now.timestamp() + OBSERVING;
        }
        let (times, zone) = (start..end, now.time_zone());
        // A day's tally cannot be divided.
        let day = |at: Timestamp| zone.to_datetime(at).date();
        let days = instant(zone, day(start), 0).unwrap_or(start)
            ..instant(zone, day(end - SignedDuration::from_nanos(1)), 24 * 60 * 60).unwrap_or(end);
        stills::remove_taken(&self.paths, |at| times.contains(&at))?;
        let mut lost = self.store.write(|ledger| {
            let mut lost: Vec<_> = ledger.windows(&times)?.iter().map(Span::in_words).collect();
            lost.extend(ledger.remove_tallies(&days)?);
            ledger.remove_spans(&times)?;
            for mut suggestion in ledger.suggestions(u32::MAX)? {
                match suggestion.pattern.evidence.extract_if(.., |at| times.contains(at)).count() {
                    0 => {}
                    _ if suggestion.standing == Standing::Waiting
                        || suggestion.pattern.evidence.len() < OCCURRENCES =>
                    {
                        ledger.remove_suggestion(suggestion.id)?
                    }
                    _ => ledger.put_suggestion(&suggestion)?,
                }
            }
            Ok(lost)
        })?;
        let logs = log::remove(&self.paths, &times, zone, &mut lost);
        drop(unseeing);
        self.erase_turns_telling_of(&times, &lost.join("\n"))?;
        leave_no_trace(self, false).and(logs)
    }

    fn erase_turns_telling_of(&self, times: &Range<Timestamp>, lost: &str) -> Result<(), Problem> {
        let mut turns = self.store.turns_showing_activity(times.start)?;
        turns.retain(|turn| {
            let results = turn.calls.iter().map(|call| call.report.result.as_str());
            let told: Vec<_> = results.chain([turn.reply.as_str()]).collect();
            let is_look_then = turn.shows == Some(Matter::Screen)
                && turn.at.parse().is_ok_and(|at| times.contains(&at));
            is_look_then || words::repeats(&told.join("\n"), lost, "")
        });
        self.store
            .write(|ledger| turns.iter().try_for_each(|turn| ledger.remove_run_of(&turn.thread)))?;
        Ok(self.store.erase_turns(
            &turns.iter().map(|turn| turn.id).collect(),
            &Default::default(),
            None,
        )?)
    }

    /// Of a week-old span, only its share of the day's time in that app and site is kept.
    pub(crate) fn prune_activity(&self) -> Result<(), Problem> {
        let (_present, now) = (locked(&self.activity.present), self.clock.now());
        let old = Timestamp::MIN..now.timestamp() - KEPT;
        self.store.write(|ledger| {
            for span in ledger.windows(&old)? {
                let noon = now
                    .time_zone()
                    .to_timestamp(now.time_zone().to_datetime(span.start).date().at(12, 0, 0, 0));
                ledger.add_to_tally(
                    noon.unwrap_or(span.start),
                    &span,
                    span.start.duration_until(span.end.min(old.end)),
                )?;
            }
            ledger.remove_spans(&old)
        })?;
        stills::remove_taken(&self.paths, |at| old.contains(&at))
    }
}
