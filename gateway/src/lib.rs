//! The server: it joins the voice to the assistant, and holds the keys.

pub mod bench;
mod desktop;
pub mod doctor;
mod embedding;
mod http;
mod instance;
mod lineup;
mod outbound;
mod server;
mod services;
mod session;
mod speech;
mod watcher;
mod web;

pub use instance::find_running;
pub use server::Gateway;
pub use services::{Progress, Services, SystemClock};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "Lantern is already running for this home; stop it first, or set LANTERN_HOME to run another."
    )]
    AlreadyRunning,
    #[error(
        "Port {0} is in use by another program; stop that, or set LANTERN_PORT to a free port."
    )]
    PortInUse(u16),
    #[error("Cannot listen on port {0} ({1}); set LANTERN_PORT to another port.")]
    Listen(u16, std::io::Error),
    #[error(transparent)]
    Config(#[from] lantern_config::Error),
    #[error(transparent)]
    File(#[from] lantern_config::FileError),
    #[error(transparent)]
    Identity(#[from] lantern_identity::Error),
    #[error(transparent)]
    Models(#[from] lantern_models::Error),
    #[error(transparent)]
    Store(#[from] lantern_core::store::Error),
    #[error(transparent)]
    Problem(#[from] lantern_protocol::Problem),
}
