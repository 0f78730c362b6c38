//! The orb runs in a process of its own: it needs the main thread, it may crash for want of GL, and
//! it must hold no provider's key.

use std::fs::File;
use std::future::pending;
use std::io::{BufRead, stdin};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, ensure};
use lantern_config::{AtPath, Config, Environment};
use lantern_face::{Client, satellite};
use lantern_gateway::find_running;
use lantern_identity::{Membership, Token};
use secrecy::{ExposeSecret, SecretString};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::sleep;

use crate::connection::Connection;

const OPENED: &str = "opened";
const ALREADY_OPEN: &str = "already open";

/// Until it is quit. False if no window can be opened here.
pub async fn run(config: &Config, is_satellite: bool) -> Result<bool> {
    if cfg!(target_os = "linux") && config.environment.get("DISPLAY").is_none() {
        return Ok(false);
    }
    let mut window = lantern_process::async_command(std::env::current_exe()?)
        .arg("orb-window")
        .args(is_satellite.then_some("--satellite"))
        .stderr(Stdio::inherit())
        .spawn()?;
    let (Some(mut input), Some(output)) = (window.stdin.take(), window.stdout.take()) else {
        return Ok(false);
    };
    input
        .write_all(format!("{}\n", Token::of_owner(config)?.secret().expose_secret()).as_bytes())
        .await
        .ok();
    let mut lines = BufReader::new(output).lines();
    loop {
        match lines.next_line().await? {
            Some(line) if line == OPENED => break,
            Some(line) if line == ALREADY_OPEN => {
                return join(config, is_satellite).await.map(|()| true);
            }
            Some(_) => {}
            None => return Ok(false),
        }
    }
    let serve = async {
        let _connection =
            if is_satellite { None } else { Some(Connection::lasting(config).await?) };
        pending().await
    };
    tokio::select! {
        failed = serve => failed,
        status = window.wait() => {
            ensure!(status?.success(), "The orb has stopped; start it again, or use `lantern talk`.");
            Ok(true)
        }
    }
}

/// The orb that is open may have lost its gateway. It then gets one, until it is quit.
async fn join(config: &Config, is_satellite: bool) -> Result<()> {
    ensure!(!is_satellite, "The orb is already open; quit it first.");
    eprintln!("The orb is already open.");
    let connection = Connection::lasting(config).await?;
    if connection.own.is_some() {
        let lock = lock_file(config)?;
        while lock.try_lock().is_err() {
            sleep(Duration::from_secs(1)).await;
        }
    }
    Ok(())
}

fn lock_file(config: &Config) -> Result<File> {
    let path = config.paths.orb_lock();
    Ok(File::create(&path).at(&path)?)
}

/// It reads the token from its input. A parent that stops ends it, and one that crashes leaves it
/// to show the trouble.
pub fn window(is_satellite: bool) -> Result<()> {
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("The orb cannot be drawn ({}).", panic.payload_as_str().unwrap_or("it crashed"))
    }));
    let config = Config::load(Environment::of_this_process())?;
    let token: SecretString = stdin().lock().lines().next().transpose()?.unwrap_or_default().into();
    let lock = lock_file(&config)?;
    if lock.try_lock().is_err() {
        println!("{ALREADY_OPEN}");
        return Ok(());
    }
    let paths = config.paths.clone();
    let find = async move || match is_satellite {
        true => satellite::find(&paths, &Membership::load(&paths).ok()??, None).await.ok(),
        false => Some(Client::on_loopback(find_running(&paths).await.ok()??, token.clone())),
    };
    lantern_orb::run(config, is_satellite, find, || println!("{OPENED}"));
    Ok(())
}
