//! Hearing a suggestion and its evidence, and answering it.

use lantern_protocol::Risk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Entry, Job, Reach, Refusal, Scene, Tool, entry};
use crate::activity::{self, Standing, SuggestionId};
use crate::script::{Offer, Order};
use crate::wording::say;

pub(super) fn tools() -> Vec<Entry> {
    vec![entry::<Suggestion>()]
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Suggestion {
    action: Action,
    /// The latest, if none is given.
    id: Option<SuggestionId>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Tell,
    Evidence,
    Accept,
    Dismiss,
}

/// The suggestion, or `instead` its evidence, as a question.
pub fn offer(suggestion: &activity::Suggestion, instead: Option<String>) -> (String, Offer) {
    let order =
        |action| Order::new(Suggestion::NAME, Suggestion { action, id: Some(suggestion.id) });
    let offer = Offer {
        on_yes: Some(order(Action::Accept)),
        on_no: Some(order(Action::Dismiss)),
        ..Offer::asking("asks_why", order(Action::Evidence))
    };
    (format!("{} {}", instead.as_ref().unwrap_or(&suggestion.text), say!(offer_reminder)), offer)
}

impl Tool for Suggestion {
    const NAME: &str = "suggestion";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::ReadsActivity;
    const IS_FOR_MODELS: bool = false;

    fn prepare(self, scene @ Scene { assistant, .. }: &Scene) -> Result<Job, Refusal> {
        let (now, intent) =
            (assistant.clock.now(), || String::from("tell you what I have noticed"));
        let is_open =
            |own: &activity::Suggestion| matches!(own.standing, Standing::Waiting | Standing::Told);
        let found = match self.id {
            Some(id) => Some(assistant.suggestion(id)?),
            None => assistant
                .suggestions()?
                .into_iter()
                .next()
                .filter(|own| is_open(own) || self.action == Action::Evidence),
        };
        let Some(suggestion) = found else {
            return Ok(Self::answer(intent(), say!(noticed_nothing)));
        };
        let evidence =
            (self.action == Action::Evidence).then(|| suggestion.pattern.evidence_in_words(&now));
        let (standing, mut job) = match (self.action, evidence) {
            (Action::Accept, _) => {
                let draft = Order::new("schedule", suggestion.pattern.reminder(now.time_zone()));
                (
                    Standing::Accepted,
                    assistant.tools.prepare(&draft.into_call(), &Default::default(), scene)?,
                )
            }
            (Action::Dismiss, _) => (Standing::Dismissed, Self::answer(intent(), say!(dismissed))),
            (_, Some(evidence)) if !is_open(&suggestion) => {
                return Ok(Self::answer(intent(), evidence));
            }
            (_, evidence) => {
                let (question, offer) = offer(&suggestion, evidence);
                (Standing::Told, Self::asking(question, offer))
            }
        };
        let (assistant, answer) = (assistant.clone(), job.work);
        job.work = Box::pin(async move {
            assistant.set_standing(suggestion.id, standing).map_err(|problem| problem.message)?;
            answer.await
        });
        Ok(job)
    }
}
