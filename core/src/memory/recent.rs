//! Keeps a list of the latest conversations in `context.md`. It is made from the store, with no
//! model, so a deleted conversation leaves it for certain.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::Timestamp;
use lantern_protocol::Problem;
use regex::Regex;

use crate::store::Thread;
use crate::text::{one_line, pattern};
use crate::{Assistant, ThreadId, files};

const BEGIN: &str = "<!-- Lantern rewrites from here -->";
const END: &str = "<!-- to here -->";
const HEADING: &str = "## Recent conversations";
const THREADS: u32 = 8;

/// Where the list is. It repeats conversations, so it is not indexed.
pub fn section(text: &str) -> Option<Range<usize>> {
    static HALF_MARKED: LazyLock<Regex> = LazyLock::new(|| {
        let list = format!(r"{HEADING}\n\n(?:- .*: began with “.*\n)*");
        pattern(&format!("{BEGIN}\n{list}|{list}{END}"))
    });
    let marked = text
        .rfind(BEGIN)
        .and_then(|start| Some(start..start + text.get(start..)?.find(END)? + END.len()));
    // The user may have deleted one of the marks.
    marked.or_else(|| {
        text.contains(HEADING).then(|| HALF_MARKED.find(text))?.map(|found| found.range())
    })
}

pub fn refresh(assistant: &Assistant) -> Result<(), Problem> {
    let paths = &assistant.paths;
    files::change(paths, &files::inside(paths, &paths.memory(), "context.md".as_ref())?, |old| {
        let mut threads = assistant.store.threads(None, THREADS)?;
        threads.retain(|thread| !ThreadId::is_a_guests(&thread.id));
        let lines =
            threads.iter().map(|thread| line(assistant, thread)).collect::<Result<String, _>>()?;
        let list = format!("{BEGIN}\n{HEADING}\n\n{lines}{END}");
        let mut text = old.unwrap_or_default().to_owned();
        match section(&text) {
            Some(range) => text.replace_range(range, &list),
            None => text = files::joined(&text, &format!("\n{list}")),
        }
        Ok(text)
    })
}

fn line(assistant: &Assistant, thread: &Thread) -> Result<String, Problem> {
    let zone = assistant.clock.now().time_zone().clone();
    let at = zone.to_datetime(thread.updated_at.parse().unwrap_or(Timestamp::UNIX_EPOCH));
    let mut line = format!("- {}: began with “{}”", at.strftime("%F %H:%M"), thread.title);
    let id = ThreadId::named_or_new(Some(thread.id.clone()))?;
    if let [last, _] = &assistant.store.turns(Some(&id), None, 2)?[..] {
        line += &format!("; last said “{}”", one_line(&last.said, 160));
    }
    if !thread.summary.is_empty() {
        line += &format!(". So far: {}", one_line(&thread.summary, 400));
    }
    Ok(line.replace('<', "&lt;") + "\n")
}
