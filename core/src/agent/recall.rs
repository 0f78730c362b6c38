//! Gives a turn what is relevant from memory, once the owner has agreed to where it goes.

use std::collections::BTreeMap;
use std::time::Duration;

use lantern_protocol::{Problem, Risk};
use serde_json::json;

use super::{Agent, Question};
use crate::memory::Query;
use crate::model::Model;
use crate::{Style, locked};

/// How long a turn waits for the index to catch up. A voice turn holds the index, and never waits.
pub const CATCH_UP: Duration = Duration::from_secs(1);
/// A spoken turn goes without, while the index is being loaded or scrubbed.
const SPOKEN_SEARCH: Duration = Duration::from_millis(400);

/// A local model's reply goes on to any remote one that shares the conversation.
pub fn may_share(
    model: &Model,
    destinations: &[String],
    consents: &BTreeMap<String, bool>,
) -> bool {
    let is_granted = |destination: &String| consents.get(destination) == Some(&true);
    model.destination().map_or(destinations.iter().all(is_granted), |own| is_granted(&own))
}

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
            self.may_share_notes().await?;
        }
        self.draft.recalled = found;
        Ok(())
    }

    /// Whether notes may go to the model that is answering. Asks if that is not known.
    pub(super) async fn may_share_notes(&mut self) -> Result<bool, Problem> {
        let (assistant, consents) = (self.assistant.clone(), self.assistant.store.consents()?);
        let Some(model) = self.chain.first() else { return Ok(false) };
        let Some(destination) = model.destination().filter(|to| !consents.contains_key(to)) else {
            return Ok(may_share(model, &self.destinations, &consents));
        };
        let intent = format!(
            "send parts of your notes and past conversations to {destination}, now and whenever they help"
        );
        let question = Question {
            tool: "share_notes",
            risk: Risk::Sensitive,
            arguments: json!({ "destination": destination }),
            intent: &intent,
            removes: Vec::new(),
        };
        let key = (destination.clone(), self.request.attended);
        if locked(&assistant.asked_to_share).contains(&key) {
            return Ok(false);
        }
        if self.request.attended {
            let answer = self.await_owner(question).await;
            match answer {
                Some(granted) => assistant.store.set_consent(&destination, granted)?,
                None => drop(locked(&assistant.asked_to_share).insert(key)),
            }
            return Ok(answer == Some(true));
        }
        // Nobody sees the question in time, so it stays in the queue and the turn goes on without.
        let (_, asked) = self.ask_owner(question).await;
        locked(&assistant.asked_to_share).insert(key);
        tracing::info!("Notes are kept from {destination} until `lantern memory share yes`");
        tokio::spawn(async move {
            if let Some(granted) = asked.within(assistant.approval_time()).await {
                assistant.store.set_consent(&destination, granted).ok();
            }
        });
        Ok(false)
    }
}
