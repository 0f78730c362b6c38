//! What `lantern understand` shows.

use jiff::SignedDuration;
use serde::Serialize;
use serde_json::Value;

use super::{Setting, Slots, Understood, understand};
use crate::routines::{Schedule, Wish};

#[derive(Default, Serialize)]
pub struct Report {
    /// None if the model would be asked.
    pub intent: Option<&'static str>,
    pub slots: Slots,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// Local times. Empty if the time has passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
}

pub fn report(text: &str, setting: &Setting) -> Report {
    let Some(Understood { intent, tool, slots }) = understand(text, setting) else {
        return Report::default();
    };
    let (now, zone) = (setting.now.timestamp(), setting.now.time_zone());
    let schedule = match (tool, slots.get("seconds").and_then(Value::as_i64)) {
        ("start_timer", Some(seconds)) => Some(
            now.checked_add(SignedDuration::from_secs(seconds))
                .ok()
                .map(|at| Schedule::once(at, zone)),
        ),
        ("schedule", _) => {
            let wish =
                Wish::of_slots(slots.clone()).and_then(|wish| wish.spelled_out(setting).ok());
            wish.filter(|wish| wish.when.is_some()).map(|wish| wish.schedule(setting).ok())
        }
        _ => None,
    };
    let task = ["task", "command", "name"].iter().find_map(|name| slots.get(*name)?.as_str());
    let local = |at| zone.to_datetime(at).strftime("%FT%T").to_string();
    let next = schedule.as_ref().map(|schedule| {
        schedule.iter().flat_map(|own| own.after(now)).take(3).map(local).collect()
    });
    let task = next.as_ref().map(|_| task.unwrap_or_default().into());
    Report { intent: Some(intent), slots, task, next, schedule: schedule.flatten() }
}
