//! The bodies of the memory routes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Context,
    Decisions,
    Learnings,
    Daily,
    Note,
    Conversation,
}

/// The passages of one file, or one turn, that fit a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    pub path: String,
    pub text: String,
    pub score: f32,
    pub category: Category,
    pub date: String,
    /// How often its best passage has been given to a model.
    pub used: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MemoryStatus {
    pub passages: usize,
    /// False while only exact words can be found.
    pub by_meaning: bool,
    /// A sentence for each file that is left out.
    pub unreadable: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ForgetRequest {
    pub text: String,
    /// The number of matches that the owner was shown. Without it nothing is removed.
    pub confirm: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ForgetReply {
    pub matches: Vec<Excerpt>,
    pub forgotten: bool,
}
