//! The text frames of `/ws/audio`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Approval, Problem, SampleRate};

/// Who marks the turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The server, by listening.
    #[default]
    Open,
    /// The client, with `start` and `stop`.
    Push,
    /// The server, but only after the wake word or `start`.
    Wake,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientEvent {
    Start,
    Stop,
    Text { text: String },
    Interrupt,
    Mode { mode: Mode },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerEvent {
    Ready {
        in_rate: SampleRate,
        out_rate: SampleRate,
        thread: String,
    },
    State {
        state: State,
    },
    Presence {
        presence: Presence,
    },
    /// After `ready` if it is on, and whenever it is set. Off means "close the microphone".
    WakeWord(WakeWord),
    Transcript {
        text: String,
        #[serde(rename = "final")]
        is_final: bool,
    },
    Reply {
        text: String,
    },
    Approval(Approval),
    /// A turn that nobody asked for begins.
    Due {
        rings: bool,
    },
    /// What may be sent as text in answer to the reply that follows.
    Choices {
        choices: Vec<String>,
    },
    /// `lantern listen` was run. Only an orb is sent this.
    Listen,
    /// Whether a suggestion is waiting to be asked for. Only an orb is sent this.
    Noticed {
        is_waiting: bool,
    },
    /// Asks for one picture of the focused window. Only an orb is sent this.
    Look {
        id: String,
    },
    Clear,
    Done {
        outcome: Outcome,
        timings: Timings,
    },
    Error(Problem),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WakeWord {
    pub on: bool,
    pub phrase: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Idle,
    Listening,
    Thinking,
    Speaking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Watching,
    Resting,
    Paused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PresenceChange {
    Watch,
    StopWatching,
    Pause,
    Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Completed,
    Interrupted,
    Empty,
    Failed,
}

/// Milliseconds from the end of the person's speech to each stage that the turn reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Timings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_of_turn_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_clause_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voice_ready_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_sound_ms: Option<u64>,
}

/// After such a reply, what is said next is taken for the answer.
pub fn is_question(reply: &str) -> bool {
    reply.trim_end().ends_with(['?', '？', '؟'])
}
