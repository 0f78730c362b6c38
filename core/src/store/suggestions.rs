//! Each pattern that was raised, so that none is raised twice.

use rusqlite::params;
use serde_json::json;

use super::ledger::json_in;
use super::{Error, Ledger};
use crate::activity::{Suggestion, SuggestionId};

impl Ledger<'_> {
    /// One with no id is added.
    pub fn put_suggestion(&self, suggestion: &Suggestion) -> Result<(), Error> {
        let values = params![Some(suggestion.id).filter(|id| *id != 0), json!(suggestion)];
        self.execute("REPLACE INTO suggestions VALUES (?, ?)", values).map(drop)
    }

    /// Newest first.
    pub fn suggestions(&self, most: u32) -> Result<Vec<Suggestion>, Error> {
        self.rows("SELECT id, body FROM suggestions ORDER BY id DESC LIMIT ?", [most], |row| {
            Ok(Suggestion { id: row.get("id")?, ..json_in(row, "body")? })
        })
    }

    pub fn remove_suggestion(&self, id: SuggestionId) -> Result<(), Error> {
        self.execute("DELETE FROM suggestions WHERE id = ?", [id]).map(drop)
    }
}
