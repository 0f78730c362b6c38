//! One thing that a person says, transcribed at each pause in case it is the end.

use std::ops::Range;
use std::time::{Duration, Instant};

use lantern_protocol::{Problem, Timings};

use super::{Action, Actions, Heard, JobId, ListenFor};
use crate::recording::{FRAME_TIME, Frame, PRE_ROLL, frames_in};

/// The pause at which transcription starts. Speech that may be for someone else is in less hurry.
const VOICE_DROPPED: usize = 1;
const OVERHEARD_DROPPED: usize = 3;
/// After a pause this long, speech this long keeps its transcript and is not read again.
const SETTLING: [(usize, usize); 2] =
    [(frames_in(320), frames_in(6_000)), (OVERHEARD_DROPPED, frames_in(10_000))];
/// Smart Turn tells best with this much of the silence.
const JUDGED_SILENCE: usize = 3;

pub struct Utterance {
    pub began: Instant,
    /// When the voice was last heard.
    pub ended: Instant,
    pub listens_for: ListenFor,
    /// The client or the wake word began it, so it is owed a `done` even if nothing was said.
    pub marked: bool,
    pub typed: bool,
    pub withdrawn: bool,
    /// It is the rest of the turn before.
    pub continues: bool,
    /// Lantern spoke during it.
    pub overlaps: bool,
    /// It began while Lantern's voice could reach the microphone.
    pub may_be_echo: bool,
    pub longest_pause: Duration,
    frames: Vec<Frame>,
    /// Those from before the wake word.
    skipped: usize,
    /// The first frame that no settled segment covers.
    unsettled: usize,
    /// Frames since the voice was last heard. None until it has been.
    silence: Option<usize>,
    /// Whether `segments` covers all the speech so far.
    covered: bool,
    segments: Vec<Segment>,
    /// Smart Turn's judgement of the latest pause, once that is asked for.
    tune: Option<(JobId, Option<f32>)>,
    transcribed_at: Instant,
    last_partial: String,
}

struct Segment {
    job: JobId,
    frames: Range<usize>,
    heard: Option<Result<Heard, Problem>>,
}

impl Segment {
    fn woke(&self) -> bool {
        matches!(self.heard, Some(Ok(Heard { woke: true, .. })))
    }
}

impl Utterance {
    pub fn spoken(now: Instant, pre_roll: Vec<Frame>, listens_for: ListenFor) -> Self {
        Self {
            began: now,
            ended: now,
            listens_for,
            marked: false,
            typed: false,
            withdrawn: false,
            continues: false,
            overlaps: false,
            may_be_echo: false,
            longest_pause: Duration::ZERO,
            frames: pre_roll,
            skipped: 0,
            unsettled: 0,
            silence: None,
            covered: true,
            segments: Vec::new(),
            tune: None,
            transcribed_at: now,
            last_partial: String::new(),
        }
    }

    pub fn typed(now: Instant, text: Result<String, Problem>) -> Self {
        let heard = Some(text.map(|text| Heard { text, ..Heard::default() }));
        let segments = vec![Segment { job: JobId(0), frames: 0..0, heard }];
        Self {
            typed: true,
            marked: true,
            segments,
            ..Self::spoken(now, Vec::new(), ListenFor::Words)
        }
    }

    pub fn add(&mut self, now: Instant, frame: Frame, voiced: bool, actions: &mut Actions) {
        if voiced && self.covered {
            self.go_on(actions);
        }
        self.frames.push(frame);
        if voiced {
            (self.silence, self.covered, self.ended) = (Some(0), false, now);
        } else if let Some(silence) = &mut self.silence {
            *silence += 1;
            let is_addressed = self.listens_for == ListenFor::Words;
            if *silence >= if is_addressed { VOICE_DROPPED } else { OVERHEARD_DROPPED } {
                self.transcribe_rest(actions);
            }
        }
    }

    /// The pause was not the end.
    fn go_on(&mut self, actions: &mut Actions) {
        let (Some(pause), Some(last)) = (self.silence, self.segments.last()) else { return };
        self.longest_pause = self.longest_pause.max(FRAME_TIME * pause as u32);
        actions.extend(self.tune.take().map(|(job, _)| Action::CancelJob(job)));
        // Overheard speech is never needed whole, so its length is no reason to read it again.
        let is_overheard = self.listens_for != ListenFor::Words;
        let length = last.frames.len().max(if is_overheard { SETTLING[0].1 } else { 0 });
        if last.woke() || SETTLING.iter().any(|least| pause >= least.0 && length >= least.1) {
            self.unsettled = self.frames.len() - pause.min(PRE_ROLL);
        } else {
            actions.extend(self.segments.pop().map(|segment| Action::CancelJob(segment.job)));
        }
    }

