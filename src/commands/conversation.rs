//! The commands that hear, answer or both.

use std::future::pending;
use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use anyhow::{Result, bail};
use lantern_config::Config;
use lantern_core::Clock;
use lantern_core::understanding::{Setting, understand};
use lantern_face::talk::{self, Listening};
use lantern_face::{Error, typed, voice};
use lantern_gateway::SystemClock;
use lantern_protocol::ChatRequest;
use serde_json::json;

use super::threads::prepare;
use super::{each_file, keyboard, print};
use crate::arguments::{Ask, Satellite, Thread};
use crate::connection::Connection;

pub async fn everything(config: &Config) -> Result<()> {
    #[cfg(feature = "orb")]
    if super::orb::run(config, false).await? {
        return Ok(());
    }
    let Connection { client, own } = Connection::lasting(config).await?;
    let mut keyboard = keyboard();
    // Started by a script or a service, it is there for the wake word and for other clients.
    let stays = own.is_some() && !stdin().is_terminal();
    let devices = &config.settings.devices;
    match talk::talk(&client, &mut keyboard, (Listening::Tap, stays), None, devices).await {
        Err(Error::Device(error)) => {
            eprintln!("{error}");
            typed::chat(&client, &mut keyboard, None).await?;
        }
        ended => ended?,
    }
    if stays {
        pending::<()>().await;
    }
    Ok(())
}

pub async fn talk(
    config: &Config,
    listening: Listening,
    thread: Thread,
    satellite: Satellite,
) -> Result<()> {
    let connection = match super::network::hub(config, satellite).await? {
        Some(client) => Connection { client, own: None },
        None => Connection::lasting(config).await?,
    };
    let thread = prepare(&connection.client, thread).await?;
    Ok(talk::talk(
        &connection.client,
        &mut keyboard(),
        (listening, false),
        thread.as_deref(),
        &config.settings.devices,
    )
    .await?)
}

pub async fn chat(connection: &Connection, thread: Thread) -> Result<()> {
    connection.own.iter().for_each(|gateway| gateway.services.name_back_end());
    let thread = prepare(&connection.client, thread).await?;
    // Timers, reminders and lists work without.
    connection.await_models().await.unwrap_or_else(|error| eprintln!("{error}"));
    let ended = typed::chat(&connection.client, &mut keyboard(), thread).await;
    connection.finish().await;
    Ok(ended?)
}

pub async fn ask(config: &Config, Ask { text, audio, out, thread }: Ask, json: bool) -> Result<()> {
    let setting = Setting::new(SystemClock::new(config).now(), &config.settings.language);
    let needs_model = |text: &str| understand(text, &setting).is_none();
    let connection = Connection::brief(config, needs_model(&text.join(" "))).await?;
    let client = &connection.client;
    let message = match &audio {
        Some(path) => match voice::transcribe(client, path).await? {
            heard if heard.is_empty() => {
                bail!("There is no speech in {}; check the recording.", path.display())
            }
            heard => heard,
        },
        None => text.join(" "),
    };
    let setting = setting.clone().in_house(super::home::plan(config, client).await?);
    if understand(&message, &setting).is_none() {
        connection.await_models().await?;
    }
    let (thread, spoken) = (prepare(client, thread).await?, audio.is_some() || out.is_some());
    let request = ChatRequest { message, thread, tier: None, spoken, look: false, home: false };
    let answer = typed::turn(client, &mut keyboard(), &request, !json).await;
    match &answer {
        Ok(answer) if request.spoken => {
            voice::say(client, &answer.reply, out.as_deref(), &config.settings.devices).await?
        }
        // The first failure is the one to report, even if it cannot be spoken.
        Err(Error::Problem(problem)) if request.spoken => drop(
            voice::say(client, &problem.message, out.as_deref(), &config.settings.devices).await,
        ),
        _ => {}
    }
    connection.finish().await;
    let answer = answer?;
    if json {
        print(
            true,
            "",
            json!({ "message": request.message, "reply": answer.reply, "thread": answer.thread }),
        )?;
    }
    Ok(())
}

pub async fn transcribe(connection: &Connection, files: &[PathBuf], json: bool) -> Result<()> {
    each_file(files, json, async |path| {
        let text = voice::transcribe(&connection.client, path).await?;
        Ok((text.clone(), json!({ "text": text })))
    })
    .await
}
