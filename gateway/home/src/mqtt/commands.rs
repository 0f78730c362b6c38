//! The messages that make a discovered device act.

use std::sync::LazyLock;

use lantern_protocol::house::{Action, Kind};
use serde_json::{Value, json};

use super::colour;
use super::discovery::{Component, render, text_of};

/// Topics, each with its payload.
type Messages = Vec<(String, String)>;

/// One of each action that a device here may have.
pub static EXAMPLES: LazyLock<Vec<Action>> = LazyLock::new(|| {
    use Action::*;
    let plain = [On, Off, Open, Close, Stop, Lock, Unlock, Disarm, Start, Pause, Dock, Activate];
    [
        Arm("away".into()),
        Brightness(50),
        Colour([255, 0, 0]),
        Kelvin(3_000),
        Position(50),
        Speed(50),
        Temperature(20.0),
        Mode("off".into()),
    ]
    .into_iter()
    .chain(plain)
    .collect()
});

pub fn can(component: &Component, action: &Action) -> bool {
    written(component, action).is_some()
}

pub fn messages(component: &Component, action: &Action) -> Result<Messages, String> {
    let is_fahrenheit = component.entity.unit.as_deref() == Some("°F");
    let (least, most) = if is_fahrenheit { (44.6, 95.0) } else { (7.0, 35.0) };
    let (least, most) =
        (component.number_or("min_temp", least), component.number_or("max_temp", most));
    match action {
        Action::Temperature(degrees) if !(least..=most).contains(degrees) => {
            Err(format!("it goes from {least} to {most} degrees"))
        }
        Action::Mode(mode) if !modes(component).contains(mode) => Err("it has no such mode".into()),
        _ => written(component, action).ok_or("it has no such command".into()),
    }
}

fn modes(own: &Component) -> Vec<String> {
    let usual = || ["auto", "off", "cool", "heat", "dry", "fan_only"].map(String::from).into();
    own.config["modes"]
        .as_array()
        .map_or_else(usual, |all| all.iter().filter_map(text_of).collect())
}

fn to(own: &Component, topic: &str, template: &str, variables: Value) -> Option<(String, String)> {
    let payload = own
        .text(template)
        .map_or_else(|| text_of(&variables["value"]), |template| render(&template, &variables));
    Some((own.text(topic).filter(|topic| !topic.is_empty())?, payload?))
}

/// For the fields that are named `{stem}_command_topic` and `{stem}_command_template`.
fn set(own: &Component, stem: &str, variables: Value) -> Option<(String, String)> {
    to(own, &format!("{stem}_command_topic"), &format!("{stem}_command_template"), variables)
}

/// A payload that is set to null is a command that the device lacks.
fn order(own: &Component, name: &str, default: &str) -> Option<(String, String)> {
    let payload =
        own.config.get(format!("payload_{name}")).map_or(Some(default.into()), text_of)?;
    to(own, "command_topic", "command_template", json!({ "value": payload, "action": payload }))
}

fn written(own: &Component, action: &Action) -> Option<Messages> {
    let value = |value: Value| json!({ "value": value });
    let placed = |level: u8| {
        let (closed, open) =
            (own.number_or("position_closed", 0.0), own.number_or("position_open", 100.0));
        json!({ "value": (closed + (open - closed) * f64::from(level) / 100.0).round() as i64, "position": level, "position_open": open, "position_closed": closed })
    };
    let by_position = |level| to(own, "command_topic", "command_template", placed(level));
    let message = match (own.entity.kind, action) {
        (Kind::Light, _) => return light(own, action),
        (Kind::Switch | Kind::Fan, Action::On) | (Kind::Scene, Action::Activate) => {
            order(own, "on", "ON")
        }
        (Kind::Switch | Kind::Fan, Action::Off) => order(own, "off", "OFF"),
        (Kind::Script, Action::Activate) => order(own, "press", "PRESS"),
        (Kind::Fan, Action::Speed(level)) => {
            let (least, most) =
                (own.number_or("speed_range_min", 1.0), own.number_or("speed_range_max", 100.0));
            let speed =
                (least - 1.0 + (most - least + 1.0) * f64::from(*level) / 100.0).ceil() as i64;
            return Some(vec![
                order(own, "on", "ON")?,
                set(own, "percentage", value(speed.into()))?,
            ]);
        }
        (Kind::Valve, Action::Open) if own.config["reports_position"] == true => by_position(100),
        (Kind::Valve, Action::Close) if own.config["reports_position"] == true => by_position(0),
        (Kind::Valve, Action::Position(level)) if own.config["reports_position"] == true => {
            by_position(*level)
        }
        (Kind::Cover | Kind::Valve, Action::Open) => order(own, "open", "OPEN"),
        (Kind::Cover | Kind::Valve, Action::Close) => order(own, "close", "CLOSE"),
        (Kind::Cover, Action::Stop) => order(own, "stop", "STOP"),
        (Kind::Cover, Action::Position(level)) => {
            to(own, "set_position_topic", "set_position_template", placed(*level))
        }
        (Kind::Lock, Action::Lock) => order(own, "lock", "LOCK"),
        (Kind::Lock, Action::Unlock) => order(own, "unlock", "UNLOCK"),
        (Kind::AlarmControlPanel, Action::Arm(mode)) => {
            order(own, &format!("arm_{mode}"), &format!("ARM_{}", mode.to_uppercase()))
        }
        (Kind::AlarmControlPanel, Action::Disarm) => order(own, "disarm", "DISARM"),
        (Kind::Vacuum, Action::Start) => order(own, "start", "start"),
        (Kind::Vacuum, Action::Pause) => order(own, "pause", "pause"),
        (Kind::Vacuum, Action::Stop) => order(own, "stop", "stop"),
        (Kind::Vacuum, Action::Dock) => order(own, "return_to_base", "return_to_base"),
        (Kind::Climate, Action::Temperature(degrees)) => {
            set(own, "temperature", value(json!(degrees)))
        }
        (Kind::Climate, Action::Mode(mode)) => set(own, "mode", value(json!(mode))),
        (Kind::Climate, Action::Off) => {
            set(own, "power", value(own.text_or("payload_off", "OFF").into()))
                .or_else(|| set(own, "mode", value("off".into())))
        }
        (Kind::Climate, Action::On) => {
            set(own, "power", value(own.text_or("payload_on", "ON").into())).or_else(|| {
                let mode = ["heat_cool", "heat", "cool", "auto"]
                    .into_iter()
                    .find(|mode| modes(own).iter().any(|own| own == mode))?;
                set(own, "mode", value(mode.into()))
            })
        }
        _ => None,
    };
    message.map(|message| vec![message])
}

