//! The part of `config.toml` that a section offers, as a form.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use lantern_core::Assistant;
use maud::{Markup, html};
use serde::Deserialize;
use toml::Value;

use crate::parts::{capitalised, options};
use crate::{Shown, Window};

const RULES: &str = "tools.rules.";

static FIELDS: LazyLock<BTreeMap<String, Vec<Field>>> =
    LazyLock::new(|| toml::from_str(include_str!("fields.toml")).expect("the tests read it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Field {
    name: String,
    label: String,
    #[serde(default)]
    help: String,
    /// Its type is the field's. An empty text or list stands for none.
    default: Value,
    #[serde(default)]
    choices: Vec<String>,
}

pub fn is_offered(assistant: &Assistant, name: &str) -> bool {
    let is_tool = |tool: &str| assistant.tools_for_models().iter().any(|own| own.0 == tool);
    FIELDS.values().flatten().any(|field| field.name == name)
        || name.strip_prefix(RULES).is_some_and(is_tool)
}

fn rules(assistant: &Assistant) -> Vec<Field> {
    let rule = |(tool, purpose): (&str, &str)| Field {
        name: format!("{RULES}{tool}"),
        label: capitalised(&tool.replace('_', " ")),
        help: purpose.split_inclusive(['.', ':']).next().unwrap_or_default().replace(':', "."),
        default: "".into(),
        choices: ["allow", "ask", "deny"].map(Into::into).into(),
    };
    assistant.tools_for_models().into_iter().map(rule).collect()
}

pub fn section(window: &Window, name: &str) -> Shown {
    let Some(fields) = FIELDS.get(name) else { return Ok(html! {}) };
    let file = toml::from_str(&window.config.text()?).map(Value::Table).ok();
    let rules = if name == "permissions" { rules(window.assistant) } else { Vec::new() };
    Ok(html! {
        form.card.entries #form data-send="PATCH /settings" data-changed data-say="Saved" {
            @for field in fields.iter().chain(&rules) {
                @let saved = file.as_ref().and_then(|file| field.name.split('.').try_fold(file, |table, name| table.get(name)));
                div.field {
                    div { label for=(field.name) { (field.label) } small id={ (field.name) "-help" } { (field.help) } }
                    (control(field, saved))
                }
            }
            div.row.save { button.primary { "Save" } small { "An empty field takes its default." } }
        }
    })
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(Value::is_str) => {
            items.iter().map(text_of).collect::<Vec<_>>().join("\n")
        }
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn control(Field { name, default, choices, .. }: &Field, saved: Option<&Value>) -> Markup {
    let (value, usual, help) =
        (saved.map(text_of).unwrap_or_default(), text_of(default), format!("{name}-help"));
    let unset = if usual.is_empty() { "Default".into() } else { format!("Default ({usual})") };
    html! {
        @match default {
            _ if !choices.is_empty() => select id=(name) name=(name) aria-describedby=(help) {
                (options([("", &*unset)].into_iter().chain(choices.iter().map(|own| (&**own, &**own))), &value))
            }
            Value::Boolean(_) => { input id=(name) name=(name) aria-describedby=(help) type="checkbox" checked[saved.unwrap_or(default).as_bool() == Some(true)]; }
            Value::Array(items) if items.is_empty() => textarea id=(name) name=(name) aria-describedby=(help) data-as="lines" rows="2" placeholder="One on each line" { (value) }
            _ => {
                @let kind = match default { Value::Array(_) => Some("numbers"), Value::String(_) => None, _ => Some("number") };
                input id=(name) name=(name) aria-describedby=(help) data-as=[kind] autocomplete="off" value=(value) placeholder=(usual);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use lantern_config::Settings;

    use super::*;

    #[test]
    fn each_field_is_a_setting_and_shows_its_true_default() {
        for Field { name, default, choices, .. } in FIELDS.values().flatten() {
            let read = |value: &Value| {
                toml::from_str::<Settings>(&format!("{name} = {value}"))
                    .map_err(|error| error.to_string())
            };
            match read(default) {
                result if text_of(default).is_empty() => assert!(
                    !result.err().is_some_and(|own| own.contains("unknown field")),
                    "{name}"
                ),
                result => assert_eq!(result, Ok(Settings::default()), "{name}"),
            }
            assert!(choices.iter().all(|own| read(&own.as_str().into()).is_ok()), "{name}");
        }
    }
}
