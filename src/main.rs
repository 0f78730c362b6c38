mod arguments;
mod commands;
mod connection;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use arguments::{Arguments, Command};
use clap::Parser;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    start_log();
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let ends_by_signal = match arguments.command {
        #[cfg(feature = "orb")]
        Some(Command::OrbWindow { satellite }) => return commands::orb::window(satellite),
        #[cfg(feature = "orb")]
        Some(Command::Orb(_)) => true,
        None | Some(Command::Serve | Command::Talk { .. } | Command::Chat(_)) => true,
        _ => false,
    };
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        tokio::select! {
            biased;
            stopped = stop_signal() => {
                ensure!(ends_by_signal, "Stopped before it had finished.");
                Ok(stopped?)
            }
            result = commands::run(arguments) => result,
        }
    });
    // Open turns are recorded as their tasks are dropped. A long conversion is not waited for.
    runtime.shutdown_timeout(Duration::from_secs(2));
    result
}

async fn stop_signal() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use std::io::IsTerminal;

        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        // Under `nohup` the terminal's closing is no reason to stop.
        let mut hang_up =
            std::io::stdout().is_terminal().then(|| signal(SignalKind::hangup())).transpose()?;
        tokio::select! {
            Some(()) = async { hang_up.as_mut()?.recv().await } => Ok(()),
            _ = terminate.recv() => Ok(()),
            interrupted = tokio::signal::ctrl_c() => interrupted,
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}

fn start_log() {
    let targets = Targets::new().with_target("lantern", LevelFilter::INFO);
    let lines =
        tracing_subscriber::fmt::layer().without_time().with_target(false).with_level(false);
    tracing_subscriber::registry().with(lines.with_writer(std::io::stderr)).with(targets).init();
}
