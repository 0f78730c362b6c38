//! One reply, as a response with one item that has one part.

use base64::prelude::{BASE64_STANDARD, Engine};
use lantern_protocol::{Outcome, Problem};
use serde_json::{Value, json};

use super::{Outbox, RATE, error, message};

#[derive(Default)]
pub struct Response {
    id: String,
    pub item: String,
    is_text_only: bool,
    pub text: String,
    samples: usize,
    /// For each piece of the text, the sample and the byte at which it begins.
    pieces: Vec<(usize, usize)>,
    pub problem: Option<Problem>,
    pub is_cancelled: bool,
    /// Where the client says that it stopped playing.
    pub heard_ms: Option<u64>,
}

impl Response {
    pub fn open(is_text_only: bool, out: &mut Outbox) -> Self {
        let own =
            Self { id: out.id("resp"), item: out.id("item"), is_text_only, ..Self::default() };
        let item = message(&own.item, "assistant", "in_progress", json!([]));
        out.push("response.created", own.summary("in_progress", Value::Null, json!([])));
        own.push("output_item.added", "item", &item, out);
        out.add_item(&item);
        own.push("content_part.added", "part", own.part(""), out);
        own
    }

    pub fn add_text(&mut self, text: &str, out: &mut Outbox) {
        if !self.is_cancelled {
            self.push(&format!("{}.delta", self.words_are().0), "delta", text, out);
        }
        self.pieces.push((self.samples, self.text.len()));
        self.text += text;
    }

    pub fn add_sound(&mut self, sound: &[u8], out: &mut Outbox) {
        if !self.is_cancelled && !self.is_text_only {
            self.push("output_audio.delta", "delta", BASE64_STANDARD.encode(sound), out);
        }
        self.samples += sound.len() / 2;
    }

    pub fn close(&self, outcome: Outcome, is_spoken_over: bool, out: &mut Outbox) {
        let (status, details) = match (&self.problem, outcome) {
            (Some(problem), _) => {
                ("failed", json!({ "type": "failed", "error": error(problem, &Value::Null) }))
            }
            (None, Outcome::Interrupted) => {
                let reason = if is_spoken_over { "turn_detected" } else { "client_cancelled" };
                ("cancelled", json!({ "type": "cancelled", "reason": reason }))
            }
            _ => ("completed", Value::Null),
        };
        let (events, field) = self.words_are();
        if !self.is_text_only {
            self.push("output_audio.done", "content_index", 0, out);
        }
        self.push(&format!("{events}.done"), field, &self.text, out);
        self.push("content_part.done", "part", self.part(""), out);
        let whole = if details.is_null() { "completed" } else { "incomplete" };
        let item = message(&self.item, "assistant", whole, json!([self.part("output_")]));
        self.push("output_item.done", "item", &item, out);
        out.push("conversation.item.done", json!({ "item": item }));
        out.push("response.done", self.summary(status, details, json!([item])));
    }

    /// The words that were played whole, if the client stopped before the end.
    pub fn heard(&self) -> Option<&str> {
        let played = RATE.samples_in(std::time::Duration::from_millis(self.heard_ms?));
        let ends = self.pieces.iter().skip(1).copied().chain([(self.samples, self.text.len())]);
        let (start, end) = self.pieces.iter().zip(ends).find(|(_, end)| played < end.0)?;
        let reached =
            start.1 + (end.1 - start.1) * played.saturating_sub(start.0) / (end.0 - start.0).max(1);
        let breaks = self
            .text
            .match_indices(|c: char| c.is_whitespace() || c >= '\u{2e80}')
            .map(|(place, _)| place);
        self.text.get(..breaks.take_while(|place| *place <= reached).last().unwrap_or_default())
    }

    /// The name of the events that carry the words, and of their field.
    fn words_are(&self) -> (&'static str, &'static str) {
        if self.is_text_only {
            ("output_text", "text")
        } else {
            ("output_audio_transcript", "transcript")
        }
    }

    fn modality(&self) -> &'static str {
        if self.is_text_only { "text" } else { "audio" }
    }

    fn part(&self, prefix: &str) -> Value {
        json!({ "type": format!("{prefix}{}", self.modality()), self.words_are().1: self.text })
    }

    fn summary(&self, status: &str, details: Value, output: Value) -> Value {
        json!({ "response": {
            "id": self.id, "object": "realtime.response", "status": status, "status_details": details,
            "output": output, "output_modalities": [self.modality()],
        } })
    }

    fn push(&self, kind: &str, field: &str, value: impl serde::Serialize, out: &mut Outbox) {
        let event = json!({ "response_id": self.id, "item_id": self.item, "output_index": 0, "content_index": 0, field: value });
        out.push(&format!("response.{kind}"), event);
    }
}

#[test]
fn a_truncated_reply_keeps_the_words_that_were_played_whole() {
    let out = &mut Outbox::default();
    let mut response = Response::open(false, out);
    for piece in ["One two three. ", "Four five six."] {
        response.add_text(piece, out);
        response.add_sound(&[0; 48_000], out);
    }
    for (played, heard) in
        [(0, Some("")), (600, Some("One two")), (1_400, Some("One two three. Four")), (9_000, None)]
    {
        response.heard_ms = Some(played);
        assert_eq!(response.heard(), heard);
    }
}
