//! Joins a command to the running gateway, or to one of its own.

use anyhow::{Result, ensure};
use lantern_config::Config;
use lantern_face::Client;
use lantern_gateway::{Gateway, Progress, find_running};
use lantern_identity::Token;

pub struct Connection {
    pub client: Client,
    /// The gateway that this process runs, if it found none.
    pub own: Option<Gateway>,
}

impl Connection {
    /// For a conversation, which starts the home's gateway if need be.
    pub async fn lasting(config: &Config) -> Result<Self> {
        Self::find_or(config, Gateway::start(config, Progress::Hidden)).await
    }

    /// For one job, which leaves the port and the lock alone.
    pub async fn brief(config: &Config, needs_model: bool) -> Result<Self> {
        Self::find_or(config, Gateway::private(config, needs_model)).await
    }

    /// For what means nothing without the home's gateway.
    pub async fn running(config: &Config) -> Result<Self> {
        ensure!(
            find_running(&config.paths).await?.is_some(),
            "Lantern is not running; start it with `lantern` first."
        );
        Self::brief(config, false).await
    }

    /// With no gateway to fetch them in the background, the command waits for its models.
    pub async fn await_models(&self) -> Result<()> {
        if let Some(gateway) = &self.own {
            gateway.services.load_embedder().await.ok();
            gateway.services.fetch_language_model(Progress::Shown).await?;
        }
        Ok(())
    }

    /// With no gateway to go on after it, the command waits for what its turns have begun.
    pub async fn finish(&self) {
        if let Some(gateway) = &self.own {
            gateway.services.assistant.finish().await;
        }
    }

    async fn find_or(
        config: &Config,
        start: impl Future<Output = Result<Gateway, lantern_gateway::Error>>,
    ) -> Result<Self> {
        let (port, token, own) = match find_running(&config.paths).await? {
            Some(port) => (port, Token::of_owner(config)?, None),
            None => {
                start.await.map(|gateway| (gateway.port, gateway.token.clone(), Some(gateway)))?
            }
        };
        Ok(Self { client: Client::on_loopback(port, token.secret().clone()), own })
    }
}
