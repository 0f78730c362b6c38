//! `index.db`: passages with their words and vectors, and the part of it that is kept in memory.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use lantern_config::lock_beside;
use lantern_protocol::{Category, MemoryStatus, Problem};
use regex::Regex;
use rusqlite::{Connection, OptionalExtension, params};
use rusqlite_migration::M;

use super::passages::with_topic;
use super::sources::Origin;
use super::vector::Vector;
use crate::locked;
use crate::store::{Error, connect, named, scrub};
use crate::text::pattern;

pub type PassageId = i64;
/// Room for the passages of the largest note.
pub const POSITION_BITS: u32 = 24;

/// Opens the index on first use, and makes it anew if it is damaged: nothing lives only there.
pub struct Shared {
    path: PathBuf,
    index: Mutex<Option<Index>>,
    used: Mutex<Vec<PassageId>>,
}

pub struct Index {
    pub connection: Connection,
    pub sources: BTreeMap<i64, Source>,
    pub ids: HashMap<Origin, i64>,
    /// Changes when another process writes.
    data_version: i64,
    /// What it holds may differ from the files, as after it was made anew.
    pub needs_scan: bool,
}

pub struct Source {
    pub origin: Origin,
    pub path: String,
    pub version: String,
    pub category: Category,
    pub date: String,
    pub passages: Vec<Loaded>,
}

pub struct Loaded {
    pub characters: usize,
    pub is_secondhand: bool,
    pub vector: Vector,
}

/// Chinese and Japanese have no spaces, so each character is made a word.
pub fn spaced(text: &str) -> String {
    static UNSPACED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[\p{Han}\p{Hiragana}\p{Katakana}]"));
    UNSPACED.replace_all(text, " $0 ").into()
}

impl Shared {
    pub fn new(path: PathBuf) -> Self {
        Self { path, index: Mutex::default(), used: Mutex::default() }
    }

    pub fn with<T>(
        &self,
        mut work: impl FnMut(&mut Index) -> Result<T, Error>,
    ) -> Result<T, Problem> {
        let mut slot = locked(&self.index);
        // With no gateway, two commands may share the file.
        let _held = lock_beside(&self.path)?;
        let mut attempt = |slot: &mut Option<Index>| {
            // After any failure, what is in memory may not match the file.
            let mut index = match slot.take().filter(|_| self.path.exists()) {
                Some(index) if index.data_version == data_version(&index.connection)? => index,
                Some(index) => Index::load(index.connection)?,
                None => Index::load(self.open()?)?,
            };
            for passage in std::mem::take(&mut *locked(&self.used)) {
                index
                    .connection
                    .execute("UPDATE passages SET used = used + 1 WHERE id = ?", [passage])?;
            }
            let result = work(&mut index)?;
            *slot = Some(index);
            Ok(result)
        };
        let result = match attempt(&mut slot) {
            Err(Error::Damaged | Error::TooNew) => {
                self.remove_files();
                attempt(&mut slot)
            }
            result => result,
        };
        result.map_err(|error| Problem {
            message: error.to_string().replace("lantern.db", "index.db"),
            ..error.into()
        })
    }

    pub fn note_used(&self, passages: Vec<PassageId>) {
        locked(&self.used).extend(passages);
    }

    fn open(&self) -> Result<Connection, Error> {
        if !self.path.exists() {
            self.remove_files();
        }
        let connection =
            connect(&self.path, &[include_str!("index.sql"), include_str!("used.sql")].map(M::up))?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(connection)
    }

    fn remove_files(&self) {
        for extension in ["db", "db-wal", "db-shm"] {
            std::fs::remove_file(self.path.with_extension(extension)).ok();
        }
    }
}

fn data_version(connection: &Connection) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, "data_version", |row| row.get(0))
}

