//! What a discovered device's messages say of its state.

use std::collections::{BTreeSet, HashMap};

use csscolorparser::Color;
use lantern_protocol::house::{Kind, State};
use serde_json::{Value, json};

use super::colour;
use super::discovery::{Component, render, text_of};
use crate::percent;

/// Each field that names a topic, with the one that may hold its template.
const READINGS: [(&str, &str); 10] = [
    ("state_topic", "value_template"),
    ("brightness_state_topic", "brightness_value_template"),
    ("color_temp_state_topic", "color_temp_value_template"),
    ("rgb_state_topic", "rgb_value_template"),
    ("position_topic", "position_template"),
    ("percentage_state_topic", "percentage_value_template"),
    ("mode_state_topic", "mode_state_template"),
    ("temperature_state_topic", "temperature_state_template"),
    ("current_temperature_topic", "current_temperature_template"),
    ("current_humidity_topic", "current_humidity_template"),
];

fn availabilities(own: &Component) -> Vec<Value> {
    let config = &own.config;
    let single = json!({ "topic": config["availability_topic"], "value_template": config["availability_template"], "payload_available": config["payload_available"] });
    let listed = config["availability"]
        .as_array()
        .cloned()
        .unwrap_or_else(|| vec![config["availability"].clone()]);
    listed.into_iter().chain([single]).filter(|own| own["topic"].is_string()).collect()
}

/// One with a wildcard is left out, since a broker closes the connection over a bad one.
pub fn topics(own: &Component) -> BTreeSet<String> {
    let of_availability = availabilities(own).into_iter().filter_map(|own| text_of(&own["topic"]));
    let all = READINGS.iter().filter_map(|(topic, _)| own.text(topic)).chain(of_availability);
    all.filter(|topic| {
        (1..1_024).contains(&topic.len())
            && !topic.contains(|c: char| "+#".contains(c) || c.is_control())
    })
    .collect()
}

/// It never reports its state.
pub fn is_silent(own: &Component) -> bool {
    READINGS.iter().all(|(topic, _)| own.text(topic).is_none())
}

fn through(template: Option<String>, payload: &str) -> Option<String> {
    let variables = || json!({ "value": payload, "value_json": serde_json::from_str::<Value>(payload).unwrap_or_default() });
    let text =
        template.map_or(Some(payload.trim().into()), |template| render(&template, &variables()));
    text.filter(|own| !own.is_empty() && !own.eq_ignore_ascii_case("none"))
}

/// A device that names such a topic is away until it has said otherwise there.
pub fn is_available(own: &Component, payloads: &HashMap<String, String>) -> bool {
    let verdict = |entry: &Value| {
        let said =
            through(text_of(&entry["value_template"]), payloads.get(entry["topic"].as_str()?)?)?;
        Some(
            said.eq_ignore_ascii_case(
                &text_of(&entry["payload_available"]).unwrap_or("online".into()),
            ),
        )
    };
    let all: Vec<_> = availabilities(own).iter().map(verdict).collect();
    match own.config["availability_mode"].as_str() {
        _ if all.is_empty() => true,
        Some("any") => all.contains(&Some(true)),
        Some("all") => all.iter().all(|own| *own == Some(true)),
        _ => all.contains(&Some(true)) && !all.contains(&Some(false)),
    }
}

