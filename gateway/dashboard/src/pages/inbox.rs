//! What came due while nobody was listening.

use lantern_core::routines::{Kind, Message};
use maud::{Markup, html};
use serde_json::json;

use crate::parts::{badge, button, file_link, label_of, routine_link, thread_link};
use crate::{Shown, Window};

const SHOWN: usize = 20;

/// None if it is empty. Oldest first, so that clearing it clears only what was shown.
pub fn section(window: &Window) -> Shown<Option<Markup>> {
    let all = window.assistant.inbox()?;
    let shown = &all[..all.len().min(SHOWN)];
    let Some(through) = shown.iter().map(|own| own.id).max() else { return Ok(None) };
    Ok(Some(html! {
        section #inbox {
            div.heading {
                h2 { "Inbox" }
                @if all.len() > SHOWN { span.muted { (SHOWN) " of " (all.len()) } }
                (button("Clear these", "DELETE /inbox", json!({ "through": through })))
            }
            div.card.entries { @for message in shown {
                a.entry href=(source(window, message)?) {
                    span { (message.text) }
                    small.row { (label_of(message.kind)) (window.time(message.due)) @if message.missed { (badge("missed")) } }
                }
            } }
        }
    }))
}

/// The note that it read, the conversation that it came of, or else its routine.
fn source(window: &Window, message: &Message) -> Shown<String> {
    if message.kind == Kind::Heartbeat {
        return Ok(file_link("memory/context.md"));
    }
    let of_run = window.assistant.store.thread_of_notice(message.id)?.map(|thread| thread.id);
    let thread = of_run.or_else(|| window.assistant.routine(&message.routine).ok()?.thread);
    Ok(thread.map_or_else(|| routine_link(&message.routine), |id| thread_link(&id)))
}
