//! The tokens that the search treats specially.

use whisper_rs::WhisperContext;

use super::transcript::NOTE_OPENERS;
use crate::Error;

const CLOSERS: [&str; 6] = [".", "?", "!", "。", "؟", "।"];

/// Words come before `end`, and timestamps from `first_time` on.
pub struct Vocabulary {
    pub opening: Vec<usize>,
    pub end: usize,
    pub no_speech: usize,
    pub first_time: usize,
    pub note_openers: Vec<usize>,
    /// The marks that end a sentence.
    pub closers: Vec<usize>,
    /// The spellings of each.
    pub short_answers: Vec<Vec<usize>>,
}

impl Vocabulary {
    pub fn new(
        model: &WhisperContext,
        language: &str,
        short_answers: &[String],
    ) -> Result<Self, Error> {
        let opening = match whisper_rs::get_lang_id(language) {
            Some(id) if model.is_multilingual() => {
                vec![model.token_sot(), model.token_lang(id), model.token_transcribe()]
            }
            _ if language == "en" => vec![model.token_sot()],
            _ => return Err(Error::Language(language.into())),
        };
        let words: Vec<&str> = (0..model.token_eot())
            .map(|token| model.token_to_str(token).unwrap_or_default())
            .collect();
        let matching = |wanted: &dyn Fn(&str) -> bool| {
            (0..words.len()).filter(|&token| wanted(words[token].trim_start())).collect()
        };
        Ok(Self {
            opening: opening.into_iter().map(|token| token as usize).collect(),
            end: model.token_eot() as usize,
            no_speech: model.token_nosp() as usize,
            first_time: model.token_beg() as usize,
            note_openers: matching(&|word| word.starts_with(NOTE_OPENERS)),
            closers: matching(&|word| CLOSERS.contains(&word.trim_end_matches(['"', '\'']))),
            short_answers: short_answers
                .iter()
                .map(|answer| matching(&|word| word.eq_ignore_ascii_case(answer)))
                .collect(),
        })
    }
}
