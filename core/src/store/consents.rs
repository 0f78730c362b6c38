//! What the owner has said may go where.

use std::collections::BTreeMap;

use rusqlite::params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Store, name_of};

/// Each is agreed to by itself. A reply that draws on two counts as the later.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Matter {
    #[default]
    Notes,
    Activity,
    /// The picture that is taken for one question.
    Screen,
}

impl Matter {
    pub(crate) fn is_of_desktop(&self) -> bool {
        *self != Self::Notes
    }
}

impl Store {
    /// A model on this machine has no destination, and needs no yes.
    pub(crate) fn may_send(&self, matter: Matter, destination: Option<&str>) -> bool {
        destination
            .is_none_or(|to| self.consents(matter).is_ok_and(|all| all.get(to) == Some(&true)))
    }

    /// By destination. One that is missing has not been asked about.
    pub fn consents(&self, matter: Matter) -> Result<BTreeMap<String, bool>, Error> {
        let connection = self.connection();
        let mut query = connection
            .prepare_cached("SELECT destination, granted FROM consents WHERE matter = ?")?;
        Ok(query.query_map([name_of(matter)], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    pub fn set_consent(
        &self,
        matter: Matter,
        destination: &str,
        granted: bool,
    ) -> Result<(), Error> {
        let values = params![name_of(matter), destination, granted];
        self.connection().execute("REPLACE INTO consents VALUES (?, ?, ?)", values)?;
        Ok(())
    }
}
