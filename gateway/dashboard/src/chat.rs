//! One conversation, with the place to type and talk.

use lantern_core::store::{Ending, StoredCall, Turn};
use lantern_core::{BYTES_A_TOKEN, ThreadId};
use lantern_protocol::Approval;
use maud::{Markup, html};

use crate::markdown::Renderer;
use crate::parts::{badge, empty, icon, icon_for, name_of, thread_link};
use crate::{Shown, Window};

const TURNS: usize = 40;

/// `note` is what a new one will be about.
pub fn view(window: &Window, id: &ThreadId, before: Option<i64>, note: Option<&str>) -> Shown {
    let mut turns = window.assistant.store.turns(Some(id), before, TURNS as u32 + 1)?;
    let has_earlier = turns.len() > TURNS;
    turns.truncate(TURNS);
    let (renderer, link) = (Renderer::of_replies(window.assistant), thread_link(id.as_str()));
    let mut asked = window.assistant.approvals.list();
    asked.retain(|own| own.thread == id.as_str() && before.is_none());
    let choices = turns.first().filter(|_| before.is_none()).map(Turn::choices).unwrap_or_default();
    Ok(html! {
        section.chat #chat aria-label="Conversation" data-thread=(id.as_str()) data-note=[note]
            data-tokens=[window.assistant.estimate_tokens(id).ok()] data-token-bytes=(BYTES_A_TOKEN) {
            div #scroll tabindex="0" role="group" aria-label="Messages" { div #messages {
                @match turns.last() {
                    Some(oldest) if has_earlier => a.earlier href={ (link) "&before=" (oldest.id) } { "Earlier messages" }
                    Some(_) => {}
                    None if note.is_some() => (empty("Ask about this note", "It goes to the model with each message.")),
                    None => (empty("What is on your mind?", "Type below, or hold the microphone button and speak.")),
                }
                @for (age, own) in turns.iter().enumerate().rev() {
                    (turn(window, &renderer, own, if age == 0 { &asked } else { &[] }))
                }
                div #pending data-own aria-live="polite" {}
                div.row #chips { @for choice in choices { button.chip type="button" { (choice) } } }
                @if before.is_some() { a.earlier href=(link) { "Latest messages" } }
            } }
            @if before.is_none() { (composer()) }
        }
    })
}

fn composer() -> Markup {
    html! {
        form #composer data-own {
            button.chip #latest type="button" hidden { (icon("down")) "Jump to latest" }
            textarea rows="1" aria-label="Message" placeholder="Message Lantern" {}
            div.row {
                button.plain #talk type="button" title="Hold to talk" { (icon_for("microphone", "Hold to talk")) }
                button.plain #eye type="button" title="Ask about the window in front" aria-pressed="false" { (icon_for("eye", "Ask about the window in front")) }
                span.spacer {}
                small #tokens {}
                button #stop type="button" hidden { "Stop" }
                button.primary #send title="Send" { (icon_for("up", "Send")) }
            }
        }
    }
}

fn turn(window: &Window, renderer: &Renderer, turn: &Turn, asked: &[Approval]) -> Markup {
    html! {
        article.turn id={ "turn-" (turn.id) } {
            @if !turn.is_unprompted() && !turn.said.is_empty() { div.said dir="auto" { (turn.said) } }
            @for own in &turn.calls { (call(own, asked)) }
            @if !turn.reply.is_empty() { div.reply.prose dir="auto" { (renderer.render(&turn.reply)) } }
            @if let Some(outcome) = turn.outcome {
                small.row { (window.stamp(&turn.at)) @if outcome != Ending::Completed { (badge(&name_of(outcome))) } }
            }
        }
    }
}

/// A call is stored as denied for as long as its question waits.
fn call(StoredCall { id, report, .. }: &StoredCall, asked: &[Approval]) -> Markup {
    let is_waiting =
        asked.iter().any(|own| own.tool == report.name && own.arguments == report.arguments);
    let status = if is_waiting { "waiting".into() } else { name_of(report.status) };
    html! {
        details.call id={ "call-" (id) } {
            summary { (report.name.replace('_', " ")) " " (badge(&status)) }
            small { "Input" } pre { (format!("{:#}", report.arguments)) }
            @if !is_waiting { small { "Output" } pre { (report.result) } }
        }
    }
}
