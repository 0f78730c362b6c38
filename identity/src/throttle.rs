//! An allowance for each caller, which is spent and comes back with time.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use lantern_protocol::{Code, Problem};

pub struct Throttle<Key> {
    burst: u32,
    interval: Duration,
    /// When each will have all of its allowance back.
    whole_at: Mutex<HashMap<Key, Instant>>,
}

impl<Key: Hash + Eq> Throttle<Key> {
    pub fn new((burst, interval): (u32, Duration)) -> Self {
        Self { burst, interval, whole_at: Mutex::default() }
    }

    pub fn spend(&self, key: Key, now: Instant) -> Result<(), Problem> {
        let mut all = self.whole_at.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|_, whole_at| *whole_at > now);
        let whole_at = all.entry(key).or_insert(now);
        let wait = (*whole_at + self.interval - now).saturating_sub(self.interval * self.burst);
        if !wait.is_zero() {
            let message =
                format!("That is too many requests; try again in {} s.", wait.as_secs_f32().ceil());
            return Err(Problem::new(Code::RateLimited, message));
        }
        *whole_at += self.interval;
        Ok(())
    }

    /// The last try was an honest one.
    pub fn refund(&self, key: Key) {
        let mut all = self.whole_at.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry(key).and_modify(|whole_at| *whole_at -= self.interval);
    }
}
