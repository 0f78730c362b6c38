//! Cleaning and cutting text.

use std::sync::LazyLock;

use regex::Regex;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

/// Shorter "keys" are stand-ins such as "ollama", and ordinary words.
const SHORTEST_KEY: usize = 12;

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Drops characters that a model can read and a person cannot. A lone joiner or selector stays,
/// since Persian and emoji need them.
pub fn visible(text: &str) -> String {
    static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[\p{Cf}\u{e0000}-\u{e01ef}--[\u{200c}\u{200d}]]|[\u{200c}\u{200d}\u{fe00}-\u{fe0f}]{3,}",
        )
    });
    HIDDEN.replace_all(text, "").into()
}

pub fn without_keys(text: &str, keys: &[SecretString]) -> String {
    let keys = keys.iter().map(ExposeSecret::expose_secret).filter(|key| key.len() >= SHORTEST_KEY);
    keys.fold(text.into(), |text, key| text.replace(key, "[a key]"))
}

/// At most `characters` of it, ending in "…" if it was cut.
pub fn clipped(text: &str, characters: usize) -> String {
    match text.chars().nth(characters) {
        Some(_) => text.chars().take(characters.saturating_sub(1)).chain(['…']).collect(),
        None => text.into(),
    }
}

pub fn one_line(text: &str, characters: usize) -> String {
    clipped(&text.split_whitespace().collect::<Vec<_>>().join(" "), characters)
}

/// "1 note", "2 notes".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Tells a text again without keeping it.
pub fn fingerprint(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |print, byte| print << 8 | u64::from(*byte))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
