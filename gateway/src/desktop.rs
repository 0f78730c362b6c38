//! The desktop's notifications.

use lantern_core::routines::Desktop;
use notify_rust::Notification;

pub struct Notifications;

impl Desktop for Notifications {
    fn notify(&self, text: String) {
        // On Linux and BSD the body is read as markup.
        let is_markup = cfg!(all(unix, not(target_os = "macos")));
        let body = if is_markup {
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        } else {
            text
        };
        tokio::task::spawn_blocking(move || {
            if Notification::new().appname("Lantern").summary("Lantern").body(&body).show().is_err()
            {
                tracing::info!("Something came due with nobody listening; `lantern inbox` has it");
            }
        });
    }
}
