//! Cuts Markdown into passages: a paragraph, a heading, a list item or a table row each.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::recent;
use crate::activity::log;
use crate::text::{one_line, pattern};

/// Bytes. A longer paragraph is cut at a sentence.
const LONGEST: usize = 700;

static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#{1,6}\s+"));
static LONE_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:---|\+\+\+|<!--.*-->)\s*$"));
static ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[-*+]\s|\d{1,3}[.)]\s|\|)"));
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[.!?]["”)]?\s+|[。！？\n]"#));
/// A list's mark, a remembered fact's date, and Markdown's emphasis before a label.
static LEAD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[-*+]\s+)?(?:\[[ xX]\]\s+)?(?:\d{4}-\d\d-\d\d:\s+)?"));
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[*_]*(\p{L}[^:.!?\n*]{0,30})[*_]*:[*_]*\s"));

pub struct Passage<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
    /// The paragraph that it is all or part of.
    pub block: Range<usize>,
    /// The nearest heading above it.
    pub heading: &'a str,
}

/// What is worth finding: no comment, no activity, and not the list that Lantern rewrites.
pub fn split(text: &str) -> Vec<Passage<'_>> {
    let generated = recent::section(text).unwrap_or_default();
    let is_comment = |whole: &str| {
        whole.starts_with("<!--") && whole.find("-->").is_some_and(|at| at + 3 == whole.len())
    };
    let mut passages = split_all(text);
    passages.retain(|own| {
        !generated.contains(&own.range.start)
            && !text
                .get(own.block.clone())
                .is_some_and(|whole| is_comment(whole) || log::is_entry(whole))
    });
    passages
}

pub fn split_all(text: &str) -> Vec<Passage<'_>> {
    let part = |range: &Range<usize>| text.get(range.clone()).unwrap_or_default();
    let (mut passages, mut heading) = (Vec::new(), "");
    for block in blocks(text) {
        let whole = part(&block);
        if !whole.contains(char::is_alphanumeric) {
            continue;
        }
        let own_heading = HEADING.find(whole).and_then(|marks| whole.get(marks.end()..));
        let (mut start, above) = (block.start, if own_heading.is_some() { "" } else { heading });
        heading = own_heading.unwrap_or(heading);
        while start < block.end {
            let range = start..start + first_piece(part(&(start..block.end)));
            start = range.end;
            passages.push(Passage {
                text: part(&range).trim(),
                range,
                block: block.clone(),
                heading: above,
            });
        }
    }
    passages
}

fn blocks(text: &str) -> Vec<Range<usize>> {
    let (mut blocks, mut start, mut is_open) = (Vec::<Range<usize>>::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let (end, is_blank) = (start + line.trim_end().len(), line.trim().is_empty());
        let stands_alone =
            HEADING.is_match(line) || LONE_LINE.is_match(line) || log::is_entry(line);
        match blocks.last_mut() {
            _ if is_blank => {}
            Some(block) if is_open && !stands_alone && !ITEM.is_match(line) => block.end = end,
            _ => blocks.push(start..end),
        }
        is_open = !is_blank && !stands_alone;
        start += line.len();
    }
    blocks
}

fn first_piece(text: &str) -> usize {
    // The rest of an entry would no longer be known for one.
    if text.len() <= LONGEST || log::is_entry(text) {
        return text.len();
    }
    let head = text.get(..text.floor_char_boundary(LONGEST)).unwrap_or_default();
    let sentence = SENTENCE_END.find_iter(head).last().map(|end| end.end());
    let word = head.rfind(' ').map(|space| space + 1);
    sentence.into_iter().chain(word).find(|&end| end > LONGEST / 3).unwrap_or(head.len())
}

/// Whether it begins as a list's item or a table's row does.
pub fn is_item(text: &str) -> bool {
    ITEM.is_match(text)
}

/// At most `characters` of it, from the sentence that holds the most of these terms.
pub fn best_part(text: &str, terms: &[String], characters: usize) -> String {
    let starts = [0].into_iter().chain(SENTENCE_END.find_iter(text).map(|end| end.end()));
    let parts: Vec<String> =
        starts.map(|start| one_line(text.get(start..).unwrap_or_default(), characters)).collect();
    let fit = |part: &&String| {
        let lower = part.to_lowercase();
        (terms.iter().filter(|term| lower.contains(*term)).count(), !part.ends_with('…'))
    };
    parts.iter().rev().max_by_key(fit).cloned().unwrap_or_default()
}

pub fn with_topic(topic: &str, text: &str) -> String {
    if topic.is_empty() { text.into() } else { format!("{topic}: {text}") }
}

/// Without its list mark or date.
pub fn bare(text: &str) -> &str {
    text.get(LEAD.find(text).map_or(0, |lead| lead.end())..).unwrap_or(text)
}

/// Who speaks it, or what it defines: the "Ana" of "Ana: hello".
pub fn label(text: &str) -> &str {
    let label = LABEL.captures(bare(text)).and_then(|found| found.get(1));
    label
        .map(|label| label.as_str())
        .filter(|label| label.split(' ').count() <= 3)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_paragraph_item_and_heading_is_a_passage() {
        let text =
            "<!-- hint -->\n\n# Trip\nWe go\nby train.\n\n- one\n  more\n- **Ana:** two\n\n---\n";
        let found: Vec<_> =
            split(text).iter().map(|p| (p.text, p.heading, label(p.text))).collect();
        assert_eq!(
            found,
            [
                ("# Trip", "", ""),
                ("We go\nby train.", "Trip", ""),
                ("- one\n  more", "Trip", ""),
                ("- **Ana:** two", "Trip", "Ana")
            ]
        );
    }

    #[test]
    fn the_part_of_a_passage_that_is_kept_is_the_part_that_was_asked_for() {
        let text = format!("{}The gate code is 4417.", "We walked on. ".repeat(30));
        assert!(best_part(&text, &["gate".into()], 100).ends_with("4417."));
        assert_eq!(best_part("One. Two.", &["two".into()], 100), "One. Two.");
    }

    #[test]
    fn a_long_paragraph_in_any_script_is_cut_with_nothing_lost() {
        for unit in ["A short sentence. ", "word ", "没有空格的文字", "x"] {
            let text = unit.repeat(900).trim().to_owned();
            let pieces = split(&text);
            assert!(pieces.len() > 1 && pieces.iter().all(|piece| piece.text.len() <= LONGEST));
            assert!(pieces.iter().flat_map(|piece| piece.range.clone()).eq(0..text.len()));
        }
    }
}
