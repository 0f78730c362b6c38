//! The assistant. Models, embeddings, the web, the desktop and the clock come in as traits.

pub mod activity;
mod agent;
mod approvals;
mod assistant;
mod controls;
mod dialogue;
mod exchange;
mod files;
mod forgetting;
mod hearing;
pub mod house;
pub mod library;
pub mod memory;
pub mod model;
mod persona;
pub mod routines;
mod routing;
mod script;
pub mod store;
#[cfg(test)]
mod tests;
pub mod text;
mod thread;
mod tools;
pub mod transfer;
pub mod understanding;
pub mod widgets;
pub mod wording;
pub mod words;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use agent::calling::BYTES_A_TOKEN;
pub use approvals::Approvals;
pub use assistant::{Assistant, Caller, Parts, Request, Style, Whence, check_message};
pub use controls::{Controls, Manner};
pub use dialogue::{Cue, Dialogue};
pub use exchange::Event;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
pub use hearing::wake_phrase;
use lantern_protocol::{Code, Problem};
pub use routing::Lineup;
pub use script::Order;
pub use thread::ThreadId;

/// A reply as it is written. It ends at the first error.
pub type TextStream = BoxStream<'static, Result<String, Problem>>;

pub trait Clock: Send + Sync {
    /// In the user's zone.
    fn now(&self) -> jiff::ZonedDateTime;
}

pub trait Web: Send + Sync {
    /// A public page as text, or a sentence that says why not.
    fn fetch(&self, url: url::Url) -> BoxFuture<'static, Result<String, String>>;
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn short_id() -> String {
    uuid::Uuid::new_v4().simple().to_string().chars().take(12).collect()
}

/// Does disk or processor work away from the threads that carry sound.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let crashed = |_| Problem::new(Code::Storage, "That step crashed; try again.");
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}
