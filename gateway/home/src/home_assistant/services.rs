//! The service call for each action. No other service is ever called.

use std::collections::HashMap;

use lantern_protocol::house::{Action, Entity};
use serde_json::{Value, json};

pub fn call(entity: &Entity, action: &Action, areas: &HashMap<String, String>) -> Value {
    let domain = entity.id.split('.').next().unwrap_or_default();
    let plain = |service: &str| (service.to_owned(), json!({}));
    let with =
        |service: &str, field: &str, value: Value| (service.to_owned(), json!({ field: value }));
    let (service, data) = match (action, domain) {
        (Action::Activate, "button" | "input_button") => plain("press"),
        (Action::On | Action::Activate, _) => plain("turn_on"),
        (Action::Off, _) => plain("turn_off"),
        (Action::Open, _) => plain(&format!("open_{domain}")),
        (Action::Close, _) => plain(&format!("close_{domain}")),
        (Action::Stop, "vacuum") => plain("stop"),
        (Action::Stop, _) => plain(&format!("stop_{domain}")),
        (Action::Position(_), _) => {
            with(&format!("set_{domain}_position"), "position", action.value())
        }
        (Action::Lock, _) => plain("lock"),
        (Action::Unlock, _) => plain("unlock"),
        (Action::Arm(mode), _) => plain(&format!("alarm_arm_{mode}")),
        (Action::Disarm, _) => plain("alarm_disarm"),
        (Action::Brightness(_), _) => with("turn_on", "brightness_pct", action.value()),
        (Action::Colour(_), _) => with("turn_on", "rgb_color", action.value()),
        (Action::Kelvin(_), _) => with("turn_on", "color_temp_kelvin", action.value()),
        (Action::Speed(_), _) => with("set_percentage", "percentage", action.value()),
        (Action::Temperature(_), _) => with("set_temperature", "temperature", action.value()),
        (Action::Mode(_), _) => with("set_hvac_mode", "hvac_mode", action.value()),
        (Action::Volume(level), _) => {
            with("volume_set", "volume_level", json!(f64::from(*level) / 100.0))
        }
        (Action::VolumeUp, _) => plain("volume_up"),
        (Action::VolumeDown, _) => plain("volume_down"),
        (Action::Mute | Action::Unmute, _) => {
            with("volume_mute", "is_volume_muted", json!(*action == Action::Mute))
        }
        (Action::Play, _) => plain("media_play"),
        (Action::Pause, "media_player") => plain("media_pause"),
        (Action::Pause, _) => plain("pause"),
        (Action::Next, _) => plain("media_next_track"),
        (Action::Previous, _) => plain("media_previous_track"),
        (Action::Start, "lawn_mower") => plain("start_mowing"),
        (Action::Start, _) => plain("start"),
        (Action::Dock, "lawn_mower") => plain("dock"),
        (Action::Dock, _) => plain("return_to_base"),
        (Action::Clean(rooms), _) => with(
            "clean_area",
            "cleaning_area_id",
            rooms.iter().filter_map(|room| areas.get(room).cloned()).collect(),
        ),
    };
    json!({ "type": "call_service", "domain": domain, "service": service, "service_data": data, "target": { "entity_id": entity.id } })
}
