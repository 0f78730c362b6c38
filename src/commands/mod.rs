//! Wires each command to the crate that does its work, and prints the result.

mod activity;
mod conversation;
mod home;
mod keys;
mod memory;
mod network;
#[cfg(feature = "orb")]
pub mod orb;
mod routines;
mod threads;
mod understand;
mod wake;

use std::future::pending;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use lantern_config::{Config, Environment, Paths, Settings};
use lantern_face::terminal::show;
use lantern_face::{Error, Keyboard, Method, typed, voice, window};
use lantern_gateway::doctor::{self, Check};
use lantern_gateway::{Gateway, Progress, Services, bench};
use lantern_identity::Token;
use lantern_protocol::PresenceChange;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde_json::{Value, json};

use crate::arguments::{ActivityAction, Arguments, Command, Memory, Privacy, Routines, Switch};
use crate::connection::Connection;

pub async fn run(Arguments { command, json }: Arguments) -> Result<()> {
    let loaded = Config::load(Environment::of_this_process());
    let (config, command) = match (loaded, command) {
        (Err(error), Some(Command::Doctor)) => {
            return report(vec![Check::new("settings", Err::<&str, _>(error))], json);
        }
        // A mistake in the settings must not keep the light on.
        (Err(_), Some(command @ Command::Watch { switch: Switch::Off })) => {
            let environment = Environment::of_this_process();
            (
                &Config {
                    paths: Paths::find(&environment)?,
                    settings: Settings::default(),
                    environment,
                },
                command,
            )
        }
        (config, None) => return conversation::everything(&config?).await,
        (config, Some(command)) => (&config?, command),
    };
    let (brief, with_model) =
        (|| Connection::brief(config, false), || Connection::brief(config, true));
    match command {
        Command::Serve => {
            let _gateway = Gateway::start(config, Progress::Shown).await?;
            pending().await
        }
        #[cfg(feature = "orb")]
        Command::OrbWindow { .. } => unreachable!("it needs the main thread"),
        #[cfg(feature = "orb")]
        Command::Orb(satellite) => {
            let is_satellite = network::hub(config, satellite).await?.is_some();
            ensure!(
                orb::run(config, is_satellite).await?,
                "The orb needs a display with OpenGL; use `lantern talk` here."
            );
            Ok(())
        }
        Command::Open { print: false } => {
            Ok(window::open(&Connection::running(config).await?.client, None).await?)
        }
        Command::Open { print: true } => {
            let link = window::link(&Connection::running(config).await?.client, None).await?;
            print(json, &link.url, &link)
        }
        Command::Listen => Ok(Connection::running(config)
            .await?
            .client
            .send(Method::POST, &["listen"], &())
            .await?),
        Command::Onboard => {
            Ok(typed::interview(&brief().await?.client, &mut keyboard(), None).await.map(drop)?)
        }
        Command::Talk { mode, thread, satellite } => {
            conversation::talk(config, mode.into(), thread, satellite).await
        }
        Command::Ask(question) => conversation::ask(config, question, json).await,
        Command::Chat(thread) => conversation::chat(&with_model().await?, thread).await,
        Command::Transcribe { files } => {
            conversation::transcribe(&brief().await?, &files, json).await
        }
        Command::Say { text, out } => {
            Ok(voice::say(&brief().await?.client, &text, out.as_deref(), &config.settings.devices)
                .await?)
        }
        Command::Understand(sentence) => understand::run(config, sentence, json).await,
        Command::Routines { action } => {
            let action = action.unwrap_or(Routines::List);
            let connection =
                Connection::brief(config, matches!(action, Routines::Run { .. })).await?;
            routines::run(config, &connection.client, action, json).await
        }
        Command::Home { action } => home::run(config, action, json).await,
        Command::Heartbeat(asked) => {
            routines::heartbeat(config, &with_model().await?.client, asked, json).await
        }
        Command::Inbox { clear } => routines::inbox(&brief().await?.client, clear, json).await,
        Command::Watch { switch } => {
            let change = if switch == Switch::On {
                PresenceChange::Watch
            } else {
                PresenceChange::StopWatching
            };
            routines::presence(&Connection::running(config).await?.client, change, json).await
        }
        Command::Activity(asked) => {
            let connection = Connection::brief(
                config,
                matches!(asked.action, Some(ActivityAction::Share { .. })),
            )
            .await?;
            activity::run(config, &connection.client, asked, json).await
        }
        Command::Suggestions { action } => {
            activity::suggestions(config, &brief().await?.client, action, json).await
        }
        Command::Privacy(Privacy::Log) => {
            activity::privacy_log(config, &brief().await?.client, json).await
        }
        Command::Wake { action } => wake::run(config, &brief().await?.client, action, json).await,
        Command::Pause => {
            routines::presence(&brief().await?.client, PresenceChange::Pause, json).await
        }
        Command::Resume => {
            routines::presence(&brief().await?.client, PresenceChange::Resume, json).await
        }
        Command::Memory(action) => {
            let connection =
                Connection::brief(config, matches!(action, Memory::Share { .. })).await?;
            memory::run(&connection.client, action, json).await
        }
        Command::Forget { keep_notes, yes, .. } => {
            memory::forget_all(config, keep_notes, yes, json).await
        }
        Command::Export { folder } => memory::export(config, folder, json).await,
        Command::Import { folder } => memory::import(config, folder, json).await,
        Command::Threads { action } => threads::run(&brief().await?.client, action, json).await,
        Command::Approvals { answer, id } => {
            threads::approvals(&brief().await?.client, answer.zip(id), json).await
        }
        Command::Usage => threads::usage(&brief().await?.client, json).await,
        Command::Key(action) => keys::run(config, action, json),
        Command::Setup { speech_only } => {
            Services::new(config)?.set_up(speech_only).await?;
            let folder = config.paths.models.display().to_string();
            print(json, &format!("The models are ready in {folder}"), json!({ "models": folder }))
        }
        Command::Bench => {
            let stages = bench::stages(&Services::without_model(config)?).await?;
            print_rows(json, &stages, "", |row| format!("{:7.1} ms  {}", row.ms, row.stage))
        }
        Command::Identity { action } => network::identity(config, action, json),
        Command::Pair(grant) => {
            network::pair(&Connection::running(config).await?.client, grant, json).await
        }
        Command::Devices { action } => network::devices(&brief().await?.client, action, json).await,
        Command::Token => {
            let token = Token::of_owner(config)?;
            let token = token.secret().expose_secret();
            print(json, token, json!({ "token": token }))
        }
        Command::Doctor => report(doctor::examine(config).await, json),
    }
}

