//! Takes Lantern's own sound out of what the microphone hears, with WebRTC's AEC3.

use lantern_protocol::SampleRate;
use sonora::{AudioProcessing, Config, StreamConfig};

/// Ten milliseconds.
const FRAME: usize = 160;

/// Both kinds of sound are at `SampleRate::HEARING`, and may come in any lengths.
pub struct EchoCanceller {
    processor: AudioProcessing,
    played: Vec<f32>,
    captured: Vec<f32>,
}

impl Default for EchoCanceller {
    fn default() -> Self {
        let stream = StreamConfig::new(SampleRate::HEARING.hertz(), 1);
        let config = Config { echo_canceller: Some(Default::default()), ..Config::default() };
        let processor = AudioProcessing::builder()
            .config(config)
            .capture_config(stream)
            .render_config(stream)
            .build();
        Self { processor, played: Vec::new(), captured: Vec::new() }
    }
}

impl EchoCanceller {
    /// Gives what was `captured`, without the echo of this or earlier sound that was `played`.
    pub fn clean(&mut self, played: &[f32], captured: &[f32]) -> Vec<f32> {
        self.played.extend(played);
        self.captured.extend(captured);
        for frame in whole_frames(&mut self.played).chunks(FRAME) {
            self.processor.process_render_f32(&[frame], &mut [&mut [0.0; FRAME]]).ok();
        }
        let heard = whole_frames(&mut self.captured);
        let mut clean = heard.clone();
        for (frame, clean) in heard.chunks(FRAME).zip(clean.chunks_mut(FRAME)) {
            self.processor.process_capture_f32(&[frame], &mut [clean]).ok();
        }
        clean
    }
}

fn whole_frames(sound: &mut Vec<f32>) -> Vec<f32> {
    sound.drain(..sound.len() / FRAME * FRAME).collect()
}
