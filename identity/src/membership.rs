//! What a satellite keeps of its hub.

use lantern_config::{Paths, write_private};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use crate::{Error, read_json};

#[derive(Clone, Deserialize)]
pub struct Membership {
    /// Where it was last found.
    pub address: Url,
    pub fingerprint: String,
    pub token: SecretString,
}

impl Membership {
    pub fn load(paths: &Paths) -> Result<Option<Self>, Error> {
        read_json(&paths.membership())
    }

    pub fn save(&self, paths: &Paths) -> Result<(), Error> {
        let Self { address, fingerprint, token } = self;
        let json = serde_json::json!({ "address": address, "fingerprint": fingerprint, "token": token.expose_secret() });
        Ok(write_private(&paths.membership(), format!("{json:#}\n"))?)
    }
}
