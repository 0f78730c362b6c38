//! Finds where utterances begin, and keeps them in order until they are taken up.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use lantern_protocol::limits::RECORDING;
use lantern_protocol::{Mode, Problem};

use super::own_voice::OwnVoice;
use super::patience::SHORTEST;
use super::utterance::Utterance;
use super::{Action, Actions, Heard, ListenFor, Words};
use crate::recording::{FRAME_TIME, Frame, Gate, PRE_ROLL};

/// How long `start` waits for a voice, unless the client marks the end.
const NOBODY_SPOKE: Duration = Duration::from_secs(8);
/// A client that stops sending sound has fallen silent.
const SOUND_STOPPED: Duration = Duration::from_millis(1_000);
/// A client may send this much at once, and then nothing for as long.
const LONGEST_BURST: Duration = Duration::from_secs(2);
/// "Stop" needs no wake word for this long after it has spoken, so an alarm can be stopped between rings.
const STOPPABLE: Duration = Duration::from_secs(15);
/// An answer may begin this long before its question has ended.
const EARLY_ANSWER: Duration = Duration::from_millis(1_500);
const BACKLOG: usize = 4;

pub struct Listener {
    pub mode: Mode,
    /// False after "stop listening".
    pub is_on: bool,
    /// Until then, speech needs no wake word.
    pub expects_until: Option<Instant>,
    gate: Gate,
    pre_roll: VecDeque<Frame>,
    /// Ended, and waiting for their transcripts.
    finished: VecDeque<Utterance>,
    pub recording: Option<Utterance>,
    /// Speech that is not known to be for Lantern. Never there along with `recording`.
    overheard: Option<Utterance>,
    /// When the sound received so far runs out.
    sound_until: Option<Instant>,
}

