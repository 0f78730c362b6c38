//! Searching and forgetting.

use axum::Json;
use axum::extract::{Query, State};
use axum::response::NoContent;
use lantern_core::store::Turn;
use lantern_core::{blocking, memory};
use lantern_protocol::limits::{HITS, QUERY_CHARS};
use lantern_protocol::{ForgetReply, ForgetRequest, Hit, MemoryStatus};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::Reply;
use super::extract::{Body, Paged, Valid, malformed};
use crate::Services;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    q: String,
    k: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Everything {
    keep_notes: bool,
}

pub async fn turns(State(services): State<Services>, Valid(page): Paged) -> Reply<Json<Vec<Turn>>> {
    Ok(Json(services.assistant.store.turns(None, page.before, page.limit()?)?))
}

async fn settled(services: &Services) -> Reply<&memory::Memory> {
    services.load_embedder().await.ok();
    services.assistant.memory.settle().await?;
    Ok(&services.assistant.memory)
}

pub async fn search(
    State(services): State<Services>,
    Valid(Query(Search { q, k })): Valid<Query<Search>>,
) -> Reply<Json<Vec<Hit>>> {
    let hits = k.unwrap_or(10);
    if q.trim().is_empty() || q.chars().count() > QUERY_CHARS || !(1..=HITS).contains(&hits) {
        return Err(malformed(format!(
            "a query is 1 to {QUERY_CHARS} characters, and k is from 1 to {HITS}"
        )));
    }
    let found = settled(&services).await?.search(memory::Query::hits(&q, hits)).await?;
    Ok(Json(found.into_iter().map(|found| found.hit).collect()))
}

pub async fn status(State(services): State<Services>) -> Reply<Json<MemoryStatus>> {
    Ok(Json(settled(&services).await?.status().await?))
}

pub async fn rebuild(State(services): State<Services>) -> Reply<Json<MemoryStatus>> {
    let assistant = services.assistant.clone();
    blocking(move || assistant.reindex()).await?;
    status(State(services)).await
}

pub async fn forget(
    State(services): State<Services>,
    Body(request): Body<ForgetRequest>,
) -> Reply<Json<ForgetReply>> {
    Ok(Json(blocking(move || services.assistant.forget(&request)).await?))
}

pub async fn forget_all(
    State(services): State<Services>,
    Body(scope): Body<Everything>,
) -> Reply<NoContent> {
    blocking(move || services.assistant.forget_all(scope.keep_notes)).await?;
    Ok(NoContent)
}
