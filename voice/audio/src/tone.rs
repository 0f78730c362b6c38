//! Short bell-like sounds, which a client plays by itself.

use std::f32::consts::TAU;
use std::time::Duration;

use lantern_protocol::SampleRate;

const NOTE: Duration = Duration::from_millis(110);

/// For a timer or an alarm.
pub fn ring(rate: SampleRate) -> Vec<f32> {
    notes(&[1_046.5, 1_318.5, 1_568.0], 0.4, rate)
}

/// The microphone opens.
pub fn rising(rate: SampleRate) -> Vec<f32> {
    notes(&[784.0, 1_174.7], 0.18, rate)
}

/// It closes.
pub fn falling(rate: SampleRate) -> Vec<f32> {
    notes(&[880.0, 587.3], 0.14, rate)
}

fn notes(pitches: &[f32], level: f32, rate: SampleRate) -> Vec<f32> {
    let length = rate.samples_in(NOTE);
    let sample = |pitch: f32, index: usize| {
        let (time, part) = (index as f32 / rate.hertz() as f32, index as f32 / length as f32);
        level * (part * 20.0).min(1.0) * (1.0 - part).powi(2) * (TAU * pitch * time).sin()
    };
    pitches.iter().flat_map(|&pitch| (0..length).map(move |index| sample(pitch, index))).collect()
}
