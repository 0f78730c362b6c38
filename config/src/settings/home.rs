//! The home, and the ways to reach it.

use std::collections::BTreeMap;

use lantern_protocol::house::{Ability, Kind};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Url;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Home {
    /// Where this machine is.
    pub room: Option<String>,
    /// Others use this machine's speaker, so it has a guest's rights.
    pub shared: bool,
    /// Devices, by name or ID, that need confirming though nothing shows that they are a way in.
    pub guarded: Vec<String>,
    /// Scripts, scenes and switches that only look like one.
    pub harmless: Vec<String>,
    #[serde(deserialize_with = "super::optional_web_address")]
    pub home_assistant: Option<Url>,
    pub mqtt: Option<Mqtt>,
    pub webhook: Vec<Webhook>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mqtt {
    #[serde(deserialize_with = "broker")]
    pub url: Url,
    pub user: Option<String>,
    pub discovery_prefix: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub name: String,
    pub kind: Kind,
    pub class: Option<String>,
    pub room: Option<String>,
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub actions: BTreeMap<Ability, Hook>,
}

/// `{value}` in the address or the body stands for the action's.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    #[serde(deserialize_with = "hook_address")]
    pub url: String,
    #[serde(default)]
    pub method: HookMethod,
    #[serde(default)]
    pub body: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum HookMethod {
    #[serde(alias = "get")]
    Get,
    #[default]
    #[serde(alias = "post")]
    Post,
    #[serde(alias = "put")]
    Put,
}

impl Home {
    pub fn is_connected(&self) -> bool {
        self.home_assistant.is_some() || self.mqtt.is_some() || !self.webhook.is_empty()
    }
}

fn broker<'a, D: Deserializer<'a>>(from: D) -> Result<Url, D::Error> {
    let url = Url::parse(String::deserialize(from)?.trim()).ok();
    let is_plain = |url: &Url| {
        url.scheme() == "mqtt"
            && url.has_host()
            && url.username().is_empty()
            && url.password().is_none()
    };
    url.filter(is_plain).ok_or_else(|| {
        D::Error::custom("expected mqtt://HOST or mqtt://HOST:PORT, with no user or password")
    })
}

fn hook_address<'a, D: Deserializer<'a>>(from: D) -> Result<String, D::Error> {
    let text = String::deserialize(from)?;
    let url = super::web_address(&text).ok().filter(|url| !url.authority().contains('{'));
    url.map(|_| text.trim().into())
        .ok_or_else(|| D::Error::custom("expected an http or https address"))
}
