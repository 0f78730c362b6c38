//! Tells speech from other sound, with Silero.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use lantern_protocol::SampleRate;
use ort::session::Session;
use ort::value::TensorRef;

use crate::onnx::output;
use crate::recording::{FRAME, Frame};
use crate::{Error, Onnx};

/// Silero reads this many samples from before each frame.
const CONTEXT: usize = 64;
const STATE: [usize; 3] = [2, 1, 128];

/// The model, shared by every stream.
#[derive(Clone)]
pub struct Silero(Arc<Mutex<Session>>);

impl Silero {
    pub fn load(onnx: &Onnx, path: &Path) -> Result<Self, Error> {
        let model = std::fs::read(path).map_err(|error| Error::load(path, error))?;
        let session = onnx.session(&model, 1).map_err(|error| Error::load(path, error))?;
        let silero = Self(Arc::new(Mutex::new(session)));
        silero
            .detector()
            .push(&[0.0; FRAME], false)
            .map_err(|_| Error::load(path, "it is not Silero"))?;
        Ok(silero)
    }

    pub fn detector(&self) -> Detector {
        let state = vec![0.0; STATE.iter().product()];
        Detector { model: self.clone(), pending: vec![0.0; CONTEXT], state }
    }
}

/// Cuts one stream at 16 kHz into frames, and scores each.
pub struct Detector {
    model: Silero,
    /// The context, then the samples that do not yet fill a frame.
    pending: Vec<f32>,
    state: Vec<f32>,
}

impl Detector {
    pub fn push(&mut self, samples: &[f32], may_echo: bool) -> Result<Vec<Frame>, Error> {
        self.pending.extend(samples);
        let mut frames = Vec::new();
        let rate = [i64::from(SampleRate::HEARING.hertz())];
        for window in self.pending.windows(CONTEXT + FRAME).step_by(FRAME) {
            let mut session = self.model.0.lock().unwrap_or_else(PoisonError::into_inner);
            let outputs = session.run(ort::inputs![
                "input" => TensorRef::from_array_view(([1, window.len()], window))?,
                "state" => TensorRef::from_array_view((STATE, self.state.as_slice()))?,
                "sr" => TensorRef::from_array_view(((), rate.as_slice()))?,
            ])?;
            let speech = output(&outputs, 0)?.1.first().copied().unwrap_or_default();
            self.state = output(&outputs, 1)?.1;
            frames.push(Frame { samples: window[CONTEXT..].into(), speech, may_echo });
        }
        self.pending.drain(..frames.len() * FRAME);
        Ok(frames)
    }
}
