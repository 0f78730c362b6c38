//! What was said, and what was answered.

use jiff::{Timestamp, ZonedDateTime};
use lantern_config::data::PROMPTS;
use lantern_protocol::{Code, Problem};
use rusqlite::{Connection, Params, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ledger::json_in;
use super::{Error, Matter, Store, StoredCall, calls, name_of, named, stamp, threads};
use crate::script::Script;
use crate::{Request, ThreadId};

pub type TurnId = i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    Interrupted,
    Failed,
    /// The model would not take the message.
    Refused,
    /// The person called it off before any reply.
    Withdrawn,
}

impl Ending {
    pub fn after(problem: &Problem) -> Self {
        if problem.code == Code::ModelRefused { Self::Refused } else { Self::Failed }
    }
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Turn {
    pub id: TurnId,
    pub thread: String,
    pub said: String,
    pub calls: Vec<StoredCall>,
    /// As much of the reply as reached the person.
    pub reply: String,
    /// None while the turn is in progress.
    pub outcome: Option<Ending>,
    pub at: String,
    #[serde(skip)]
    pub sealed: bool,
    /// Set if its reply tells of the desktop.
    #[serde(skip)]
    pub(crate) shows: Option<Matter>,
    /// Lantern's own words in the reply, in full even if it was cut short.
    #[serde(skip)]
    pub(crate) script: Option<Script>,
}

impl Turn {
    /// The answers to its question that a client may offer as buttons.
    pub fn choices(&self) -> Vec<String> {
        let heard = self.script.iter().filter(|script| script.is_heard_in(&self.reply));
        heard.flat_map(Script::choices).collect()
    }

    pub fn is_unprompted(&self) -> bool {
        self.script.as_ref().is_some_and(|script| script.is_unprompted)
    }

    pub(crate) fn hides_activity(&self, shared: &[Matter]) -> bool {
        self.shows.is_some_and(|matter| !shared.contains(&matter))
    }

    /// The reply as a model may read it.
    pub(crate) fn reply_for_model(&self, shared: &[Matter]) -> &str {
        let is_withheld = self.hides_activity(shared)
            || (!shared.contains(&Matter::Notes)
                && self.script.as_ref().is_some_and(|script| script.is_private));
        if is_withheld { &PROMPTS.stand_ins.read_out } else { &self.reply }
    }
}

impl Store {
    /// `remote` is whether it goes to a remote model, if it goes to any.
    pub(crate) fn begin_turn(
        &self,
        Request { thread, said, replaces, .. }: &Request,
        remote: Option<bool>,
        at: &ZonedDateTime,
    ) -> Result<TurnId, Error> {
        let mut connection = self.connection();
        let change = connection.transaction()?;
        threads::create(&change, thread, at)?;
        let (thread, said, at) = (thread.as_str(), said.as_str(), stamp(at));
        change.execute(
            "DELETE FROM turns WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM calls WHERE turn = ?1)",
            [replaces],
        )?;
        change.execute(
            "INSERT INTO turns (thread, said, at) VALUES (?, ?, ?)",
            [thread, said, &at],
        )?;
        let turn = change.last_insert_rowid();
        change.execute(
            "UPDATE threads SET updated_at = ?, last_turn = ?, title = iif(title = '', ?, title),
             remote = coalesce(?, remote) WHERE id = ?",
            params![at, turn, threads::title(said), remote, thread],
        )?;
        change.commit()?;
        Ok(turn)
    }

    /// A turn that pauses to ask is ended once for each part.
    pub(crate) fn end_turn(
        &self,
        turn: TurnId,
        reply: &str,
        ending: Ending,
        tainted: bool,
    ) -> Result<(), Error> {
        let mut connection = self.connection();
        let change = connection.transaction()?;
        change.execute(
            "UPDATE turns SET reply = iif(sealed, reply, ?), outcome = ? WHERE id = ?",
            params![reply, name_of(ending), turn],
        )?;
        if tainted {
            taint(&change, turn)?;
        }
        Ok(change.commit()?)
    }

    pub(crate) fn set_script(&self, turn: TurnId, script: &Script) -> Result<(), Error> {
        let update = "UPDATE turns SET script = ? WHERE id = ? AND NOT sealed";
        self.connection().execute(update, params![serde_json::json!(script), turn])?;
        Ok(())
    }

