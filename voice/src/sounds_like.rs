//! How alike words sound, by espeak-ng's phonemes.

use std::ops::Range;
use std::path::PathBuf;

use strsim::generic_levenshtein;

use crate::Error;
use crate::espeak::Espeak;

/// Sounds that are easily taken for each other.
const KINDS: [&str; 8] =
    ["aæɐɑɒʌəɚɜeɛiɪɨᵻoɔuʊyøœ", "pb", "tdɾʔ", "kgɡ", "fvθð", "szʃʒ", "mnŋ", "ɹrʁl"];

pub struct SoundsLike {
    program: PathBuf,
    language: String,
    /// Started when it is first needed.
    espeak: Option<Espeak>,
}

pub struct Likeness {
    /// The bytes of the text that are most like the phrase.
    pub place: Range<usize>,
    /// The share of the phrase's sounds that differ.
    pub distance: f32,
}

impl SoundsLike {
    pub fn new(program: PathBuf, language: String) -> Self {
        Self { program, language, espeak: None }
    }

    /// The first of the runs of words in `text` that sound most like `phrase`.
    pub fn find(&mut self, phrase: &str, text: &str) -> Result<Option<Likeness>, Error> {
        let (wanted, words) = (self.sounds(phrase)?, words(text));
        let sounds =
            words.iter().map(|word| self.sounds(text.get(word.clone()).unwrap_or_default()));
        let sounds = sounds.collect::<Result<Vec<_>, _>>()?;
        // One word may be heard as two.
        let longest = phrase.split_whitespace().count() + 1;
        let runs = (0..words.len()).flat_map(|first| {
            (first..words.len().min(first + longest)).map(move |last| (first, last))
        });
        let likeness = |(first, last): (usize, usize)| Likeness {
            place: words[first].start..words[last].end,
            distance: distance(&wanted, &sounds[first..=last].concat()),
        };
        Ok(runs.map(likeness).min_by(|a, b| a.distance.total_cmp(&b.distance)))
    }

    fn sounds(&mut self, text: &str) -> Result<Vec<char>, Error> {
        let espeak =
            self.espeak.take().map_or_else(|| Espeak::start(&self.program, &self.language), Ok)?;
        // In capitals a word might be spelled out.
        let phonemes = self.espeak.insert(espeak).phonemes(&text.to_lowercase())?;
        Ok(phonemes.chars().filter(|c| c.is_alphabetic() && !"ˈˌː".contains(*c)).collect())
    }
}

fn words(text: &str) -> Vec<Range<usize>> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"'’".contains(c));
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    words
        .filter(|word| !word.is_empty())
        .map(|word| start(word)..start(word) + word.len())
        .collect()
}

/// A sound of the same kind counts as half a difference.
fn distance(wanted: &Vec<char>, heard: &Vec<char>) -> f32 {
    let kind = |sound: &char| {
        KINDS
            .iter()
            .find(|kind| kind.contains(*sound))
            .and_then(|kind| kind.chars().next())
            .unwrap_or(*sound)
    };
    let [wanted_kinds, heard_kinds] =
        [wanted, heard].map(|all| Vec::from_iter(all.iter().map(kind)));
    let edits =
        generic_levenshtein(wanted, heard) + generic_levenshtein(&wanted_kinds, &heard_kinds);
    edits as f32 / (2 * wanted.len().max(1)) as f32
}
