//! Moves the old lines of a session log in `context.md` to the daily logs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::Date;
use lantern_config::Paths;
use lantern_protocol::Problem;
use regex::Regex;

use crate::files;
use crate::memory::recent;
use crate::text::pattern;

const KEPT_DAYS: i32 = 7;

static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(#{1,6})\s+(.*)"));
static IS_LOG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(log|sessions)\b"));
static DATED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+]\s+)?[\[*]*(\d{4}-\d\d-\d\d)"));

pub fn prune(paths: &Paths, context: &Path, today: Date) -> Result<(), Problem> {
    let Some(text) = files::read(context)? else { return Ok(()) };
    let (kept, moved) = divide(&text, today.saturating_sub(KEPT_DAYS.days()));
    if moved.is_empty() {
        return Ok(());
    }
    files::refuse_if_open(context)?;
    // Copied before they are cut, and copied only once, so a failure in between loses nothing.
    for (day, lines) in moved {
        let log = files::inside(paths, &paths.memory(), format!("daily/{day}.md").as_ref())?;
        files::change(paths, &log, |old| {
            let old = old.unwrap_or_default();
            Ok(if old.contains(lines.trim_end()) { old.into() } else { files::joined(old, &lines) })
        })?;
    }
    files::replace(paths, context, Some(&text), kept)
}

/// What stays, and by day the entries from before `first`, each with its indented lines.
fn divide(text: &str, first: Date) -> (String, BTreeMap<Date, String>) {
    let (mut kept, mut moved) = (String::new(), BTreeMap::<Date, String>::new());
    let (mut log_level, mut day, mut at) = (None, None, 0);
    let rewritten = recent::section(text).unwrap_or_default();
    for line in text.split_inclusive('\n') {
        if let Some(heading) = HEADING.captures(line) {
            let level = heading[1].len();
            log_level = log_level
                .filter(|own| level > *own)
                .or(IS_LOG.is_match(&heading[2]).then_some(level));
        }
        if !line.starts_with([' ', '\t']) {
            let date = DATED.captures(line).and_then(|found| found[1].parse().ok());
            day = date
                .filter(|date| *date < first && log_level.is_some() && !rewritten.contains(&at));
        }
        day.map_or(&mut kept, |day| moved.entry(day).or_default()).push_str(line);
        at += line.len();
    }
    (kept, moved)
}
