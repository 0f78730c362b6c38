//! Who else may reach this machine, and which machines it hands speech to.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Url;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    pub lan: bool,
    pub port: u16,
    /// On its card, and in mDNS.
    pub name: String,
    /// Other names that this machine is reached by.
    pub hosts: Vec<String>,
}

impl Default for Network {
    fn default() -> Self {
        Self { lan: false, port: Self::PORT, name: "Lantern".into(), hosts: Vec::new() }
    }
}

impl Network {
    pub const PORT: u16 = 4521;
}

/// It is off while there are no `peers`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wyoming {
    #[serde(deserialize_with = "peers")]
    pub peers: Vec<IpNet>,
    pub port: u16,
}

impl Default for Wyoming {
    fn default() -> Self {
        Self { peers: Vec::new(), port: 10_700 }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpeechServer {
    #[serde(deserialize_with = "speech_address")]
    pub url: Url,
    pub model: Option<String>,
    pub voice: Option<String>,
}

impl SpeechServer {
    pub fn is_wyoming(&self) -> bool {
        self.url.scheme() == "tcp"
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }
}

fn peers<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<IpNet>, D::Error> {
    let peer = |text: &String| text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    let peers = Vec::<String>::deserialize(from)?.iter().map(peer).collect::<Result<_, _>>();
    peers.map_err(|_| D::Error::custom("expected addresses such as 192.168.1.20 or 192.168.1.0/24"))
}

fn speech_address<'a, D: Deserializer<'a>>(from: D) -> Result<Url, D::Error> {
    let text = String::deserialize(from)?;
    let wyoming =
        Url::parse(text.trim()).ok().filter(|url| url.scheme() == "tcp" && url.port().is_some());
    let expected =
        "expected tcp://HOST:PORT for Wyoming, or an address such as http://HOST:8000/v1";
    wyoming.or(super::web_address(&text).ok()).ok_or_else(|| D::Error::custom(expected))
}
