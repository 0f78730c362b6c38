//! Finds conversations by their exact words.

use std::collections::HashSet;

use regex::Regex;

use super::{Error, Store, Turn, TurnId};

/// Turns that are read before others may use the store.
const BATCH: i64 = 2_000;

impl Store {
    /// Of each thread, the latest turn that fits every pattern. Newest first.
    pub fn turns_matching(&self, patterns: &[Regex], most: usize) -> Result<Vec<Turn>, Error> {
        let (mut found, mut threads, mut before) = (Vec::new(), HashSet::new(), Some(TurnId::MAX));
        while let Some(end) = before.take() {
            let connection = self.connection();
            let mut query = connection.prepare_cached(
                "SELECT id, said, reply, thread FROM turns WHERE id < ? ORDER BY id DESC LIMIT ?",
            )?;
            let mut rows = query.query([end, BATCH])?;
            while let Some(row) = rows.next()?.filter(|_| found.len() < most) {
                let text = |column| {
                    row.get_ref(column).ok().and_then(|own| own.as_str().ok()).unwrap_or_default()
                };
                let (id, said, reply) = (row.get(0)?, text(1), text(2));
                if patterns.iter().all(|own| own.is_match(said) || own.is_match(reply))
                    && threads.insert(text(3).to_owned())
                {
                    found.push(id);
                }
                before = Some(id);
            }
        }
        found.into_iter().filter_map(|id| self.turn(id).transpose()).collect()
    }
}
