//! The index, a passage at a time, for the owner to look through.

use std::collections::HashSet;

use lantern_protocol::limits::HITS;
use lantern_protocol::{Category, Excerpt, Problem};

use super::index::{Index, POSITION_BITS, PassageId, position};
use super::sources::Origin;
use super::{Memory, Query};
use crate::store::Error;

pub struct Browsing<'a> {
    /// If there are any, the passages that fit them best. Otherwise the newest.
    pub words: &'a str,
    pub only: Option<Category>,
    pub most_used_first: bool,
    pub skip: usize,
    pub take: usize,
}

pub struct Chunk {
    pub id: PassageId,
    pub path: String,
    pub date: String,
    pub text: String,
    pub used: u32,
    pub(crate) origin: Origin,
    /// Among the passages of its source.
    pub(crate) position: usize,
}

impl Index {
    fn chunk(&self, id: PassageId) -> Result<Option<Chunk>, Error> {
        let found = self.sources.get(&(id >> POSITION_BITS)).zip(self.passage(id)?);
        Ok(found.map(|(source, (text, _, used))| Chunk {
            id,
            path: source.path.clone(),
            date: source.date.clone(),
            text,
            used,
            origin: source.origin.clone(),
            position: position(id),
        }))
    }

    fn chunks(&self, ids: impl Iterator<Item = PassageId>) -> Result<Vec<Chunk>, Error> {
        ids.filter_map(|id| self.chunk(id).transpose()).collect()
    }

    fn most_used(&self) -> Result<Vec<PassageId>, Error> {
        let mut query = self
            .connection
            .prepare_cached("SELECT id FROM passages WHERE used > 0 ORDER BY used DESC, id DESC")?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}

impl Memory {
    pub fn browse(
        &self,
        &Browsing { words, only, most_used_first, skip, take }: &Browsing,
    ) -> Result<Vec<Chunk>, Problem> {
        if !words.trim().is_empty() {
            let found = self.search_now(&Query { only, ..Query::hits(words, HITS / 2) })?;
            let mut passages: Vec<_> = found.iter().flat_map(|found| &found.passages).collect();
            passages.sort_by(|a, b| b.score.total_cmp(&a.score));
            let mut chunks =
                self.0.index.with(|index| index.chunks(passages.iter().map(|own| own.id)))?;
            chunks.sort_by_key(|chunk| std::cmp::Reverse(most_used_first.then_some(chunk.used)));
            return Ok(chunks.into_iter().skip(skip).take(take).collect());
        }
        self.0.index.with(|index| {
            let is_wanted = |source: &i64| {
                index
                    .sources
                    .get(source)
                    .is_some_and(|own| only.is_none_or(|only| only == own.category))
            };
            let used = if most_used_first { index.most_used()? } else { Vec::new() };
            let is_used: HashSet<_> = used.iter().collect();
            let sources = index.sources.iter().rev().filter(|(id, _)| is_wanted(id));
            let newest = sources
                .flat_map(|(id, source)| (id << POSITION_BITS..).take(source.passages.len()));
            let first = used.iter().copied().filter(|id| is_wanted(&(id >> POSITION_BITS)));
            index.chunks(
                first.chain(newest.filter(|id| !is_used.contains(id))).skip(skip).take(take),
            )
        })
    }

    pub(crate) fn chunk(&self, id: PassageId) -> Result<Option<Chunk>, Problem> {
        self.0.index.with(|index| index.chunk(id))
    }

    /// The passages of files that hold these words and a `[[link]]`.
    pub(crate) fn linking_passages(&self, words: &str) -> Result<Vec<Excerpt>, Problem> {
        self.0.index.with(|index| {
            let is_in_file = |id: &PassageId| {
                index
                    .sources
                    .get(&(id >> POSITION_BITS))
                    .is_some_and(|own| own.category != Category::Conversation)
            };
            let chunks =
                index.chunks(index.holding("text", words)?.into_iter().filter(is_in_file))?;
            let linking = chunks.into_iter().filter(|own| own.text.contains("[["));
            Ok(linking.map(|Chunk { path, text, .. }| Excerpt { path, text }).collect())
        })
    }
}
