//! What a distant client's loudspeaker is playing, as far as can be told from what it was sent.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use lantern_protocol::SampleRate;

use crate::Resampler;

/// A stream that has had nothing for this long has stopped.
const LAPSE: Duration = Duration::from_millis(500);
/// Sound waits this long at most for the microphone to catch up.
const BACKLOG: Duration = Duration::from_secs(3);

/// A client plays a sample for each that it captures, so its microphone is the clock.
pub struct Reference {
    rate: SampleRate,
    resampler: Resampler,
    waiting: VecDeque<f32>,
    runs_out: Option<Instant>,
    last_captured: Option<Instant>,
    /// A microphone that was closed during the sound is opened to speak, and keeps no such time.
    is_followed: bool,
}

impl Reference {
    pub fn new(rate: SampleRate) -> Self {
        Self {
            rate,
            resampler: Resampler::new(rate, SampleRate::HEARING),
            waiting: VecDeque::new(),
            runs_out: None,
            last_captured: None,
            is_followed: false,
        }
    }

    pub fn sent(&mut self, now: Instant, sound: &[f32]) {
        if !is_recent(self.runs_out, now) {
            self.clear();
            self.is_followed = is_recent(self.last_captured, now);
        }
        self.runs_out =
            Some(self.runs_out.unwrap_or(now).max(now) + self.rate.duration_of(sound.len()));
        if self.is_followed {
            self.waiting.extend(self.resampler.process(sound));
            self.waiting.drain(
                ..self.waiting.len().saturating_sub(SampleRate::HEARING.samples_in(BACKLOG)),
            );
        }
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
        (self.resampler, self.runs_out) = (Resampler::new(self.rate, SampleRate::HEARING), None);
    }

    /// What it played while it captured this many samples at `SampleRate::HEARING`.
    pub fn during(&mut self, now: Instant, captured: usize) -> Vec<f32> {
        if !is_recent(self.last_captured.replace(now), now) {
            self.waiting.clear();
            self.is_followed = false;
        }
        (0..captured).map(|_| self.waiting.pop_front().unwrap_or_default()).collect()
    }
}

fn is_recent(moment: Option<Instant>, now: Instant) -> bool {
    moment.is_some_and(|moment| now < moment + LAPSE)
}
