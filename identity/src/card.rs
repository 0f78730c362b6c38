//! Self-signed cards: a compact JWS, signed with EdDSA, whose header holds the key.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use jiff::Timestamp;
use lantern_config::Settings;
use lantern_protocol::{Card, Claims, Jwk, Problem};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{PublicKey, Signer, check_label};

const LIFE_SECONDS: i64 = 600;
/// The signer's clock may be this far ahead of the verifier's.
const SKEW_SECONDS: i64 = 60;
const ALGORITHM: &str = "EdDSA";
const KIND: &str = "lantern-card+jwt";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    alg: String,
    typ: String,
    jwk: Jwk,
}

/// What the verifier knows beforehand.
#[derive(Clone, Copy, Default)]
pub struct Expected<'a> {
    pub nonce: Option<&'a str>,
    pub fingerprint: Option<&'a str>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Flaw {
    #[error("That is not an identity card; give what `lantern identity attest` prints.")]
    Malformed,
    #[error("The card's signature does not fit what it says; do not trust it.")]
    Forged,
    #[error("The card has expired; ask for a new one.")]
    Expired,
    #[error("The card is dated in the future; check both clocks.")]
    Early,
    #[error("The card does not hold that nonce, so it may be a replay; do not trust it.")]
    Replayed,
    #[error("The card is signed by another key than that fingerprint's; do not trust it.")]
    Stranger,
}

pub fn attest(
    signer: &dyn Signer,
    settings: &Settings,
    now: Timestamp,
    nonce: Option<String>,
) -> Result<Card, Problem> {
    nonce.iter().try_for_each(|nonce| check_label("nonce", nonce))?;
    let always =
        ["chat", "audio_socket", "realtime", "transcription", "speech", "memory", "routines"];
    let chosen =
        [settings.network.lan.then_some("lan"), settings.wyoming.peers.first().map(|_| "wyoming")];
    let key = signer.public_key();
    let claims = Claims {
        public_key: key.jwk(),
        fingerprint: key.fingerprint(),
        name: settings.network.name.clone(),
        version: env!("CARGO_PKG_VERSION").into(),
        capabilities: always
            .into_iter()
            .chain(chosen.into_iter().flatten())
            .map(Into::into)
            .collect(),
        iat: now.as_second(),
        exp: now.as_second() + LIFE_SECONDS,
        nonce,
    };
    Ok(Card { card: seal(signer, &claims)?, claims })
}

fn seal(signer: &dyn Signer, claims: &Claims) -> Result<String, Problem> {
    let header = Header { alg: ALGORITHM.into(), typ: KIND.into(), jwk: signer.public_key().jwk() };
    let parts = [serde_json::json!(header), serde_json::json!(claims)];
    let signed = parts.map(|part| BASE64.encode(part.to_string())).join(".");
    Ok(format!("{signed}.{}", BASE64.encode(signer.sign(signed.as_bytes())?)))
}

/// Takes the JWS, or the JSON that holds it, which must then say the same.
pub fn verify(text: &str, now: Timestamp, expected: Expected) -> Result<Claims, Flaw> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let wrapped = serde_json::from_str::<Card>(text).ok();
    let claims = open(wrapped.as_ref().map_or(text, |own| &own.card))?;
    Err(match now.as_second() {
        _ if wrapped.is_some_and(|own| own.claims != claims) => Flaw::Forged,
        _ if expected.fingerprint.is_some_and(|own| own != claims.fingerprint) => Flaw::Stranger,
        now if now >= claims.exp => Flaw::Expired,
        now if now + SKEW_SECONDS < claims.iat => Flaw::Early,
        _ if expected.nonce.is_some_and(|own| Some(own) != claims.nonce.as_deref()) => {
            Flaw::Replayed
        }
        _ => return Ok(claims),
    })
}

fn open(jws: &str) -> Result<Claims, Flaw> {
    let (signed, signature) = jws.rsplit_once('.').ok_or(Flaw::Malformed)?;
    let (header, claims) = signed.split_once('.').ok_or(Flaw::Malformed)?;
    let header: Header = decoded(header)?;
    let key =
        PublicKey::from_jwk(&header.jwk).filter(|_| header.alg == ALGORITHM && header.typ == KIND);
    let key = key.ok_or(Flaw::Malformed)?;
    if !key.has_signed(signed.as_bytes(), &BASE64.decode(signature).map_err(|_| Flaw::Forged)?) {
        return Err(Flaw::Forged);
    }
    let claims: Claims = decoded(claims)?;
    let is_its_own = claims.public_key == header.jwk && claims.fingerprint == key.fingerprint();
    is_its_own.then_some(claims).ok_or(Flaw::Forged)
}

fn decoded<T: DeserializeOwned>(part: &str) -> Result<T, Flaw> {
    BASE64
        .decode(part)
        .ok()
        .and_then(|json| serde_json::from_slice(&json).ok())
        .ok_or(Flaw::Malformed)
}

#[cfg(test)]
mod tests {
    use ed25519_dalek::SigningKey;

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + second).unwrap()
    }

    fn card() -> Card {
        attest(&SigningKey::from_bytes(&[1; 32]), &Settings::default(), at(0), Some("n".into()))
            .unwrap()
    }

    #[test]
    fn a_card_holds_for_its_time_its_nonce_and_its_key() {
        let Card { card, claims } = card();
        let right = Expected { nonce: Some("n"), fingerprint: Some(&claims.fingerprint) };
        for (second, expected, flaw) in [
            (599, right, None),
            (600, right, Some(Flaw::Expired)),
            (-61, right, Some(Flaw::Early)),
            (0, Expected { nonce: Some("m"), ..right }, Some(Flaw::Replayed)),
            (0, Expected { fingerprint: Some("other"), ..right }, Some(Flaw::Stranger)),
        ] {
            assert_eq!(verify(&card, at(second), expected).err(), flaw);
        }
    }

    #[test]
    fn no_change_to_a_card_passes() {
        let mut card = card();
        let flaw = |text: &str| verify(text, at(0), Expected::default()).err();
        for place in 0..card.card.len() {
            let mut changed = card.card.clone().into_bytes();
            changed[place] = if changed[place] == b'A' { b'B' } else { b'A' };
            assert!(flaw(&String::from_utf8(changed).unwrap()).is_some(), "{place}");
        }
        let by_another = seal(&SigningKey::from_bytes(&[2; 32]), &card.claims).unwrap();
        assert_eq!(flaw(&by_another), Some(Flaw::Forged));
        assert_eq!(flaw(&serde_json::json!(card).to_string()), None);
        card.claims.name = "Another".into();
        assert_eq!(flaw(&serde_json::json!(card).to_string()), Some(Flaw::Forged));
    }
}
