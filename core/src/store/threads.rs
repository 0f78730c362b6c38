//! Conversations.

use jiff::ZonedDateTime;
use lantern_protocol::ThreadOptions;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Error, Store, Turn, from_json, stamp};
use crate::ThreadId;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Thread {
    pub id: String,
    pub title: String,
    pub created_at: String,
    pub updated_at: String,
    pub last_turn: i64,
    #[serde(flatten)]
    pub options: ThreadOptions,
    /// Whether its latest turn went to a remote model. None before its first turn.
    pub remote: Option<bool>,
    pub summary: String,
    #[serde(skip)]
    pub summarised: i64,
    #[serde(skip)]
    pub tainted: bool,
}

impl Store {
    /// Most recently used first, among those last used before the turn `before`.
    pub fn threads(&self, before: Option<i64>, limit: u32) -> Result<Vec<Thread>, Error> {
        let recent =
            "last_turn BETWEEN 1 AND ? - 1 AND run IS NULL ORDER BY last_turn DESC LIMIT ?";
        self.threads_where(recent, params![before.unwrap_or(i64::MAX), limit])
    }

    pub fn pinned_threads(&self) -> Result<Vec<Thread>, Error> {
        self.threads_where("options ->> 'pinned' ORDER BY last_turn DESC", [])
    }

    /// Those in which routines have asked their questions, newest first.
    pub fn background_threads(&self, limit: u32) -> Result<Vec<Thread>, Error> {
        self.threads_where("run IS NOT NULL AND +last_turn > 0 ORDER BY run DESC LIMIT ?", [limit])
    }

    /// The one whose answer is that item of the inbox.
    pub fn thread_of_notice(&self, notice: i64) -> Result<Option<Thread>, Error> {
        Ok(self.threads_where("run = (SELECT run FROM notices WHERE id = ?)", [notice])?.pop())
    }

    fn threads_where(&self, condition: &str, values: impl Params) -> Result<Vec<Thread>, Error> {
        self.read(|ledger| {
            ledger.rows(&format!("SELECT * FROM threads WHERE {condition}"), values, read_thread)
        })
    }

    pub fn thread(&self, id: &ThreadId) -> Result<Option<Thread>, Error> {
        let query = "SELECT * FROM threads WHERE id = ?";
        Ok(self.connection().query_row(query, [id.as_str()], read_thread).optional()?)
    }

    pub(crate) fn set_options(
        &self,
        id: &ThreadId,
        options: &ThreadOptions,
        at: &ZonedDateTime,
    ) -> Result<(), Error> {
        let connection = self.connection();
        create(&connection, id, at)?;
        let values = params![serde_json::json!(options), id.as_str()];
        connection.execute("UPDATE threads SET options = ? WHERE id = ?", values)?;
        Ok(())
    }

    /// A local fallback has answered in it.
    pub(crate) fn keep_local(&self, id: &ThreadId) -> Result<(), Error> {
        self.connection().execute("UPDATE threads SET remote = 0 WHERE id = ?", [id.as_str()])?;
        Ok(())
    }

    /// Does nothing if the old summary or any of the folded turns has gone since they were read.
    pub(crate) fn set_summary(
        &self,
        was: &Thread,
        folded: &[Turn],
        summary: &str,
    ) -> Result<(), Error> {
        self.connection().execute(
            "UPDATE threads SET summary = ?1, summarised = ?2 WHERE id = ?3 AND summarised = ?4 AND summary = ?5
             AND ?6 = (SELECT count(*) FROM turns WHERE thread = ?3 AND id > ?4 AND id <= ?2)",
            params![
                summary,
                folded.last().map(|turn| turn.id),
                was.id,
                was.summarised,
                was.summary,
                folded.len() as i64
            ],
        )?;
        Ok(())
    }
}

pub(super) fn create(
    connection: &Connection,
    id: &ThreadId,
    at: &ZonedDateTime,
) -> Result<(), Error> {
    let insert = "INSERT OR IGNORE INTO threads (id, created_at, updated_at) VALUES (?1, ?2, ?2)";
    connection.execute(insert, [id.as_str(), &stamp(at)])?;
    Ok(())
}

pub(super) fn title(first_said: &str) -> String {
    crate::text::one_line(first_said, 80)
}

fn read_thread(row: &Row) -> rusqlite::Result<Thread> {
    Ok(Thread {
        id: row.get("id")?,
        title: row.get("title")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
        last_turn: row.get("last_turn")?,
        options: from_json(row.get("options")?)?,
        remote: row.get("remote")?,
        summary: row.get("summary")?,
        summarised: row.get("summarised")?,
        tainted: row.get("tainted")?,
    })
}
