//! What is seen on the desktop while the light is on: the timeline, its summaries and its patterns.

mod erasing;
pub(crate) mod log;
mod look;
pub(crate) mod naming;
pub(crate) mod patterns;
mod questions;
mod restraint;
mod stills;
mod suggestions;
mod summary;
mod timeline;
mod triggers;

use std::sync::{Mutex, MutexGuard};

pub(crate) use erasing::Traces;
use futures_util::Stream;
use jiff::Timestamp;
use lantern_protocol::ServerEvent;
pub use look::Picture;
pub use questions::{Seen, longest_first};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use stills::Still;
pub use suggestions::{Standing, Suggestion, SuggestionId};
use tokio::sync::watch;
pub use triggers::Trigger;

use crate::{Assistant, locked};

pub type SpanId = i64;

/// One thing that was in front, without a break.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub id: SpanId,
    #[schemars(with = "String")]
    pub start: Timestamp,
    #[schemars(with = "String")]
    pub end: Timestamp,
    pub state: Showing,
    /// These three are empty unless it is a window, and the site unless the title names one.
    pub app: String,
    pub site: String,
    pub title: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Showing {
    Window,
    Idle,
    Locked,
    Unavailable,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Total {
    pub app: String,
    pub site: String,
    pub seconds: i64,
}

#[derive(Default)]
pub(crate) struct Activity {
    present: Mutex<Present>,
    /// Whether a suggestion is waiting, and this is a moment for it.
    noticed: watch::Sender<bool>,
    looks: look::Looks,
}

/// Held for every write of what was seen, so that none can follow the light going out.
#[derive(Default)]
pub(crate) struct Present {
    span: Option<Span>,
    is_busy: bool,
    limit: Option<String>,
    /// Work that began in an earlier one is thrown away.
    epoch: u64,
    summarised_at: Option<Timestamp>,
    searched_at: Option<Timestamp>,
    has_model_refused: bool,
}

impl Activity {
    /// Nothing is recorded for as long as the result is held.
    pub(crate) fn lose_sight(&self) -> MutexGuard<'_, Present> {
        let mut present = locked(&self.present);
        *present = Present { epoch: present.epoch + 1, ..Present::default() };
        self.noticed.send_if_modified(std::mem::take);
        present
    }

    /// None if the light has gone out, or something was forgotten, since that epoch.
    fn unchanged_since(&self, epoch: u64) -> Option<MutexGuard<'_, Present>> {
        Some(locked(&self.present)).filter(|present| present.epoch == epoch)
    }
}

impl Assistant {
    /// In a call or a full-screen app, as far as is known.
    pub(crate) fn is_user_busy(&self) -> bool {
        locked(&self.activity.present).is_busy
    }

    /// What the observer says that it cannot see.
    pub fn watching_limit(&self) -> Option<String> {
        locked(&self.activity.present).limit.clone()
    }

    /// What only the orb of the watched desktop is told.
    pub fn desktop_events(&self) -> impl Stream<Item = ServerEvent> + Send + use<> {
        let (mut noticed, mut looks) =
            (self.activity.noticed.subscribe(), self.activity.looks.asked.subscribe());
        async_stream::stream! {
            loop {
                let event = tokio::select! {
                    Ok(()) = noticed.changed() => ServerEvent::Noticed { is_waiting: *noticed.borrow_and_update() },
                    Ok(()) = looks.changed() => ServerEvent::Look { id: looks.borrow_and_update().clone() },
                    else => return,
                };
                yield event;
            }
        }
    }
}
