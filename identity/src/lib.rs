//! Who Lantern is, and who may talk to it.

mod browsers;
pub mod card;
mod code;
mod devices;
pub mod keys;
mod membership;
mod signer;
mod throttle;
pub mod tls;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use browsers::Browsers;
pub use code::PairingCode;
pub use devices::{Devices, Member};
use lantern_config::{AtPath, Config, FileError, lock_beside, write_private};
use lantern_protocol::{Code, Problem};
pub use membership::Membership;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
pub use signer::{PublicKey, Signer, signer};
use subtle::ConstantTimeEq;
pub use throttle::Throttle;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] lantern_config::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("The system gave no random numbers ({0}); try again.")]
    Random(getrandom::Error),
    #[error(
        "There is no key called {0:?}; use anthropic, openai, deepseek, compatible or elevenlabs."
    )]
    UnknownKey(String),
    #[error("The key is empty; paste it and press Enter.")]
    EmptyKey,
    #[error("keys.toml is damaged; remove it and run `lantern key set` again.")]
    DamagedKeys,
    #[error(
        "The keychain would not work on {0} ({1}); unlock it, or run `lantern key set --file`."
    )]
    Keychain(String, String),
    #[error("{} is damaged; restore it from a backup, or move it aside and pair again.", .0.display())]
    Damaged(PathBuf),
    #[error("The certificate cannot be made ({0}); check hosts under [network] in config.toml.")]
    Certificate(String),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Config(error) => error.into(),
            Error::UnknownKey(_) | Error::EmptyKey => Self::new(Code::BadRequest, error),
            _ => Self::new(Code::Storage, error),
        }
    }
}

fn random<const BYTES: usize>() -> Result<[u8; BYTES], Error> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(Error::Random)?;
    Ok(bytes)
}

fn hashed(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

/// The text of a file, without what an editor may put around it. None if there is no such file.
fn read_kept(path: &Path) -> Result<Option<String>, Error> {
    match fs::read_to_string(path) {
        // A link to a disk that is not mounted is not a missing file.
        Err(_)
            if fs::symlink_metadata(path)
                .is_err_and(|own| own.kind() == io::ErrorKind::NotFound) =>
        {
            Ok(None)
        }
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(Error::Damaged(path.into()))
        }
        read => Ok(Some(read.at(path)?.trim_start_matches('\u{feff}').trim().into())),
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let parse = |text: String| serde_json::from_str(&text).map_err(|_| Error::Damaged(path.into()));
    read_kept(path)?.map(parse).transpose()
}

/// A name, a room or a nonce.
pub fn check_label(what: &str, text: &str) -> Result<(), Problem> {
    use lantern_protocol::limits::LABEL_CHARS;
    if text.trim().is_empty()
        || text.chars().count() > LABEL_CHARS
        || text.contains(char::is_control)
    {
        let message =
            format!("A {what} is 1 to {LABEL_CHARS} printable characters; choose another.");
        return Err(Problem::new(Code::BadRequest, message));
    }
    Ok(())
}

/// A bearer token.
#[derive(Clone, Debug)]
pub struct Token(SecretString);

impl Token {
    pub fn random() -> Result<Self, Error> {
        Ok(Self(hex::encode(random::<32>()?).into()))
    }

    /// `LANTERN_TOKEN`, or else the token kept in the home, which is made on first use.
    pub fn of_owner(config: &Config) -> Result<Self, Error> {
        if let Some(token) = config.environment.secret("LANTERN_TOKEN")? {
            return Ok(Self(token));
        }
        let path = config.paths.token();
        // Two commands started together must agree on one token.
        let _held = lock_beside(&path)?;
        if let Some(kept) = read_kept(&path)?.filter(|kept| !kept.is_empty()) {
            return Ok(Self(kept.into()));
        }
        let token = Self::random()?;
        write_private(&path, token.0.expose_secret())?;
        Ok(token)
    }

    pub fn matches(&self, offered: &str) -> bool {
        self.0.expose_secret().as_bytes().ct_eq(offered.as_bytes()).into()
    }

    pub fn secret(&self) -> &SecretString {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn config(home: &tempfile::TempDir) -> Config {
        let variables = [("LANTERN_HOME", home.path().to_str().unwrap())];
        Config::load(variables.into_iter().collect()).unwrap()
    }

    #[test]
    fn commands_started_together_share_one_private_token() {
        let home = tempfile::tempdir().unwrap();
        let config = config(&home);
        let tokens = std::thread::scope(|scope| {
            [(); 8]
                .map(|()| scope.spawn(|| Token::of_owner(&config).unwrap()))
                .map(|thread| thread.join().unwrap())
        });
        let kept = fs::read_to_string(config.paths.token()).unwrap();
        assert!(tokens.iter().all(|token| token.matches(&kept)));
        assert!(!format!("{tokens:?}").contains(&kept));
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            assert_eq!(fs::metadata(config.paths.token()).unwrap().mode() & 0o777, 0o600);
        }
    }

    #[test]
    fn an_emptied_file_does_not_make_the_empty_token_valid() {
        let home = tempfile::tempdir().unwrap();
        let config = config(&home);
        fs::write(config.paths.token(), "\n").unwrap();
        assert!(!Token::of_owner(&config).unwrap().matches(""));
    }
}
