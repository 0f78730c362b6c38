//! Turn-taking, hearing and speaking. Nothing here knows what the words mean.

pub mod ear;
mod espeak;
pub mod onnx;
pub mod piper;
pub mod recording;
pub mod smart_turn;
mod sounds_like;
pub mod text;
pub mod turn;
pub mod vad;
pub mod voiceprint;
pub mod whisper;

use std::path::PathBuf;

use lantern_protocol::{Code, Problem};
pub use onnx::Onnx;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot load {} ({cause}); run `lantern setup` to repair it, or name another in config.toml.", path.display())]
    Load { path: PathBuf, cause: String },
    #[error(
        "espeak-ng is not working ({0}); install it with `apt install espeak-ng` or `brew install espeak-ng`."
    )]
    Espeak(String),
    #[error(
        "This Whisper model cannot hear the language {0:?}; name a multilingual one or change the language in config.toml."
    )]
    Language(String),
    #[error(
        "A speech model failed ({0}); try again, and run `lantern doctor` if it keeps happening."
    )]
    Run(String),
}

impl Error {
    fn load(path: &std::path::Path, cause: impl ToString) -> Self {
        let cause = cause.to_string().lines().next().unwrap_or_default().to_owned();
        Self::Load { path: path.into(), cause }
    }
}

impl From<ort::Error> for Error {
    fn from(error: ort::Error) -> Self {
        Self::Run(error.to_string())
    }
}

impl From<whisper_rs::WhisperError> for Error {
    fn from(error: whisper_rs::WhisperError) -> Self {
        Self::Run(error.to_string())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::new(Code::Speech, error)
    }
}

/// Threads for one model. These small ones gain nothing from more than four.
fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4))
}

/// No judge here is surer than this.
fn log_odds(chance: f32) -> f32 {
    let chance = chance.clamp(0.001, 0.999);
    (chance / (1.0 - chance)).ln()
}

/// In lower case, with no punctuation.
pub fn bare_words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
