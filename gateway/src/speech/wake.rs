//! The user's recordings of the wake word, kept as a voiceprint.

use std::time::Duration;

use lantern_config::write_private;
use lantern_protocol::{Code, Problem};
use lantern_voice::recording::{Frame, Passage, passages};
use lantern_voice::voiceprint::Voiceprint;

use super::hearing::Call;
use super::{Speech, blocking};

const TAKES: std::ops::RangeInclusive<usize> = 3..=20;
/// A recording is of the phrase alone.
const LONGEST_TAKE: Duration = Duration::from_secs(4);

impl Speech {
    /// A damaged voiceprint leaves the work to Whisper.
    pub fn call(&self, phrase: String) -> Call {
        Call { voiceprint: self.voiceprint(&phrase).unwrap_or_default(), phrase }
    }

    pub fn voiceprint(&self, phrase: &str) -> Result<Option<Voiceprint>, Problem> {
        let Ok(saved) = std::fs::read(self.config.paths.voiceprint()) else { return Ok(None) };
        let message = "wake.voiceprint is damaged; enrol again, or run `lantern wake forget`.";
        let print: Voiceprint =
            serde_json::from_slice(&saved).map_err(|_| Problem::new(Code::Storage, message))?;
        Ok(Some(print).filter(|own| own.phrase.to_lowercase() == phrase.to_lowercase()))
    }

    /// Gives the number of recordings in which the phrase was heard alone.
    pub async fn enroll(&self, phrase: String, frames: &[Frame]) -> Result<usize, Problem> {
        let (ear, mut takes) = (self.ear().await?, Vec::new());
        let is_short = |take: &Passage| take.voice.end - take.voice.start <= LONGEST_TAKE;
        for take in passages(frames).filter(is_short).take(*TAKES.end()) {
            let phrase = phrase.clone();
            let check = self.run(ear, move |ear| {
                let (rest, woke) = ear.wake(&take, &phrase, &[], &|| true)?;
                Ok((woke && rest.text.is_empty()).then_some(take))
            });
            takes.extend(check.await?);
        }
        let count = takes.len();
        if !TAKES.contains(&count) {
            let message = format!(
                "“{phrase}” was heard alone in {count} of the recordings, and {} are needed; give more of them, with nothing else said.",
                TAKES.start()
            );
            return Err(Problem::new(Code::BadRequest, message));
        }
        let print = blocking(move || Voiceprint::new(&phrase, &takes)).await?;
        write_private(&self.config.paths.voiceprint(), serde_json::json!(print).to_string())?;
        Ok(count)
    }

    pub fn forget_voiceprint(&self) -> Result<(), Problem> {
        let path = self.config.paths.voiceprint();
        Ok(if path.exists() {
            lantern_config::AtPath::at(std::fs::remove_file(&path), &path)
        } else {
            Ok(())
        }?)
    }
}
