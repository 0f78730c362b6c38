//! A conversation by voice, in which one turn of the agent may span several spoken ones: it asks
//! for approval, hears yes or no, and goes on.

use std::sync::{Arc, Mutex};

use async_stream::try_stream;
use lantern_protocol::{Approval, Problem, Scope, Scopes};
use tokio::sync::{mpsc, oneshot};

use crate::agent::{Agent, GO_AHEAD};
use crate::exchange::{Events, Exchange};
use crate::routines::{Call, Herald};
use crate::script::LAST_WORDS;
use crate::store::{Ending, Turn};
use crate::tools::interview;
use crate::understanding::understand;
use crate::wording::say;
use crate::{
    Assistant, Caller, Event, Request, Style, TextStream, ThreadId, Whence, locked, words,
};

/// Each spoken turn is an `answer`, a `commit` and a `record`. An answer may be abandoned.
pub struct Dialogue {
    assistant: Assistant,
    thread: ThreadId,
    scopes: Scopes,
    whence: Whence,
    draft: Option<Draft>,
    speaking: Option<(Exchange, Part)>,
    waiting: Option<Waiting>,
    herald: Herald,
    questions: (mpsc::UnboundedSender<Cue>, mpsc::UnboundedReceiver<Cue>),
    opens_interview: bool,
    says_it_takes_turns: bool,
}

pub enum Cue {
    /// This is about to be asked aloud.
    Show(Approval),
    /// The same for a question of Lantern's own, with the ways to answer it.
    Choices(Vec<String>),
    /// The question was settled some other way, so there is more to say: call `go_on`.
    GoOn,
    /// Something has come due, to be said now. A `record` follows.
    Due { text: TextStream, rings: bool },
}

enum Draft {
    New(Box<Exchange>, Part),
    /// None if the question is only asked again.
    Verdict(Option<bool>, Part),
    /// It is checked only at the commit, so that a draft costs no try.
    Pin(String, oneshot::Sender<Result<(), String>>, Part),
}

struct Waiting {
    exchange: Exchange,
    approval: Approval,
    was_heard: bool,
}

/// What is said in one spoken turn: the model's words, then perhaps a question.
type Part = Arc<Mutex<(String, Option<Approval>)>>;

impl Dialogue {
    pub fn new(assistant: Assistant, thread: ThreadId, scopes: Scopes) -> Self {
        let questions = mpsc::unbounded_channel();
        let herald = Herald::new(&assistant, &thread, scopes.are_a_guests());
        Self {
            assistant,
            thread,
            scopes,
            whence: Whence::ThisMachine,
            herald,
            draft: None,
            speaking: None,
            waiting: None,
            questions,
            opens_interview: false,
            says_it_takes_turns: false,
        }
    }

    /// Begins with the interview, if there has never been one.
    pub fn interview_on_first_run(&mut self) {
        self.opens_interview =
            self.scopes.allow(Scope::Admin) && self.assistant.is_first_run().unwrap_or_default();
    }

    /// It is on the desktop that is watched, so suggestions are said here.
    pub fn sit_at_desktop(&mut self) {
        self.herald.is_at_desktop = true;
    }

    pub fn sit_in(&mut self, whence: Whence) {
        self.whence = whence;
    }

    /// It hears its own voice too well to be interrupted, and says so when there is quiet.
    pub fn take_turns(&mut self) {
        self.says_it_takes_turns = true;
    }

    pub fn warm(&self) {
        if self.speaking.is_none() && self.waiting.is_none() {
            Agent::warm(&self.assistant, &self.request("?")).ok();
        }
    }

    pub fn answer(&mut self, said: &str) -> TextStream {
        self.answer_request(self.request(said))
    }

    /// The person had only paused. Unless the last turn has acted or these words are a command, the
    /// two are one.
    pub fn answer_rest(&mut self, said: &str) -> TextStream {
        let last = self.assistant.store.turns(Some(&self.thread), None, 1).unwrap_or_default();
        let is_open = |turn: &Turn| {
            turn.outcome == Some(Ending::Interrupted)
                && turn.calls.is_empty()
                && turn.script.is_none()
                && self.waiting.is_none()
                && understand(said, &self.assistant.setting()).is_none()
        };
        self.answer_request(match last.into_iter().find(is_open) {
            Some(first) => Request {
                replaces: Some(first.id),
                ..self.request(&format!("{} {said}", first.said))
            },
            None => self.request(said),
        })
    }

