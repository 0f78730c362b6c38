//! Searching, forgetting, exporting and importing.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use lantern_config::Config;
use lantern_core::{blocking, transfer};
use lantern_face::terminal::{harmless, losses};
use lantern_face::{Client, Method};
use lantern_gateway::Services;
use lantern_protocol::{ForgetReply, ForgetRequest, Hit, MemoryStatus, Verdict};
use serde_json::json;

use super::{keyboard, print, print_rows};
use crate::arguments::{Answer, Memory};
use crate::connection::Connection;

pub async fn run(client: &Client, action: Memory, json: bool) -> Result<()> {
    match action {
        Memory::Search { query, k } => {
            let (query, k) = (query.join(" "), k.to_string());
            let hits: Vec<Hit> =
                once_indexed(client.get(&["memory", "search"], &[("q", &query), ("k", &k)]))
                    .await?;
            warn(&client.get::<MemoryStatus>(&["memory", "status"], &[]).await?.unreadable);
            print_rows(
                json,
                &hits,
                "Nothing was found.",
                |Hit { path, text, score, category, date, used }| {
                    let (category, text) = (
                        format!("{category:?}").to_lowercase(),
                        text.replace("\n\n", "\n").replace('\n', "\n  "),
                    );
                    format!("{path}  ({category}, {date}, score {score}, used {used})\n  {text}")
                },
            )
        }
        Memory::Forget { text, yes } => forget(client, text.join(" "), yes, json).await,
        Memory::Status => {
            print_status(once_indexed(client.get(&["memory", "status"], &[])).await?, json)
        }
        Memory::Reindex => {
            print_status(client.send(Method::POST, &["memory", "reindex"], &()).await?, json)
        }
        Memory::Share { answer } => share(client, "notes", answer, json).await,
    }
}

pub async fn share(
    client: &Client,
    matter: &str,
    answer: Option<Answer>,
    json: bool,
) -> Result<()> {
    let (path, query) = (["memory", "sharing"], [("matter", matter)]);
    let sharing: BTreeMap<String, Option<bool>> = match answer {
        Some(answer) => {
            client
                .send_with(Method::POST, &path, &query, &Verdict { approve: answer == Answer::Yes })
                .await?
        }
        None => client.get(&path, &query).await?,
    };
    let lines = sharing.iter().map(|(to, granted)| {
        format!(
            "{to}: {}",
            granted.map_or("not asked yet", |granted| if granted { "yes" } else { "no" })
        )
    });
    let text = lines.reduce(|all, line| all + "\n" + &line);
    print(json, text.as_deref().unwrap_or("No remote model is set."), &sharing)
}

/// Says why, if it takes long.
async fn once_indexed<T>(request: impl Future<Output = T>) -> T {
    let mut request = std::pin::pin!(request);
    if let Ok(reply) = tokio::time::timeout(Duration::from_secs(3), &mut request).await {
        return reply;
    }
    eprintln!("Indexing what is new first…");
    request.await
}

fn warn(sentences: &[String]) {
    sentences.iter().for_each(|sentence| eprintln!("Left out: {}", harmless(sentence)));
}

fn print_status(status: MemoryStatus, json: bool) -> Result<()> {
    warn(&status.unreadable);
    let how = if status.by_meaning { "by meaning and by word" } else { "by word only" };
    print(json, &format!("Passages indexed {how}: {}", status.passages), &status)
}

pub async fn confirm(question: &str, already: bool) -> Result<()> {
    if !already {
        eprint!("{question} [y/N] ");
        ensure!(keyboard().agrees().await, "Nothing was forgotten; answer yes, or add --yes.");
    }
    Ok(())
}

async fn forget(client: &Client, text: String, yes: bool, json: bool) -> Result<()> {
    let path = ["memory", "forget"];
    let mut request = ForgetRequest { text, confirm: None };
    let ForgetReply { matches, .. } = client.send(Method::POST, &path, &request).await?;
    ensure!(
        !matches.is_empty(),
        "Nothing holds all of those words; `lantern memory search` finds the wording."
    );
    let list = losses(&matches);
    confirm(&format!("These would be erased for good:{list}\nGo ahead?"), yes).await?;
    request.confirm = Some(matches.len());
    let done: ForgetReply = client.send(Method::POST, &path, &request).await?;
    print(json, &if yes { format!("Forgotten:{list}") } else { "Forgotten.".into() }, done)
}

pub async fn forget_all(config: &Config, keep_notes: bool, yes: bool, json: bool) -> Result<()> {
    let notes = if keep_notes {
        String::new()
    } else {
        format!(", and every note in {}", config.paths.notes().display())
    };
    confirm(&format!("Erase for good every conversation, all that was seen, all of memory/ and USER.md{notes}?"), yes)
        .await?;
    let connection = Connection::brief(config, false).await?;
    connection
        .client
        .send::<()>(Method::DELETE, &["memory"], &json!({ "keep_notes": keep_notes }))
        .await?;
    print(json, "Everything is forgotten.", json!({ "forgotten": true }))
}

pub async fn export(config: &Config, folder: PathBuf, json: bool) -> Result<()> {
    let (assistant, name) =
        (Services::without_model(config)?.assistant, folder.display().to_string());
    let done = blocking(move || transfer::export(&assistant, &folder)).await?;
    warn(&done.skipped);
    print(
        json,
        &format!(
            "Exported to {name}. Files: {}. Conversations: {}.",
            done.files, done.conversations
        ),
        done,
    )
}

pub async fn import(config: &Config, folder: PathBuf, json: bool) -> Result<()> {
    let assistant = Services::without_model(config)?.assistant;
    let done = blocking(move || transfer::import(&assistant, &folder)).await?;
    warn(&done.skipped);
    let mut text = format!(
        "Imported from {:?}. Files copied: {}. Already here: {}.",
        done.kind, done.copied, done.already_here
    );
    text.extend(done.persona.iter().map(|name| format!("\n{name} now applies.")));
    text.extend(
        done.renamed
            .iter()
            .map(|name| format!("\n{name} has a new name, since its own was taken.")),
    );
    print(json, &text, done)
}
