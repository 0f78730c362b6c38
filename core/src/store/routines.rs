//! Timers, alarms, reminders and routines.

use jiff::Timestamp;
use rusqlite::{Params, params};
use serde_json::json;

use super::ledger::{json_in, time_in};
use super::{Error, Ledger, name_of};
use crate::routines::{Kind, Routine};

const IS_LIVE: &str =
    "(ended IS NULL OR id IN (SELECT routine FROM runs WHERE resume IS NOT NULL))";

impl Ledger<'_> {
    pub fn put_routine(&self, routine: &Routine, now: Timestamp) -> Result<(), Error> {
        let ended = (routine.next.is_none() && !routine.paused && !routine.schedule.waits())
            .then(|| now.as_millisecond());
        self.execute(
            "INSERT INTO routines VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (id) DO UPDATE SET kind = ?2, next = ?3, ended = ?4, body = ?5",
            params![
                routine.id,
                name_of(routine.kind),
                routine.next.map(Timestamp::as_millisecond),
                ended,
                json!(routine)
            ],
        )
        .map(drop)
    }

    pub fn routine(&self, id: &str) -> Result<Option<Routine>, Error> {
        Ok(self.routines_where("id = ?", [id])?.pop())
    }

    /// Those with something still to do, soonest first, without the heartbeat.
    pub fn live_routines(&self, kind: Option<Kind>) -> Result<Vec<Routine>, Error> {
        let condition = format!(
            "{IS_LIVE} AND kind = coalesce(?, kind) AND kind != 'heartbeat' ORDER BY next IS NULL, next, rowid"
        );
        self.routines_where(&condition, [kind.map(name_of)])
    }

    pub fn count_live_routines(&self) -> Result<usize, Error> {
        let count =
            self.0.query_row("SELECT count(*) FROM routines WHERE ended IS NULL", [], |row| {
                row.get::<_, u32>(0)
            });
        Ok(count? as usize)
    }

    /// Those that wait for a sighting, and those that are paused.
    pub fn routines_without_time(&self) -> Result<Vec<Routine>, Error> {
        let select = "SELECT body FROM routines INDEXED BY routines_without_time WHERE next IS NULL AND ended IS NULL";
        self.rows(select, [], |row| json_in(row, "body"))
    }

    /// At least those that wait for a change in this device.
    pub fn routines_watching(&self, device: &str) -> Result<Vec<Routine>, Error> {
        let select = "SELECT body FROM routines INDEXED BY routines_without_time WHERE next IS NULL AND ended IS NULL AND instr(body, ?)";
        self.rows(select, [json!(device).to_string()], |row| json_in(row, "body"))
    }

    pub fn all_routines(&self) -> Result<Vec<Routine>, Error> {
        self.routines_where("1 ORDER BY rowid", [])
    }

    pub fn due_routines(&self, now: Timestamp, most: u32) -> Result<Vec<Routine>, Error> {
        self.routines_where("next <= ? ORDER BY next LIMIT ?", params![now.as_millisecond(), most])
    }

    /// Those that are on record as having ended, or had a slot, after `time`.
    pub fn routines_run_after(&self, time: Timestamp) -> Result<Vec<Routine>, Error> {
        self.routines_where(
            "ended > ?1 OR id IN (SELECT routine FROM runs WHERE due > ?1)",
            [time.as_millisecond()],
        )
    }

    /// When a routine is next due, or a flow goes on.
    pub fn next_deadline(&self) -> Result<Option<Timestamp>, Error> {
        let soonest = "SELECT min(at) AS at FROM (SELECT min(next) AS at FROM routines WHERE next IS NOT NULL
                       UNION ALL SELECT min(resume) FROM runs WHERE resume IS NOT NULL AND NOT active)";
        Ok(self.rows(soonest, [], |row| time_in(row, "at"))?.pop().flatten())
    }

    /// With its runs and what they had to say. False if there is no such routine.
    pub fn remove_routine(&self, id: &str) -> Result<bool, Error> {
        self.execute("DELETE FROM routines WHERE id = ?", [id])
    }

    /// Leaves any with a step to take, or that the user has not been told of.
    pub fn remove_routines_ended_before(&self, time: Timestamp) -> Result<(), Error> {
        let untold =
            "SELECT routine FROM runs WHERE id IN (SELECT run FROM notices WHERE stage < 2)";
        let remove = format!(
            "DELETE FROM routines WHERE ended < ? AND NOT {IS_LIVE} AND id NOT IN ({untold})"
        );
        self.execute(&remove, [time.as_millisecond()]).map(drop)
    }

    fn routines_where(&self, condition: &str, values: impl Params) -> Result<Vec<Routine>, Error> {
        self.rows(&format!("SELECT body FROM routines WHERE {condition}"), values, |row| {
            json_in(row, "body")
        })
    }
}
