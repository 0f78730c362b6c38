//! Home Assistant's states, as entities and their states.

use lantern_protocol::house::Ability::*;
use lantern_protocol::house::{Ability, Entity, Kind, State};
use serde_json::Value;

use super::registries::texts;
use crate::percent;

/// Each domain's bits of `supported_features`. Zero needs none.
fn features(kind: Kind) -> &'static [(u64, Ability)] {
    match kind {
        Kind::Light | Kind::Switch => &[(0, On), (0, Off)],
        Kind::Fan => &[(32, On), (16, Off), (1, Speed)],
        Kind::Cover | Kind::Valve => &[(1, Open), (2, Close), (4, Position), (8, Stop)],
        Kind::Lock => &[(0, Lock), (0, Unlock)],
        Kind::Climate => &[(256, On), (128, Off), (1, Temperature), (0, Mode)],
        Kind::MediaPlayer => &[
            (1, Pause),
            (4, Volume),
            (8, Mute),
            (8, Unmute),
            (16, Previous),
            (32, Next),
            (128, On),
            (256, Off),
            (1028, VolumeUp),
            (1028, VolumeDown),
            (16_384, Play),
        ],
        Kind::Vacuum => &[(4, Pause), (8, Stop), (16, Dock), (8_192, Start), (16_384, Clean)],
        Kind::LawnMower => &[(1, Start), (2, Pause), (4, Dock)],
        Kind::AlarmControlPanel => &[(7, Arm), (0, Disarm)],
        Kind::Scene | Kind::Script => &[(0, Activate)],
        Kind::Sensor | Kind::BinarySensor | Kind::Person | Kind::Weather => &[],
    }
}

/// None for a domain that Lantern does not work.
pub fn entity(state: &Value) -> Option<Entity> {
    let (id, attributes) = (state["entity_id"].as_str()?, &state["attributes"]);
    let (domain, object) = id.split_once('.')?;
    let (kind, text) =
        (Kind::of_domain(domain)?, |name: &str| attributes[name].as_str().map(String::from));
    let (supported, modes) = (
        attributes["supported_features"].as_u64().unwrap_or_default(),
        texts(&attributes["supported_color_modes"]),
    );
    let has_mode = |wanted: &[&str]| modes.iter().any(|mode| wanted.contains(&mode.as_str()));
    let has_colour = has_mode(&["hs", "xy", "rgb", "rgbw", "rgbww"]);
    // It makes a white out of colours.
    let by_mode = [
        (Brightness, has_colour || has_mode(&["brightness", "color_temp", "white"])),
        (Colour, has_colour),
        (Kelvin, has_colour || has_mode(&["color_temp"])),
    ];
    let by_feature = features(kind)
        .iter()
        .filter(|(bits, _)| *bits == 0 || supported & bits != 0)
        .map(|own| own.1);
    let cools = texts(&attributes["hvac_modes"]).iter().any(|mode| mode.contains("cool"));
    Some(Entity {
        id: id.into(),
        name: text("friendly_name").unwrap_or_else(|| object.replace('_', " ")),
        kind,
        class: text("device_class").or(cools.then(|| "cool".into())),
        can: by_feature.chain(by_mode.into_iter().filter(|own| own.1).map(|own| own.0)).collect(),
        unit: text("unit_of_measurement"),
        members: [texts(&attributes["entity_id"]), texts(&attributes["group_entities"])].concat(),
        ..Entity::default()
    })
}

/// Null is an entity that has gone.
pub fn state(state: &Value) -> State {
    let (status, attributes) =
        (state["state"].as_str().unwrap_or("unavailable"), &state["attributes"]);
    let (number, domain) = (
        |name: &str| attributes[name].as_f64(),
        state["entity_id"].as_str().and_then(|id| id.split('.').next()),
    );
    let is_white = attributes["color_mode"] == "color_temp";
    let (temperature, target) = match domain {
        Some("weather") => (number("temperature"), None),
        _ => (number("current_temperature"), number("temperature")),
    };
    State {
        // A scene's state is only when it was last used.
        status: Some(status.into()).filter(|_| {
            !["unavailable", "unknown"].contains(&status)
                && !matches!(domain, Some("scene" | "button" | "input_button"))
        }),
        unavailable: status == "unavailable",
        assumed: attributes["assumed_state"] == true,
        brightness: number("brightness").map(|own| percent(own / 255.0)),
        colour: serde_json::from_value(attributes["rgb_color"].clone()).ok().filter(|_| !is_white),
        kelvin: number("color_temp_kelvin").filter(|_| is_white).map(|own| own as u32),
        position: number("current_position").map(|own| percent(own / 100.0)),
        speed: number("percentage").map(|own| percent(own / 100.0)),
        volume: number("volume_level").map(percent),
        muted: attributes["is_volume_muted"].as_bool(),
        temperature,
        target,
        humidity: number("current_humidity"),
    }
}
