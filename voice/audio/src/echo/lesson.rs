//! Whether AEC3 knows the room. A distant client starts each reply a little earlier or later than the
//! last, which undoes what AEC3 has learned, so each reply has to show again that it still holds.

/// Each is a number of blocks of 4 ms. After so much loud sound AEC3 knows all that it will.
const LONGEST: usize = 1_750;
/// It is judged on this much sound at a time.
const TRIAL: usize = 40;
/// The share of the microphone's power that is left when a known echo has been subtracted.
const LEFT: f32 = 0.125;

#[derive(Default)]
pub struct Lesson {
    played: usize,
    is_passed: bool,
    /// The first is never cut short.
    is_revision: bool,
    trial: Trial,
}

#[derive(Default)]
struct Trial {
    blocks: usize,
    heard: f32,
    left: f32,
}

impl Lesson {
    pub fn is_over(&self) -> bool {
        (self.is_passed && self.is_revision) || self.played >= LONGEST
    }

    pub fn sound_starts(&mut self) {
        if self.is_passed && self.is_over() {
            *self = Self { is_revision: true, ..Self::default() };
        }
    }

    pub fn played_loud_block(&mut self) {
        self.played += 1;
    }

    /// Takes a block's power before and after the echo was subtracted.
    pub fn mark(&mut self, heard: f32, left: f32) {
        let trial = &mut self.trial;
        (trial.blocks, trial.heard, trial.left) =
            (trial.blocks + 1, trial.heard + heard, trial.left + left);
        if trial.blocks == TRIAL {
            self.is_passed |= trial.left < LEFT * trial.heard;
            *trial = Trial::default();
        }
    }
}
