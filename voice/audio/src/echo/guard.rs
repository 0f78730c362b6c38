//! While AEC3 learns a room it lets bursts of echo through. Until it has, only a voice that is louder
//! than the echo gets past.

/// A voice keeps this share of its power through AEC3, and has this many times the echo's.
const KEPT: f32 = 0.5;
const LOUDER: f32 = 2.0;
/// A power, of which full scale is 1.
const USUAL_VOICE: f32 = 2e-3;
/// Each is a number of blocks of 4 ms.
const SMOOTHING: f32 = 12.0;
const ECHO_RISE: f32 = 30.0;
const STAYS_OPEN: usize = 25;

#[derive(Default)]
pub struct Guard {
    played: f32,
    loudest_played: f32,
    heard: f32,
    kept: f32,
    loudest_echo: f32,
    open_for: usize,
}

impl Guard {
    /// A syllable that is louder than any before will come back louder too.
    pub fn expect(&mut self, played: f32) {
        self.played += (played - self.played) / SMOOTHING;
        let loudest = self.loudest_played.max(USUAL_VOICE);
        self.loudest_played = loudest.max(self.played);
        self.loudest_echo *= self.loudest_played / loudest;
    }

    /// Takes a block's power before and after AEC3.
    pub fn admits(&mut self, heard: f32, kept: f32) -> bool {
        self.heard += (heard - self.heard) / SMOOTHING;
        self.kept += (kept - self.kept) / SMOOTHING;
        if self.kept > KEPT * self.heard && self.heard > LOUDER * self.loudest_echo {
            self.open_for = STAYS_OPEN;
        } else if self.open_for > 0 {
            self.open_for -= 1;
        } else {
            self.loudest_echo += (self.heard - self.loudest_echo).max(0.0) / ECHO_RISE;
        }
        self.open_for > 0
    }
}
