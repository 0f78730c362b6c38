//! Hearing and speaking, outside a conversation.

use axum::extract::{Query, State};
use axum::{Extension, Json};
use lantern_protocol::limits::AUDIO_FILE;
use lantern_protocol::{SampleRate, SayRequest, Transcription};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::Reply;
use super::extract::{Body, Valid};
use super::guard::Access;
use super::streams::{Pcm, Sound};
use crate::Services;
use crate::speech::usable_rate;

#[derive(Deserialize, JsonSchema)]
pub struct RateQuery {
    rate: Option<SampleRate>,
}

pub async fn transcribe(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Valid(query): Valid<Query<RateQuery>>,
    body: Pcm,
) -> Reply<Json<Transcription>> {
    let recording = body.record(&services, query.rate, AUDIO_FILE).await?;
    Ok(Json(Transcription { text: services.transcribe(recording, &access.scopes()).await? }))
}

pub async fn say(
    State(Services { speech, assistant, .. }): State<Services>,
    Body(request): Body<SayRequest>,
) -> Reply<Sound> {
    let rate = usable_rate(request.rate.unwrap_or(SampleRate::SPEAKING).hertz())?;
    Sound::streamed(speech.read_out(request.text, rate, assistant.controls.manner())).await
}
