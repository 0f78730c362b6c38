//! What may leave this machine, and what has.

use std::collections::BTreeSet;

use lantern_core::store::Matter;
use maud::html;
use serde_json::json;

use crate::parts::{button, empty, label_of, name_of};
use crate::{Shown, Window};

const LISTED: usize = 100;
const MATTERS: [(Matter, &str); 3] = [
    (Matter::Notes, "Notes and past conversations"),
    (Matter::Activity, "Names and titles of windows"),
    (Matter::Screen, "A picture, when you ask it to look"),
];

pub fn section(window: &Window) -> Shown {
    let (assistant, requests) = (window.assistant, window.host.outbound(LISTED)?);
    Ok(html! {
        section #consents {
            h2 { "What may go to a remote model" }
            div.card.entries { @for (matter, label) in MATTERS {
                @let (consents, route) = (assistant.store.consents(matter)?, format!("POST /memory/sharing?matter={}", name_of(matter)));
                @let destinations: BTreeSet<_> = assistant.destinations(matter).into_iter().chain(consents.keys().cloned()).collect();
                div.line {
                    div.entry {
                        strong { (label) }
                        @if destinations.is_empty() { small { "No remote model is set." } }
                        @for to in &destinations {
                            small { (to) ": " @match consents.get(to) { Some(true) => "allowed", Some(false) => "refused", None => "will ask" } }
                        }
                    }
                    @if !destinations.is_empty() {
                        div.row { (button("Allow", &route, json!({ "approve": true }))) (button("Refuse", &route, json!({ "approve": false }))) }
                    }
                }
            } }
        }
        section #outbound {
            div.heading { h2 { "What has left" } span.muted { "The latest " (LISTED) "; lantern privacy log has all" } }
            div.card {
                @if requests.is_empty() { (empty("Nothing has left this machine", "Each request will be listed here before it is sent.")) } @else {
                    table {
                        thead { tr { th { "When" } th { "Where" } th { "Why" } th.number { "Bytes" } } }
                        tbody { @for own in requests.iter().rev() { tr {
                            td { (window.stamp(&own.at)) }
                            td { (own.to) @if own.is_local { " (this machine)" } }
                            td { (label_of(own.why)) }
                            td.number { (own.bytes.map_or("?".into(), |bytes| bytes.to_string())) }
                        } } }
                    }
                }
            }
        }
    })
}
