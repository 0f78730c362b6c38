//! How one person says the wake word. rustpotter matches it for far less work than Whisper.

use std::io::Cursor;

use lantern_protocol::SampleRate;
use rustpotter::{Rustpotter, RustpotterConfig, WakewordRef, WakewordRefBuildFromBuffers};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::recording::Passage;

const COEFFICIENTS: u16 = 16;
/// A match may be this much worse than the worst of the recordings is to the others, since Whisper
/// has the last word.
const LEEWAY: f32 = 0.05;

/// Features of the recordings, and none of their sound.
#[derive(Clone, Serialize, Deserialize)]
pub struct Voiceprint {
    pub phrase: String,
    takes: Vec<Vec<Vec<f32>>>,
    threshold: f32,
}

impl Voiceprint {
    /// From at least two recordings of the phrase alone.
    pub fn new(phrase: &str, takes: &[Passage]) -> Result<Self, Error> {
        let features = takes.iter().map(features).collect::<Result<_, _>>().map_err(Error::Run)?;
        let mut print = Self { phrase: phrase.into(), takes: features, threshold: 1.0 };
        for (index, take) in takes.iter().enumerate() {
            let mut others = print.clone();
            others.takes.remove(index);
            print.threshold = print.threshold.min(others.score(take)? - LEEWAY);
        }
        Ok(print)
    }

    pub fn may_be_in(&self, passage: &Passage) -> Result<bool, Error> {
        Ok(self.score(passage)? >= self.threshold)
    }

    fn score(&self, passage: &Passage) -> Result<f32, Error> {
        let takes = (0..).map(|index| index.to_string()).zip(self.takes.iter().cloned()).collect();
        let word = WakewordRef {
            name: String::new(),
            avg_features: None,
            samples_features: takes,
            threshold: Some(0.0),
            avg_threshold: None,
            rms_level: 0.0,
            mfcc_size: COEFFICIENTS,
        };
        let mut spotter = Rustpotter::new(&RustpotterConfig::default()).map_err(Error::Run)?;
        spotter.add_wakeword_ref("", word).map_err(Error::Run)?;
        // It compares nothing until it holds as much sound as the longest recording.
        let sound = [&passage.samples[..], &[0.0; SampleRate::HEARING.hertz() as usize]].concat();
        let scores = sound.chunks_exact(spotter.get_samples_per_frame()).filter_map(|frame| {
            let ended = spotter.process_samples(frame.to_vec());
            ended.as_ref().or(spotter.get_partial_detection()).map(|best| best.score)
        });
        Ok(scores.fold(0.0, f32::max))
    }
}

fn features(take: &Passage) -> Result<Vec<Vec<f32>>, String> {
    let file = [(String::new(), wav(take.voiced()).map_err(|error| error.to_string())?)].into();
    let word = WakewordRef::new_from_sample_buffers(String::new(), None, None, file, COEFFICIENTS)?;
    Ok(word.samples_features.into_values().flatten().collect())
}

fn wav(sound: &[f32]) -> Result<Vec<u8>, hound::Error> {
    let format = hound::WavSpec {
        channels: 1,
        sample_rate: SampleRate::HEARING.hertz(),
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, format)?;
    sound.iter().try_for_each(|&sample| writer.write_sample(sample))?;
    writer.finalize()?;
    Ok(bytes.into_inner())
}
