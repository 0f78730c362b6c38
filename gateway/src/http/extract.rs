//! Reads requests, refusing a bad one with the same JSON as any other error.

use std::fmt::Display;

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use lantern_protocol::Code;
use lantern_protocol::limits::{JSON_BYTES, PAGE};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::error::{Failure, Reply};

pub struct Raw(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for Raw {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let bytes =
            Bytes::from_request(request, state).await.map_err(|error| match error.status() {
                StatusCode::PAYLOAD_TOO_LARGE => Failure::new(
                    Code::TooLarge,
                    format!("The body is over {} MiB; send less at once.", JSON_BYTES >> 20),
                ),
                _ => malformed(error),
            })?;
        Ok(Self(bytes))
    }
}

impl OperationInput for Raw {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Bytes::operation_input(context, operation);
    }
}

/// JSON, whatever the content type says: `curl -d` calls it a form. No body is an empty object.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let Raw(bytes) = Raw::from_request(request, state).await?;
        serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes })
            .map(Self)
            .map_err(malformed)
    }
}

/// One of axum's own extractors.
pub struct Valid<T>(pub T);

impl<S: Send + Sync, T: FromRequestParts<S, Rejection: Display>> FromRequestParts<S> for Valid<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        T::from_request_parts(parts, state).await.map(Self).map_err(malformed)
    }
}

impl<T: JsonSchema> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::Json::<T>::operation_input(context, operation);
    }
}

impl<T: OperationInput> OperationInput for Valid<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        T::operation_input(context, operation);
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Id {
    pub id: String,
}

pub type Named = Valid<Path<Id>>;
pub type Paged = Valid<Query<Page>>;
pub type Sliced = Valid<Query<Slice>>;

/// Of a list that is newest first.
#[derive(Deserialize, JsonSchema)]
pub struct Page {
    /// 100 by default.
    #[schemars(range(min = 1, max = PAGE))]
    limit: Option<u32>,
    /// The `id` of the last row of the page before, or for threads its `last_turn`.
    pub before: Option<i64>,
}

/// Of a list that is given whole unless there is a `limit`.
#[derive(Deserialize, JsonSchema)]
pub struct Slice {
    #[schemars(range(min = 1, max = PAGE))]
    limit: Option<u32>,
    offset: Option<usize>,
}

impl Page {
    pub fn limit(&self) -> Reply<u32> {
        checked(self.limit.unwrap_or(100))
    }
}

impl Slice {
    pub fn of<T>(&self, rows: Vec<T>) -> Reply<axum::Json<Vec<T>>> {
        let limit = self.limit.map_or(Ok(u32::MAX), checked)? as usize;
        Ok(axum::Json(rows.into_iter().skip(self.offset.unwrap_or_default()).take(limit).collect()))
    }
}

fn checked(limit: u32) -> Reply<u32> {
    (1..=PAGE)
        .contains(&limit)
        .then_some(limit)
        .ok_or_else(|| malformed(format!("limit is from 1 to {PAGE}")))
}

pub fn malformed(cause: impl Display) -> Failure {
    let cause: String = cause.to_string().chars().take(200).collect();
    Failure::new(Code::BadRequest, format!("The request is not valid ({cause}); see docs/api.md."))
}
