//! Tool calls, and the owner's say over them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Safe,
    Sensitive,
    Destructive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Allow,
    Ask,
    Deny,
}

/// A question that waits for the owner. A yes covers these arguments, once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub id: String,
    pub thread: String,
    pub tool: String,
    pub risk: Risk,
    pub arguments: Value,
    /// Short enough to say aloud.
    pub question: String,
    /// What would be lost, in full.
    pub removes: Vec<Excerpt>,
    /// It opens a way into the home, so a spoken yes does not answer it.
    pub guarded: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    pub path: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub approve: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    Done,
    Failed,
    Denied,
    /// Started, with no result yet. It stays so if Lantern stops meanwhile.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CallReport {
    pub name: String,
    pub arguments: Value,
    pub status: CallStatus,
    pub result: String,
}
