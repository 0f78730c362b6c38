//! The models that Lantern knows by name, and their checksums.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::{Error, Settings, data};

pub static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| data::parse(include_str!("../data/catalogue.toml")));

#[derive(Deserialize)]
pub struct Catalogue {
    pub defaults: Defaults,
    /// By language, or by language and region.
    voices: BTreeMap<String, String>,
    pub repositories: BTreeMap<String, Repository>,
    /// By operating system and processor.
    pub onnxruntime: BTreeMap<String, Wheel>,
    pub silero: Wheel,
    pub smart_turn: Wheel,
}

#[derive(Deserialize)]
pub struct Defaults {
    whisper_english: String,
    whisper_multilingual: String,
    pub voice_repository: String,
    pub embedded: String,
    pub embedding: String,
}

/// Files of a Hugging Face repository at one commit.
#[derive(Clone, Deserialize)]
pub struct Repository {
    pub revision: String,
    pub files: Vec<HubFile>,
}

#[derive(Clone, Deserialize)]
pub struct HubFile {
    pub path: String,
    pub size: u64,
    pub sha256: Option<String>,
}

/// One file out of a Python wheel that its makers publish.
#[derive(Deserialize)]
pub struct Wheel {
    pub requirement: String,
    pub platform: String,
    pub member: String,
    pub sha256: String,
}

impl Settings {
    pub fn whisper_model(&self) -> &str {
        let defaults = &CATALOGUE.defaults;
        self.hearing.model.as_deref().unwrap_or(if self.language.is_english() {
            &defaults.whisper_english
        } else {
            &defaults.whisper_multilingual
        })
    }

    pub fn voice(&self) -> Result<&str, Error> {
        let code = &self.language.code;
        let regional = self.language.region.as_ref().map(|region| format!("{code}-{region}"));
        let voice = (self.speaking.voice.as_ref())
            .or_else(|| CATALOGUE.voices.get(&regional?))
            .or_else(|| CATALOGUE.voices.get(code));
        voice.map(String::as_str).ok_or_else(|| {
            Error::Invalid(format!(
                "Lantern knows no voice for the language {code:?}; name one under [speaking] in \
                 config.toml."
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_language_picks_its_whisper_and_voice() {
        for (language, whisper, voice) in [
            ("en", "openai/whisper-base.en", "en_US-ljspeech-medium"),
            ("en_gb", "openai/whisper-base.en", "en_GB-cori-high"),
            ("de-AT", "openai/whisper-base", "de_DE-thorsten-medium"),
        ] {
            let settings: Settings = toml::from_str(&format!("language = '{language}'")).unwrap();
            assert_eq!((settings.whisper_model(), settings.voice().unwrap()), (whisper, voice));
        }
    }

    #[test]
    fn every_catalogued_file_is_pinned() {
        let mut files = CATALOGUE.repositories.values().flat_map(|repository| &repository.files);
        assert!(files.all(|file| file.sha256.as_ref().is_some_and(|sum| sum.len() == 64)));
    }
}
