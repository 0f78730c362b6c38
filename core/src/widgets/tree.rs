//! What a widget's file holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Widget {
    pub title: String,
    #[serde(default)]
    pub size: Size,
    pub root: Node,
    /// What a routine may refresh.
    #[serde(default)]
    pub data: BTreeMap<String, Datum>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    #[default]
    Small,
    Medium,
    Large,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number, a text or a list of numbers")]
pub enum Datum {
    Number(f64),
    /// In a node, the name of one in `data`.
    Text(String),
    Series(Vec<f64>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Node {
    Vstack {
        children: Vec<Node>,
    },
    Hstack {
        children: Vec<Node>,
    },
    Text {
        text: String,
        #[serde(default)]
        style: TextStyle,
    },
    Gauge(Measure),
    Ring(Measure),
    Chart {
        values: Datum,
        #[serde(default)]
        labels: Vec<String>,
        #[serde(default)]
        line: bool,
    },
    /// From among the notes.
    Image {
        path: String,
        alt: String,
    },
    /// Runs the routine of that name or ID.
    Action {
        label: String,
        routine: String,
    },
    Spacer,
    Divider,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    pub label: String,
    pub value: Datum,
    /// 100 by default.
    pub max: Option<Datum>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextStyle {
    #[default]
    Body,
    Title,
    Figure,
    Caption,
}

impl Node {
    fn words(&self) -> String {
        match self {
            Self::Vstack { children } | Self::Hstack { children } => {
                children.iter().map(|child| child.words() + "\n").collect()
            }
            Self::Text { text, .. }
            | Self::Image { alt: text, .. }
            | Self::Action { label: text, .. } => text.clone(),
            Self::Gauge(measure) | Self::Ring(measure) => measure.label.clone(),
            Self::Chart { labels, .. } => labels.join(" "),
            Self::Spacer | Self::Divider => String::new(),
        }
    }
}

impl Widget {
    pub fn number(&self, datum: &Datum) -> Option<f64> {
        if let Datum::Number(number) = self.looked_up(datum)? { Some(*number) } else { None }
    }

    pub fn series<'a>(&'a self, datum: &'a Datum) -> Option<&'a [f64]> {
        if let Datum::Series(series) = self.looked_up(datum)? { Some(series) } else { None }
    }

    /// With its value in place of each `{name}`.
    pub fn filled(&self, text: &str) -> String {
        let piece = |piece: &str| {
            let (name, rest) = piece.split_once('}')?;
            Some(match self.data.get(name)? {
                Datum::Number(number) => format!("{number}{rest}"),
                Datum::Text(text) => format!("{text}{rest}"),
                Datum::Series(_) => return None,
            })
        };
        let mut pieces = text.split('{');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |all, own| all + &piece(own).unwrap_or_else(|| format!("{{{own}")))
    }

    /// All that it says, without the names of its parts.
    pub(crate) fn words(&self) -> String {
        let texts = self.data.keys().map(|name| self.filled(&format!("{name} {{{name}}}\n")));
        format!("{}\n{}\n{}", self.title, self.root.words(), texts.collect::<String>())
    }

    fn looked_up<'a>(&'a self, datum: &'a Datum) -> Option<&'a Datum> {
        match datum {
            Datum::Text(name) => self.data.get(name.trim_matches(['{', '}'])),
            given => Some(given),
        }
    }

    /// Why that node could not be shown.
    pub(super) fn flaw_in(&self, node: &Node) -> Option<&'static str> {
        match node {
            Node::Vstack { children } | Node::Hstack { children } => {
                children.iter().find_map(|child| self.flaw_in(child))
            }
            Node::Gauge(Measure { value, max, .. }) | Node::Ring(Measure { value, max, .. }) => {
                let is_lacking = max.iter().chain([value]).any(|own| self.number(own).is_none());
                is_lacking.then_some("a value or a max is a number, or the name of one in data")
            }
            Node::Chart { values, .. } if self.series(values).is_none() => {
                Some("a chart's values are a list of numbers, or the name of one in data")
            }
            Node::Image { path, .. } if !path.starts_with("kb/") => {
                Some("an image's path begins with kb/")
            }
            _ => None,
        }
    }
}
