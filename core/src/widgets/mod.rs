//! The widgets that are pinned on the home page: one JSON file each.

mod tree;

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::path::PathBuf;

use lantern_config::Paths;
use lantern_config::data::PROMPTS;
use lantern_protocol::limits::WIDGET_BYTES;
use lantern_protocol::{Code, Problem};
use serde_json::json;
pub use tree::{Datum, Measure, Node, Size, TextStyle, Widget};

use crate::forgetting::remove;
use crate::text::one_line;
use crate::{Assistant, files, words};

/// By name.
pub(crate) fn all_files(paths: &Paths) -> BTreeMap<String, PathBuf> {
    let all = files::walk(&paths.widgets()).flatten().filter(|own| own.depth() == 1);
    all.filter_map(|own| {
        Some((own.file_name().to_str()?.strip_suffix(".json")?.into(), own.into_path()))
    })
    .collect()
}

/// A name is the same however it is spelled aloud.
pub(crate) fn file_of(paths: &Paths, name: &str) -> Result<PathBuf, Problem> {
    let (mut all, said) = (all_files(paths), words::words(name));
    let known = all
        .remove(name)
        .or_else(|| Some(all.into_iter().find(|own| words::words(&own.0) == said)?.1));
    let new = Some(said.join("-"))
        .filter(|new| (1..=100).contains(&new.len()) && !new.contains(['/', '\\', '.']));
    known.or(new.map(|new| paths.widgets().join(new + ".json"))).ok_or_else(|| {
        Problem::new(Code::BadRequest, "A widget's name is a few plain words; choose another.")
    })
}

fn missing(name: &str) -> Problem {
    Problem::new(Code::NotFound, format!("There is no widget called “{}”.", one_line(name, 80)))
}

impl Widget {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let invalid = |cause: &str| {
            Problem::new(
                Code::BadRequest,
                format!("The widget is not valid: {}.", one_line(cause, 300)),
            )
        };
        if text.len() > WIDGET_BYTES {
            return Err(invalid(&format!("it is over {} KiB", WIDGET_BYTES >> 10)));
        }
        let widget: Self =
            serde_json::from_str(text).map_err(|error| invalid(&error.to_string()))?;
        widget.flaw_in(&widget.root).map_or(Ok(()), |flaw| Err(invalid(flaw)))?;
        Ok(widget)
    }

    /// What could not be read back is not written.
    pub(crate) fn text(&self) -> Result<String, Problem> {
        let text = format!("{:#}\n", json!(self));
        Self::parse(&text).map(|_| text)
    }

    /// Asks a model for its data. The old values are left out, since they may have come from notes.
    pub(crate) fn question(&self) -> String {
        let kind = |datum: &Datum| match datum {
            Datum::Number(_) => "NUMBER",
            Datum::Text(_) => "\"TEXT\"",
            Datum::Series(_) => "[NUMBER, …]",
        };
        let fields: Vec<_> = self
            .data
            .iter()
            .map(|(name, datum)| format!("{}: {}", json!(name), kind(datum)))
            .collect();
        PROMPTS
            .widget
            .replace("{form}", &format!("{{{}}}", fields.join(", ")))
            .replace("{title}", &self.title)
    }
}

impl Assistant {
    /// By name. One whose file is broken says why.
    pub fn widgets(&self) -> Vec<(String, Result<Widget, Problem>)> {
        all_files(&self.paths).into_keys().map(|name| (name.clone(), self.widget(&name))).collect()
    }

    pub fn widget(&self, name: &str) -> Result<Widget, Problem> {
        Widget::parse(&files::read(&file_of(&self.paths, name)?)?.ok_or_else(|| missing(name))?)
    }

    pub fn remove_widget(&self, name: &str) -> Result<(), Problem> {
        remove(&all_files(&self.paths).remove(name).ok_or_else(|| missing(name))?)
    }

    /// Takes the JSON object in a model's answer. It can change values, and nothing else.
    pub(crate) fn refresh_widget(&self, name: &str, answer: &str) -> Result<(), Problem> {
        let unfit =
            || Problem::new(Code::ModelFailed, "The model gave no values that fit the widget.");
        let object = answer
            .rsplit("</think>")
            .next()
            .and_then(|own| own.get(own.find('{')?..=own.rfind('}')?));
        let values: BTreeMap<String, Datum> =
            object.and_then(|own| serde_json::from_str(own).ok()).ok_or_else(unfit)?;
        files::change(&self.paths, &file_of(&self.paths, name)?, |old| {
            let mut widget = Widget::parse(old.ok_or_else(|| missing(name))?)?;
            for (name, datum) in &mut widget.data {
                let new = values.get(name).filter(|new| discriminant(*new) == discriminant(datum));
                datum.clone_from(new.ok_or_else(unfit)?);
            }
            widget.text()
        })
    }
}
