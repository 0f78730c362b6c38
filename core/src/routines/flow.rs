//! Takes a run through its steps. Its place is stored at each, so a restart goes on from there.

use std::pin::pin;
use std::sync::{Arc, Weak};

use futures_util::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use lantern_config::data::PROMPTS;
use lantern_protocol::{CallStatus, Code, Problem};
use serde::{Deserialize, Serialize};

use super::{Kind, Notice, Routine, Run, Status, Step, heartbeat};
use crate::wording::say;
use crate::{Assistant, Caller, Event, Request, Style, ThreadId, words};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    /// As it was when the run began, so an edit does not move the steps under it.
    pub routine: Routine,
    pub resume: Timestamp,
    is_asked_for: bool,
    step: usize,
    /// Said together, at the next delay or the end.
    unsaid: String,
}

impl Progress {
    pub fn start(routine: &Routine, resume: Timestamp) -> Self {
        Self {
            routine: routine.clone(),
            resume,
            is_asked_for: false,
            step: 0,
            unsaid: String::new(),
        }
    }
}

/// Lives while someone waits for what a run has to say. Otherwise that is delivered.
pub type Audience = Weak<()>;

struct Flow {
    assistant: Assistant,
    run: Run,
    progress: Progress,
    audience: Audience,
    /// Up to here, its time is in the run's duration.
    counted: Timestamp,
}

/// Until its end or its next delay.
pub async fn follow(
    assistant: Assistant,
    mut run: Run,
    audience: Audience,
) -> Result<Run, Problem> {
    let Some(progress) = run.progress.take() else { return Ok(run) };
    let asks = progress
        .routine
        .steps
        .iter()
        .any(|step| matches!(step, Step::Prompt(_) | Step::Condition(_) | Step::Widget(_)));
    let _turn = if asks { assistant.scheduler.turns.acquire().await.ok() } else { None };
    let mut flow = Flow {
        counted: assistant.clock.now().timestamp(),
        assistant: assistant.clone(),
        run,
        progress,
        audience,
    };
    flow.run.status = match flow.take_steps().await {
        Ok(status) => status,
        Err(problem) => {
            if flow.progress.routine.kind != Kind::Heartbeat {
                let failure =
                    say!(run_failed, title = flow.progress.routine.title(), error = problem);
                append(&mut flow.progress.unsaid, &failure);
            }
            flow.run.error = Some(problem.message);
            Status::Failed
        }
    };
    let saved = flow.save(false);
    assistant.scheduler.wake();
    assistant.delivery.stir();
    saved
        .inspect_err(|problem| tracing::warn!("A run was not recorded. {problem}"))
        .map(|_| flow.run)
}

fn append(text: &mut String, more: &str) {
    let stop = if more.trim().ends_with(char::is_alphanumeric) { "." } else { "" };
    text.extend([if text.is_empty() || more.is_empty() { "" } else { " " }, more.trim(), stop]);
}

impl Flow {
    /// `Running` if it has stopped to wait.
    async fn take_steps(&mut self) -> Result<Status, Problem> {
        if self.progress.routine.kind == Kind::Heartbeat {
            let said = heartbeat::beat(&self.assistant, self.progress.is_asked_for).await?;
            said.iter().for_each(|said| self.add_output(said));
            return Ok(if said.is_some() { Status::Done } else { Status::Skipped });
        }
        while let Some(step) = self.progress.routine.steps.get(self.progress.step).cloned() {
            let (now, is_unasked) =
                (self.assistant.clock.now().timestamp(), self.audience.strong_count() == 0);
            if is_unasked && self.assistant.controls.is_paused() {
                return Ok(Status::Running);
            }
            if !self.progress.is_asked_for && self.assistant.routine(&self.run.routine)?.paused {
                return Ok(Status::Skipped);
            }
            // After a crash a question is asked again, and an action is not done again.
            let (place, is_action) = (self.progress.step, matches!(step, Step::Action(_)));
            (self.progress.step, self.progress.resume) = (place + usize::from(is_action), now);
            if !self.save(true)? {
                return Ok(Status::Skipped);
            }
            let asker = Caller::Routine { is_dictated: self.progress.routine.is_dictated };
            let said = match step {
                Step::Delay(seconds) => {
                    self.progress.step += 1;
                    self.progress.resume =
                        now.checked_add(SignedDuration::from_secs(seconds.into())).unwrap_or(now);
                    return Ok(Status::Running);
                }
                Step::Say(text) => text,
                Step::Prompt(question) => {
                    let next = self.progress.routine.steps.get(place + 1);
                    let is_for_widget = matches!(next, Some(Step::Widget(_)));
                    Some(self.ask(question, asker).await?)
                        .filter(|_| !is_for_widget)
                        .unwrap_or_default()
                }
                Step::Widget(name) => {
                    // A model wrote the widget, and so the question.
                    let question = self.assistant.widget(&name)?.question();
                    let answer = self
                        .ask_in(Style::Written, question, Caller::Routine { is_dictated: false })
                        .await?;
                    self.assistant.refresh_widget(&name, &answer).map(|()| String::new())?
                }
                Step::Action(words) => {
                    let order = self.progress.routine.actions.get(&words).cloned();
                    let said = self.ask(words, order.map_or(asker, Caller::Kept)).await?;
                    // A light that comes on by itself needs no announcement.
                    if is_unasked
                        && self.progress.routine.acts_on_home(&self.progress.routine.steps[place])
                    {
                        append(&mut self.run.output, &said);
                        String::new()
                    } else {
                        said
                    }
                }
                Step::Condition(question) => match words::opening_verdict(
                    &self.ask(PROMPTS.condition.replace("{}", &question), asker).await?,
                ) {
                    Some(true) => String::new(),
                    Some(false) => return Ok(Status::Skipped),
                    None => return Err(Problem::new(Code::ModelFailed, say!(no_verdict))),
                },
            };
            self.add_output(&said);
            self.progress.step = place + 1;
        }
        Ok(Status::Done)
    }

