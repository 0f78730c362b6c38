//! Each time that something came due, and how it went.

use jiff::{Timestamp, ZonedDateTime};
use rusqlite::{Params, params};
use serde_json::json;

use super::ledger::{json_in, time_in};
use super::{Error, Ledger, name_of, named, threads};
use crate::ThreadId;
use crate::routines::{KEPT_RUNS, Run, RunId};

impl Ledger<'_> {
    /// Gives it its id. False if that slot is on record already.
    pub fn add_run(&self, run: &mut Run) -> Result<bool, Error> {
        let insert =
            "INSERT OR IGNORE INTO runs VALUES (NULL, ?, ?, '', 0, '', NULL, NULL, NULL, 0)";
        if !self.execute(insert, params![run.routine, run.due.as_millisecond()])? {
            return Ok(false);
        }
        run.id = self.0.last_insert_rowid();
        self.execute(
            "DELETE FROM runs WHERE routine = ?1 AND resume IS NULL
             AND id NOT IN (SELECT id FROM runs WHERE routine = ?1 ORDER BY id DESC LIMIT ?2)",
            params![run.routine, KEPT_RUNS as u32],
        )?;
        self.save_run(run, false)
    }

    /// False if it has been deleted. While `is_active`, the scheduler leaves it to its task.
    pub fn save_run(&self, run: &Run, is_active: bool) -> Result<bool, Error> {
        let progress = run.progress.as_ref();
        self.execute(
            "UPDATE runs SET status = ?, duration_ms = ?, output = ?, error = ?, progress = ?, resume = ?, active = ? WHERE id = ?",
            params![
                name_of(run.status),
                run.duration_ms,
                run.output,
                run.error,
                progress.map(|progress| json!(progress)),
                progress.map(|progress| progress.resume.as_millisecond()),
                is_active,
                run.id
            ],
        )
    }

    /// Newest first, of one routine or of all.
    pub fn runs(&self, routine: Option<&str>, most: u32) -> Result<Vec<Run>, Error> {
        self.runs_before(routine, None, most)
    }

    pub fn runs_before(
        &self,
        routine: Option<&str>,
        before: Option<RunId>,
        most: u32,
    ) -> Result<Vec<Run>, Error> {
        let within = if routine.is_some() { "routine = ?1" } else { "?1 IS NULL" };
        self.runs_where(
            &format!("{within} AND id < ?2 ORDER BY id DESC LIMIT ?3"),
            params![routine, before.unwrap_or(RunId::MAX), most],
        )
    }

    pub fn runs_to_resume(&self, now: Timestamp, most: u32) -> Result<Vec<Run>, Error> {
        self.runs_where(
            "resume <= ? AND NOT active ORDER BY resume LIMIT ?",
            params![now.as_millisecond(), most],
        )
    }

    pub fn is_running(&self, routine: &str) -> Result<bool, Error> {
        Ok(!self.runs_where("routine = ? AND active", [routine])?.is_empty())
    }

    /// After a restart no task has any.
    pub fn release_runs(&self) -> Result<(), Error> {
        self.execute("UPDATE runs SET active = 0 WHERE resume IS NOT NULL", []).map(drop)
    }

    pub fn remove_run(&self, id: RunId) -> Result<(), Error> {
        self.execute("DELETE FROM runs WHERE id = ?", [id]).map(drop)
    }

    /// With its output and its notices, if that is a run's thread.
    pub fn remove_run_of(&self, thread: &str) -> Result<(), Error> {
        self.execute("DELETE FROM runs WHERE id = (SELECT run FROM threads WHERE id = ?)", [thread])
            .map(drop)
    }

    pub fn remove_missed_runs_after(&self, routine: &str, time: Timestamp) -> Result<(), Error> {
        let remove = "DELETE FROM runs WHERE routine = ? AND due > ? AND status = 'missed'";
        self.execute(remove, params![routine, time.as_millisecond()]).map(drop)
    }

    /// Begins a thread that is listed nowhere, and goes when the run does.
    pub fn begin_thread_of_run(
        &self,
        thread: &ThreadId,
        run: RunId,
        at: &ZonedDateTime,
    ) -> Result<(), Error> {
        threads::create(self.0, thread, at)?;
        self.execute("UPDATE threads SET run = ? WHERE id = ?", params![run, thread.as_str()])
            .map(drop)
    }

    fn runs_where(&self, condition: &str, values: impl Params) -> Result<Vec<Run>, Error> {
        self.rows(&format!("SELECT * FROM runs WHERE {condition}"), values, |row| {
            Ok(Run {
                id: row.get("id")?,
                routine: row.get("routine")?,
                due: time_in(row, "due")?.unwrap_or_default(),
                status: named(row, "status")?,
                duration_ms: row.get("duration_ms")?,
                output: row.get("output")?,
                error: row.get("error")?,
                progress: json_in(row, "progress")?,
            })
        })
    }
}
