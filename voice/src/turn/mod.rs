//! Turn-taking, as an engine with no thread, socket or clock.
//!
//! Give it each `Input`, then call `poll_action` until it has no more, and again at `deadline`.

mod ending;
mod listener;
mod own_voice;
mod patience;
mod reply;
mod signals;
#[cfg(test)]
mod tests;
mod utterance;

use std::time::{Duration, Instant};

use lantern_protocol::{ClientEvent, Mode, Outcome, SampleRate, ServerEvent, State, Timings};
use listener::Listener;
use own_voice::OwnVoice;
use patience::Patience;
use reply::Reply;
use signals::Actions;
pub use signals::{Action, Heard, Input, JobId, ListenFor, Part, Words};
use utterance::Utterance;

/// The answer to a question needs no wake word for this long.
const FOLLOW_UP: Duration = Duration::from_secs(6);

pub struct Engine {
    words: Box<dyn Words>,
    out_rate: SampleRate,
    listener: Listener,
    patience: Patience,
    own_voice: OwnVoice,
    /// The reply to the last committed turn.
    reply: Option<Reply>,
    /// A reply begun early, and the words that it answers. Never there along with `reply`.
    draft: Option<(String, Reply)>,
    state: State,
    actions: Actions,
}

impl Engine {
    pub fn new(mode: Mode, out_rate: SampleRate, words: Box<dyn Words>) -> Self {
        Self {
            words,
            out_rate,
            listener: Listener::new(mode),
            patience: Patience::default(),
            own_voice: OwnVoice::default(),
            reply: None,
            draft: None,
            state: State::Idle,
            actions: Actions::default(),
        }
    }

    pub fn handle(&mut self, now: Instant, input: Input) {
        match input {
            Input::Frame(frame) => {
                self.own_voice.is_replying = self.reply.is_some();
                self.listener.hear(now, frame, &self.own_voice, &mut self.actions)
            }
            Input::Client(event) => self.obey(now, event),
            Input::Unusable(problem) => self.listener.add_typed(now, Err(problem)),
            Input::Transcribed(job, heard) => {
                self.listener.utterances().for_each(|own| own.transcribed(now, job, &heard))
            }
            Input::Judged(job, odds) => {
                self.listener.utterances().for_each(|own| own.judged(job, odds))
            }
            Input::Reply(part) => {
                let draft = self.draft.as_mut().map(|(_, draft)| draft);
                if let Some(reply) = self.reply.as_mut().or(draft) {
                    reply.add(now, part);
                }
            }
            Input::NotCommitted(problem) => {
                self.actions.queue.retain(|action| !matches!(action, Action::Answer { .. }));
                if let Some(reply) = &mut self.reply {
                    reply.start_over();
                    self.actions.push(Action::Announce(problem));
                }
            }
            Input::Unprompted => {
                let mut reply =
                    Reply::new(&Utterance::typed(now, Ok(String::new())), self.out_rate);
                reply.committed = true;
                self.reply = Some(reply);
            }
            Input::Listening(is_on) => {
                self.listener.is_on = is_on;
                self.listener.drop_overheard(&mut self.actions);
            }
            Input::Disconnected => {
                self.end_reply(now);
                self.listener = Listener::new(Mode::Push);
            }
        }
    }

    fn obey(&mut self, now: Instant, event: ClientEvent) {
        match event {
            ClientEvent::Start => {
                self.listener.is_on |= self.listener.mode == Mode::Open;
                let over_reply = self.give_way(now);
                self.listener.start(now, over_reply, &mut self.actions);
            }
            ClientEvent::Stop => self.listener.close(&mut self.actions),
            ClientEvent::Text { text } => self.listener.add_typed(now, Ok(text)),
            ClientEvent::Interrupt => {
                self.reply.iter_mut().for_each(|reply| reply.withdrawn = true);
                self.end_reply(now);
                self.listener.withdraw_finished();
            }
            ClientEvent::Mode { mode } => (self.listener.mode, self.listener.is_on) = (mode, true),
        }
    }

