//! What may leave this machine, and what has.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Query, State};
use lantern_core::blocking;
use lantern_core::store::Matter;
use lantern_protocol::{Outbound, Verdict};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::Reply;
use super::extract::{Body, Sliced, Valid};
use crate::{Services, outbound};

/// Null for a destination that has not been asked about.
type Sharing = Json<BTreeMap<String, Option<bool>>>;

#[derive(Deserialize, JsonSchema)]
pub struct About {
    #[serde(default)]
    matter: Matter,
}

pub async fn sharing(
    State(Services { assistant, .. }): State<Services>,
    Valid(Query(About { matter })): Valid<Query<About>>,
) -> Reply<Sharing> {
    let unasked = assistant.destinations(matter).into_iter().map(|destination| (destination, None));
    let answered =
        assistant.store.consents(matter)?.into_iter().map(|(to, granted)| (to, Some(granted)));
    Ok(Json(unasked.chain(answered).collect()))
}

/// A yes is for the destinations that are configured now. A no is for all.
pub async fn share(
    services: State<Services>,
    about: Valid<Query<About>>,
    Body(Verdict { approve }): Body<Verdict>,
) -> Reply<Sharing> {
    let (assistant, matter) = (&services.assistant, about.0.matter);
    let earlier = assistant.store.consents(matter)?.into_keys().filter(|_| !approve);
    for destination in assistant.destinations(matter).into_iter().chain(earlier) {
        assistant.store.set_consent(matter, &destination, approve)?;
    }
    sharing(services, about).await
}

pub async fn log(
    State(services): State<Services>,
    Valid(slice): Sliced,
) -> Reply<Json<Vec<Outbound>>> {
    slice.of(blocking(move || outbound::read(&services.speech.config.paths, usize::MAX)).await?)
}
