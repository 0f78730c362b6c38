//! Folds a long conversation's old turns into a rolling summary. The turns themselves are kept.

use lantern_config::data::PROMPTS;
use lantern_protocol::{Code, Problem, Purpose};
use serde_json::json;

use super::calling;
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
    if assistant.controls.is_paused() || !locked(&assistant.summarising).insert(thread.clone()) {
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
        json!({ "user": clipped(&turn.said, TURN_CHARS), "assistant": clipped(turn.reply_for_model(&[]), TURN_CHARS) })
    });
    let material =
        json!({ "summary_so_far": thread.summary, "new_turns": exchanges.collect::<Vec<_>>() });
    let prompt =
        Prompt::plain(Purpose::ConversationSummary, &PROMPTS.summary, &material.to_string());
    let answer = calling::ask(assistant, &mut chain, true, |_| prompt.clone(), |_| {}).await?;
    let summary = answer.without_reasoning();
    if summary.is_empty() {
        return Err(Problem::new(Code::ModelFailed, "The model sent an empty summary."));
    }
    let summary = clipped(&without_keys(summary, &assistant.keys), SUMMARY_CHARS);
    Ok(assistant.store.set_summary(&thread, folded, &summary)?)
}
