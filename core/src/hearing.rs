//! What Lantern listens for: its wake word, and the names that the user is likely to say.

use std::sync::LazyLock;

use lantern_config::data::PHRASES;
use lantern_protocol::limits::WAKE_PHRASE_CHARS;
use lantern_protocol::{Code, Problem, Scopes, WakeWord};
use regex::Regex;

use crate::persona::Persona;
use crate::store::Key;
use crate::text::{one_line, pattern};
use crate::wording::say;
use crate::{Assistant, words};

/// Whisper reads each name before every utterance, so only so many are worth their time.
const NAMES: usize = 16;

/// Capitals that the start of a sentence does not account for.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"\p{Lu}\p{Ll}[\p{L}-]*";
    pattern(&format!(r"[\p{{L}}\d,:]\** \**({word}(?: {word})*)"))
});

pub(crate) fn default_wake_word() -> WakeWord {
    WakeWord { on: false, phrase: PHRASES.wake_word.clone() }
}

pub fn wake_phrase(written: &str) -> Result<String, Problem> {
    let letters = written.chars().filter(|c| c.is_alphabetic()).count();
    let flaw = match written {
        _ if written.chars().count() > WAKE_PHRASE_CHARS => {
            format!("is over {WAKE_PHRASE_CHARS} characters long")
        }
        _ if letters < 2 => "has fewer than two letters".into(),
        _ if words::asks_for_silence(written) || words::verdict(written).is_some() => {
            "means something else to Lantern".into()
        }
        _ => return Ok(one_line(written, WAKE_PHRASE_CHARS)),
    };
    Err(Problem::new(
        Code::BadRequest,
        format!("That wake word {flaw}; choose a name, such as “Hey Jarvis”."),
    ))
}

impl Assistant {
    /// Gives the sentence that says what it means. Turning it off closes every microphone.
    pub fn set_wake_word(&self, on: bool, phrase: Option<&str>) -> Result<String, Problem> {
        let old = || Ok(self.controls.wake_word().borrow().phrase.clone());
        let wake_word = WakeWord { on, phrase: phrase.map_or_else(old, wake_phrase)? };
        self.store.write(|ledger| ledger.set_state(Key::WakeWord, &wake_word))?;
        let sentence = if on { say!(wake_on, phrase = wake_word.phrase) } else { say!(wake_off) };
        self.controls.wake_word.send_replace(wake_word);
        Ok(sentence)
    }

    /// Leaves it on or off, and closes no microphone.
    pub fn rename_wake_word(&self, phrase: String) -> Result<(), Problem> {
        let wake_word = WakeWord { on: self.controls.wake_word().borrow().on, phrase };
        self.store.write(|ledger| ledger.set_state(Key::WakeWord, &wake_word))?;
        self.controls.wake_word.send_if_modified(|own| std::mem::replace(own, wake_word).on);
        Ok(())
    }

    /// From the settings, then from `USER.md`, which a guest must not find in a transcript, then from the home.
    pub fn names(&self, scopes: &Scopes) -> Vec<String> {
        let persona = Persona::read(&self.paths).ok().filter(|_| !scopes.are_a_guests());
        let about_user = persona.unwrap_or_default().about_user();
        let found = NAME.captures_iter(&about_user).map(|found| found[1].to_owned());
        let mut names = Vec::new();
        for name in self
            .settings
            .hearing
            .names
            .iter()
            .cloned()
            .chain(found)
            .chain(self.house.plan().rare_words.iter().take(NAMES).cloned())
        {
            if names.len() < NAMES && !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}
