//! The clients of the gateway. They hold the microphone and the speaker, and never a provider key.

mod client;
pub mod devices;
pub mod talk;
pub mod terminal;
pub mod typed;
pub mod voice;
pub mod wake;

pub use client::{Client, Socket};
pub use lantern_net::Method;
use lantern_protocol::Problem;
pub use terminal::Keyboard;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What the gateway reported.
    #[error(transparent)]
    Problem(#[from] Problem),
    #[error("Lost the connection to the gateway ({0}); start Lantern again.")]
    Connection(String),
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
