//! A person, a client and the models around the engine, on a virtual clock.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use lantern_protocol::{ClientEvent, Code, Mode, Outcome, Problem, SampleRate, ServerEvent};

use crate::recording::{FRAME, FRAME_TIME, Frame, frames_in};
use crate::turn::{Action, Engine, Heard, Input, JobId, ListenFor, Part, Words};

pub const RATE: SampleRate = SampleRate::constant(8_000);
/// Each of the reply's two pieces lasts two seconds.
pub const REPLY: [&str; 2] = ["one two six ten. ", "red tan sky fog."];
pub const REPLY_SAMPLES: usize = 32_000;
/// A sound that the detector takes for speech and Whisper does not.
pub const COUGH: &str = "";
/// A word that Whisper fails on.
pub const GARBLE: &str = "garble";

pub const WAKE_WORD: &str = "lantern";

struct Plain;

impl Words for Plain {
    fn asks_for_silence(&self, text: &str) -> bool {
        text == "stop"
    }

    fn is_backchannel(&self, text: &str) -> bool {
        text == "mhm"
    }

    fn is_yes_or_no(&self, text: &str) -> bool {
        text == "yes"
    }

    fn is_command(&self, text: &str) -> bool {
        text == "louder"
    }

    fn sounds_unfinished(&self, text: &str) -> bool {
        text.ends_with("the")
    }

    fn hesitates(&self, text: &str) -> bool {
        text.ends_with("um")
    }

    fn awaits_answer(&self, reply: &str) -> bool {
        reply.ends_with('?')
    }

    fn holds_wake_word(&self, text: &str) -> bool {
        text.contains(WAKE_WORD)
    }
}

pub struct Room {
    engine: Engine,
    now: Instant,
    pub hearing_time: Duration,
    pub thinking_time: Duration,
    pub disk_is_full: bool,
    /// The log of Smart Turn's odds.
    pub tune: f32,
    pub has_open_speakers: bool,
    pub reply: [&'static str; 2],
    pub times_it_took_turns: usize,
    /// A frame's samples hold the number of the word that it is part of.
    words: Vec<String>,
    jobs: Vec<(Instant, JobId, Input)>,
    parts: VecDeque<Part>,
    parts_due: Instant,
    buffer: VecDeque<f32>,
    /// What left the loudspeaker. The reply's samples count up from zero.
    pub played: Vec<f32>,
    pub most_buffered: usize,
    pub events: Vec<ServerEvent>,
    pub requests: Vec<String>,
    /// What was said, and what was heard of the reply.
    pub history: Vec<(String, Option<String>)>,
}

impl Room {
    pub fn new(mode: Mode) -> Self {
        let now = Instant::now();
        Self {
            engine: Engine::new(mode, RATE, Box::new(Plain)),
            now,
            hearing_time: Duration::from_millis(200),
            thinking_time: Duration::from_millis(200),
            disk_is_full: false,
            tune: 2.0,
            has_open_speakers: false,
            reply: REPLY,
            times_it_took_turns: 0,
            words: Vec::new(),
            jobs: Vec::new(),
            parts: VecDeque::new(),
            parts_due: now,
            buffer: VecDeque::new(),
            played: Vec::new(),
            most_buffered: 0,
            events: Vec::new(),
            requests: Vec::new(),
            history: Vec::new(),
        }
    }

    /// Each word takes 320 ms.
    pub fn say(&mut self, text: &str) -> &mut Self {
        for word in text.split(' ') {
            self.words.push(word.into());
            let samples = [self.words.len() as f32; FRAME].into();
            let frame = Frame { samples, speech: 0.9, may_echo: self.has_open_speakers };
            (0..10).for_each(|_| self.tick(Some(frame.clone())));
        }
        self
    }

    pub fn wait(&mut self, milliseconds: u64) -> &mut Self {
        let quiet = Frame { samples: [0.0; FRAME].into(), speech: 0.0, may_echo: false };
        (0..frames_in(milliseconds)).for_each(|_| self.tick(Some(quiet.clone())));
        self
    }

    /// Time passes and the client sends no sound.
    pub fn wait_muted(&mut self, milliseconds: u64) -> &mut Self {
        (0..frames_in(milliseconds)).for_each(|_| self.tick(None));
        self
    }

    pub fn send(&mut self, event: ClientEvent) -> &mut Self {
        self.give(Input::Client(event));
        self
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        self.send(ClientEvent::Text { text: text.into() })
    }

    pub fn give(&mut self, input: Input) {
        self.engine.handle(self.now, input);
        self.drain();
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        let outcome = |event: &ServerEvent| match event {
            ServerEvent::Done { outcome, .. } => Some(*outcome),
            _ => None,
        };
        self.events.iter().filter_map(outcome).collect()
    }

