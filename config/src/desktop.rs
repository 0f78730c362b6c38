//! What `desktop.toml` knows of apps and their titles.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

const SEPARATORS: [&str; 7] = [" - ", " – ", " — ", " | ", " · ", " • ", " / "];

#[derive(Deserialize)]
pub struct Desktop {
    pub private_apps: Vec<String>,
    pub private_titles: Vec<String>,
    pub private_new_tab: Vec<String>,
    pub ordinary_new_tab: Vec<String>,
    pub lock_screens: Vec<String>,
    pub calls: Vec<String>,
    browsers: Vec<String>,
    pub sure_endings: Vec<String>,
    pub sites: Vec<String>,
    pub apps: Vec<String>,
    pub aliases: BTreeMap<String, Vec<String>>,
    pub notes: Notes,
}

#[derive(Deserialize)]
pub struct Notes {
    pub wayland: String,
    pub no_permission: String,
    pub no_picture: String,
    pub unsure_browser: String,
    pub bad_settings: String,
    pub excluded: String,
    pub no_window: String,
    pub looking: String,
}

pub static DESKTOP: LazyLock<Desktop> =
    LazyLock::new(|| crate::data::parse(include_str!("../data/desktop.toml")));

pub fn is_browser(app: &str) -> bool {
    let mut words = app.split(|c: char| !c.is_alphanumeric());
    words.any(|word| DESKTOP.browsers.iter().any(|own| own.eq_ignore_ascii_case(word)))
}

/// What comes before the last separator, and after it: "Inbox - Mail" gives `Inbox` and `Mail`.
pub fn split_last(title: &str) -> Option<(&str, &str)> {
    let splits = SEPARATORS.iter().filter_map(|separator| title.rsplit_once(separator));
    splits.min_by_key(|(_, last)| last.len())
}