    pub fn transcribe_rest(&mut self, actions: &mut Actions) {
        if !std::mem::replace(&mut self.covered, true) {
            self.transcribe(self.unsettled..self.frames.len(), actions);
        }
    }

    fn transcribe(&mut self, frames: Range<usize>, actions: &mut Actions) {
        let job = actions.new_job();
        actions.push(Action::Transcribe(job, self.frames[frames.clone()].into(), self.listens_for));
        self.segments.push(Segment { job, frames, heard: None });
    }

    pub fn transcribed(&mut self, now: Instant, job: JobId, heard: &Result<Heard, Problem>) {
        if let Some(segment) = self.segments.iter_mut().find(|segment| segment.job == job) {
            (segment.heard, self.transcribed_at) = (Some(heard.clone()), now);
        }
    }

    /// Makes overheard speech a turn from the first segment that `calls`, and drops all before it.
    pub fn take_up(&mut self, calls: impl Fn(&Heard) -> bool, actions: &mut Actions) -> bool {
        let is_call = |segment: &Segment| matches!(&segment.heard, Some(Ok(heard)) if calls(heard));
        let Some(call) = self.segments.iter().position(is_call) else { return false };
        let later = self.segments.split_off(call + 1);
        actions.extend(self.segments.drain(..call).map(|segment| Action::CancelJob(segment.job)));
        (self.listens_for, self.marked, self.may_be_echo) = (ListenFor::Words, true, false);
        (self.began, self.longest_pause) = (self.ended, Duration::ZERO);
        self.skipped = self.segments[0].frames.start;
        self.read_again(later, actions);
        true
    }

    /// Makes all of it a turn.
    pub fn take_whole(&mut self, actions: &mut Actions) {
        self.listens_for = ListenFor::Words;
        let segments = std::mem::take(&mut self.segments);
        self.read_again(segments, actions);
    }

    /// Listening for the wake word, Whisper may have been spared their words.
    fn read_again(&mut self, segments: Vec<Segment>, actions: &mut Actions) {
        for segment in segments {
            actions.push(Action::CancelJob(segment.job));
            self.transcribe(segment.frames, actions);
        }
    }

    /// Gives its latest frames.
    pub fn abandon(mut self, actions: &mut Actions) -> Vec<Frame> {
        actions.extend(self.segments.iter().map(|segment| Action::CancelJob(segment.job)));
        self.frames.split_off(self.frames.len().saturating_sub(PRE_ROLL))
    }

    /// Smart Turn's judgement of this pause. The first call asks for it.
    pub fn tune(&mut self, actions: &mut Actions) -> Option<f32> {
        let ask = || {
            let job = actions.new_job();
            let spare = self.silence.unwrap_or_default().saturating_sub(JUDGED_SILENCE);
            actions.push(Action::Judge(job, self.frames[..self.frames.len() - spare].into()));
            (job, None)
        };
        self.tune.get_or_insert_with(ask).1
    }

    pub fn judged(&mut self, job: JobId, odds: f32) {
        self.tune.iter_mut().filter(|tune| tune.0 == job).for_each(|tune| tune.1 = Some(odds));
    }

    /// Everything said so far, once it is all known.
    pub fn transcript(&self) -> Option<Result<Heard, Problem>> {
        let is_known = self.covered && self.segments.iter().all(|segment| segment.heard.is_some());
        is_known.then(|| self.so_far())
    }

    fn so_far(&self) -> Result<Heard, Problem> {
        let mut parts = self.segments.iter().map_while(|segment| segment.heard.clone());
        parts.try_fold(Heard::default(), |whole, part| Ok(whole.then(part?)))
    }

    /// The words so far, if they have yet to be sent.
    pub fn news(&mut self) -> Option<String> {
        let text = self.so_far().ok()?.text;
        // A reading that was dropped is not taken back.
        let is_news = !self.last_partial.starts_with(&text);
        is_news.then(|| self.last_partial = text.clone()).map(|()| text)
    }

    pub fn silence(&self) -> Option<Duration> {
        self.silence.map(|frames| FRAME_TIME * frames as u32)
    }

    pub fn is_covered(&self) -> bool {
        self.covered
    }

    pub fn length(&self) -> Duration {
        FRAME_TIME * (self.frames.len() - self.skipped) as u32
    }

    pub fn timings(&self) -> Timings {
        let transcript_ms = self.silence.map(|_| milliseconds(self.ended, self.transcribed_at));
        Timings { transcript_ms, ..Timings::default() }
    }
}

pub fn milliseconds(from: Instant, to: Instant) -> u64 {
    (to - from).as_millis() as u64
}