    pub fn finals(&self) -> Vec<&str> {
        let finals = self.events.iter().filter_map(|event| match event {
            ServerEvent::Transcript { text, is_final: true } => Some(text.as_str()),
            _ => None,
        });
        finals.collect()
    }

    pub fn is_sounding(&self) -> bool {
        !self.buffer.is_empty()
    }

    pub fn is_at_rest(&self) -> bool {
        self.engine.deadline().is_none() && self.engine.state == lantern_protocol::State::Idle
    }

    fn tick(&mut self, frame: Option<Frame>) {
        self.now += FRAME_TIME;
        let count = RATE.samples_in(FRAME_TIME).min(self.buffer.len());
        self.played.extend(self.buffer.drain(..count));
        // The engine is woken only as a real session would wake it.
        if self.engine.deadline().is_some_and(|deadline| deadline <= self.now) {
            self.drain();
            assert!(self.engine.deadline().is_none_or(|next| next > self.now), "it would spin");
        }
        if let Some(frame) = frame {
            self.give(Input::Frame(frame));
        }
        while let Some(due) = self.jobs.iter().position(|job| job.0 <= self.now) {
            let result = self.jobs.remove(due).2;
            self.give(result);
        }
        while self.parts_due <= self.now
            && self.engine.wants_reply_parts()
            && let Some(part) = self.parts.pop_front()
        {
            self.give(Input::Reply(part));
        }
    }

    fn drain(&mut self) {
        while let Some(action) = self.engine.poll_action(self.now) {
            self.perform(action);
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Send(event) => {
                if event == ServerEvent::Clear {
                    self.buffer.clear();
                }
                self.events.push(event);
            }
            Action::Play(sound) => {
                self.buffer.extend(sound);
                self.most_buffered = self.most_buffered.max(self.buffer.len());
            }
            Action::Warm => {}
            Action::Transcribe(job, frames, wanted) => {
                let heard = Input::Transcribed(job, self.transcribe(&frames, wanted));
                self.jobs.push((self.now + self.hearing_time, job, heard));
            }
            Action::Judge(job, _) => self.jobs.push((self.now, job, Input::Judged(job, self.tune))),
            Action::CancelJob(job) => self.jobs.retain(|other| other.1 != job),
            Action::TakeTurns => self.times_it_took_turns += 1,
            Action::Answer { said, continues } => {
                self.requests.push(if continues { format!("…{said}") } else { said });
                let half = REPLY_SAMPLES / 2;
                let sound = |from| Part::Sound((from..from + half).map(|n| n as f32).collect());
                let [first, second] = self.reply.map(|text| Part::Text(text.into()));
                self.parts = [first, sound(0), second, sound(half), Part::End].into();
                self.parts_due = self.now + self.thinking_time;
            }
            Action::Announce(problem) => {
                self.parts =
                    [Part::Problem(problem), Part::Sound(vec![-1.0; 800]), Part::End].into();
                self.parts_due = self.now;
            }
            Action::CancelReply => self.parts.clear(),
            Action::Commit(_) if self.disk_is_full => {
                self.engine
                    .handle(self.now, Input::NotCommitted(Problem::new(Code::Storage, "full")));
            }
            Action::Commit(said) => {
                assert!(self.history.last().is_none_or(|turn| turn.1.is_some()), "two open turns");
                self.history.push((said, None));
            }
            Action::Record { heard, .. } => {
                assert_eq!(self.history.last_mut().unwrap().1.replace(heard), None);
            }
        }
    }

    /// Only a word with all its frames is heard.
    fn transcribe(&self, frames: &[Frame], wanted: ListenFor) -> Result<Heard, Problem> {
        let runs = frames.chunk_by(|a, b| a.samples[0] == b.samples[0]);
        let whole = runs.filter(|run| run.len() == 10 && run[0].samples[0] > 0.0);
        let words = whole.map(|run| self.words[run[0].samples[0] as usize - 1].as_str());
        let text = words.filter(|word| *word != COUGH).collect::<Vec<_>>().join(" ");
        if text.contains(GARBLE) {
            return Err(Problem::new(Code::Speech, "failed"));
        }
        let closure = if text.ends_with("said") { 0.86 } else { 0.95 };
        let request = text.split_once(WAKE_WORD).filter(|_| wanted != ListenFor::Words);
        Ok(Heard {
            text: request.map_or(&*text, |own| own.1.trim()).into(),
            closure,
            woke: request.is_some(),
        })
    }
}
