//! The wake word.

use axum::Json;
use axum::extract::{Query, State};
use lantern_core::{blocking, wake_phrase};
use lantern_protocol::limits::{AUDIO_FILE, ENROLMENT};
use lantern_protocol::{SampleRate, WakeWord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::Reply;
use super::extract::{Body, Valid};
use super::streams::Pcm;
use crate::Services;

#[derive(Deserialize, JsonSchema)]
pub struct Change {
    on: bool,
    phrase: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Recording {
    phrase: Option<String>,
    rate: Option<SampleRate>,
}

impl Recording {
    fn phrase(&self, services: &Services) -> Reply<String> {
        let own = || Ok(services.assistant.controls.wake_word().borrow().phrase.clone());
        Ok(self.phrase.as_deref().map_or_else(own, wake_phrase)?)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Standing {
    #[serde(flatten)]
    wake_word: WakeWord,
    enrolled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    /// How many an enrolment has just used.
    #[serde(skip_serializing_if = "Option::is_none")]
    recordings: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Trial {
    wakes: bool,
}

pub async fn show(State(services): State<Services>) -> Json<Standing> {
    let wake_word = services.assistant.controls.wake_word().borrow().clone();
    let print = services.speech.voiceprint(&wake_word.phrase);
    let (enrolled, warning) =
        (matches!(print, Ok(Some(_))), print.err().map(|problem| problem.message));
    Json(Standing { wake_word, enrolled, warning, recordings: None })
}

pub async fn set(
    State(services): State<Services>,
    Body(change): Body<Change>,
) -> Reply<Json<Standing>> {
    let assistant = services.assistant.clone();
    blocking(move || assistant.set_wake_word(change.on, change.phrase.as_deref())).await?;
    Ok(show(State(services)).await)
}

pub async fn test(
    State(services): State<Services>,
    Valid(query): Valid<Query<Recording>>,
    body: Pcm,
) -> Reply<Json<Trial>> {
    let call = services.speech.call(query.phrase(&services)?);
    let frames = body.record(&services, query.rate, AUDIO_FILE).await?.finish().await?;
    Ok(Json(Trial { wakes: services.speech.hear(&frames, Vec::new(), Some(call)).await?.woke }))
}

/// Its phrase becomes the wake word, which stays on or off.
pub async fn enroll(
    State(services): State<Services>,
    Valid(query): Valid<Query<Recording>>,
    body: Pcm,
) -> Reply<Json<Standing>> {
    let (phrase, assistant) = (query.phrase(&services)?, services.assistant.clone());
    let frames = body.record(&services, query.rate, ENROLMENT).await?.finish().await?;
    let recordings = services.speech.enroll(phrase.clone(), &frames).await?;
    blocking(move || assistant.rename_wake_word(phrase)).await?;
    let mut reply = show(State(services)).await;
    reply.recordings = Some(recordings);
    Ok(reply)
}

pub async fn forget(State(services): State<Services>) -> Reply<Json<Standing>> {
    services.speech.forget_voiceprint()?;
    Ok(show(State(services)).await)
}
