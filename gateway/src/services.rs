//! Builds the parts that the configuration asks for.

use std::sync::Arc;

use jiff::tz::TimeZone;
use lantern_config::Config;
use lantern_config::backend::{Backend, Backends};
use lantern_core::{Assistant, Clock, Parts, blocking};
use lantern_identity::keys;
use lantern_models::{Models, ProgressBar};
use lantern_net::public::is_public;
use lantern_protocol::limits::{SOCKETS, TURNS};
use lantern_protocol::{Code, Problem, Scopes};
use lantern_providers::EmbeddedModel;
use tokio::sync::{Mutex, OnceCell, watch};

use crate::desktop::Notifications;
use crate::embedding::SentenceModel;
use crate::home::Links;
use crate::lineup::{lineup, patience};
use crate::places::Places;
use crate::session::Floor;
use crate::speech::{Recording, Speech};
use crate::web::Pages;
use crate::{Error, outbound};

/// Whether a download may draw on the terminal.
#[derive(Clone, Copy)]
pub enum Progress {
    Shown,
    Hidden,
}

impl Progress {
    pub(crate) fn bar(self) -> ProgressBar {
        match self {
            Self::Shown => lantern_models::progress_bar(),
            Self::Hidden => ProgressBar::hidden(),
        }
    }
}

/// Making these loads and fetches nothing. Each model is loaded when it is first needed.
#[derive(Clone)]
pub struct Services {
    pub assistant: Assistant,
    pub(crate) speech: Arc<Speech>,
    pub(crate) models: Models,
    pub(crate) home: Arc<Links>,
    /// Set when it is one of the configured back ends.
    pub(crate) embedded: Option<Arc<EmbeddedModel>>,
    /// Each open orb has a receiver, and a change asks it to listen.
    pub(crate) orbs: watch::Sender<()>,
    /// Changes with any file of the home, the databases included.
    pub(crate) changes: watch::Sender<()>,
    pub(crate) floor: Arc<Floor>,
    pub(crate) turns: Places,
    pub(crate) sockets: Places,
    /// A file takes far more memory as sound, so they are heard one at a time.
    pub(crate) upload: Arc<Mutex<()>>,
    embedder: Arc<OnceCell<Result<(), Problem>>>,
}

