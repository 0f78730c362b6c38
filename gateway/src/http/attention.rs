//! Presence, and what is waiting to be told.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::StreamExt;
use lantern_core::blocking;
use lantern_core::routines::Message;
use lantern_protocol::{Code, PresenceChange};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Failure, Reply};
use super::extract::Body;
use crate::Services;

#[derive(Deserialize)]
pub struct Change {
    change: PresenceChange,
}

#[derive(Deserialize)]
pub struct Through {
    through: i64,
}

pub async fn presence(State(Services { assistant, .. }): State<Services>) -> Reply<Json<Value>> {
    let (is_first_run, speaks_up) = (assistant.is_first_run()?, assistant.speaks_up()?);
    Ok(Json(
        json!({ "presence": *assistant.controls.presence().borrow(), "first_run": is_first_run, "speaks_up": speaks_up }),
    ))
}

pub async fn listen(State(services): State<Services>) -> Reply<StatusCode> {
    let asked = services.orbs.send(()).map(|()| StatusCode::NO_CONTENT);
    asked.map_err(|_| Failure::new(Code::NotFound, "No orb is open; start one with `lantern`."))
}

pub async fn set_presence(
    State(services): State<Services>,
    Body(Change { change }): Body<Change>,
) -> Reply<Json<Value>> {
    let assistant = services.assistant.clone();
    let text = blocking(move || assistant.change_presence(change)).await?;
    let mut reply = presence(State(services)).await?;
    reply["text"] = text.into();
    Ok(reply)
}

pub async fn inbox(State(services): State<Services>) -> Reply<Json<Vec<Message>>> {
    Ok(Json(services.assistant.inbox()?))
}

pub async fn clear_inbox(
    State(services): State<Services>,
    Body(Through { through }): Body<Through>,
) -> Reply<StatusCode> {
    services.assistant.clear_inbox(through)?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn notifications(State(services): State<Services>) -> Reply<impl IntoResponse> {
    let events = services.assistant.notifications()?.map(|message| match message {
        Ok(message) => Event::default().json_data(message),
        Err(problem) => Event::default().event("error").json_data(problem),
    });
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}
