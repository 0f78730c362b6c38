//! Reading, setting and deleting conversations.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::NoContent;
use lantern_core::store::{Thread, Turn};
use lantern_core::{ThreadId, blocking};
use lantern_protocol::Code;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::error::{Failure, Reply};
use super::extract::{Body, Id, Named, Paged, Valid, malformed};
use crate::Services;

#[derive(Serialize, JsonSchema)]
pub struct Conversation {
    #[serde(flatten)]
    thread: Thread,
    /// Oldest first.
    turns: Vec<Turn>,
    /// Whether there are turns before these.
    more: bool,
}

pub async fn list(
    State(services): State<Services>,
    Valid(page): Paged,
) -> Reply<Json<Vec<Thread>>> {
    Ok(Json(services.assistant.store.threads(page.before, page.limit()?)?))
}

pub async fn show(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
    Valid(page): Paged,
) -> Reply<Json<Conversation>> {
    let (store, id, limit) =
        (&services.assistant.store, ThreadId::named_or_new(Some(id))?, page.limit()?);
    let thread = store.thread(&id)?.ok_or_else(no_such_thread)?;
    let mut turns = store.turns(Some(&id), page.before, limit + 1)?;
    let more = turns.len() > limit as usize;
    turns.truncate(limit as usize);
    turns.reverse();
    Ok(Json(Conversation { thread, turns, more }))
}

/// Changes the options that the body names. Null clears a pin.
pub async fn set(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
    Body(changes): Body<Map<String, Value>>,
) -> Reply<Json<Thread>> {
    let (assistant, id) = (&services.assistant, ThreadId::named_or_new(Some(id))?);
    let mut options = json!(assistant.store.thread(&id)?.unwrap_or_default().options);
    changes.into_iter().for_each(|(name, value)| options[name] = value);
    assistant.set_options(&id, &serde_json::from_value(options).map_err(malformed)?)?;
    Ok(Json(assistant.store.thread(&id)?.ok_or_else(no_such_thread)?))
}

pub async fn delete(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
) -> Reply<NoContent> {
    let id = ThreadId::named_or_new(Some(id))?;
    let deleted = blocking(move || services.assistant.delete_thread(&id)).await?;
    deleted.then_some(NoContent).ok_or_else(no_such_thread)
}

fn no_such_thread() -> Failure {
    Failure::new(Code::NotFound, "There is no such thread; `lantern threads` lists them.")
}
