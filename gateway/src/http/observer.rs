//! What the orb's observer sends. Only this machine's own desktop is watched.

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::NoContent;
use lantern_core::activity::Still;
use lantern_core::{Assistant, blocking};
use lantern_protocol::{Code, Observation, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::{Failure, Reply};
use super::extract::{Body, Id, Named, Raw, Valid};
use super::guard::Access;
use crate::Services;

#[derive(Deserialize, JsonSchema)]
pub struct Refusal {
    /// Why there is no picture.
    refusal: Option<String>,
}

async fn take(
    services: Services,
    access: Access,
    work: impl FnOnce(&Assistant) -> Result<(), Problem> + Send + 'static,
) -> Reply<NoContent> {
    if !matches!(access, Access::Owner) {
        return Err(Failure::new(
            Code::Forbidden,
            "A paired device's desktop is not watched; use the orb on the hub.",
        ));
    }
    Ok(blocking(move || work(&services.assistant)).await.map(|()| NoContent)?)
}

pub async fn observe(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Body(observation): Body<Observation>,
) -> Reply<NoContent> {
    take(services, access, |assistant| assistant.observe(observation)).await
}

pub async fn still(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Raw(jpeg): Raw,
) -> Reply<NoContent> {
    take(services, access, |assistant| assistant.keep_still(Still::of_jpeg(jpeg.into())?)).await
}

pub async fn picture(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Valid(Path(Id { id })): Named,
    Valid(Query(Refusal { refusal })): Valid<Query<Refusal>>,
    Raw(jpeg): Raw,
) -> Reply<NoContent> {
    take(services, access, move |assistant| {
        assistant.answer_look(&id, refusal.map_or(Ok(jpeg.into()), Err))
    })
    .await
}
