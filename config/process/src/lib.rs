//! The one place that starts child processes, so that none of them is handed a secret.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::Duration;

/// A launcher that has not failed by now is taken to be showing it.
const LAUNCHING: Duration = Duration::from_secs(2);

/// A command with piped input and output, and no key or token in its environment.
#[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = without_secrets(Command::new(program));
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

/// The same for async callers. The child ends with its handle.
pub fn async_command(program: impl AsRef<OsStr>) -> tokio::process::Command {
    let mut command = tokio::process::Command::from(command(program));
    command.kill_on_drop(true);
    command
}

/// Shows a page or a folder in the desktop's own program for it. False if there is none.
pub async fn show(target: impl AsRef<OsStr>) -> bool {
    for launcher in open::commands(target) {
        let mut launcher = tokio::process::Command::from(without_secrets(launcher));
        if let Ok(mut child) = launcher.stdin(Stdio::null()).stdout(Stdio::null()).spawn() {
            let ended = tokio::time::timeout(LAUNCHING, child.wait()).await;
            if ended.ok().is_none_or(|status| status.is_ok_and(|status| status.success())) {
                return true;
            }
        }
    }
    false
}

fn without_secrets(mut command: Command) -> Command {
    for (name, _) in std::env::vars_os() {
        if [&b"_KEY"[..], b"_TOKEN", b"_PASSWORD"]
            .iter()
            .any(|end| name.as_encoded_bytes().ends_with(end))
        {
            command.env_remove(name);
        }
    }
    command.stderr(Stdio::null());
    command
}
