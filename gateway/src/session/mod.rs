//! One socket's conversation: carries out what the turn-taking engine decides.

mod floor;
mod jobs;
pub mod line;
mod responder;
mod words;

use std::time::Instant;

use axum::extract::ws::Message;
pub use floor::Floor;
use futures_util::StreamExt;
use jobs::Jobs;
use lantern_core::memory::Hold;
use lantern_core::store::Ending;
use lantern_core::{Cue, Dialogue, TextStream, ThreadId, Whence, check_message};
use lantern_protocol::{
    ClientEvent, Code, Mode, Outcome, Problem, SampleRate, Scopes, ServerEvent, State, Timings,
    WakeWord, pcm,
};
use lantern_voice::turn::{Action, Engine, Input};
use line::{Closed, Line};
use responder::Responder;
use tokio::time::sleep_until;
use words::CoreWords;

use crate::Services;
use crate::speech::Intake;

pub struct Terms {
    pub mode: Mode,
    pub in_rate: SampleRate,
    pub out_rate: SampleRate,
    pub thread: ThreadId,
    pub scopes: Scopes,
    pub whence: Whence,
    pub wants_interview: bool,
    pub is_orb: bool,
}

pub struct Session {
    pub services: Services,
    pub terms: Terms,
    intake: Intake,
    engine: Engine,
    jobs: Jobs,
    responder: Option<Responder>,
    dialogue: Dialogue,
    /// Keeps indexing off the processor from the first word to the end of the reply.
    hold: Option<Hold>,
    /// A reply that could not be stored, to be said when there is quiet.
    unsaved: Option<Problem>,
}

impl Session {
    pub fn new(services: Services, terms: Terms, intake: Intake) -> Self {
        Self {
            engine: Engine::new(
                terms.mode,
                terms.out_rate,
                Box::new(CoreWords {
                    assistant: services.assistant.clone(),
                    follow_up: services.speech.config.settings.orb.follow_up,
                }),
            ),
            dialogue: Dialogue::new(
                services.assistant.clone(),
                terms.thread.clone(),
                terms.scopes.clone(),
            ),
            jobs: Jobs::new(&services, terms.scopes.clone()),
            services,
            terms,
            intake,
            responder: None,
            hold: None,
            unsaved: None,
        }
    }

    pub async fn run(mut self, socket: &mut impl Line) -> Result<(), Closed> {
        if self.terms.is_orb {
            self.services.assistant.set_has_light(true);
        }
        let Terms { in_rate, out_rate, .. } = self.terms;
        self.dialogue.sit_in(self.terms.whence.clone());
        if self.terms.wants_interview {
            self.dialogue.interview_on_first_run();
        }
        let mut listen = self.terms.is_orb.then(|| self.services.orbs.subscribe());
        let mut desktop = futures_util::stream::pending().boxed();
        if self.terms.is_orb {
            self.dialogue.sit_at_desktop();
            desktop = self.services.assistant.desktop_events().boxed();
        }
        let mut presence = self.services.assistant.controls.presence();
        let at_first = *presence.borrow_and_update();
        let mut wake_word = self.services.assistant.controls.wake_word();
        let armed = Some(wake_word.borrow_and_update().clone()).filter(|own| own.on);
        let mut unheard = self.services.assistant.controls.unheard();
        let greetings = [
            ServerEvent::Ready { in_rate, out_rate, thread: self.terms.thread.as_str().into() },
            ServerEvent::Presence { presence: at_first },
            ServerEvent::State { state: State::Idle },
        ];
        for greeting in greetings.into_iter().chain(armed.map(ServerEvent::WakeWord)) {
            tell(socket, greeting).await?;
        }
        loop {
            let deadline = self.engine.deadline();
            let wants_parts = self.engine.wants_reply_parts();
            let part = async { self.responder.as_mut()?.next().await };
            let input = tokio::select! {
                message = socket.next(), if self.engine.wants_client_input() => {
                    self.receive(socket, message?).await?;
                    None
                }
                Some(result) = self.jobs.next() => Some(result),
                cue = self.dialogue.cue(self.engine.is_quiet()) => self.take_cue(socket, cue).await?,
                Some(()) = async { listen.as_mut()?.changed().await.ok() } => tell(socket, ServerEvent::Listen).await?,
                Some(event) = desktop.next() => tell(socket, event).await?,
                Ok(()) = presence.changed() => {
                    let presence = *presence.borrow_and_update();
                    tell(socket, ServerEvent::Presence { presence }).await?
                }
                Ok(()) = wake_word.changed() => {
                    let wake_word = wake_word.borrow_and_update().clone();
                    self.set_listening(socket, wake_word).await?
                }
                Ok(()) = unheard.changed() => {
                    if unheard.borrow_and_update().as_ref() != Some(&self.terms.thread) {
                        continue;
                    }
                    let phrase = wake_word.borrow().phrase.clone();
                    self.set_listening(socket, WakeWord { on: false, phrase }).await?
                }
                Some(part) = part, if wants_parts => Some(Input::Reply(part)),
                () = sleep_until(deadline.unwrap_or_else(Instant::now).into()), if deadline.is_some() => None,
            };
            self.step(socket, input).await?;
        }
    }

