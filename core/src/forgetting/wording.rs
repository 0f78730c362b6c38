//! Whether a text says what is to be forgotten.

use std::collections::HashSet;

use lantern_protocol::{Code, Problem};

use crate::check_message;
use crate::memory::passages;
use crate::memory::rank::terms;
use crate::memory::sources::REPLY_MARK;
use crate::text::visible;

/// Matches a text that holds each of the telling words, in any order and any case.
pub struct Wording {
    terms: Vec<String>,
}

impl Wording {
    pub fn new(text: &str) -> Result<Self, Problem> {
        check_message(text)?;
        let message = "Those words are in almost everything; give a telling word or two.";
        let terms = Some(terms(text)).filter(|terms| !terms.is_empty());
        Ok(Self { terms: terms.ok_or_else(|| Problem::new(Code::BadRequest, message))? })
    }

    pub fn matches(&self, text: &str) -> bool {
        let text = visible(text).to_lowercase().replace('’', "'");
        let holds = |part: &str| {
            // Scripts with spaces match whole words only.
            let joins = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{2e80}');
            text.match_indices(part).any(|(at, _)| {
                let (before, after) = (
                    text.get(..at).unwrap_or_default(),
                    text.get(at + part.len()..).unwrap_or_default(),
                );
                let edges = [
                    (before.chars().next_back(), part.chars().next()),
                    (part.chars().next_back(), after.chars().next()),
                ];
                !edges.into_iter().any(|(left, right)| joins(left) && joins(right))
            })
        };
        self.terms.iter().all(|term| holds(term))
    }
}

/// Whether one of two like texts has every telling word of the other. A different figure or name
/// makes it another fact.
pub fn says_the_same(one: &str, other: &str) -> bool {
    let stems = |text: &str| -> HashSet<String> {
        let stem = |term: &String| match term.chars().all(char::is_alphabetic) {
            true => term.trim_end_matches('s').chars().take(5).collect(),
            false => term.clone(),
        };
        terms(passages::bare(text.trim_start_matches(REPLY_MARK))).iter().map(stem).collect()
    };
    let (one, other) = (stems(one), stems(other));
    !one.is_empty() && !other.is_empty() && (one.is_subset(&other) || other.is_subset(&one))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_like_sentence_with_another_figure_or_person_is_another_fact() {
        assert!(says_the_same(
            "Your locker code is 4417.",
            "- 2027-01-01: My gym locker code is 4417"
        ));
        assert!(!says_the_same("My locker code is 4471.", "My locker code is 4417."));
        assert!(!says_the_same(
            "My sister's birthday is in May.",
            "My brother's birthday is in May."
        ));
    }

    #[test]
    fn a_name_that_is_also_a_common_word_counts() {
        for text in ["Will's phone number", "the phone number of Will"] {
            let wording = Wording::new(text).unwrap();
            assert!(
                wording.matches("Will's phone number is 1.")
                    && !wording.matches("Ana's phone number is 2.")
            );
        }
    }
}
