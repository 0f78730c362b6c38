//! The words for what is in a home, and the sentences about it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use lantern_protocol::house::Kind;
use serde::Deserialize;

use crate::data::{Intent, Rules, parse};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HouseWords {
    pub ignored: Vec<String>,
    pub all: Vec<String>,
    pub everywhere: Vec<String>,
    pub here: Vec<String>,
    pub pronouns: Vec<String>,
    pub choices: Vec<String>,
    pub never_in_names: Vec<String>,
    pub common: Vec<String>,
    pub ways_in: Vec<String>,
    pub opens: Vec<String>,
    pub garage: String,
    pub not_ways_in: Vec<String>,
    pub sorts: Vec<Sort>,
    pub conditions: Vec<Condition>,
    pub statuses: BTreeMap<String, String>,
    pub units: BTreeMap<String, String>,
    /// To be done, and done.
    pub actions: BTreeMap<String, [String; 2]>,
    pub digits: BTreeMap<String, u8>,
}

/// "Lights", "garage door": a word for devices that is no one's name.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sort {
    pub words: Vec<String>,
    pub whole: Vec<Kind>,
    pub part: Vec<Kind>,
    pub classes: Vec<String>,
    pub also_named: Vec<String>,
    pub needs_name: bool,
    pub is_all: bool,
}

/// "Open", "playing": what a device may be.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    pub said: Vec<String>,
    pub kinds: Vec<Kind>,
    pub is: Vec<String>,
    pub detector: Option<String>,
    pub classes: Vec<String>,
}

pub static WORDS: LazyLock<HouseWords> =
    LazyLock::new(|| parse(include_str!("../data/house.toml")));

#[derive(Deserialize)]
pub struct HouseSentences {
    pub rules: Rules,
    pub intent: Vec<Intent>,
}

pub static SENTENCES: LazyLock<HouseSentences> =
    LazyLock::new(|| parse(include_str!("../data/house_grammar.toml")));
