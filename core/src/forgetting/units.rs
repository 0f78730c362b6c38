//! The pieces of a file that are forgotten whole.

use lantern_config::data::PHRASES;
use lantern_protocol::Excerpt;

use crate::memory::passages::{self, Passage};
use crate::words::words;

/// A line as short as this was ended on purpose, and not wrapped.
const SHORT_LINE: usize = 50;

pub struct Lost {
    /// The same words under another heading are about something else.
    pub heading: String,
    pub excerpt: Excerpt,
    /// Set if only the one that begins at this byte is meant.
    pub start: Option<usize>,
}

/// Passages, with one that is kept a fact to a line cut into its lines.
pub fn split(text: &str) -> Vec<Passage<'_>> {
    let mut units = Vec::new();
    for Passage { range, block, heading, .. } in passages::split_all(text) {
        let part = |range| text.get(range).unwrap_or_default();
        let (mut start, mut end) = (range.start, range.start);
        for line in part(range.clone()).split_inclusive('\n') {
            end += line.len();

            if end == range.end
                || (is_closed(line.trim_end())
                    && part(end..range.end).starts_with(char::is_uppercase))
            {
                let range = start..end - usize::from(end < range.end);
                units.push(Passage {
                    text: part(range.clone()).trim(),
                    range,
                    block: block.clone(),
                    heading,
                });
                start = end;
            }
        }
    }
    units
}

fn is_closed(line: &str) -> bool {
    let runs_on = line.ends_with([':', ','])
        || words(line).last().is_some_and(|word| PHRASES.stop_words.contains(word));
    line.ends_with(['.', '!', '?']) || (line.len() < SHORT_LINE && !runs_on)
}

/// Every other byte stays as it is.
pub fn without(text: &str, lost: &[Lost]) -> String {
    let mut kept = text.to_owned();
    let is_lost = |unit: &&Passage| {
        lost.iter().any(|own| {
            own.excerpt.text == unit.text
                && own.heading == unit.heading
                && own.start.is_none_or(|start| start == unit.range.start)
        })
    };
    for unit in split(text).iter().rev().filter(is_lost) {
        let mut range = unit.range.clone();
        let (before, after) = (
            kept.get(..range.start).unwrap_or_default(),
            kept.get(range.end..).unwrap_or_default(),
        );
        let (rest_of_line, _) = after.split_once('\n').unwrap_or((after, ""));
        if (before.is_empty() || before.ends_with('\n')) && rest_of_line.trim().is_empty() {
            let stands_apart =
                (before.is_empty() || before.ends_with("\n\n")) && after.starts_with("\n\n");
            range.end += after.len().min(rest_of_line.len() + 1) + usize::from(stands_apart);
        }
        kept.replace_range(range, "");
    }
    kept
}
