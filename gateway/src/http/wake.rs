//! The wake word.

use axum::Json;
use axum::extract::{Query, State};
use lantern_core::{blocking, wake_phrase};
use lantern_protocol::SampleRate;
use lantern_protocol::limits::{AUDIO_FILE, ENROLMENT};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Reply;
use super::extract::{Body, Valid};
use super::sound::frames_of;
use crate::Services;

#[derive(Deserialize)]
pub struct Change {
    on: bool,
    phrase: Option<String>,
}

#[derive(Deserialize)]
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

pub async fn show(State(services): State<Services>) -> Json<Value> {
    let wake_word = services.assistant.controls.wake_word().borrow().clone();
    let mut state = json!(wake_word);
    let print = services.speech.voiceprint(&wake_word.phrase);
    state["enrolled"] = matches!(print, Ok(Some(_))).into();
    if let Err(problem) = print {
        state["warning"] = problem.message.into();
    }
    Json(state)
}

pub async fn set(
    State(services): State<Services>,
    Body(change): Body<Change>,
) -> Reply<Json<Value>> {
    let assistant = services.assistant.clone();
    blocking(move || assistant.set_wake_word(change.on, change.phrase.as_deref())).await?;
    Ok(show(State(services)).await)
}

pub async fn test(
    State(services): State<Services>,
    Valid(query): Valid<Query<Recording>>,
    body: axum::body::Body,
) -> Reply<Json<Value>> {
    let call = services.speech.call(query.phrase(&services)?);
    let frames = frames_of(&services, query.rate, body, AUDIO_FILE).await?;
    Ok(Json(json!({ "wakes": services.speech.hear(&frames, Vec::new(), Some(call)).await?.woke })))
}

/// Its phrase becomes the wake word, which stays on or off.
pub async fn enroll(
    State(services): State<Services>,
    Valid(query): Valid<Query<Recording>>,
    body: axum::body::Body,
) -> Reply<Json<Value>> {
    let (phrase, assistant) = (query.phrase(&services)?, services.assistant.clone());
    let frames = frames_of(&services, query.rate, body, ENROLMENT).await?;
    let recordings = services.speech.enroll(phrase.clone(), &frames).await?;
    blocking(move || assistant.rename_wake_word(phrase)).await?;
    let mut reply = show(State(services)).await;
    reply["recordings"] = recordings.into();
    Ok(reply)
}

pub async fn forget(State(services): State<Services>) -> Reply<Json<Value>> {
    services.speech.forget_voiceprint()?;
    Ok(show(State(services)).await)
}
