//! Cards, pairing and paired devices.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::Path;
use axum::response::NoContent;
use axum::{Extension, Json};
use lantern_core::{Clock, blocking};
use lantern_identity::{Devices, tls};
use lantern_net::Url;
use lantern_protocol::{Card, Device, Grant, Invitation, PairRequest, Paired};
use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::error::Reply;
use super::extract::{Body, Id, Named, Sliced, Valid};
use crate::hub::Hub;
use crate::listener::Peer;

type TheHub = Extension<Arc<Hub>>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    nonce: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Signpost {
    name: String,
    version: &'static str,
    fingerprint: String,
    addresses: Vec<String>,
    /// The root of its TLS certificate, as PEM.
    certificate: String,
}

pub async fn signpost(Extension(hub): TheHub) -> Reply<Json<Signpost>> {
    Ok(Json(Signpost {
        name: hub.settings.network.name.clone(),
        version: env!("CARGO_PKG_VERSION"),
        fingerprint: hub.fingerprint(),
        addresses: hub.addresses(),
        certificate: tls::root_pem(&*hub.signer)?,
    }))
}

pub async fn show(Extension(hub): TheHub) -> Reply<Json<Card>> {
    Ok(Json(hub.card(None)?))
}

pub async fn attest(
    Extension(hub): TheHub,
    Body(Challenge { nonce }): Body<Challenge>,
) -> Reply<Json<Card>> {
    Ok(Json(hub.card(nonce)?))
}

pub async fn invite(Extension(hub): TheHub, Body(grant): Body<Grant>) -> Reply<Json<Invitation>> {
    let (fingerprint, addresses) = (hub.fingerprint(), hub.addresses());
    let code = hub.devices.invite(grant, &fingerprint, Instant::now())?.to_string();
    let facts = addresses
        .first()
        .map(|own| ("hub", own))
        .into_iter()
        .chain([("code", &code), ("key", &fingerprint)]);
    let link =
        Url::parse_with_params("lantern://pair", facts).expect("the address is valid").into();
    Ok(Json(Invitation {
        code,
        expires_in_seconds: Devices::CODE_LIFE.as_secs(),
        fingerprint,
        addresses,
        link,
    }))
}

pub async fn pair(
    Extension(hub): TheHub,
    Extension(peer): Extension<Peer>,
    Body(request): Body<PairRequest>,
) -> Reply<Json<Paired>> {
    let (fingerprint, now) = (hub.fingerprint(), (Instant::now(), hub.clock.now().timestamp()));
    let (device, token) = blocking(move || hub.devices.pair(request, peer.address, now)).await?;
    tracing::info!("Device {} is paired", device.id);
    Ok(Json(Paired { device, token: token.secret().expose_secret().into(), fingerprint }))
}

pub async fn devices(Extension(hub): TheHub, Valid(slice): Sliced) -> Reply<Json<Vec<Device>>> {
    slice.of(hub.devices.list())
}

pub async fn revoke(Extension(hub): TheHub, Valid(Path(Id { id })): Named) -> Reply<NoContent> {
    blocking(move || hub.devices.revoke(&id)).await?;
    Ok(NoContent)
}
