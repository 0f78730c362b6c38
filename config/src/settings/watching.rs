//! What is watched, and how often Lantern may speak of it.

use std::num::NonZeroU32;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watching {
    /// Any part of a name or a title, where `*` stands for any text.
    pub exclude_apps: Vec<String>,
    pub exclude_titles: Vec<String>,
    /// Whether a browser's window counts as ordinary unless its title says that it is private.
    pub trust_browsers: bool,
    pub stills: bool,
    pub idle_seconds: NonZeroU32,
    pub suggestions_a_day: u32,
    pub cooldown_minutes: u32,
    /// From the first hour up to the second, which may be in the next day.
    #[serde(deserialize_with = "hours")]
    pub quiet_hours: (i8, i8),
}

impl Default for Watching {
    fn default() -> Self {
        Self {
            exclude_apps: Vec::new(),
            exclude_titles: Vec::new(),
            trust_browsers: false,
            stills: true,
            idle_seconds: super::at_least_one(300),
            suggestions_a_day: 2,
            cooldown_minutes: 120,
            quiet_hours: (22, 8),
        }
    }
}

fn hours<'a, D: Deserializer<'a>>(from: D) -> Result<(i8, i8), D::Error> {
    match Deserialize::deserialize(from)? {
        hours @ (0..=24, 0..=24) => Ok(hours),
        _ => Err(D::Error::custom("expected two hours from 0 to 24")),
    }
}
