//! Reading and forgetting what was seen, and answering what was suggested.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::NoContent;
use lantern_core::activity::{Seen, Span, Standing, Suggestion, SuggestionId, Total};
use lantern_core::blocking;
use lantern_core::routines::Wish;
use lantern_core::understanding::Period;
use lantern_protocol::limits::{HITS, QUERY_CHARS};
use lantern_protocol::{Problem, Verdict};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::Reply;
use super::extract::{Body, Paged, Sliced, Valid, malformed};
use crate::Services;

#[derive(Deserialize, JsonSchema)]
pub struct Within {
    /// In words or as a date. Today by default.
    period: Option<String>,
    /// An app or a site.
    place: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    q: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stretch {
    period: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Number {
    id: SuggestionId,
}

fn period(services: &Services, words: &str) -> Result<Period, Problem> {
    Period::read(words, &services.assistant.clock.now())
}

pub async fn spans(State(services): State<Services>, Valid(page): Paged) -> Reply<Json<Vec<Span>>> {
    Ok(Json(services.assistant.spans(page.before, page.limit()?)?))
}

pub async fn totals(
    State(services): State<Services>,
    Valid(Query(within)): Valid<Query<Within>>,
) -> Reply<Json<Vec<Total>>> {
    let period = period(&services, within.period.as_deref().unwrap_or("today"))?;
    Ok(Json(blocking(move || services.assistant.totals(&period, within.place.as_deref())).await?))
}

pub async fn search(
    State(services): State<Services>,
    Valid(Query(Search { q })): Valid<Query<Search>>,
) -> Reply<Json<Vec<Seen>>> {
    if q.trim().is_empty() || q.chars().count() > QUERY_CHARS {
        return Err(malformed(format!("a query is 1 to {QUERY_CHARS} characters")));
    }
    Ok(Json(blocking(move || services.assistant.seen_about(&q, None, HITS)).await?))
}

pub async fn forget(
    State(services): State<Services>,
    Body(stretch): Body<Stretch>,
) -> Reply<NoContent> {
    let period = period(&services, &stretch.period)?;
    Ok(blocking(move || services.assistant.forget_activity(&period)).await.map(|()| NoContent)?)
}

pub async fn suggestions(
    State(services): State<Services>,
    Valid(slice): Sliced,
) -> Reply<Json<Vec<Suggestion>>> {
    slice.of(services.assistant.suggestions()?)
}

/// A yes gives a draft, which `POST /routines` would keep.
pub async fn answer(
    State(Services { assistant, .. }): State<Services>,
    Valid(Path(Number { id })): Valid<Path<Number>>,
    Body(Verdict { approve }): Body<Verdict>,
) -> Reply<Json<Option<Wish>>> {
    let suggestion = assistant
        .set_standing(id, if approve { Standing::Accepted } else { Standing::Dismissed })?;
    Ok(Json(approve.then(|| suggestion.pattern.reminder(assistant.clock.now().time_zone()))))
}
