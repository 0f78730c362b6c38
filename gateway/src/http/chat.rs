//! Typed turns.

use axum::extract::State;
use axum::{Extension, Json};
use futures_util::{Stream, StreamExt, TryStreamExt};
use lantern_core::understanding::understand;
use lantern_core::{Event, Request, Style};
use lantern_protocol::{ChatEvent, ChatReply, ChatRequest, Problem};

use super::error::Reply;
use super::extract::Body;
use super::guard::Access;
use super::streams::Events;
use crate::Services;

async fn begin(
    services: &Services,
    access: Access,
    ChatRequest { message, thread, tier, spoken, look, home }: ChatRequest,
    attended: bool,
) -> Reply<(String, impl Stream<Item = Result<Event, Problem>> + use<>)> {
    let thread = access.thread(thread)?;
    let (name, style) =
        (thread.as_str().into(), if spoken { Style::Spoken } else { Style::Written });
    services.home.ready().await;
    if !home
        && understand(&message, &services.assistant.setting())
            .is_none_or(|own| own.tool == "forget")
    {
        services.load_embedder_if_here().await;
    }
    Ok((
        name,
        services.assistant.converse(Request {
            tier,
            attended,
            wants_look: look,
            is_for_home: home,
            whence: access.whence(),
            scopes: access.scopes(),
            ..Request::new(thread, message, style)
        })?,
    ))
}

pub async fn whole(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Body(request): Body<ChatRequest>,
) -> Reply<Json<ChatReply>> {
    let (thread, events) = begin(&services, access, request, false).await?;
    let text = events.map_ok(Event::into_text);
    Ok(Json(ChatReply { reply: text.try_collect().await?, thread }))
}

pub async fn look(
    services: State<Services>,
    access: Extension<Access>,
    Body(request): Body<ChatRequest>,
) -> Reply<Json<ChatReply>> {
    whole(services, access, Body(ChatRequest { look: true, ..request })).await
}

pub async fn stream(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Body(request): Body<ChatRequest>,
) -> Reply<Events<ChatEvent>> {
    let (thread, pieces) = begin(&services, access, request, true).await?;
    let events = async_stream::stream! {
        let mut reply = String::new();
        for await piece in pieces {
            match piece {
                Ok(Event::Approval(approval)) => yield ChatEvent::Approval(approval),
                Ok(Event::Tool(report)) => yield ChatEvent::Tool(report),
                Ok(Event::Choices(_)) => {}
                Ok(Event::Text(text)) => {
                    reply.push_str(&text);
                    yield ChatEvent::Reply { text };
                }
                Err(problem) => {
                    yield ChatEvent::Error(problem);
                    return;
                }
            }
        }
        yield ChatEvent::Done(ChatReply { reply, thread });
    };
    Ok(Events(events.map(Ok).boxed()))
}
