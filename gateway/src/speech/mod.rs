//! The speech models, loaded once and shared by every socket and request.

mod hearing;
mod speaking;
mod wake;

use std::path::PathBuf;
use std::sync::Arc;

pub use hearing::{Call, Intake, Recording, usable_rate};
use lantern_config::data::PHRASES;
use lantern_config::{Config, Language};
use lantern_models::{Artifact, Models};
use lantern_net::Net;
use lantern_protocol::{Code, Problem};
use lantern_providers::RemoteSpeech;
use lantern_voice::Onnx;
use lantern_voice::ear::Ear;
use lantern_voice::piper::Piper;
use lantern_voice::smart_turn::SmartTurn;
use lantern_voice::text::Script;
use lantern_voice::vad::Silero;
use lantern_voice::whisper::Whisper;
pub use speaking::Breath;
use speaking::CloudVoice;
use tokio::sync::{Mutex, OnceCell, Semaphore};

use crate::Progress;

type Shared<T> = Arc<Mutex<T>>;

pub struct Speech {
    pub(crate) config: Config,
    models: Models,
    pub(crate) cloud: Option<CloudVoice>,
    /// It hears in Whisper's place, but for the wake word.
    pub(crate) remote_ear: Option<RemoteSpeech>,
    onnx: OnceCell<Onnx>,
    silero: OnceCell<Silero>,
    smart_turn: OnceCell<Shared<SmartTurn>>,
    ear: OnceCell<Shared<Ear>>,
    piper: OnceCell<Shared<Piper>>,
    /// Each model uses up to four cores. On fewer than eight they take turns, since Whisper's
    /// threads spin while they wait for each other.
    cores: Arc<Semaphore>,
}

impl Speech {
    pub fn new(config: Config, models: Models, net: &Net) -> Result<Self, lantern_config::Error> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self {
            cloud: CloudVoice::if_chosen(&config, net)?,
            remote_ear: RemoteSpeech::if_named(&config.settings.hearing.server, &config, net)?,
            config,
            models,
            onnx: OnceCell::new(),
            silero: OnceCell::new(),
            smart_turn: OnceCell::new(),
            ear: OnceCell::new(),
            piper: OnceCell::new(),
            cores: Arc::new(Semaphore::new((cores / 4).max(1))),
        })
    }

    pub fn language(&self) -> &Language {
        &self.config.settings.language
    }

    /// A sentence for each part of the work that is sent to a server.
    pub fn what_leaves(&self) -> impl Iterator<Item = String> {
        let lantern_config::Settings { hearing, speaking, .. } = &self.config.settings;
        let parts = [
            (&hearing.server, "The sound of what you say to Lantern"),
            (&speaking.server, "The text of each spoken reply"),
        ];
        parts.into_iter().filter_map(|(server, what)| {
            let server = server.as_ref().filter(|own| !lantern_net::is_loopback(&own.url))?;
            let manner = if server.url.scheme() == "https" { "" } else { ", unencrypted" };
            Some(format!("{what} leaves this machine for {}{manner}.", server.host()))
        })
    }

    /// Fetches and loads everything, so that the first turn is as quick as the rest.
    pub async fn load(&self) -> Result<(), Problem> {
        // One download at a time, for one progress bar at a time.
        for artifact in self.models.speech().map_err(not_ready)? {
            fetch(Ok(artifact)).await?;
        }
        let language = self.language().clone();
        let rules = async {
            if self.remote_ear.is_none() {
                self.ear().await?;
            }
            self.smart_turn().await?;
            blocking(move || Ok(Script::of("Ready.", &language))).await
        };
        tokio::try_join!(self.silero(), self.piper(), rules).map(drop)
    }

    pub fn is_loaded(&self) -> bool {
        self.silero.initialized()
            && (self.ear.initialized() || self.remote_ear.is_some())
            && self.smart_turn.initialized()
            && self.piper.initialized()
    }

    pub(crate) async fn onnx(&self) -> Result<Onnx, Problem> {
        let load = || async {
            let library = fetch(self.models.onnxruntime()).await?;
            blocking(move || Onnx::load(&library)).await
        };
        self.onnx.get_or_try_init(load).await.cloned()
    }

    async fn silero(&self) -> Result<&Silero, Problem> {
        let load = || async {
            let (onnx, path) = (self.onnx().await?, fetch(self.models.silero()).await?);
            blocking(move || Silero::load(&onnx, &path)).await
        };
        self.silero.get_or_try_init(load).await
    }

    async fn smart_turn(&self) -> Result<&Shared<SmartTurn>, Problem> {
        let load = || async {
            let (onnx, path) = (self.onnx().await?, fetch(self.models.smart_turn()).await?);
            blocking(move || SmartTurn::load(&onnx, &path).map(share)).await
        };
        self.smart_turn.get_or_try_init(load).await
    }

    fn espeak(&self) -> PathBuf {
        let Config { settings, paths, .. } = &self.config;
        settings.runtime.espeak.as_ref().map_or("espeak-ng".into(), |own| paths.resolve(own))
    }

    async fn ear(&self) -> Result<&Shared<Ear>, Problem> {
        let load = || async {
            let (path, language, espeak) =
                (fetch(self.models.whisper()).await?, self.language().code.clone(), self.espeak());
            let expected =
                if self.language().is_english() { &PHRASES.short_answers[..] } else { &[] };
            blocking(move || {
                Ok(share(Ear::new(Whisper::load(&path, &language, expected)?, espeak, language)))
            })
            .await
        };
        self.ear.get_or_try_init(load).await
    }

    async fn piper(&self) -> Result<&Shared<Piper>, Problem> {
        let load = || async {
            let onnx = self.onnx().await?;
            let [network, description] = self.models.voice().map_err(not_ready)?;
            let (network, description) = (fetch(Ok(network)).await?, fetch(Ok(description)).await?);
            let (espeak, speaking) = (self.espeak(), self.config.settings.speaking.clone());
            blocking(move || {
                Piper::load(&onnx, [&network, &description], &espeak, &speaking).map(share)
            })
            .await
        };
        self.piper.get_or_try_init(load).await
    }

    /// Runs one step of a model, in turn with everyone else's.
    async fn run<Model: Send + 'static, T: Send + 'static>(
        &self,
        model: &Shared<Model>,
        step: impl FnOnce(&mut Model) -> Result<T, lantern_voice::Error> + Send + 'static,
    ) -> Result<T, Problem> {
        let mut model = model.clone().lock_owned().await;
        let cores = self.cores.clone().acquire_owned().await;
        blocking(move || {
            let _cores = cores;
            step(&mut model)
        })
        .await
    }
}

fn share<T>(model: T) -> Shared<T> {
    Arc::new(Mutex::new(model))
}

async fn fetch(artifact: Result<Artifact, lantern_models::Error>) -> Result<PathBuf, Problem> {
    let artifact = artifact.map_err(not_ready)?;
    artifact.ensure(&Progress::Shown.bar()).await.map(Into::into).map_err(not_ready)
}

fn not_ready(error: lantern_models::Error) -> Problem {
    Problem::new(Code::NotReady, error)
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, lantern_voice::Error> + Send + 'static,
) -> Result<T, Problem> {
    let done = tokio::task::spawn_blocking(work).await;
    Ok(done.map_err(|_| lantern_voice::Error::Run("it crashed".into()))??)
}
