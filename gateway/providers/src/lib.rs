//! The language models behind `LanguageModel`, and the services that hear or speak.

mod anthropic;
mod dialect;
mod elevenlabs;
mod embedded;
mod openai;
mod remote;
mod speech_server;
mod trouble;

pub use elevenlabs::ElevenLabs;
pub use embedded::EmbeddedModel;
pub use remote::RemoteModel;
pub use speech_server::RemoteSpeech;