impl Services {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let (config, mut locked_keys) = keys::fill(config)?;
        let backends = Backends::choose(&config.settings.model, &config.environment);
        // Without its key, a provider must not quietly give way to the embedded model.
        let is_served = backends.as_ref().is_ok_and(|backends| {
            config.settings.model.provider.is_some()
                || !matches!(backends.default, Backend::Embedded)
        });
        if !is_served && let Some(error) = locked_keys.pop() {
            return Err(error.into());
        }
        locked_keys.iter().for_each(|error| tracing::warn!("{error}"));
        Self::with(&config, backends?)
    }

    /// For work that asks no model, and so needs no key.
    pub fn without_model(config: &Config) -> Result<Self, Error> {
        let (config, _) = keys::fill(config).unwrap_or_else(|_| (config.clone(), Vec::new()));
        Self::with(&config, Backends::choose(&Default::default(), &Default::default())?)
    }

    fn with(config: &Config, backends: Backends) -> Result<Self, Error> {
        let clock = Arc::new(SystemClock::new(config));
        let net = outbound::recorded_net(&config.paths, clock.clone());
        let models = Models::new(config, net.clone())?;

        let embedded = Arc::new(EmbeddedModel::new(config, models.embedded()?, patience(config)));
        let is_embedded_used = backends.all().any(|backend| matches!(backend, Backend::Embedded));
        let lineup = lineup(config, backends, net.clone(), embedded.clone());
        let web = Arc::new(Pages { net: net.clone(), is_allowed: is_public });
        let assistant =
            Assistant::new(config, Parts { lineup, clock, web, desktop: Arc::new(Notifications) })?;
        Ok(Self {
            home: Links::new(config, assistant.house.clone(), net.clone()),
            assistant,
            speech: Arc::new(Speech::new(config.clone(), models.clone(), &net)?),
            models,
            embedded: is_embedded_used.then_some(embedded),
            orbs: watch::Sender::default(),
            changes: watch::Sender::default(),
            floor: Arc::default(),
            turns: Places::new(TURNS, "turns are under way"),
            sockets: Places::new(SOCKETS, "sockets are open"),
            upload: Arc::default(),
            embedder: Arc::default(),
        })
    }

    /// Whether a gateway could start on these settings. Only fetching a speech model shows that it exists.
    pub(crate) async fn check(&self, config: &Config) -> Result<(), Error> {
        let (config, _) = keys::fill(config)?;
        Backends::choose(&config.settings.model, &config.environment)?;
        let models = Models::new(
            &config,
            outbound::recorded_net(&config.paths, self.assistant.clock.clone()),
        )?;
        models.embedded()?;
        for artifact in models.speech()? {
            artifact.ensure(&Progress::Hidden.bar()).await?;
        }
        Ok(())
    }

    /// One look at a Home Assistant, to see that its address and token work.
    pub async fn visit_home(
        config: &Config,
        url: &lantern_net::Url,
        token: &secrecy::SecretString,
    ) -> Result<lantern_home::Visit, String> {
        lantern_home::visit(
            &outbound::recorded_net(&config.paths, Arc::new(SystemClock::new(config))),
            url,
            token,
        )
        .await
    }

    pub fn name_back_end(&self) {
        tracing::info!("Language model: {}", self.assistant.default_model().describe());
    }

    pub(crate) async fn transcribe(
        &self,
        recording: Recording,
        scopes: &Scopes,
    ) -> Result<String, Problem> {
        Ok(self
            .speech
            .hear(&recording.finish().await?, self.assistant.names(scopes), None)
            .await?
            .text)
    }

    /// Fetches and loads the embedding model, trying once. Without it only exact words are found.
    pub async fn load_embedder(&self) -> Result<(), Problem> {
        let load = async {
            let not_ready = |error| Problem::new(Code::NotReady, error);
            let files = self.models.embedding().map_err(not_ready)?;
            for file in &files {
                file.ensure(&Progress::Shown.bar()).await.map_err(not_ready)?;
            }
            let (onnx, [network, tokenizer]) = (self.speech.onnx().await?, files);
            let model = blocking(move || {
                SentenceModel::load(&onnx, network.title, [&network.path, &tokenizer.path])
            });
            self.assistant.memory.use_embedder(Arc::new(model.await?));
            Ok(())
        };
        let warn =
            |problem: &Problem| tracing::warn!("Memory finds only exact words for now. {problem}");
        self.embedder.get_or_init(async || load.await.inspect_err(warn)).await.clone()
    }

    /// The same for a turn, which does not wait for a download.
    pub(crate) async fn load_embedder_if_here(&self) {
        let files =
            || self.models.embedding().into_iter().flatten().chain(self.models.onnxruntime());
        if !self.embedder.initialized() && files().all(|file| file.is_present()) {
            self.load_embedder().await.ok();
        }
    }

    /// Fetches the embedded model, if it is in use and missing.
    pub async fn fetch_language_model(&self, progress: Progress) -> Result<(), Error> {
        if let Some(embedded) = &self.embedded {
            embedded.fetch(progress.bar()).await?;
        }
        Ok(())
    }

    /// Fetches what is missing and replaces what is damaged, so that no network is needed later.
    pub async fn set_up(&self, speech_only: bool) -> Result<(), Error> {
        for artifact in self.models.speech()?.into_iter().chain(self.models.embedding()?) {
            artifact.repair(&Progress::Shown.bar()).await?;
        }
        self.speech.load().await?;
        self.load_embedder().await?;
        if self.embedded.is_some() && !speech_only {
            self.fetch_language_model(Progress::Shown).await?;
            self.models.embedded()?.repair(&Progress::Shown.bar()).await?;
        }
        Ok(())
    }
}

/// With no zone set, it follows the machine's, which may change as a laptop travels.
pub struct SystemClock(Option<TimeZone>);

impl SystemClock {
    pub fn new(config: &Config) -> Self {
        Self(config.settings.zone.clone())
    }
}

impl Clock for SystemClock {
    #[expect(clippy::disallowed_methods, reason = "this is the clock")]
    fn now(&self) -> jiff::ZonedDateTime {
        jiff::Timestamp::now().to_zoned_datetime(self.0.clone().unwrap_or_else(TimeZone::system))
    }
}