    fn answer_request(&mut self, request: Request) -> TextStream {
        let part = Part::default();
        if let Some(reply) = self.answer_guarded(&request.said, &part) {
            return reply;
        }
        let (draft, events) = match (&self.waiting, words::verdict(&request.said)) {
            (Some(Waiting { approval, .. }), Some(true))
                if !self.scopes.allow(Scope::Approve)
                    && self.assistant.approvals.is_waiting(&approval.id) =>
            {
                let words = say!(not_from_here);
                locked(&part).1 = Some(Approval { question: words.clone(), ..approval.clone() });
                self.draft = Some(Draft::Verdict(None, part));
                return once(Ok(words));
            }
            // A yes covers only a question that was heard to its end.
            (Some(Waiting { approval, was_heard: false, .. }), Some(true))
                if self.assistant.approvals.is_waiting(&approval.id) =>
            {
                locked(&part).1 = Some(approval.clone());
                self.draft = Some(Draft::Verdict(None, part));
                return once(Ok(approval.question.clone()));
            }
            (Some(waiting), verdict @ Some(_)) => {
                (Draft::Verdict(verdict, part.clone()), waiting.exchange.events())
            }
            _ => {
                let exchange = Exchange::begin(&self.assistant, request);
                let events = exchange.events();
                (Draft::New(Box::new(exchange), part.clone()), events)
            }
        };
        self.draft = Some(draft);
        self.narrate(events, part)
    }

    /// Anyone can say yes, so a way into the home opens only to the PIN. None if these words are
    /// a no, or about something else.
    fn answer_guarded(&mut self, said: &str, part: &Part) -> Option<TextStream> {
        let Waiting { approval, exchange, was_heard } =
            self.waiting.as_ref().filter(|own| own.approval.guarded)?;
        let is_yes = words::verdict(said) == Some(true);
        // A PIN that was misheard is still a secret, so all that is no command is taken for one.
        let is_pin =
            self.assistant.has_pin() && understand(said, &self.assistant.setting()).is_none();
        if !is_yes && !is_pin {
            return None;
        }
        if (is_yes || !was_heard) && self.assistant.approvals.is_waiting(&approval.id) {
            let lead = if is_yes { say!(yes_is_not_enough) + " " } else { String::new() };
            *locked(part) = (lead.clone(), Some(approval.clone()));
            self.draft = Some(Draft::Verdict(None, part.clone()));
            return Some(once(Ok(lead + &approval.question)));
        }
        let (sender, checked) = oneshot::channel();
        let (rest, own_part) = (self.narrate(exchange.events(), part.clone()), part.clone());
        self.draft = Some(Draft::Pin(said.into(), sender, part.clone()));
        Some(Box::pin(try_stream! {
            let Ok(checked) = checked.await else { return };
            if let Err(words) = checked.map_err(|words| words + " ") {
                locked(&own_part).0.push_str(&words);
                yield words;
            }
            for await text in rest {
                yield text?;
            }
        }))
    }

    /// The socket has gone, so whatever was due and only half said is still due.
    pub fn hang_up(&mut self) {
        self.herald.settle(Some(0)).ok();
    }

    /// The person has cut in.
    pub fn stop_ringing(&mut self) {
        self.herald.stop_ringing();
    }

    pub fn abandon_draft(&mut self) {
        self.draft = None;
    }

    /// Anything but yes or no withdraws a question that is waiting.
    pub fn commit(&mut self, said: &str) -> Result<(), Problem> {
        self.herald.note_use();
        let (mut exchange, part) = match (self.draft.take(), self.waiting.take()) {
            (Some(Draft::Verdict(verdict, part)), Some(Waiting { exchange, approval, .. })) => {
                verdict.map(|approve| self.assistant.approvals.answer(&approval.id, approve));
                self.speaking = Some((exchange, part));
                return Ok(());
            }
            (Some(Draft::Pin(said, sender, part)), Some(Waiting { exchange, approval, .. })) => {
                let assistant = self.assistant.clone();
                self.assistant.tasks.spawn_blocking(move || {
                    let is_open = assistant.approvals.is_waiting(&approval.id);
                    let checked = if is_open { assistant.check_pin(&said) } else { Ok(()) };
                    assistant.approvals.answer(&approval.id, is_open && checked.is_ok());
                    sender.send(checked).ok();
                });
                self.speaking = Some((exchange, part));
                return Ok(());
            }
            (Some(Draft::New(exchange, part)), _) => (*exchange, part),
            _ => (Exchange::unanswered(&self.assistant, self.request(said)), Part::default()),
        };
        exchange.commit()?;
        self.speaking = Some((exchange, part));
        Ok(())
    }

