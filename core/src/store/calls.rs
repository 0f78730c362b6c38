//! Tool calls with their results.

use lantern_protocol::CallReport;
use rusqlite::{Connection, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Error, Store, TurnId, name_of, named, turns};

pub type CallId = i64;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StoredCall {
    #[serde(skip)]
    pub id: CallId,
    pub round: u32,
    #[serde(flatten)]
    pub report: CallReport,
    #[serde(skip)]
    pub quotes_notes: bool,
}

impl Store {
    /// Comes before the tool starts, with the result that stands if nothing more is heard of it.
    pub(crate) fn add_call(
        &self,
        turn: TurnId,
        call: &StoredCall,
        taints: bool,
    ) -> Result<CallId, Error> {
        let CallReport { name, arguments, status, result } = &call.report;
        let mut connection = self.connection();
        let change = connection.transaction()?;
        change.execute(
            "INSERT INTO calls (turn, round, name, arguments, status, result, quotes_notes)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![turn, call.round, name, arguments, name_of(status), result, call.quotes_notes],
        )?;
        let id = change.last_insert_rowid();
        if taints {
            turns::taint(&change, turn)?;
        }
        change.commit()?;
        Ok(id)
    }

    pub(crate) fn update_call(&self, id: CallId, report: &CallReport) -> Result<(), Error> {
        let values = params![name_of(report.status), report.result, id];
        self.connection()
            .execute("UPDATE calls SET status = ?, result = ? WHERE id = ?", values)?;
        Ok(())
    }
}

pub(super) fn of_turn(connection: &Connection, turn: TurnId) -> rusqlite::Result<Vec<StoredCall>> {
    let mut query = connection.prepare_cached("SELECT * FROM calls WHERE turn = ? ORDER BY id")?;
    let calls = query.query_map([turn], |row| {
        let report = CallReport {
            name: row.get("name")?,
            arguments: row.get("arguments")?,
            status: named(row, "status")?,
            result: row.get("result")?,
        };
        let quotes_notes = row.get("quotes_notes")?;
        Ok(StoredCall { id: row.get("id")?, round: row.get("round")?, report, quotes_notes })
    })?;
    calls.collect()
}
