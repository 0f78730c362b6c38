//! Keeping the services' keys. A key is never an argument, where other programs could read it.

use std::io::{IsTerminal, read_to_string, stdin};

use anyhow::{Result, ensure};
use lantern_config::Config;
use lantern_identity::keys::{self, Place};
use secrecy::SecretString;
use serde_json::json;

use super::print;
use crate::arguments::Key;

/// From the terminal, which does not show it, or else from standard input.
pub fn secret(prompt: &str) -> Result<SecretString> {
    let text = match stdin().is_terminal() {
        true => rpassword::prompt_password(format!("{prompt}, which is not shown: "))?,
        false => read_to_string(stdin())?,
    };
    Ok(text.trim_start_matches('\u{feff}').trim().into())
}

pub fn run(config: &Config, action: Key, json: bool) -> Result<()> {
    let named = |place: Place| match place {
        Place::Environment => "the environment".into(),
        Place::Keychain => "the keychain".into(),
        Place::File => config.paths.keys().display().to_string(),
    };
    match action {
        Key::Set { service, file } => {
            let variable = keys::variable(&service)?;
            let place = keys::set(config, variable, &secret("Paste the key")?, file)?;
            let text =
                format!("The key is in {}. Lantern uses it from its next start.", named(place));
            print(json, &text, json!({ "place": place }))
        }
        Key::List => {
            let places = keys::list(config)?;
            let lines =
                places.iter().map(|(service, place)| format!("{service}: {}", named(*place)));
            print(
                json,
                lines
                    .reduce(|all, line| all + "\n" + &line)
                    .as_deref()
                    .unwrap_or("There are no keys."),
                &places,
            )
        }
        Key::Remove { service } => {
            ensure!(
                keys::remove(config, keys::variable(&service)?)?,
                "No such key is kept; `lantern key list` shows them."
            );
            print(json, "The key is removed.", json!({ "removed": true }))
        }
    }
}
