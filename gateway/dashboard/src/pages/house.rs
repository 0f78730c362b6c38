//! The home's rooms, with each device as it is now.

use std::collections::BTreeMap;

use lantern_core::house::{Plan, Verb, describe};
use lantern_protocol::house::{Ability, Entity, Kind, State};
use maud::{Markup, html};
use serde_json::json;

use crate::parts::{badge, capitalised, empty, encoded, grave_button, pager, search_box};
use crate::{Asked, Page, Shown, Window};

const LISTED: usize = 200;
const ACT: &str = "POST /home/actions";

pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let (plan, words, skip) =
        (window.assistant.house.plan(), asked.q.to_lowercase(), asked.skip as usize);
    let fits = |own: &&Entity| {
        let text =
            format!("{} {}", own.name, own.room.as_deref().unwrap_or_default()).to_lowercase();
        words.split_whitespace().all(|word| text.contains(word))
    };
    let mut all: Vec<_> =
        plan.entities.iter().filter(|own| words.is_empty() || fits(own)).collect();
    all.sort_by_key(|own| (group_of(own), own.kind, &own.name));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    all.iter()
        .skip(skip)
        .take(LISTED)
        .for_each(|own| groups.entry(group_of(own)).or_default().push(*own));
    let body = html! {
        div.page {
            header.heading {
                h1 { "House" }
                @for own in plan.providers.iter().filter(|own| own.trouble.is_none()) { span.badge data-status="done" { (own.name) } }
            }
            @for trouble in plan.providers.iter().filter_map(|own| own.trouble.as_ref()) {
                p.notice.row { span { (trouble) } button type="button" data-send="POST /home/reconnect" { "Try again" } }
            }
            @if !plan.is_connected {
                section { (empty("No home is connected", "Run “lantern home connect” for Home Assistant, or name an MQTT broker or webhooks under [home] in config.toml.")) }
            } @else {
                form.row.inline #tell data-send="POST /chat" data-body=(json!({ "home": true, "thread": "home" })) data-say="{reply}" {
                    input name="message" required autocomplete="off" aria-label="A command, as you would say it" placeholder="Dim the living room to 30%";
                    button.primary { "Do it" }
                }
                @if plan.entities.len() > 20 { (search_box("house", "Find a device or a room", &asked.q, html! {})) }
                @if all.is_empty() { section { (empty("No devices", "Expose some to Assist in Home Assistant, under Settings, Voice assistants.")) } }
                @for ((_, room), devices) in &groups {
                    section id={ "room-" (encoded(room)) } {
                        h2 { (room) }
                        div.tiles { @for own in devices { (tile(&plan, own)) } }
                    }
                }
                (pager(&format!("/ui/house?q={}", encoded(&asked.q)), asked.skip, LISTED, all.len() > skip + LISTED))
                (pin(window))
            }
        }
    };
    Ok(Page::new("House", body))
}

fn group_of(entity: &Entity) -> (u8, &str) {
    match (&entity.room, entity.kind) {
        (Some(room), _) => (0, room),
        (None, Kind::Scene | Kind::Script) => (1, "Scenes"),
        (None, _) => (2, "In no room"),
    }
}

fn tile(plan: &Plan, entity: &Entity) -> Markup {
    let state = plan.state(entity);
    let is_active = ["on", "open", "opening", "unlocked", "playing", "cleaning", "mowing"]
        .iter()
        .any(|own| state.is(own));
    let order = |action: Verb| json!({ "id": entity.id, "action": action });
    html! {
        div.card.device.active[is_active] id={ "device-" (encoded(&entity.id)) } {
            div.line {
                div.entry {
                    strong { (entity.name) }
                    @if state.unavailable { span { (badge("unavailable")) } }
                    @else if state.status.is_some() { small { (capitalised(&describe(entity, &state))) } }
                }
                @for (label, action) in buttons(entity, &state) {
                    button type="button" data-send=(ACT) data-body=(order(action)) aria-label={ (label) " " (entity.name) } { (label) }
                }
            }
            @if let Some((label, action, level)) = slider(entity, &state) {
                form data-auto data-send=(ACT) data-body=(order(action)) {
                    input type="range" name="value" data-as="number" min="0" max="100" step="5" value=(level) aria-label={ (label) " of " (entity.name) };
                }
            }
        }
    }
}

fn buttons(entity: &Entity, state: &State) -> Vec<(&'static str, Verb)> {
    // Each, with the states in which it would change nothing.
    let all: [(Ability, &str, Verb, &[&str]); 13] = [
        (Ability::Play, "Play", Verb::Play, &["playing", "off"]),
        (Ability::Pause, "Pause", Verb::Pause, &["paused", "idle", "off", "docked"]),
        (
            Ability::On,
            "Turn on",
            Verb::On,
            &[
                "on",
                "playing",
                "paused",
                "idle",
                "heat",
                "cool",
                "auto",
                "heat_cool",
                "dry",
                "fan_only",
            ],
        ),
        (Ability::Off, "Turn off", Verb::Off, &["off", "standby", "playing"]),
        (Ability::Open, "Open", Verb::Open, &["open", "opening"]),
        (Ability::Close, "Close", Verb::Close, &["closed", "closing"]),
        (Ability::Lock, "Lock", Verb::Lock, &["locked", "locking"]),
        (Ability::Unlock, "Unlock", Verb::Unlock, &["unlocked", "unlocking", "open"]),
        (Ability::Arm, "Arm", Verb::Arm, &["armed_home", "armed_away", "armed_night", "arming"]),
        (Ability::Disarm, "Disarm", Verb::Disarm, &["disarmed"]),
        (Ability::Start, "Start", Verb::Start, &["cleaning", "mowing"]),
        (Ability::Dock, "Dock", Verb::Dock, &["docked", "returning"]),
        (Ability::Activate, "Run", Verb::Scene, &[]),
    ];
    let is_useful = |own: &(Ability, _, _, &[&str])| {
        !state.unavailable
            && entity.can.contains(&own.0)
            && !own.3.iter().any(|idle| state.is(idle))
    };
    all.into_iter().filter(is_useful).map(|own| (own.1, own.2)).collect()
}

fn slider(entity: &Entity, state: &State) -> Option<(&'static str, Verb, u8)> {
    let all = [
        (Ability::Brightness, "Brightness", Verb::Brightness, state.brightness),
        (Ability::Position, "Position", Verb::Position, state.position),
        (Ability::Speed, "Speed", Verb::Speed, state.speed),
        (Ability::Volume, "Volume", Verb::Volume, state.volume),
    ];
    let (_, label, action, level) =
        all.into_iter().find(|own| entity.can.contains(&own.0) && !state.unavailable)?;
    Some((label, action, level.filter(|_| !state.is("off")).unwrap_or_default()))
}

fn pin(window: &Window) -> Markup {
    let has_pin = window.assistant.has_pin();
    html! {
        section #pin {
            h2 { "Spoken PIN" }
            form.card.stack data-send="PUT /home/pin" data-say="The PIN is set" {
                p.muted { "Unlocking, opening a door, gate or garage, and disarming need your approval here" @if has_pin { ", or your PIN said aloud." } @else { ". Set a PIN to confirm them by voice." } }
                div.row.inline {
                    input type="password" name="pin" required inputmode="numeric" autocomplete="new-password" aria-label="A new PIN" placeholder="4 to 12 digits";
                    button { @if has_pin { "Change" } @else { "Set" } }
                    @if has_pin { (grave_button("Remove", "DELETE /home/pin", "Remove the PIN?")) }
                }
            }
        }
    }
}
