//! The HTTP server: its routes behind its guard, and the document that describes them.

mod activity;
mod attention;
mod browser;
mod chat;
mod error;
mod extract;
mod files;
mod guard;
mod home;
mod identity;
mod memory;
mod observer;
mod openai;
mod oversight;
mod privacy;
mod routes;
mod routines;
mod settings;
mod sign_in;
mod sockets;
mod sound;
mod streams;
mod threads;
mod wake;
mod window;

use std::sync::Arc;

use aide::openapi::{OpenApi, SecurityScheme};
use aide::transform::TransformOpenApi;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::{Extension, Json, Router, middleware};
use error::{Failure, Reply};
use guard::Guard;
use lantern_identity::Token;
use lantern_protocol::limits::{IDLE, JSON_BYTES};
use lantern_protocol::{ClientEvent, Code, Problem, ServerEvent};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::Services;
use crate::hub::Hub;

pub fn router(services: Services, hub: Arc<Hub>, token: Token) -> Router {
    let unknown =
        async || Failure::new(Code::NotFound, "There is no such route; see /openapi.json.");
    let wrong_method = async || {
        let message = "This route does not take that method; see /openapi.json.";
        (StatusCode::METHOD_NOT_ALLOWED, Json(Problem::new(Code::BadRequest, message)))
    };
    let mut document = OpenApi::default();
    routes::all(&services)
        .finish_api_with(&mut document, describe)
        .fallback(unknown)
        .method_not_allowed_fallback(wrong_method)
        .layer((
            middleware::from_fn(browser::protect),
            middleware::from_fn_with_state(Guard::new(hub.clone(), token), guard::admit),
            Extension(Arc::new(document)),
            Extension(hub),
            DefaultBodyLimit::max(JSON_BYTES),
            RequestBodyTimeoutLayer::new(IDLE),
        ))
        .with_state(services)
}

fn describe(api: TransformOpenApi) -> TransformOpenApi {
    // No route names the frames of the audio socket, but a client needs their schemas.
    aide::generate::in_context(|context| {
        context.schema.subschema_for::<(ClientEvent, ServerEvent)>()
    });
    let token = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: Some(
            "The owner's token, or that of a device with the scope that the route names.".into(),
        ),
        extensions: Default::default(),
    };
    api.title("Lantern")
        .version(env!("CARGO_PKG_VERSION"))
        .security_scheme(routes::SCHEME, token)
        .default_response_with::<Json<Problem>, _>(|response| response.description("An error"))
}

async fn document(Extension(document): Extension<Arc<OpenApi>>) -> Json<Value> {
    Json(json!(*document))
}

#[derive(Serialize, JsonSchema)]
struct Health {
    status: &'static str,
    version: &'static str,
}

async fn health(State(services): State<Services>) -> Reply<Json<Health>> {
    if !services.speech.is_loaded() {
        return Err(Failure::still_loading());
    }
    Ok(Json(Health { status: "ok", version: env!("CARGO_PKG_VERSION") }))
}
