//! Watches the desktop for exactly as long as the orb is lit. It reads no keys and no clipboard.

mod eye;
mod gate;
mod pictures;
#[cfg_attr(target_os = "linux", path = "x11.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod platform;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use eye::Eye;
use lantern_config::{Config, Paths, Settings};
use lantern_face::{Client, Method};
use lantern_protocol::OBSERVING;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tokio::time::{MissedTickBehavior, interval, sleep};

/// One observation in so many comes with a still, and with a look for calls.
const THOROUGH: u32 = 3;
/// Between announcing a picture and taking it.
const WARNING: Duration = Duration::from_secs(1);

/// Dropping it stops the watching, and throws away any capture that is under way.
pub struct Observer {
    task: JoinHandle<()>,
    looks: UnboundedSender<String>,
}

/// It outlasts each observer, so that a window that was private stays so.
#[derive(Clone)]
pub struct Desktop {
    eye: Arc<Mutex<Eye>>,
    paths: Paths,
}

impl Desktop {
    pub fn new(config: &Config) -> Self {
        Self {
            eye: Arc::new(Mutex::new(Eye::new(&config.settings.watching))),
            paths: config.paths.clone(),
        }
    }

    /// `tell` is given each thing that the user should know, once.
    pub fn watch(&self, gateway: Client, tell: impl Fn(String) + Send + 'static) -> Observer {
        let (looks, asked) = unbounded_channel();
        Observer { task: tokio::spawn(self.clone().observe(gateway, asked, tell)), looks }
    }

    async fn observe(
        self,
        gateway: Client,
        mut looks: UnboundedReceiver<String>,
        tell: impl Fn(String),
    ) {
        let (mut ticks, mut count) = (interval(OBSERVING), 0);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                Some(id) = looks.recv() => self.look(&gateway, &id).await,
                _ = ticks.tick() => {
                    self.report(&gateway, count == 0).await.into_iter().for_each(&tell);
                    count = (count + 1) % THOROUGH;
                }
            }
        }
    }

    /// Gives what there is to tell.
    async fn report(&self, gateway: &Client, is_thorough: bool) -> Option<String> {
        let (observation, news) = self.with(move |eye| eye.observe(is_thorough)).await?;
        gateway.send::<()>(Method::POST, &["observer", "sights"], &observation).await.ok()?;
        if is_thorough && let Some(still) = self.with(Eye::still).await.flatten() {
            gateway.fetch::<()>(Method::POST, &["observer", "stills"], &[], still).await.ok();
        }
        news
    }

    async fn look(&self, gateway: &Client, id: &str) {
        sleep(WARNING).await;
        let Some(picture) = self.with(Eye::picture).await else { return };
        let refusal = picture.as_ref().err().map(|reason| ("refusal", *reason));
        let (path, jpeg) = (["observer", "looks", id], picture.unwrap_or_default());
        gateway.fetch::<()>(Method::POST, &path, refusal.as_slice(), jpeg).await.ok();
    }

    /// Off the thread that carries the orb's sound. A new exclusion holds from when it is saved.
    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Eye) -> T + Send + 'static,
    ) -> Option<T> {
        let Self { eye, paths } = self.clone();
        tokio::task::spawn_blocking(move || {
            let mut eye = eye.lock().unwrap_or_else(PoisonError::into_inner);
            eye.follow(Settings::read(&paths.config()).map(|settings| settings.watching).ok());
            work(&mut eye)
        })
        .await
        .ok()
    }
}

impl Observer {
    /// Sends the one picture that the gateway has asked for.
    pub fn look(&self, id: String) {
        self.looks.send(id).ok();
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        self.task.abort();
    }
}
