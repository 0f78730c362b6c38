//! Text to speech with a Piper voice, a little at a time.

mod description;
mod graph;

use std::path::Path;
use std::time::Duration;

use description::Description;
use lantern_config::Speaking;
use lantern_protocol::SampleRate;
use ort::session::{Session, SessionInputValue};
use ort::value::Tensor;

use crate::espeak::Espeak;
use crate::onnx::output;
use crate::{Error, Onnx};

/// Frames of sound in the first step. Each later one is twice as long, up to the longest.
const FIRST_STEP: usize = 12;
const LONGEST_STEP: usize = 160;
/// The decoder needs this many frames on each side to give what it would give uncut.
const OVERLAP: usize = 12;
/// Piper's own program scales each sentence to full level, which needs the whole of it first.
const GAIN: f32 = 1.4;
/// Above this level, peaks are rounded off rather than clipped.
const KNEE: f32 = 0.8;
/// Added to the little that the voice leaves after a sentence.
const BREATH: Duration = Duration::from_millis(160);
/// The words before a seam that are read again, so that those after it go on in their tune.
const WORDS_BEHIND: usize = 6;
/// How far the words that follow can move a place among the phonemes.
const SHIFT_BYTES: usize = 24;
/// Samples over which a sentence that breaks off dies away.
const FADE: usize = 512;

pub struct Piper {
    description: Description,
    espeak: Espeak,
    /// Phonemes to frames. It is small and runs once a sentence.
    encoder: Session,
    /// Frames to sound. It takes most of the time.
    decoder: Session,
    speaker: i64,
    speed: f32,
}

/// A sentence whose sound is being made, perhaps before all of it is written.
#[derive(Default)]
pub struct Sentence {
    /// One row of frames for each channel.
    rows: Vec<Vec<f32>>,
    /// The frames after these are of a word that was only looked ahead to.
    length: usize,
    done: usize,
    step: usize,
    /// The latest words, while more are to come.
    open: Option<String>,
    /// Samples of silence at its end.
    pause: usize,
}

impl Sentence {
    fn frames(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    /// The sound of the last frames depends on those that follow, so it waits for them.
    fn ready(&self) -> usize {
        self.length.saturating_sub(if self.is_open() { OVERLAP } else { 0 })
    }

    pub fn has_more(&self) -> bool {
        self.done < self.ready()
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }
}

impl Piper {
    pub fn load(
        onnx: &Onnx,
        [network, description_file]: [&Path; 2],
        espeak: &Path,
        settings: &Speaking,
    ) -> Result<Self, Error> {
        let description = Description::read(description_file)?;
        if settings.speaker >= description.num_speakers.max(1) {
            return Err(Error::load(network, format!("it has no speaker {}", settings.speaker)));
        }
        let espeak = Espeak::start(espeak, &description.espeak.voice)?;
        let model = std::fs::read(network).map_err(|error| Error::load(network, error))?;
        let halves = graph::cut(model)
            .ok_or_else(|| Error::load(network, "it is damaged, or not a Piper voice"))?;
        let [encoder, decoder] = halves.map(|half| {
            onnx.session(&half, crate::threads()).map_err(|error| Error::load(network, error))
        });
        let (speaker, speed) = (settings.speaker.into(), settings.speed);
        Ok(Self { description, espeak, encoder: encoder?, decoder: decoder?, speaker, speed })
    }

    pub fn rate(&self) -> SampleRate {
        self.description.audio.sample_rate
    }

    /// Adds words to a sentence that is new or open. With the `next` word given, it stays open.
    /// The parts are joined as frames, so the decoder makes one sound of them. `speed` is on top of
    /// the one in the settings.
    pub fn add(
        &mut self,
        sentence: &mut Sentence,
        (text, next): (&str, Option<&str>),
        speed: f32,
    ) -> Result<(), Error> {
        let before = sentence.open.take().unwrap_or_default();
        let said = format!("{before} {text}");
        let whole = next.map_or(said.clone(), |next| format!("{said} {next},"));
        let phonemes = self.espeak.phonemes(&whole)?;
        if text.is_empty() || phonemes.is_empty() {
            return Ok(());
        }
        let (rows, lengths) = self.encode(self.description.ids(&phonemes), speed)?;
        let frames = rows.first().map_or(0, Vec::len);
        let mut frame_after = |words: &str| -> Result<usize, Error> {
            let ids = self.description.ids(nearest_start(&phonemes, &self.espeak.phonemes(words)?));
            // The last of them is the end mark.
            Ok(frames.min(lengths.iter().take(ids.len().saturating_sub(1)).sum::<f32>() as usize))
        };
        let start = if before.is_empty() { 0 } else { frame_after(&before)? };
        let end = if next.is_some() { frame_after(&said)?.max(start) } else { frames };
        sentence.rows.resize(rows.len(), Vec::new());
        for (own, new) in sentence.rows.iter_mut().zip(rows) {
            own.truncate(sentence.length);
            own.extend(&new[start..]);
        }
        (sentence.length, sentence.step) = (sentence.length + end - start, FIRST_STEP);
        let words: Vec<_> = said.split_whitespace().collect();
        sentence.open = next.map(|_| words[words.len().saturating_sub(WORDS_BEHIND)..].join(" "));
        sentence.pause = if text.ends_with(',') { 0 } else { self.rate().samples_in(BREATH) };
        Ok(())
    }

