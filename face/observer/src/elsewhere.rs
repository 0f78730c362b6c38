//! macOS and Windows, where the portable libraries tell all that is needed.

use active_win_pos_rs::ActiveWindow;
use lantern_config::desktop::DESKTOP;

use crate::pictures::Part;

pub struct Platform;

impl Platform {
    pub fn connect() -> Option<Self> {
        Some(Self)
    }

    /// Without the permission, macOS gives empty titles.
    pub fn limit(window: Option<&ActiveWindow>) -> Option<&'static str> {
        window
            .filter(|own| cfg!(target_os = "macos") && own.title.is_empty())
            .map(|_| DESKTOP.notes.no_permission.as_str())
    }

    pub fn active_window(&self) -> Option<ActiveWindow> {
        active_win_pos_rs::get_active_window().ok()
    }

    pub fn capturable(&self, window: &ActiveWindow) -> Option<xcap::Window> {
        let is_same = |own: &xcap::Window| {
            own.pid().is_ok_and(|pid| u64::from(pid) == window.process_id)
                && own.title().is_ok_and(|title| title == window.title)
        };
        xcap::Window::all().ok()?.into_iter().find(is_same)
    }

    pub fn is_full_screen(&self, window: &ActiveWindow) -> bool {
        let size = (window.position.width as u32, window.position.height as u32);
        xcap::Monitor::all()
            .unwrap_or_default()
            .iter()
            .any(|own| own.width().ok().zip(own.height().ok()) == Some(size))
    }

    /// The lock screen is an app there, and is known by its name.
    pub fn is_locked(&self) -> bool {
        false
    }

    /// A window is drawn apart from what lies on top of it.
    pub fn covered_parts(&self, _: &ActiveWindow) -> Option<Vec<Part>> {
        Some(Vec::new())
    }
}
