//! Finds what is relevant among the user's files and past conversations.

mod browse;
mod index;
mod indexer;
pub(crate) mod passages;
pub(crate) mod rank;
pub(crate) mod recent;
mod rewrite;
mod search;
pub(crate) mod sources;
mod vector;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub use browse::{Browsing, Chunk};
pub use index::PassageId;
use indexer::{Changes, Indexer};
use jiff::tz::TimeZone;
use lantern_config::Paths;
use lantern_protocol::{MemoryStatus, Problem};
pub use search::{Found, Query};
use secrecy::SecretString;
use sources::Sources;
use tokio::sync::watch;

use crate::store::{Store, TurnId};
use crate::{blocking, locked};

pub trait Embedder: Send + Sync {
    /// Vectors made under another name are thrown away.
    fn name(&self) -> &str;
    fn embed(&self, text: &str) -> Result<Vec<f32>, Problem>;
}

/// Cheap to clone. It opens and reads nothing until it is first used.
#[derive(Clone)]
pub struct Memory(Arc<Inner>);

struct Inner {
    indexer: Mutex<Indexer>,
    index: Arc<index::Shared>,
    embedder: OnceLock<Arc<dyn Embedder>>,
    work: watch::Sender<Work>,
    worker: OnceLock<()>,
}

#[derive(Default)]
struct Work {
    changes: Changes,
    /// The indexer has taken changes that it has not finished with.
    is_under_way: bool,
    holds: usize,
    /// Changes to files are reported, so there is no need to look before each search.
    is_watched: bool,
    failure: Option<Problem>,
}

impl Work {
    fn is_done(&self) -> bool {
        !self.is_under_way && self.changes.is_empty()
    }
}

/// Indexing waits for as long as any of these lives.
pub struct Hold(Memory);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.0.work.send_modify(|work| work.holds -= 1);
    }
}

impl Memory {
    pub(crate) fn new(
        paths: &Paths,
        store: Arc<Store>,
        zone: TimeZone,
        keys: Vec<SecretString>,
    ) -> Self {
        let index = Arc::new(index::Shared::new(paths.index()));
        let sources = Sources { paths: paths.clone(), store, zone, keys };
        Self(Arc::new(Inner {
            indexer: Mutex::new(Indexer::new(sources, index.clone())),
            index,
            embedder: OnceLock::new(),
            work: watch::Sender::new(Work { changes: Changes::everything(), ..Work::default() }),
            worker: OnceLock::new(),
        }))
    }

    /// Until this is called, only exact words are found.
    pub fn use_embedder(&self, embedder: Arc<dyn Embedder>) {
        self.0.embedder.set(embedder).ok();
        self.0.work.send_modify(|work| work.is_under_way = true);
    }

    /// Being watched promises a call to `files_changed` for every change.
    pub fn set_watched(&self, is_watched: bool) {
        self.0.work.send_modify(|work| (work.is_watched, work.changes.files) = (is_watched, true));
    }

    pub fn files_changed(&self) {
        self.0.work.send_modify(|work| work.changes.files = true);
    }

    pub fn hold(&self) -> Hold {
        self.0.work.send_modify(|work| work.holds += 1);
        Hold(self.clone())
    }

    /// Waits until everything written so far can be found.
    pub async fn settle(&self) -> Result<(), Problem> {
        let failure = self.look(Work::is_done).await;
        failure.map_or(Ok(()), Err)
    }

    /// Best first.
    pub async fn search(&self, query: Query) -> Result<Vec<Found>, Problem> {
        let memory = self.clone();
        blocking(move || memory.search_now(&query)).await
    }

    pub async fn status(&self) -> Result<MemoryStatus, Problem> {
        let memory = self.clone();
        blocking(move || memory.status_now()).await
    }

    pub fn status_now(&self) -> Result<MemoryStatus, Problem> {
        self.0.index.with(|index| index.status(self.0.embedder.get().is_some()))
    }

    pub(crate) fn search_now(&self, query: &Query) -> Result<Vec<Found>, Problem> {
        self.0.index.with(|index| search::run(index, self.0.embedder.get().map(Arc::as_ref), query))
    }

    /// As `settle`, but for a turn, which waits neither long nor for one that holds the index.
    pub(crate) async fn catch_up(&self, patience: Duration) {
        tokio::time::timeout(patience, self.look(|work| work.is_done() || work.holds > 0))
            .await
            .ok();
    }

    pub(crate) fn turn_changed(&self, turn: TurnId) {
        self.0.work.send_modify(|work| work.changes.add_turn(turn));
    }

    pub(crate) fn note_used(&self, passages: Vec<PassageId>) {
        if !passages.is_empty() {
            self.0.index.note_used(passages);
            self.0.work.send_modify(|work| work.is_under_way = true);
        }
    }

    /// Leaves no trace in the index of what has just been deleted. `all` empties it first.
    pub(crate) fn purge(&self, all: bool) -> Result<(), Problem> {
        locked(&self.0.indexer).purge(all)?;
        self.0.work.send_modify(|work| work.is_under_way = true);
        Ok(())
    }

    async fn look(&self, is_enough: impl Fn(&Work) -> bool) -> Option<Problem> {
        self.0.work.send_modify(|work| {
            if !work.is_watched || work.failure.is_some() {
                work.changes = Changes::everything();
            }
        });
        self.start();
        let mut work = self.0.work.subscribe();
        work.wait_for(is_enough).await.ok().and_then(|work| work.failure.clone())
    }

    /// Indexes in the background from now on.
    pub fn start(&self) {
        self.0.worker.get_or_init(|| drop(tokio::spawn(self.clone().work())));
    }

    async fn work(self) {
        let mut waiting = self.0.work.subscribe();
        while waiting.wait_for(|work| !work.is_done() && work.holds == 0).await.is_ok() {
            let mut changes = Changes::default();
            self.0.work.send_modify(|work| {
                (changes, work.is_under_way) = (std::mem::take(&mut work.changes), true)
            });
            waiting.mark_unchanged();
            let inner = self.0.clone();
            let step = blocking(move || {
                let is_held = || inner.work.borrow().holds > 0;
                locked(&inner.indexer).step(
                    changes,
                    inner.embedder.get().map(Arc::as_ref),
                    &is_held,
                )
            });
            let has_more = step.await;
            if let Err(problem) = &has_more {
                tracing::warn!("Indexing has stopped. {problem}");
            }
            // Whatever was asked for during the step gets another.
            self.0.work.send_modify(|work| {
                let was_asked = has_more.is_ok() && waiting.has_changed().unwrap_or_default();
                work.is_under_way = has_more == Ok(true) || was_asked;
                work.failure = has_more.err();
            });
        }
    }
}
