//! Speech to text, with whisper.cpp's encoder and decoder and a search of our own.

mod anchors;
mod search;
mod transcript;
mod vocabulary;

use std::path::Path;
use std::time::Duration;

use anchors::ANCHORS;
use lantern_mel::{BANDS, Spectrogram};
use lantern_protocol::SampleRate;
use search::{Reading, Search};
use vocabulary::Vocabulary;
use whisper_rs::{
    FullParams, SamplingStrategy, WhisperContext, WhisperContextParameters, WhisperState,
    WhisperTokenId,
};

use crate::Error;
use crate::recording::Passage;

/// The sound that one position of the encoder covers, which is also one step of a timestamp.
const POSITION: Duration = Duration::from_millis(20);
/// Positions of silence after a passage. With much fewer, single words repeat.
const MARGIN: usize = 64;
/// More of them, for reading a doubtful passage again.
const WIDE_MARGIN: usize = 400;
/// With fewer than this, a short utterance is heard worse.
const SHORTEST_CONTEXT: usize = 256;
/// ggml's fast kernels need sizes that divide by this.
const TILE: usize = 32;

/// The names that it is told to expect take at most this many.
const HINT_TOKENS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// Empty for a sound that is not speech.
    pub text: String,
    /// The chance that no word follows its last.
    pub closure: f32,
}

pub struct Whisper {
    model: WhisperContext,
    state: WhisperState,
    vocabulary: Vocabulary,
    spectrogram: Spectrogram,
    threads: usize,
}

impl Whisper {
    /// `short_answers` are the words most likely to be said alone.
    pub fn load(path: &Path, language: &str, short_answers: &[String]) -> Result<Self, Error> {
        // With no logger to receive them, this silences whisper.cpp.
        whisper_rs::install_logging_hooks();
        let unfit = || Error::load(path, "it is damaged, or not a Whisper model in GGML form");
        let mut weights = std::fs::read(path).map_err(|error| Error::load(path, error))?;
        anchors::plant(&mut weights).ok_or_else(unfit)?;
        let mut parameters = WhisperContextParameters::default();
        parameters.flash_attn(false);
        let model = WhisperContext::new_from_buffer_with_params(&weights, parameters);
        let model = model.map_err(|_| unfit())?;
        drop(weights);
        let vocabulary = Vocabulary::new(&model, language, short_answers)?;
        Ok(Self {
            state: model.create_state()?,
            model,
            vocabulary,
            spectrogram: Spectrogram::default(),
            threads: crate::threads(),
        })
    }

    /// The words in a passage, leaning towards those of `hint`. Gives up soon after `wanted` turns
    /// false.
    pub fn transcribe(
        &mut self,
        passage: &Passage,
        hint: &str,
        wanted: &dyn Fn() -> bool,
    ) -> Result<Transcript, Error> {
        let mut hint = self.model.tokenize(hint, hint.len() + 1)?;
        hint.truncate(HINT_TOKENS);
        let (first, is_sure) = self.read(passage, &hint, MARGIN, wanted)?;
        let mut best = match is_sure {
            true => first,
            false => match self.read(passage, &hint, WIDE_MARGIN, wanted)? {
                (second, true) => second,
                (second, false) => std::cmp::max_by_key(second, first, |own| own.text.len()),
            },
        };
        best.text = transcript::words_only(&best.text);
        Ok(best)
    }

    /// Also gives whether the reading is sure.
    fn read(
        &mut self,
        passage: &Passage,
        hint: &[WhisperTokenId],
        margin: usize,
        wanted: &dyn Fn() -> bool,
    ) -> Result<(Transcript, bool), Error> {
        if wanted() {
            self.encode(passage, margin)?;
        }
        if !wanted() {
            return Ok((Transcript::default(), true));
        }
        let mut search = Search::new(&self.model, &self.vocabulary, &mut self.state, self.threads);
        search.prime(hint)?;
        // A person may really say "no, no, no", and the second reading takes their word for it.
        let (text, is_sure) = match search.run(passage, margin == MARGIN, wanted)? {
            Reading::Sure(text) => (text, true),
            Reading::Doubtful(text) => (text, false),
        };
        Ok((Transcript { text, closure: search.closure }, is_sure))
    }

    fn encode(&mut self, passage: &Passage, margin: usize) -> Result<(), Error> {
        let mut samples = vec![0.0; ANCHORS * SampleRate::HEARING.samples_in(POSITION)];
        samples.extend(&passage.samples);
        let context = positions(SampleRate::HEARING.duration_of(samples.len())) + margin;
        let context = context
            .max(SHORTEST_CONTEXT)
            .next_multiple_of(TILE)
            .min(self.model.n_audio_ctx() as usize);

        // Only `full` can set the encoder's context. Given a tenth of a second to transcribe, it
        // computes a spectrogram, sets the context and returns.
        let mut parameters = FullParams::new(SamplingStrategy::Greedy { best_of: 1 });
        parameters.set_duration_ms(100);
        parameters.set_audio_ctx(context as i32);
        parameters.set_n_threads(self.threads as i32);
        parameters.set_print_progress(false);
        // Its own spectrogram is slow, but the only one that it takes for the largest models.
        if self.model.model_n_mels() as usize == BANDS {
            self.state.full(parameters, &samples[..SampleRate::HEARING.samples_in(POSITION)])?;
            self.state.set_mel(&self.spectrogram.of(&samples, 2 * context))?;
        } else {
            self.state.full(parameters, &samples)?;
        }
        Ok(self.state.encode(0, self.threads)?)
    }
}

fn positions(time: Duration) -> usize {
    time.div_duration_f32(POSITION) as usize
}
