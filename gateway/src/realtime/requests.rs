//! What the client sends.

use axum::extract::ws::Message;
use base64::prelude::{BASE64_STANDARD, Engine};
use lantern_core::check_message;
use lantern_protocol::limits::RECORDING;
use lantern_protocol::{ClientEvent, Code, Mode, Outcome, Problem};
use serde_json::{Value, json};

use super::{RATE, Translator, message};

fn refusal(why: &str) -> Problem {
    Problem::new(Code::BadRequest, why)
}

impl Translator {
    pub(super) async fn receive(&mut self, frame: Message) {
        if let Message::Text(_) | Message::Binary(_) = frame {
            let event: Value = serde_json::from_slice(&frame.into_data()).unwrap_or_default();
            if let Err(problem) = self.obey(&event).await {
                self.to_client
                    .error(problem, &json!(event["event_id"].as_str().unwrap_or_default()));
            }
        }
    }

    async fn obey(&mut self, event: &Value) -> Result<(), Problem> {
        match event["type"].as_str().unwrap_or_default() {
            "session.update" => self.update(&event["session"])?,
            "input_audio_buffer.append" => self.append(&event["audio"]).await?,
            "input_audio_buffer.commit" => self.commit().await?,
            "input_audio_buffer.clear" => {
                self.recording = None;
                self.to_client.push("input_audio_buffer.cleared", json!({}));
            }
            "conversation.item.create" => self.add_text(&event["item"])?,
            "conversation.item.truncate" => self.truncate(event)?,
            "response.create" => self.create_response(&event["response"]),
            "response.cancel" | "output_audio_buffer.clear" => self.cancel(),
            _ => {
                return Err(refusal(
                    "Lantern does not take that event; see docs/network.md for the ones it does.",
                ));
            }
        }
        Ok(())
    }

    fn update(&mut self, session: &Value) -> Result<(), Problem> {
        for format in ["input", "output"].map(|way| &session["audio"][way]["format"]) {
            let is_other =
                |field: &str, own: Value| format.get(field).is_some_and(|asked| *asked != own);
            if is_other("type", json!("audio/pcm")) || is_other("rate", json!(RATE)) {
                return Err(refusal(
                    "The only audio format is audio/pcm at 24000; convert the sound.",
                ));
            }
        }
        if let Some(turns) = session.pointer("/audio/input/turn_detection") {
            self.finds_turns = !turns.is_null();
            if !self.finds_turns {
                self.end_turn();
            }
            self.tell_session(ClientEvent::Mode {
                mode: if self.finds_turns { Mode::Open } else { Mode::Push },
            });
        }
        self.is_text_only = wants_only_text(session).unwrap_or(self.is_text_only);
        self.describe("session.updated");
        Ok(())
    }

    async fn append(&mut self, audio: &Value) -> Result<(), Problem> {
        let sound = audio.as_str().and_then(|audio| BASE64_STANDARD.decode(audio).ok());
        let sound = sound.ok_or_else(|| refusal("The audio is not Base64; encode the PCM."))?;
        self.received += sound.len() / 2;
        if self.finds_turns {
            self.to_session.push_back(Message::binary(sound));
            return Ok(());
        }
        let recording = match self.recording.take() {
            Some(recording) => recording,
            None => self.services.speech.recording(RATE, RECORDING).await?,
        };
        self.recording.insert(recording).push(&sound).await
    }

    async fn commit(&mut self) -> Result<(), Problem> {
        if self.finds_turns {
            self.end_turn();
            return Ok(());
        }
        let recording = self
            .recording
            .take()
            .ok_or_else(|| refusal("The buffer is empty; append audio first."))?;
        let (text, id) =
            (self.services.transcribe(recording, &self.scopes).await?, self.to_client.id("item"));
        self.add_speech(&id, &text);
        if text.is_empty() { Ok(()) } else { self.hold(text) }
    }

    fn add_text(&mut self, item: &Value) -> Result<(), Problem> {
        let parts = item["content"].as_array().filter(|_| item["role"] == "user");
        let texts: Option<Vec<&str>> =
            parts.and_then(|parts| parts.iter().map(|part| part["text"].as_str()).collect());
        let texts = texts.ok_or_else(|| {
            refusal("An item must be the user's text; Lantern keeps its own history and tools.")
        })?;
        self.hold(texts.join("\n"))?;
        let id = item["id"].as_str().map_or_else(|| self.to_client.id("item"), Into::into);
        let item = message(&id, "user", "completed", item["content"].clone());
        self.to_client.add_item(&item);
        self.to_client.push("conversation.item.done", json!({ "item": item }));
        Ok(())
    }

    fn hold(&mut self, text: String) -> Result<(), Problem> {
        check_message(&(self.pending.concat() + &text))?;
        self.pending.push(text);
        Ok(())
    }

    /// With no new words it answers its instructions, which is how clients ask for a greeting.
    fn create_response(&mut self, options: &Value) {
        let is_busy = self.response.is_some() || self.speech.is_some();
        let greeting =
            options["instructions"].as_str().filter(|_| !is_busy && self.pending.is_empty());
        let text =
            greeting.map_or_else(|| std::mem::take(&mut self.pending).join("\n"), Into::into);
        let has_words = !text.trim().is_empty();
        if has_words || self.response.is_none() {
            self.asked = Some(options.clone());
        }
        if !is_busy {
            self.open_response();
        }
        if has_words {
            self.tell_session(ClientEvent::Text { text });
        } else if !is_busy {
            self.close_response(Outcome::Empty);
        }
    }

    /// While the person speaks the reply is held anyway, and to interrupt would call off their words too.
    fn cancel(&mut self) {
        let Some(response) = &mut self.response else { return };
        response.is_cancelled = true;
        if self.speech.is_none() {
            self.tell_session(ClientEvent::Interrupt);
        }
    }

    /// Clients take an error for fatal, so a time past the end, or an item long gone, is none.
    fn truncate(&mut self, event: &Value) -> Result<(), Problem> {
        let (item, end) = (&event["item_id"], event["audio_end_ms"].as_u64());
        let end =
            end.ok_or_else(|| refusal("audio_end_ms is missing; say how much was played."))?;
        if let Some(response) = self.response.as_mut().filter(|own| *item == own.item) {
            response.heard_ms = Some(end);
            self.cancel();
        } else if let Some(response) = self.last_response.as_mut().filter(|own| *item == own.item) {
            response.heard_ms = Some(end);
            self.cut_history();
        }
        self.to_client.push(
            "conversation.item.truncated",
            json!({ "item_id": item, "content_index": 0, "audio_end_ms": end }),
        );
        Ok(())
    }
}

pub(super) fn wants_only_text(options: &Value) -> Option<bool> {
    Some(!options["output_modalities"].as_array()?.contains(&"audio".into()))
}
