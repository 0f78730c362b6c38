//! How long a silence must last to end a turn.

use std::collections::VecDeque;
use std::time::Duration;

use super::{Heard, Words};
use crate::log_odds;

/// The silence for each degree of sureness that the speaker has finished, with a straight line
/// between. Sureness is the log of Whisper's odds that no word follows, plus a share of Smart Turn's.
const WAITS: [(f32, u64); 4] = [(0.7, 2_000), (1.4, 1_150), (2.6, 1_000), (3.6, 448)];
/// Smart Turn is surer of itself than it is right.
const SMART_TURN_SHARE: f32 = 0.25;
const COMMAND: Duration = Duration::from_millis(256);
/// Whisper is never sure that a lone word is the end. This leaves time for a "but".
const YES_OR_NO: Duration = Duration::from_millis(576);
const SURE_OF_A_COMMAND: f32 = 3.0;
/// With Whisper alone this sure, Smart Turn would seldom change anything, and takes time.
const CERTAIN_OF_A_COMMAND: f32 = 4.0;
pub const SHORTEST: Duration = Duration::from_millis(WAITS[3].1);
pub const MID_SENTENCE: Duration = Duration::from_millis(WAITS[0].1);
const HESITATING: Duration = Duration::from_secs(3);

/// Someone who paused this long in two of their last three turns is given time to do so again.
const LONG_PAUSE: Duration = Duration::from_millis(640);
const TO_SPARE: Duration = Duration::from_millis(250);
const TURNS: usize = 8;

/// The longest pause within each of the latest turns, newest first.
#[derive(Default)]
pub struct Patience(VecDeque<Duration>);

impl Patience {
    pub fn note(&mut self, longest_pause: Duration, continues: bool) {
        let first_half = if continues { self.0.pop_front() } else { None };
        self.0.push_front(longest_pause.max(first_half.unwrap_or_default()));
        self.0.truncate(TURNS);
    }

    /// `tune` is the log of Smart Turn's odds.
    pub fn after(&self, heard: &Heard, tune: f32, words: &dyn Words) -> Duration {
        let sureness = log_odds(heard.closure) + SMART_TURN_SHARE * tune;
        match heard.text.as_str() {
            text if words.hesitates(text) => HESITATING,
            text if words.sounds_unfinished(text) => MID_SENTENCE,
            text if words.is_yes_or_no(text) => YES_OR_NO,
            text if sureness >= SURE_OF_A_COMMAND && words.is_command(text) => COMMAND,
            _ => wait_for(sureness).max(self.habit()),
        }
    }

    /// The wait, if it can be told without Smart Turn.
    pub fn without_tune(&self, heard: &Heard, words: &dyn Words) -> Option<Duration> {
        (log_odds(heard.closure) >= CERTAIN_OF_A_COMMAND)
            .then(|| self.after(heard, 0.0, words))
            .filter(|wait| *wait == COMMAND)
    }

    fn habit(&self) -> Duration {
        let is_slow = self.0.iter().take(3).filter(|&&pause| pause >= LONG_PAUSE).count() >= 2;
        let longest = self.0.iter().max().filter(|_| is_slow);
        longest.map_or(Duration::ZERO, |&pause| MID_SENTENCE.min(pause + TO_SPARE))
    }
}

fn wait_for(sureness: f32) -> Duration {
    let saved = WAITS.windows(2).map(|pair| {
        let ((from, longer), (to, shorter)) = (pair[0], pair[1]);
        (longer - shorter) as f32 * ((sureness - from) / (to - from)).clamp(0.0, 1.0)
    });
    MID_SENTENCE - Duration::from_millis(saved.sum::<f32>() as u64)
}