    pub(crate) fn note_shown(&self, turn: TurnId, matter: Matter) -> Result<(), Error> {
        self.connection()
            .execute("UPDATE turns SET shows = ? WHERE id = ?", params![name_of(matter), turn])?;
        Ok(())
    }

    pub(crate) fn turns_showing_activity(&self, since: Timestamp) -> Result<Vec<Turn>, Error> {
        self.select("shows IS NOT NULL AND at >= ?", [format!("{since:.3}")])
    }

    pub(crate) fn turns_of_runs_showing(&self) -> Result<Vec<Turn>, Error> {
        self.select(
            "shows IS NOT NULL AND thread IN (SELECT id FROM threads WHERE run IS NOT NULL)",
            [],
        )
    }

    /// Ends the turns that a crash left open.
    pub fn close_open_turns(&self) -> Result<(), Error> {
        let close = "UPDATE turns SET outcome = ? WHERE outcome IS NULL";
        self.connection().execute(close, [name_of(Ending::Interrupted)])?;
        Ok(())
    }

    /// The turns of one thread or of all, newest first, older than the turn `before`.
    pub fn turns(
        &self,
        thread: Option<&ThreadId>,
        before: Option<TurnId>,
        limit: u32,
    ) -> Result<Vec<Turn>, Error> {
        let within = if thread.is_some() { "thread = ?1" } else { "?1 IS NULL" };
        let values = params![thread.map(ThreadId::as_str), before.unwrap_or(i64::MAX), limit];
        self.select(&format!("{within} AND id < ?2 ORDER BY id DESC LIMIT ?3"), values)
    }

    /// Oldest first.
    pub(crate) fn turns_after(
        &self,
        thread: &str,
        after: TurnId,
        limit: u32,
    ) -> Result<Vec<Turn>, Error> {
        self.select("thread = ? AND id > ? ORDER BY id LIMIT ?", params![thread, after, limit])
    }

    pub fn turn(&self, id: TurnId) -> Result<Option<Turn>, Error> {
        Ok(self.select("id = ?", [id])?.pop())
    }

    /// Newest first, a page at a time, so that others can use the store in between.
    pub(crate) fn each_turn(
        &self,
        thread: Option<&ThreadId>,
        mut visit: impl FnMut(Turn),
    ) -> Result<(), Error> {
        let mut before = None;
        loop {
            let page = self.turns(thread, before, 500)?;
            let Some(last) = page.last() else { return Ok(()) };
            before = Some(last.id);
            page.into_iter().for_each(&mut visit);
        }
    }

    /// Each ended turn from `first` on, with a text that changes whenever the turn does.
    pub(crate) fn turn_versions(&self, first: TurnId) -> Result<Vec<(TurnId, String)>, Error> {
        let connection = self.connection();
        let mut query = connection.prepare_cached(
            "SELECT id, at || octet_length(reply) FROM turns WHERE id >= ? AND outcome IS NOT NULL AND NOT sealed
             AND thread NOT IN (SELECT id FROM threads WHERE run IS NOT NULL) AND instr(thread, ?) != 1",
        )?;
        Ok(query
            .query_map(params![first, ThreadId::GUESTS], |row| row.try_into())?
            .collect::<Result<_, _>>()?)
    }

    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<Turn>, Error> {
        let connection = self.connection();
        let mut query =
            connection.prepare_cached(&format!("SELECT * FROM turns WHERE {condition}"))?;
        let turns = query.query_map(values, |row| {
            Ok(Turn {
                id: row.get("id")?,
                thread: row.get("thread")?,
                said: row.get("said")?,
                calls: calls::of_turn(&connection, row.get("id")?)?,
                reply: row.get("reply")?,
                outcome: named(row, "outcome")?,
                at: row.get("at")?,
                sealed: row.get("sealed")?,
                shows: named(row, "shows")?,
                script: json_in(row, "script")?,
            })
        })?;
        Ok(turns.collect::<Result<_, _>>()?)
    }
}

pub(super) fn taint(connection: &Connection, turn: TurnId) -> Result<(), Error> {
    let taint = "UPDATE threads SET tainted = 1 WHERE id = (SELECT thread FROM turns WHERE id = ?)";
    connection.execute(taint, [turn])?;
    Ok(())
}
