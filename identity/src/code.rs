//! Pairing codes. The first eight characters are a secret. The last four depend on it and on the
//! hub's key, so a device can tell the right hub from an impostor before it gives the secret away.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{Error, random};

/// Crockford's, which has no two characters that look alike.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const SECRET: usize = 8;
const LENGTH: usize = 12;

#[derive(Clone)]
pub struct PairingCode([u8; LENGTH]);

impl PairingCode {
    pub(crate) fn new(fingerprint: &str) -> Result<Self, Error> {
        Ok(Self::of(&random::<SECRET>()?.map(letter), fingerprint))
    }

    fn of(secret: &[u8], fingerprint: &str) -> Self {
        let check = Sha256::new().chain_update(secret).chain_update(fingerprint).finalize();
        Self(std::array::from_fn(|place| {
            secret.get(place).copied().unwrap_or(letter(check[place]))
        }))
    }

    /// Whether the hub with this key gave it.
    pub fn fits(&self, fingerprint: &str) -> bool {
        self.is(&Self::of(&self.0[..SECRET], fingerprint))
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

fn letter(byte: u8) -> u8 {
    ALPHABET[usize::from(byte) % ALPHABET.len()]
}

impl FromStr for PairingCode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let meant = text.to_uppercase().replace('O', "0").replace(['I', 'L'], "1");
        let letters: Vec<u8> = meant.bytes().filter(u8::is_ascii_alphanumeric).collect();
        letters
            .try_into()
            .map(Self)
            .map_err(|_| "a code is the twelve characters that `lantern pair` shows on the hub")
    }
}

impl fmt::Display for PairingCode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .write_str(&self.0.chunks(4).map(String::from_utf8_lossy).collect::<Vec<_>>().join("-"))
    }
}

#[test]
fn a_code_fits_its_own_hub_however_it_is_typed() {
    let code = PairingCode::of(b"01ABCDEF", "hub").to_string();
    let typed: PairingCode =
        code.to_lowercase().replace('-', " ").replace("01", "ol").parse().unwrap();
    assert!(typed.fits("hub") && !typed.fits("impostor"));
}
