//! Turns a written reply, as it arrives, into pieces that are fit to say.

mod boundary;
mod english;
mod markup;
mod rules;
#[cfg(test)]
mod tests;

use lantern_config::Language;
use lantern_config::data::ENGLISH;

const FENCES: [&str; 2] = ["```", "~~~"];
/// Some local models write their reasoning into the reply between these.
const REASONING: (&str, &str) = ("<think>", "</think>");

/// The `written` parts of all the pieces add up to the whole reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    pub written: String,
    /// Empty when there is nothing to say.
    pub spoken: String,
    /// The word that follows with no break, if this is only the start of a clause.
    pub next: Option<String>,
}

pub struct Script {
    language: Language,
    pending: String,
    /// What ends the code or reasoning that is being passed over.
    skipping_to: Option<String>,
    starts_line: bool,
    has_spoken: bool,
    /// The latest piece was a `lead`.
    is_in_clause: bool,
    has_mentioned_code: bool,
}

impl Script {
    pub fn new(language: &Language) -> Self {
        Self {
            language: language.clone(),
            pending: String::new(),
            skipping_to: None,
            starts_line: true,
            has_spoken: false,
            is_in_clause: false,
            has_mentioned_code: false,
        }
    }

    /// The pieces of a text that is already whole.
    pub fn of(text: &str, language: &Language) -> Vec<Piece> {
        let mut script = Self::new(language);
        let mut pieces = script.push(text);
        pieces.extend(script.finish());
        pieces
    }

    pub fn push(&mut self, text: &str) -> Vec<Piece> {
        self.pending.push_str(text);
        std::iter::from_fn(|| self.next_piece()).collect()
    }

    /// The words so far of a clause that is still being written, if they have this many letters.
    pub fn lead(&mut self, letters: usize) -> Option<Piece> {
        let (end, next) = boundary::within_clause(&self.pending, letters)?;
        let next = Some(next.into()).filter(|_| self.skipping_to.is_none())?;
        let piece = Piece { next: Some(next), ..self.take(end, true) };
        self.is_in_clause = true;
        Some(piece)
    }

    pub fn finish(&mut self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if !self.pending.is_empty() {
            pieces.push(self.take(self.pending.len(), self.skipping_to.is_none()));
        }
        if !self.has_spoken && self.language.is_english() {
            pieces.push(Piece {
                written: String::new(),
                spoken: ENGLISH.nothing_to_say.clone(),
                next: None,
            });
        }
        pieces
    }

    fn next_piece(&mut self) -> Option<Piece> {
        if let Some(close) = &self.skipping_to {
            let end = self.pending.find(close)? + close.len();
            self.skipping_to = None;
            return Some(self.take(end, false));
        }
        if self.pending.starts_with(REASONING.0) {
            self.skipping_to = Some(REASONING.1.into());
            return self.next_piece();
        }
        if let Some(fence) = FENCES.iter().find(|fence| self.pending.starts_with(*fence)) {
            // A longer fence may hold shorter ones.
            let length = self.pending.find(|c| !fence.contains(c))?;
            let mut piece = self.take(length, false);
            self.skipping_to = Some(piece.written.clone());
            if self.language.is_english() && !std::mem::replace(&mut self.has_mentioned_code, true)
            {
                piece.spoken = ENGLISH.code_block.clone();
                self.has_spoken = true;
            }
            return Some(piece);
        }
        let end = boundary::find(&self.pending, !self.has_spoken || self.is_in_clause)?;
        let mut piece = self.take(end, true);
        // Cut for breath, it must not fall as the end of a sentence does.
        if piece.written.ends_with(char::is_alphanumeric) && !piece.spoken.is_empty() {
            piece.spoken.push(',');
        }
        Some(piece)
    }

    fn take(&mut self, end: usize, aloud: bool) -> Piece {
        let written: String = self.pending.drain(..end).collect();
        let spoken = if aloud { self.say(&written) } else { String::new() };
        self.starts_line = written.ends_with('\n');
        self.has_spoken |= !spoken.is_empty();
        self.is_in_clause = false;
        Piece { written, spoken, next: None }
    }

    fn say(&self, written: &str) -> String {
        let mut text = markup::strip(written, self.starts_line, self.language.is_english());
        if self.language.is_english() {
            let month_first = self.language.writes_month_first();
            text = english::expand(&text, month_first);
        }
        markup::tidy(&text)
    }
}
