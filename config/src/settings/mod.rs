//! The shape of `config.toml`.

mod face;
mod home;
mod network;
mod watching;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

use jiff::tz::TimeZone;
use lantern_protocol::Rule;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Url;

pub use face::{Devices, FollowUp, Orb};
pub use home::{Home, Hook, HookMethod, Mqtt, Webhook};
pub use network::{Network, SpeechServer, Wyoming};
pub use watching::Watching;

use crate::Error;
use crate::catalogue::CATALOGUE;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub language: Language,
    pub port: u16,
    #[serde(deserialize_with = "zone")]
    pub zone: Option<TimeZone>,
    pub model: Model,
    pub tools: Tools,
    pub memory: Memory,
    pub embedded: Embedded,
    pub hearing: Hearing,
    pub speaking: Speaking,
    pub devices: Devices,
    pub orb: Orb,
    pub watching: Watching,
    pub elevenlabs: ElevenLabs,
    pub home: Home,
    pub network: Network,
    pub wyoming: Wyoming,
    pub runtime: Runtime,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            language: Language { code: "en".into(), region: None },
            port: 4519,
            zone: None,
            model: Model::default(),
            tools: Tools::default(),
            memory: Memory::default(),
            embedded: Embedded::default(),
            hearing: Hearing::default(),
            speaking: Speaking::default(),
            devices: Devices::default(),
            orb: Orb::default(),
            watching: Watching::default(),
            elevenlabs: ElevenLabs::default(),
            home: Home::default(),
            network: Network::default(),
            wyoming: Wyoming::default(),
            runtime: Runtime::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub provider: Option<Provider>,
    pub name: Option<String>,
    #[serde(deserialize_with = "optional_web_address")]
    pub url: Option<Url>,
    pub timeout_seconds: NonZeroU32,
    pub fast: Choice,
    pub hard: Choice,
    pub vision: Choice,
    pub fallback: Vec<Choice>,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            provider: None,
            name: None,
            url: None,
            timeout_seconds: at_least_one(30),
            fast: Choice::default(),
            hard: Choice::default(),
            vision: Choice::default(),
            fallback: Vec::new(),
        }
    }
}

/// A model besides the default one. With no provider and no address, it is on the default's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choice {
    pub provider: Option<Provider>,
    pub name: Option<String>,
    #[serde(deserialize_with = "optional_web_address")]
    pub url: Option<Url>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    pub trust: Trust,
    pub rounds: NonZeroU32,
    pub timeout_seconds: NonZeroU32,
    pub approval_seconds: NonZeroU32,
    /// By the tool's name.
    pub rules: BTreeMap<String, Rule>,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            trust: Trust::Balanced,
            rounds: at_least_one(8),
            timeout_seconds: at_least_one(30),
            approval_seconds: at_least_one(60),
            rules: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    Careful,
    Balanced,
    Yolo,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    /// Whether each turn is given what is relevant without asking for it.
    pub recall: bool,
    pub embedding_model: String,
    /// A day's budget.
    pub background_tokens: u32,
}

impl Default for Memory {
    fn default() -> Self {
        let embedding_model = CATALOGUE.defaults.embedding.clone();
        Self { recall: true, embedding_model, background_tokens: 200_000 }
    }
}

fn at_least_one(count: u32) -> NonZeroU32 {
    NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    OpenAi,
    DeepSeek,
    Compatible,
    Embedded,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Embedded {
    pub model: String,
    pub idle_seconds: u32,
}

impl Default for Embedded {
    fn default() -> Self {
        Self { model: CATALOGUE.defaults.embedded.clone(), idle_seconds: 300 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hearing {
    pub model: Option<String>,
    pub names: Vec<String>,
    pub server: Option<SpeechServer>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Speaking {
    pub voice: Option<String>,
    /// Which speaker, in a voice that has several.
    pub speaker: u16,
    #[serde(deserialize_with = "speed")]
    pub speed: f32,
    pub server: Option<SpeechServer>,
}

impl Default for Speaking {
    fn default() -> Self {
        Self { voice: None, speaker: 0, speed: 1.0, server: None }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ElevenLabs {
    pub voice: Option<String>,
    pub model: String,
    #[serde(deserialize_with = "optional_web_address")]
    pub url: Option<Url>,
}

impl Default for ElevenLabs {
    fn default() -> Self {
        Self { voice: None, model: "eleven_flash_v2_5".into(), url: None }
    }
}

/// Copies to use in place of the ones that Lantern fetches or finds.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runtime {
    pub onnxruntime: Option<String>,
    pub silero: Option<String>,
    pub smart_turn: Option<String>,
    pub espeak: Option<String>,
}

/// A tag such as `de` or `pt-BR`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Language {
    pub code: String,
    pub region: Option<String>,
}

impl Language {
    pub fn is_english(&self) -> bool {
        self.code == "en"
    }

    /// Whether 1/2 is in January.
    pub fn writes_month_first(&self) -> bool {
        self.is_english() && self.region.as_deref().is_none_or(|region| region == "US")
    }
}

impl TryFrom<String> for Language {
    type Error = String;

    fn try_from(tag: String) -> Result<Self, String> {
        let mut parts = tag.trim().split(['-', '_']);
        let code = parts.next().unwrap_or_default().to_lowercase();
        if !(2..=3).contains(&code.len()) || !code.chars().all(|c| c.is_ascii_lowercase()) {
            return Err(format!("{tag:?} is not a language code such as \"de\" or \"pt-BR\""));
        }
        Ok(Self { code, region: parts.next().map(str::to_uppercase) })
    }
}

impl Settings {
    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        // The library's own report quotes the line, which may hold a key pasted there.
        toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            Error::Syntax {
                path: path.to_owned(),
                line: before.filter(|&byte| byte == b'\n').count() + 1,
                cause: error.message().trim().replace('\n', ", "),
            }
        })
    }
}

pub(crate) fn web_address(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("expected an address such as http://127.0.0.1:11434/v1")
}

fn optional_web_address<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Url>, D::Error> {
    web_address(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
}

fn zone<'a, D: Deserializer<'a>>(from: D) -> Result<Option<TimeZone>, D::Error> {
    let zone = TimeZone::get(String::deserialize(from)?.trim());
    zone.map(Some).map_err(|_| D::Error::custom("expected a time zone such as Europe/Berlin"))
}

fn speed<'a, D: Deserializer<'a>>(from: D) -> Result<f32, D::Error> {
    let speed = Some(f32::deserialize(from)?).filter(|speed| (0.5..=2.0).contains(speed));
    speed.ok_or_else(|| D::Error::custom("expected a speed from 0.5 to 2"))
}

#[cfg(test)]
mod tests;
