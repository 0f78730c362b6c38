//! The server: it joins the voice to the assistant, and holds the keys.

pub mod bench;
mod desktop;
pub mod doctor;
mod embedding;
mod home;
mod http;
mod hub;
mod instance;
mod lineup;
mod listener;
mod outbound;
mod places;
mod realtime;
mod server;
mod services;
mod session;
mod speech;
mod watcher;
mod web;
mod wyoming;

pub use instance::find_running;
pub use server::Gateway;
pub use services::{Progress, Services, SystemClock};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "Lantern is already running for this home; stop it first, or set LANTERN_HOME to run another."
    )]
    AlreadyRunning,
    #[error("Port {0} is in use by another program; stop that, or set {1} to a free port.")]
    PortInUse(u16, &'static str),
    #[error("Cannot listen on port {0} ({1}); set {2} to another port.")]
    Listen(u16, std::io::Error, &'static str),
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
