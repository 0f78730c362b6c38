//! Makes a line of the daily log out of the last minutes, if they held anything new.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use lantern_config::data::PROMPTS;
use lantern_protocol::{Code, Problem, Purpose};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::questions::longest_first;
use super::{Span, log};
use crate::agent::calling;
use crate::model::Prompt;
use crate::store::{Key, Matter};
use crate::text::fingerprint;
use crate::{Assistant, blocking, files, locked};

const WINDOWS: usize = 8;
/// What was seen before such a gap gets a line of its own.
const GAP: SignedDuration = SignedDuration::from_mins(2);

#[derive(Default, Serialize, Deserialize)]
struct Summarised {
    until: Timestamp,
    /// A fingerprint of each window in the last line.
    windows: BTreeSet<u64>,
}

impl Assistant {
    pub(super) async fn summarise(self, epoch: u64) -> Result<(), Problem> {
        let now = self.clock.now();
        let mut done: Summarised = self.store.read(|ledger| ledger.state(Key::Summarised))?;
        let times = done.until.min(now.timestamp())..now.timestamp();
        let mut spans = self.store.read(|ledger| ledger.windows(&times))?;
        spans.retain(|span| span.end > times.start && span.length().is_positive());
        for stretch in spans.chunk_by(|a, b| a.end.duration_until(b.start) < GAP) {
            let times = stretch[0].start.max(times.start)..stretch[stretch.len() - 1].end;
            let day = now.time_zone().to_datetime(times.start).date();
            let windows = main_windows(stretch, &times);
            let marks: BTreeSet<_> =
                windows.iter().map(|window| fingerprint(&format!("{day} {window}"))).collect();
            let mut line = None;
            if !marks.is_subset(&done.windows) {
                files::refuse_if_open(&log::path_of(&self.paths, day)?)?;
                let prompt = Prompt::plain(
                    Purpose::ActivitySummary,
                    &PROMPTS.activity_summary,
                    &json!(windows).to_string(),
                );
                let (gist, list) = (self.worded(prompt, epoch).await, windows.join("; "));
                line = Some(gist.map_or(list.clone(), |gist| format!("{gist} ({list})")));
                done.windows = marks;
            }
            done.until = times.end;
            let (assistant, zone, state) = (self.clone(), now.time_zone().clone(), json!(done));
            blocking(move || {
                let Some(_present) = assistant.activity.unchanged_since(epoch) else {
                    return Ok(());
                };
                line.iter()
                    .try_for_each(|line| log::append(&assistant.paths, &times, &zone, line))?;
                Ok(assistant.store.write(|ledger| ledger.set_state(Key::Summarised, &state))?)
            })
            .await?;
        }
        Ok(())
    }

    /// One line from a model with no tools, if there is one that may see activity. It leaves half of
    /// the day's budget to routines.
    pub(super) async fn worded(&self, prompt: Prompt, epoch: u64) -> Option<String> {
        let mut chain = calling::chain_for(self, Matter::Activity).ok()?;
        let has_budget = 2 * calling::background_tokens_today(self).ok()?
            < self.settings.memory.background_tokens.into();
        if !has_budget || self.activity.unchanged_since(epoch)?.has_model_refused {
            return None;
        }
        let answer = calling::ask(self, &mut chain, true, |_| prompt.clone(), |_| {}).await;
        if answer.as_ref().is_err_and(|problem| problem.code == Code::ModelAuth) {
            locked(&self.activity.present).has_model_refused = true;
        }
        Some(self.cleaned(answer.ok()?.without_reasoning())).filter(|line| !line.is_empty())
    }
}

/// Those that were in front for longest.
pub(super) fn main_windows(spans: &[Span], times: &Range<Timestamp>) -> Vec<String> {
    let within =
        |span: &Span| span.start.max(times.start).duration_until(span.end.min(times.end)).as_secs();
    let windows = longest_first(spans.iter().map(|span| (span.in_words(), within(span))));
    windows.into_iter().take(WINDOWS).map(|(window, _)| window).collect()
}
