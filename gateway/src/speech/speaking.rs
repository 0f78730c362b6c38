use std::sync::Arc;
use std::time::{Duration, Instant};

use async_stream::try_stream;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use lantern_audio::Resampler;
use lantern_config::Config;
use lantern_core::{Manner, check_message};
use lantern_net::Net;
use lantern_protocol::{Problem, SampleRate};
use lantern_providers::{ElevenLabs, RemoteSpeech};
use lantern_voice::piper::{Sentence, amplify};
use lantern_voice::text::{Piece, Script};
use tokio::sync::Mutex;

use super::Speech;

/// After a failure the local voice speaks for this long, so that each sentence does not wait.
const CLOUD_REST: Duration = Duration::from_secs(60);

/// A voice on another machine.
pub struct CloudVoice {
    service: Service,
    failed_at: Mutex<Option<Instant>>,
}

enum Service {
    Named(RemoteSpeech),
    ElevenLabs(ElevenLabs),
}

impl CloudVoice {
    pub fn if_chosen(config: &Config, net: &Net) -> Result<Option<Self>, lantern_config::Error> {
        let named = RemoteSpeech::if_named(&config.settings.speaking.server, config, net)?
            .map(Service::Named);
        let service =
            named.or(ElevenLabs::if_key_is_set(config, net.clone())?.map(Service::ElevenLabs));
        Ok(service.map(|service| Self { service, failed_at: Mutex::new(None) }))
    }

    pub fn name(&self) -> &'static str {
        if matches!(self.service, Service::Named(_)) { "voice server" } else { "ElevenLabs" }
    }

    pub fn speak<'a>(
        &'a self,
        text: &'a str,
        speed: f32,
        rate: SampleRate,
    ) -> BoxStream<'a, Result<Vec<f32>, Problem>> {
        match &self.service {
            Service::Named(server) => stream::once(server.speak(text, speed, rate)).boxed(),
            Service::ElevenLabs(service) => {
                resample(service.speak(text, speed), ElevenLabs::RATE, rate).boxed()
            }
        }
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
                let mut sound = cloud.speak(&piece.spoken, manner.speed(), rate);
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

    /// The sound of a whole text.
    pub fn read_out(
        self: Arc<Self>,
        text: String,
        rate: SampleRate,
        manner: Manner,
    ) -> BoxStream<'static, Result<Vec<f32>, Problem>> {
        Box::pin(try_stream! {
            check_message(&text)?;
            let mut breath = Breath::default();
            for piece in Script::of(&text, self.language()) {
                for await stretch in self.speak(piece, &mut breath, rate, manner) {
                    yield stretch?;
                }
            }
        })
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
