//! The scheduler's side of the database, where several changes are made as one.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Error, Store, from_json, name_of};

pub struct Ledger<'a>(pub(super) &'a Connection);

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    Paused,
    /// The end of the last pause.
    SilencedUntil,
    Manner,
    WakeWord,
    Heartbeat,
    HeartbeatSeen,
    LastList,
    HasMet,
    IsInterviewing,
    /// A fingerprint of each line that the interview wrote.
    InterviewLines,
    SpeaksUp,
    Summarised,
    Scenes,
    HouseRecent,
    Pin,
}

impl Store {
    pub(crate) fn read<T>(
        &self,
        work: impl FnOnce(&Ledger) -> Result<T, Error>,
    ) -> Result<T, Error> {
        work(&Ledger(&self.connection()))
    }

    /// All of it is on disk when this returns, or none.
    pub(crate) fn write<T>(
        &self,
        work: impl FnOnce(&Ledger) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut connection = self.connection();
        let change = connection.transaction()?;
        let result = work(&Ledger(&change))?;
        change.commit()?;
        Ok(result)
    }
}

impl Ledger<'_> {
    pub fn state<T: DeserializeOwned + Default>(&self, key: Key) -> Result<T, Error> {
        let mut query = self.0.prepare_cached("SELECT value FROM state WHERE key = ?")?;
        Ok(query
            .query_row([name_of(key)], |row| json_in(row, "value"))
            .optional()?
            .unwrap_or_default())
    }

    pub fn set_state(&self, key: Key, value: &impl Serialize) -> Result<(), Error> {
        self.execute(
            "REPLACE INTO state VALUES (?, ?)",
            params![name_of(key), json!(value).to_string()],
        )
        .map(drop)
    }

    /// Whether it changed any row.
    pub(super) fn execute(&self, sql: &str, values: impl Params) -> Result<bool, Error> {
        Ok(self.0.prepare_cached(sql)?.execute(values)? > 0)
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        Ok(self.0.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }
}

pub(super) fn json_in<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    from_json(row.get::<_, Option<serde_json::Value>>(column)?.unwrap_or_default())
}

pub(super) fn time_in(row: &Row, column: &str) -> rusqlite::Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<i64>>(column)?.and_then(|time| Timestamp::from_millisecond(time).ok()))
}
