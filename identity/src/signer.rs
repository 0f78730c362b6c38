//! The identity key.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, EncodePrivateKey};
use ed25519_dalek::{Signature, SigningKey, VerifyingKey};
use lantern_config::{Paths, lock_beside, write_private};
use lantern_protocol::Jwk;
use sha2::{Digest, Sha256};

use crate::{Error, random, read_kept};

/// An Ed25519 key that signs and is never read out, so it may be in hardware.
pub trait Signer: Send + Sync {
    fn public_key(&self) -> PublicKey;
    fn sign(&self, message: &[u8]) -> Result<[u8; 64], Error>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PublicKey(pub [u8; 32]);

impl PublicKey {
    pub fn from_jwk(jwk: &Jwk) -> Option<Self> {
        let key = Self(BASE64_URL_SAFE_NO_PAD.decode(&jwk.x).ok()?.try_into().ok()?);
        (key.jwk() == *jwk).then_some(key)
    }

    pub fn jwk(&self) -> Jwk {
        Jwk { crv: "Ed25519".into(), kty: "OKP".into(), x: BASE64_URL_SAFE_NO_PAD.encode(self.0) }
    }

    /// Its thumbprint, as RFC 7638 has it.
    pub fn fingerprint(&self) -> String {
        let members = serde_json::to_vec(&self.jwk()).expect("a key is plain data");
        BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(members))
    }

    /// Strictly: a weak key, or a second form of a signature, does not pass.
    pub(crate) fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let verify =
            |key: VerifyingKey| key.verify_strict(message, &Signature::from_slice(signature)?);
        VerifyingKey::from_bytes(&self.0).and_then(verify).is_ok()
    }
}

impl Signer for SigningKey {
    fn public_key(&self) -> PublicKey {
        PublicKey(self.verifying_key().to_bytes())
    }

    fn sign(&self, message: &[u8]) -> Result<[u8; 64], Error> {
        Ok(ed25519_dalek::Signer::sign(self, message).to_bytes())
    }
}

/// The home's key, which is made on first use. The file holds the public half too, so that damage
/// to either half shows.
pub fn signer(paths: &Paths) -> Result<Arc<dyn Signer>, Error> {
    let path = paths.identity_key();
    let (_held, damaged) = (lock_beside(&path)?, |_| Error::Damaged(path.clone()));
    if let Some(kept) = read_kept(&path)? {
        return Ok(Arc::new(SigningKey::from_pkcs8_pem(&kept).map_err(damaged)?));
    }
    let key = SigningKey::from_bytes(&random()?);
    write_private(&path, &key.to_pkcs8_pem(LineEnding::LF).map_err(damaged)?)?;
    Ok(Arc::new(key))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::tests::config;

    #[test]
    fn the_fingerprint_is_the_one_in_rfc_8037() {
        let x = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo".into();
        let key = PublicKey::from_jwk(&Jwk { crv: "Ed25519".into(), kty: "OKP".into(), x });
        assert_eq!(key.unwrap().fingerprint(), "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k");
    }

    #[test]
    fn a_damaged_file_is_left_alone_and_never_gives_another_key() {
        let home = tempfile::tempdir().unwrap();
        let paths = config(&home).paths;
        let key = signer(&paths).unwrap().public_key();
        let whole = fs::read(paths.identity_key()).unwrap();
        for place in 0..whole.len() - 1 {
            let mut changed = whole.clone();
            changed[place] ^= 1;
            for damaged in [&changed[..], &whole[..place]] {
                fs::write(paths.identity_key(), damaged).unwrap();
                assert!(signer(&paths).map_or(true, |own| own.public_key() == key), "{place}");
                assert_eq!(fs::read(paths.identity_key()).unwrap(), damaged);
            }
        }
        let on_windows =
            format!("\u{feff}{}", String::from_utf8(whole).unwrap().replace('\n', "\r\n"));
        fs::write(paths.identity_key(), on_windows).unwrap();
        assert_eq!(signer(&paths).unwrap().public_key(), key);
    }
}
