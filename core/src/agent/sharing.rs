//! Whether notes and activity may go to the model that is answering.

use lantern_protocol::{Problem, Risk};
use serde_json::json;

use super::{Agent, Question};
use crate::locked;
use crate::model::Model;
use crate::store::{Matter, Store, name_of};

/// A local model's reply goes on to any remote one that shares the conversation.
pub fn shared_with(model: &Model, destinations: &[String], store: &Store) -> Vec<Matter> {
    let own = model.destination();
    let destinations = if own.is_some() { own.as_slice() } else { destinations };
    let is_granted =
        |matter: &Matter| destinations.iter().all(|to| store.may_send(*matter, Some(to)));
    [Matter::Notes, Matter::Activity, Matter::Screen].into_iter().filter(is_granted).collect()
}

impl Agent {
    /// Whether the text passes on what a routine has said of the desktop.
    pub(super) fn passed_on_in(&self, text: &str) -> Option<Matter> {
        let turns = self.assistant.store.turns_of_runs_showing().unwrap_or_default();
        let passed_on =
            turns.iter().filter(|turn| !turn.reply.is_empty() && text.contains(turn.reply.trim()));
        passed_on.filter_map(|turn| turn.shows).max()
    }

    /// Asks if that is not known.
    pub(super) async fn may_share(&mut self, matter: Matter) -> Result<bool, Problem> {
        let (assistant, consents) =
            (self.assistant.clone(), self.assistant.store.consents(matter)?);
        let Some(model) = self.chain.first() else { return Ok(false) };
        let Some(destination) = model.destination().filter(|to| !consents.contains_key(to)) else {
            return Ok(shared_with(model, &self.destinations, &assistant.store).contains(&matter));
        };
        let (what, command) = match matter {
            Matter::Notes => ("parts of your notes and past conversations", "memory share"),
            _ => ("the names and titles of your windows", "activity share"),
        };
        let question = Question {
            tool: &format!("share_{}", name_of(matter)),
            risk: Risk::Sensitive,
            arguments: json!({ "destination": destination }),
            intent: &format!("send {what} to {destination}, now and whenever they help"),
            removes: Vec::new(),
            is_guarded: false,
        };
        let key = (matter, destination.clone(), self.request.attended);
        if locked(&assistant.asked_to_share).contains(&key) {
            return Ok(false);
        }
        if self.request.attended {
            let answer = self.await_owner(question).await;
            match answer {
                Some(granted) => assistant.store.set_consent(matter, &destination, granted)?,
                None => drop(locked(&assistant.asked_to_share).insert(key)),
            }
            return Ok(answer == Some(true));
        }
        // Nobody sees the question in time, so it stays in the queue and the turn goes on without.
        let (_, asked) = self.ask_owner(question).await;
        locked(&assistant.asked_to_share).insert(key);
        tracing::info!("{destination} is not sent {what} until `lantern {command} yes`");
        tokio::spawn(async move {
            if let Some(granted) = asked.within(assistant.approval_time()).await {
                assistant.store.set_consent(matter, &destination, granted).ok();
            }
        });
        Ok(false)
    }
}
