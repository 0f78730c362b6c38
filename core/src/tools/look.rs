//! Looking at the screen for one question. No model may call it, and no setting leaves it on.

use lantern_protocol::{Risk, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Author, Entry, Job, Reach, Refusal, Scene, Tool, entry};
use crate::Caller;
use crate::script::{Offer, Order};
use crate::store::Matter;
use crate::wording::say;

pub const LOOK: &str = "look";

pub(super) fn tools() -> Vec<Entry> {
    vec![entry::<Look>()]
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Look {
    question: String,
}

impl Tool for Look {
    const NAME: &str = LOOK;
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::ReadsScreen;
    const IS_FOR_MODELS: bool = false;

    fn prepare(
        self,
        Scene { assistant, author, caller, scopes, .. }: &Scene,
    ) -> Result<Job, Refusal> {
        scopes.require(Scope::Approve)?;
        if !matches!(caller, Caller::Owner) {
            return Err(say!(look_unasked).into());
        }
        if let Some(why) = assistant.why_unseen(true) {
            let refusal = Self::answer(
                "say why I cannot look".into(),
                format!("{} {why}", say!(look_refused)),
            );
            return Ok(Job { offer: assistant.offer_to_watch(), ..refusal });
        }
        let model = assistant.router.lineup.vision.clone().ok_or_else(|| say!(no_vision))?;
        let destination = model.destination();
        let unagreed =
            destination.clone().filter(|to| !assistant.store.may_send(Matter::Screen, Some(to)));
        if let Some(to) = unagreed.as_ref().filter(|_| *author != Author::Confirmed) {
            return Ok(Self::asking(
                say!(look_consent, destination = to),
                Offer::of(Order::new(LOOK, self)),
            ));
        }
        let announcement =
            Some(destination.map_or(say!(looking), |to| say!(looking_for, destination = to)));
        let assistant = assistant.clone();
        let work = async move {
            let agreed = unagreed
                .iter()
                .try_for_each(|to| assistant.store.set_consent(Matter::Screen, to, true));
            agreed.map_err(|error| error.to_string())?;
            assistant.look(model, &self.question).await
        };
        Ok(Job { announcement, ..Self::job("look at your screen".into(), work) })
    }
}
