//! The routes.

mod attention;
mod chat;
mod error;
mod extract;
mod guard;
mod memory;
mod oversight;
mod routines;
mod sound;
mod threads;
mod wake;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use error::{Failure, Reply};
use lantern_identity::Token;
use lantern_protocol::limits::{JSON_BYTES, SOCKETS};
use lantern_protocol::{Code, Problem};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::Services;

pub fn router(services: Services, token: Token) -> Router {
    let unknown = async || Failure::new(Code::NotFound, "There is no such route; see docs/api.md.");
    let wrong_method = async || {
        let message = "This route does not take that method; see docs/api.md.";
        (StatusCode::METHOD_NOT_ALLOWED, Json(Problem::new(Code::BadRequest, message)))
    };
    Router::new()
        .route("/health", get(health))
        .route("/chat", post(chat::whole))
        .route("/chat/stream", post(chat::stream))
        .route("/threads", get(threads::list))
        .route("/threads/{id}", get(threads::show).patch(threads::set).delete(threads::delete))
        .route("/memory", get(memory::turns).delete(memory::forget_all))
        .route("/memory/search", get(memory::search))
        .route("/memory/status", get(memory::status))
        .route("/memory/reindex", post(memory::rebuild))
        .route("/memory/forget", post(memory::forget))
        .route("/memory/sharing", get(memory::sharing).post(memory::share))
        .route("/approvals", get(oversight::approvals))
        .route("/approvals/{id}", post(oversight::answer))
        .route("/usage", get(oversight::usage))
        .route("/routines", get(routines::list).post(routines::add))
        .route("/routines/{id}", get(routines::show).patch(routines::edit).delete(routines::remove))
        .route("/routines/{id}/run", post(routines::run))
        .route("/routines/{id}/runs", get(routines::runs))
        .route("/runs", get(routines::all_runs))
        .route("/presets", get(routines::presets))
        .route("/heartbeat", get(routines::heartbeat).patch(routines::set_heartbeat))
        .route("/heartbeat/run", post(routines::fire_heartbeat))
        .route("/presence", get(attention::presence).post(attention::set_presence))
        .route("/listen", post(attention::listen))
        .route("/inbox", get(attention::inbox).delete(attention::clear_inbox))
        .route("/notifications", get(attention::notifications))
        .route("/wake", get(wake::show).post(wake::set))
        .route("/wake/test", post(wake::test))
        .route("/wake/voiceprint", post(wake::enroll).delete(wake::forget))
        .route("/transcribe", post(sound::transcribe))
        .route("/say", post(sound::say))
        .route("/ws/audio", get(sound::socket).layer(Extension(Arc::new(Semaphore::new(SOCKETS)))))
        .fallback(unknown)
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::max(JSON_BYTES))
        .layer(middleware::from_fn_with_state(token, guard::admit))
        .with_state(services)
}

async fn health(State(services): State<Services>) -> Reply<Json<Value>> {
    if !services.speech.is_loaded() {
        return Err(Failure::still_loading());
    }
    Ok(Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") })))
}
