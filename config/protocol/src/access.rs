//! Identity cards, paired devices and what each may do.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Problem};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Converse. Alone, it makes a guest.
    Talk,
    #[serde(alias = "read-memory")]
    ReadMemory,
    Approve,
    /// Everything.
    Admin,
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scopes(pub BTreeSet<Scope>);

impl Scopes {
    pub fn owner() -> Self {
        Self([Scope::Admin].into())
    }

    pub fn guest() -> Self {
        Self([Scope::Talk].into())
    }

    pub fn allow(&self, scope: Scope) -> bool {
        self.0.contains(&scope) || self.0.contains(&Scope::Admin)
    }

    /// A guest is told nothing that Lantern knows of its owner.
    pub fn are_a_guests(&self) -> bool {
        !self.allow(Scope::ReadMemory)
    }

    pub fn require(&self, scope: Scope) -> Result<(), Problem> {
        let lacking = || {
            let message = format!(
                "This device may not do that; the owner can pair it again with the scope {scope}."
            );
            Problem::new(Code::Forbidden, message)
        };
        self.allow(scope).then_some(()).ok_or_else(lacking)
    }
}

impl fmt::Display for Scopes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(Scope::to_string).collect::<Vec<_>>().join(", "))
    }
}

/// What the owner gives a device.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// Wins over the name that the device gives itself.
    pub name: Option<String>,
    pub room: Option<String>,
    #[serde(default = "Scopes::guest")]
    pub scopes: Scopes,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    pub code: String,
    pub expires_in_seconds: u64,
    pub fingerprint: String,
    /// Where other machines reach the hub. Empty while the local network is off.
    pub addresses: Vec<String>,
    /// All of the above, for a QR code.
    pub link: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PairRequest {
    pub code: String,
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Paired {
    pub device: Device,
    /// Shown this once.
    pub token: String,
    pub fingerprint: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Device {
    pub id: String,
    pub name: String,
    pub room: Option<String>,
    pub scopes: Scopes,
    pub paired_at: String,
}

/// An Ed25519 public key, as RFC 8037 writes it. The fields are in the order of its thumbprint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Jwk {
    pub crv: String,
    pub kty: String,
    pub x: String,
}

/// What a card says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claims {
    pub public_key: Jwk,
    pub fingerprint: String,
    pub name: String,
    pub version: String,
    pub capabilities: Vec<String>,
    pub iat: i64,
    pub exp: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nonce: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    /// The compact JWS. The other fields repeat it for reading, and prove nothing.
    pub card: String,
    #[serde(flatten)]
    pub claims: Claims,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkRequest {
    /// The page that it leads to, as a path. The home page by default.
    pub page: Option<String>,
}

/// Signs one browser in.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SignInLink {
    pub url: String,
}
