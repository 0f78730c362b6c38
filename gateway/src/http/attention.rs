//! Presence, and what is waiting to be told.

use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use futures_util::StreamExt;
use lantern_core::blocking;
use lantern_core::routines::Message;
use lantern_protocol::{Code, Presence, PresenceChange};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::{Failure, Reply};
use super::extract::{Body, Sliced, Valid};
use super::streams::Events;
use crate::Services;

#[derive(Deserialize, JsonSchema)]
pub struct Change {
    change: PresenceChange,
}

#[derive(Deserialize, JsonSchema)]
pub struct Through {
    through: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct Attention {
    presence: Presence,
    first_run: bool,
    speaks_up: bool,
    /// What cannot be seen on this desktop.
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<String>,
    /// A change, said back.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

pub async fn presence(
    State(Services { assistant, .. }): State<Services>,
) -> Reply<Json<Attention>> {
    let (first_run, speaks_up) = (assistant.is_first_run()?, assistant.speaks_up()?);
    Ok(Json(Attention {
        presence: *assistant.controls.presence().borrow(),
        first_run,
        speaks_up,
        limit: assistant.watching_limit(),
        text: None,
    }))
}

pub async fn listen(State(services): State<Services>) -> Reply<NoContent> {
    let asked = services.orbs.send(()).map(|()| NoContent);
    asked.map_err(|_| Failure::new(Code::NotFound, "No orb is open; start one with `lantern`."))
}

pub async fn set_presence(
    State(services): State<Services>,
    Body(Change { change }): Body<Change>,
) -> Reply<Json<Attention>> {
    let assistant = services.assistant.clone();
    let text = blocking(move || assistant.change_presence(change)).await?;
    let mut reply = presence(State(services)).await?;
    reply.text = Some(text);
    Ok(reply)
}

pub async fn inbox(
    State(services): State<Services>,
    Valid(slice): Sliced,
) -> Reply<Json<Vec<Message>>> {
    slice.of(services.assistant.inbox()?)
}

pub async fn clear_inbox(
    State(services): State<Services>,
    Body(Through { through }): Body<Through>,
) -> Reply<NoContent> {
    services.assistant.clear_inbox(through)?;
    Ok(NoContent)
}

pub async fn notifications(State(services): State<Services>) -> Reply<Events<Message>> {
    Ok(Events(services.assistant.notifications()?.boxed()))
}
