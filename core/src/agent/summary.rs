//! Folds a long conversation's old turns into a rolling summary. The turns themselves are kept.

use lantern_config::data::PROMPTS;
use lantern_protocol::{Code, Problem};
use serde_json::json;

use super::calling::{self, estimate_tokens};
use super::history::fitting;
use crate::model::Prompt;
use crate::text::{clipped, without_keys};
use crate::{Assistant, ThreadId, locked};

/// Turns and bytes. Folding seldom, and much at once, keeps the provider's cache useful.
const DUE_AT: (usize, usize) = (40, 16_000);
const KEPT: (usize, usize) = (10, 4_000);
const FOLDED_AT_ONCE: (usize, usize) = (200, 32_000);
const TURN_CHARS: usize = 8_000;
const SUMMARY_CHARS: usize = 3_000;

pub async fn fold_old_turns(assistant: &Assistant, thread: &ThreadId) -> Result<(), Problem> {
    if !locked(&assistant.summarising).insert(thread.clone()) {
        return Ok(());
    }
    let result = fold(assistant, thread).await;
    locked(&assistant.summarising).remove(thread);
    result
}

async fn fold(assistant: &Assistant, id: &ThreadId) -> Result<(), Problem> {
    let Some(thread) = assistant.store.thread(id)? else { return Ok(()) };
    let turns =
        assistant.store.turns_after(&thread.id, thread.summarised, FOLDED_AT_ONCE.0 as u32)?;
    if fitting(turns.iter(), DUE_AT) == turns.len() {
        return Ok(());
    }
    let old = &turns[..turns.len() - fitting(turns.iter().rev(), KEPT)];
    let folded = &old[..fitting(old.iter(), FOLDED_AT_ONCE)];
    let mut chain = assistant.router.background_chain(&thread)?;
    if chain.is_empty() || folded.iter().any(|turn| turn.outcome.is_none()) {
        return Ok(());
    }
    let exchanges = folded.iter().map(|turn| {
        json!({ "user": clipped(&turn.said, TURN_CHARS), "assistant": clipped(&turn.reply, TURN_CHARS) })
    });
    let material =
        json!({ "summary_so_far": thread.summary, "new_turns": exchanges.collect::<Vec<_>>() });
    let prompt = Prompt::plain(&PROMPTS.summary, &material.to_string());
    if !is_within_budget(assistant, estimate_tokens(&prompt))? {
        return Ok(());
    }
    let answer = calling::ask(assistant, &mut chain, true, |_| prompt.clone(), |_| {}).await?;
    // Some local models write their reasoning first.
    let summary = answer.text.rsplit("</think>").next().unwrap_or_default().trim();
    if summary.is_empty() {
        return Err(Problem::new(Code::ModelFailed, "The model sent an empty summary."));
    }
    let summary = clipped(&without_keys(summary, &assistant.keys), SUMMARY_CHARS);
    Ok(assistant.store.set_summary(&thread, folded, &summary)?)
}

fn is_within_budget(assistant: &Assistant, tokens: u32) -> Result<bool, Problem> {
    let today = assistant.store.spending_since(assistant.clock.now().date())?;
    let background = today.iter().filter(|row| row.background);
    let spent: i64 =
        background.map(|row| row.input + row.cache_read + row.cache_write + row.output).sum();
    Ok(spent + i64::from(tokens) <= assistant.settings.memory.background_tokens.into())
}
