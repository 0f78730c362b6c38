//! What a routine does, read from the user's words and said back.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::script::Order;
use crate::text::pattern;
use crate::tools::{ACTIONS, HOME_CONTROL};
use crate::understanding::{Setting, by_rule, understand};
use crate::wording::{self, say};

static THEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[,.;]? (and )?then,? "));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// A question, whose answer is spoken.
    Prompt(String),
    /// Seconds.
    Delay(u32),
    /// A question. Unless the answer is yes, the flow ends here.
    Condition(String),
    Say(String),
    /// A command that the grammar understands.
    Action(String),
    /// A widget's name. Its data is refreshed, from the answer to the step before if that is a prompt.
    Widget(String),
}

/// The steps, and each command among them that Lantern cannot carry out. Those become reminders.
pub fn read(task: &str, setting: &Setting) -> (Vec<Step>, Vec<String>) {
    let (mut parts, mut start) = (Vec::new(), 0);
    for joint in THEN.find_iter(task) {
        let next =
            THEN.split(task.get(joint.end()..).unwrap_or_default()).next().unwrap_or_default();
        if by_rule("step", next, setting).is_some() {
            parts.extend(task.get(start..joint.start()));
            start = joint.end();
        }
    }
    let mut impossible = Vec::new();
    let step = |words: &str| {
        let slot = |rule: &str, name: &str| by_rule(rule, words, setting)?.remove(name);
        let text =
            |rule: &str| slot(rule, "text").as_ref().and_then(Value::as_str).map(String::from);
        if let Some(seconds) =
            slot("step_wait", "seconds").and_then(|own| own.as_u64()?.try_into().ok())
        {
            Step::Delay(seconds)
        } else if let Some(name) = text("step_widget") {
            Step::Widget(name)
        } else if action(words, setting).is_some() {
            Step::Action(words.into())
        } else if let Some(task) = text("step_remind") {
            Step::Say(say!(reminder_due, task = task))
        } else if let Some(text) = text("step_say") {
            Step::Say(text)
        } else if by_rule("step_act", words, setting).is_some() {
            impossible.push(words.into());
            Step::Say(say!(reminder_due, task = words))
        } else {
            Step::Prompt(words.into())
        }
    };
    (parts.into_iter().chain(task.get(start..)).map(step).collect(), impossible)
}

pub fn action(words: &str, setting: &Setting) -> Option<Order> {
    let understood = understand(words, setting).filter(|own| {
        ACTIONS.contains(&own.tool) && (own.tool != HOME_CONTROL || setting.house.is_connected)
    })?;
    Some(Order::new(understood.tool, understood.slots))
}

pub fn in_words(steps: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Prompt(words) | Step::Action(words) => words.trim_end_matches(['.', '?', '!']).into(),
        Step::Delay(seconds) => say!(step_delay, length = wording::length((*seconds).into())),
        Step::Condition(question) => say!(step_condition, question = question),
        Step::Say(text) => say!(step_say, text = text),
        Step::Widget(name) => say!(step_widget, name = name),
    };
    steps.iter().map(step).collect::<Vec<_>>().join(&say!(then))
}
