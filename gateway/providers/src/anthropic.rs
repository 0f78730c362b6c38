//! Anthropic's Messages API.

use base64::prelude::{BASE64_STANDARD, Engine};
use lantern_core::model::{Message, Prompt, ToolChoice};
use serde_json::{Value, json};

use crate::dialect::{Dialect, Gathered, PartialCall, Step, text, tokens};

pub struct Anthropic;

impl Dialect for Anthropic {
    fn path(&self) -> &'static [&'static str] {
        &["messages"]
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.into()));
        key.into_iter().chain([("anthropic-version", "2023-06-01".into())]).collect()
    }

    /// Two cache breakpoints: after the tools and the system prompt, and after the latest message.
    /// Its aside follows the second, so that the next turn's history matches what was cached.
    fn body(&self, prompt: &Prompt) -> Value {
        let breakpoint = json!({ "type": "ephemeral" });
        let mut messages = Vec::new();
        for (index, message) in prompt.messages.iter().enumerate() {
            let (role, mut blocks, aside) = blocks(message);
            if let Some(last) = blocks.last_mut().filter(|_| index + 1 == prompt.messages.len()) {
                last["cache_control"] = breakpoint.clone();
            }
            blocks.extend(text_block(aside));
            messages.push(json!({ "role": role, "content": blocks }));
        }
        if let Some((picture, last)) = prompt.picture.as_ref().zip(messages.last_mut()) {
            let source = json!({ "type": "base64", "media_type": "image/jpeg", "data": BASE64_STANDARD.encode(picture.jpeg()) });
            // The maker advises the picture before the question.
            last["content"]
                .as_array_mut()
                .into_iter()
                .for_each(|blocks| blocks.insert(0, json!({ "type": "image", "source": source })));
        }
        let system =
            json!([{ "type": "text", "text": prompt.system, "cache_control": breakpoint }]);
        let mut body = json!({ "system": system, "messages": messages });
        if !prompt.tools.is_empty() {
            let tools = prompt.tools.iter().map(|tool| {
                json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters })
            });
            body["tools"] = tools.collect();
            if prompt.choice == ToolChoice::None {
                body["tool_choice"] = json!({ "type": "none" });
            }
        }
        body
    }

    fn read(&self, event: &Value, gathered: &mut Gathered) -> Step {
        let (index, block, delta) =
            (event["index"].as_u64().unwrap_or_default(), &event["content_block"], &event["delta"]);
        match text(&block["type"]) {
            "tool_use" => {
                let (id, name) = (text(&block["id"]).into(), text(&block["name"]).into());
                gathered.calls.insert(index, PartialCall { id, name, arguments: String::new() });
            }
            "thinking" | "redacted_thinking" => {
                drop(gathered.reasoning.insert(index, block.clone()))
            }
            _ => {}
        }
        if let Some(call) = gathered.calls.get_mut(&index) {
            call.arguments += text(&delta["partial_json"]);
        }
        for field in ["thinking", "signature"] {
            if let Some((block, more)) =
                gathered.reasoning.get_mut(&index).zip(delta[field].as_str())
            {
                block[field] = [text(&block[field]), more].concat().into();
            }
        }
        // The first event counts the input, and the last the output.
        if let Some(counts) = event.get("usage").or(event["message"].get("usage")) {
            let usage = gathered.usage.get_or_insert_default();
            for (total, name) in [
                (&mut usage.input, "input_tokens"),
                (&mut usage.cache_read, "cache_read_input_tokens"),
                (&mut usage.cache_write, "cache_creation_input_tokens"),
                (&mut usage.output, "output_tokens"),
            ] {
                *total = tokens(&counts[name]).unwrap_or(*total);
            }
        }
        Step {
            text: text(&delta["text"]).into(),
            progress: event["type"] != "ping",
            finished: event["type"] == "message_stop",
        }
    }
}

/// The API refuses a text block that is blank.
fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text }))
}

/// A message's role, its blocks and its aside.
fn blocks(message: &Message) -> (&str, Vec<Value>, &str) {
    match message {
        Message::User { text, aside } => ("user", text_block(text).into_iter().collect(), aside),
        Message::Assistant { text, calls, reasoning } => {
            let calls = calls.iter().map(|call| {
                json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments })
            });
            (
                "assistant",
                reasoning.iter().cloned().chain(text_block(text)).chain(calls).collect(),
                "",
            )
        }
        Message::Results { results, aside } => {
            let results = results.iter().map(|result| {
                json!({ "type": "tool_result", "tool_use_id": result.id, "content": result.text, "is_error": result.failed })
            });
            ("user", results.collect(), aside)
        }
    }
}