fn keyboard() -> Keyboard {
    Keyboard::new(lantern_core::words::verdict)
}

fn print(as_json: bool, text: &str, json: impl Serialize) -> Result<()> {
    let line = if as_json { serde_json::to_string(&json)? } else { text.into() };
    Ok(show(&(line + "\n")).map_err(Error::Output)?)
}

/// A file that cannot be read keeps its line, so that lines and files still pair up.
async fn each_file(
    files: &[PathBuf],
    as_json: bool,
    read: impl AsyncFn(&Path) -> Result<(String, Value), Error>,
) -> Result<()> {
    let mut failure = None;
    for path in files {
        let (line, mut row) = match read(path).await {
            Err(Error::File(error)) if files.len() > 1 => {
                let row = json!({ "error": error.to_string() });
                failure.replace(error).inspect(|earlier| eprintln!("{earlier}"));
                (String::new(), row)
            }
            read => read?,
        };
        row["file"] = path.to_string_lossy().into();
        print(as_json, &line, row)?;
    }
    failure.map_or(Ok(()), |error| Err(error.into()))
}

/// A line for each row, or `nothing`.
fn print_rows<T: Serialize>(
    as_json: bool,
    rows: &[T],
    nothing: &str,
    line: impl Fn(&T) -> String,
) -> Result<()> {
    let text = rows.iter().map(line).reduce(|all, line| all + "\n" + &line);
    print(as_json, text.as_deref().unwrap_or(nothing), rows)
}

fn report(checks: Vec<Check>, json: bool) -> Result<()> {
    print_rows(json, &checks, "", |check| {
        format!("{:4}  {}: {}", if check.ok { "ok" } else { "FAIL" }, check.name, check.detail)
    })?;
    let failed: Vec<&str> =
        checks.iter().filter(|check| !check.ok).map(|check| check.name.as_str()).collect();
    ensure!(failed.is_empty(), "These need attention: {}.", failed.join(", "));
    Ok(())
}
