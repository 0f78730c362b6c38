//! What is in a home, what state it is in, and what can be done to it, whichever provider has it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Named as Home Assistant's domains are.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Light,
    #[serde(
        alias = "input_boolean",
        alias = "humidifier",
        alias = "siren",
        alias = "water_heater",
        alias = "remote"
    )]
    Switch,
    Fan,
    Cover,
    Valve,
    Lock,
    Climate,
    MediaPlayer,
    Vacuum,
    LawnMower,
    AlarmControlPanel,
    Scene,
    #[serde(alias = "button", alias = "input_button")]
    Script,
    #[default]
    #[serde(
        alias = "number",
        alias = "input_number",
        alias = "select",
        alias = "input_select",
        alias = "counter"
    )]
    Sensor,
    BinarySensor,
    #[serde(alias = "device_tracker")]
    Person,
    Weather,
}

impl Kind {
    pub fn of_domain(domain: &str) -> Option<Self> {
        serde_json::from_value(domain.into()).ok()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub name: String,
    pub aliases: Vec<String>,
    /// For a room.
    pub floor: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entity {
    pub id: String,
    pub name: String,
    pub aliases: Vec<String>,
    pub kind: Kind,
    /// Such as `garage`, `tv` or `humidity`.
    pub class: Option<String>,
    pub room: Option<String>,
    pub can: BTreeSet<Ability>,
    /// Of a sensor's reading, or of a temperature.
    pub unit: Option<String>,
    /// What a scene or a group acts on.
    pub members: Vec<String>,
    /// It is a way in, or may act on one, so opening it needs the owner's confirmation.
    pub guarded: bool,
}

/// Levels are in percent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct State {
    /// Such as `on`, `closed` or `playing`, or a sensor's reading. Null if it is not known.
    pub status: Option<String>,
    pub unavailable: bool,
    /// It is only what the device was last told.
    pub assumed: bool,
    pub brightness: Option<u8>,
    pub colour: Option<[u8; 3]>,
    pub kelvin: Option<u32>,
    pub position: Option<u8>,
    pub speed: Option<u8>,
    pub volume: Option<u8>,
    pub muted: Option<bool>,
    pub temperature: Option<f64>,
    pub target: Option<f64>,
    pub humidity: Option<f64>,
}

impl State {
    pub fn is(&self, status: &str) -> bool {
        self.status.as_deref() == Some(status)
    }

    /// What a device that reports nothing is taken to be after this.
    pub fn assume(&mut self, action: &Action) {
        let status = match action {
            Action::Off => "off",
            Action::Close | Action::Position(0) => "closed",
            Action::Open | Action::Position(_) => "open",
            Action::Lock => "locked",
            Action::Unlock => "unlocked",
            Action::Play => "playing",
            Action::Pause => "paused",
            Action::Mode(mode) => mode,
            Action::On
            | Action::Brightness(_)
            | Action::Colour(_)
            | Action::Kelvin(_)
            | Action::Speed(_) => "on",
            _ => "",
        };
        self.status = Some(status.into()).filter(|_| !status.is_empty()).or(self.status.take());
        self.assumed = true;
        match *action {
            Action::Brightness(level) => self.brightness = Some(level),
            Action::Colour(colour) => (self.colour, self.kelvin) = (Some(colour), None),
            Action::Kelvin(kelvin) => (self.colour, self.kelvin) = (None, Some(kelvin)),
            Action::Position(level) => self.position = Some(level),
            Action::Open | Action::Close => self.position = None,
            Action::Speed(level) => self.speed = Some(level),
            Action::Volume(level) => self.volume = Some(level),
            Action::Temperature(degrees) => self.target = Some(degrees),
            _ => {}
        }
    }
}

macro_rules! actions {
    ($($name:ident $(($value:ty))?),* $(,)?) => {
        /// One thing for one device to do.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(tag = "action", content = "value", rename_all = "snake_case")]
        pub enum Action { $($name $(($value))?),* }

        /// An action without its value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Ability { $($name),* }

        impl Action {
            pub fn ability(&self) -> Ability {
                match self { $(Self::$name { .. } => Ability::$name),* }
            }
        }
    };
}

actions! {
    On, Off, Open, Close, Stop, Lock, Unlock, Arm(String), Disarm,
    Brightness(u8), Colour([u8; 3]), Kelvin(u32), Position(u8), Speed(u8), Temperature(f64), Mode(String),
    Volume(u8), VolumeUp, VolumeDown, Mute, Unmute, Play, Pause, Next, Previous,
    Start, Dock, Clean(Vec<String>), Activate,
}

impl Action {
    /// Null if it has none.
    pub fn value(&self) -> Value {
        json!(self)["value"].take()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Thing {
    #[serde(flatten)]
    pub entity: Entity,
    pub state: State,
}

/// What one provider has, or all of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inventory {
    pub floors: Vec<Place>,
    pub rooms: Vec<Place>,
    pub devices: Vec<Thing>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    pub providers: Vec<Connection>,
    /// Where this machine is.
    pub room: Option<String>,
    pub has_pin: bool,
    #[serde(flatten)]
    pub inventory: Inventory,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    pub name: String,
    /// Null while it is connected.
    pub trouble: Option<String>,
}

/// One event of `/home/events`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    State {
        id: String,
        name: String,
        old: Box<State>,
        new: Box<State>,
    },
    /// A provider has come or gone, its devices are others, or events were missed: read `/home` again.
    Resync,
}
