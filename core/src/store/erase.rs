//! Deleting rows, and the copies of their text in other rows.

use std::collections::BTreeSet;

use lantern_config::data::PROMPTS;
use rusqlite::{OptionalExtension, params};

use super::{Error, Store, TurnId, scrub, threads};
use crate::ThreadId;

impl Store {
    /// Deletes these turns, and drops the summaries of their threads and of `summaries`. The turn
    /// that `asked` for this stays, without its words.
    pub(crate) fn erase_turns(
        &self,
        turns: &BTreeSet<TurnId>,
        summaries: &BTreeSet<String>,
        asked: Option<TurnId>,
    ) -> Result<(), Error> {
        let stand_ins = &PROMPTS.stand_ins;
        let mut connection = self.connection();
        let change = connection.transaction()?;
        let mut touched = summaries.clone();
        let mut delete = change.prepare("DELETE FROM turns WHERE id = ? RETURNING thread")?;
        for turn in turns {
            touched.extend(delete.query_row([turn], |row| row.get(0)).optional()?);
        }
        drop(delete);
        let seal = "UPDATE turns SET said = ?, reply = ?, sealed = 1 WHERE id = ? RETURNING thread";
        let values = params![stand_ins.forget_request, stand_ins.forgotten, asked];
        touched.extend(change.query_row(seal, values, |row| row.get(0)).optional()?);
        let blank = "UPDATE calls SET arguments = '{}', result = ? WHERE turn = ?";
        change.execute(blank, params![stand_ins.dropped, asked])?;
        for thread in touched {
            let first = "SELECT said FROM turns WHERE thread = ? ORDER BY id LIMIT 1";
            let first: Option<String> =
                change.query_row(first, [&thread], |row| row.get(0)).optional()?;
            change.execute(
                "UPDATE threads SET title = ?1, summary = '', summarised = 0,
                 last_turn = (SELECT coalesce(max(id), 0) FROM turns WHERE thread = ?2) WHERE id = ?2",
                [threads::title(&first.unwrap_or_default()), thread],
            )?;
        }
        Ok(change.commit()?)
    }

    pub(crate) fn erase_thread(&self, id: &ThreadId) -> Result<(), Error> {
        self.connection().execute("DELETE FROM threads WHERE id = ?", [id.as_str()])?;
        Ok(())
    }

    /// Today's usage stays, or erasing would renew the day's budget.
    pub(crate) fn erase_all(&self, today: jiff::civil::Date) -> Result<(), Error> {
        let connection = self.connection();
        connection.execute("DELETE FROM usage WHERE day < ?", [today.to_string()])?;
        Ok(connection.execute_batch("DELETE FROM threads; DELETE FROM waits; DELETE FROM consents; DELETE FROM routines; DELETE FROM spans; DELETE FROM tallies; DELETE FROM suggestions; DELETE FROM state WHERE key NOT IN ('paused', 'manner', 'wake_word', 'has_met', 'scenes', 'pin')")?)
    }

    /// Drops what tools have quoted from memory, since it may be what was just erased.
    pub(crate) fn scrub(&self) -> Result<(), Error> {
        let connection = self.connection();
        let blank = "UPDATE calls SET result = ? WHERE quotes_notes AND status = 'done'";
        connection.execute(blank, [&PROMPTS.stand_ins.dropped])?;
        scrub(&connection)
    }
}
