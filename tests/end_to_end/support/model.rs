//! A scripted language model that speaks both dialects and keeps what it was asked.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

pub const USUAL_REPLY: &str = "The weather is lovely today.";

#[derive(Clone)]
pub enum Answer {
    Text(&'static str),
    /// Writes this and then nothing more, with the connection left open.
    Stall(&'static str),
    /// Writes this and closes the connection.
    Break(&'static str),
    Status(u16, Value),
    /// Thinks, and calls a tool with its arguments in two pieces.
    Call(&'static str, Value),
    /// A content type, and exactly these bytes.
    Raw(&'static str, &'static str),
}

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Request {
    /// The text of each, without what Lantern adds to the last.
    pub fn messages(&self) -> Vec<&str> {
        let messages =
            self.body["messages"].as_array().unwrap().iter().filter(|m| m["role"] != "system");
        let texts =
            messages.filter_map(|m| m["content"].as_str().or(m["content"][0]["text"].as_str()));
        texts.filter_map(|text| text.split("\n\n<context>").next()).collect()
    }

    pub fn holds(&self, text: &str) -> bool {
        self.body.to_string().contains(text)
    }
}

#[derive(Default)]
struct Script {
    answers: Mutex<VecDeque<Answer>>,
    standing: Mutex<Vec<(&'static str, Answer)>>,
    requests: Mutex<Vec<Request>>,
    /// Each open response holds a copy.
    open: Arc<()>,
}

pub struct Model {
    pub url: String,
    script: Arc<Script>,
}

impl Model {
    /// Gives these answers in order, and the usual reply after them.
    pub async fn start(answers: impl IntoIterator<Item = Answer>) -> Self {
        let script = Arc::new(Script {
            answers: Mutex::new(answers.into_iter().collect()),
            ..Script::default()
        });
        let router = axum::Router::new().fallback(answer).with_state(script.clone());
        Self { url: super::serve(router).await + "/v1", script }
    }

    pub fn then(&self, answers: impl IntoIterator<Item = Answer>) {
        self.script.answers.lock().unwrap().extend(answers);
    }

    /// For every message that holds the word, since a spoken one may be asked about more than once.
    pub fn answer_to(&self, word: &'static str, answer: Answer) {
        self.script.standing.lock().unwrap().push((word, answer));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.script.requests.lock().unwrap().clone()
    }

    pub fn last(&self) -> Request {
        self.requests().pop().unwrap()
    }

    pub fn is_answering(&self) -> bool {
        Arc::strong_count(&self.script.open) > 1
    }
}

async fn answer(
    State(script): State<Arc<Script>>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let anthropic = uri.path().ends_with("/messages");
    let open = script.open.clone();
    let request = Request { path: uri.path().into(), headers, body };
    let is_asked = |(word, _): &(&str, Answer)| request.messages().last().unwrap().contains(word);
    let standing =
        script.standing.lock().unwrap().clone().into_iter().find(is_asked).map(|own| own.1);
    script.requests.lock().unwrap().push(request);
    let answer = standing
        .or_else(|| script.answers.lock().unwrap().pop_front())
        .unwrap_or(Answer::Text(USUAL_REPLY));
    let event = |data: Value| match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    };
    let (text, ending) = match answer {
        Answer::Status(status, body) => {
            return (StatusCode::from_u16(status).unwrap(), Json(body)).into_response();
        }
        Answer::Raw(kind, bytes) => return ([("content-type", kind)], bytes).into_response(),
        Answer::Call(name, arguments) => {
            let events: String =
                call_events(anthropic, name, &arguments).into_iter().map(event).collect();
            return ([("content-type", "text/event-stream")], events).into_response();
        }
        Answer::Stall(text) => (text, stream::pending().boxed()),
        Answer::Break(text) => (text, stream::empty().boxed()),
        Answer::Text(text) if anthropic => {
            (text, stream::iter([event(json!({ "type": "message_stop" }))]).boxed())
        }
        Answer::Text(text) => (text, stream::iter(["data: [DONE]\n\n".into()]).boxed()),
    };
    let words = text.split_inclusive(' ').map(move |word| match anthropic {
        true => event(json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": word } })),
        false => event(json!({ "choices": [{ "index": 0, "delta": { "content": word }, "finish_reason": null }] })),
    });
    let events = stream::iter(words).chain(ending).map(move |event| {
        let _open = &open;
        Ok::<_, Infallible>(event)
    });
    ([("content-type", "text/event-stream")], Body::from_stream(events)).into_response()
}

fn call_events(anthropic: bool, name: &str, arguments: &Value) -> Vec<Value> {
    let arguments = arguments.to_string();
    let (head, tail) = arguments.split_at(3);
    if anthropic {
        let start = |index, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
        let delta =
            |index, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
        let usage =
            json!({ "input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1 });
        return vec![
            json!({ "type": "message_start", "message": { "usage": usage } }),
            start(0, json!({ "type": "thinking", "thinking": "" })),
            delta(0, json!({ "type": "thinking_delta", "thinking": "Hm." })),
            delta(0, json!({ "type": "signature_delta", "signature": "signed" })),
            start(
                1,
                json!({ "type": "tool_use", "id": "toolu_0123456789", "name": name, "input": {} }),
            ),
            delta(1, json!({ "type": "input_json_delta", "partial_json": head })),
            delta(1, json!({ "type": "input_json_delta", "partial_json": tail })),
            json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "output_tokens": 7 } }),
            json!({ "type": "message_stop" }),
        ];
    }
    let piece = |call| json!({ "choices": [{ "delta": { "tool_calls": [call] } }] });
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": { "cached_tokens": 90 } });
    vec![
        piece(
            json!({ "index": 0, "id": "call_0123456789", "function": { "name": name, "arguments": head } }),
        ),
        piece(json!({ "index": 0, "function": { "arguments": tail } })),
        json!({ "choices": [{ "delta": {}, "finish_reason": "tool_calls" }] }),
        json!({ "choices": [], "usage": usage }),
    ]
}
