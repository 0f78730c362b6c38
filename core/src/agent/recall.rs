//! Gives a turn what is relevant from memory and the desktop, once the owner has agreed to where it goes.

use std::time::Duration;

use lantern_protocol::Problem;

use super::Agent;
use crate::Style;
use crate::activity::log;
use crate::memory::{Found, Query};
use crate::store::Matter;
use crate::text::{clipped, visible, without_keys};

/// How long a turn waits for the index to catch up. A voice turn holds the index, and never waits.
pub const CATCH_UP: Duration = Duration::from_secs(1);
/// A spoken turn goes without, while the index is being loaded or scrubbed.
const SPOKEN_SEARCH: Duration = Duration::from_millis(400);
const NOTE_CHARS: usize = 20_000;

impl Agent {
    pub(super) async fn recall(&mut self) -> Result<(), Problem> {
        let mut found = self.search_memory().await;
        if let Some(note) = self.note_under_discussion() {
            found.retain(|own| own.origin != note.origin);
            found.insert(0, note);
        }
        if !found.is_empty() {
            self.may_share(Matter::Notes).await?;
        }
        self.draft.recalled = found;
        Ok(())
    }

    /// Without any lines of activity, which have a consent of their own.
    fn note_under_discussion(&self) -> Option<Found> {
        let path =
            self.thread.options.note.as_ref().filter(|_| !self.request.scopes.are_a_guests())?;
        let note =
            self.assistant.library().read(path).ok().filter(|note| note.version.is_some())?;
        let text: String =
            note.text.split_inclusive('\n').filter(|line| !log::is_entry(line)).collect();
        let text = without_keys(&visible(&text), &self.assistant.keys);
        Some(Found::of_file(note.path, clipped(&text, NOTE_CHARS)))
    }

    async fn search_memory(&self) -> Vec<Found> {
        let memory = &self.assistant.memory;
        if !self.assistant.settings.memory.recall
            || self.request.scopes.are_a_guests()
            || self.cued().is_some()
        {
            return Vec::new();
        }
        memory.catch_up(CATCH_UP).await;
        // The model is shown those turns anyway, though a small one may read only the last.
        let is_small = self.chain.first().is_some_and(|model| model.is_small());
        let shown = self
            .draft
            .shown
            .map(|ends| (self.request.thread.as_str().into(), ends[usize::from(is_small)]));
        let patience =
            if self.request.style == Style::Spoken { SPOKEN_SEARCH } else { Duration::MAX };
        let search = memory.search(Query::for_turn(&self.request.said, shown));
        let found = tokio::time::timeout(patience, search).await.unwrap_or(Ok(Vec::new()));
        found
            .inspect_err(|problem| tracing::warn!("Answering without memory. {problem}"))
            .unwrap_or_default()
    }

    /// Gives a turn what was lately on the desktop, while that is being watched.
    pub(super) async fn recall_activity(&mut self) -> Result<(), Problem> {
        let is_small = self.chain.first().is_none_or(|model| model.is_small());
        if self.request.is_owners() && !self.request.scopes.are_a_guests() && !is_small {
            self.draft.activity = self.assistant.recent_activity()?;
        }
        if !self.draft.activity.is_empty() {
            self.may_share(Matter::Activity).await?;
        }
        Ok(())
    }
}
