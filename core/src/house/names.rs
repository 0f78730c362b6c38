//! Names as words, and words that were misheard.

use std::collections::HashSet;
use std::sync::LazyLock;

use lantern_config::house::WORDS;
use rphonetic::{Encoder, Metaphone};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::understanding::plain_words;

/// Too many words sound like a shorter one.
const SHORTEST_MISHEARD: usize = 4;

static COMMON: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let sorts = WORDS.sorts.iter().flat_map(|sort| &sort.words);
    let states = WORDS.conditions.iter().flat_map(|own| &own.said);
    WORDS
        .common
        .iter()
        .chain(sorts)
        .chain(states)
        .chain(&WORDS.never_in_names)
        .flat_map(|own| singulars(&words(own)))
        .collect()
});

/// The telling words, in lower case, with no accents, and with numbers in figures.
pub fn words(text: &str) -> Vec<String> {
    let mut words = plain_words(
        &text.replace('&', " and ").nfkd().filter(|c| !is_combining_mark(*c)).collect::<String>(),
    );
    words.retain(|word| !WORDS.ignored.contains(word));
    words
}

pub fn singular(word: &str) -> &str {
    let without = |end| word.strip_suffix(end).filter(|stem: &&str| stem.len() > 1);
    let hissing = without("es")
        .filter(|stem| stem.ends_with("ch") || stem.ends_with("sh") || stem.ends_with('x'));
    hissing.or(without("s").filter(|stem| !stem.ends_with('s'))).unwrap_or(word)
}

pub fn singulars(words: &[String]) -> Vec<String> {
    words.iter().map(|word| singular(word).into()).collect()
}

/// The same however it is spaced, except that "1 12" is not "11 2".
pub fn key(words: &[String]) -> String {
    let figure =
        |word: &String| if word.starts_with(|c: char| c.is_ascii_digit()) { "#" } else { "" };
    words.iter().flat_map(|word| [figure(word), word]).collect()
}

pub fn is_common(word: &str) -> bool {
    COMMON.contains(singular(word))
}

/// It stands beside a name, as "all" does.
fn is_spare(word: &str) -> bool {
    let phrases = WORDS
        .all
        .iter()
        .chain(&WORDS.everywhere)
        .chain(&WORDS.here)
        .chain(&WORDS.pronouns)
        .chain(&WORDS.choices);
    word.len() < SHORTEST_MISHEARD
        || word == "ones"
        || phrases.flat_map(|own| own.split(' ')).any(|own| own == word)
}

/// At the end of a word, t, k and p are barely sounded.
fn differs_in_last_stop(a: &str, b: &str) -> bool {
    let stem = |sound| str::strip_suffix(sound, ['T', 'K', 'P']);
    stem(a).is_some() && stem(a) == stem(b)
}

/// The words of a house's names, each with how it sounds.
#[derive(Default)]
pub struct Vocabulary {
    known: HashSet<String>,
    sounds: Vec<(String, String)>,
}

fn sound_of(word: &str) -> Option<String> {
    let is_plain =
        word.len() >= SHORTEST_MISHEARD && word.bytes().all(|byte| byte.is_ascii_lowercase());
    is_plain.then(|| Metaphone::new(None).encode(word))
}

impl Vocabulary {
    pub fn add(&mut self, word: &str) {
        if !self.known.contains(word) {
            self.known.insert(word.into());
            self.sounds.extend(sound_of(word).map(|sound| (word.into(), sound)));
        }
    }

    pub fn knows(&self, word: &str) -> bool {
        self.known.contains(singular(word))
    }

    /// With each unknown word, or two together, put right. None if nothing was.
    pub fn corrected(&self, said: &[String]) -> Option<Vec<String>> {
        let is_strange = |word: &str| !self.knows(word) && !is_common(word);
        let (mut words, mut rest) = (Vec::new(), said);
        while let Some(word) = rest.first() {
            let pair = rest.get(..2).filter(|pair| pair.iter().any(|own| is_strange(own)));
            // A short word must not simply vanish into its neighbour, as in "lamp B".
            let joined = pair.and_then(|pair| {
                self.nearest(&pair.concat())
                    .filter(|found| !pair.iter().any(|own| singular(own) == singular(found)))
            });
            let alone =
                Some(word).filter(|word| is_strange(word)).and_then(|word| self.nearest(word));
            rest = &rest[1 + usize::from(joined.is_some())..];
            // No name has it, so the rest need not be tried.
            let found = joined
                .or(alone)
                .or_else(|| (!is_strange(word) || is_spare(word)).then(|| word.clone()))?;
            words.push(found);
        }
        (words != said).then_some(words)
    }

    /// None unless one word is nearer than all the others.
    fn nearest(&self, heard: &str) -> Option<String> {
        let word = singular(heard);
        let sound = sound_of(word)?;
        let distance = |(own, own_sound): &(String, String)| {
            let allowed = match (*own_sound == sound, own.as_bytes()[0] == word.as_bytes()[0]) {
                (true, _) => own.len().min(word.len()) / 2,
                (false, true)
                    if own.get(..2) == word.get(..2)
                        && own.len().max(word.len()) <= 5
                        && differs_in_last_stop(own_sound, &sound) =>
                {
                    3
                }
                (false, true) => 1 + own.len() / 9,
                (false, false) => own.len() / 7,
            };
            (own.len().abs_diff(word.len()) <= allowed && allowed > 0)
                .then(|| strsim::levenshtein(own, word))
                .filter(|edits| *edits <= allowed)
        };
        let mut near: Vec<_> =
            self.sounds.iter().filter_map(|own| Some((distance(own)?, &own.0))).collect();
        near.sort_unstable();
        let (best, rest) = near.split_first()?;
        let plural = if word == heard { "" } else { "s" };
        rest.first().is_none_or(|next| next.0 > best.0).then(|| format!("{}{plural}", best.1))
    }
}
