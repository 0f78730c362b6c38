//! Makes macroquad's window borderless, shaped, always on top, out of the taskbar and never focused.
//!
//! Each desktop has a `Window` with the same methods, and a `Waker` that makes it draw a frame from
//! any thread. Places are in the desktop's own units, from its top left corner.

#[cfg_attr(target_os = "linux", path = "x11.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub use platform::{Waker, Window};

pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// Whether the desktop's unit is a pixel. Otherwise it is a point, whatever the screen.
pub const COUNTS_PIXELS: bool = !cfg!(target_os = "macos");

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}
