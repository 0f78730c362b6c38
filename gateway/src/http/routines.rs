//! Timers, alarms, reminders, routines and the heartbeat.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::NoContent;
use lantern_core::blocking;
use lantern_core::routines::{Heartbeat, HeartbeatChange, Preset, Routine, Run, Wish};
use schemars::JsonSchema;
use serde::Serialize;

use super::error::Reply;
use super::extract::{Body, Id, Named, Paged, Sliced, Valid};
use crate::Services;

#[derive(Serialize, JsonSchema)]
pub struct Added {
    #[serde(flatten)]
    routine: Routine,
    /// It, said back.
    text: String,
}

pub async fn list(
    State(Services { assistant, .. }): State<Services>,
    Valid(slice): Sliced,
) -> Reply<Json<Vec<Routine>>> {
    slice.of(blocking(move || assistant.routines(None)).await?)
}

pub async fn add(
    State(Services { assistant, .. }): State<Services>,
    Body(wish): Body<Wish>,
) -> Reply<(StatusCode, Json<Added>)> {
    let (routine, text) = blocking(move || assistant.add_routine(wish)).await?;
    Ok((StatusCode::CREATED, Json(Added { routine, text })))
}

pub async fn show(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
) -> Reply<Json<Routine>> {
    Ok(Json(services.assistant.routine(&id)?))
}

pub async fn edit(
    State(Services { assistant, .. }): State<Services>,
    Valid(Path(Id { id })): Named,
    Body(wish): Body<Wish>,
) -> Reply<Json<Routine>> {
    Ok(Json(blocking(move || assistant.edit_routine(&id, wish)).await?))
}

pub async fn remove(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
) -> Reply<NoContent> {
    services.assistant.remove_routine(&id)?;
    Ok(NoContent)
}

pub async fn run(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
) -> Reply<Json<Run>> {
    services.load_embedder_if_here().await;
    Ok(Json(services.assistant.run_now(&id, true).await?))
}

pub async fn runs(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
    Valid(page): Paged,
) -> Reply<Json<Vec<Run>>> {
    Ok(Json(services.assistant.runs(Some(&id), page.before, page.limit()?)?))
}

pub async fn all_runs(
    State(services): State<Services>,
    Valid(page): Paged,
) -> Reply<Json<Vec<Run>>> {
    Ok(Json(services.assistant.runs(None, page.before, page.limit()?)?))
}

pub async fn presets(State(services): State<Services>) -> Json<Vec<Preset>> {
    Json(services.assistant.presets())
}

pub async fn heartbeat(State(services): State<Services>) -> Reply<Json<Heartbeat>> {
    Ok(Json(services.assistant.heartbeat()?))
}

pub async fn set_heartbeat(
    State(services): State<Services>,
    Body(change): Body<HeartbeatChange>,
) -> Reply<Json<Heartbeat>> {
    Ok(Json(services.assistant.change_heartbeat(change)?))
}

pub async fn fire_heartbeat(State(services): State<Services>) -> Reply<Json<Run>> {
    Ok(Json(services.assistant.fire_heartbeat().await?))
}
