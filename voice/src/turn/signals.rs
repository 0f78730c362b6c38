//! What goes into the engine, and what comes out.

use std::collections::VecDeque;

use lantern_protocol::{ClientEvent, Outcome, Problem, ServerEvent};

use crate::recording::Frame;

/// What the engine needs to know about words.
pub trait Words: Send + Sync {
    fn asks_for_silence(&self, text: &str) -> bool;
    fn is_backchannel(&self, text: &str) -> bool;
    fn is_yes_or_no(&self, text: &str) -> bool;
    /// Understood in full, with no model.
    fn is_command(&self, text: &str) -> bool;
    fn sounds_unfinished(&self, text: &str) -> bool;
    fn hesitates(&self, text: &str) -> bool;
    fn holds_wake_word(&self, text: &str) -> bool;
    /// Whether what is said after this reply needs no wake word.
    fn awaits_answer(&self, reply: &str) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobId(pub(super) u64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListenFor {
    Words,
    /// Its words are of no use without it.
    WakeWord,
    WakeWordOrStop,
}

#[derive(Clone, Debug, Default)]
pub struct Heard {
    /// Only what followed the wake word, if that was said.
    pub text: String,
    /// The chance that no word follows its last.
    pub closure: f32,
    pub woke: bool,
}

impl Heard {
    /// With what was said next.
    pub fn then(self, next: Self) -> Self {
        let (closure, gap) = match (self.text.is_empty(), next.text.is_empty()) {
            (_, true) => (self.closure, ""),
            (is_first, false) => (next.closure, if is_first { "" } else { " " }),
        };
        Self { text: self.text + gap + &next.text, closure, woke: self.woke || next.woke }
    }
}

pub enum Input {
    Frame(Frame),
    Client(ClientEvent),
    /// A typed turn that cannot be answered.
    Unusable(Problem),
    Transcribed(JobId, Result<Heard, Problem>),
    /// The log of the odds, from the sound alone, that the speaker has finished.
    Judged(JobId, f32),
    /// From the latest `Answer` or `Announce`.
    Reply(Part),
    /// The latest `Commit` could not be stored.
    NotCommitted(Problem),
    /// A reply that no words of the person's have called for. Only while `is_quiet`.
    Unprompted,
    /// Whether a voice alone may begin a turn. The client can turn it on again.
    Listening(bool),
    Disconnected,
}

#[derive(Debug)]
pub enum Part {
    /// The written form of the sound that follows.
    Text(String),
    /// What the sound that follows explains.
    Problem(Problem),
    Sound(Vec<f32>),
    End,
}

pub enum Action {
    Send(ServerEvent),
    Play(Vec<f32>),
    /// Someone has begun to speak to it, so a request is likely.
    Warm,
    Transcribe(JobId, Vec<Frame>, ListenFor),
    Judge(JobId, Vec<Frame>),
    CancelJob(JobId),
    /// Write and voice a reply to these words. This may come before their `Commit`.
    Answer {
        said: String,
        /// They are the rest of the turn before, which was ended too soon.
        continues: bool,
    },
    /// Voice this problem.
    Announce(Problem),
    /// Stop the latest `Answer` or `Announce`.
    CancelReply,
    /// The person said this. One `Record` follows, before any other `Commit`.
    Commit(String),
    Record {
        heard: String,
        outcome: Outcome,
        problem: Option<Problem>,
        /// The client called it off.
        withdrawn: bool,
    },
    /// Echo has won, so for a while only "stop" interrupts. The person should be told.
    TakeTurns,
}

#[derive(Default)]
pub(super) struct Actions {
    pub queue: VecDeque<Action>,
    jobs: u64,
}

impl Actions {
    pub fn push(&mut self, action: Action) {
        self.queue.push_back(action);
    }

    pub fn extend(&mut self, actions: impl IntoIterator<Item = Action>) {
        self.queue.extend(actions);
    }

    pub fn send(&mut self, event: ServerEvent) {
        self.push(Action::Send(event));
    }

    pub fn new_job(&mut self) -> JobId {
        self.jobs += 1;
        JobId(self.jobs)
    }
}
