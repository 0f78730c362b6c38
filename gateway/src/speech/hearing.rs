use std::sync::Arc;
use std::time::Instant;

use lantern_audio::{EchoCanceller, Reference, Resampler};
use lantern_protocol::{Problem, SampleRate, pcm};
use lantern_voice::recording::{Frame, passages};
use lantern_voice::turn::Heard;
use lantern_voice::vad::Detector;
use lantern_voice::voiceprint::Voiceprint;
use tokio::sync::oneshot;

use super::Speech;

/// Bytes scored before other tasks get a turn: a few milliseconds of work.
const SLICE: usize = 16 << 10;

/// Turns one stream of PCM into scored frames.
pub struct Intake {
    decoder: pcm::Decoder,
    resampler: Resampler,
    detector: Detector,
    /// From the first sound that its client is sent.
    echo: Option<EchoCanceller>,
    reference: Reference,
}

/// The wake word to listen for.
pub struct Call {
    pub phrase: String,
    /// Speech that does not match it is not worth Whisper's time.
    pub voiceprint: Option<Voiceprint>,
}

impl Intake {
    pub async fn push(&mut self, bytes: &[u8]) -> Result<Vec<Frame>, Problem> {
        let mut frames = Vec::new();
        for (index, slice) in bytes.chunks(SLICE).enumerate() {
            if index > 0 {
                tokio::task::yield_now().await;
            }
            let mut sound = self.resampler.process(&self.decoder.decode(slice));
            let played = self.reference.during(Instant::now(), sound.len());
            if let Some(echo) = &mut self.echo {
                sound = echo.clean(&played, &sound);
            }
            let may_echo = self.echo.as_ref().is_some_and(EchoCanceller::may_echo);
            frames.extend(self.detector.push(&sound, may_echo)?);
        }
        Ok(frames)
    }

    /// The client is about to play this.
    pub fn expect(&mut self, sound: &[f32]) {
        self.echo.get_or_insert_default();
        self.reference.sent(Instant::now(), sound);
    }

    pub fn expect_no_more(&mut self) {
        self.reference.clear();
    }
}

impl Speech {
    pub async fn intake(&self, rate: SampleRate, out_rate: SampleRate) -> Result<Intake, Problem> {
        Ok(Intake {
            decoder: pcm::Decoder::default(),
            resampler: Resampler::new(rate, SampleRate::HEARING),
            detector: self.silero().await?.detector(),
            echo: None,
            reference: Reference::new(out_rate),
        })
    }

    /// With a `call` that is made, only what follows it. Dropping the future stops Whisper at its next word.
    pub async fn hear(
        &self,
        frames: &[Frame],
        names: Vec<String>,
        call: Option<Call>,
    ) -> Result<Heard, Problem> {
        let (ear, names, call) = (self.ear().await?, Arc::new(names), call.map(Arc::new));
        let mut whole = Heard::default();
        for passage in passages(frames) {
            let (names, call) = (names.clone(), call.clone().filter(|_| !whole.woke));
            let (caller, _waiting) = oneshot::channel::<()>();
            let read = self.run(ear, move |ear| {
                let wanted = || !caller.is_closed();
                match call.as_deref() {
                    None => Ok((ear.hear(&passage, &names, &wanted)?, false)),
                    Some(Call { voiceprint: Some(print), .. }) if !print.may_be_in(&passage)? => {
                        Ok(Default::default())
                    }
                    Some(Call { phrase, .. }) => ear.wake(&passage, phrase, &names, &wanted),
                }
            });
            let (transcript, woke) = read.await?;
            let heard = Heard { text: transcript.text, closure: transcript.closure, woke };
            whole = if woke { heard } else { whole.then(heard) };
        }
        Ok(whole)
    }

    /// The log of the odds, from the sound alone, that the speaker has finished.
    pub async fn judge(&self, frames: Vec<Frame>) -> Result<f32, Problem> {
        self.run(self.smart_turn().await?, move |model| model.judge(&frames)).await
    }
}