    /// The rows of frames, and how many frames each id lasts.
    fn encode(&mut self, ids: Vec<i64>, speed: f32) -> Result<(Vec<Vec<f32>>, Vec<f32>), Error> {
        let scales = &self.description.inference;
        let scales =
            vec![scales.noise_scale, scales.length_scale / (self.speed * speed), scales.noise_w];
        let mut inputs = speaker_input(&self.encoder, self.speaker)?;
        inputs.push(("input_lengths", Tensor::from_array(([1], vec![ids.len() as i64]))?.into()));
        inputs.push(("input", Tensor::from_array(([1, ids.len()], ids))?.into()));
        inputs.push(("scales", Tensor::from_array(([3], scales))?.into()));
        let outputs = self.encoder.run(inputs)?;
        let (shape, numbers) = output(&outputs, 0)?;
        let frames = shape.last().copied().unwrap_or_default().max(1);
        Ok((numbers.chunks(frames).map(Vec::from).collect(), output(&outputs, 1)?.1))
    }

    /// The next stretch of the sentence's sound.
    pub fn step(&mut self, sentence: &mut Sentence) -> Result<Vec<f32>, Error> {
        let end = (sentence.done + sentence.step).min(sentence.ready());
        let sound = self.decode(sentence, sentence.done..end)?;
        sentence.done = end;
        sentence.step = (sentence.step * 2).min(LONGEST_STEP);
        Ok(sound)
    }

    /// The sound of the whole sentence, made in one step.
    pub fn whole(&mut self, sentence: &Sentence) -> Result<Vec<f32>, Error> {
        self.decode(sentence, 0..sentence.length)
    }

    fn decode(
        &mut self,
        sentence: &Sentence,
        frames: std::ops::Range<usize>,
    ) -> Result<Vec<f32>, Error> {
        if frames.is_empty() {
            return Ok(Vec::new());
        }
        let read =
            frames.start.saturating_sub(OVERLAP)..(frames.end + OVERLAP).min(sentence.frames());
        let numbers: Vec<f32> =
            sentence.rows.iter().flat_map(|row| &row[read.clone()]).copied().collect();
        let mut inputs = speaker_input(&self.decoder, self.speaker)?;
        let shape = [1, sentence.rows.len(), read.len()];
        inputs.push((graph::FRAMES, Tensor::from_array((shape, numbers))?.into()));
        let (_, sound) = output(&self.decoder.run(inputs)?, 0)?;
        let hop = sound.len() / read.len();
        let wanted = &sound[(frames.start - read.start) * hop..(frames.end - read.start) * hop];
        let mut sound: Vec<f32> = wanted.iter().map(|&sample| amplify(sample, GAIN)).collect();
        if frames.end == sentence.length {
            for (left, sample) in sound.iter_mut().rev().take(FADE).enumerate() {
                *sample *= left as f32 / FADE as f32;
            }
            sound.resize(sound.len() + sentence.pause, 0.0);
        }
        Ok(sound)
    }
}

/// The start of `phonemes` that is most like `start`. A word's sound depends on its neighbours, and
/// two may even run together, so they need not be the same.
fn nearest_start<'a>(phonemes: &'a str, start: &str) -> &'a str {
    let ends = start.len().saturating_sub(SHIFT_BYTES)..start.len() + SHIFT_BYTES;
    let unlikeness = |own: &&str| {
        (strsim::levenshtein(own, start), own.chars().count().abs_diff(start.chars().count()))
    };
    ends.filter_map(|end| phonemes.get(..end)).min_by_key(unlikeness).unwrap_or(phonemes)
}

pub fn amplify(sample: f32, gain: f32) -> f32 {
    let (level, room) = (sample.abs() * gain, 1.0 - KNEE);
    let level = if level > KNEE { KNEE + room * ((level - KNEE) / room).tanh() } else { level };
    level.copysign(sample)
}

/// Only a voice with several speakers asks which.
fn speaker_input(
    session: &Session,
    speaker: i64,
) -> Result<Vec<(&'static str, SessionInputValue<'static>)>, Error> {
    let asked = session.inputs().iter().filter(|input| input.name() == "sid");
    asked.map(|_| Ok(("sid", Tensor::from_array(([1], vec![speaker]))?.into()))).collect()
}
