//! What the session sends.

use axum::extract::ws::Message;
use lantern_protocol::{ClientEvent, Outcome, ServerEvent, State};
use serde_json::{Value, json};

use super::requests::wants_only_text;
use super::{RATE, Response, Translator, message};

impl Translator {
    pub(super) fn relay(&mut self, frame: Message) {
        let event = match frame {
            Message::Binary(sound) => {
                self.open_response();
                return self
                    .response
                    .iter_mut()
                    .for_each(|own| own.add_sound(&sound, &mut self.to_client));
            }
            frame => serde_json::from_slice(&frame.into_data()),
        };
        match event {
            Ok(ServerEvent::State { state }) => self.take_state(state),
            Ok(ServerEvent::Transcript { text, is_final: true }) => {
                self.end_speech();
                let id = self.speech.take().map_or_else(|| self.to_client.id("item"), |(id, _)| id);
                self.add_speech(&id, &text);
                self.open_response();
            }
            Ok(ServerEvent::Reply { text }) => {
                self.open_response();
                self.response.iter_mut().for_each(|own| own.add_text(&text, &mut self.to_client));
            }
            Ok(ServerEvent::Error(problem)) => match &mut self.response {
                Some(response) => response.problem = Some(problem),
                None => self.to_client.error(problem, &Value::Null),
            },
            Ok(ServerEvent::Done { outcome, .. }) => self.close_response(outcome),
            _ => {}
        }
    }

    fn take_state(&mut self, state: State) {
        if state == State::Listening {
            let id = self.to_client.id("item");
            let event = json!({ "item_id": id, "audio_start_ms": RATE.duration_of(self.received).as_millis() });
            self.to_client.push("input_audio_buffer.speech_started", event);
            self.speech = Some((id, true));
            return;
        }
        self.end_speech();
        if state == State::Thinking || self.speech.take().is_none() {
            return;
        }
        // The sound was not words. A reply that the client has let go of must not go on.
        match &self.response {
            Some(response) if response.is_cancelled => self.tell_session(ClientEvent::Interrupt),
            None if self.asked.is_some() => {
                self.open_response();
                self.close_response(Outcome::Empty);
            }
            _ => {}
        }
    }

    fn end_speech(&mut self) {
        if let Some((id, is_speaking @ true)) = &mut self.speech {
            *is_speaking = false;
            let event = json!({ "item_id": id, "audio_end_ms": RATE.duration_of(self.received).as_millis() });
            self.to_client.push("input_audio_buffer.speech_stopped", event);
        }
    }

    pub(super) fn add_speech(&mut self, id: &str, text: &str) {
        let (item, out) = (
            message(
                id,
                "user",
                "completed",
                json!([{ "type": "input_audio", "transcript": text }]),
            ),
            &mut self.to_client,
        );
        out.push(
            "input_audio_buffer.committed",
            json!({ "item_id": id, "previous_item_id": out.last_item }),
        );
        out.add_item(&item);
        out.push("conversation.item.done", json!({ "item": item }));
        // Nothing is billed, but the field is required.
        let usage = json!({ "type": "duration", "seconds": 0 });
        let transcript =
            json!({ "item_id": id, "content_index": 0, "transcript": text, "usage": usage });
        out.push("conversation.item.input_audio_transcription.completed", transcript);
    }

    pub(super) fn open_response(&mut self) {
        if self.response.is_none() {
            let is_text_only = self.asked.take().as_ref().and_then(wants_only_text);
            self.response = Some(Response::open(
                is_text_only.unwrap_or(self.is_text_only),
                &mut self.to_client,
            ));
        }
    }

    pub(super) fn close_response(&mut self, outcome: Outcome) {
        if let Some(response) = self.response.take() {
            response.close(outcome, self.speech.is_some(), &mut self.to_client);
            self.last_response = Some(response);
            self.cut_history();
            if self.asked.is_some() && self.speech.is_none() {
                self.open_response();
            }
        }
    }

    pub(super) fn cut_history(&mut self) {
        if let Some(response) = &self.last_response
            && let Some(heard) = response.heard()
            && let Err(problem) =
                self.services.assistant.cut_reply(&self.thread, &response.text, heard)
        {
            self.to_client.error(problem, &Value::Null);
        }
    }
}
