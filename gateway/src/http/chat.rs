//! Typed turns.

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use futures_util::{Stream, TryStreamExt};
use lantern_core::understanding::understand;
use lantern_core::{Event, Request, Style, ThreadId};
use lantern_protocol::{ChatEvent, ChatReply, ChatRequest, Problem};

use super::error::Reply;
use super::extract::Body;
use crate::Services;

async fn begin(
    services: &Services,
    ChatRequest { message, thread, tier, spoken }: ChatRequest,
    attended: bool,
) -> Reply<(String, impl Stream<Item = Result<Event, Problem>> + use<>)> {
    let thread = ThreadId::named_or_new(thread)?;
    let (name, style) =
        (thread.as_str().into(), if spoken { Style::Spoken } else { Style::Written });
    if understand(&message, &services.assistant.setting()).is_none_or(|own| own.tool == "forget") {
        services.load_embedder_if_here().await;
    }
    Ok((
        name,
        services.assistant.converse(Request {
            tier,
            attended,
            ..Request::new(thread, message, style)
        })?,
    ))
}

pub async fn whole(
    State(services): State<Services>,
    Body(request): Body<ChatRequest>,
) -> Reply<Json<ChatReply>> {
    let (thread, events) = begin(&services, request, false).await?;
    let text = events.map_ok(Event::into_text);
    Ok(Json(ChatReply { reply: text.try_collect().await?, thread }))
}

pub async fn stream(
    State(services): State<Services>,
    Body(request): Body<ChatRequest>,
) -> Reply<impl IntoResponse> {
    let (thread, pieces) = begin(&services, request, true).await?;
    let frame = |event: ChatEvent| sse::Event::default().json_data(event);
    let events = async_stream::stream! {
        let mut reply = String::new();
        for await piece in pieces {
            match piece {
                Ok(Event::Approval(approval)) => yield frame(ChatEvent::Approval(approval)),
                Ok(Event::Tool(report)) => yield frame(ChatEvent::Tool(report)),
                Ok(Event::Choices(_)) => {}
                Ok(Event::Text(text)) => {
                    reply.push_str(&text);
                    yield frame(ChatEvent::Reply { text });
                }
                Err(problem) => {
                    yield frame(ChatEvent::Error(problem));
                    return;
                }
            }
        }
        yield frame(ChatEvent::Done(ChatReply { reply, thread }));
    };
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}
