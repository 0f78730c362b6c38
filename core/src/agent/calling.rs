//! One call to a model: counted, and passed on to the next model if this one is down.

use futures_util::StreamExt;
use lantern_protocol::limits::MESSAGE_CHARS;
use lantern_protocol::{Code, Problem};
use serde_json::Value;

use crate::Assistant;
use crate::model::{Call, Model, Output, Prompt, Usage};
use crate::store::{Matter, UsageRecord};

pub const BYTES_A_TOKEN: usize = 4;

#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub calls: Vec<Call>,
    pub reasoning: Vec<Value>,
}

impl Answer {
    /// Some local models write their reasoning first.
    pub fn without_reasoning(&self) -> &str {
        self.text.rsplit("</think>").next().unwrap_or_default().trim()
    }
}

/// The models for unasked work that may be given this matter.
pub fn chain_for(assistant: &Assistant, matter: Matter) -> Result<Vec<Model>, Problem> {
    let mut chain = assistant.router.unasked_chain()?;
    chain.retain(|model| assistant.store.may_send(matter, model.destination().as_deref()));
    Ok(chain)
}

pub fn background_tokens_today(assistant: &Assistant) -> Result<i64, Problem> {
    let today = assistant.store.spending_since(assistant.clock.now().date())?;
    let background = today.iter().filter(|row| row.background);
    Ok(background.map(|row| row.input + row.cache_read + row.cache_write + row.output).sum())
}

fn check_budget(assistant: &Assistant, prompt: &Prompt) -> Result<(), Problem> {
    if background_tokens_today(assistant)? + i64::from(estimate_tokens(prompt))
        > assistant.settings.memory.background_tokens.into()
    {
        let message =
            "Today's tokens for background work are spent; raise background_tokens in config.toml.";
        return Err(Problem::new(Code::Busy, message));
    }
    Ok(())
}

pub fn estimate_tokens(prompt: &Prompt) -> u32 {
    (serde_json::json!(prompt).to_string().len() / BYTES_A_TOKEN) as u32
}

/// Drops from `chain` the models that were down.
pub async fn ask(
    assistant: &Assistant,
    chain: &mut Vec<Model>,
    background: bool,
    prompt_for: impl Fn(&Model) -> Prompt,
    write: impl Fn(&str),
) -> Result<Answer, Problem> {
    let mut first_problem = None;
    while let Some(model) = chain.first() {
        let prompt = prompt_for(model);
        if background {
            check_budget(assistant, &prompt)?;
        }
        let mut meter = Meter::start(assistant, model, background);
        let Err(problem) = meter.read(model, prompt, &write).await else {
            return Ok(std::mem::take(&mut meter.answer));
        };
        // A wrong key or a refused message is for the owner to fix, not to be hidden.
        if matches!(problem.code, Code::ModelAuth | Code::ModelRefused)
            || !meter.answer.text.is_empty()
        {
            return Err(problem);
        }
        assistant.router.note_down(model);
        let down = chain.remove(0);
        if let Some(next) = chain.first() {
            tracing::warn!("{} is down; trying {}", down.describe(), next.describe());
        }
        first_problem.get_or_insert(problem);
    }
    Err(first_problem.unwrap_or_else(|| Problem::new(Code::ModelFailed, "No model can do this.")))
}

/// Records the call's usage however it ends.
struct Meter<'a> {
    assistant: &'a Assistant,
    record: UsageRecord,
    answer: Answer,
}

impl<'a> Meter<'a> {
    fn start(assistant: &'a Assistant, model: &Model, background: bool) -> Self {
        let record = UsageRecord {
            model: model.describe(),
            background,
            usage: Usage::default(),
            estimated: true,
        };
        Self { assistant, record, answer: Answer::default() }
    }

    async fn read(
        &mut self,
        model: &Model,
        prompt: Prompt,
        write: &impl Fn(&str),
    ) -> Result<(), Problem> {
        // A small model needs every core.
        let _quiet = model.is_small().then(|| self.assistant.memory.hold());
        let Self { record, answer, .. } = self;
        record.usage.input = estimate_tokens(&prompt);
        let (mut outputs, mut length) = (model.reply(prompt), 0);
        while let Some(output) = outputs.next().await {
            if output.is_err() && record.estimated && length == 0 {
                record.usage = Usage::default();
            }
            match output? {
                Output::Text(text) => {
                    let text = if length == 0 { text.trim_start() } else { &text };
                    length += text.chars().count();
                    if length > MESSAGE_CHARS {
                        let message = "The model would not stop writing; ask again.";
                        return Err(Problem::new(Code::ModelFailed, message));
                    }
                    if !text.is_empty() {
                        answer.text.push_str(text);
                        write(text);
                    }
                    if record.estimated {
                        record.usage.output = answer.text.len().div_ceil(BYTES_A_TOKEN) as u32;
                    }
                }
                Output::Call(call) => answer.calls.push(call),
                Output::Reasoning(block) => answer.reasoning.push(block),
                Output::Usage(usage) => (record.usage, record.estimated) = (usage, false),
            }
        }
        Ok(())
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        if let Err(error) =
            self.assistant.store.add_usage(&self.record, &self.assistant.clock.now())
        {
            tracing::warn!("{error}");
        }
    }
}
