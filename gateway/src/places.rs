//! A limit on how many of a thing there are at once. Past it, nobody waits.

use std::sync::Arc;

use lantern_protocol::{Code, Problem};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

#[derive(Clone)]
pub struct Places {
    free: Arc<Semaphore>,
    when_full: Problem,
}

/// Dropping it frees it.
pub type Place = OwnedSemaphorePermit;

impl Places {
    pub fn new(count: usize, what: &str) -> Self {
        let when_full =
            Problem::new(Code::Busy, format!("{count} {what} already; wait for one to end."));
        Self { free: Arc::new(Semaphore::new(count)), when_full }
    }

    pub fn take(&self) -> Result<Place, Problem> {
        self.free.clone().try_acquire_owned().map_err(|_| self.when_full.clone())
    }
}
