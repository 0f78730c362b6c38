//! Text as an editor saved it: with any kind of line ending, and perhaps a byte order mark.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

pub const MARK: char = '\u{feff}';
const COMPARING: Duration = Duration::from_secs(1);

static LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+").expect("the pattern is valid"));

pub fn plain(saved: &str) -> String {
    let text = saved.trim_start_matches(MARK);
    // Looking for one character is many times faster than replacing two.
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}

/// The new text, in which each line that was there before keeps its own ending.
pub fn in_style_of(saved: &str, new: &str) -> String {
    let (old, mark) = match saved.strip_prefix(MARK) {
        Some(old) => (old, MARK.to_string()),
        None => (saved, String::new()),
    };
    if !old.contains('\r') {
        return mark + new;
    }
    let (plain_old, new) = (plain(old), plain(new));
    let [kept, before, after] = [old, &plain_old, &new]
        .map(|text| LINE.find_iter(text).map(|line| line.as_str()).collect::<Vec<_>>());
    let uses = |ending: &&str| kept.iter().filter(|line| ending_of(line) == *ending).count();
    let usual = ["\r", "\n", "\r\n"].into_iter().max_by_key(uses).unwrap_or("\n");
    let deadline = Some(Instant::now() + COMPARING);
    let changes = capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline);
    changes.iter().fold(mark, |text, change| match change.as_tag_tuple() {
        (DiffTag::Equal, lines, _) => text + &kept[lines].concat(),
        (_, _, lines) => text + &after[lines].concat().replace('\n', usual),
    })
}

fn ending_of(line: &str) -> &str {
    line.trim_start_matches(|c| c != '\r' && c != '\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_that_were_edited_change() {
        for (saved, new, expected) in [
            ("a\nb", "a\nc\n", "a\nc\n"),
            ("\u{feff}a\r\nb\r\n", "a\nc\nb\n", "\u{feff}a\r\nc\r\nb\r\n"),
            ("a\r\nb\nc\r\nd\re\r\nf", "x\nb\nc\nd\ny\nf", "x\r\nb\nc\r\nd\ry\r\nf"),
            ("a\rb\r", "a\nb\nc\n", "a\rb\rc\r"),
        ] {
            assert_eq!(in_style_of(saved, new), expected);
            assert_eq!(in_style_of(saved, &plain(saved)), saved);
        }
    }
}
