//! Where a piece of prose can end.

use lantern_config::data::ENGLISH;

use super::{FENCES, REASONING};

/// Past this many bytes a comma will do, and past the next any space.
const LONG: usize = 120;
const TOO_LONG: usize = 300;
/// Words before a first piece may end at a conjunction.
const BREATH: usize = 7;

/// The end of the first piece of `text`, if enough has arrived to know it. The `first` piece of a
/// reply ends at a clause, to be heard sooner; the rest are whole sentences, which sound better.
pub fn find(text: &str, first: bool) -> Option<usize> {
    let (mut in_code, mut in_link) = (false, false);
    for (at, character) in text.char_indices() {
        let (before, after) = text.split_at(at);
        if at > 0 && FENCES.iter().chain([&REASONING.0]).any(|start| after.starts_with(start)) {
            return Some(at);
        }
        let end = at + character.len_utf8();
        match character {
            '\n' => return Some(end),
            '`' => in_code = !in_code,
            '[' => in_link = true,
            ']' if !after.starts_with("](") => in_link = false,
            ')' => in_link = false,
            _ if (in_code || in_link) && at < 2 * TOO_LONG => {}
            '。' | '！' | '？' | '।' => return Some(end),
            '，' | '、' if first || at > LONG => return Some(end),
            ' ' if at > TOO_LONG || ends_piece(before, after.trim_start(), first) => {
                return Some(at);
            }
            // Some scripts have no spaces. A long run of ASCII is an address, and stays whole.
            _ if at > 2 * TOO_LONG && !character.is_ascii() => return Some(at),
            _ => {}
        }
    }
    None
}

/// The last space between two plain words with at least `letters` before it, and the word after it.
/// How figures and markup are said depends on what follows, so nothing is cut beside them.
pub fn within_clause(text: &str, letters: usize) -> Option<(usize, &str)> {
    let is_plain = |word: &str| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|c| c.is_alphabetic() || "'’".contains(c))
    };
    let text = text.split(['`', '[', '(', '<']).next()?;
    text.rmatch_indices(' ').find_map(|(at, _)| {
        let (before, after) = text.split_at(at);
        let next = after.split(' ').nth(1)?.trim_end_matches([',', '.', '?', '!']);
        let is_long = before.chars().filter(|c| c.is_alphanumeric()).count() >= letters;
        (is_long && is_plain(before.rsplit(' ').next()?) && is_plain(next)).then_some((at, next))
    })
}

fn ends_piece(before: &str, after: &str, first: bool) -> bool {
    let closed = before.trim_end_matches(['"', '\'', '”', '’', ')', '*', '_']);
    let word =
        closed.rsplit(' ').next().unwrap_or_default().trim_start_matches(['"', '“', '(', '*']);
    let mut characters = word.chars().rev();
    match (characters.next(), characters.next()) {
        (Some('!' | '?' | '…' | '؟'), _) => true,
        (Some('.'), _) => {
            after.chars().next().is_some_and(|next| ends_sentence(closed, word, next))
        }
        // The comma of "May 2, 2027".
        (Some(','), Some('0'..='9')) => false,
        (Some(',' | ';' | ':' | '—'), _) => first || before.len() > LONG,
        _ => {
            let next_word = after.split_once(' ').map(|(word, _)| word);
            first
                && next_word
                    .is_some_and(|word| ENGLISH.conjunctions.iter().any(|known| known == word))
                && before.split_whitespace().count() >= BREATH
                && !word.ends_with(|c: char| c.is_ascii_digit())
        }
    }
}

fn ends_sentence(before: &str, word: &str, next: char) -> bool {
    let stem = word.trim_end_matches('.');
    let is_title = ENGLISH.leading_abbreviations.iter().any(|(written, _)| written == word);
    let is_initials =
        stem.split('.').all(|part| part.len() == 1 && part.chars().all(char::is_uppercase));
    let numbers_a_list = before.trim_start() == word && stem.chars().all(|c| c.is_ascii_digit());
    let may_be_shortened = stem.len() <= 5;
    let goes_on = next.is_lowercase() || next.is_ascii_digit();
    !(is_title || is_initials || numbers_a_list || (may_be_shortened && goes_on))
}
