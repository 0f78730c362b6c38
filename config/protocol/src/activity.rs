//! What the observer reports, and the record of what has left the machine.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How often the observer reports while the light is on.
pub const OBSERVING: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Sight {
    Window {
        app: String,
        title: String,
    },
    Idle,
    Locked,
    /// No window has the focus, or the desktop does not say which.
    Unavailable,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Observation {
    /// Null for a window that is excluded.
    pub sight: Option<Sight>,
    /// In a call, or a full-screen app.
    pub is_busy: bool,
    /// What cannot be seen on this desktop, as a sentence.
    pub limit: Option<String>,
}

/// Why a request is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Conversation,
    ConversationSummary,
    Routine,
    Heartbeat,
    ActivitySummary,
    Suggestion,
    Screenshot,
    /// An empty request that opens the way to a model.
    Handshake,
    Download,
    Voice,
    Hearing,
    Page,
    /// To Home Assistant, a broker or a webhook.
    Home,
    /// From a client to Lantern itself.
    Gateway,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Outbound {
    pub at: String,
    pub to: String,
    /// It went to another program on this machine.
    pub is_local: bool,
    pub why: Purpose,
    /// Of the path and the body. Null if another program made the request.
    pub bytes: Option<usize>,
}
