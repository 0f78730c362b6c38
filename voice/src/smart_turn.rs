//! Judges from the sound of a voice whether it has finished, with Smart Turn.

use std::path::Path;

use lantern_mel::{BANDS, HOP, Spectrogram};
use ort::session::Session;
use ort::value::Tensor;

use crate::onnx::output;
use crate::recording::{FRAME, Frame};
use crate::{Error, Onnx, log_odds};

/// It reads the last eight seconds.
const COLUMNS: usize = 800;
const SAMPLES: usize = COLUMNS * HOP;

pub struct SmartTurn {
    session: Session,
    spectrogram: Spectrogram,
}

impl SmartTurn {
    pub fn load(onnx: &Onnx, path: &Path) -> Result<Self, Error> {
        let model = std::fs::read(path).map_err(|error| Error::load(path, error))?;
        let session = onnx.session(&model, crate::threads());
        let session = session.map_err(|error| Error::load(path, error))?;
        Ok(Self { session, spectrogram: Spectrogram::default() })
    }

    /// The log of the odds that the speaker has finished.
    pub fn judge(&mut self, frames: &[Frame]) -> Result<f32, Error> {
        let last = &frames[frames.len().saturating_sub(SAMPLES / FRAME)..];
        let mut sound = vec![0.0; SAMPLES - last.len() * FRAME];
        sound.extend(last.iter().flat_map(|frame| frame.samples.iter()));
        let mean = sound.iter().sum::<f32>() / SAMPLES as f32;
        let power = sound.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>();
        let spread = (power / SAMPLES as f32 + 1e-7).sqrt();
        sound.iter_mut().for_each(|sample| *sample = (*sample - mean) / spread);
        let cells =
            Tensor::from_array(([1, BANDS, COLUMNS], self.spectrogram.of(&sound, COLUMNS)))?;
        let (_, chance) = output(&self.session.run(ort::inputs![cells])?, 0)?;
        Ok(log_odds(chance.first().copied().unwrap_or(0.5)))
    }
}
