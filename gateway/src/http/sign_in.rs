//! Exchanges a one-time link, or a pairing code, for a browser's cookie.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Form, Query};
use axum::http::HeaderMap;
use axum::http::header::{COOKIE, HOST, SET_COOKIE};
use axum::response::{IntoResponse, NoContent, Redirect, Response};
use axum::{Extension, Json};
use cookie::{Cookie, SameSite};
use lantern_core::{Clock, blocking};
use lantern_identity::{Browsers, Token};
use lantern_protocol::{Code, LinkRequest, PairRequest, SignInLink};
use secrecy::ExposeSecret;
use serde::Deserialize;

use super::error::{Failure, Reply};
use super::extract::{Body, Valid, malformed};
use super::guard::Access;
use crate::hub::Hub;
use crate::listener::Peer;

#[derive(Deserialize)]
pub struct Offered {
    #[serde(default)]
    code: String,
}

/// A browser shares a host's cookies among its ports, where other homes may be.
fn cookie_name(hub: &Hub) -> String {
    format!("lantern-{:.8}", hub.fingerprint())
}

pub fn access_by_cookie(hub: &Hub, headers: &HeaderMap, peer: Peer) -> Option<Access> {
    // A page on another port is of the same site, and its images send no Origin.
    if headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none") {
        return None;
    }
    let (name, cookies) =
        (cookie_name(hub), String::from_utf8_lossy(headers.get(COOKIE)?.as_bytes()));
    let cookie = Cookie::split_parse(cookies).flatten().find(|own| own.name() == name)?;
    let is_owners =
        !peer.is_on_lan && hub.browsers.knows(cookie.value(), hub.clock.now().timestamp());
    is_owners
        .then_some(Access::Owner)
        .or_else(|| hub.devices.holder_of(cookie.value()).map(Access::Device))
}

fn signed_in(hub: &Hub, peer: Peer, token: &Token, page: &str) -> Response {
    let cookie = Cookie::build((cookie_name(hub), token.secret().expose_secret()))
        .path("/")
        .http_only(true)
        .secure(peer.is_on_lan)
        .same_site(SameSite::Strict)
        .max_age(cookie::time::Duration::seconds(Browsers::STAY.as_secs()));
    ([(SET_COOKIE, cookie.to_string())], Redirect::to(page)).into_response()
}

pub async fn link(
    Extension(hub): Extension<Arc<Hub>>,
    Extension(access): Extension<Access>,
    headers: HeaderMap,
    Body(LinkRequest { page }): Body<LinkRequest>,
) -> Reply<Json<SignInLink>> {
    access.require_owner()?;
    let is_own = |page: &String| {
        page.starts_with("/ui/")
            && page.len() < 2_000
            && page.bytes().all(|own| own.is_ascii_graphic())
    };
    if !page.iter().all(is_own) {
        return Err(malformed("page is a path that begins with /ui/"));
    }
    let code = hub.browsers.invite(page.unwrap_or("/".into()), hub.clock.now().timestamp())?;
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    Ok(Json(SignInLink {
        url: format!("http://{host}/sign-in?code={}", code.secret().expose_secret()),
    }))
}

pub async fn by_link(
    Extension(hub): Extension<Arc<Hub>>,
    Extension(peer): Extension<Peer>,
    Valid(Query(Offered { code })): Valid<Query<Offered>>,
) -> Reply<Response> {
    if peer.is_on_lan {
        return Err(Failure::new(
            Code::Unauthorized,
            "A link works only on Lantern's own machine; use a pairing code.",
        ));
    }
    let (token, page) = hub.browsers.sign_in(&code, hub.clock.now().timestamp())?;
    Ok(signed_in(&hub, peer, &token, &page))
}

/// The browser becomes a paired device.
pub async fn by_pairing(
    Extension(hub): Extension<Arc<Hub>>,
    Extension(peer): Extension<Peer>,
    form: Result<Form<Offered>, axum::extract::rejection::FormRejection>,
) -> Reply<Response> {
    let request =
        PairRequest { code: form.map_err(malformed)?.0.code, name: Some("Browser".into()) };
    let (pairing, now) = (hub.clone(), (Instant::now(), hub.clock.now().timestamp()));
    let (_, token) = blocking(move || pairing.devices.pair(request, peer.address, now)).await?;
    Ok(signed_in(&hub, peer, &token, "/"))
}

pub async fn sign_all_out(Extension(hub): Extension<Arc<Hub>>) -> Reply<NoContent> {
    Ok(hub.browsers.sign_all_out().map(|()| NoContent)?)
}
