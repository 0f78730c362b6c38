//! The services' keys, and the devices and browsers that may come in.

use maud::{Markup, html};

use crate::parts::{capitalised, empty, encoded, grave_button};
use crate::{Shown, Window};

const SCOPES: [(&str, &str); 4] = [
    ("talk", "Talk"),
    ("read_memory", "Read memory"),
    ("approve", "Approve"),
    ("admin", "Everything, and this window"),
];

fn title_of(service: &str) -> String {
    let known = ["OpenAI", "DeepSeek", "ElevenLabs"]
        .into_iter()
        .find(|own| own.eq_ignore_ascii_case(service));
    known.map_or_else(|| capitalised(service), Into::into)
}

pub fn keys(window: &Window) -> Shown {
    Ok(html! {
        section #keys {
            div.heading { h2 { "Keys" } span.muted { "Never shown again, and used from the next start" } }
            div.card.entries { @for (service, place) in window.host.keys()? {
                form.field id={ "key-" (service) } data-send={ "PUT /keys/" (service) } data-say="The key is kept. Restart Lantern to use it." {
                    div {
                        label for={ "secret-" (service) } { (title_of(&service)) }
                        small { @match &place { Some(place) => { "In the " (place) } None => "No key" } }
                    }
                    div.row.inline {
                        input id={ "secret-" (service) } type="password" name="key" required autocomplete="off" placeholder="Paste a key";
                        button { "Keep" }
                        @if place.is_some_and(|place| place != "environment") { (grave_button("Remove", &format!("DELETE /keys/{service}"), "Remove this key?")) }
                    }
                }
            } }
        }
    })
}

pub fn devices(window: &Window) -> Markup {
    let (devices, addresses) = (window.host.devices(), window.host.addresses());
    html! {
        section #devices {
            h2 { "Devices" }
            div.card.entries {
                @if devices.is_empty() { (empty("No device is paired", "Make a code below, and enter it on the device.")) }
                @for device in &devices {
                    div.line id={ "device-" (device.id) } {
                        div.entry {
                            strong { (device.name) @if let Some(room) = &device.room { ", in " (room) } }
                            small { (device.scopes) " · paired " (window.stamp(&device.paired_at)) }
                        }
                        (grave_button("Revoke", &format!("DELETE /devices/{}", encoded(&device.id)), "Revoke this device, and close all that it has open?"))
                    }
                }
            }
        }
        section #pair {
            h2 { "Pair one" }
            form.card.stack data-send="POST /devices/codes" data-say="{code}" {
                div.row.inline { label { "Name" input name="name" autocomplete="off"; } label { "Room" input name="room" autocomplete="off"; } }
                div.row { @for (scope, label) in SCOPES { label.check { input type="checkbox" name="scopes[]" value=(scope) checked[scope == "talk"]; span { (label) } } } }
                div.row { button.primary { "Make a code" } output #code data-own {} }
                small {
                    "It works once, for five minutes. "
                    @if let Some(address) = addresses.first() { "A phone's browser goes to " (address) "." } @else { "The local network is off." }
                }
            }
        }
        @if window.is_here {
            p { (grave_button("Sign out every browser on this machine", "DELETE /sign-in/links", "Sign out? lantern open signs you in again.")) }
        }
    }
}
