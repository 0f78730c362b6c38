//! Reading, setting and deleting conversations.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use lantern_core::store::{Thread, Turn};
use lantern_core::{ThreadId, blocking};
use lantern_protocol::Code;
use lantern_protocol::limits::PAGE;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::error::{Failure, Reply};
use super::extract::{Body, Valid, malformed};
use crate::Services;

#[derive(Deserialize)]
pub struct Page {
    limit: Option<u32>,
    pub before: Option<i64>,
}

impl Page {
    pub fn limit(&self) -> Reply<u32> {
        let limit = Some(self.limit.unwrap_or(100)).filter(|limit| (1..=PAGE).contains(limit));
        limit.ok_or_else(|| malformed(format!("limit is from 1 to {PAGE}")))
    }
}

#[derive(Serialize)]
pub struct Conversation {
    #[serde(flatten)]
    thread: Thread,
    /// Oldest first.
    turns: Vec<Turn>,
    /// Whether there are turns before these.
    more: bool,
}

pub type Paged = Valid<Query<Page>>;
pub type Named = Valid<Path<String>>;

pub async fn list(
    State(services): State<Services>,
    Valid(page): Paged,
) -> Reply<Json<Vec<Thread>>> {
    Ok(Json(services.assistant.store.threads(page.before, page.limit()?)?))
}

pub async fn show(
    State(services): State<Services>,
    Valid(Path(id)): Named,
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
    Valid(Path(id)): Named,
    Body(changes): Body<Map<String, Value>>,
) -> Reply<Json<Thread>> {
    let (assistant, id) = (&services.assistant, ThreadId::named_or_new(Some(id))?);
    let mut options = json!(assistant.store.thread(&id)?.unwrap_or_default().options);
    changes.into_iter().for_each(|(name, value)| options[name] = value);
    assistant.set_options(&id, &serde_json::from_value(options).map_err(malformed)?)?;
    Ok(Json(assistant.store.thread(&id)?.ok_or_else(no_such_thread)?))
}

pub async fn delete(State(services): State<Services>, Valid(Path(id)): Named) -> Reply<StatusCode> {
    let id = ThreadId::named_or_new(Some(id))?;
    let deleted = blocking(move || services.assistant.delete_thread(&id)).await?;
    deleted.then_some(StatusCode::NO_CONTENT).ok_or_else(no_such_thread)
}

fn no_such_thread() -> Failure {
    Failure::new(Code::NotFound, "There is no such thread; `lantern threads` lists them.")
}
