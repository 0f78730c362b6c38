//! A virtual display with a window manager.

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::{Home, eventually};

pub struct Desktop {
    pub home: Home,
    _programs: [Child; 2],
}

impl Desktop {
    pub async fn start(home: Home) -> Self {
        let mut display = home
            .program(
                "Xvfb",
                &["-displayfd", "1", "-screen", "0", "1000x800x24", "-nolisten", "tcp", "-noreset"],
            )
            .spawn()
            .unwrap();
        let number = BufReader::new(display.stdout.as_mut().unwrap())
            .lines()
            .next_line()
            .await
            .unwrap()
            .unwrap();
        let folder = home.path("").display().to_string();
        let home = home.with("DISPLAY", &format!(":{number}")).with("XDG_CACHE_HOME", &folder);
        let manager = home.program("openbox", &[]).spawn().unwrap();
        eventually("a window manager", async || {
            home.tool("xprop", "-root").await.contains("WM_CHECK")
        })
        .await;
        Self { home, _programs: [manager, display] }
    }
}
