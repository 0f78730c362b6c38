//! Hears a passage with the user's names in mind, or listens in it for the wake word.

use std::path::PathBuf;

use lantern_config::data::ENGLISH;

use crate::recording::Passage;
use crate::sounds_like::{Likeness, SoundsLike};
use crate::whisper::{Transcript, Whisper};
use crate::{Error, bare_words};

/// Words this close in sound are the same.
const SAME: f32 = 0.15;
/// Words this close may be a mishearing, which a hint can put right.
const NEAR: f32 = 0.5;

pub struct Ear {
    whisper: Whisper,
    sounds: SoundsLike,
}

impl Ear {
    pub fn new(whisper: Whisper, espeak: PathBuf, language: String) -> Self {
        Self { whisper, sounds: SoundsLike::new(espeak, language) }
    }

    pub fn hear(
        &mut self,
        passage: &Passage,
        names: &[String],
        wanted: &dyn Fn() -> bool,
    ) -> Result<Transcript, Error> {
        let hint = hint(names);
        let hinted = self.whisper.transcribe(passage, &hint, wanted)?;
        let (hint, said) = (bare_words(&hint), bare_words(&hinted.text));
        if said.is_empty() || !said.iter().all(|word| hint.contains(word)) {
            return Ok(hinted);
        }
        // Given a noise, Whisper may write its hint. Without one it must hear something like it.
        let plain = self.whisper.transcribe(passage, "", wanted)?;
        let likeness = self.sounds.find(&hinted.text, &plain.text)?;
        Ok(if likeness.is_some_and(|own| own.distance <= NEAR) { hinted } else { plain })
    }

    /// If the phrase is said, what follows it, and true. Whatever came before it goes no further.
    pub fn wake(
        &mut self,
        passage: &Passage,
        phrase: &str,
        names: &[String],
        wanted: &dyn Fn() -> bool,
    ) -> Result<(Transcript, bool), Error> {
        let mut heard = self.whisper.transcribe(passage, "", wanted)?;
        let mut found = self.sounds.find(phrase, &heard.text)?.filter(|own| own.distance <= NEAR);
        let may_hold_names =
            |own: &Likeness| !names.is_empty() && !after(&heard.text, own).is_empty();
        if found.as_ref().is_some_and(|own| own.distance > SAME || may_hold_names(own)) {
            let hint = hint(&[names, &[phrase.into()]].concat());
            let hinted = self.whisper.transcribe(passage, &hint, wanted)?;
            if let Some(same) =
                self.sounds.find(phrase, &hinted.text)?.filter(|own| own.distance <= SAME)
            {
                (found, heard) = (Some(same), hinted);
            }
        }
        Ok(match found.filter(|own| own.distance <= SAME && !is_a_mention(&heard.text, own)) {
            Some(call) => (Transcript { text: after(&heard.text, &call), ..heard }, true),
            None => (heard, false),
        })
    }
}

fn hint(names: &[String]) -> String {
    let list = names.join(", ").replace(char::is_control, " ");
    if list.is_empty() { list } else { format!(" {list}.") }
}

/// "My computer is slow" is not said to it.
fn is_a_mention(text: &str, phrase: &Likeness) -> bool {
    let before = text.get(..phrase.place.start).unwrap_or_default().split_whitespace().next_back();
    before.is_some_and(|word| ENGLISH.determiners.contains(&word.to_lowercase()))
}

fn after(text: &str, phrase: &Likeness) -> String {
    let rest = text.get(phrase.place.end..).unwrap_or_default();
    let mut letters = rest.trim_start_matches(|c: char| !c.is_alphanumeric()).chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
