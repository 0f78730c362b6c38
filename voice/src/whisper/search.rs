//! Greedy decoding that knows when the speech ended, and stops a loop as it starts.

use whisper_rs::{WhisperContext, WhisperState, WhisperTokenId};

use super::positions;
use super::transcript::without_loop;
use super::vocabulary::Vocabulary;
use crate::Error;
use crate::recording::Passage;

/// A timestamp within this many positions of the end of the voice ends the search.
const SLACK: usize = 25;
/// To stop with more than this many positions unread is to have dropped words.
const DROPPED: usize = 100;
/// Nobody speaks faster than a word in this many positions, or a token in this many.
const POSITIONS_A_WORD: usize = 7;
const POSITIONS_A_TOKEN: usize = 2;
/// Nobody takes longer over a word than this.
const SLOWEST_WORD: usize = 50;
/// The chance of no speech at which Whisper's makers stop trusting its words.
const NO_SPEECH: f32 = 0.6;
/// Less will do for a sound that Silero doubted too, such as a sneeze.
const NO_SPEECH_IN_DOUBT: f32 = 0.2;
const DOUBTED: f32 = 0.85;
/// A voice of at most this many positions is a single word.
const ONE_WORD: usize = 35;
/// Whisper learned from subtitles. Said alone to an assistant, "yes" is taken to be this many
/// times likelier than there: enough to settle a toss-up with "guess", not to overrule a clear word.
const SHORT_ANSWER_ODDS: f32 = 10.0;
/// A wider context hears a lone word better, which is worth the time up to these odds.
const SECOND_LOOK_ODDS: f32 = 60.0;

/// A logit this far below the best adds nothing to a sum.
const NEGLIGIBLE: f32 = 16.0;

pub enum Reading {
    Sure(String),
    /// Worth reading again with a longer context.
    Doubtful(String),
}

/// How the first word is picked.
enum Opening {
    Likeliest,
    NearShortAnswer,
    Chosen(Option<usize>),
}

pub struct Search<'a> {
    model: &'a WhisperContext,
    vocabulary: &'a Vocabulary,
    state: &'a mut WhisperState,
    threads: usize,
    fed: usize,
    /// The chance that no word follows the latest.
    pub closure: f32,
}

impl<'a> Search<'a> {
    pub fn new(
        model: &'a WhisperContext,
        vocabulary: &'a Vocabulary,
        state: &'a mut WhisperState,
        threads: usize,
    ) -> Self {
        Self { model, vocabulary, state, threads, fed: 0, closure: 0.0 }
    }

    /// Whisper takes these tokens for what was said just before, and so expects their words.
    pub fn prime(&mut self, tokens: &[WhisperTokenId]) -> Result<(), Error> {
        if !tokens.is_empty() {
            self.state.decode(&[&[self.model.token_prev()], tokens].concat(), 0, self.threads)?;
            self.fed = tokens.len() + 1;
        }
        Ok(())
    }

