//! The settings of the clients.

use serde::Deserialize;

/// Any part of each one's name. None is the system's default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Devices {
    pub microphone: Option<String>,
    pub speaker: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Orb {
    /// Empty for none.
    pub hotkey: String,
    pub follow_up: FollowUp,
    pub reduced_motion: bool,
}

impl Default for Orb {
    fn default() -> Self {
        Self {
            hotkey: "ctrl+alt+space".into(),
            follow_up: FollowUp::Questions,
            reduced_motion: false,
        }
    }
}

/// After which replies it listens for a few seconds.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FollowUp {
    Never,
    Questions,
    Always,
}