    /// Stores as much of the reply as was heard. A question is no part of the reply.
    pub fn record(&mut self, heard: &str, ending: Ending) -> Result<(), Problem> {
        let speaking = self.speaking.take();
        let (written, asks) = speaking
            .as_ref()
            .map(|(_, part)| std::mem::take(&mut *locked(part)))
            .unwrap_or_default();
        self.herald.settle(match ending {
            Ending::Completed => Some(usize::MAX),
            Ending::Interrupted => Some(heard.len()),
            // The client has called it off.
            Ending::Withdrawn => Some(1),
            Ending::Failed | Ending::Refused => None,
        })?;
        let Some((mut exchange, _)) = speaking else { return Ok(()) };
        exchange.add_reply(heard.get(..written.len()).unwrap_or(heard));
        let Some(approval) = asks.filter(|_| ending != Ending::Withdrawn) else {
            return exchange.record(ending);
        };
        let was_heard = heard.len() + LAST_WORDS >= written.len() + approval.question.len();
        exchange.record(Ending::Interrupted)?;
        self.waiting = Some(Waiting { exchange, approval, was_heard });
        Ok(())
    }

    /// Only `Show` and `Choices` come unless it `is_quiet`.
    pub async fn cue(&mut self, is_quiet: bool) -> Cue {
        if is_quiet && std::mem::take(&mut self.opens_interview) {
            let text = self.speak_first(say!(first_run), Caller::Kept(interview::opening()));
            return Cue::Due {
                text: text.unwrap_or_else(|problem| once(Err(problem))),
                rings: false,
            };
        }
        if is_quiet && std::mem::take(&mut self.says_it_takes_turns) {
            return Cue::Due { text: once(Ok(say!(taking_turns))), rings: false };
        }
        let settled = async {
            let waiting = self.waiting.as_ref().filter(|_| is_quiet)?;
            self.assistant.approvals.settled(&waiting.approval.id).await;
            Some(())
        };
        tokio::select! {
            Some(cue) = self.questions.1.recv() => cue,
            Some(()) = settled => Cue::GoOn,
            call = self.herald.next(), if is_quiet && self.waiting.is_none() => self.announce(call),
        }
    }

    fn announce(&mut self, call: Call) -> Cue {
        match call {
            Call::RingAgain(words) => Cue::Due { text: once(Ok(words)), rings: true },
            Call::Bulletin { script, rings } => {
                let words = script.text.clone();
                // It is worth saying even if it cannot be stored.
                let text = self.speak_first(say!(unprompted), Caller::Announcing(script));
                Cue::Due { text: text.unwrap_or_else(|_| once(Ok(words))), rings }
            }
        }
    }

    fn speak_first(&mut self, stand_in: String, caller: Caller) -> Result<TextStream, Problem> {
        let (mut exchange, part) = (
            Exchange::begin(&self.assistant, Request { caller, ..self.request(&stand_in) }),
            Part::default(),
        );
        exchange.commit()?;
        let text = self.narrate(exchange.events(), part.clone());
        self.speaking = Some((exchange, part));
        Ok(text)
    }

    /// The rest of the turn that was waiting. A `record` follows.
    pub fn go_on(&mut self) -> Option<TextStream> {
        let (exchange, part) = (self.waiting.take()?.exchange, Part::default());
        let text = self.narrate(exchange.events(), part.clone());
        self.speaking = Some((exchange, part));
        Some(text)
    }

    fn request(&self, said: &str) -> Request {
        Request {
            scopes: self.scopes.clone(),
            whence: self.whence.clone(),
            ..Request::new(self.thread.clone(), said.into(), Style::Spoken)
        }
    }

    fn narrate(&self, events: Events, part: Part) -> TextStream {
        let (questions, assistant) = (self.questions.0.clone(), self.assistant.clone());
        Box::pin(try_stream! {
            while let Some(event) = events.next().await {
                match event? {
                    Event::Text(text) => {
                        locked(&part).0.push_str(&text);
                        yield text;
                    }
                    Event::Approval(mut approval) => {
                        if let Some(intent) = approval.question.strip_suffix(GO_AHEAD).filter(|_| approval.guarded) {
                            let ask = if assistant.has_pin() { say!(ask_pin) } else { say!(ask_approval) };
                            approval.question = intent.to_owned() + &ask;
                        }
                        locked(&part).1 = Some(approval.clone());
                        questions.send(Cue::Show(approval.clone())).ok();
                        yield approval.question;
                        return;
                    }
                    Event::Choices(choices) => drop(questions.send(Cue::Choices(choices))),
                    Event::Tool(_) => {}
                }
            }
        })
    }
}

fn once(text: Result<String, Problem>) -> TextStream {
    Box::pin(futures_util::stream::iter([text]))
}
