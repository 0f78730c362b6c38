//! All that the orb shows at one moment.

use lantern_protocol::PresenceChange;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expression {
    #[default]
    Asleep,
    Calm,
    Watching,
    Listening,
    Thinking,
    Talking,
    HasSomethingToSay,
    Glad,
    Puzzled,
    Trouble,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub expression: Expression,
    /// Exactly when presence is `Watching`.
    pub is_lit: bool,
    /// Exactly when the microphone is open.
    pub has_ring: bool,
    /// From 0 to 1, of the microphone and of the speaker.
    pub heard_level: f32,
    pub said_level: f32,
    pub caption: Caption,
    pub is_quitting: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caption {
    pub heard: String,
    pub reply: String,
    /// Something about the orb itself.
    pub note: String,
    pub chips: Vec<Chip>,
    /// The chips are a menu, one to a line.
    pub is_menu: bool,
}

impl Caption {
    pub fn is_empty(&self) -> bool {
        self.heard.is_empty()
            && self.reply.is_empty()
            && self.note.is_empty()
            && self.chips.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chip {
    pub label: String,
    pub choice: Choice,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    /// Sends these words as a turn.
    Say(String),
    Presence(PresenceChange),
    NeverOfferWatching,
    /// The chat panel, or else the full window.
    Open {
        is_chat: bool,
    },
    Quit,
}

#[derive(Deserialize)]
pub struct Words {
    pub starting: String,
    pub lost: String,
    pub nothing_heard: String,
    pub not_watching: String,
    pub watch: String,
    pub stop_watching: String,
    pub revoked: String,
    pub noticed: String,
    pub what_noticed: String,
    pub never_ask: String,
    pub chat: String,
    pub window: String,
    pub pause: String,
    pub resume: String,
    pub quit: String,
    pub yes: String,
    pub no: String,
}
