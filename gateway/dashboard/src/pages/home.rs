//! The widgets, and what is coming.

use lantern_protocol::Presence;
use maud::html;
use serde_json::json;

use super::{conversations, inbox, routines};
use crate::parts::{button, capitalised, empty, encoded, icon, icon_for, routine_link};
use crate::{Page, Shown, Window, widget};

const FEW: usize = 4;

pub fn page(window: &Window) -> Shown<Page> {
    let assistant = window.assistant;
    let (widgets, threads) = (assistant.widgets(), assistant.store.threads(None, FEW as u32)?);
    let coming: Vec<_> =
        assistant.routines(None)?.into_iter().filter(|own| own.next.is_some()).take(FEW).collect();
    let greeting = match window.now.hour() {
        4..12 => "Good morning",
        12..18 => "Good afternoon",
        _ => "Good evening",
    };
    let body = html! {
        div.page {
            header.hero {
                span.orb {}
                div {
                    h1 { (greeting) }
                    p.muted { @match window.presence() {
                        Presence::Watching => "The light is on: Lantern notes which window is in front.",
                        Presence::Resting => "The light is off: Lantern is not watching your screen.",
                        Presence::Paused => "Lantern is paused: no timer or routine will sound.",
                    } }
                    div.row {
                        a.button.primary href="/ui/conversations?section=new" { (icon("plus")) "New conversation" }
                        @for (label, change) in window.presence_changes() { (button(label, "POST /presence", json!({ "change": change }))) }
                    }
                }
            }
            (inbox::section(window)?.unwrap_or_default())
            section #widgets {
                h2 { "Widgets" }
                @if widgets.is_empty() { (empty("Nothing is pinned yet", "Ask for one in a conversation: “Make a widget that shows my reading goal.”")) }
                div.widgets { @for (name, own) in &widgets {
                    (widget::card(assistant, own, html! {
                        button.plain type="button" title="Remove" data-send={ "DELETE /widgets/" (encoded(name)) }
                            data-confirm={ "Remove the widget “" (name) "” for good?" } { (icon_for("close", &format!("Remove {name}"))) }
                    }))
                } }
            }
            div.columns #next {
                section {
                    h2 { "Coming up" }
                    div.card.entries {
                        @if coming.is_empty() { (empty("Nothing is set", "Say “remind me at six to call home”, or open Routines.")) }
                        @for own in &coming {
                            a.entry href=(routine_link(&own.id)) { strong { (capitalised(&routines::name(own))) } small { (routines::when(window, own)) } }
                        }
                    }
                }
                section {
                    h2 { "Recent conversations" }
                    div.card.entries {
                        @if threads.is_empty() { (empty("None yet", "Click the orb and speak, or begin one here.")) }
                        @for own in &threads { (conversations::entry(window, own, None, false)?) }
                    }
                }
            }
        }
    };
    Ok(Page::new("Home", body))
}
