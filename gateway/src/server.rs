use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use futures_util::FutureExt;
use lantern_config::Config;
use lantern_core::understanding::understand;
use lantern_identity::{Token, tls};
use lantern_net::discovery;
use tokio::net::TcpListener;

use crate::hub::Hub;
use crate::instance::Instance;
use crate::{Error, Progress, Services, http, listener, watcher, wyoming};

/// A server on loopback, and wherever else the settings ask. It answers until the runtime ends.
pub struct Gateway {
    pub port: u16,
    pub token: Token,
    pub services: Services,
    hub: Arc<Hub>,
    router: Router,
    _instance: Option<Instance>,
}

impl Gateway {
    /// The home's one gateway. Returns once it can hear and speak; the embedded model follows in
    /// the background.
    pub async fn start(config: &Config, background: Progress) -> Result<Self, Error> {
        let instance = Instance::claim(&config.paths).await?;
        let mut gateway =
            Self::listen(Services::new(config)?, config.port()?, Token::of_owner(config)?).await?;
        gateway.open_to_lan().await?;
        wyoming::open(&config.settings.wyoming, &gateway.services).await?;
        instance.publish(gateway.port)?;
        gateway._instance = Some(instance);
        let services = gateway.services.clone();
        services.name_back_end();
        services.speech.what_leaves().for_each(|note| tracing::info!("{note}"));
        services.assistant.store.close_open_turns()?;
        tokio::spawn(services.assistant.watch_house());
        // What came due meanwhile may be for the home.
        let (own, keeping_time) = (services.clone(), services.assistant.keep_time()?);
        tokio::spawn(async move {
            own.home.ready().await;
            for trouble in own.assistant.house.plan().providers.iter().flat_map(|own| &own.trouble)
            {
                tracing::warn!("{trouble}");
            }
            keeping_time.await
        });
        tokio::spawn(watcher::watch(
            config.paths.clone(),
            services.assistant.memory.clone(),
            services.changes.clone(),
        ));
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
        let (listener, port) = bind(port).await?;
        let hub = Arc::new(Hub::open(&services.speech.config)?);
        let router = http::router(services.clone(), hub.clone(), token.clone());
        tokio::spawn(listener::serve_loopback(listener, router.clone()));
        Ok(Self { port, token, services, hub, router, _instance: None })
    }

    async fn open_to_lan(&self) -> Result<(), Error> {
        let (hub, settings) = (&self.hub, &self.hub.settings.network);
        if !settings.lan {
            return Ok(());
        }
        let tls = Arc::new(tls::server(&*hub.signer, hub.hosts())?).into();
        let (listener, port) =
            listener::bind(Ipv4Addr::UNSPECIFIED, settings.port, "port under [network]").await?;
        hub.lan_port.get_or_init(|| port);
        let announced =
            discovery::announce(&settings.name, &hub.fingerprint(), port).inspect_err(|error| {
                tracing::warn!(
                    "mDNS is not working ({error}); give devices this machine's address."
                )
            });
        tokio::spawn(
            listener::serve_lan(listener, self.router.clone(), tls).map(|()| drop(announced)),
        );
        tracing::info!("Open to paired devices at {}", hub.addresses().join(", "));
        Ok(())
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

pub async fn bind(port: u16) -> Result<(TcpListener, u16), Error> {
    listener::bind(Ipv4Addr::LOCALHOST, port, "LANTERN_PORT").await
}