    /// Ends a reply that has begun to sound, and tells whether there was one.
    fn give_way(&mut self, now: Instant) -> bool {
        let has_sounded = self.reply.as_ref().is_some_and(Reply::has_sounded);
        if has_sounded {
            self.end_reply(now);
        }
        has_sounded
    }

    pub fn poll_action(&mut self, now: Instant) -> Option<Action> {
        // One step at a time, so that a failed commit is known before any of its reply is played.
        if self.actions.queue.is_empty() {
            if self.listener.weigh_overheard(&self.own_voice, &*self.words, &mut self.actions) {
                self.give_way(now);
                self.show(State::Listening);
            }
            self.listener.expire(now, &mut self.actions);
            self.end_if_finished();
            while self.actions.queue.is_empty() && self.take_up_oldest(now) {}
        }
        if self.actions.queue.is_empty() {
            self.play(now);
        }
        if self.actions.queue.is_empty() {
            self.show(self.current_state());
        }
        self.actions.queue.pop_front()
    }

    pub fn deadline(&self) -> Option<Instant> {
        let playing = self.reply.as_ref().filter(|_| self.listener.is_idle());
        [self.listener.deadline(), playing.and_then(Reply::deadline)].into_iter().flatten().min()
    }

    /// Nobody is speaking to it, and nothing is waiting to be answered.
    pub fn is_quiet(&self) -> bool {
        self.reply.is_none() && self.draft.is_none() && self.listener.is_idle()
    }

    /// False while enough of the reply is waiting to be played.
    pub fn wants_reply_parts(&self) -> bool {
        let draft = self.draft.as_ref().map(|(_, draft)| draft);
        self.reply.as_ref().or(draft).is_some_and(Reply::wants_more)
    }

    /// False while the client is sending turns faster than they can be transcribed.
    pub fn wants_client_input(&self) -> bool {
        !self.listener.is_backlogged()
    }

    fn play(&mut self, now: Instant) {
        let Some(reply) = &mut self.reply else { return };
        if reply.is_played(now) {
            self.end_reply(now);
        } else if self.listener.is_idle() {
            let was_silent = !reply.has_sounded() || self.state != State::Speaking;
            reply.pace(now, &mut self.actions);
            if let Some(until) = reply.drained_at.filter(|_| !self.actions.queue.is_empty()) {
                self.own_voice.says(reply.text(), until);
            }
            if was_silent && reply.has_sounded() {
                self.state = State::Speaking;
                self.actions
                    .queue
                    .push_front(Action::Send(ServerEvent::State { state: self.state }));
            }
        } else {
            reply.hold(now, &mut self.actions);
            self.own_voice.falls_silent(now);
        }
    }

    fn end_reply(&mut self, now: Instant) {
        let Some(mut reply) = self.reply.take() else { return };
        let outcome = reply.outcome(now);
        reply.hold(now, &mut self.actions);
        self.own_voice.falls_silent(now);
        self.actions.push(Action::CancelReply);
        let is_completed = outcome == Outcome::Completed;
        if is_completed {
            self.own_voice.finished_a_reply();
        }
        self.listener.expects_until =
            (is_completed && self.words.awaits_answer(&reply.text())).then(|| now + FOLLOW_UP);
        if reply.committed {
            self.actions.push(Action::Record {
                heard: reply.heard(),
                outcome,
                problem: reply.problem(),
                withdrawn: reply.withdrawn,
            });
        }
        self.done(outcome, reply.timings);
    }

    fn done(&mut self, outcome: Outcome, timings: Timings) {
        self.actions.send(ServerEvent::Done { outcome, timings });
    }

    fn current_state(&self) -> State {
        match &self.reply {
            _ if self.listener.recording.is_some() => State::Listening,
            _ if !self.listener.is_idle() => State::Thinking,
            Some(reply) if reply.has_sounded() => State::Speaking,
            Some(_) => State::Thinking,
            None => State::Idle,
        }
    }

    fn show(&mut self, state: State) {
        if std::mem::replace(&mut self.state, state) != state {
            self.actions.send(ServerEvent::State { state });
        }
    }
}
