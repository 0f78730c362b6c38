//! What the assistant asks to do, and what it has spent.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::NoContent;
use jiff::ToSpan;
use lantern_core::store::Spending;
use lantern_protocol::{Approval, Code, Verdict};

use super::error::{Failure, Reply};
use super::extract::{Body, Id, Named, Valid};
use crate::Services;

pub async fn approvals(State(services): State<Services>) -> Json<Vec<Approval>> {
    Json(services.assistant.approvals.list())
}

pub async fn answer(
    State(services): State<Services>,
    Valid(Path(Id { id })): Named,
    Body(Verdict { approve }): Body<Verdict>,
) -> Reply<NoContent> {
    let gone = || {
        Failure::new(
            Code::NotFound,
            "That question is no longer waiting; list the approvals again.",
        )
    };
    services.assistant.approvals.answer(&id, approve).then_some(NoContent).ok_or_else(gone)
}

pub async fn usage(
    State(Services { assistant, .. }): State<Services>,
) -> Reply<Json<Vec<Spending>>> {
    Ok(Json(
        assistant.store.spending_since(assistant.clock.now().date().saturating_sub(30.days()))?,
    ))
}