impl Listener {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            is_on: true,
            expects_until: None,
            gate: Gate::default(),
            pre_roll: VecDeque::new(),
            finished: VecDeque::new(),
            recording: None,
            overheard: None,
            sound_until: None,
        }
    }

    pub fn hear(&mut self, now: Instant, frame: Frame, own: &OwnVoice, actions: &mut Actions) {
        self.forget_stale_sound(now, actions);
        let until = self.sound_until.map_or(now, |until| until.max(now)) + FRAME_TIME;
        self.sound_until = Some(until.min(now + LONGEST_BURST));
        let voiced = self.gate.is_voiced(&frame);
        let listens_for = self.listens_for(now, own);
        match listens_for {
            None => self.drop_overheard(actions),
            Some(ListenFor::Words) => self.stop_overhearing(now, actions),
            Some(_) => {}
        }
        if voiced
            && self.current().is_none()
            && let Some(wanted) = listens_for
        {
            self.open(now, wanted, actions).may_be_echo = frame.may_echo && own.is_in_the_air(now);
        }
        // Kept while recording too, since the next turn may begin just as this one is closed.
        if voiced && self.current().is_some() {
            self.pre_roll.clear();
        } else {
            self.pre_roll.push_back(frame.clone());
            self.pre_roll.drain(..self.pre_roll.len().saturating_sub(PRE_ROLL));
        }
        let Some(utterance) = self.current() else { return };
        utterance.overlaps |= voiced && own.is_in_the_air(now);
        utterance.add(now, frame, voiced, actions);
        if utterance.length() >= RECORDING {
            self.close(actions);
            self.drop_overheard(actions);
        }
    }

    /// Speech needs no wake word from now on, but some is under way. Half of it could say the opposite
    /// of the whole, so it is taken whole or not at all.
    fn stop_overhearing(&mut self, now: Instant, actions: &mut Actions) {
        let Some(utterance) = &mut self.overheard else { return };
        if self.mode == Mode::Wake && now < utterance.began + EARLY_ANSWER {
            utterance.take_whole(actions);
            self.recording = self.overheard.take();
        } else if self.mode == Mode::Open && utterance.is_covered() {
            self.drop_overheard(actions);
        }
    }

    /// What a voice that began now would be heard for.
    fn listens_for(&self, now: Instant, own: &OwnVoice) -> Option<ListenFor> {
        let is_expected = self.expects_until.is_some_and(|until| now < until);
        Some(match self.mode {
            _ if !self.is_on => return None,
            Mode::Push => return None,
            _ if own.has_the_floor(now) => ListenFor::WakeWordOrStop,
            Mode::Open => ListenFor::Words,
            Mode::Wake if is_expected => ListenFor::Words,
            Mode::Wake if own.is_replying || own.has_spoken_within(STOPPABLE, now) => {
                ListenFor::WakeWordOrStop
            }
            Mode::Wake => ListenFor::WakeWord,
        })
    }

    /// `over_reply` drops the sound from before, which may be Lantern's own voice.
    pub fn start(&mut self, now: Instant, over_reply: bool, actions: &mut Actions) {
        self.forget_stale_sound(now, actions);
        if let Some(overheard) = self.overheard.take() {
            self.pre_roll = overheard.abandon(actions).into();
        }
        if over_reply {
            self.pre_roll.clear();
        }
        let utterance = self.open(now, ListenFor::Words, actions);
        (utterance.marked, utterance.may_be_echo) = (true, false);
    }

    fn open(&mut self, now: Instant, wanted: ListenFor, actions: &mut Actions) -> &mut Utterance {
        let is_addressed = wanted == ListenFor::Words;
        let place = if is_addressed { &mut self.recording } else { &mut self.overheard };
        place.get_or_insert_with(|| {
            actions.extend(is_addressed.then_some(Action::Warm));
            Utterance::spoken(now, self.pre_roll.drain(..).collect(), wanted)
        })
    }

    fn current(&mut self) -> Option<&mut Utterance> {
        self.recording.as_mut().or(self.overheard.as_mut())
    }

    /// True if overheard speech has just turned out to be for Lantern.
    pub fn weigh_overheard(
        &mut self,
        own: &OwnVoice,
        words: &dyn Words,
        actions: &mut Actions,
    ) -> bool {
        let Some(utterance) = &mut self.overheard else { return false };
        let may_wake = !own.said_wake_word(utterance, words);
        let may_stop = utterance.listens_for == ListenFor::WakeWordOrStop;
        let calls = |heard: &Heard| {
            (may_wake && heard.woke) || (may_stop && words.asks_for_silence(&heard.text))
        };
        if utterance.take_up(calls, actions) {
            self.recording = self.overheard.take();
            actions.push(Action::Warm);
            return true;
        }
        if utterance.transcript().is_some() && utterance.silence() >= Some(SHORTEST) {
            self.overheard = None;
        }
        false
    }

    pub fn drop_overheard(&mut self, actions: &mut Actions) {
        self.overheard.take().map(|utterance| utterance.abandon(actions));
    }

    /// Sound from before a gap in the stream does not lead into what follows the gap.
    fn forget_stale_sound(&mut self, now: Instant, actions: &mut Actions) {
        if self.sound_until.is_some_and(|until| now > until + SOUND_STOPPED) {
            self.pre_roll.clear();
            self.gate = Gate::default();
            self.drop_overheard(actions);
        }
    }

    pub fn close(&mut self, actions: &mut Actions) {
        if let Some(mut utterance) = self.recording.take() {
            utterance.transcribe_rest(actions);
            self.finished.push_back(utterance);
        }
    }

    pub fn add_typed(&mut self, now: Instant, text: Result<String, Problem>) {
        self.finished.push_back(Utterance::typed(now, text));
    }

    /// What has been said is still stored, but gets no reply.
    pub fn withdraw_finished(&mut self) {
        self.finished.iter_mut().for_each(|utterance| utterance.withdrawn = true);
    }

    pub fn utterances(&mut self) -> impl Iterator<Item = &mut Utterance> {
        self.finished.iter_mut().chain(&mut self.recording).chain(&mut self.overheard)
    }

    pub fn deadline(&self) -> Option<Instant> {
        let unread = self.overheard.as_ref().filter(|utterance| !utterance.is_covered());
        let utterance = self.recording.as_ref().or(unread)?;
        // Counted in sound while sound is coming, so this is only for a client that falls behind.
        let limit = utterance.began + RECORDING + SOUND_STOPPED;
        Some(match (self.mode, utterance.silence(), self.sound_until) {
            (Mode::Push, ..) => limit,
            (_, Some(_), Some(until)) => limit.min(until + SOUND_STOPPED),
            _ => utterance.began + NOBODY_SPOKE,
        })
    }

    pub fn expire(&mut self, now: Instant, actions: &mut Actions) {
        if self.deadline().is_some_and(|deadline| deadline <= now) {
            self.overheard.iter_mut().for_each(|utterance| utterance.transcribe_rest(actions));
            self.close(actions);
        }
    }

    pub fn oldest(&self) -> Option<&Utterance> {
        self.finished.front().or(self.recording.as_ref())
    }

    pub fn oldest_mut(&mut self) -> Option<&mut Utterance> {
        self.finished.front_mut().or(self.recording.as_mut())
    }

    pub fn take_finished(&mut self) -> Option<Utterance> {
        self.finished.pop_front()
    }

    pub fn is_idle(&self) -> bool {
        self.recording.is_none() && self.finished.is_empty()
    }

    pub fn is_backlogged(&self) -> bool {
        self.finished.len() >= BACKLOG
    }
}
