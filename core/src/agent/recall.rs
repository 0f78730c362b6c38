//! Gives a turn what is relevant from memory and the desktop, once the owner has agreed to where it goes.

use std::time::Duration;

use lantern_protocol::Problem;

use super::Agent;
use crate::Style;
use crate::memory::Query;
use crate::store::Matter;

/// How long a turn waits for the index to catch up. A voice turn holds the index, and never waits.
pub const CATCH_UP: Duration = Duration::from_secs(1);
/// A spoken turn goes without, while the index is being loaded or scrubbed.
const SPOKEN_SEARCH: Duration = Duration::from_millis(400);

impl Agent {
    pub(super) async fn recall(&mut self) -> Result<(), Problem> {
        let memory = &self.assistant.memory;
        if !self.assistant.settings.memory.recall
            || self.request.scopes.are_a_guests()
            || self.cued().is_some()
        {
            return Ok(());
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
        let found = match tokio::time::timeout(patience, search).await.unwrap_or(Ok(Vec::new())) {
            Ok(found) => found,
            Err(problem) => {
                tracing::warn!("Answering without memory. {problem}");
                return Ok(());
            }
        };
        if !found.is_empty() {
            self.may_share(Matter::Notes).await?;
        }
        self.draft.recalled = found;
        Ok(())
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
