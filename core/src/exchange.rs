//! One turn from the caller's side: begun, committed, recorded.

use std::sync::{Arc, Mutex};

use lantern_protocol::{Approval, CallReport, Problem};
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;

use crate::agent::{Agent, Link, Trace};
use crate::store::{Ending, TurnId};
use crate::text::without_keys;
use crate::wording::say;
use crate::{Assistant, Request, locked, words};

#[derive(Clone, Debug)]
pub enum Event {
    Text(String),
    /// Nothing more comes until this has left the queue.
    Approval(Approval),
    Tool(CallReport),
    /// Ways to answer the text that follows.
    Choices(Vec<String>),
}

impl Event {
    /// Empty unless it is a piece of the reply.
    pub fn into_text(self) -> String {
        if let Self::Text(text) = self { text } else { String::new() }
    }
}

type Receiver = mpsc::UnboundedReceiver<Result<Event, Problem>>;

/// They end at the first error. Clones share one stream.
#[derive(Clone)]
pub struct Events(Arc<tokio::sync::Mutex<Receiver>>);

impl Events {
    pub async fn next(&self) -> Option<Result<Event, Problem>> {
        self.0.lock().await.recv().await
    }
}

/// Until `commit` it runs no tool, asks nothing and stores nothing, so it may begin before the
/// person has surely finished. Dropping it interrupts it.
pub struct Exchange {
    assistant: Assistant,
    request: Request,
    remote: Option<bool>,
    turn: watch::Sender<Option<TurnId>>,
    events: Events,
    agent: Option<AbortHandle>,
    trace: Arc<Mutex<Trace>>,
    reply: String,
    is_recorded: bool,
}

impl Exchange {
    pub fn begin(assistant: &Assistant, request: Request) -> Self {
        let (mut exchange, link) = Self::new(assistant, request);
        match Agent::new(assistant, exchange.request.clone(), link.clone()) {
            Ok(agent) => {
                exchange.remote = agent.is_remote();
                exchange.agent = Some(tokio::spawn(agent.run()).abort_handle());
            }
            Err(problem) => drop(link.events.send(Err(problem))),
        }
        exchange
    }

    /// Words to be stored and not answered.
    pub fn unanswered(assistant: &Assistant, request: Request) -> Self {
        Self::new(assistant, request).0
    }

    fn new(assistant: &Assistant, mut request: Request) -> (Self, Link) {
        request.said = without_keys(&request.said, &assistant.keys);
        if request.is_owners() && assistant.may_hold_pin(&request.said) {
            request.said = say!(pin_stand_in);
        }
        let (sender, events) = mpsc::unbounded_channel();
        let (turn, committed) = watch::channel(None);
        let link = Link { events: sender, committed, trace: Arc::default() };
        let exchange = Self {
            assistant: assistant.clone(),
            request,
            remote: None,
            turn,
            events: Events(Arc::new(events.into())),
            agent: None,
            trace: link.trace.clone(),
            reply: String::new(),
            is_recorded: false,
        };
        (exchange, link)
    }

    pub fn events(&self) -> Events {
        self.events.clone()
    }

    /// Stores what the person said, and lets the turn act.
    pub fn commit(&mut self) -> Result<(), Problem> {
        let now = self.assistant.clock.now();
        let only_in = self.request.scopes.are_a_guests().then_some(&self.request.thread);
        locked(&self.trace).was_ringing =
            self.request.is_owners() && self.assistant.delivery.hush(only_in);
        let turn = self.assistant.store.begin_turn(&self.request, self.remote, &now)?;
        self.turn.send_replace(Some(turn));
        self.request.replaces.into_iter().for_each(|old| self.assistant.memory.turn_changed(old));
        Ok(())
    }

    /// This much more of the reply has reached the person.
    pub fn add_reply(&mut self, text: &str) {
        self.reply.push_str(text);
        self.is_recorded = false;
    }

    pub fn record(&mut self, ending: Ending) -> Result<(), Problem> {
        let Some(turn) = *self.turn.borrow() else { return Ok(()) };
        self.is_recorded = true;
        let mut trace = locked(&self.trace);
        let reply = without_keys(&self.reply, &self.assistant.keys);
        let repeated = trace
            .desktop
            .iter()
            .filter(|(_, text)| words::repeats(&reply, text, &self.request.said));
        if let Some(matter) = repeated.map(|(matter, _)| *matter).chain(trace.shows).max() {
            self.assistant.store.note_shown(turn, matter)?;
        }
        self.assistant.store.end_turn(turn, &reply, ending, trace.tainted)?;
        if trace.is_local && self.remote == Some(true) && ending != Ending::Failed {
            self.assistant.store.keep_local(&self.request.thread)?;
        }
        self.assistant.memory.note_used(std::mem::take(&mut trace.recalled));
        self.assistant.after_turn(self.request.thread.clone(), turn);
        Ok(())
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.agent.iter().for_each(AbortHandle::abort);
        if !self.is_recorded
            && let Err(problem) = self.record(Ending::Interrupted)
        {
            tracing::warn!("{problem}");
        }
    }
}
