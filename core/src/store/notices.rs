//! What there is to tell the user, and how far it has reached them.

use rusqlite::{Params, params};
use serde_json::json;

use super::ledger::json_in;
use super::{Error, Ledger};
use crate::routines::{Notice, NoticeId, RunId, Stage};

impl Ledger<'_> {
    pub fn add_notice(&self, run: RunId, notice: &Notice) -> Result<(), Error> {
        self.execute("INSERT INTO notices (run, body) VALUES (?, ?)", params![run, json!(notice)])
            .map(drop)
    }

    /// Those that have not reached this stage, oldest first.
    pub fn notices_before(&self, stage: Stage) -> Result<Vec<Notice>, Error> {
        self.notices_where("stage < ? ORDER BY +id", [stage as u8])
    }

    pub fn notices_after(&self, id: NoticeId) -> Result<Vec<Notice>, Error> {
        self.notices_where("id > ? ORDER BY id", [id])
    }

    /// Newest first.
    pub fn latest_notices(&self, most: u32) -> Result<Vec<Notice>, Error> {
        self.notices_where("1 ORDER BY id DESC LIMIT ?", [most])
    }

    pub fn advance_notices(&self, ids: &[NoticeId], stage: Stage) -> Result<(), Error> {
        let advance = "UPDATE notices SET stage = max(stage, ?) WHERE id = ?";
        ids.iter().try_for_each(|id| self.execute(advance, params![stage as u8, id]).map(drop))
    }

    pub fn return_to_inbox(&self, ids: &[NoticeId]) -> Result<(), Error> {
        let update = "UPDATE notices SET stage = ? WHERE id = ?";
        ids.iter()
            .try_for_each(|id| self.execute(update, params![Stage::Mentioned as u8, id]).map(drop))
    }

    fn notices_where(&self, condition: &str, values: impl Params) -> Result<Vec<Notice>, Error> {
        let select = format!("SELECT id, body FROM notices WHERE {condition}");
        self.rows(&select, values, |row| Ok(Notice { id: row.get("id")?, ..json_in(row, "body")? }))
    }
}
