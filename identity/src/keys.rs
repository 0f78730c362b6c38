//! The services' keys: in the environment, the system's keychain, or a private file.

use std::collections::BTreeMap;
use std::{fs, io};

use keyring::Entry;
use lantern_config::backend::key_variables;
use lantern_config::{AtPath, Config, Environment, lock_beside, write_private};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::Error;

pub const HOME_ASSISTANT: &str = "HOME_ASSISTANT_TOKEN";
pub const MQTT: &str = "MQTT_PASSWORD";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Environment,
    Keychain,
    File,
}

/// `keys.toml` names the keys in the keychain too, so that it is opened only when it has one.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Here(String),
    Elsewhere { keychain: bool },
}

type Keys = BTreeMap<String, Stored>;

/// Each service's name, and its variable.
pub fn services() -> impl Iterator<Item = (String, &'static str)> {
    let models =
        key_variables().map(|(provider, name)| (format!("{provider:?}").to_lowercase(), name));
    models.chain([
        ("elevenlabs".into(), "ELEVENLABS_API_KEY"),
        ("home-assistant".into(), HOME_ASSISTANT),
        ("mqtt".into(), MQTT),
    ])
}

/// The variable for a service's name, or for the variable itself.
pub fn variable(name: &str) -> Result<&'static str, Error> {
    let found = services().find(|(service, variable)| {
        name.eq_ignore_ascii_case(service) || name.eq_ignore_ascii_case(variable)
    });
    // What is no name may be the key itself, so only its start is repeated.
    found
        .map(|(_, variable)| variable)
        .ok_or_else(|| Error::UnknownKey(name.chars().take(12).collect()))
}

/// The configuration with each stored key, unless the environment has its own; and why any could
/// not be read.
pub fn fill(config: &Config) -> Result<(Config, Vec<Error>), Error> {
    let (mut filled, mut failures) = (config.clone(), Vec::new());
    for (variable, stored) in read(config)? {
        let key = match stored {
            _ if config.environment.get(&variable).is_some() => continue,
            Stored::Here(key) => Ok(key),
            Stored::Elsewhere { .. } => in_keychain(config, &variable, Entry::get_password),
        };
        match key {
            Ok(key) => filled.environment.set(&variable, &key),
            Err(error) => failures.push(error),
        }
    }
    Ok((filled, failures))
}

/// Uses the keychain if there is one, unless `in_file`.
pub fn set(
    config: &Config,
    variable: &str,
    key: &SecretString,
    in_file: bool,
) -> Result<Place, Error> {
    let key = Environment::from_iter([(variable, key.expose_secret())]).secret(variable)?;
    let key = key.ok_or(Error::EmptyKey)?;
    let (stored, place) = if in_file || Entry::store_status().is_err() {
        (Stored::Here(key.expose_secret().into()), Place::File)
    } else {
        in_keychain(config, variable, |entry| entry.set_password(key.expose_secret()))?;
        (Stored::Elsewhere { keychain: true }, Place::Keychain)
    };
    let replaced = change(config, |keys| keys.insert(variable.into(), stored))?;
    if let (Some(Stored::Elsewhere { .. }), Place::File) = (replaced, place) {
        in_keychain(config, variable, Entry::delete_credential).ok();
    }
    Ok(place)
}

/// Whether there was such a key.
pub fn remove(config: &Config, variable: &str) -> Result<bool, Error> {
    if let Some(Stored::Elsewhere { .. }) = read(config)?.get(variable) {
        in_keychain(config, variable, |entry| match entry.delete_credential() {
            Err(keyring::Error::NoEntry) => Ok(()),
            deleted => deleted,
        })?;
    }
    Ok(change(config, |keys| keys.remove(variable))?.is_some())
}

/// Each service that has a key, and where the one in use is.
pub fn list(config: &Config) -> Result<BTreeMap<String, Place>, Error> {
    let keys = read(config)?;
    let place = |variable| match keys.get(variable) {
        _ if config.environment.get(variable).is_some() => Some(Place::Environment),
        Some(Stored::Here(_)) => Some(Place::File),
        elsewhere => elsewhere.map(|_| Place::Keychain),
    };
    Ok(services().filter_map(|(name, variable)| Some((name, place(variable)?))).collect())
}

fn in_keychain<T>(
    config: &Config,
    variable: &str,
    step: impl FnOnce(&Entry) -> keyring::Result<T>,
) -> Result<T, Error> {
    let account = format!("{variable} for {}", config.paths.home.display());
    let done = Entry::new("lantern", &account).and_then(|entry| step(&entry));
    done.map_err(|error| Error::Keychain(variable.into(), error.to_string().replace('\n', " ")))
}

fn read(config: &Config) -> Result<Keys, Error> {
    let path = config.paths.keys();
    match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Keys::new()),
        // The library's report would quote a key.
        text => toml::from_str(&text.at(&path)?).map_err(|_| Error::DamagedKeys),
    }
}

fn change<T>(config: &Config, edit: impl FnOnce(&mut Keys) -> T) -> Result<T, Error> {
    let _held = lock_beside(&config.paths.keys())?;
    let mut keys = read(config)?;
    let result = edit(&mut keys);
    write_private(&config.paths.keys(), &toml::to_string(&keys).map_err(|_| Error::DamagedKeys)?)?;
    Ok(result)
}
