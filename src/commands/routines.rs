//! Routines, the heartbeat, the inbox and presence.

use anyhow::{Result, anyhow, bail};
use jiff::Timestamp;
use lantern_config::{AtPath, Config};
use lantern_core::Clock;
use lantern_core::routines::{
    Heartbeat, HeartbeatChange, Kind, Message, Preset, Routine, Run, Wish,
};
use lantern_face::{Client, Method};
use lantern_gateway::SystemClock;
use lantern_protocol::PresenceChange;
use serde_json::{Value, json};

use super::{print, print_rows};
use crate::arguments::{self, Details, HeartbeatAction, Routines};

pub async fn run(config: &Config, client: &Client, action: Routines, json: bool) -> Result<()> {
    let now = SystemClock::new(config).now();
    let line = |routine: &Routine| {
        format!("{}  {}: {}", routine.id, routine.title(), routine.standing(&now))
    };
    let (id, wish) = match action {
        Routines::List => {
            return print_rows(
                json,
                &client.get::<Vec<Routine>>(&["routines"], &[]).await?,
                "Nothing is set.",
                line,
            );
        }
        Routines::Add(details) => {
            let added: Value = client.send(Method::POST, &["routines"], &wish(details)?).await?;
            let text = |name: &str| added[name].as_str().unwrap_or_default();
            return print(json, &format!("{}  {}", text("id"), text("text")), &added);
        }
        Routines::Run { id } => {
            return report(client.send(Method::POST, &["routines", &id, "run"], &()).await?, json);
        }
        Routines::Remove { id } => {
            client.send::<()>(Method::DELETE, &["routines", &id], &()).await?;
            return print(json, "Removed.", json!({ "removed": id }));
        }
        Routines::History { id } => {
            let path = id.as_deref().map_or(vec!["runs"], |id| vec!["routines", id, "runs"]);
            let runs: Vec<Run> = client.get(&path, &[("limit", "50")]).await?;
            return print_rows(json, &runs, "Nothing has run.", |run| {
                format!("{}  {}", run.routine, run_line(config, run))
            });
        }
        Routines::Presets => {
            return print_rows(
                json,
                &client.get::<Vec<Preset>>(&["presets"], &[]).await?,
                "",
                preset_line,
            );
        }
        Routines::Edit { id, details } => (id, wish(details)?),
        Routines::Pause { id } => (id, Wish { paused: Some(true), ..Wish::default() }),
        Routines::Resume { id } => (id, Wish { paused: Some(false), ..Wish::default() }),
    };
    let routine: Routine = client.send(Method::PATCH, &["routines", &id], &wish).await?;
    print(json, &line(&routine), &routine)
}

fn wish(
    Details { sentence, when, prompt, remind, name, zone, preset, file }: Details,
) -> Result<Wish> {
    let saved: Wish = match file {
        Some(path) => {
            toml::from_str(&std::fs::read_to_string(&path).at(&path)?).map_err(|error| {
                anyhow!(
                    "{} is not a routine ({}); see docs/routines.md.",
                    path.display(),
                    error.message().replace('\n', ", ")
                )
            })?
        }
        None => Wish::default(),
    };
    let (sentence, kind) = (
        Some(sentence.join(" ")).filter(|text| !text.is_empty()),
        remind.as_ref().map(|_| Kind::Reminder),
    );
    Ok(Wish {
        sentence,
        when,
        task: prompt.or(remind),
        kind,
        name,
        zone,
        preset,
        ..Wish::default()
    }
    .or(saved))
}

fn preset_line(Preset { id, group, when, needs, .. }: &Preset) -> String {
    let needs =
        if needs.is_empty() { String::new() } else { format!(" (needs {})", needs.join(" and ")) };
    format!("{group:18}{id:16}{when}{needs}")
}

pub fn local(config: &Config, at: Timestamp) -> String {
    SystemClock::new(config).now().time_zone().to_datetime(at).strftime("%F %T").to_string()
}

fn run_line(config: &Config, Run { due, status, duration_ms, output, error, .. }: &Run) -> String {
    let status = format!("{status:?}").to_lowercase();
    let text = format!("{output} {}", error.as_deref().unwrap_or_default());
    format!("{}  {status:7}  {duration_ms} ms  {}", local(config, *due), text.trim())
}

fn report(run: Run, json: bool) -> Result<()> {
    if json || run.error.is_none() || !run.output.is_empty() {
        print(
            json,
            if run.output.is_empty() { "It had nothing to say." } else { &run.output },
            &run,
        )?;
    }
    match run.error {
        Some(error) => bail!(error),
        None => Ok(()),
    }
}

pub async fn heartbeat(
    config: &Config,
    client: &Client,
    asked: arguments::Heartbeat,
    json: bool,
) -> Result<()> {
    let arguments::Heartbeat { action, every, hours, prompt } = asked;
    let on =
        action.filter(|own| *own != HeartbeatAction::Fire).map(|own| own == HeartbeatAction::On);
    let beat: Heartbeat = match (on, every, hours, prompt) {
        (None, None, None, None) => client.get(&["heartbeat"], &[]).await?,
        (on, every_minutes, hours, prompt) => {
            client
                .send(
                    Method::PATCH,
                    &["heartbeat"],
                    &HeartbeatChange { on, every_minutes, hours, prompt },
                )
                .await?
        }
    };
    if action == Some(HeartbeatAction::Fire) {
        return report(client.send(Method::POST, &["heartbeat", "run"], &()).await?, json);
    }
    let (state, (first, end)) = (if beat.on { "On" } else { "Off" }, beat.hours);
    let mut text = format!(
        "{state}: every {} minutes from {first}:00 to {end}:00\nPrompt: {}",
        beat.every_minutes, beat.prompt
    );
    text.extend(beat.next.map(|next| format!("\nNext run: {}", local(config, next))));
    text.extend(beat.last_run.iter().map(|run| format!("\nLast run: {}", run_line(config, run))));
    text.extend(beat.last_error.iter().map(|error| format!("\nLast error: {error}")));
    print(json, &text, &beat)
}

pub async fn inbox(client: &Client, clear: bool, json: bool) -> Result<()> {
    let messages: Vec<Message> = client.get(&["inbox"], &[]).await?;
    print_rows(json, &messages, "The inbox is empty.", |message| message.text.clone())?;
    if let Some(last) = messages.last().filter(|_| clear) {
        client.send::<()>(Method::DELETE, &["inbox"], &json!({ "through": last.id })).await?;
    }
    Ok(())
}

pub async fn presence(client: &Client, change: PresenceChange, json: bool) -> Result<()> {
    let reply: Value =
        client.send(Method::POST, &["presence"], &json!({ "change": change })).await?;
    print(json, reply["text"].as_str().unwrap_or_default(), &reply)
}
