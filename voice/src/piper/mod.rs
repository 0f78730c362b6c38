//! Text to speech with a Piper voice, a little at a time.

mod description;
mod espeak;
mod graph;

use std::path::Path;
use std::time::Duration;

use description::Description;
use espeak::Espeak;
use lantern_config::Speaking;
use lantern_protocol::SampleRate;
use ort::session::{Session, SessionInputValue};
use ort::value::Tensor;

use crate::onnx::output;
use crate::{Error, Onnx};

/// Frames of sound in the first step. Each later one is twice as long, up to the longest.
const FIRST_STEP: usize = 20;
const LONGEST_STEP: usize = 160;
/// The decoder needs this many frames on each side to give what it would give uncut.
const OVERLAP: usize = 12;
/// Piper's own program scales each sentence to full level, which needs the whole of it first.
const GAIN: f32 = 1.4;
/// Above this level, peaks are rounded off rather than clipped.
const KNEE: f32 = 0.8;
/// Added to the little that the voice leaves after a sentence.
const BREATH: Duration = Duration::from_millis(160);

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

/// A sentence whose sound is being made.
pub struct Sentence {
    /// One row of frames for each channel.
    rows: Vec<Vec<f32>>,
    done: usize,
    step: usize,
    /// Samples of silence at its end.
    pause: usize,
}

impl Sentence {
    fn frames(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    pub fn is_finished(&self) -> bool {
        self.done >= self.frames()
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

    /// `speed` is on top of the one in the settings.
    pub fn begin(&mut self, text: &str, speed: f32) -> Result<Sentence, Error> {
        let pause = if text.ends_with(',') { 0 } else { self.rate().samples_in(BREATH) };
        let mut sentence = Sentence { rows: Vec::new(), done: 0, step: FIRST_STEP, pause };
        let phonemes = self.espeak.phonemes(text)?;
        if phonemes.is_empty() {
            return Ok(sentence);
        }
        let ids = self.description.ids(&phonemes);
        let scales = &self.description.inference;
        let scales =
            vec![scales.noise_scale, scales.length_scale / (self.speed * speed), scales.noise_w];
        let mut inputs = speaker_input(&self.encoder, self.speaker)?;
        inputs.push(("input_lengths", Tensor::from_array(([1], vec![ids.len() as i64]))?.into()));
        inputs.push(("input", Tensor::from_array(([1, ids.len()], ids))?.into()));
        inputs.push(("scales", Tensor::from_array(([3], scales))?.into()));
        let (shape, numbers) = output(&self.encoder.run(inputs)?, 0)?;
        let frames = shape.last().copied().unwrap_or_default().max(1);
        sentence.rows = numbers.chunks(frames).map(Vec::from).collect();
        Ok(sentence)
    }

    /// The next stretch of the sentence's sound.
    pub fn step(&mut self, sentence: &mut Sentence) -> Result<Vec<f32>, Error> {
        let end = (sentence.done + sentence.step).min(sentence.frames());
        let sound = self.decode(sentence, sentence.done..end)?;
        sentence.done = end;
        sentence.step = (sentence.step * 2).min(LONGEST_STEP);
        Ok(sound)
    }

    /// The sound of the whole sentence, made in one step.
    pub fn whole(&mut self, sentence: &Sentence) -> Result<Vec<f32>, Error> {
        self.decode(sentence, 0..sentence.frames())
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
        let pause = if frames.end == sentence.frames() { sentence.pause } else { 0 };
        Ok(wanted
            .iter()
            .map(|&sample| amplify(sample, GAIN))
            .chain(std::iter::repeat_n(0.0, pause))
            .collect())
    }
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
