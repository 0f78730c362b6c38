//! Keeps the home's providers connected.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lantern_config::{Config, Settings};
use lantern_core::blocking;
use lantern_core::house::House;
use lantern_identity::keys;
use lantern_net::Net;
use lantern_protocol::Problem;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

/// After connecting begins, a turn waits this long for a slow hub.
const SETTLING: Duration = Duration::from_secs(4);

pub struct Links {
    /// With its keys filled in.
    config: Config,
    house: House,
    net: Net,
    running: Mutex<Option<(JoinSet<()>, Instant)>>,
}

impl Links {
    pub fn new(config: &Config, house: House, net: Net) -> Arc<Self> {
        Arc::new(Self { config: config.clone(), house, net, running: Mutex::default() })
    }

    fn connect(&self, config: &Config) -> (JoinSet<()>, Instant) {
        (lantern_home::connect(config, &self.house, &self.net), Instant::now() + SETTLING)
    }

    /// Connects, the first time.
    pub async fn ready(&self) {
        let patience = self
            .running
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert_with(|| self.connect(&self.config))
            .1;
        timeout_at(patience, self.house.settled()).await.ok();
    }

    /// With the home's settings and keys as they are now on disk.
    pub async fn reconnect(&self) -> Result<(), Problem> {
        let paths = self.config.paths.clone();
        let config = blocking(move || {
            let config = Config {
                settings: Settings::read(&paths.config())?,
                paths,
                environment: lantern_config::Environment::of_this_process(),
            };
            Ok(keys::fill(&config)?.0)
        });
        let links = self.connect(&config.await?);
        *self.running.lock().unwrap_or_else(PoisonError::into_inner) = Some(links);
        self.ready().await;
        Ok(())
    }
}
