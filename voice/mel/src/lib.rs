//! The log-mel spectrogram that Whisper and Smart Turn were trained on.

mod filters;

use std::f32::consts::TAU;
use std::sync::Arc;

pub use filters::{BINS, filters};
use realfft::{RealFftPlanner, RealToComplex};

pub const BANDS: usize = 80;
/// Samples at 16 kHz from one column to the next.
pub const HOP: usize = 160;
const WINDOW: usize = 400;
/// Powers of ten below the loudest cell that are kept.
const RANGE: f32 = 8.0;
const SILENCE: f32 = 1e-10;

pub struct Spectrogram {
    transform: Arc<dyn RealToComplex<f32>>,
    window: Vec<f32>,
    /// Each band's first bin, and its weights from there on.
    bands: Vec<(usize, Vec<f32>)>,
}

impl Default for Spectrogram {
    fn default() -> Self {
        let band = |weights: &[f32]| {
            let first = weights.iter().position(|&weight| weight > 0.0).unwrap_or_default();
            (first, weights[first..].iter().copied().take_while(|&weight| weight > 0.0).collect())
        };
        Self {
            transform: RealFftPlanner::new().plan_fft_forward(WINDOW),
            window: (0..WINDOW)
                .map(|n| 0.5 - 0.5 * (TAU * n as f32 / WINDOW as f32).cos())
                .collect(),
            bands: filters(BANDS).chunks(BINS).map(band).collect(),
        }
    }
}

impl Spectrogram {
    /// One row of `columns` for each band. Silence comes before and after the sound.
    pub fn of(&self, sound: &[f32], columns: usize) -> Vec<f32> {
        let padded = [&[0.0; WINDOW / 2][..], sound, &[0.0; WINDOW]].concat();
        let mut cells = vec![SILENCE.log10(); BANDS * columns];
        let (mut input, mut bins) = (vec![0.0; WINDOW], self.transform.make_output_vec());
        for (column, samples) in padded.windows(WINDOW).step_by(HOP).take(columns).enumerate() {
            for ((input, sample), weight) in input.iter_mut().zip(samples).zip(&self.window) {
                *input = sample * weight;
            }
            self.transform.process(&mut input, &mut bins).expect("the lengths are the plan's");
            for (band, (first, weights)) in self.bands.iter().enumerate() {
                let parts = bins[*first..].iter().zip(weights);
                let power: f32 = parts.map(|(bin, weight)| bin.norm_sqr() * weight).sum();
                cells[band * columns + column] = power.max(SILENCE).log10();
            }
        }
        let floor = cells.iter().copied().fold(f32::MIN, f32::max) - RANGE;
        cells.iter_mut().for_each(|cell| *cell = (cell.max(floor) + 4.0) / 4.0);
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_lights_its_band_for_as_long_as_it_lasts() {
        let tone: Vec<f32> = (0..8_000).map(|n| (TAU * n as f32 / 16.0).sin()).collect();
        let cells = Spectrogram::default().of(&tone, 100);
        let column = |at: usize| cells.iter().skip(at).step_by(100).copied().collect::<Vec<_>>();
        let loudest =
            column(25).into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        // 1 kHz is 15 of the 45.2 mels that the 81 steps between the bands' edges cover.
        assert_eq!(loudest.0, 26);
        assert!(column(75).iter().all(|cell| (loudest.1 - cell - RANGE / 4.0).abs() < 0.01));
    }
}
