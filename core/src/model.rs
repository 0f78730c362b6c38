//! What a language model is asked, and what it answers.

use std::sync::Arc;

use futures_util::stream::BoxStream;
use lantern_protocol::{Problem, Purpose};
use serde::Serialize;
use serde_json::Value;

pub use crate::activity::Picture;
use crate::store::Matter;

pub type Model = Arc<dyn LanguageModel>;
/// It ends at the first error, and dropping it cancels the work.
pub type Outputs = BoxStream<'static, Result<Output, Problem>>;

pub trait LanguageModel: Send + Sync {
    /// Names the back end and its model for a person.
    fn describe(&self) -> String;

    /// Who receives the words, if they leave this machine.
    fn destination(&self) -> Option<String>;

    /// Whether it is so slow and simple that it gets a short prompt and no background work.
    fn is_small(&self) -> bool {
        false
    }

    /// All of this but its last message is likely to be asked soon. Sends nothing off the machine.
    fn warm(&self, _prompt: Prompt) {}

    /// A request is likely soon, so the way should be open. Sends no words and no key.
    fn connect(&self) {}

    fn reply(&self, prompt: Prompt) -> Outputs;
}

/// `system` and `tools` are the same from turn to turn, byte for byte, so they can be cached.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Prompt {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// These begin with the user and do not end with the assistant. Results follow their calls.
    pub messages: Vec<Message>,
    pub choice: ToolChoice,
    /// Goes with the last message.
    #[serde(skip)]
    pub picture: Option<Picture>,
    /// For the record of what has left the machine.
    #[serde(skip)]
    pub purpose: Purpose,
}

impl Prompt {
    /// With no tools and no history.
    pub fn plain(purpose: Purpose, system: &str, text: &str) -> Self {
        Self {
            system: system.into(),
            messages: vec![Message::user(text)],
            purpose,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ToolSpec {
    pub name: &'static str,
    pub description: String,
    pub parameters: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub enum ToolChoice {
    #[default]
    Any,
    None,
    Only(&'static str),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Message {
    /// `aside` is what Lantern adds for this turn alone. It goes after any cache breakpoint.
    User {
        text: String,
        aside: String,
    },
    /// `reasoning` is whatever the provider wants handed back with the calls.
    Assistant {
        text: String,
        calls: Vec<Call>,
        reasoning: Vec<Value>,
    },
    Results {
        results: Vec<CallResult>,
        aside: String,
    },
}

impl Message {
    pub fn user(text: &str) -> Self {
        Self::User { text: text.into(), aside: String::new() }
    }

    pub fn assistant(text: &str, calls: Vec<Call>) -> Self {
        Self::Assistant { text: text.into(), calls, reasoning: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// An object, in a prompt. From a model it may be anything.
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CallResult {
    pub id: String,
    pub text: String,
    pub failed: bool,
    pub quotes: Option<Matter>,
}

#[derive(Clone, Debug)]
pub enum Output {
    Text(String),
    Call(Call),
    Reasoning(Value),
    /// Replaces any earlier one.
    Usage(Usage),
}

/// Tokens. No token is counted twice.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub input: u32,
    pub cache_read: u32,
    pub cache_write: u32,
    pub output: u32,
}
