//! Changing `config.toml` and the keys. No route gives a key back.

use axum::extract::{Path, State};
use axum::response::NoContent;
use lantern_core::blocking;
use lantern_identity::keys;
use lantern_protocol::Code;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::runtime::Handle;

use super::error::{Failure, Reply};
use super::extract::{Body, Id, Named, Valid, malformed};
use crate::Services;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Key {
    #[schemars(with = "String")]
    key: SecretString,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manners {
    speaks_up: bool,
}

/// Only what the settings pages offer, which leaves out the programs that Lantern runs.
pub async fn change(
    State(services): State<Services>,
    Body(changes): Body<Map<String, Value>>,
) -> Reply<NoContent> {
    if let Some(name) =
        changes.keys().find(|name| !lantern_dashboard::is_offered(&services.assistant, name))
    {
        return Err(malformed(format!("{name} can be set only in config.toml")));
    }
    blocking(move || {
        let check = |config: &_| {
            Handle::current().block_on(services.check(config)).map_err(|error| error.to_string())
        };
        Ok(services.speech.config.change(&changes, check)?)
    })
    .await?;
    Ok(NoContent)
}

pub async fn set_key(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
    Body(Key { key }): Body<Key>,
) -> Reply<NoContent> {
    blocking(move || Ok(keys::set(&services.speech.config, keys::variable(&id)?, &key, false)?))
        .await?;
    Ok(NoContent)
}

pub async fn remove_key(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
) -> Reply<NoContent> {
    let was_kept =
        blocking(move || Ok(keys::remove(&services.speech.config, keys::variable(&id)?)?)).await?;
    was_kept
        .then_some(NoContent)
        .ok_or_else(|| Failure::new(Code::NotFound, "No such key is kept."))
}

pub async fn set_manners(
    State(services): State<Services>,
    Body(manners): Body<Manners>,
) -> Reply<NoContent> {
    Ok(services.assistant.set_speaks_up(manners.speaks_up).map(|()| NoContent)?)
}
