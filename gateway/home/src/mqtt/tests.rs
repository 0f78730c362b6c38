use std::collections::HashMap;
use std::sync::Arc;

use lantern_protocol::house::{Ability, Action, Kind, State};
use serde_json::{Value, json};

use super::discovery::{Component, components};
use super::{commands, states};

fn announced(platform: &str, config: Value) -> Vec<Arc<Component>> {
    components(
        "homeassistant",
        &format!("homeassistant/{platform}/node/object/config"),
        &config.to_string(),
    )
    .unwrap()
}

fn one(platform: &str, config: Value) -> Arc<Component> {
    announced(platform, config).remove(0)
}

fn after(component: &Component, messages: &[(&str, &str)]) -> State {
    let mut state = State::default();
    messages
        .iter()
        .for_each(|(topic, payload)| states::read(component, topic, payload, &mut state));
    state
}

fn sent(component: &Component, action: Action) -> String {
    commands::messages(component, &action)
        .unwrap()
        .iter()
        .map(|(topic, payload)| format!("{topic} {payload}"))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn a_zigbee_bulb_is_read_and_set_in_its_own_units() {
    let bulb = one(
        "light",
        json!({
            "name": null, "device": { "name": "desk_lamp", "suggested_area": "Office" }, "schema": "json", "brightness_scale": 254, "min_mireds": 153, "max_mireds": 454,
            "supported_color_modes": ["xy", "color_temp"], "state_topic": "z/desk", "command_topic": "z/desk/set",
        }),
    );
    assert_eq!((&*bulb.entity.name, bulb.entity.room.as_deref()), ("desk lamp", Some("Office")));
    let state = after(
        &bulb,
        &[(
            "z/desk",
            r#"{"state":"ON","brightness":127,"color_mode":"xy","color_temp":300,"color":{"x":0.64,"y":0.33}}"#,
        )],
    );
    assert_eq!(
        (state.is("on"), state.brightness, state.colour, state.kelvin),
        (true, Some(50), Some([255, 0, 0]), None)
    );
    let fields =
        |action| sent(&bulb, action).strip_prefix("z/desk/set ").unwrap().parse::<Value>().unwrap();
    assert_eq!(fields(Action::Brightness(100)), json!({ "state": "ON", "brightness": 254 }));
    assert_eq!(fields(Action::Kelvin(1_900))["color_temp"], 454);
    assert_eq!(fields(Action::Colour([0, 0, 255]))["color"], json!({ "x": 0.15, "y": 0.06 }));
}

#[test]
fn short_names_a_base_topic_and_boolean_payloads_are_understood() {
    let door = one(
        "binary_sensor",
        json!({ "~": "z/door", "stat_t": "~", "dev_cla": "door", "dev": { "name": "Front" }, "val_tpl": "{{ value_json.contact }}", "pl_on": false, "pl_off": true }),
    );
    assert_eq!(door.entity.name, "Front Door");
    assert!(
        after(
            &door,
            &[
                ("z/door", r#"{"contact":false}"#),
                ("z/door", r#"{"battery":9}"#),
                ("z/door", "junk")
            ]
        )
        .is("on")
    );
    let fan = one(
        "fan",
        json!({ "~": "e/fan", "name": "Fan", "cmd_t": "~/set", "pct_cmd_t": "~/speed", "pct_stat_t": "~/now", "spd_rng_max": 3 }),
    );
    assert_eq!(sent(&fan, Action::Speed(66)), "e/fan/set ON; e/fan/speed 2");
    assert_eq!(after(&fan, &[("e/fan/now", "1")]).speed, Some(33));
}

#[test]
fn a_device_shares_its_topics_and_keeps_its_settings_to_itself() {
    let all = announced(
        "device",
        json!({ "dev": { "name": "Shed" }, "stat_t": "shed", "avty": [{ "t": "bridge", "val_tpl": "{{ value_json.state }}" }], "cmps": {
        "t": { "p": "sensor", "dev_cla": "temperature", "val_tpl": "{{ value_json.t | float(0) | round(1) }}" },
        "lock": { "p": "lock", "name": "Child lock", "cmd_t": "shed/set", "ent_cat": "config" },
    } }),
    );
    assert_eq!(
        (all.len(), all[0].entity.kind, &*all[0].entity.name),
        (1, Kind::Sensor, "Shed Temperature")
    );
    assert!(after(&all[0], &[("shed", r#"{"t":"4.26"}"#)]).is("4.3"));
    let is_available = |said: &str| {
        states::is_available(
            &all[0],
            &HashMap::from([("bridge".into(), json!({ "state": said }).to_string())]),
        )
    };
    assert!(
        is_available("online")
            && !is_available("offline")
            && !states::is_available(&all[0], &HashMap::new())
    );
}

#[test]
fn covers_and_thermostats_keep_to_their_ranges() {
    let blind = one(
        "cover",
        json!({ "name": "Blind", "command_topic": "c", "payload_stop": null, "position_topic": "p", "set_position_topic": "s", "position_open": 0, "position_closed": 255 }),
    );
    assert!(
        !blind.entity.can.contains(&Ability::Stop) && after(&blind, &[("p", "255")]).is("closed")
    );
    assert_eq!(sent(&blind, Action::Position(20)), "s 204");
    let opener = one(
        "cover",
        json!({ "name": "Gate", "command_topic": "c", "payload_open": "GO", "payload_close": "GO", "payload_stop": "GO" }),
    );
    assert_eq!(opener.entity.can, [Ability::Open].into());
    let valve = one(
        "climate",
        json!({ "name": "Radiator", "temperature_command_topic": "t", "mode_command_topic": "m", "modes": ["off", "heat"], "max_temp": "30" }),
    );
    assert_eq!(
        [sent(&valve, Action::Temperature(21.5)), sent(&valve, Action::On)],
        ["t 21.5", "m heat"]
    );
    assert!(
        commands::messages(&valve, &Action::Temperature(31.0)).is_err()
            && commands::messages(&valve, &Action::Mode("cool".into())).is_err()
    );
}

#[test]
fn a_broken_or_endless_announcement_costs_only_itself() {
    for payload in ["", "[1]", "{", "null", r#"{"components": 3}"#, r#"{"state_topic": "a/#/b"}"#] {
        assert_eq!(
            components("homeassistant", "homeassistant/sensor/a/config", payload),
            Some(Vec::new()),
            "{payload}"
        );
    }
    let endless = one(
        "sensor",
        json!({ "state_topic": "s", "value_template": "{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}" }),
    );
    assert_eq!(after(&endless, &[("s", "1")]).status, None);
}
