//! The SQLite database.

mod calls;
mod consents;
mod erase;
mod finding;
mod ledger;
mod notices;
mod routines;
mod runs;
mod spans;
mod suggestions;
mod threads;
mod turns;
mod usage;

use std::path::Path;
use std::sync::{Mutex, MutexGuard};

pub use calls::{CallId, StoredCall};
pub use consents::Matter;
use lantern_config::{FileError, lock_beside};
use lantern_protocol::{Code, Problem};
pub(crate) use ledger::{Key, Ledger};
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, Row, TransactionBehavior};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use threads::Thread;
pub use turns::{Ending, Turn, TurnId};
pub use usage::{Spending, UsageRecord};

const MIGRATIONS: &[M] = &[
    M::up(include_str!("migrations/1.sql")),
    M::up(include_str!("migrations/2.sql")),
    M::up(include_str!("migrations/3.sql")),
    M::up(include_str!("migrations/4.sql")),
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The disk is full, so I cannot save this conversation; free some space and try again.")]
    Full,
    #[error("lantern.db is damaged; restore a copy, or move it aside to begin a new one.")]
    Damaged,
    #[error("lantern.db was written by a newer Lantern; update Lantern to open it.")]
    TooNew,
    #[error("lantern.db cannot be used ({0}); check its permissions and the disk's free space.")]
    Other(String),
    #[error(transparent)]
    File(#[from] FileError),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<rusqlite_migration::Error> for Error {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
            rusqlite_migration::Error::MigrationDefinition(
                MigrationDefinitionError::DatabaseTooFarAhead,
            ) => Self::TooNew,
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::new(Code::Storage, error)
    }
}

pub struct Store(Mutex<Connection>);

impl Store {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // Two commands started together must not both migrate.
        let _held = lock_beside(path)?;
        Ok(Self(Mutex::new(connect(path, MIGRATIONS)?)))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        crate::locked(&self.0)
    }
}

pub(crate) fn connect(path: &Path, migrations: &[M]) -> Result<Connection, Error> {
    if !path.exists() {
        // SQLite gives its side files the mode of this one.
        lantern_config::write_private(path, "")?;
    }
    let mut connection = Connection::open(path)?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    Migrations::from_slice(migrations).to_latest(&mut connection)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "foreign_keys", true)?;
    connection.pragma_update(None, "secure_delete", true)?;
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    Ok(connection)
}

/// Leaves nothing deleted in the file or its log. Overwriting a row is not enough: SQLite leaves
/// copies behind when it moves rows between pages.
pub(crate) fn scrub(connection: &Connection) -> Result<(), Error> {
    connection.execute_batch("VACUUM")?;
    match connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        false => Ok(()),
        true => Err(Error::Other("another program is holding it open".into())),
    }
}

/// An enum is stored under the name that it has in JSON.
pub(crate) fn name_of(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().into()
}

pub(crate) fn named<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    from_json(row.get::<_, Option<String>>(column)?.into())
}

fn from_json<T: DeserializeOwned>(value: serde_json::Value) -> rusqlite::Result<T> {
    serde_json::from_value(value)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))
}

fn stamp(at: &jiff::ZonedDateTime) -> String {
    format!("{:.3}", at.timestamp())
}

#[cfg(test)]
mod tests;
