//! The pages of the full window, and what only they ask for. None of it is in the OpenAPI document.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{Html, IntoResponse, NoContent, Response};
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use futures_util::StreamExt;
use lantern_core::blocking;
use lantern_dashboard::{Asked, Host, Window};
use lantern_identity::keys;
use lantern_protocol::limits::UPLOAD_BYTES;
use lantern_protocol::{Code, Device, Excerpt, Outbound, Problem};
use serde::Deserialize;

use super::error::{Failure, Reply};
use super::extract::{Body, Valid};
use super::files::At;
use super::guard::Access;
use super::streams::Events;
use crate::hub::Hub;
use crate::{Services, outbound};

/// Changes come in bursts, and each one makes every open page fetch itself.
const GATHERING: Duration = Duration::from_millis(100);
const BETWEEN: Duration = Duration::from_millis(300);
/// Times in words go stale with no change at all.
const AT_LEAST: Duration = Duration::from_secs(30);

pub fn routes() -> Router<Services> {
    Router::new()
        .route(
            "/",
            get(|state, hub, access, asked| {
                page(state, hub, access, Valid(Path("home".into())), asked)
            }),
        )
        .route("/ui/{page}", get(page))
        .route("/ui/assets/{version}/{name}", get(asset))
        .route("/ui/changes", get(changes))
        .route("/ui/preview", post(preview).layer(DefaultBodyLimit::max(UPLOAD_BYTES)))
        .route("/ui/image", get(image))
        .route("/ui/stills/{id}", get(still))
        .route("/ui/folder", post(show_folder))
        .route("/ui/passages/{id}", delete(forget_passage))
        .route("/ui/links", get(links))
}

struct Gateway(Services, Arc<Hub>);

impl Host for Gateway {
    fn keys(&self) -> Result<BTreeMap<String, Option<String>>, Problem> {
        let kept = keys::list(&self.0.speech.config)?;
        let place =
            |service: &String| kept.get(service).map(|place| format!("{place:?}").to_lowercase());
        Ok(keys::services().map(|(service, _)| (service.clone(), place(&service))).collect())
    }

    fn devices(&self) -> Vec<Device> {
        self.1.devices.list()
    }

    fn outbound(&self, most: usize) -> Result<Vec<Outbound>, Problem> {
        outbound::read(&self.0.speech.config.paths, most)
    }

    fn fingerprint(&self) -> String {
        self.1.fingerprint()
    }

    fn addresses(&self) -> Vec<String> {
        self.1.addresses()
    }
}

async fn page(
    State(services): State<Services>,
    Extension(hub): Extension<Arc<Hub>>,
    Extension(access): Extension<Access>,
    Valid(Path(name)): Valid<Path<String>>,
    Valid(Query(asked)): Valid<Query<Asked>>,
) -> Reply<Html<String>> {
    let render = move || {
        let (host, is_here) = (Gateway(services.clone(), hub), access.require_owner().is_ok());
        Window::new(&services.assistant, &services.speech.config, &host, is_here)
            .page(&name, &asked)
    };
    Ok(Html(blocking(render).await?))
}

async fn preview(
    State(services): State<Services>,
    Body(note): Body<Excerpt>,
) -> Reply<Html<String>> {
    Ok(Html(blocking(move || Ok(lantern_dashboard::preview(&services.assistant, &note))).await?))
}

async fn links(
    State(services): State<Services>,
    Valid(Query(asked)): Valid<Query<Asked>>,
) -> Reply<Json<Vec<String>>> {
    let names = blocking(move || Ok(services.assistant.library().names())).await?;
    Ok(Json(
        names.matching(&asked.q, 8).into_iter().map(|path| names.link_to(path).into()).collect(),
    ))
}

async fn asset(Valid(Path((_, name))): Valid<Path<(String, String)>>) -> Reply<Response> {
    let (kind, text) = lantern_dashboard::asset(&name)
        .ok_or_else(|| Failure::new(Code::NotFound, "There is no such file."))?;
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "private, max-age=31536000, immutable")], text)
        .into_response())
}

/// A house is never still, so only its own page is told of it.
async fn changes(
    State(Services { assistant, changes, .. }): State<Services>,
    Valid(Query(asked)): Valid<Query<Asked>>,
) -> Events<()> {
    let mut house = assistant.house.changes();
    let (mut home, mut approvals, mut presence) =
        (changes.subscribe(), assistant.approvals.changes(), assistant.controls.presence());
    let ticks = async_stream::stream! {
        loop {
            yield Ok(());
            tokio::time::sleep(BETWEEN).await;
            tokio::select! {
                Ok(()) = home.changed() => {}
                _ = house.recv(), if asked.q == "/ui/house" => {}
                Ok(()) = approvals.changed() => {}
                Ok(()) = presence.changed() => {}
                () = tokio::time::sleep(AT_LEAST) => {}
            }
            tokio::time::sleep(GATHERING).await;
            home.mark_unchanged();
            house = house.resubscribe();
        }
    };
    Events(ticks.boxed())
}

async fn image(
    State(services): State<Services>,
    Valid(Query(At { path })): Valid<Query<At>>,
) -> Reply<Response> {
    let (kind, bytes) = blocking(move || services.assistant.library().image(&path)).await?;
    // An SVG that is opened by itself is a page.
    let policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'";
    Ok(([(CONTENT_TYPE, kind), (CONTENT_SECURITY_POLICY, policy)], bytes).into_response())
}

async fn still(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Valid(Path(millisecond)): Valid<Path<i64>>,
) -> Reply<Response> {
    access.require_owner()?;
    let bytes = tokio::fs::read(services.speech.config.paths.still(millisecond)).await;
    let bytes = bytes.map_err(|_| Failure::new(Code::NotFound, "That still is no longer kept."))?;
    Ok(([(CONTENT_TYPE, "image/jpeg")], bytes).into_response())
}

async fn show_folder(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
) -> Reply<NoContent> {
    access.require_owner()?;
    let home = &services.speech.config.paths.home;
    let failed = || {
        Failure::new(
            Code::NotFound,
            format!("No file manager could be opened; the folder is {}.", home.display()),
        )
    };
    lantern_process::show(home).await.then_some(NoContent).ok_or_else(failed)
}

#[derive(Deserialize)]
struct Seen {
    text: String,
}

async fn forget_passage(
    State(services): State<Services>,
    Valid(Path(id)): Valid<Path<i64>>,
    Body(Seen { text }): Body<Seen>,
) -> Reply<NoContent> {
    Ok(blocking(move || services.assistant.forget_chunk(id, &text)).await.map(|()| NoContent)?)
}
