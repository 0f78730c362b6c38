//! The clients of the gateway. They hold the microphone and the speaker, and never a provider key.

mod client;
pub mod devices;
pub mod satellite;
pub mod talk;
pub mod terminal;
pub mod typed;
pub mod voice;
pub mod wake;
pub mod window;

pub use client::{Client, Socket};
pub use lantern_net::{Method, Url};
use lantern_protocol::Problem;
pub use terminal::Keyboard;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What the gateway reported.
    #[error(transparent)]
    Problem(#[from] Problem),
    #[error("Lost the connection to the gateway ({0}); start Lantern again.")]
    Connection(String),
    #[error(
        "The hub at {0} does not hold the key that this device was paired with, so nothing was sent to it; if you replaced the hub, pair again with --code."
    )]
    WrongHub(String),
    #[error(
        "That code is not from the hub at {0}, so it was not sent; check the code and the address."
    )]
    WrongCode(String),
    #[error(
        "The hub was not found ({0}); check that it is running with lan = true in its config.toml, and any code that you gave, or give its address after --hub."
    )]
    NoHub(String),
    #[error("No browser could be opened; run `lantern open --print`, and open the link yourself.")]
    NoBrowser,
    #[error(transparent)]
    Identity(#[from] lantern_identity::Error),
    #[error(transparent)]
    Device(#[from] lantern_audio::DeviceError),
    #[error(transparent)]
    File(#[from] lantern_audio::file::Error),
    #[error("Cannot write the output ({0}); check where it is sent.")]
    Output(#[from] std::io::Error),
}

fn lost(cause: impl ToString) -> Error {
    Error::Connection(cause.to_string())
}
