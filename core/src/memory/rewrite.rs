//! Replaces a source in the index a slice at a time, so that no note holds a search up for long.

use std::collections::HashMap;

use rusqlite::params;

use super::index::{Index, Loaded, POSITION_BITS, Source, spaced};
use super::passages::label;
use super::sources::{Document, Origin};
use super::vector::Vector;
use crate::store::{Error, name_of};

/// The version of a source whose passages are being taken out.
const LEAVING: &str = "leaving";

/// How far it has got is in the index, so another process can finish it.
pub struct Rewrite {
    pub origin: Origin,
    /// None if the source has gone.
    now: Option<(String, Document)>,
    /// The old passages' counts of uses and vectors, by topic and text.
    kept: HashMap<(String, String), (u32, Vec<u8>)>,
}

impl Rewrite {
    pub fn new(origin: Origin, now: Option<(String, Document)>) -> Self {
        Self { origin, now, kept: HashMap::new() }
    }

    pub fn version(&self) -> Option<&String> {
        self.now.as_ref().map(|(version, _)| version)
    }

    /// Writes or deletes as many passages as there is `room` for. True once it is done.
    pub fn advance(&mut self, index: &mut Index, room: &mut usize) -> Result<bool, Error> {
        let arriving = self.version().map(|version| format!("arriving {version}"));
        while *room > 0 {
            let found = index.ids.get(&self.origin).and_then(|id| index.sources.get_key_value(id));
            match (found.map(|(id, source)| (*id, Some(&source.version))), &self.now) {
                (None, None) => return Ok(true),
                (Some((_, version)), _) if version == self.version() => return Ok(true),
                (Some((id, version)), _) if version == arriving.as_ref() => {
                    if self.grow(index, id, room)? {
                        return Ok(true);
                    }
                }
                (Some((id, _)), _) => self.shrink(index, id, room)?,
                (None, Some((_, document))) => {
                    add_source(index, &self.origin, document, arriving.clone().unwrap_or_default())?
                }
            }
        }
        Ok(false)
    }

    /// True once the last passage is in.
    fn grow(&self, index: &mut Index, id: i64, room: &mut usize) -> Result<bool, Error> {
        let (Some((version, document)), Some(source)) = (&self.now, index.sources.get_mut(&id))
        else {
            return Err(Error::Damaged);
        };
        let connection = &index.connection;
        let entries = document.entries.iter().zip(id << POSITION_BITS..);
        for (entry, passage) in entries.skip(source.passages.len()).take(*room) {
            let (text, topic, about) = (&entry.text, &entry.topic, &entry.about);
            let (used, vector) =
                self.kept.get(&(topic.clone(), text.clone())).cloned().unwrap_or_default();
            connection
                .prepare_cached("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)")?
                .execute(params![passage, text, topic, about, entry.is_secondhand, used, vector])?;
            connection
                .prepare_cached(
                    "INSERT INTO words (rowid, text, about, label) VALUES (?, ?, ?, ?)",
                )?
                .execute(words(passage, text, about))?;
            let (characters, vector) = (text.chars().count(), Vector::from_bytes(&vector));
            source.passages.push(Loaded { characters, is_secondhand: entry.is_secondhand, vector });
            *room -= 1;
        }
        let is_whole = source.passages.len() >= document.entries.len();
        if is_whole {
            set_version(index, id, version)?;
        }
        Ok(is_whole)
    }

    /// From the end, and the source itself with its first passage.
    fn shrink(&mut self, index: &mut Index, id: i64, room: &mut usize) -> Result<(), Error> {
        set_version(index, id, LEAVING)?;
        let passages = &mut index.sources.get_mut(&id).ok_or(Error::Damaged)?.passages;
        let left = passages.len().saturating_sub(*room);
        *room -= passages.drain(left..).len();
        let connection = &index.connection;
        let mut delete = connection.prepare_cached(
            "DELETE FROM passages WHERE id >= ? AND id < ? RETURNING id, text, topic, about, used, vector",
        )?;
        let range = [(id << POSITION_BITS) + left as i64, (id + 1) << POSITION_BITS];
        let rows: Vec<(i64, String, String, String, u32, Vec<u8>)> =
            delete.query_map(range, |row| row.try_into())?.collect::<Result<_, _>>()?;
        for (passage, text, topic, about, used, vector) in rows {
            connection
                .prepare_cached("INSERT INTO words (words, rowid, text, about, label) VALUES ('delete', ?, ?, ?, ?)")?
                .execute(words(passage, &text, &about))?;
            self.kept.insert((topic, text), (used, vector));
        }
        if left == 0 {
            connection.prepare_cached("DELETE FROM sources WHERE id = ?")?.execute([id])?;
            index.sources.remove(&id);
            index.ids.remove(&self.origin);
        }
        Ok(())
    }
}

fn words(passage: i64, text: &str, about: &str) -> (i64, String, String, String) {
    (passage, spaced(text), spaced(about), spaced(label(text)))
}

fn add_source(
    index: &mut Index,
    origin: &Origin,
    document: &Document,
    version: String,
) -> Result<(), Error> {
    let Document { path, category, date, problem, .. } = document;
    let turn = if let Origin::Turn(turn) = origin { Some(turn) } else { None };
    let id = index
        .connection
        .prepare_cached("INSERT INTO sources VALUES (NULL, ?, ?, ?, ?, ?, ?)")?
        .insert(params![path, turn, version, name_of(category), date, problem])?;
    let (path, date, category) = (path.clone(), date.clone(), *category);
    index.sources.insert(
        id,
        Source { origin: origin.clone(), path, version, category, date, passages: Vec::new() },
    );
    index.ids.insert(origin.clone(), id);
    Ok(())
}

fn set_version(index: &mut Index, id: i64, version: &str) -> Result<(), Error> {
    index
        .connection
        .prepare_cached("UPDATE sources SET version = ? WHERE id = ?")?
        .execute(params![version, id])?;
    index.sources.entry(id).and_modify(|source| source.version = version.into());
    Ok(())
}
