//! Chat Completions, as OpenAI, DeepSeek, Ollama and llama.cpp serve it.

use base64::prelude::{BASE64_STANDARD, Engine};
use lantern_core::model::{Message, Prompt, ToolChoice, Usage};
use serde_json::{Value, json};

use crate::dialect::{Dialect, Gathered, Step, text, tokens};

pub struct OpenAi;

impl Dialect for OpenAi {
    fn path(&self) -> &'static [&'static str] {
        &["chat", "completions"]
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    /// These servers cache the longest prefix that they have seen, with no need to be asked.
    fn body(&self, prompt: &Prompt) -> Value {
        let system = json!({ "role": "system", "content": prompt.system });
        let messages = [system].into_iter().chain(prompt.messages.iter().flat_map(messages));
        let mut body = json!({ "messages": Value::from_iter(messages), "stream_options": { "include_usage": true } });
        if let Some(picture) = &prompt.picture
            && let Some(last) = body["messages"].as_array_mut().and_then(|all| all.last_mut())
        {
            let url = format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(picture.jpeg()));
            last["content"] = json!([{ "type": "text", "text": last["content"] }, { "type": "image_url", "image_url": { "url": url } }]);
        }
        if !prompt.tools.is_empty() {
            body["tools"] = prompt
                .tools
                .iter()
                .map(|tool| json!({ "type": "function", "function": tool }))
                .collect();
            if prompt.choice == ToolChoice::None {
                body["tool_choice"] = "none".into();
            }
        }
        body
    }

    fn read(&self, event: &Value, gathered: &mut Gathered) -> Step {
        let choice = &event["choices"][0];
        let part = choice.get("delta").unwrap_or(&choice["message"]);
        let pieces = part["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        pieces.iter().for_each(|piece| gather_call(piece, gathered));
        let counts = &event["usage"];
        if let Some(prompt) = tokens(&counts["prompt_tokens"]) {
            let cached = tokens(&counts["prompt_tokens_details"]["cached_tokens"])
                .or(tokens(&counts["prompt_cache_hit_tokens"]));
            let (cache_read, output) =
                (cached.unwrap_or(0), tokens(&counts["completion_tokens"]).unwrap_or(0));
            gathered.usage = Some(Usage {
                input: prompt.saturating_sub(cache_read),
                cache_read,
                cache_write: 0,
                output,
            });
        }
        let filled = |value: &Value| !text(value).is_empty();
        Step {
            text: ["content", "refusal"].map(|field| text(&part[field])).concat(),
            progress: !pieces.is_empty()
                || part.as_object().is_some_and(|fields| fields.values().any(filled)),
            finished: filled(&choice["finish_reason"]),
        }
    }
}

/// Some servers give no index, or the same to every call, so a new ID also begins a new call.
fn gather_call(piece: &Value, gathered: &mut Gathered) {
    let (id, function) = (text(&piece["id"]), &piece["function"]);
    let latest = gathered.calls.keys().next_back().copied().unwrap_or_default();
    let mut index = piece["index"].as_u64().unwrap_or(latest);
    let begins = !text(&function["name"]).is_empty();
    if gathered.calls.get(&index).is_some_and(|call| {
        begins && (id.is_empty() || call.id != id) && call.arguments.parse::<Value>().is_ok()
    }) {
        index = latest + 1;
    }
    let call = gathered.calls.entry(index).or_default();
    for (own, given) in [(&mut call.id, id), (&mut call.name, text(&function["name"]))] {
        if own.is_empty() {
            own.push_str(given);
        }
    }
    match &function["arguments"] {
        whole @ Value::Object(_) => call.arguments = whole.to_string(),
        more => call.arguments += text(more),
    }
}

fn messages(message: &Message) -> Vec<Value> {
    let with = |text: &str, aside: &str| {
        if aside.is_empty() { text.into() } else { format!("{text}\n\n{aside}") }
    };
    match message {
        Message::User { text, aside } => {
            vec![json!({ "role": "user", "content": with(text, aside) })]
        }
        Message::Assistant { text, calls, .. } => {
            let mut message = json!({ "role": "assistant", "content": text });
            if !calls.is_empty() {
                let calls = calls.iter().map(|call| {
                    let function =
                        json!({ "name": call.name, "arguments": call.arguments.to_string() });
                    json!({ "id": call.id, "type": "function", "function": function })
                });
                message["tool_calls"] = calls.collect();
            }
            vec![message]
        }
        Message::Results { results, aside } => {
            let numbered = results.iter().zip(1..).map(|(result, number)| {
                let text = if result.failed {
                    format!("Error: {}", result.text)
                } else {
                    result.text.clone()
                };
                let content = with(&text, if number == results.len() { aside } else { "" });
                json!({ "role": "tool", "tool_call_id": result.id, "content": content })
            });
            numbered.collect()
        }
    }
}
