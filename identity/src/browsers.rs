//! The browsers that the owner has signed in on this machine, and the links that sign in more.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::{SignedDuration, Timestamp};
use lantern_config::{Paths, write_private};
use lantern_protocol::{Code, Problem};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::{Error, Token, hashed, read_json};

/// Of links, and of browsers. A newer one pushes the oldest out.
const KEPT: usize = 64;
const LINK_LIFE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Serialize, Deserialize)]
struct Pass {
    sha256: String,
    ends: Timestamp,
}

pub struct Browsers {
    path: PathBuf,
    roll: Mutex<Roll>,
}

struct Roll {
    signed_in: Vec<Pass>,
    /// Each with its page. They are never on disk.
    links: Vec<(Pass, String)>,
}

impl Pass {
    fn until(ends: Timestamp) -> Result<(Self, Token), Error> {
        let token = Token::random()?;
        Ok((Self { sha256: hashed(token.secret().expose_secret()), ends }, token))
    }

    fn admits(&self, sha256: &str, now: Timestamp) -> bool {
        self.sha256 == sha256 && now < self.ends
    }
}

impl Browsers {
    pub const STAY: SignedDuration = SignedDuration::from_hours(30 * 24);

    /// A damaged file only signs everyone out.
    pub fn load(paths: &Paths) -> Self {
        let path = paths.browsers();
        let signed_in = read_json(&path).ok().flatten().unwrap_or_default();
        Self { path, roll: Roll { signed_in, links: Vec::new() }.into() }
    }

    /// The code of a link to that page.
    pub fn invite(&self, page: String, now: Timestamp) -> Result<Token, Error> {
        let ((pass, code), mut roll) = (Pass::until(now + LINK_LIFE)?, self.roll());
        roll.links.insert(0, (pass, page));
        roll.links.truncate(KEPT);
        Ok(code)
    }

    /// A code works once. Gives the browser's token, and the page.
    pub fn sign_in(&self, code: &str, now: Timestamp) -> Result<(Token, String), Problem> {
        let (code, mut roll) = (hashed(code), self.roll());
        let link = roll.links.extract_if(.., |(pass, _)| pass.admits(&code, now)).next();
        let spent = "That link is used or too old; run `lantern open` for a new one.";
        let (_, page) = link.ok_or_else(|| Problem::new(Code::Unauthorized, spent))?;
        let (pass, token) = Pass::until(now + Self::STAY)?;
        roll.signed_in.insert(0, pass);
        roll.signed_in.truncate(KEPT);
        self.save(&roll)?;
        Ok((token, page))
    }

    pub fn knows(&self, token: &str, now: Timestamp) -> bool {
        let token = hashed(token);
        self.roll().signed_in.iter().any(|pass| pass.admits(&token, now))
    }

    pub fn sign_all_out(&self) -> Result<(), Error> {
        let mut roll = self.roll();
        *roll = Roll { signed_in: Vec::new(), links: Vec::new() };
        self.save(&roll)
    }

    fn save(&self, roll: &Roll) -> Result<(), Error> {
        Ok(write_private(&self.path, serde_json::json!(roll.signed_in).to_string())?)
    }

    fn roll(&self) -> MutexGuard<'_, Roll> {
        self.roll.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_works_once_and_soon_and_a_browser_stays_for_a_month() {
        let home = tempfile::tempdir().unwrap();
        let (paths, now) = (crate::tests::config(&home).paths, Timestamp::UNIX_EPOCH);
        let browsers = Browsers::load(&paths);
        let code = browsers.invite("/".into(), now).unwrap();
        let code = code.secret().expose_secret();
        assert!(!browsers.knows(code, now) && browsers.sign_in(code, now + LINK_LIFE).is_err());
        let (token, _) = browsers.sign_in(code, now).unwrap();
        assert!(browsers.sign_in(code, now).is_err());

        let (token, restarted) = (token.secret().expose_secret(), Browsers::load(&paths));
        assert!(restarted.knows(token, now) && !restarted.knows(token, now + Browsers::STAY));
        restarted.sign_all_out().unwrap();
        assert!(!Browsers::load(&paths).knows(token, now));
    }
}
