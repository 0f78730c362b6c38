#[cfg(all(target_os = "linux", feature = "orb"))]
pub mod desktop;
mod home;
pub mod hubs;
pub mod model;
mod socket;
#[cfg(target_os = "linux")]
pub mod sound;

use std::time::Duration;

pub use home::{Home, Output, Server, TOKEN, models_folder, speech};
pub use socket::{Socket, Turn};
use tokio::net::TcpListener;

/// Only there to turn a hang into a failure. No test measures speed.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Serves on a free loopback port, and gives the base address.
pub async fn serve(router: axum::Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// Waits for something that another process does in its own time.
pub async fn eventually(what: &str, mut happened: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !happened().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, waiting).await.unwrap_or_else(|_| panic!("never: {what}"));
}

/// Lower case, with no punctuation.
pub fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

#[track_caller]
pub fn assert_says(text: &str, expected: &str) {
    assert!(
        format!(" {} ", words(text)).contains(&format!(" {expected} ")),
        "{expected:?} is not in {text:?}"
    );
}
