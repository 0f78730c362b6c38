//! The gateway as others know it: its identity, its devices, and its place on the local network.

use std::sync::{Arc, OnceLock};

use lantern_config::{Config, Settings};
use lantern_core::Clock;
use lantern_identity::{Browsers, Devices, Signer, card, signer};
use lantern_net::discovery::{host_name, own_addresses};
use lantern_protocol::{Card, Problem};

use crate::{Error, SystemClock};

pub struct Hub {
    pub signer: Arc<dyn Signer>,
    pub devices: Devices,
    pub browsers: Browsers,
    pub settings: Settings,
    pub clock: SystemClock,
    /// Set once it listens on the local network.
    pub lan_port: OnceLock<u16>,
}

impl Hub {
    pub fn open(config: &Config) -> Result<Self, Error> {
        Ok(Self {
            signer: signer(&config.paths)?,
            devices: Devices::load(&config.paths)?,
            browsers: Browsers::load(&config.paths),
            settings: config.settings.clone(),
            clock: SystemClock::new(config),
            lan_port: OnceLock::new(),
        })
    }

    pub fn fingerprint(&self) -> String {
        self.signer.public_key().fingerprint()
    }

    pub fn card(&self, nonce: Option<String>) -> Result<Card, Problem> {
        card::attest(&*self.signer, &self.settings, self.clock.now().timestamp(), nonce)
    }

    /// What it is called on the local network.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.settings.network.hosts.iter().cloned().chain([host_name(&self.fingerprint())])
    }

    /// Its addresses there, and then its names.
    pub fn hosts(&self) -> Vec<String> {
        own_addresses().iter().map(ToString::to_string).chain(self.names()).collect()
    }

    pub fn addresses(&self) -> Vec<String> {
        let with_port =
            |port| self.hosts().into_iter().map(move |host| format!("https://{host}:{port}"));
        self.lan_port.get().into_iter().flat_map(with_port).collect()
    }
}
