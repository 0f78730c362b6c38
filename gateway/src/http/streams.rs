//! The bodies that are not one JSON value, and how each is described.

use std::time::Duration;

use aide::generate::GenContext;
use aide::openapi::{self, Operation};
use aide::{OperationInput, OperationOutput};
use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_TYPE;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use lantern_protocol::{Problem, SampleRate, pcm};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::error::{Failure, Reply};
use super::extract::malformed;
use crate::Services;
use crate::speech::{Recording, usable_rate};

type Responses = Vec<(Option<openapi::StatusCode>, openapi::Response)>;

/// Server-sent events, each of which holds one as JSON.
pub struct Events<T>(pub BoxStream<'static, Result<T, Problem>>);

impl<T: Serialize + 'static> IntoResponse for Events<T> {
    fn into_response(self) -> Response {
        let events = self.0.map(|event| match event {
            Ok(data) => Event::default().json_data(data),
            Err(problem) => Event::default().event("error").json_data(problem),
        });
        Sse::new(events).keep_alive(KeepAlive::default()).into_response()
    }
}

impl<T: JsonSchema> OperationOutput for Events<T> {
    type Inner = T;

    fn inferred_responses(context: &mut GenContext, _: &mut Operation) -> Responses {
        let data = json!({ "type": "string", "contentMediaType": "application/json", "contentSchema": context.schema.subschema_for::<T>() });
        let content = json!({ "text/event-stream": { "schema": { "type": "object", "properties": { "data": data } } } });
        let response = serde_json::from_value(
            json!({ "description": "Server-sent events", "content": content }),
        );
        vec![(Some(openapi::StatusCode::Code(200)), response.expect("the description is valid"))]
    }
}

/// A request's body of 16-bit little-endian mono.
pub struct Pcm(Body);

impl Pcm {
    pub async fn record(
        self,
        services: &Services,
        rate: Option<SampleRate>,
        longest: Duration,
    ) -> Reply<Recording> {
        let rate = usable_rate(rate.unwrap_or(SampleRate::HEARING).hertz())?;
        let (mut body, mut recording) =
            (self.0.into_data_stream(), services.speech.recording(rate, longest).await?);
        while let Some(bytes) = body.try_next().await.map_err(malformed)? {
            recording.push(&bytes).await?;
        }
        Ok(recording)
    }
}

impl<S: Sync> FromRequest<S> for Pcm {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        Ok(Self(request.into_body()))
    }
}

impl OperationInput for Pcm {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Bytes::operation_input(context, operation);
    }
}

/// A content type, and the sound.
pub struct Sound(pub &'static str, pub Body);

impl Sound {
    /// A voice that cannot start is reported properly, before the response begins.
    pub async fn streamed(mut sound: BoxStream<'static, Result<Vec<f32>, Problem>>) -> Reply<Self> {
        let sound = stream::iter(sound.try_next().await?.map(Ok)).chain(sound);
        Ok(Self(
            "application/octet-stream",
            Body::from_stream(sound.map_ok(|stretch| pcm::encode(&stretch))),
        ))
    }
}

impl IntoResponse for Sound {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, self.0)], self.1).into_response()
    }
}

impl OperationOutput for Sound {
    type Inner = ();

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Responses {
        Bytes::inferred_responses(context, operation)
    }
}
