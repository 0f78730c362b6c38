use anyhow::Result;
use lantern_config::Config;
use lantern_face::{Client, Method, wake};
use serde_json::{Value, json};

use super::{each_file, keyboard, print};
use crate::arguments::Wake;

pub async fn run(config: &Config, client: &Client, action: Option<Wake>, json: bool) -> Result<()> {
    let set = async |change: Value| client.send::<Value>(Method::POST, &["wake"], &change).await;
    let state = match action {
        None => client.get(&["wake"], &[]).await?,
        Some(Wake::On { phrase }) => {
            set(json!({ "on": true, "phrase": (!phrase.is_empty()).then(|| phrase.join(" ")) }))
                .await?
        }
        Some(Wake::Off) => set(json!({ "on": false })).await?,
        Some(Wake::Enroll { phrase, files }) => {
            wake::enroll(client, &mut keyboard(), &phrase, &files, &config.settings.devices).await?
        }
        Some(Wake::Forget) => client.send(Method::DELETE, &["wake", "voiceprint"], &()).await?,
        Some(Wake::Test { phrase, files }) => {
            return each_file(&files, json, async |path| {
                let wakes = wake::test(client, phrase.as_deref(), path).await?;
                Ok((if wakes { "wake" } else { "-" }.into(), json!({ "wakes": wakes })))
            })
            .await;
        }
    };
    state["warning"].as_str().inspect(|warning| eprintln!("{warning}"));
    let text = format!(
        "The wake word is “{}”, {}. It is {}.",
        state["phrase"].as_str().unwrap_or_default(),
        if state["enrolled"] == true { "as you say it" } else { "in any voice" },
        if state["on"] == true {
            "on, so the orb and `talk` keep the microphone open"
        } else {
            "off; `lantern wake on` turns it on"
        }
    );
    print(json, &text, state)
}
