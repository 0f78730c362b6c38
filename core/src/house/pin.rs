//! The spoken PIN. Only its hash is kept, and words that may hold it go no further than here.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use jiff::{SignedDuration, Timestamp};
use lantern_config::house::WORDS;
use lantern_protocol::house::Listing;
use lantern_protocol::limits::PIN_DIGITS;
use lantern_protocol::{Code, Problem};
use serde::{Deserialize, Serialize};

use crate::store::Key;
use crate::understanding::{plain_words, understand};
use crate::wording::say;
use crate::{Assistant, locked};

const FREE_TRIES: u32 = 5;
/// Doubled by each further miss.
const LOCKOUT: SignedDuration = SignedDuration::from_mins(15);
/// People say it late, or again, or in two halves.
const MAY_STILL_COME: SignedDuration = SignedDuration::from_mins(5);

/// Words. A longer message is about something else.
const SHORT_REQUEST: usize = 20;

#[derive(Serialize, Deserialize)]
struct Pin {
    hash: String,
    misses: u32,
    locked_until: Option<Timestamp>,
}

/// Each unbroken run of digits, in figures or in words.
fn runs_of_digits(said: &str) -> Vec<String> {
    let digits = |word: &String| match WORDS.digits.get(word) {
        Some(digit) => digit.to_string(),
        None => word.chars().filter(char::is_ascii_digit).collect(),
    };
    let all: Vec<_> = plain_words(said).iter().map(digits).collect();
    all.split(String::is_empty).map(<[String]>::concat).collect()
}

impl Assistant {
    pub fn house_listing(&self) -> Listing {
        Listing { has_pin: self.has_pin(), ..self.house.listing() }
    }

    pub fn has_pin(&self) -> bool {
        self.store
            .read(|ledger| ledger.state::<Option<Pin>>(Key::Pin))
            .is_ok_and(|pin| pin.is_some())
    }

    /// None removes it.
    pub fn set_pin(&self, digits: Option<&str>) -> Result<(), Problem> {
        let hashed = |digits: &str| {
            let is_fit = PIN_DIGITS.contains(&digits.len())
                && digits.bytes().all(|own| own.is_ascii_digit());
            let hash =
                is_fit.then(|| Argon2::default().hash_password(digits.as_bytes()).ok()).flatten();
            let unfit =
                || format!("A PIN is {} to {} digits.", PIN_DIGITS.start(), PIN_DIGITS.end());
            hash.map(|hash| Pin { hash: hash.to_string(), misses: 0, locked_until: None })
                .ok_or_else(|| Problem::new(Code::BadRequest, unfit()))
        };
        let pin = digits.map(hashed).transpose()?;
        Ok(self.store.write(|ledger| ledger.set_state(Key::Pin, &pin))?)
    }

    /// The error says why not. A try is on disk before it is checked, so a restart gives no more of them.
    pub(crate) fn check_pin(&self, said: &str) -> Result<(), String> {
        let digits = runs_of_digits(said)
            .into_iter()
            .max_by_key(String::len)
            .filter(|own| PIN_DIGITS.contains(&own.len()));
        let (digits, now) = (digits.ok_or_else(|| say!(wrong_pin))?, self.clock.now().timestamp());
        let tried = self.store.write(|ledger| {
            let pin: Option<Pin> = ledger.state(Key::Pin)?;
            let Some(mut pin) = pin.filter(|own| own.locked_until.is_none_or(|until| until <= now))
            else {
                return Ok(None);
            };
            pin.misses += 1;
            pin.locked_until =
                pin.misses.checked_sub(FREE_TRIES).map(|more| now + LOCKOUT * (1 << more.min(12)));
            ledger.set_state(Key::Pin, &pin).map(|()| Some(pin.hash))
        });
        let hash = tried.map_err(|error| error.to_string())?.ok_or_else(|| say!(pin_locked))?;
        let is_right = PasswordHash::new(&hash)
            .is_ok_and(|own| Argon2::default().verify_password(digits.as_bytes(), &own).is_ok());
        if !is_right {
            return Err(say!(wrong_pin));
        }
        let reset = self.store.write(|ledger| {
            let pin: Option<Pin> = ledger.state(Key::Pin)?;
            ledger.set_state(Key::Pin, &pin.map(|own| Pin { misses: 0, locked_until: None, ..own }))
        });
        reset.map_err(|error| error.to_string())
    }

    pub(crate) fn expect_pin(&self) {
        locked(&self.house.book).asked_for_pin = Some(self.clock.now().timestamp());
    }

    /// The hash is not tried, or this would be a way to guess without limit.
    pub(crate) fn may_hold_pin(&self, said: &str) -> bool {
        let asked = locked(&self.house.book).asked_for_pin;
        let is_expected = asked
            .is_some_and(|at| at.duration_until(self.clock.now().timestamp()) <= MAY_STILL_COME);
        let (words, runs) = (plain_words(said), runs_of_digits(said));
        let is_long = |run: &String| run.len() >= *PIN_DIGITS.start();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let is_volunteered = words.len() <= SHORT_REQUEST
            && (has(&["pin", "unlock", "disarm"])
                || (has(&["open", "code"]) && has(&["door", "gate", "garage", "alarm", "lock"])));
        let is_half = runs.len() == 1 && runs[0].len() > 1;
        (((is_expected || is_volunteered) && runs.iter().any(is_long)) || (is_expected && is_half))
            && self.has_pin()
            && understand(said, &self.setting()).is_none_or(|own| own.tool == "remember")
    }
}