pub fn read(own: &Component, topic: &str, payload: &str, state: &mut State) {
    let value_of = |template: &str| through(own.text(template), payload);
    for (field, template) in READINGS.into_iter().filter(|(field, _)| own.config[field] == topic) {
        let number = |text: Option<String>| text?.parse::<f64>().ok().filter(|own| own.is_finite());
        let (text, scale) = (value_of(template), own.number_or("brightness_scale", 255.0));
        match (field, own.entity.kind, own.schema()) {
            ("state_topic", Kind::Light, "json") => {
                json_light(own, &serde_json::from_str(payload).unwrap_or_default(), state)
            }
            ("state_topic", Kind::Light, "template") => {
                let part = |template| own.text(template).and_then(|_| value_of(template));
                state.status =
                    part("state_template").map(|own| own.to_lowercase()).or(state.status.take());
                state.brightness = number(part("brightness_template"))
                    .map(|level| percent(level / 255.0))
                    .or(state.brightness);
                state.kelvin = number(part("color_temp_template"))
                    .map(|white| own.white(white) as u32)
                    .or(state.kelvin);
            }
            ("state_topic", kind, _) => {
                let text = own
                    .text("state_value_template")
                    .map_or(text, |_| value_of("state_value_template"));
                match number(text.clone())
                    .filter(|_| kind == Kind::Valve && own.config["reports_position"] == true)
                {
                    Some(position) => place(own, position, true, state),
                    None => {
                        state.status =
                            text.and_then(|text| status(own, &text, state)).or(state.status.take())
                    }
                }
            }
            ("brightness_state_topic", ..) => {
                state.brightness =
                    number(text).map(|level| percent(level / scale)).or(state.brightness)
            }
            ("color_temp_state_topic", ..) => number(text).into_iter().for_each(|white| {
                (state.kelvin, state.colour) = (Some(own.white(white) as u32), None)
            }),
            ("rgb_state_topic", ..) => {
                let colour = text.and_then(|text| serde_json::from_str(&format!("[{text}]")).ok());
                colour
                    .into_iter()
                    .for_each(|colour| (state.kelvin, state.colour) = (None, Some(colour)));
            }
            ("position_topic", ..) => number(text).into_iter().for_each(|position| {
                place(
                    own,
                    position,
                    own.text("state_topic").is_none() || state.status.is_none(),
                    state,
                )
            }),
            ("percentage_state_topic", ..) => {
                let (least, most) = (
                    own.number_or("speed_range_min", 1.0),
                    own.number_or("speed_range_max", 100.0),
                );
                state.speed = number(text)
                    .map(|speed| percent((speed - least + 1.0) / (most - least + 1.0)))
                    .or(state.speed);
            }
            ("mode_state_topic", ..) => state.status = text.or(state.status.take()),
            ("temperature_state_topic", ..) => state.target = number(text).or(state.target),
            ("current_temperature_topic", ..) => {
                state.temperature = number(text).or(state.temperature)
            }
            _ => state.humidity = number(text).or(state.humidity),
        }
    }
}

fn place(own: &Component, position: f64, sets_status: bool, state: &mut State) {
    let (closed, open) =
        (own.number_or("position_closed", 0.0), own.number_or("position_open", 100.0));
    state.position = Some(percent((position - closed) / (open - closed)));
    if sets_status {
        state.status = Some(if state.position == Some(0) { "closed" } else { "open" }.into());
    }
}

fn status(own: &Component, said: &str, state: &State) -> Option<String> {
    let names: &[&str] = match own.entity.kind {
        Kind::Light | Kind::Switch | Kind::Fan | Kind::BinarySensor => &["on", "off"],
        Kind::Cover | Kind::Valve => &["open", "opening", "closed", "closing", "stopped"],
        Kind::Lock => &["locked", "locking", "unlocked", "unlocking", "jammed", "open"],
        Kind::Vacuum => return text_of(&serde_json::from_str::<Value>(said).ok()?["state"]),
        _ => return Some(said.into()),
    };
    let is_said = |name: &&&str| {
        let payload = || own.text(&format!("payload_{name}")).filter(|_| names.len() == 2);
        own.text(&format!("state_{name}"))
            .or_else(payload)
            .unwrap_or(name.to_string())
            .eq_ignore_ascii_case(said)
    };
    Some(match *names.iter().find(is_said)? {
        "stopped"
            if state
                .position
                .map_or(state.is("closing") || state.is("closed"), |level| level == 0) =>
        {
            "closed".into()
        }
        "stopped" => "open".into(),
        name => name.into(),
    })
}

fn json_light(own: &Component, fields: &Value, state: &mut State) {
    state.status = fields["state"].as_str().map(str::to_lowercase).or(state.status.take());
    state.brightness = fields["brightness"]
        .as_f64()
        .map(|level| percent(level / own.number_or("brightness_scale", 255.0)))
        .or(state.brightness);
    let part = |name: &str| fields["color"][name].as_f64();
    let colour = || {
        let rgb = (|| Some([part("r")?, part("g")?, part("b")?].map(|own| own as u8)))();
        let hs = || {
            Some(colour::rgb(Color::from_hsva(
                part("h")? as f32,
                part("s")? as f32 / 100.0,
                1.0,
                1.0,
            )))
        };
        rgb.or_else(hs).or_else(|| Some(colour::from_xy(part("x")?, part("y")?)))
    };
    match (fields["color_mode"].as_str(), fields["color_temp"].as_f64(), colour()) {
        (Some("color_temp"), Some(white), _) | (None, Some(white), None) => {
            (state.kelvin, state.colour) = (Some(own.white(white) as u32), None)
        }
        (_, _, Some(colour)) => (state.kelvin, state.colour) = (None, Some(colour)),
        _ => {}
    }
}
