//! The data files built into the program.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub const CONFIG_TEMPLATE: &str = include_str!("../data/config.toml");

/// The files of `persona/`, in the order that a model reads them, and what they begin as.
pub const PERSONA: [(&str, &str); 4] = [
    ("IDENTITY.md", include_str!("../data/home/IDENTITY.md")),
    ("SOUL.md", include_str!("../data/home/SOUL.md")),
    ("USER.md", include_str!("../data/home/USER.md")),
    ("BOOTSTRAP.md", include_str!("../data/home/BOOTSTRAP.md")),
];

/// The same for `memory/`.
pub const MEMORY: [(&str, &str); 3] = [
    ("context.md", include_str!("../data/home/context.md")),
    ("decisions.md", include_str!("../data/home/decisions.md")),
    ("learnings.md", include_str!("../data/home/learnings.md")),
];

#[derive(Deserialize)]
pub struct Prompts {
    pub system: String,
    pub spoken: String,
    pub plan: String,
    pub last_round: String,
    pub summary: String,
    pub condition: String,
    pub widget: String,
    pub heartbeat: String,
    pub heartbeat_rules: String,
    pub activity: String,
    pub activity_summary: String,
    pub suggestion: String,
    pub look: String,
    pub stand_ins: StandIns,
    pub small: Small,
}

#[derive(Deserialize)]
pub struct StandIns {
    pub done: String,
    pub no_reply: String,
    pub read_out: String,
    pub withheld: String,
    pub dropped: String,
    pub forget_request: String,
    pub forgotten: String,
}

/// For the embedded model. `{}` stands for a text.
#[derive(Deserialize)]
pub struct Small {
    pub system: String,
    pub notes: String,
    pub result: String,
    pub time_cue: String,
    pub tools: Vec<SmallTool>,
}

#[derive(Deserialize)]
pub struct SmallTool {
    pub name: String,
    pub argument: String,
    /// A pattern, and what to make of its groups.
    pub forms: Vec<(String, String)>,
    pub cue: Option<String>,
    #[serde(default)]
    pub guide: String,
    /// The reply, from the argument and the result. With none, the result is the reply.
    pub says: Option<String>,
}

pub static PROMPTS: LazyLock<Prompts> =
    LazyLock::new(|| parse(include_str!("../data/prompts.toml")));

#[derive(Deserialize)]
pub struct Phrases {
    pub short_answers: Vec<String>,
    pub wake_word: String,
    pub bench: [String; 2],
    pub silence: Vec<String>,
    pub courtesies: Vec<String>,
    pub backchannel: Vec<String>,
    pub unfinished: Vec<String>,
    pub hesitations: Vec<String>,
    pub yes: Vec<String>,
    pub no: Vec<String>,
    pub forget_that: Vec<String>,
    pub hard: Vec<String>,
    pub small_talk: Vec<String>,
    pub asking: Vec<String>,
    pub stop_words: Vec<String>,
}

pub static PHRASES: LazyLock<Phrases> =
    LazyLock::new(|| parse(include_str!("../data/phrases.toml")));

/// Rules by name, each a list of alternatives.
pub type Rules = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
pub struct Sentences {
    pub fillers: Vec<String>,
    pub single_items: Vec<String>,
    pub rules: Rules,
    pub intent: Vec<Intent>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intent {
    pub name: String,
    /// The one of the same name, if none is given.
    pub tool: Option<String>,
    /// Arguments besides those that the sentence gives.
    #[serde(default)]
    pub with: toml::Table,
    pub sentences: Vec<String>,
}

pub static SENTENCES: LazyLock<Sentences> =
    LazyLock::new(|| parse(include_str!("../data/grammar.toml")));

#[derive(Deserialize)]
pub struct Times {
    pub numbers: Numbers,
    pub rules: Rules,
}

#[derive(Deserialize)]
pub struct Numbers {
    /// From zero.
    pub cardinals: Vec<String>,
    pub ordinals: Vec<String>,
    /// From twenty.
    pub tens: Vec<String>,
    pub ordinal_tens: Vec<String>,
    pub ordinal_endings: Vec<String>,
    pub scales: Vec<(String, u32)>,
    pub joiner: String,
    pub point: String,
}

pub static TIMES: LazyLock<Times> = LazyLock::new(|| parse(include_str!("../data/time.toml")));

/// What Lantern says in its own words, by name.
pub static REPLIES: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| parse(include_str!("../data/replies.toml")));

/// Ready-made routines, in whatever shape the caller gives a routine.
pub fn presets<T: DeserializeOwned>() -> T {
    parse(include_str!("../data/presets.toml"))
}

/// The orb's faces and words.
pub fn orb<T: DeserializeOwned>() -> T {
    parse(include_str!("../data/orb.toml"))
}

#[derive(Deserialize)]
pub struct DeviceNotes {
    pub missing: String,
    pub hearing_through: String,
    pub speaking_through: String,
    pub back: String,
    pub no_speaker: String,
    pub speaker_muted: String,
    pub microphone_muted: String,
}

pub static DEVICE_NOTES: LazyLock<DeviceNotes> =
    LazyLock::new(|| parse(include_str!("../data/devices.toml")));

/// How written English is said.
#[derive(Deserialize)]
pub struct English {
    pub link: String,
    pub inline_code: String,
    pub code_block: String,
    pub nothing_to_say: String,
    pub months: Vec<String>,
    pub conjunctions: Vec<String>,
    pub determiners: Vec<String>,
    /// Written, then said. Their full stop never ends a sentence.
    pub leading_abbreviations: Vec<(String, String)>,
    /// Written, then said. Their full stop may also end a sentence.
    pub abbreviations: Vec<(String, String)>,
    /// Written, said for one, said for several.
    pub units: Vec<(String, String, String)>,
    pub currencies: Vec<Currency>,
    pub magnitudes: Vec<(String, String)>,
    pub fractions: Vec<(String, String)>,
    pub symbols: Vec<(String, String)>,
}

#[derive(Deserialize)]
pub struct Currency {
    pub signs: Vec<String>,
    /// One, then several.
    pub whole: (String, String),
    pub hundredth: Option<(String, String)>,
}

pub static ENGLISH: LazyLock<English> =
    LazyLock::new(|| parse(include_str!("../data/english.toml")));

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the tests read every built-in data file")
}