impl Index {
    fn load(connection: Connection) -> Result<Self, Error> {
        let (mut sources, mut ids) = (BTreeMap::new(), HashMap::new());
        let snapshot = rusqlite::Transaction::new_unchecked(
            &connection,
            rusqlite::TransactionBehavior::Deferred,
        )?;
        {
            let mut query = snapshot.prepare("SELECT * FROM sources")?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let (id, path): (i64, String) = (row.get("id")?, row.get("path")?);
                let origin = row
                    .get::<_, Option<i64>>("turn")?
                    .map_or(Origin::File(path.clone()), Origin::Turn);
                ids.insert(origin.clone(), id);
                let (version, category, date) =
                    (row.get("version")?, named(row, "category")?, row.get("date")?);
                sources.insert(
                    id,
                    Source { origin, path, version, category, date, passages: Vec::new() },
                );
            }
            let mut query = snapshot
                .prepare("SELECT id, length(text), secondhand, vector FROM passages ORDER BY id")?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let source = sources
                    .get_mut(&(row.get::<_, i64>(0)? >> POSITION_BITS))
                    .ok_or(Error::Damaged)?;
                source.passages.push(Loaded {
                    characters: row.get::<_, u32>(1)? as usize,
                    is_secondhand: row.get(2)?,
                    vector: Vector::from_bytes(row.get_ref(3)?.as_blob().unwrap_or_default()),
                });
            }
        }
        let data_version = data_version(&snapshot)?;
        snapshot.finish()?;
        Ok(Self { connection, sources, ids, data_version, needs_scan: true })
    }

    /// Runs `work` as one transaction. On an error the connection is dropped, which undoes it.
    pub fn change<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.connection.execute_batch("BEGIN IMMEDIATE")?;
        let result = work(self)?;
        self.connection.execute_batch("COMMIT")?;
        Ok(result)
    }

    /// Drops every vector if they were made by another embedder.
    pub fn adopt(&mut self, embedder: &str) -> Result<(), Error> {
        let made_by: Option<String> = self
            .connection
            .query_row("SELECT name FROM embedder", [], |row| row.get(0))
            .optional()?;
        if made_by.as_deref() == Some(embedder) {
            return Ok(());
        }
        self.change(|index| {
            index.connection.execute_batch(
                "DELETE FROM embedder; UPDATE passages SET vector = x'' WHERE vector != x''",
            )?;
            index.connection.execute("INSERT INTO embedder VALUES (?)", [embedder])?;
            let passages = index.sources.values_mut().flat_map(|source| &mut source.passages);
            passages.for_each(|passage| passage.vector = Vector::default());
            Ok(())
        })
    }

    /// The newest passages that have no vector, each with the text to embed.
    pub fn unembedded(&self, most: usize) -> Result<Vec<(PassageId, String)>, Error> {
        let missing = self.sources.iter().rev().flat_map(|(id, source)| {
            let passages = source.passages.iter().zip(id << POSITION_BITS..);
            passages.filter(|(passage, _)| passage.vector.is_missing()).map(|(_, id)| id)
        });
        let with_text = |id| {
            let (text, topic, _) = self.passage(id)?.ok_or(Error::Damaged)?;
            Ok((id, with_topic(&topic, &text)))
        };
        missing.take(most).map(with_text).collect()
    }

    pub fn set_vector(&mut self, id: PassageId, vector: &Vector) -> Result<(), Error> {
        let source = self.sources.get_mut(&(id >> POSITION_BITS));
        if let Some(passage) = source.and_then(|source| source.passages.get_mut(position(id))) {
            self.connection
                .prepare_cached("UPDATE passages SET vector = ? WHERE id = ?")?
                .execute(params![vector.to_bytes(), id])?;
            passage.vector = vector.clone();
        }
        Ok(())
    }

    /// The passages that have `phrase` in `column`, in order. The phrase is only ever text.
    pub fn holding(&self, column: &str, phrase: &str) -> Result<Vec<PassageId>, Error> {
        let mut query =
            self.connection.prepare_cached("SELECT rowid FROM words WHERE words MATCH ?")?;
        let phrase = format!("{column}:\"{}\"", spaced(phrase).replace(['"', '\0'], " "));
        Ok(query.query_map([phrase], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Its text and topic, and how often it has been used.
    pub fn passage(&self, id: PassageId) -> Result<Option<(String, String, u32)>, Error> {
        let mut query = self
            .connection
            .prepare_cached("SELECT text, topic, used FROM passages WHERE id = ?")?;
        Ok(query.query_row([id], |row| row.try_into()).optional()?)
    }

    pub fn status(&self, by_meaning: bool) -> Result<MemoryStatus, Error> {
        let mut query = self.connection.prepare_cached(
            "SELECT problem FROM sources WHERE problem IS NOT NULL ORDER BY path",
        )?;
        let unreadable = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let passages = self.sources.values().map(|source| source.passages.len()).sum();
        Ok(MemoryStatus { passages, by_meaning, unreadable })
    }

    pub fn clear(&mut self) -> Result<(), Error> {
        self.connection.execute_batch(
            "BEGIN IMMEDIATE; DELETE FROM sources; DELETE FROM passages;
             INSERT INTO words (words) VALUES ('delete-all'); COMMIT",
        )?;
        (self.sources, self.ids) = Default::default();
        Ok(())
    }

    /// Deleted words stay in FTS5's segments until they are merged.
    pub fn scrub(&self) -> Result<(), Error> {
        self.connection.execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
        scrub(&self.connection)
    }
}

pub fn position(id: PassageId) -> usize {
    (id & ((1 << POSITION_BITS) - 1)) as usize
}
