//! Notes, memory files and the persona; the trash; and widgets.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::NoContent;
use lantern_core::blocking;
use lantern_core::library::{Discarded, Document, Library, Revision};
use lantern_protocol::{Excerpt, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::Reply;
use super::extract::{Body, Id, Named, Sliced, Valid};
use crate::Services;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct At {
    /// From the home, such as `kb/plans.md`.
    pub path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    from: String,
    to: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Saved {
    version: String,
}

async fn with<T: Send + 'static>(
    services: Services,
    work: impl FnOnce(Library) -> Result<T, Problem> + Send + 'static,
) -> Reply<T> {
    Ok(blocking(move || work(services.assistant.library())).await?)
}

pub async fn read(
    State(services): State<Services>,
    Valid(Query(At { path })): Valid<Query<At>>,
) -> Reply<Json<Document>> {
    with(services, move |library| library.read(&path)).await.map(Json)
}

pub async fn save(
    State(services): State<Services>,
    Body(revision): Body<Revision>,
) -> Reply<Json<Saved>> {
    Ok(Json(Saved { version: with(services, |library| library.save(revision)).await? }))
}

pub async fn rename(
    State(services): State<Services>,
    Body(Move { from, to }): Body<Move>,
) -> Reply<Json<At>> {
    Ok(Json(At { path: with(services, move |library| library.rename(&from, &to)).await? }))
}

pub async fn discard(
    State(services): State<Services>,
    Body(At { path }): Body<At>,
) -> Reply<NoContent> {
    with(services, move |library| library.discard(&path)).await.map(|()| NoContent)
}

pub async fn discard_draft(
    State(services): State<Services>,
    Body(draft): Body<Excerpt>,
) -> Reply<NoContent> {
    with(services, move |library| library.discard_draft(&draft.path, &draft.text))
        .await
        .map(|()| NoContent)
}

pub async fn trash(
    State(services): State<Services>,
    Valid(slice): Sliced,
) -> Reply<Json<Vec<Discarded>>> {
    slice.of(with(services, |library| Ok(library.trash())).await?)
}

pub async fn restore(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
) -> Reply<Json<At>> {
    Ok(Json(At { path: with(services, move |library| library.restore(&id)).await? }))
}

pub async fn empty_trash(State(services): State<Services>) -> Reply<NoContent> {
    with(services, |library| library.empty_trash()).await.map(|()| NoContent)
}

pub async fn remove_widget(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
) -> Reply<NoContent> {
    Ok(services.assistant.remove_widget(&id).map(|()| NoContent)?)
}
