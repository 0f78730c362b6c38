use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A failure as a person meets it: one sentence that names the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub code: Code,
    pub message: String,
}

impl Problem {
    pub fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    TooLarge,
    /// Something changed, or is being edited, since the caller looked.
    Conflict,
    RateLimited,
    Busy,
    NotReady,
    ModelAuth,
    ModelRateLimited,
    ModelUnreachable,
    ModelStalled,
    /// The model will never take this message, so it is left out of later requests.
    ModelRefused,
    ModelFailed,
    Speech,
    Storage,
}
