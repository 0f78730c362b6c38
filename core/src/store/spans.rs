//! What was in front on the desktop, and for how long.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Params, params};

use super::ledger::time_in;
use super::{Error, Ledger, name_of, named};
use crate::activity::{Span, SpanId, Total};

/// A stretch that is shorter is part of a day, and a day's tally cannot be divided.
const WHOLE_DAY: SignedDuration = SignedDuration::from_hours(23);

fn bounds(times: &Range<Timestamp>) -> [i64; 2] {
    [times.start, times.end].map(Timestamp::as_millisecond)
}

impl Ledger<'_> {
    pub fn add_span(&self, span: &Span) -> Result<SpanId, Error> {
        let ([start, end], state) = (bounds(&(span.start..span.end)), name_of(span.state));
        let values = params![start, end, state, span.app, span.site, span.title];
        self.execute("INSERT INTO spans VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)?;
        Ok(self.0.last_insert_rowid())
    }

    pub fn extend_span(&self, id: SpanId, end: Timestamp) -> Result<(), Error> {
        self.execute("UPDATE spans SET end = ? WHERE id = ?", [end.as_millisecond(), id]).map(drop)
    }

    /// The windows that were in front at any of these times, oldest first.
    pub fn windows(&self, times: &Range<Timestamp>) -> Result<Vec<Span>, Error> {
        self.spans_where(
            "state = 'window' AND end >= ? AND start <= ? ORDER BY end, id",
            bounds(times),
        )
    }

    /// Newest first.
    pub fn spans_before(&self, before: Option<SpanId>, most: u32) -> Result<Vec<Span>, Error> {
        self.spans_where(
            "id < ? ORDER BY id DESC LIMIT ?",
            params![before.unwrap_or(SpanId::MAX), most],
        )
    }

    /// By app and site, longest first.
    pub fn totals(&self, times: &Range<Timestamp>) -> Result<Vec<Total>, Error> {
        let ([start, end], has_days) =
            (bounds(times), times.start.duration_until(times.end) >= WHOLE_DAY);
        let sum = "SELECT app, site, (sum(part) + 500) / 1000 AS seconds FROM (
                SELECT app, site, min(end, ?2) - max(start, ?1) AS part FROM spans
                WHERE state = 'window' AND end > ?1 AND start < ?2
                UNION ALL SELECT app, site, sum(milliseconds) FROM tallies
                WHERE ?3 AND noon >= ?1 AND noon < ?2 GROUP BY app, site
            ) GROUP BY app, site HAVING seconds > 0 ORDER BY seconds DESC";
        self.rows(sum, params![start, end, has_days], |row| {
            Ok(Total { app: row.get("app")?, site: row.get("site")?, seconds: row.get("seconds")? })
        })
    }

    pub fn has_activity(&self, times: &Range<Timestamp>) -> Result<bool, Error> {
        let any = "SELECT 1 FROM spans WHERE state = 'window' AND end > ?1 AND start < ?2
                   UNION ALL SELECT 1 FROM tallies WHERE noon >= ?1 AND noon < ?2 LIMIT 1";
        Ok(!self.rows(any, bounds(times), |_| Ok(()))?.is_empty())
    }

    pub fn add_to_tally(
        &self,
        noon: Timestamp,
        span: &Span,
        time: SignedDuration,
    ) -> Result<(), Error> {
        let add = "INSERT INTO tallies VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET milliseconds = milliseconds + ?4";
        self.execute(
            add,
            params![noon.as_millisecond(), span.app, span.site, time.as_millis() as i64],
        )
        .map(drop)
    }

    /// Each day's noon, with an app's or a site's time on that day.
    pub fn tallies(&self) -> Result<Vec<(Timestamp, Total)>, Error> {
        self.rows("SELECT noon, app, site, milliseconds / 1000 FROM tallies", [], |row| {
            let total = Total { app: row.get(1)?, site: row.get(2)?, seconds: row.get(3)? };
            Ok((time_in(row, "noon")?.unwrap_or_default(), total))
        })
    }

    /// Of a span that began earlier or ended later, the rest stays.
    pub fn remove_spans(&self, times: &Range<Timestamp>) -> Result<(), Error> {
        let changes = [
            "INSERT INTO spans SELECT NULL, ?2, end, state, app, site, title FROM spans WHERE start < ?1 AND end > ?2",
            "UPDATE spans SET start = ?2 WHERE start >= ?1 AND start < ?2 AND end > ?2",
            "DELETE FROM spans WHERE start >= ?1 AND (start < ?2 OR end = ?2)",
            "UPDATE spans SET end = ?1 WHERE start < ?1 AND end > ?1 AND ?2",
        ];
        changes.iter().try_for_each(|change| self.execute(change, bounds(times)).map(drop))
    }

    pub fn remove_span(&self, id: SpanId) -> Result<(), Error> {
        self.execute("DELETE FROM spans WHERE id = ?", [id]).map(drop)
    }

    /// Gives the apps and sites that they were of.
    pub fn remove_tallies(&self, times: &Range<Timestamp>) -> Result<Vec<String>, Error> {
        let remove =
            "DELETE FROM tallies WHERE noon >= ? AND noon < ? RETURNING app || ' ' || site";
        self.rows(remove, bounds(times), |row| row.get(0))
    }

    pub fn remove_tallies_of(&self, name: &str) -> Result<(), Error> {
        self.execute("DELETE FROM tallies WHERE ? IN (app, site)", [name]).map(drop)
    }

    fn spans_where(&self, condition: &str, values: impl Params) -> Result<Vec<Span>, Error> {
        self.rows(&format!("SELECT * FROM spans WHERE {condition}"), values, |row| {
            Ok(Span {
                id: row.get("id")?,
                start: time_in(row, "start")?.unwrap_or_default(),
                end: time_in(row, "end")?.unwrap_or_default(),
                state: named(row, "state")?,
                app: row.get("app")?,
                site: row.get("site")?,
                title: row.get("title")?,
            })
        })
    }
}
