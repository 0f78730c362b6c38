//! The bodies of the HTTP routes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Approval, CallReport, Problem, SampleRate};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ChatRequest {
    pub message: String,
    pub thread: Option<String>,
    pub tier: Option<Tier>,
    /// Asks for a reply that is meant for the ear.
    #[serde(default)]
    pub spoken: bool,
    /// Makes it a question about the window in front.
    #[serde(default)]
    pub look: bool,
    /// Takes it only as a command or a question for the home. One that fails is an error.
    #[serde(default)]
    pub home: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChatReply {
    pub reply: String,
    pub thread: String,
}

/// One event of `/chat/stream`. The last is `Done` or `Error`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ChatEvent {
    Reply { text: String },
    Approval(Approval),
    Tool(CallReport),
    Done(ChatReply),
    Error(Problem),
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SayRequest {
    pub text: String,
    pub rate: Option<SampleRate>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Transcription {
    pub text: String,
}

/// How much model a caller wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Fast,
    Default,
    Hard,
}

/// What the owner has set for one conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ThreadOptions {
    pub tier: Option<Tier>,
    /// Wins over `tier`.
    pub model: Option<String>,
    pub plan: bool,
    /// For destructive tools.
    pub dangerous: Option<crate::Rule>,
    /// It is listed first.
    pub pinned: bool,
    /// The file that it is about, such as `kb/plans.md`, which goes with each message.
    pub note: Option<String>,
}
