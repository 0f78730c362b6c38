use std::pin::pin;
use std::time::{Duration, Instant};

use async_stream::try_stream;
use futures_util::{Stream, StreamExt, TryStreamExt};
use lantern_audio::Resampler;
use lantern_core::Manner;
use lantern_protocol::{Problem, SampleRate};
use lantern_providers::ElevenLabs;
use lantern_voice::piper::amplify;
use tokio::sync::Mutex;

use super::Speech;

/// After a failure the local voice speaks for this long, so that each sentence does not wait.
const CLOUD_REST: Duration = Duration::from_secs(60);

pub struct CloudVoice {
    pub service: ElevenLabs,
    failed_at: Mutex<Option<Instant>>,
}

impl CloudVoice {
    pub fn new(service: ElevenLabs) -> Self {
        Self { service, failed_at: Mutex::new(None) }
    }
}

impl Speech {
    /// The sound of one piece of a script, in stretches that are never empty.
    pub fn speak(
        &self,
        text: String,
        rate: SampleRate,
        manner: Manner,
    ) -> impl Stream<Item = Result<Vec<f32>, Problem>> {
        let sound = try_stream! {
            if text.is_empty() {
                return;
            }
            if let Some(cloud) = &self.cloud
                && cloud.failed_at.lock().await.is_none_or(|at| at.elapsed() > CLOUD_REST)
            {
                let mut sound = pin!(resample(cloud.service.speak(&text, manner.speed()), ElevenLabs::RATE, rate));
                let problem = loop {
                    match sound.next().await {
                        Some(Ok(stretch)) => yield stretch,
                        Some(Err(problem)) => break problem,
                        None => return,
                    }
                };
                tracing::warn!("Speaking with the local voice for now. {problem}");
                *cloud.failed_at.lock().await = Some(Instant::now());
            }
            for await stretch in self.speak_locally(text, rate, manner.speed()) {
                yield stretch?;
            }
        };
        let at_volume = move |stretch: Vec<f32>| match manner.volume {
            0 => stretch,
            _ => stretch.into_iter().map(|sample| amplify(sample, manner.gain())).collect(),
        };
        sound
            .map_ok(at_volume)
            .filter(|stretch| std::future::ready(!stretch.as_ref().is_ok_and(Vec::is_empty)))
    }

    pub(crate) fn speak_locally(
        &self,
        text: String,
        rate: SampleRate,
        speed: f32,
    ) -> impl Stream<Item = Result<Vec<f32>, Problem>> {
        try_stream! {
            let piper = self.piper().await?;
            let (mut sentence, own_rate) = self.run(piper, move |piper| Ok((piper.begin(&text, speed)?, piper.rate()))).await?;
            let steps = try_stream! {
                while !sentence.is_finished() {
                    let stretch;
                    (stretch, sentence) = self.run(piper, move |piper| Ok((piper.step(&mut sentence)?, sentence))).await?;
                    yield stretch;
                }
            };
            for await stretch in resample(steps, own_rate, rate) {
                yield stretch?;
            }
        }
    }
}

fn resample(
    sound: impl Stream<Item = Result<Vec<f32>, Problem>>,
    from: SampleRate,
    to: SampleRate,
) -> impl Stream<Item = Result<Vec<f32>, Problem>> {
    try_stream! {
        let mut resampler = Resampler::new(from, to);
        for await stretch in sound {
            yield resampler.process(&stretch?);
        }
        yield resampler.finish();
    }
}
