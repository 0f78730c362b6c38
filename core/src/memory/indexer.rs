//! Brings the index up to date in short steps: first words, then vectors.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use lantern_protocol::Problem;

use super::Embedder;
use super::index::Shared;
use super::rewrite::Rewrite;
use super::sources::{Origin, Sources};
use super::vector::Vector;
use crate::store::TurnId;

/// After this long a step gives way, to newer changes or to the end of the program.
const STEP: Duration = Duration::from_millis(100);
/// Passages written in one transaction, while searches wait.
const BATCH: usize = 200;
const VECTORS_AT_ONCE: usize = 32;

/// Where to look for what has changed.
#[derive(Default)]
pub struct Changes {
    pub files: bool,
    turns_from: Option<TurnId>,
}

impl Changes {
    pub fn everything() -> Self {
        Self { files: true, turns_from: Some(0) }
    }

    pub fn add_turn(&mut self, turn: TurnId) {
        self.turns_from = Some(self.turns_from.map_or(turn, |first| first.min(turn)));
    }

    pub fn is_empty(&self) -> bool {
        !self.files && self.turns_from.is_none()
    }

    fn cover(&self, origin: &Origin) -> bool {
        match origin {
            Origin::File(_) => self.files,
            Origin::Turn(turn) => self.turns_from.is_some_and(|first| *turn >= first),
        }
    }
}

pub struct Indexer {
    sources: Sources,
    index: Arc<Shared>,
    /// Each with its version now, or none if it has gone.
    stale: BTreeMap<Origin, Option<String>>,
    /// Read, and not yet wholly written.
    begun: VecDeque<Rewrite>,
}

impl Indexer {
    pub fn new(sources: Sources, index: Arc<Shared>) -> Self {
        Self { sources, index, stale: BTreeMap::new(), begun: VecDeque::new() }
    }

    /// Whether there is more to do.
    pub fn step(
        &mut self,
        changes: Changes,
        embedder: Option<&dyn Embedder>,
        is_held: &dyn Fn() -> bool,
    ) -> Result<bool, Problem> {
        self.scan(changes)?;
        let began = Instant::now();
        let must_stop = || is_held() || began.elapsed() > STEP;
        while self.has_words_to_write() {
            if must_stop() {
                return Ok(true);
            }
            self.write_words()?;
        }
        embedder.map_or(Ok(false), |embedder| self.write_vectors(embedder, &must_stop))
    }

    pub fn purge(&mut self, all: bool) -> Result<(), Problem> {
        if all {
            self.index.with(|index| index.clear())?;
        }
        self.scan(Changes::everything())?;
        while self.has_words_to_write() {
            self.write_words()?;
        }
        self.index.with(|index| index.scrub())
    }

    fn scan(&mut self, mut changes: Changes) -> Result<(), Problem> {
        if self.index.with(|index| Ok(std::mem::take(&mut index.needs_scan)))? {
            changes = Changes::everything();
        }
        if changes.is_empty() {
            return Ok(());
        }
        let mut now = if changes.files { self.sources.file_versions() } else { Vec::new() };
        now.extend(
            changes.turns_from.map_or(Ok(Vec::new()), |first| self.sources.turn_versions(first))?,
        );
        let present: HashSet<&Origin> = now.iter().map(|(origin, _)| origin).collect();
        self.stale.retain(|origin, _| !changes.cover(origin));
        self.index.with(|index| {
            let indexed =
                |origin| index.sources.get(index.ids.get(origin)?).map(|source| &source.version);
            let changed = now.iter().filter(|(origin, version)| indexed(origin) != Some(version));
            self.stale
                .extend(changed.map(|(origin, version)| (origin.clone(), Some(version.clone()))));
            let gone = index
                .ids
                .keys()
                .filter(|origin| changes.cover(origin) && !present.contains(origin));
            self.stale.extend(gone.map(|origin| (origin.clone(), None)));
            Ok(())
        })?;
        self.begun.retain(|rewrite| {
            let is_current =
                self.stale.get(&rewrite.origin).map(Option::as_ref) == Some(rewrite.version());
            !changes.cover(&rewrite.origin)
                || (is_current && self.stale.remove(&rewrite.origin).is_some())
        });
        Ok(())
    }

    fn has_words_to_write(&self) -> bool {
        !self.stale.is_empty() || !self.begun.is_empty()
    }

    fn write_words(&mut self) -> Result<(), Problem> {
        let mut size = if self.begun.is_empty() { 0 } else { BATCH };
        while size < BATCH
            && let Some((origin, version)) = self.stale.pop_first()
        {
            let document = if version.is_some() { self.sources.read(&origin)? } else { None };
            size += 1 + document.as_ref().map_or(0, |document| document.entries.len());
            if document.as_ref().is_some_and(|document| document.problem.is_some()) {
                tracing::warn!("A note cannot be read; `lantern memory status` says which and why");
            }
            self.begun.push_back(Rewrite::new(origin, version.zip(document)));
        }
        self.index.with(|index| {
            index.change(|index| {
                let mut room = BATCH;
                while let Some(rewrite) = self.begun.front_mut()
                    && rewrite.advance(index, &mut room)?
                {
                    self.begun.pop_front();
                }
                Ok(())
            })
        })
    }

    fn write_vectors(
        &self,
        embedder: &dyn Embedder,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<bool, Problem> {
        let wanted = self.index.with(|index| {
            index.adopt(embedder.name())?;
            index.unembedded(VECTORS_AT_ONCE)
        })?;
        let mut made = Vec::new();
        for (id, text) in wanted.iter().take_while(|_| !must_stop()) {
            made.push((*id, Vector::new(&embedder.embed(text)?)));
        }
        if !made.is_empty() {
            self.index.with(|index| {
                index.change(|index| {
                    made.iter().try_for_each(|(id, vector)| index.set_vector(*id, vector))
                })
            })?;
        }
        Ok(!wanted.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::tests::rig::Rig;

    #[tokio::test]
    async fn a_huge_note_gives_way_after_one_batch_and_ends_as_its_file_does() {
        let rig = Rig::new("");
        let (paths, store) = (rig.assistant.paths.clone(), rig.assistant.store.clone());
        let index = Arc::new(Shared::new(paths.index()));
        let sources = Sources { paths, store, zone: jiff::tz::TimeZone::UTC, keys: Vec::new() };
        let mut indexer = Indexer::new(sources, index.clone());
        let count = |word| index.with(|index| index.holding("text", word)).unwrap().len();
        let one_batch = |indexer: &mut Indexer| {
            let has_begun = Cell::new(false);
            indexer.step(Changes::everything(), None, &|| has_begun.replace(true)).unwrap()
        };
        rig.write("kb/huge.md", "- otter\n".repeat(5 * BATCH));
        while count("otter") < 2 * BATCH {
            let before = count("otter");
            assert!(one_batch(&mut indexer) && count("otter") <= before + BATCH);
        }
        rig.write("kb/huge.md", "- heron\n".repeat(3 * BATCH));
        while one_batch(&mut indexer) {}
        assert_eq!((count("otter"), count("heron")), (0, 3 * BATCH));
    }
}
