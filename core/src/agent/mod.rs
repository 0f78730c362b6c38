//! The agent loop: the model writes, tools run, and their results go back to it.

mod calling;
mod cues;
mod history;
mod prompt;
mod recall;
mod rounds;
pub mod summary;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use calling::Answer;
use lantern_config::data::PROMPTS;
use lantern_protocol::{Approval, Code, Excerpt, Problem, Risk};
use prompt::Draft;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use crate::approvals::Asked;
use crate::memory::PassageId;
use crate::model::{Call, Message, Model};
use crate::store::{Thread, TurnId};
use crate::tools::{self, Seen};
use crate::{Assistant, Event, Request, Style, locked, words};

/// The time to answer runs from when a question has been said.
const SAYING_A_BYTE: Duration = Duration::from_millis(80);

/// Joins the agent to the `Exchange` that holds it.
#[derive(Clone)]
pub struct Link {
    pub events: mpsc::UnboundedSender<Result<Event, Problem>>,
    pub committed: watch::Receiver<Option<TurnId>>,
    pub trace: Arc<Mutex<Trace>>,
}

/// What has been put before the model.
#[derive(Default)]
pub struct Trace {
    /// It has read text that the owner did not say.
    pub tainted: bool,
    pub recalled: Vec<PassageId>,
    /// The last model to be asked was on this machine.
    pub is_local: bool,
}

pub struct Agent {
    assistant: Assistant,
    request: Request,
    thread: Thread,
    link: Link,
    /// The model that is answering, then its fallbacks.
    chain: Vec<Model>,
    /// Everywhere remote that the conversation may go, in this turn or the next.
    destinations: Vec<String>,
    draft: Draft,
    seen: Seen,
    plan: Plan,
    has_forgotten: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Plan {
    /// Plan mode is off, or the plan is approved.
    Settled,
    Awaited,
    Declined,
}

impl Agent {
    pub fn new(assistant: &Assistant, request: Request, link: Link) -> Result<Self, Problem> {
        let (thread, chain) = Self::route(assistant, &request)?;
        locked(&link.trace).tainted = thread.tainted;
        Ok(Self {
            draft: Draft::new(assistant, &request, &thread)?,
            plan: if thread.options.plan { Plan::Awaited } else { Plan::Settled },
            destinations: chain.iter().filter_map(|model| model.destination()).collect(),
            assistant: assistant.clone(),
            request,
            thread,
            link,
            chain,
            seen: Seen::default(),
            has_forgotten: false,
        })
    }

    pub fn warm(assistant: &Assistant, request: &Request) -> Result<(), Problem> {
        let (thread, chain) = Self::route(assistant, request)?;
        if let Some(model) = chain.first().filter(|model| model.is_small()) {
            model.warm(Draft::new(assistant, request, &thread)?.for_model(model, true).0);
        }
        Ok(())
    }

    fn route(assistant: &Assistant, request: &Request) -> Result<(Thread, Vec<Model>), Problem> {
        let thread = assistant.store.thread(&request.thread)?.unwrap_or_default();
        let chain = assistant.router.chain(&thread, request.tier, &request.said)?;
        Ok((thread, chain))
    }

    pub fn is_remote(&self) -> bool {
        !self.destinations.is_empty()
    }

    pub async fn run(mut self) {
        if let Err(problem) = self.answer().await {
            self.link.events.send(Err(problem)).ok();
        }
    }

