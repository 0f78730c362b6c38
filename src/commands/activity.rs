//! What was seen on the desktop, what was suggested, and what has left the machine.

use anyhow::{Result, ensure};
use lantern_config::Config;
use lantern_core::activity::{Seen, Showing, Span, Suggestion, Total};
use lantern_core::routines::Wish;
use lantern_face::{Client, Method};
use lantern_protocol::{Outbound, Verdict};
use serde::Serialize;
use serde_json::{Value, json};

use super::routines::local;
use super::{keyboard, memory, print, print_rows};
use crate::arguments::{Activity, ActivityAction, Suggestions};

fn name(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().replace('_', " ")
}

fn length(seconds: i64) -> String {
    format!("{:3}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60)
}

pub async fn run(config: &Config, client: &Client, asked: Activity, json: bool) -> Result<()> {
    let nothing = "Nothing was seen. Lantern watches only while the orb is open and lit.";
    match asked.action {
        None => {
            let period = asked.period.join(" ");
            let query = [
                ("period", Some(period.as_str()).filter(|own| !own.is_empty())),
                ("place", asked.place.as_deref()),
            ];
            let query: Vec<_> =
                query.iter().filter_map(|(name, value)| Some((*name, (*value)?))).collect();
            let totals: Vec<Total> = client.get(&["activity", "totals"], &query).await?;
            print_rows(json, &totals, nothing, |Total { app, site, seconds }| {
                format!("{}  {app}  {site}", length(*seconds)).trim_end().into()
            })
        }
        Some(ActivityAction::Timeline { n }) => {
            let spans: Vec<Span> = client.get(&["activity"], &[("limit", &n.to_string())]).await?;
            print_rows(json, &spans, nothing, |Span { start, end, state, app, title, .. }| {
                let what = if *state == Showing::Window {
                    format!("{app}  {title}")
                } else {
                    format!("({})", name(state))
                };
                format!(
                    "{}  {}  {what}",
                    local(config, *start),
                    length(start.duration_until(*end).as_secs_f64().round() as i64)
                )
            })
        }
        Some(ActivityAction::Find { words }) => {
            let found: Vec<Seen> =
                client.get(&["activity", "search"], &[("q", &words.join(" "))]).await?;
            print_rows(json, &found, "No title holds those words.", |seen| {
                format!("{}  {}", local(config, seen.at), seen.text)
            })
        }
        Some(ActivityAction::Forget { period, yes }) => {
            let period = period.join(" ");
            memory::confirm(&format!("Erase for good what was seen ({period})?"), yes).await?;
            client.send::<()>(Method::DELETE, &["activity"], &json!({ "period": period })).await?;
            print(json, "Forgotten.", json!({ "forgotten": true }))
        }
        Some(ActivityAction::Share { answer, screen }) => {
            memory::share(client, if screen { "screen" } else { "activity" }, answer, json).await
        }
    }
}

pub async fn suggestions(
    config: &Config,
    client: &Client,
    action: Option<Suggestions>,
    json: bool,
) -> Result<()> {
    let answer = async |id: i64, approve| {
        client
            .send::<Option<Wish>>(
                Method::POST,
                &["suggestions", &id.to_string()],
                &Verdict { approve },
            )
            .await
    };
    match action {
        None => {
            let all: Vec<Suggestion> = client.get(&["suggestions"], &[]).await?;
            print_rows(
                json,
                &all,
                "Nothing has been noticed yet.",
                |Suggestion { id, standing, text, pattern, .. }| {
                    let evidence: String = pattern
                        .evidence
                        .iter()
                        .map(|at| format!("\n    {}", local(config, *at)))
                        .collect();
                    format!("{id}  {}  {text}{evidence}", name(standing))
                },
            )
        }
        Some(Suggestions::Dismiss { id }) => print(json, "Dismissed.", answer(id, false).await?),
        Some(Suggestions::Accept { id, yes }) => {
            let draft = answer(id, true).await?.unwrap_or_default();
            if !yes {
                let [when, task] =
                    [&draft.when, &draft.task].map(|words| words.clone().unwrap_or_default());
                eprint!("A reminder {when}: {task}. Keep it? [y/N] ");
                ensure!(keyboard().agrees().await, "Nothing was set; answer yes, or add --yes.");
            }
            let added: Value = client.send(Method::POST, &["routines"], &draft).await?;
            print(json, added["text"].as_str().unwrap_or_default(), &added)
        }
    }
}

pub async fn privacy_log(config: &Config, client: &Client, json: bool) -> Result<()> {
    let requests: Vec<Outbound> = client.get(&["privacy", "log"], &[]).await?;
    print_rows(
        json,
        &requests,
        "Nothing has left this machine.",
        |Outbound { at, to, is_local, why, bytes }| {
            let (at, here) = (
                at.parse().map_or(at.clone(), |at| local(config, at)),
                if *is_local { " (this machine)" } else { "" },
            );
            format!(
                "{at}  {:>9} bytes  {:20}  {to}{here}",
                bytes.map_or("?".into(), |bytes| bytes.to_string()),
                name(why)
            )
        },
    )
}
