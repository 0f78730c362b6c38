//! Audio devices, files and resampling. Sound is mono `f32` throughout.

mod device;
mod echo;
pub mod file;
mod microphone;
mod resample;
mod speaker;
pub mod tone;

pub use device::{DeviceError, device_names};
pub use echo::EchoCanceller;
pub use microphone::Microphone;
pub use resample::Resampler;
pub use speaker::Speaker;
