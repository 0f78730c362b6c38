//! TLS that is bound to the identity. The identity key signs the certificate of a key that lasts for
//! one run, so a hardware key signs only at the start, and a client pins the identity alone.

use std::fmt;
use std::sync::Arc;

use ed25519_dalek::VerifyingKey;
use ed25519_dalek::pkcs8::DecodePublicKey;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{
    WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};
pub use rustls::{ClientConfig, ServerConfig};

use crate::{Error, PublicKey, Signer};

struct Issuer<'a>(&'a dyn Signer, PublicKey);

impl rcgen::PublicKeyData for Issuer<'_> {
    fn der_bytes(&self) -> &[u8] {
        &self.1.0
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        &rcgen::PKCS_ED25519
    }
}

impl rcgen::SigningKey for Issuer<'_> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        self.0.sign(message).map(Vec::from).map_err(|_| rcgen::Error::RemoteKeyError)
    }
}

/// The same bytes in every run.
fn root(signer: &dyn Signer) -> Result<CertifiedIssuer<'static, Issuer<'_>>, Error> {
    let (mut root, key) = (CertificateParams::default(), signer.public_key());
    root.distinguished_name.push(DnType::CommonName, format!("Lantern {}", key.fingerprint()));
    root.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    root.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    CertifiedIssuer::self_signed(root, Issuer(signer, key)).map_err(unfit)
}

/// For a client that takes a file of trusted certificates.
pub fn root_pem(signer: &dyn Signer) -> Result<String, Error> {
    Ok(root(signer)?.pem())
}

/// `hosts` are its names and addresses.
pub fn server(signer: &dyn Signer, hosts: Vec<String>) -> Result<ServerConfig, Error> {
    let (root, key) = (root(signer)?, KeyPair::generate().map_err(unfit)?);
    let mut own = CertificateParams::new(hosts).map_err(unfit)?;
    own.distinguished_name.push(DnType::CommonName, "Lantern");
    own.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    own.use_authority_key_identifier_extension = true;
    let chain = vec![own.signed_by(&key, &root).map_err(unfit)?.into(), root.der().clone()];
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(unfit)?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .map_err(unfit)
}

fn unfit(cause: impl ToString) -> Error {
    Error::Certificate(cause.to_string())
}

/// Trusts a hub by the fingerprint of its identity, at whatever address.
pub fn client(is_trusted: impl Fn(&str) -> bool + Send + Sync + 'static) -> ClientConfig {
    let pin = Pin {
        is_trusted: Box::new(is_trusted),
        algorithms: aws_lc_rs::default_provider().signature_verification_algorithms,
    };
    ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("the provider has suites for both versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(pin))
        .with_no_client_auth()
}

struct Pin {
    is_trusted: Box<dyn Fn(&str) -> bool + Send + Sync>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl fmt::Debug for Pin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Pin")
    }
}

type Verdict<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        rest: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        let root = rest.last().ok_or(CertificateError::UnknownIssuer)?;
        let key = VerifyingKey::from_public_key_der(
            &ParsedCertificate::try_from(root)?.subject_public_key_info(),
        );
        if !key.is_ok_and(|key| (self.is_trusted)(&PublicKey(key.to_bytes()).fingerprint())) {
            return Err(CertificateError::UnknownIssuer.into());
        }
        let mut roots = RootCertStore::empty();
        roots.add(root.clone())?;
        verify_server_cert_signed_by_trust_anchor(
            &own.try_into()?,
            &roots,
            &[],
            now,
            self.algorithms.all,
        )?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls12_signature(message, own, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls13_signature(message, own, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[test]
fn a_copy_of_the_hubs_root_does_not_make_an_impostor_the_hub() {
    let [hub, impostor] = [1, 2].map(|seed| ed25519_dalek::SigningKey::from_bytes(&[seed; 32]));
    let pinned = hub.public_key().fingerprint();
    let algorithms = aws_lc_rs::default_provider().signature_verification_algorithms;
    let pin = Pin { is_trusted: Box::new(move |own| own == pinned), algorithms };
    let passes = |issuer: &dyn Signer, shown: &dyn Signer| {
        let own = CertificateParams::default()
            .signed_by(&KeyPair::generate().unwrap(), &root(issuer).unwrap())
            .unwrap();
        let (name, rest) = ("hub.local".try_into().unwrap(), [root(shown).unwrap().der().clone()]);
        pin.verify_server_cert(
            own.der(),
            &rest,
            &name,
            &[],
            UnixTime::since_unix_epoch(std::time::Duration::from_secs(1 << 31)),
        )
        .is_ok()
    };
    assert!(passes(&hub, &hub) && !passes(&impostor, &impostor) && !passes(&impostor, &hub));
    assert_eq!(root_pem(&hub).unwrap(), root_pem(&hub).unwrap());
}
