//! Audio devices, files and resampling. Sound is mono `f32` throughout.

mod device;
mod echo;
pub mod file;
mod microphone;
pub mod mixer;
mod resample;
mod speaker;
pub mod tone;

pub use device::{DeviceError, device_names};
pub use echo::{EchoCanceller, Reference};
pub use microphone::Microphone;
pub use resample::Resampler;
pub use speaker::Speaker;

/// The mean square of the samples.
pub fn power(sound: &[f32]) -> f32 {
    sound.iter().map(|sample| sample * sample).sum::<f32>() / sound.len() as f32
}
