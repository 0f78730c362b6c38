use std::pin::pin;
use std::time::{Duration, Instant};

use async_stream::try_stream;
use futures_util::{Stream, StreamExt, TryStreamExt};
use lantern_audio::Resampler;
use lantern_core::Manner;
use lantern_protocol::{Problem, SampleRate};
use lantern_providers::ElevenLabs;
use lantern_voice::piper::{Sentence, amplify};
use lantern_voice::text::Piece;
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

/// A clause that the local voice has begun, and whose other words are still to come.
#[derive(Default)]
pub struct Breath(Option<(Sentence, Resampler)>);

impl Breath {
    pub fn is_held(&self) -> bool {
        self.0.is_some()
    }
}

impl Speech {
    /// Only the local voice can go on from the middle of a clause.
    pub fn can_lead(&self) -> bool {
        self.cloud.is_none()
    }

    /// The sound of one piece of a script, in stretches that are never empty. A piece with nothing
    /// to say ends a `breath` where it is.
    pub fn speak<'a>(
        &'a self,
        piece: Piece,
        breath: &'a mut Breath,
        rate: SampleRate,
        manner: Manner,
    ) -> impl Stream<Item = Result<Vec<f32>, Problem>> {
        let sound = try_stream! {
            if piece.spoken.is_empty() && !breath.is_held() {
                return;
            }
            if let Some(cloud) = &self.cloud
                && cloud.failed_at.lock().await.is_none_or(|at| at.elapsed() > CLOUD_REST)
            {
                let mut sound = pin!(resample(cloud.service.speak(&piece.spoken, manner.speed()), ElevenLabs::RATE, rate));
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
            for await stretch in self.speak_locally(piece, breath, rate, manner.speed()) {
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

    /// A sentence in the local voice, for the models that hear to be tried on.
    pub(crate) fn sample(&self, text: &str) -> impl Stream<Item = Result<Vec<f32>, Problem>> {
        let piece = Piece { spoken: text.into(), ..Piece::default() };
        try_stream! {
            let mut breath = Breath::default();
            for await stretch in self.speak_locally(piece, &mut breath, SampleRate::HEARING, 1.0) {
                yield stretch?;
            }
        }
    }

    fn speak_locally<'a>(
        &'a self,
        Piece { spoken, next, .. }: Piece,
        breath: &'a mut Breath,
        rate: SampleRate,
        speed: f32,
    ) -> impl Stream<Item = Result<Vec<f32>, Problem>> {
        try_stream! {
            let (piper, held) = (self.piper().await?, breath.0.take());
            let (mut sentence, mut resampler) = self.run(piper, move |piper| {
                let (mut sentence, resampler) = held.unwrap_or_else(|| (Sentence::default(), Resampler::new(piper.rate(), rate)));
                piper.add(&mut sentence, (&spoken, next.as_deref()), speed)?;
                Ok((sentence, resampler))
            }).await?;
            while sentence.has_more() {
                let stretch;
                (stretch, sentence) = self.run(piper, move |piper| Ok((piper.step(&mut sentence)?, sentence))).await?;
                yield resampler.process(&stretch);
            }
            match sentence.is_open() {
                true => breath.0 = Some((sentence, resampler)),
                false => yield resampler.finish(),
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
