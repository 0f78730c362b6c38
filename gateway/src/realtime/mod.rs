//! OpenAI's Realtime protocol, as a client of an ordinary session.

mod events;
mod requests;
mod response;

use std::collections::VecDeque;

use axum::extract::ws::Message;
use lantern_core::ThreadId;
use lantern_protocol::{ClientEvent, Problem, SampleRate, Scopes};
use response::Response;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::Services;
use crate::session::line::{Channels, Closed, Line, Socket};
use crate::session::{Session, text_frame};
use crate::speech::Recording;

pub const RATE: SampleRate = SampleRate::constant(24_000);

struct Translator {
    services: Services,
    thread: ThreadId,
    scopes: Scopes,
    to_session: VecDeque<Message>,
    to_client: Outbox,
    finds_turns: bool,
    is_text_only: bool,
    /// Samples that the client has sent.
    received: usize,
    /// The item for what the person is saying, and whether they still are.
    speech: Option<(String, bool)>,
    /// The options of a `response.create` that has to wait for the turn before it.
    asked: Option<Value>,
    /// Sound that waits for a commit, and words that wait for `response.create`.
    recording: Option<Recording>,
    pending: Vec<String>,
    response: Option<Response>,
    /// It may still be truncated.
    last_response: Option<Response>,
}

#[derive(Default)]
struct Outbox {
    frames: Vec<Message>,
    ids: u64,
    last_item: Option<Value>,
}

impl Outbox {
    fn id(&mut self, kind: &str) -> String {
        self.ids += 1;
        format!("{kind}_{}", self.ids)
    }

    fn push(&mut self, kind: &str, mut event: Value) {
        (event["type"], event["event_id"]) = (kind.into(), self.id("event").into());
        self.frames.push(text_frame(&event));
    }

    fn add_item(&mut self, item: &Value) {
        let previous = self.last_item.replace(item["id"].clone());
        self.push("conversation.item.added", json!({ "previous_item_id": previous, "item": item }));
    }

    fn error(&mut self, problem: Problem, cause: &Value) {
        self.push("error", json!({ "error": error(&problem, cause) }));
    }
}

/// `cause` is the ID of the client's event, or null.
fn error(Problem { code, message }: &Problem, cause: &Value) -> Value {
    let kind = if cause.is_null() { "server_error" } else { "invalid_request_error" };
    json!({ "type": kind, "code": code, "message": message, "event_id": cause })
}

fn message(id: &str, role: &str, status: &str, content: Value) -> Value {
    json!({ "id": id, "object": "realtime.item", "type": "message", "role": role, "status": status, "content": content })
}

pub fn last_words(problem: Problem) -> Message {
    text_frame(
        &json!({ "type": "error", "event_id": "event_last", "error": error(&problem, &Value::Null) }),
    )
}

pub async fn run(session: Session, client: &mut Socket) -> Result<(), Closed> {
    let ((to_session, input), (output, from_session)) =
        (mpsc::channel(1), mpsc::unbounded_channel());
    let translator = Translator {
        services: session.services.clone(),
        thread: session.terms.thread.clone(),
        scopes: session.terms.scopes.clone(),
        to_session: VecDeque::new(),
        to_client: Outbox::default(),
        finds_turns: true,
        is_text_only: false,
        received: 0,
        speech: None,
        asked: None,
        recording: None,
        pending: Vec::new(),
        response: None,
        last_response: None,
    };
    let mut channels = Channels(input, output);
    tokio::select! {
        biased;
        ended = session.run(&mut channels) => ended,
        ended = translator.run(client, to_session, from_session) => ended,
    }
}

impl Translator {
    async fn run(
        mut self,
        client: &mut Socket,
        to_session: mpsc::Sender<Message>,
        mut from_session: mpsc::UnboundedReceiver<Message>,
    ) -> Result<(), Closed> {
        self.describe("session.created");
        loop {
            for frame in std::mem::take(&mut self.to_client.frames) {
                client.send(frame).await?;
            }
            tokio::select! {
                biased;
                frame = from_session.recv() => self.relay(frame.ok_or(Closed(None))?),
                Ok(place) = to_session.reserve(), if !self.to_session.is_empty() => {
                    if let Some(frame) = self.to_session.pop_front() {
                        place.send(frame);
                    }
                }
                frame = client.next(), if self.to_session.is_empty() => self.receive(frame?).await,
            }
        }
    }

    fn tell_session(&mut self, event: ClientEvent) {
        self.to_session.push_back(text_frame(&event));
    }

    /// Ends the person's turn. The client is not read until the session has taken what follows, and
    /// so has said whether there was one.
    fn end_turn(&mut self) {
        self.tell_session(ClientEvent::Stop);
        self.to_session.extend(std::iter::repeat_n(Message::Pong(Default::default()), 2));
    }

    /// Only what is in effect, whatever was asked for.
    fn describe(&mut self, kind: &str) {
        let format = json!({ "type": "audio/pcm", "rate": RATE });
        let turns =
            json!({ "type": "server_vad", "create_response": true, "interrupt_response": true });
        let input = json!({ "format": format, "transcription": { "model": "lantern" }, "turn_detection": self.finds_turns.then_some(turns) });
        let session = json!({
            "type": "realtime", "object": "realtime.session", "id": self.thread.as_str(), "model": "lantern",
            "output_modalities": [if self.is_text_only { "text" } else { "audio" }], "tools": [],
            "audio": { "input": input, "output": { "format": format, "voice": "lantern" } },
        });
        self.to_client.push(kind, json!({ "session": session }));
    }
}
