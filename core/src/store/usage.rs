//! The tokens of every model call, and the wait for every spoken reply.

use jiff::ZonedDateTime;
use jiff::civil::Date;
use rusqlite::{OptionalExtension, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Error, Store, stamp};
use crate::model::Usage;

pub struct UsageRecord {
    pub model: String,
    pub background: bool,
    pub usage: Usage,
    /// The model did not say, as when a call is cancelled.
    pub estimated: bool,
}

/// One day's calls to one model.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Spending {
    pub day: String,
    pub model: String,
    pub background: bool,
    pub calls: i64,
    pub estimated_calls: i64,
    pub input: i64,
    pub cache_read: i64,
    pub cache_write: i64,
    pub output: i64,
}

impl Store {
    pub(crate) fn add_usage(&self, record: &UsageRecord, at: &ZonedDateTime) -> Result<(), Error> {
        let UsageRecord { model, background, usage, estimated } = record;
        let Usage { input, cache_read, cache_write, output } = usage;
        let day = at.date().to_string();
        self.connection().execute(
            "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                stamp(at),
                day,
                model,
                background,
                input,
                cache_read,
                cache_write,
                output,
                estimated
            ],
        )?;
        Ok(())
    }

    pub fn add_wait(&self, milliseconds: u64, at: &ZonedDateTime) -> Result<(), Error> {
        let values = params![at.date().to_string(), milliseconds as i64];
        self.connection().execute("INSERT INTO waits VALUES (?, ?)", values)?;
        Ok(())
    }

    /// In milliseconds. None if nothing was said that day.
    pub fn median_wait(&self, day: Date) -> Result<Option<i64>, Error> {
        let middle = "SELECT milliseconds FROM waits WHERE day = ?1 ORDER BY milliseconds
            LIMIT 1 OFFSET (SELECT count(*) / 2 FROM waits WHERE day = ?1)";
        Ok(self.connection().query_row(middle, [day.to_string()], |row| row.get(0)).optional()?)
    }

    /// Newest first.
    pub fn spending_since(&self, first: Date) -> Result<Vec<Spending>, Error> {
        let connection = self.connection();
        let mut query = connection.prepare_cached(
            "SELECT day, model, background, count(*), sum(estimated), sum(input), sum(cache_read),
             sum(cache_write), sum(output) FROM usage WHERE day >= ? GROUP BY 1, 2, 3 ORDER BY 1 DESC, 2, 3",
        )?;
        let rows = query.query_map([first.to_string()], |row| {
            let (
                day,
                model,
                background,
                calls,
                estimated_calls,
                input,
                cache_read,
                cache_write,
                output,
            ) = row.try_into()?;
            Ok(Spending {
                day,
                model,
                background,
                calls,
                estimated_calls,
                input,
                cache_read,
                cache_write,
                output,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