    pub fn run(
        &mut self,
        passage: &Passage,
        is_first: bool,
        wanted: &dyn Fn() -> bool,
    ) -> Result<Reading, Error> {
        let Vocabulary { end, first_time, .. } = *self.vocabulary;
        let voice = positions(passage.voice.start)..positions(passage.voice.end);
        let speech_ends = voice.end;
        let no_speech = if passage.speech < DOUBTED { NO_SPEECH_IN_DOUBT } else { NO_SPEECH };
        let mut first_word = match self.open(voice.len() <= ONE_WORD, no_speech)? {
            Opening::NearShortAnswer if is_first => return Ok(Reading::Doubtful(String::new())),
            Opening::NearShortAnswer | Opening::Likeliest => None,
            Opening::Chosen(word) => word,
        };
        let most_tokens = (self.fed + 16 + speech_ends / POSITIONS_A_TOKEN)
            .min(self.model.n_text_ctx() as usize - 2);
        let (mut bytes, mut text) = (Vec::new(), String::new());
        let (mut time, mut in_phrase) = (0, false);
        while self.fed < most_tokens && wanted() {
            let logits = self.state.get_logits()?;
            let word = first_word.take().unwrap_or_else(|| best(&logits[..end]));
            let times = &logits[first_time + time..];
            // Whisper writes each phrase between two timestamps.
            if in_phrase && log_sum(times) > logits[word].max(logits[end]) {
                time += best(times);
                if time + SLACK >= speech_ends {
                    return Ok(Reading::Sure(text));
                }
                let logits = self.feed(first_time + time)?;
                let times = &logits[first_time + time..];
                if logits[end] > log_sum(times) {
                    let dropped = time + DROPPED < speech_ends;
                    return Ok(if dropped { Reading::Doubtful(text) } else { Reading::Sure(text) });
                }
                time += best(times);
                if time >= speech_ends {
                    return Ok(Reading::Sure(text));
                }
                self.feed(first_time + time)?;
                in_phrase = false;
            } else if logits[end] > logits[word] {
                let words_end = time + text.split_whitespace().count() * SLOWEST_WORD;
                let dropped = !text.is_empty() && words_end + DROPPED < voice.len();
                return Ok(if dropped { Reading::Doubtful(text) } else { Reading::Sure(text) });
            } else {
                bytes.extend(self.model.token_to_bytes(word as WhisperTokenId)?);
                text = String::from_utf8_lossy(&bytes).into();
                let too_fast = text.split_whitespace().count() > 2 + speech_ends / POSITIONS_A_WORD;
                if let Some(once) = without_loop(&text).filter(|_| is_first || too_fast) {
                    return Ok(Reading::Doubtful(once));
                }
                self.feed(word)?;
                if text.ends_with(char::is_alphanumeric) {
                    self.closure = self.chance_of_no_more()?;
                }
                in_phrase = true;
            }
        }
        Ok(Reading::Doubtful(text))
    }

    /// Feeds the tokens that open every transcript, and gives the first word if it is not simply
    /// the likeliest token. The ways to write one thing share its chance, so a lone unlikely word
    /// would otherwise beat each of them.
    fn open(&mut self, is_one_word: bool, most_no_speech: f32) -> Result<Opening, Error> {
        let vocabulary = self.vocabulary;
        let logits = self.feed(vocabulary.opening[0])?;
        let no_speech = (logits[vocabulary.no_speech] - log_sum(logits)).exp();
        for &token in &vocabulary.opening[1..] {
            self.feed(token)?;
        }
        let logits = &self.feed(vocabulary.first_time)?[..vocabulary.end];
        let pooled = |tokens: &[usize]| {
            let shares: Vec<f32> = tokens.iter().map(|&token| logits[token]).collect();
            (log_sum(&shares), tokens.get(best(&shares)).copied())
        };
        let (noise, note_opener) = pooled(&vocabulary.note_openers);
        if no_speech > most_no_speech || noise > top(logits) {
            return Ok(Opening::Chosen(note_opener));
        }
        let answers = vocabulary.short_answers.iter().map(|spellings| pooled(spellings));
        let answer = answers.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| is_one_word);
        Ok(match answer.map(|(logit, word)| ((top(logits) - logit).exp(), word)) {
            Some((odds, word)) if odds < SHORT_ANSWER_ODDS => Opening::Chosen(word),
            Some((odds, _)) if odds < SECOND_LOOK_ODDS => Opening::NearShortAnswer,
            _ => Opening::Likeliest,
        })
    }

    /// That a full stop, a timestamp or the end comes next.
    fn chance_of_no_more(&self) -> Result<f32, Error> {
        let logits = self.state.get_logits()?;
        let closers = self.vocabulary.closers.iter().map(|&token| logits[token]);
        let endings: Vec<f32> = closers.chain([log_sum(&logits[self.vocabulary.end..])]).collect();
        Ok((log_sum(&endings) - log_sum(logits)).exp())
    }

    fn feed(&mut self, token: usize) -> Result<&[f32], Error> {
        self.state.decode(&[token as WhisperTokenId], self.fed, self.threads)?;
        self.fed += 1;
        Ok(self.state.get_logits()?)
    }
}

fn best(logits: &[f32]) -> usize {
    let top = top(logits);
    logits.iter().position(|&logit| logit == top).unwrap_or_default()
}

fn top(logits: &[f32]) -> f32 {
    logits.iter().copied().fold(f32::MIN, f32::max)
}

/// The logit of "any of these".
fn log_sum(logits: &[f32]) -> f32 {
    let top = top(logits);
    let telling = logits.iter().filter(|&&logit| logit > top - NEGLIGIBLE);
    top + telling.map(|logit| (logit - top).exp()).sum::<f32>().ln()
}
