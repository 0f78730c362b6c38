//! A sentence as a row of words, with its punctuation and numbers beside it.

use std::ops::Range;

use lantern_config::data::SENTENCES;

use super::numbers::{self, Form, Number};

/// A set of places between words: bit 0 is before the first.
pub type Places = u128;

pub const MOST_WORDS: usize = Places::BITS as usize - 1;
const MOST_BYTES: usize = 2_000;
const SILENT: &str = ".,;:!?…-–—\"'‘’“”()";

pub struct Word {
    /// In lower case.
    pub text: String,
    bytes: Range<usize>,
    follows_filler: bool,
}

pub struct Sentence<'a> {
    text: &'a str,
    pub words: Vec<Word>,
    pub numbers: Vec<Number>,
}

impl<'a> Sentence<'a> {
    /// None if it is too long to be a command.
    pub fn new(text: &'a str) -> Option<Self> {
        let (mut words, mut follows_filler) = (Vec::new(), false);
        for bytes in pieces(Some(text).filter(|text| text.len() <= MOST_BYTES)?) {
            let word = text.get(bytes.clone())?.to_lowercase();
            // In a pattern, the sign stands for an ordinal.
            let word = if word == "%" { "percent".into() } else { word };
            let is_filler = SENTENCES.fillers.contains(&word);
            words.extend((!is_filler).then_some(Word { text: word, bytes, follows_filler }));
            follows_filler = is_filler;
        }
        (words.len() <= MOST_WORDS).then(|| Self { text, numbers: numbers::find(&words), words })
    }

    pub fn end(&self) -> Places {
        1 << self.words.len()
    }

    /// What is written between this word and the one before.
    pub fn gap(&self, place: usize) -> &str {
        let start = place.checked_sub(1).map_or(0, |before| self.words[before].bytes.end);
        let end = self.words.get(place).map_or(self.text.len(), |word| word.bytes.start);
        self.text.get(start..end).unwrap_or_default()
    }

    /// These words as they were written, without any "um".
    pub fn written(&self, places: Range<usize>) -> String {
        let mut text = String::new();
        for place in places.clone() {
            let word = &self.words[place];
            if place > places.start {
                text += if word.follows_filler { " " } else { self.gap(place) };
            }
            text += self.text.get(word.bytes.clone()).unwrap_or_default();
        }
        for (opens, closes) in [('(', ')'), ('“', '”'), ('"', '"')] {
            let marks = text.matches([opens, closes]).count();
            if marks % 2 == 1 && self.gap(places.end).contains(closes) {
                text.push(closes);
            } else if marks % 2 == 1 && self.gap(places.start).contains(opens) {
                text.insert(0, opens);
            }
        }
        text
    }
}

/// Runs of letters, runs of digits, and each sign that means something.
pub fn pieces(text: &str) -> Vec<Range<usize>> {
    let (mut pieces, mut before) = (Vec::<Range<usize>>::new(), ' ');
    let mut characters = text.char_indices().peekable();
    while let Some((at, own)) = characters.next() {
        let leads_figure = characters.peek().is_some_and(|(_, next)| next.is_ascii_digit());
        let is_in_figure = leads_figure
            && (before.is_ascii_digit() && ".,:-".contains(own)
                || before == ' ' && ".-".contains(own));
        let joins = own.is_alphabetic() && before.is_alphabetic()
            || own.is_ascii_digit() && before.is_ascii_digit();
        let end = at + own.len_utf8();
        match pieces.last_mut() {
            Some(last) if joins => last.end = end,
            _ if own.is_whitespace()
                || own == '\u{feff}'
                || (SILENT.contains(own) && !is_in_figure) => {}
            _ => pieces.push(at..end),
        }
        before = own;
    }
    pieces
}

/// In lower case, with no signs, and with each number as one word of figures.
pub fn plain_words(text: &str) -> Vec<String> {
    let Some(Sentence { words, numbers, .. }) = Sentence::new(text) else { return Vec::new() };
    let (mut plain, mut place) = (Vec::new(), 0);
    while let Some(Word { text, .. }) = words.get(place) {
        let number =
            numbers.iter().filter(|own| own.places.start == place).max_by_key(|own| own.places.end);
        // Figures keep their leading zeros.
        let is_written =
            |own: &&Number| own.places.len() == 1 && text.starts_with(|c: char| c.is_ascii_digit());
        match number.filter(|own| !is_written(own)) {
            Some(own) => plain.push(format!(
                "{}{}",
                own.value,
                if own.form == Form::Ordinal { "th" } else { "" }
            )),
            None => plain.extend(text.starts_with(char::is_alphanumeric).then(|| text.clone())),
        }
        place = number.map_or(place + 1, |own| own.places.end);
    }
    plain
}
