use std::sync::Arc;
use std::time::{Duration, Instant};

use lantern_audio::{EchoCanceller, Reference, Resampler};
use lantern_protocol::limits::SOCKET_RATES;
use lantern_protocol::{Code, Problem, SampleRate, pcm};
use lantern_voice::recording::{FRAME_TIME, Frame, passages};
use lantern_voice::turn::Heard;
use lantern_voice::vad::Detector;
use lantern_voice::voiceprint::Voiceprint;
use tokio::sync::oneshot;

use super::Speech;

/// Bytes scored before other tasks get a turn: a few milliseconds of work.
const SLICE: usize = 16 << 10;

/// A speech server gives no odds that the sentence is over. With these, Smart Turn decides.
const UNKNOWN_CLOSURE: f32 = 0.94;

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

/// Sound that is heard once all of it has come.
pub struct Recording {
    intake: Intake,
    rate: SampleRate,
    frames: Vec<Frame>,
    longest: Duration,
}

impl Recording {
    pub async fn push(&mut self, bytes: &[u8]) -> Result<(), Problem> {
        let is_full = |own: &Self| FRAME_TIME * own.frames.len() as u32 > own.longest;
        if !is_full(self) {
            self.frames.extend(self.intake.push(bytes).await?);
        }
        if is_full(self) {
            let message = format!(
                "The sound is over {} minutes long; send less.",
                self.longest.as_secs() / 60
            );
            return Err(Problem::new(Code::TooLarge, message));
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<Vec<Frame>, Problem> {
        // Silence pushes out the last part of a frame.
        let silence = pcm::encode(&vec![0.0; self.rate.samples_in(2 * FRAME_TIME)]);
        self.frames.extend(self.intake.push(&silence).await?);
        Ok(self.frames)
    }
}

pub fn usable_rate(hertz: u32) -> Result<SampleRate, Problem> {
    SampleRate::new(hertz).filter(|_| SOCKET_RATES.contains(&hertz)).ok_or_else(|| {
        let message = format!(
            "A rate is from {} to {}; resample the sound.",
            SOCKET_RATES.start(),
            SOCKET_RATES.end()
        );
        Problem::new(Code::BadRequest, message)
    })
}

impl Speech {
    pub async fn recording(
        &self,
        rate: SampleRate,
        longest: Duration,
    ) -> Result<Recording, Problem> {
        Ok(Recording {
            intake: self.intake(rate, SampleRate::HEARING).await?,
            rate,
            frames: Vec::new(),
            longest,
        })
    }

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
        let (names, call) = (Arc::new(names), call.map(Arc::new));
        let mut whole = Heard::default();
        for passage in passages(frames) {
            let (names, call) = (names.clone(), call.clone().filter(|_| !whole.woke));
            // Speech that is not known to be for Lantern stays on this machine.
            if let Some(remote) = self.remote_ear.as_ref().filter(|_| call.is_none()) {
                let text = remote.hear(&passage.samples).await?;
                whole = whole.then(Heard { text, closure: UNKNOWN_CLOSURE, woke: false });
                continue;
            }
            let (caller, _waiting) = oneshot::channel::<()>();
            let read = self.run(self.ear().await?, move |ear| {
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
