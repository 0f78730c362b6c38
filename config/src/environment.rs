use std::collections::HashMap;
use std::fmt;

use secrecy::SecretString;
use url::Url;

use crate::Error;
use crate::settings::web_address;

/// The environment variables. One that is blank counts as unset.
#[derive(Clone, Default)]
pub struct Environment(HashMap<String, String>);

impl Environment {
    pub fn of_this_process() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.into(), value.into());
    }

    /// The values of all keys and tokens.
    pub fn secrets(&self) -> Vec<SecretString> {
        let is_secret =
            |name: &&String| ["_KEY", "_TOKEN", "_PASSWORD"].iter().any(|end| name.ends_with(end));
        self.0.keys().filter(is_secret).filter_map(|name| self.get(name)).map(Into::into).collect()
    }

    /// A key or token, which must be fit to travel in a header.
    pub fn secret(&self, name: &str) -> Result<Option<SecretString>, Error> {
        match self.get(name) {
            Some(value) if !value.chars().all(|c| c.is_ascii_graphic()) => Err(Error::Invalid(
                format!("{name} holds a space or a character outside ASCII; copy it again."),
            )),
            value => Ok(value.map(SecretString::from)),
        }
    }

    pub fn url(&self, name: &str) -> Result<Option<Url>, Error> {
        let url = self.get(name).map(web_address).transpose();
        url.map_err(|cause| Error::Invalid(format!("{name} is wrong: {cause}.")))
    }
}

impl<S: Into<String>> FromIterator<(S, S)> for Environment {
    fn from_iter<I: IntoIterator<Item = (S, S)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Environment").finish_non_exhaustive()
    }
}
