//! The agent loop: the model writes, tools run, and their results go back to it.

pub mod calling;
mod cues;
mod history;
mod orders;
mod prompt;
mod recall;
mod rounds;
mod sharing;
pub mod summary;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use calling::Answer;
use lantern_config::data::PROMPTS;
use lantern_protocol::{Approval, Code, Excerpt, Problem, Risk};
use orders::Orders;
use prompt::Draft;
use serde_json::Value;
use tokio::sync::{mpsc, watch};

use crate::approvals::Asked;
use crate::memory::PassageId;
use crate::model::{Message, Model};
use crate::script::{Order, Script};
use crate::store::{Matter, Thread, TurnId};
use crate::tools::{self, Author, Seen};
use crate::understanding::by_rule;
use crate::wording::say;
use crate::{Assistant, Caller, Event, Request, Style, locked};

/// The time to answer runs from when a question has been said.
const SAYING_A_BYTE: Duration = Duration::from_millis(80);

pub const GO_AHEAD: &str = "Shall I go ahead?";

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
    /// What it has read of the desktop, which its reply may repeat.
    pub desktop: Vec<(Matter, String)>,
    /// Set if a tool has told of the desktop.
    pub shows: Option<Matter>,
    /// The last model to be asked was on this machine.
    pub is_local: bool,
    /// The message has silenced a timer or an alarm.
    pub was_ringing: bool,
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
    /// Set when no model is needed.
    orders: Option<Orders>,
    author: Author,
    /// What Lantern will say in its own words, after any of the model's.
    script: Script,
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
        let thread = assistant.store.thread(&request.thread)?.unwrap_or_default();
        let orders = orders::find(assistant, &request)?;
        let (chain, draft) = match orders {
            Some(_) => (Vec::new(), Draft::empty(assistant, &request)),
            None => (
                assistant.router.chain(&thread, request.tier, &request.said)?,
                Draft::new(assistant, &request, &thread)?,
            ),
        };
        let is_anothers = matches!(request.caller, Caller::Routine { is_dictated: false });
        locked(&link.trace).tainted = thread.tainted || is_anothers;
        Ok(Self {
            draft,
            plan: if thread.options.plan && orders.is_none() {
                Plan::Awaited
            } else {
                Plan::Settled
            },
            author: orders.as_ref().map_or(Author::Model, |orders| orders.author),
            orders,
            script: Script::default(),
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
        let thread = assistant.store.thread(&request.thread)?.unwrap_or_default();
        let chain = assistant.router.chain(&thread, request.tier, &request.said)?;
        chain.first().inspect(|model| model.connect());
        if let Some(model) = chain.first().filter(|model| model.is_small()) {
            model.warm(
                Draft::new(assistant, request, &thread)?
                    .for_model(model, &[Matter::Notes, Matter::Activity])
                    .0,
            );
        }
        Ok(())
    }

    /// Of the prompt that the thread's next message would be added to.
    pub fn estimate_tokens(
        assistant: &Assistant,
        thread: &Thread,
        request: &Request,
    ) -> Result<u32, Problem> {
        let (chain, draft) =
            (assistant.router.chain(thread, None, "")?, Draft::new(assistant, request, thread)?);
        Ok(chain.first().map_or(0, |model| {
            calling::estimate_tokens(&draft.for_model(model, &[Matter::Notes]).0)
        }))
    }

    /// None if no model is asked.
    pub fn is_remote(&self) -> Option<bool> {
        self.orders.is_none().then_some(!self.destinations.is_empty())
    }

    pub async fn run(mut self) {
        if let Err(problem) = self.answer().await {
            self.link.events.send(Err(problem)).ok();
        }
    }

    async fn answer(&mut self) -> Result<(), Problem> {
        self.assistant.router.healthy_first(&mut self.chain);
        if let Some(orders) = self.orders.take().or_else(|| self.refusal_to_promise()) {
            return self.obey(orders).await;
        }
        self.recall().await?;
        self.recall_activity().await?;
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
            let (results, relayed) = self.run_calls(round, &mut calls).await?;
            let changes =
                calls.iter().any(|call| self.assistant.tools.reach(&call.name).runs_alone());
            has_acted = changes && results.iter().all(|result| !result.failed);
            // After forgetting, the prompt still holds the text, so the model gets no more say.
            if self.has_forgotten || relayed == calls.len() {
                return self.relay().await;
            }
            if let Some((call, result)) = calls.iter().zip(&results).next_back()
                && let Some(reply) =
                    self.cued().and_then(|cued| cues::reply(cued.tool, call, result))
            {
                self.script =
                    Script { is_private: result.quotes.is_some(), ..Script::saying(reply) };
                return self.relay().await;
            }
            self.draft.add_round(Message::Assistant { text, calls, reasoning }, results);
        }
        if !self.script.text.is_empty() {
            self.emit(Event::Text(if has_written { " " } else { "" }.into()));
            self.relay().await?;
        } else if has_acted && !has_written {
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

    /// A small model has no tool to set anything with, and would say that it had.
    fn refusal_to_promise(&self) -> Option<Orders> {
        self.chain.first().filter(|model| model.is_small() && self.request.is_owners())?;
        let (said, setting) = (&self.request.said, self.assistant.setting());
        let about_home = || {
            by_rule("about_devices", said, &setting).map(|_| {
                if setting.house.is_connected { say!(home_unclear) } else { say!(no_home) }
            })
        };
        let words =
            by_rule("promise", said, &setting).map(|_| say!(unclear)).or_else(about_home)?;
        Some(Orders::saying(Script::saying(words)))
    }

    /// Needs no model, so it works when none does.
    async fn obey(&mut self, Orders { calls, script, .. }: Orders) -> Result<(), Problem> {
        if calls.iter().any(|order| order.tool == tools::FORGET) {
            self.assistant.memory.catch_up(recall::CATCH_UP).await;
        }
        self.script = script;
        let (results, _) = self
            .run_calls(0, &mut calls.into_iter().map(Order::into_call).collect::<Vec<_>>())
            .await?;
        if self.request.is_for_home && results.iter().any(|result| result.failed) {
            return Err(Problem::new(Code::Conflict, &self.script.text));
        }
        self.relay().await
    }

    /// Says the script. Its questions are on disk before they are asked.
    async fn relay(&mut self) -> Result<(), Problem> {
        let turn = self.committed().await;
        if self.script.is_private {
            self.script.shows = self.script.shows.max(self.passed_on_in(&self.script.text));
        }
        self.assistant.store.set_script(turn, &self.script)?;
        {
            let mut trace = locked(&self.link.trace);
            trace.tainted |= self.script.is_private || self.script.shows.is_some();
            trace.shows = trace.shows.max(self.script.shows);
        }
        let choices = Some(self.script.choices()).filter(|choices| !choices.is_empty());
        choices.into_iter().for_each(|choices| self.emit(Event::Choices(choices)));
        self.emit(Event::Text(self.script.text.clone()));
        Ok(())
    }

    async fn ask_model(&mut self) -> Result<Answer, Problem> {
        let Self { assistant, chain, destinations, draft, link, request, .. } = self;

        let prompt_for = |model: &Model| {
            let shared = sharing::shared_with(model, destinations, &assistant.store);
            let (prompt, recalled) = draft.for_model(model, &shared);
            let mut trace = locked(&link.trace);
            trace.desktop =
                draft.of_desktop().filter(|(matter, _)| shared.contains(matter)).collect();
            trace.tainted |= !recalled.is_empty() || !trace.desktop.is_empty();
            trace.recalled = recalled;
            trace.is_local = model.destination().is_none();
            prompt
        };
        let write = |text: &str| drop(link.events.send(Ok(Event::Text(text.into()))));
        let answer =
            calling::ask(assistant, chain, !request.is_owners(), prompt_for, write).await?;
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
            id: crate::short_id(),
            thread: self.request.thread.as_str().into(),
            tool: about.tool.into(),
            risk: about.risk,
            arguments: about.arguments,
            question: format!("I would like to {}{stop} {GO_AHEAD}", about.intent),
            removes: about.removes,
            guarded: about.is_guarded,
        };
        if about.is_guarded {
            self.assistant.expect_pin();
        }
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
    is_guarded: bool,
}
