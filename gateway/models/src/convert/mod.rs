//! Turns a Hugging Face checkpoint into the file that whisper.cpp or llama.cpp loads.

mod checkpoint;
mod llama;
mod output;
mod tensor;
mod whisper;

use std::fs;
use std::path::Path;

use checkpoint::Checkpoint;
use indicatif::ProgressBar;
use lantern_config::AtPath;
use output::Output;
use sha2::{Digest, Sha256};

use crate::Error;

#[derive(Clone, Copy)]
pub enum Format {
    Whisper,
    Llama,
}

impl Format {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Whisper => "whisper-q8_0.bin",
            Self::Llama => "model-q4_0.gguf",
        }
    }

    pub fn convert(self, folder: &Path, target: &Path, bar: &ProgressBar) -> Result<(), Error> {
        let checkpoint = Checkpoint::open(folder, bar)?;
        let mut output = Output::create(target)?;
        match self {
            Self::Whisper => whisper::write(&checkpoint, &mut output)?,
            Self::Llama => llama::write(&checkpoint, &mut output)?,
        }
        output.finish()
    }
}

pub fn is_weights(file: &str) -> bool {
    file == "model.safetensors" || (file.starts_with("model-") && file.ends_with(".safetensors"))
}

pub fn is_needed(file: &str) -> bool {
    is_weights(file)
        || ["config.json", "tokenizer.json", "tokenizer_config.json", "vocab.json"].contains(&file)
}

/// Changes when a folder's weights do, so that they are converted again.
pub fn fingerprint(folder: &Path) -> Result<String, Error> {
    let mut hasher = Sha256::new();
    for file in checkpoint::weight_files(folder)? {
        let changed = fs::metadata(&file).and_then(|metadata| metadata.modified()).at(&file)?;
        hasher.update(format!("{file:?} {changed:?}"));
    }
    Ok(hex::encode(&hasher.finalize()[..8]))
}

fn unfit(cause: impl ToString) -> Error {
    Error::Convert(cause.to_string())
}
