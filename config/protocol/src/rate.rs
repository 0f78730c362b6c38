use std::num::NonZeroU32;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Samples a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SampleRate(pub NonZeroU32);

impl SampleRate {
    /// What Whisper and Silero hear.
    pub const HEARING: Self = Self::constant(16_000);
    /// What Lantern's own clients ask speech to be sent at.
    pub const SPEAKING: Self = Self::constant(22_050);

    pub const fn constant(hertz: u32) -> Self {
        Self(NonZeroU32::new(hertz).expect("a rate is not zero"))
    }

    pub fn new(hertz: u32) -> Option<Self> {
        NonZeroU32::new(hertz).map(Self)
    }

    pub const fn hertz(self) -> u32 {
        self.0.get()
    }

    pub const fn samples_in(self, time: Duration) -> usize {
        (time.as_nanos() * self.hertz() as u128 / 1_000_000_000) as usize
    }

    pub fn duration_of(self, samples: usize) -> Duration {
        Duration::from_secs(samples as u64) / self.hertz()
    }
}
