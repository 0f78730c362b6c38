//! The style sheets and scripts, which are inside the program.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../assets/", $name)))),*] };
}

pub const STYLES: &[(&str, &str)] = &files![
    "base.css",
    "frame.css",
    "parts.css",
    "prose.css",
    "chat.css",
    "editor.css",
    "charts.css",
    "house.css"
];
const OTHERS: &[(&str, &str)] = &files![
    "actions.js",
    "api.js",
    "approvals.js",
    "capture.js",
    "chat.js",
    "completion.js",
    "dom.js",
    "editor.js",
    "flow.js",
    "formatting.js",
    "icon.svg",
    "list.js",
    "live.js",
    "main.js",
    "palette.js",
    "saving.js",
    "sound.js",
    "talk.js",
];

static SHEET: LazyLock<String> = LazyLock::new(|| STYLES.iter().map(|style| style.1).collect());

/// It changes with any of the files, so that a browser may keep them for good.
pub fn address(name: &str) -> String {
    static VERSION: LazyLock<u64> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        (STYLES, OTHERS).hash(&mut hasher);
        hasher.finish()
    });
    format!("/ui/assets/{:x}/{name}", *VERSION)
}

/// Its content type, and its text.
pub fn asset(name: &str) -> Option<(&'static str, &'static str)> {
    if name == "all.css" {
        return Some(("text/css; charset=utf-8", &SHEET));
    }
    let kind =
        if name.ends_with(".svg") { "image/svg+xml" } else { "text/javascript; charset=utf-8" };
    OTHERS.iter().find(|own| own.0 == name).map(|own| (kind, own.1))
}
