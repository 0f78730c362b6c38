//! Announcements in Home Assistant's discovery format: of one entity, or of a device with several.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use lantern_core::house::guard;
use lantern_core::text::capitalised;
use lantern_protocol::house::{Ability, Entity, Kind};
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Map, Value};

use super::commands;

/// What a device's announcement gives to each of its components.
const SHARED: [&str; 9] = [
    "availability",
    "availability_mode",
    "availability_template",
    "availability_topic",
    "command_topic",
    "payload_available",
    "payload_not_available",
    "state_topic",
    "device",
];
/// A template comes from whoever can publish, so it must end.
const FUEL: u64 = 20_000;

static LONG_NAMES: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    toml::from_str(include_str!("abbreviations.toml")).expect("the tests read it")
});

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    // Home Assistant's take a default.
    let number = |value: &minijinja::Value| value.to_string().trim().parse::<f64>().ok();
    environment.add_filter(
        "float",
        move |value: minijinja::Value, default: Option<minijinja::Value>| {
            number(&value).map(Into::into).or(default).unwrap_or_default()
        },
    );
    environment.add_filter(
        "int",
        move |value: minijinja::Value, default: Option<minijinja::Value>| {
            number(&value).map(|own| (own as i64).into()).or(default).unwrap_or_default()
        },
    );
    environment
});

#[derive(Debug, PartialEq)]
pub struct Component {
    pub entity: Entity,
    pub config: Value,
}

impl Component {
    /// A payload may be written as a number or a boolean.
    pub fn text(&self, field: &str) -> Option<String> {
        text_of(&self.config[field])
    }

    pub fn text_or(&self, field: &str, default: &str) -> String {
        self.text(field).unwrap_or_else(|| default.into())
    }

    pub fn number_or(&self, field: &str, default: f64) -> f64 {
        self.text(field).and_then(|own| own.parse().ok()).unwrap_or(default)
    }

    pub fn schema(&self) -> &str {
        self.config["schema"]
            .as_str()
            .filter(|own| ["json", "template"].contains(own))
            .unwrap_or("default")
    }

    /// From kelvin to the light's own unit, or back.
    pub fn white(&self, value: f64) -> f64 {
        if self.config["color_temp_kelvin"] == true { value } else { 1e6 / value.max(1.0) }.round()
    }
}

pub fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// None if the template fails, as it does for a message that lacks its field.
pub fn render(template: &str, variables: &Value) -> Option<String> {
    TEMPLATES.render_str(template, Serde(variables)).ok().map(|text| text.trim().into())
}

/// None unless the topic is one for announcements. An empty payload removes what was there.
pub fn components(prefix: &str, topic: &str, payload: &str) -> Option<Vec<Arc<Component>>> {
    let path = topic.strip_prefix(prefix)?.strip_prefix('/')?.strip_suffix("/config")?;
    let platform = path.split_once('/')?.0;
    let config = expanded(
        serde_json::from_str(payload.trim_start_matches('\u{feff}')).unwrap_or_default(),
        None,
    );
    let of_device = |(name, own): (&String, &Value)| {
        let mut own = own.as_object()?.clone();
        for field in SHARED.into_iter().filter(|field| !config[*field].is_null()) {
            own.entry(field).or_insert_with(|| config[field].clone());
        }
        let platform = own.remove("platform")?;
        component(platform.as_str()?, &format!("{path}/{name}"), own.into())
    };
    Some(match config["components"].as_object().filter(|_| platform == "device") {
        Some(all) => all.iter().filter_map(of_device).collect(),
        None => component(platform, path, config.clone()).into_iter().collect(),
    })
}

/// With each short name in full, and the base topic in place of `~`.
fn expanded(value: Value, base: Option<&str>) -> Value {
    match value {
        Value::Array(all) => all.into_iter().map(|own| expanded(own, base)).collect(),
        Value::Object(mut fields) => {
            let own_base = fields.remove("~");
            let base = own_base.as_ref().and_then(Value::as_str).or(base);
            let field = |(name, value): (String, Value)| {
                let name = LONG_NAMES.get(&name).cloned().unwrap_or(name);
                let value = match (value, base.filter(|_| name.ends_with("topic"))) {
                    (Value::String(topic), Some(base))
                        if topic.starts_with('~') || topic.ends_with('~') =>
                    {
                        topic.replacen('~', base, 1).into()
                    }
                    // Its keys are the device's own names.
                    (Value::Object(all), _) if name == "components" => {
                        all.into_iter().map(|(id, own)| (id, expanded(own, base))).collect()
                    }
                    (value, _) => expanded(value, base),
                };
                (name, value)
            };
            fields.into_iter().map(field).collect::<Map<_, _>>().into()
        }
        other => other,
    }
}

/// A device's own settings and diagnostics are left out.
fn component(platform: &str, path: &str, config: Value) -> Option<Arc<Component>> {
    let is_worked = [
        "light",
        "switch",
        "fan",
        "cover",
        "valve",
        "lock",
        "climate",
        "vacuum",
        "alarm_control_panel",
        "scene",
        "button",
        "sensor",
        "binary_sensor",
    ]
    .contains(&platform);
    let is_primary = config.is_object()
        && config["entity_category"].as_str().is_none_or(str::is_empty)
        && config["enabled_by_default"] != false;
    let kind = Kind::of_domain(platform).filter(|_| is_worked && is_primary)?;
    let (text, device) = (
        |value: &Value| value.as_str().filter(|own| !own.is_empty()).map(String::from),
        &config["device"],
    );
    let class = text(&config["device_class"]);
    // With a null name it is the device itself, and with none it is named for its class.
    let own_name = config
        .get("name")
        .map_or_else(|| class.as_ref().map(|class| capitalised(&class.replace('_', " "))), text);
    let name = match (text(&device["name"]), own_name) {
        (Some(device), Some(own)) if !own.to_lowercase().starts_with(&device.to_lowercase()) => {
            format!("{device} {own}")
        }
        (device, own) => {
            own.or(device).unwrap_or_else(|| path.rsplit('/').next().unwrap_or_default().into())
        }
    };
    let entity = Entity {
        id: format!(
            "mqtt:{platform}.{}",
            text(&config["unique_id"]).unwrap_or_else(|| path.into())
        ),
        name: name.replace('_', " "),
        aliases: text(&config["name"])
            .filter(|own| own.contains(' ') && *own != name)
            .into_iter()
            .collect(),
        kind,
        class,
        room: text(&device["suggested_area"]),
        unit: text(&config["unit_of_measurement"])
            .or(text(&config["temperature_unit"]).map(|unit| format!("°{unit}"))),
        ..Entity::default()
    };
    let mut component = Component { entity, config };
    component.entity.can = commands::EXAMPLES
        .iter()
        .filter(|action| commands::can(&component, action))
        .map(|action| action.ability())
        .collect();
    let mut can = std::mem::take(&mut component.entity.can);
    guard::drop_pulses(&mut can, |action| commands::messages(&component, &action));
    component.entity.can = can;
    let is_idle = component.entity.can.is_empty() && super::states::topics(&component).is_empty();
    // Nothing shows what a button does.
    component.entity.guarded =
        kind == Kind::Script && component.entity.can.contains(&Ability::Activate);
    (!is_idle).then(|| Arc::new(component))
}
