//! Whether the loudspeaker reaches the microphone at all. With headphones it does not, and
//! cancelling would only muffle someone who cuts in.

use super::lesson::Lesson;
use crate::power;

/// Each is a number of blocks of 4 ms. Sound can take this long to come back and die away.
const TAIL: usize = 250;
/// So much sound with nothing heard shows that none comes back.
const PROOF: usize = 100;
/// After a break this long, what is played is a new start.
const BREAK: usize = 75;
const SMOOTHING: f32 = 4.0;

/// Powers, of which full scale is 1.
const AUDIBLE: f32 = 1e-6;
const LOUD: f32 = 1e-3;
const FAINTEST_ROOM: f32 = 1e-7;
/// A block this many times the room's own noise holds something.
const STIRRED: f32 = 10.0;
/// The estimate of that noise may double in three seconds.
const DRIFT: f32 = 1.001;

pub struct Path {
    /// The microphone's power, smoothed, and the least that it has lately been.
    level: f32,
    room_noise: f32,
    since_played: usize,
    pub lesson: Lesson,
    /// Loud blocks since the microphone last stirred.
    unheard: usize,
    is_clear: bool,
}

impl Default for Path {
    fn default() -> Self {
        Self {
            level: LOUD,
            room_noise: 1.0,
            since_played: TAIL,
            lesson: Lesson::default(),
            unheard: 0,
            is_clear: false,
        }
    }
}

impl Path {
    pub fn play(&mut self, block: &[f32]) {
        let power = power(block);
        if power > AUDIBLE && std::mem::take(&mut self.since_played) >= BREAK {
            // What stirred the microphone last time may have been the loudspeaker.
            self.is_clear &= self.unheard >= PROOF;
            self.lesson.sound_starts();
        }
        if power > LOUD {
            self.unheard += 1;
            self.lesson.played_loud_block();
        }
    }

    pub fn capture(&mut self, block: &[f32]) {
        self.level += (power(block) - self.level) / SMOOTHING;
        self.room_noise = self.level.min(self.room_noise * DRIFT).max(FAINTEST_ROOM);
        if self.level > self.room_noise * STIRRED && self.since_played < BREAK {
            self.unheard = 0;
        }
        self.is_clear |= self.unheard >= PROOF;
        self.since_played += 1;
    }

    /// Something has just been played.
    pub fn is_ringing(&self) -> bool {
        self.since_played < TAIL
    }

    /// Sound is being played in a room that it does not yet know.
    pub fn may_leak(&self) -> bool {
        !self.lesson.is_over() && self.since_played < BREAK
    }

    pub fn may_echo(&self) -> bool {
        self.is_ringing() && !self.is_clear
    }
}
