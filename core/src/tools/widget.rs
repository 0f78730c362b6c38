//! Proposing a widget for the home page.

use lantern_protocol::{Excerpt, Risk};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Entry, Job, Reach, Refusal, Scene, Tool, entry, quoted};
use crate::files;
use crate::widgets::{Widget, file_of};

pub fn tools() -> Vec<Entry> {
    vec![entry::<ProposeWidget>()]
}

/// Shows the user a widget, and pins it on their home page if they agree.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProposeWidget {
    /// A word or two. A routine refreshes its data with the task "update the NAME widget".
    name: String,
    /// {title, size: small|medium|large, data: {key: number, text or list of numbers}, root: node}.
    /// A node has a type: vstack, hstack {children}; text {text with {key}, style: body|title|figure|caption};
    /// gauge, ring {label, value, max}; chart {values, labels, line: bool}; image {path in kb/, alt};
    /// action {label, routine: its name}; spacer; divider. A value may be a key.
    widget: Map<String, Value>,
}

impl Tool for ProposeWidget {
    const NAME: &str = "propose_widget";
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::Proposes;

    fn prepare(self, scene: &Scene) -> Result<Job, Refusal> {
        let (paths, widget) =
            (scene.assistant.paths.clone(), Widget::parse(&Value::from(self.widget).to_string())?);
        let (path, text) = (file_of(&paths, &self.name)?, widget.text()?);
        let old = files::read(&path)?;
        let instead = if old.is_some() { ", in place of the one of that name" } else { "" };
        let intent = format!("pin the widget {} on your home page{instead}", quoted(&widget.title));
        let removes = old
            .iter()
            .map(|text| Excerpt { path: files::shown_name(&paths, &path), text: text.clone() })
            .collect();
        let work =
            move || files::replace(&paths, &path, old.as_deref(), text).map(|()| "Pinned.".into());
        Ok(Job { removes, ..Self::blocking_job(intent, work) })
    }
}
