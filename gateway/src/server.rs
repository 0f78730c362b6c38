use std::io;
use std::net::Ipv4Addr;

use axum::serve::ListenerExt;
use futures_util::FutureExt;
use lantern_config::Config;
use lantern_core::understanding::understand;
use lantern_identity::Token;
use tokio::net::TcpListener;

use crate::instance::Instance;
use crate::{Error, Progress, Services, http, watcher};

/// A server on loopback. It answers until the runtime ends.
pub struct Gateway {
    pub port: u16,
    pub token: Token,
    pub services: Services,
    _instance: Option<Instance>,
}

impl Gateway {
    /// The home's one gateway. Returns once it can hear and speak; the embedded model follows in
    /// the background.
    pub async fn start(config: &Config, background: Progress) -> Result<Self, Error> {
        let instance = Instance::claim(&config.paths).await?;
        let mut gateway =
            Self::listen(Services::new(config)?, config.port()?, Token::of_owner(config)?).await?;
        instance.publish(gateway.port)?;
        gateway._instance = Some(instance);
        let services = gateway.services.clone();
        services.name_back_end();
        services.assistant.store.close_open_turns()?;
        tokio::spawn(services.assistant.keep_time()?);
        tokio::spawn(watcher::watch(config.paths.clone(), services.assistant.memory.clone()));
        tokio::try_join!(services.speech.load(), services.load_embedder_if_here().map(Ok))?;
        // Reads the grammar, so that the first turn does not.
        understand("Remind me every day at 9 to look.", &services.assistant.setting());
        release_spare_memory();
        tracing::info!("Listening on http://127.0.0.1:{}", gateway.port);
        tokio::spawn(async move {
            services.load_embedder().await.ok();
            if let Err(error) = services.fetch_language_model(background).await {
                tracing::warn!("{error}");
            }
        });
        Ok(gateway)
    }

    /// A gateway for one command, when the home has none. It takes neither the lock nor the
    /// port, and only this process knows its token.
    pub async fn private(config: &Config, needs_model: bool) -> Result<Self, Error> {
        let services = match Services::new(config) {
            Err(_) if !needs_model => Services::without_model(config),
            services => services,
        };
        Self::listen(services?, 0, Token::random()?).await
    }

    async fn listen(services: Services, port: u16, token: Token) -> Result<Self, Error> {
        let listener = bind(port).await?;
        let port = listener.local_addr().map_err(|error| Error::Listen(port, error))?.port();
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        tokio::spawn(
            axum::serve(listener, http::router(services.clone(), token.clone())).into_future(),
        );
        Ok(Self { port, token, services, _instance: None })
    }
}

/// Loading leaves copies of the models behind, which glibc would keep for good.
fn release_spare_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "there is no safe way to ask")]
    // SAFETY: it takes no pointer, and frees only what is free already.
    unsafe {
        libc::malloc_trim(0);
    }
}

pub async fn bind(port: u16) -> Result<TcpListener, Error> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => Error::PortInUse(port),
        _ => Error::Listen(port, error),
    })
}
