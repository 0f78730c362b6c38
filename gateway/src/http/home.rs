//! The home: what is there, what changes, and its buttons.

use axum::extract::State;
use axum::response::NoContent;
use axum::{Extension, Json};
use futures_util::{StreamExt, TryStreamExt};
use lantern_core::house::Verb;
use lantern_core::{Event, Request, Style, blocking};
use lantern_protocol::ChatReply;
use lantern_protocol::house::{Change, Listing};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::error::Reply;
use super::extract::Body;
use super::guard::Access;
use super::streams::Events;
use crate::Services;

const BUTTONS: &str = "home";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Press {
    /// A device's.
    id: String,
    action: Verb,
    value: Option<f64>,
    to: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    #[schemars(with = "String")]
    pin: SecretString,
}

pub async fn list(State(services): State<Services>) -> Reply<Json<Listing>> {
    services.home.ready().await;
    Ok(Json(blocking(move || Ok(services.assistant.house_listing())).await?))
}

pub async fn events(State(services): State<Services>) -> Events<Change> {
    let mut changes = services.assistant.house.changes();
    Events(
        async_stream::stream! {
            yield Ok(Change::Resync);
            loop {
                yield Ok(changes.recv().await.unwrap_or(Change::Resync));
            }
        }
        .boxed(),
    )
}

/// It is a turn like any other, so it is on record and asks when it must.
pub async fn press(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Body(press): Body<Press>,
) -> Reply<Json<ChatReply>> {
    services.home.ready().await;
    let (said, order) = services.assistant.button(press.id, press.action, press.value, press.to)?;
    let thread = access.thread(Some(BUTTONS.into()))?;
    let request = Request {
        order: Some(order),
        is_for_home: true,
        scopes: access.scopes(),
        whence: access.whence(),
        ..Request::new(thread.clone(), said, Style::Written)
    };
    let reply =
        services.assistant.converse(request)?.map_ok(Event::into_text).try_collect().await?;
    Ok(Json(ChatReply { reply, thread: thread.as_str().into() }))
}

pub async fn reconnect(State(services): State<Services>) -> Reply<Json<Listing>> {
    services.home.reconnect().await?;
    list(State(services)).await
}

pub async fn set_pin(
    State(services): State<Services>,
    Body(Pin { pin }): Body<Pin>,
) -> Reply<NoContent> {
    Ok(blocking(move || services.assistant.set_pin(Some(pin.expose_secret().trim())))
        .await
        .map(|()| NoContent)?)
}

pub async fn remove_pin(State(services): State<Services>) -> Reply<NoContent> {
    Ok(blocking(move || services.assistant.set_pin(None)).await.map(|()| NoContent)?)
}