fn light(own: &Component, action: &Action) -> Option<Messages> {
    let has_mode = |wanted: &str| {
        own.config["supported_color_modes"].as_array().is_some_and(|all| {
            all.iter().any(|mode| mode.as_str().is_some_and(|mode| mode.starts_with(wanted)))
        })
    };
    let scaled = |level: u8, scale: f64| (scale * f64::from(level) / 100.0).round().max(1.0) as i64;
    let scale = own.number_or("brightness_scale", 255.0);
    let white = |kelvin: u32| {
        let warmest = own.config["max_mireds"]
            .as_f64()
            .map_or(own.number_or("min_kelvin", 2_000.0), |mireds| 1e6 / mireds);
        let coolest = own.config["min_mireds"]
            .as_f64()
            .map_or(own.number_or("max_kelvin", 6_535.0), |mireds| 1e6 / mireds);
        own.white(f64::from(kelvin).max(warmest).min(coolest)) as i64
    };
    let mut fields = json!({ "state": if *action == Action::Off { "OFF" } else { "ON" } });
    match (own.schema(), action) {
        ("json", Action::On | Action::Off) => {}
        ("json", Action::Brightness(level))
            if own.config["brightness"] == true || (has_mode("") && !has_mode("onoff")) =>
        {
            fields["brightness"] = scaled(*level, scale).into()
        }
        ("json", Action::Kelvin(kelvin)) if has_mode("color_temp") => {
            fields["color_temp"] = white(*kelvin).into()
        }
        ("json", Action::Colour([red, green, blue])) if has_mode("rgb") => {
            fields["color"] = json!({ "r": red, "g": green, "b": blue });
            let whites: &[&str] = if has_mode("rgbww") {
                &["c", "w"]
            } else if has_mode("rgbw") {
                &["w"]
            } else {
                &[]
            };
            whites.iter().for_each(|name| fields["color"][name] = 0.into());
        }
        ("json", Action::Colour(rgb)) if has_mode("xy") => {
            fields["color"] = json!({ "x": colour::to_xy(*rgb)[0], "y": colour::to_xy(*rgb)[1] })
        }
        ("json", Action::Colour(rgb)) if has_mode("hs") => {
            let [hue, saturation, ..] = colour::of(*rgb).to_hsva();
            fields["color"] = json!({ "h": hue.round(), "s": (100.0 * saturation).round() });
        }
        ("template", _) => {
            let (template, variables) = match action {
                Action::Off => ("command_off_template", json!({ "state": "off" })),
                Action::On => ("command_on_template", json!({ "state": "on" })),
                Action::Brightness(level) if own.text("brightness_template").is_some() => (
                    "command_on_template",
                    json!({ "state": "on", "brightness": scaled(*level, 255.0) }),
                ),
                Action::Kelvin(kelvin) if own.text("color_temp_template").is_some() => {
                    ("command_on_template", json!({ "state": "on", "color_temp": white(*kelvin) }))
                }
                _ => return None,
            };
            return Some(vec![to(own, "command_topic", template, variables)?]);
        }
        ("default", Action::Off) => return Some(vec![order(own, "off", "OFF")?]),
        ("default", _) => {
            let setting = match action {
                Action::On if own.config["on_command_type"] == "brightness" => {
                    Some(set(own, "brightness", json!({ "value": scale as i64 }))?)
                }
                Action::On => None,
                Action::Brightness(level) => {
                    Some(set(own, "brightness", json!({ "value": scaled(*level, scale) }))?)
                }
                Action::Kelvin(kelvin) => {
                    Some(set(own, "color_temp", json!({ "value": white(*kelvin) }))?)
                }
                Action::Colour([red, green, blue]) => Some(set(
                    own,
                    "rgb",
                    json!({ "value": format!("{red},{green},{blue}"), "red": red, "green": green, "blue": blue }),
                )?),
                _ => return None,
            };
            let on = order(own, "on", "ON")?;
            return Some(match own.config["on_command_type"].as_str() {
                Some("brightness") => setting.into_iter().collect(),
                Some("first") => [on].into_iter().chain(setting).collect(),
                _ => setting.into_iter().chain([on]).collect(),
            });
        }
        _ => return None,
    }
    Some(vec![(own.text("command_topic")?, fields.to_string())])
}
