//! Takes Lantern's own sound out of what the microphone hears, with WebRTC's AEC3.

mod guard;
mod lesson;
mod path;
mod reference;
#[cfg(test)]
mod tests;

use guard::Guard;
use lantern_protocol::SampleRate;
use path::Path;
pub use reference::Reference;
use sonora_aec3::block::Block;
use sonora_aec3::block_processor::BlockProcessor;
use sonora_aec3::common::BLOCK_SIZE;
use sonora_aec3::config::EchoCanceller3Config;

use crate::power;

/// AEC3 counts in the steps of a 16-bit sample.
const FULL_SCALE: f32 = 32_768.0;

/// Both kinds of sound are at `SampleRate::HEARING`, and may come in any lengths.
pub struct EchoCanceller {
    /// A tone is never taken for speech, so it is only subtracted. To suppress what is left of it
    /// would damage the first words after it.
    pub plays_only_tones: bool,
    processor: BlockProcessor,
    path: Path,
    guard: Guard,
    played: Vec<f32>,
    captured: Vec<f32>,
}

impl Default for EchoCanceller {
    fn default() -> Self {
        Self {
            processor: BlockProcessor::new(
                &for_rooms(),
                SampleRate::HEARING.hertz() as usize,
                1,
                1,
            ),
            plays_only_tones: false,
            path: Path::default(),
            guard: Guard::default(),
            played: Vec::new(),
            captured: Vec::new(),
        }
    }
}

/// AEC3's own settings suit a telephone, where echo is short and a little of it does no harm. Lengths
/// are in blocks of 4 ms.
fn for_rooms() -> EchoCanceller3Config {
    let mut config = EchoCanceller3Config::default();
    let filter = &mut config.filter;
    (filter.refined.length_blocks, filter.coarse.length_blocks) = (64, 64);
    (filter.refined_initial.length_blocks, filter.coarse_initial.length_blocks) = (40, 40);
    (filter.refined.leakage_converged, filter.refined.leakage_diverged) = (0.005, 0.5);
    (filter.conservative_initial_phase, filter.export_linear_aec_output) = (true, true);
    // Among a room's reflections the delay wavers, and each change of it costs what was learned.
    (config.delay.delay_headroom_samples, config.delay.hysteresis_limit_blocks) = (512, 30);
    (config.ep_strength.default_len, config.ep_strength.nearend_len) = (0.95, 0.95);
    config.erle.max_l = 2.0;
    config.suppressor.dominant_nearend_detection.use_during_initial_phase = false;
    config
}

impl EchoCanceller {
    /// Gives what was `captured`, without the echo of this or earlier sound that was `played`.
    pub fn clean(&mut self, played: &[f32], captured: &[f32]) -> Vec<f32> {
        self.played.extend(played);
        self.captured.extend(captured);
        let (played, mut heard) =
            (whole_blocks(&mut self.played), whole_blocks(&mut self.captured));
        let mut played = played.chunks(BLOCK_SIZE);
        for samples in heard.chunks_mut(BLOCK_SIZE) {
            played.next().into_iter().for_each(|samples| self.play(samples));
            self.capture(samples);
        }
        played.for_each(|samples| self.play(samples));
        heard
    }

    /// Whether some of what has just been played may be left in what `clean` gives.
    pub fn may_echo(&self) -> bool {
        self.path.may_echo()
    }

    fn play(&mut self, samples: &[f32]) {
        self.path.play(samples);
        self.guard.expect(power(samples));
        if self.path.is_ringing() {
            self.processor.buffer_render(&block(samples));
        }
    }

    /// AEC3 rests while nothing is played, and goes on learning while it is not needed.
    fn capture(&mut self, samples: &mut [f32]) {
        let is_ringing = self.path.is_ringing();
        self.path.capture(samples);
        if !is_ringing {
            return;
        }
        let (mut block, is_clipped) = (block(samples), samples.iter().any(|own| own.abs() > 0.998));
        let mut subtracted = Block::new(1, 1);
        self.processor.process_capture(false, is_clipped, Some(&mut subtracted), &mut block);
        self.path.lesson.mark(power(samples), block_power(&subtracted));
        let block = if self.plays_only_tones { subtracted } else { block };
        if self.path.may_echo() {
            let is_leak = !self.plays_only_tones
                && self.path.may_leak()
                && !self.guard.admits(power(samples), block_power(&block));
            let gain = if is_leak { 0.0 } else { FULL_SCALE.recip() };
            samples.iter_mut().zip(block.view(0, 0)).for_each(|(own, clean)| *own = clean * gain);
        }
    }
}

fn block(samples: &[f32]) -> Block {
    let mut block = Block::new(1, 1);
    block
        .view_mut(0, 0)
        .iter_mut()
        .zip(samples)
        .for_each(|(own, sample)| *own = sample * FULL_SCALE);
    block
}

fn block_power(block: &Block) -> f32 {
    power(block.view(0, 0)) / FULL_SCALE.powi(2)
}

fn whole_blocks(sound: &mut Vec<f32>) -> Vec<f32> {
    sound.drain(..sound.len() / BLOCK_SIZE * BLOCK_SIZE).collect()
}
