//! The mel filters that Whisper was trained with: Slaney's scale, each of equal area.

/// Frequency bins of a 400-sample transform.
pub const BINS: usize = 201;
const TOP_HERTZ: f64 = 8_000.0;

/// The scale is linear below this point and logarithmic above.
const KNEE_HERTZ: f64 = 1_000.0;
const KNEE_MEL: f64 = 15.0;

pub fn filters(bands: usize) -> Vec<f32> {
    let log_step = 6.4_f64.ln() / 27.0;
    let top_mel = KNEE_MEL + (TOP_HERTZ / KNEE_HERTZ).ln() / log_step;
    let edge = |index: usize| match top_mel * index as f64 / (bands + 1) as f64 {
        mel if mel < KNEE_MEL => KNEE_HERTZ * mel / KNEE_MEL,
        mel => KNEE_HERTZ * (log_step * (mel - KNEE_MEL)).exp(),
    };
    let band = |band: usize| {
        let (low, centre, high) = (edge(band), edge(band + 1), edge(band + 2));
        (0..BINS).map(move |bin| {
            let hertz = TOP_HERTZ * bin as f64 / (BINS - 1) as f64;
            let height = ((hertz - low) / (centre - low)).min((high - hertz) / (high - centre));
            (height.max(0.0) * 2.0 / (high - low)) as f32
        })
    };
    (0..bands).flat_map(band).collect()
}