    async fn answer(&mut self) -> Result<(), Problem> {
        if words::asks_to_forget_that(&self.request.said) {
            return self.forget_that().await;
        }
        self.assistant.router.healthy_first(&mut self.chain);
        self.recall().await?;
        let rounds = self.assistant.settings.tools.rounds.get();
        let (mut has_written, mut has_acted) = (false, false);
        for round in 0..=rounds {
            if round == rounds {
                self.draft.end_tools();
            }
            let Answer { text, mut calls, reasoning } =
                match self.cued().and_then(|cued| cued.call.clone()) {
                    Some(call) if round == 0 => Answer { calls: vec![call], ..Answer::default() },
                    _ => self.ask_model().await?,
                };
            has_written = !text.is_empty();
            if calls.is_empty() || round == rounds {
                break;
            }
            // Lets a voice finish the sentence while the tools run.
            if text.ends_with(|c: char| !c.is_whitespace()) {
                self.emit(Event::Text(" ".into()));
            }
            let results = self.run_calls(round, &mut calls).await?;
            let changes =
                calls.iter().any(|call| self.assistant.tools.reach(&call.name).runs_alone());
            has_acted = changes && results.iter().all(|result| !result.failed);
            let last = calls.iter().zip(&results).next_back();
            let reply = last.and_then(|(call, result)| match self.cued() {
                // The prompt still holds what was forgotten, so the model gets no more say.
                _ if self.has_forgotten => Some(result.text.clone()),
                cued => cues::reply(cued?.tool, call, result),
            });
            if let Some(reply) = reply {
                self.emit(Event::Text(reply));
                return Ok(());
            }
            self.draft.add_round(Message::Assistant { text, calls, reasoning }, results);
        }
        if has_acted && !has_written {
            // Asked again, it would do it twice.
            self.emit(Event::Text(PROMPTS.stand_ins.done.clone()));
        } else if !has_written {
            return Err(Problem::new(
                Code::ModelFailed,
                "The model sent an empty reply; ask again.",
            ));
        }
        Ok(())
    }

    fn cued(&self) -> Option<&cues::Cued> {
        self.chain.first().filter(|model| model.is_small()).and_then(|_| self.draft.cued())
    }

    /// Needs no model, so it works when none does.
    async fn forget_that(&mut self) -> Result<(), Problem> {
        self.assistant.memory.catch_up(recall::CATCH_UP).await;
        let call = Call { id: String::new(), name: tools::FORGET.into(), arguments: json!({}) };
        for result in self.run_calls(0, &mut [call]).await? {
            self.emit(Event::Text(result.text));
        }
        Ok(())
    }

    async fn ask_model(&mut self) -> Result<Answer, Problem> {
        let Self { assistant, chain, destinations, draft, link, .. } = self;
        let consents = assistant.store.consents()?;
        let prompt_for = |model: &Model| {
            let may_share = recall::may_share(model, destinations, &consents);
            let (prompt, recalled) = draft.for_model(model, may_share);
            let mut trace = locked(&link.trace);
            trace.tainted |= !recalled.is_empty();
            trace.recalled = recalled;
            trace.is_local = model.destination().is_none();
            prompt
        };
        let write = |text: &str| drop(link.events.send(Ok(Event::Text(text.into()))));
        let answer = calling::ask(assistant, chain, false, prompt_for, write).await?;
        if locked(&link.trace).is_local {
            chain.retain(|model| model.destination().is_none());
        }
        Ok(answer)
    }

    fn emit(&self, event: Event) {
        self.link.events.send(Ok(event)).ok();
    }

    /// Never returns for a turn that is abandoned.
    async fn committed(&mut self) -> TurnId {
        match self.link.committed.wait_for(Option::is_some).await.ok().and_then(|turn| *turn) {
            Some(turn) => turn,
            None => std::future::pending().await,
        }
    }

    /// Puts a question in the queue. `intent` completes "I would like to".
    async fn ask_owner(&mut self, about: Question<'_>) -> (Approval, Asked) {
        self.committed().await;
        let stop = if about.intent.ends_with(['.', '!', '?', '…']) { "" } else { "." };
        let approval = Approval {
            id: uuid::Uuid::new_v4().simple().to_string().chars().take(12).collect(),
            thread: self.request.thread.as_str().into(),
            tool: about.tool.into(),
            risk: about.risk,
            arguments: about.arguments,
            question: format!("I would like to {}{stop} Shall I go ahead?", about.intent),
            removes: about.removes,
        };
        (approval.clone(), self.assistant.approvals.ask(approval))
    }

    /// None if nobody answered.
    async fn await_owner(&mut self, about: Question<'_>) -> Option<bool> {
        let (approval, asked) = self.ask_owner(about).await;
        let is_spoken = self.request.style == Style::Spoken;
        let saying =
            if is_spoken { SAYING_A_BYTE * approval.question.len() as u32 } else { Duration::ZERO };
        self.emit(Event::Approval(approval));
        asked.within(saying + self.assistant.approval_time()).await
    }
}

struct Question<'a> {
    tool: &'a str,
    risk: Risk,
    arguments: Value,
    intent: &'a str,
    removes: Vec<Excerpt>,
}
