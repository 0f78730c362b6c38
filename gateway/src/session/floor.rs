//! When several sockets hear one call of the wake word, the first to make it out answers.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use lantern_voice::bare_words;

/// Calls are compared with this many of the latest.
const KEPT: usize = 16;
/// With fewer words than this, there is no telling two requests apart.
const TELLING: usize = 3;

#[derive(Default)]
pub struct Floor {
    seats: AtomicU64,
    answered: Mutex<Vec<Call>>,
}

struct Call {
    seat: u64,
    sound: Range<Instant>,
    words: Vec<String>,
}

impl Floor {
    pub fn new_seat(&self) -> u64 {
        self.seats.fetch_add(1, Ordering::Relaxed)
    }

    /// Whether this seat is to answer the `request` that followed the wake word.
    pub fn claim(&self, seat: u64, sound: Range<Instant>, request: &str) -> bool {
        let call = Call { seat, sound, words: bare_words(request) };
        let mut answered = self.answered.lock().unwrap_or_else(PoisonError::into_inner);
        if answered.iter().any(|other| other.seat != seat && other.is(&call)) {
            return false;
        }
        answered.insert(0, call);
        answered.truncate(KEPT);
        true
    }
}

impl Call {
    /// Two people in two rooms may call at once, and a distant microphone gets some words wrong.
    fn is(&self, other: &Self) -> bool {
        let fewer = self.words.len().min(other.words.len());
        let shared = self.words.iter().filter(|word| other.words.contains(word)).count();
        self.sound.start < other.sound.end
            && other.sound.start < self.sound.end
            && (fewer < TELLING || 2 * shared >= fewer)
    }
}

#[test]
fn one_call_is_answered_once_and_two_calls_twice() {
    let (floor, start) = (Floor::default(), Instant::now());
    let at = |second| start + std::time::Duration::from_secs(second);
    assert!(floor.claim(0, at(0)..at(2), "what is the"));
    assert!(floor.claim(0, at(0)..at(3), "what is the time now"));
    assert!(!floor.claim(1, at(1)..at(3), "what's the time now"));
    assert!(!floor.claim(2, at(0)..at(1), ""));
    assert!(floor.claim(3, at(1)..at(3), "set a timer for an hour"));
    assert!(floor.claim(1, at(4)..at(6), "what is the time now"));
}
