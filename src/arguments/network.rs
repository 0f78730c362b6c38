use std::path::PathBuf;

use clap::{Args, Subcommand};
use lantern_face::{Url, satellite};
use lantern_identity::PairingCode;
use lantern_protocol::Scope;

use super::by_name;

#[derive(Subcommand)]
pub enum Identity {
    /// Show the name, fingerprint and public key
    Show,
    /// Print a freshly signed card
    Attest {
        /// The verifier's challenge
        #[arg(long, allow_hyphen_values = true)]
        nonce: Option<String>,
    },
    /// Check a card, and fail unless it is good
    Verify {
        /// Or - for standard input
        file: PathBuf,
        /// The challenge that it must hold
        #[arg(long, allow_hyphen_values = true)]
        nonce: Option<String>,
        /// The key that must have signed it
        #[arg(long, allow_hyphen_values = true)]
        fingerprint: Option<String>,
    },
}

#[derive(Args)]
pub struct Pair {
    /// What to call the device
    pub name: Option<String>,
    #[arg(long)]
    pub room: Option<String>,
    /// Any of talk, read_memory, approve and admin
    #[arg(long, alias = "scope", value_delimiter = ',', default_value = "talk", value_parser = by_name::<Scope>)]
    pub scopes: Vec<Scope>,
}

#[derive(Subcommand)]
pub enum Devices {
    List,
    /// End a device's token, and close its sockets
    Revoke {
        id: String,
    },
}

#[derive(Args, Clone, Default)]
pub struct Satellite {
    /// Use another machine's Lantern. With no address, it is found on the local network
    #[arg(long, value_name = "ADDRESS", value_parser = satellite::address)]
    pub hub: Option<Option<Url>>,
    /// What `lantern pair` shows on the hub, the first time
    #[arg(long, requires = "hub")]
    pub code: Option<PairingCode>,
}