    async fn set_listening(
        &mut self,
        socket: &mut impl Line,
        wake_word: WakeWord,
    ) -> Result<Option<Input>, Closed> {
        self.engine.handle(Instant::now(), Input::Listening(wake_word.on));
        tell(socket, ServerEvent::WakeWord(wake_word)).await
    }

    async fn take_cue(
        &mut self,
        socket: &mut impl Line,
        cue: Cue,
    ) -> Result<Option<Input>, Closed> {
        match cue {
            Cue::Show(approval) => tell(socket, ServerEvent::Approval(approval)).await,
            Cue::Choices(choices) => tell(socket, ServerEvent::Choices { choices }).await,
            Cue::Due { text, rings } => {
                self.respond(text);
                tell(socket, ServerEvent::Due { rings }).await.map(|_| Some(Input::Unprompted))
            }
            Cue::GoOn => Ok(self.dialogue.go_on().map(|rest| {
                self.respond(rest);
                Input::Unprompted
            })),
        }
    }

    fn respond(&mut self, reply: TextStream) {
        self.responder = Some(Responder::start(reply, self.services.clone(), self.terms.out_rate));
    }

    async fn receive(&mut self, socket: &mut impl Line, message: Message) -> Result<(), Closed> {
        match message {
            Message::Binary(bytes) => {
                for frame in self.intake.push(&bytes).await? {
                    self.step(socket, Some(Input::Frame(frame))).await?;
                }
                Ok(())
            }
            Message::Text(json) => match serde_json::from_str(&json) {
                Ok(event) => {
                    if matches!(event, ClientEvent::Start | ClientEvent::Interrupt) {
                        self.dialogue.stop_ringing();
                    }
                    self.step(socket, Some(vet(event))).await
                }
                Err(error) => {
                    let cause: String = error.to_string().chars().take(160).collect();
                    let message = format!(
                        "That frame is not a known event ({cause}); send JSON whose type is start, stop, text, interrupt or mode."
                    );
                    tell(socket, ServerEvent::Error(Problem::new(Code::BadRequest, message)))
                        .await
                        .map(drop)
                }
            },
            // The library answers these itself, and ends the stream after a close.
            Message::Ping(_) | Message::Pong(_) | Message::Close(_) => Ok(()),
        }
    }

    async fn step(&mut self, socket: &mut impl Line, input: Option<Input>) -> Result<(), Closed> {
        if let Some(input) = input {
            self.engine.handle(Instant::now(), input);
        }
        loop {
            if !self.engine.is_quiet() && self.hold.is_none() {
                self.hold = Some(self.services.assistant.memory.hold());
            }
            while let Some(action) = self.engine.poll_action(Instant::now()) {
                if let Some(frame) = self.perform(action) {
                    socket.send(frame).await?;
                }
            }
            let Some(problem) = self.unsaved.take_if(|_| self.engine.is_quiet()) else { break };
            self.engine.handle(Instant::now(), Input::Unusable(problem));
        }
        self.hold.take_if(|_| self.engine.is_quiet());
        Ok(())
    }