    async fn ask(&self, said: String, caller: Caller) -> Result<String, Problem> {
        self.ask_in(Style::Spoken, said, caller).await
    }

    async fn ask_in(&self, style: Style, said: String, caller: Caller) -> Result<String, Problem> {
        let (assistant, run) = (&self.assistant, &self.run);
        let thread = ThreadId::named_or_new(Some(format!("routine-{}-{}", run.routine, run.id)))?;
        assistant
            .store
            .write(|ledger| ledger.begin_thread_of_run(&thread, run.id, &assistant.clock.now()))?;
        let (is_action, mut reply) = (matches!(caller, Caller::Kept(_)), String::new());
        let mut events = pin!(assistant.converse(Request {
            caller,
            attended: false,
            ..Request::new(thread, said, style)
        })?);
        while let Some(event) = events.try_next().await? {
            match event {
                Event::Tool(call) if is_action && call.status != CallStatus::Done => {
                    return Err(Problem::new(Code::Conflict, call.result));
                }
                event => reply += &event.into_text(),
            }
        }
        Ok(reply)
    }

    fn add_output(&mut self, said: &str) {
        append(&mut self.run.output, said);
        append(&mut self.progress.unsaid, said);
    }

    /// Unless it `goes_on` at once, what it has to say is posted. False if it has been deleted.
    fn save(&mut self, goes_on: bool) -> Result<bool, Problem> {
        let now = self.assistant.clock.now().timestamp();
        self.run.duration_ms +=
            std::mem::replace(&mut self.counted, now).duration_until(now).as_millis().max(0) as i64;
        let said = if goes_on { String::new() } else { std::mem::take(&mut self.progress.unsaid) };
        let is_for_anyone = !said.is_empty() && self.audience.strong_count() == 0;
        let notice = is_for_anyone.then(|| Notice::new(&self.progress.routine, now, Some(said)));
        self.run.progress = (self.run.status == Status::Running).then(|| self.progress.clone());
        Ok(self.assistant.store.write(|ledger| {
            let is_there = ledger.save_run(&self.run, goes_on)?;
            notice
                .filter(|_| is_there)
                .map(|notice| ledger.add_notice(self.run.id, &notice))
                .transpose()?;
            Ok(is_there)
        })?)
    }
}

impl Assistant {
    /// Runs it apart from its schedule, and waits for its end or its first delay. With `aloud`, what
    /// it says is delivered too, if anyone is listening.
    pub async fn run_now(&self, id: &str, aloud: bool) -> Result<Run, Problem> {
        let (routine, now) = (self.routine(id)?, self.clock.now().timestamp());
        let mut run = Run::new(&routine, now, Status::Running);
        if let Some(progress) = &mut run.progress {
            progress.is_asked_for = true;
            progress
                .routine
                .steps
                .extend(super::engine::own_words(&routine, &self.clock.now()).map(Step::Say));
        }
        self.store.write(|ledger| {
            while !ledger.add_run(&mut run)? {
                run.due += SignedDuration::from_millis(1);
            }
            ledger.save_run(&run, true)
        })?;
        let is_heard = aloud && self.delivery.has_listener() && !self.controls.is_paused();
        let waiting = (!is_heard).then(Arc::default);
        let task = self.tasks.spawn(follow(
            self.clone(),
            run,
            waiting.as_ref().map(Arc::downgrade).unwrap_or_default(),
        ));
        task.await.map_err(|_| Problem::new(Code::Storage, "That run crashed; try again."))?
    }
}
