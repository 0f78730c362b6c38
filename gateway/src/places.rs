//! A limit on how many of a thing there are at once. Past it, nobody waits.

use std::sync::Arc;

use lantern_protocol::{Code, Problem};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

#[derive(Clone)]
pub struct Places {
    free: Arc<Semaphore>,
    /// No device can take these.
    owners: usize,
    when_full: Problem,
}

/// Dropping it frees it.
pub type Place = OwnedSemaphorePermit;

impl Places {
    pub fn new(count: usize, what: &str) -> Self {
        let when_full = Problem::new(
            Code::Busy,
            format!("Too many {what} (at most {count}); wait for one to end."),
        );
        Self { free: Arc::new(Semaphore::new(count)), owners: count / 4, when_full }
    }

    pub fn take_for_device(&self) -> Result<Place, Problem> {
        let place = self.take().ok().filter(|_| self.free.available_permits() >= self.owners);
        place.ok_or_else(|| self.when_full.clone())
    }

    pub fn take(&self) -> Result<Place, Problem> {
        self.free.clone().try_acquire_owned().map_err(|_| self.when_full.clone())
    }
}