    /// Only of a turn that was spoken. A chart is not worth an error.
    fn record_wait(&self, timings: &Timings) {
        if let Some(wait) =
            timings.end_of_turn_ms.and(timings.transcript_ms).and(timings.first_sound_ms)
        {
            let assistant = self.services.assistant.clone();
            tokio::task::spawn_blocking(move || {
                assistant.store.add_wait(wait, &assistant.clock.now())
            });
        }
    }

    /// Gives the frame to send, if the action calls for one.
    fn perform(&mut self, action: Action) -> Option<Message> {
        match action {
            Action::Send(event) => {
                if event == ServerEvent::Clear {
                    self.intake.expect_no_more();
                }
                if let ServerEvent::Done { timings, .. } = &event {
                    self.record_wait(timings);
                }
                return Some(text_frame(&event));
            }
            Action::Play(sound) => {
                self.intake.expect(&sound);
                return Some(Message::binary(pcm::encode(&sound)));
            }
            Action::Warm => self.dialogue.warm(),
            Action::Transcribe(job, frames, wanted) => {
                self.jobs.transcribe(&self.services, job, frames, wanted)
            }
            Action::Judge(job, frames) => self.jobs.judge(&self.services, job, frames),
            Action::CancelJob(job) => self.jobs.cancel(job),
            Action::Answer { said, continues } => {
                let answer = if continues { Dialogue::answer_rest } else { Dialogue::answer };
                let reply = answer(&mut self.dialogue, &said);
                self.respond(reply);
            }
            Action::TakeTurns => self.dialogue.take_turns(),
            Action::Announce(problem) => {
                self.respond(futures_util::stream::iter([Err(problem)]).boxed())
            }
            Action::CancelReply => {
                self.responder = None;
                self.dialogue.abandon_draft();
            }
            Action::Commit(said) => {
                let problem = self.dialogue.commit(&said).err()?;
                self.engine.handle(Instant::now(), Input::NotCommitted(problem));
            }
            Action::Record { heard, outcome, problem, withdrawn } => {
                let ending = match (&problem, outcome) {
                    (Some(problem), _) => Ending::after(problem),
                    (None, Outcome::Completed) => Ending::Completed,
                    _ if withdrawn && heard.is_empty() => Ending::Withdrawn,
                    _ => Ending::Interrupted,
                };
                if let Some(problem) = problem {
                    tracing::warn!("A spoken turn failed: {:?}", problem.code);
                }
                self.unsaved = self.dialogue.record(&heard, ending).err();
            }
        }
        None
    }
}

impl Drop for Session {
    /// However the socket ends, history keeps what was heard.
    fn drop(&mut self) {
        if self.terms.is_orb && self.services.orbs.receiver_count() == 0 {
            self.services.assistant.set_has_light(false);
        }
        self.dialogue.hang_up();
        self.engine.handle(Instant::now(), Input::Disconnected);
        while let Some(action) = self.engine.poll_action(Instant::now()) {
            if matches!(action, Action::Commit(_) | Action::Record { .. }) {
                self.perform(action);
            }
        }
    }
}

fn vet(event: ClientEvent) -> Input {
    if let ClientEvent::Text { text } = &event
        && let Err(problem) = check_message(text)
        && problem.code == Code::TooLarge
    {
        return Input::Unusable(problem);
    }
    Input::Client(event)
}

pub fn text_frame(event: &impl serde::Serialize) -> Message {
    Message::text(serde_json::to_string(event).expect("an event is plain data"))
}

/// Gives the engine nothing to do.
async fn tell(socket: &mut impl Line, event: ServerEvent) -> Result<Option<Input>, Closed> {
    socket.send(text_frame(&event)).await.map(|()| None)
}
