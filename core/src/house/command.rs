//! A command as it is said, and what it comes to for each kind of device.

use lantern_protocol::house::Kind::*;
use lantern_protocol::house::{Ability, Action, Entity, Kind, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fit, Miss, Plan};
use crate::understanding::Setting;
use crate::wording::say;

const LEVEL_STEP: f64 = 25.0;
const VOLUME_STEP: f64 = 10.0;
const KELVIN_STEP: f64 = 600.0;
const KELVINS: (f64, f64) = (1_000.0, 10_000.0);

/// Controls devices in the user's home. Lantern asks the user whenever that is needed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Command {
    pub action: Verb,
    /// As a person would say it: `desk lamp`, `the lights in the kitchen`, `all blinds`, a scene's name.
    #[serde(default)]
    pub what: String,
    /// Percent, degrees or kelvin.
    pub value: Option<f64>,
    /// A change, in place of a value. Negative is less.
    pub by: Option<f64>,
    /// A colour's name or #rrggbb, a thermostat's mode, or home, away or night for an alarm.
    pub to: Option<String>,
    /// Usual steps up or down.
    #[schemars(skip)]
    pub steps: Option<f64>,
    /// The devices, once they are settled. With `which`, those that it picks from.
    #[schemars(skip)]
    pub ids: Option<Vec<String>>,
    #[schemars(skip)]
    pub which: Option<String>,
    /// The room, for one that is kept for later.
    #[schemars(skip)]
    pub said_in: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    #[default]
    On,
    Off,
    Toggle,
    Open,
    Close,
    Stop,
    Lock,
    Unlock,
    Arm,
    Disarm,
    #[schemars(skip)]
    Set,
    Brightness,
    Colour,
    ColourTemperature,
    #[schemars(skip)]
    Warmth,
    Position,
    Speed,
    Temperature,
    Mode,
    Volume,
    Mute,
    Unmute,
    Play,
    Pause,
    Next,
    Previous,
    Start,
    Dock,
    Clean,
    Scene,
    Undo,
}

impl Verb {
    pub(crate) fn fit(self) -> Fit<'static> {
        let (kinds, usual): (&[Kind], &[Kind]) = match self {
            Self::On => (
                &[
                    Light,
                    Switch,
                    Fan,
                    Climate,
                    MediaPlayer,
                    Valve,
                    Vacuum,
                    LawnMower,
                    Scene,
                    Script,
                ],
                &[Light],
            ),
            Self::Off => {
                (&[Light, Switch, Fan, Climate, MediaPlayer, Valve, Vacuum, LawnMower], &[Light])
            }
            Self::Toggle => (&[Light, Switch, Fan, MediaPlayer], &[]),
            Self::Open => (&[Cover, Valve, Lock], &[]),
            Self::Close | Self::Position => (&[Cover, Valve], &[]),
            Self::Stop => (&[Cover, Valve, Fan, MediaPlayer, Vacuum, LawnMower], &[]),
            Self::Lock => (&[Lock], &[Lock]),
            Self::Unlock => (&[Lock], &[]),
            Self::Arm | Self::Disarm => (&[AlarmControlPanel], &[AlarmControlPanel]),
            Self::Set => (&[Light, Fan, Cover, Valve, Climate, MediaPlayer], &[Light]),
            Self::Brightness | Self::Colour | Self::ColourTemperature => (&[Light], &[Light]),
            Self::Warmth => (&[Light, Climate], &[Climate]),
            Self::Speed => (&[Fan], &[Fan]),
            Self::Temperature | Self::Mode => (&[Climate], &[Climate]),
            Self::Pause | Self::Play => (&[MediaPlayer, Vacuum, LawnMower], &[MediaPlayer]),
            Self::Volume | Self::Mute | Self::Unmute | Self::Next | Self::Previous => {
                (&[MediaPlayer], &[MediaPlayer])
            }
            Self::Start => (&[Vacuum, LawnMower, Script, Scene, Fan, Switch], &[]),
            Self::Dock => (&[Vacuum, LawnMower], &[]),
            Self::Clean => (&[Vacuum], &[Vacuum]),
            Self::Scene => (&[Scene, Script], &[]),
            Self::Undo => (&[], &[]),
        };
        let likely = match self {
            Self::Play => Some("paused"),
            _ => Some("playing").filter(|_| usual == [MediaPlayer]),
        };
        Fit { kinds, usual, likely, roams: self == Self::Clean, ..Fit::default() }
    }

    /// "Make it warmer" means the room, if nothing has been named.
    pub(crate) fn has_idle_pronoun(self) -> bool {
        matches!(self, Self::Warmth | Self::Brightness | Self::Temperature)
    }
}

/// Any name that CSS has, or #rrggbb.
pub fn colour(name: &str) -> Option<[u8; 3]> {
    let name = name.replace([' ', '-'], "").to_lowercase();
    let named = csscolorparser::NAMED_COLORS.get(name.as_str().into()).copied();
    let written = || {
        csscolorparser::parse(&name)
            .ok()
            .map(|own| own.to_rgba8())
            .map(|[red, green, blue, _]| [red, green, blue])
    };
    named.or_else(|| written().filter(|_| name.starts_with('#'))).filter(|rgb| *rgb != [0; 3])
}

impl Command {
    pub(crate) fn takes_colour(name: &str) -> bool {
        colour(name).is_some()
    }

    pub(crate) fn devices<'a>(
        &self,
        plan: &'a Plan,
        setting: &Setting,
    ) -> Result<Vec<&'a Entity>, Miss> {
        let (fit, which) = (self.action.fit(), self.which.as_deref());
        let Some(ids) = &self.ids else {
            let is_pronoun =
                || plan.read(&self.what, &fit, None).is_some_and(|all| all[0].is_pronoun);
            return match plan.find(&self.what, &fit, setting, which) {
                Err(_) if self.action.has_idle_pronoun() && is_pronoun() => {
                    plan.find("", &fit, setting, which)
                }
                found => found,
            };
        };
        let lost = |id: &String| {
            plan.providers
                .iter()
                .find_map(|own| own.trouble.clone())
                .unwrap_or_else(|| say!(unknown_device, name = id))
        };
        let known = ids.iter().map(|id| plan.entity(id).ok_or_else(|| lost(id)));
        // One that has gone does not keep the rest from working.
        let found: Vec<_> = known.clone().flatten().collect();
        match (known.clone().find_map(Result::err).filter(|_| found.is_empty()), which) {
            (Some(words), _) => Err(words.into()),
            (None, Some(answer)) => plan.choose(found, answer, false),
            (None, None) => Ok(found),
        }
    }

    /// None if this device cannot do it. `rooms` are those that the command names.
    pub(super) fn action_for(
        &self,
        entity: &Entity,
        state: &State,
        rooms: &[String],
    ) -> Result<Option<Action>, String> {
        let is_on = !state.is("off") && !state.is("standby");
        let is_mobile = matches!(entity.kind, Vacuum | LawnMower);
        let level = |now: Option<u8>, step: f64, least: f64| {
            let now = now.map(f64::from).filter(|_| is_on).or((!is_on).then_some(0.0));
            self.amount(entity, now, step, (least, 100.0), (0.0, 100.0))
                .map(|level| level.round() as u8)
        };
        let to = || self.to.as_deref().map(str::to_lowercase).ok_or_else(|| say!(needs_value));
        let kelvin = |command: &Self| {
            let now = state.kelvin.map_or(3_500.0, f64::from);
            command
                .amount(entity, Some(now), KELVIN_STEP, KELVINS, KELVINS)
                .map(|kelvin| Action::Kelvin(kelvin as u32))
        };
        let action = match (self.action, entity.kind) {
            (Verb::On | Verb::Start | Verb::Scene, Scene | Script) => Action::Activate,
            (Verb::On | Verb::Start | Verb::Play, _) if is_mobile => Action::Start,
            (Verb::Off | Verb::Dock, _) if is_mobile => Action::Dock,
            (Verb::Unlock, _) | (Verb::Open, Lock) => Action::Unlock,
            (Verb::On, Valve) | (Verb::Open, _) => Action::Open,
            (Verb::Off, Valve) | (Verb::Close, _) => Action::Close,
            (Verb::Toggle, _) if state.status.is_none() => {
                return Err(say!(state_unsure, names = entity.name));
            }
            (Verb::Toggle, _) if is_on => Action::Off,
            (Verb::On | Verb::Start | Verb::Toggle, _) => Action::On,
            (Verb::Off, _) | (Verb::Stop, Fan) => Action::Off,
            (Verb::Pause, _) | (Verb::Stop, MediaPlayer | LawnMower) => Action::Pause,
            (Verb::Stop, _) => Action::Stop,
            (Verb::Lock, _) => Action::Lock,

            (Verb::Arm, _) => Action::Arm(
                to().ok()
                    .filter(|mode| ["home", "night"].contains(&mode.as_str()))
                    .unwrap_or("away".into()),
            ),
            (Verb::Disarm, _) => Action::Disarm,
            (Verb::Brightness, _) | (Verb::Set, Light)
                if entity.can.contains(&Ability::Brightness) =>
            {
                // To dim a light that is off is to want it low.
                match level(state.brightness, LEVEL_STEP, if is_on { 1.0 } else { LEVEL_STEP })? {
                    0 => Action::Off,
                    level => Action::Brightness(level),
                }
            }
            (Verb::Colour, _) if to()? == "white" && !entity.can.contains(&Ability::Colour) => {
                Action::Kelvin(4_000)
            }
            (Verb::Colour, _) => Action::Colour(colour(&to()?).ok_or_else(|| say!(needs_value))?),
            (Verb::ColourTemperature, _) => kelvin(self)?,
            (Verb::Warmth, Light) => {
                kelvin(&Self { steps: self.steps.map(|steps| -steps), ..self.clone() })?
            }
            // "Raise the blinds" means all the way.
            (Verb::Set, Cover | Valve) if self.steps.is_some() => {
                if self.steps > Some(0.0) {
                    Action::Open
                } else {
                    Action::Close
                }
            }
            (Verb::Position, _) | (Verb::Set, Cover | Valve) => {
                Action::Position(level(state.position, LEVEL_STEP, 0.0)?)
            }
            (Verb::Speed, _) | (Verb::Set, Fan) => match level(state.speed, LEVEL_STEP, 1.0)? {
                0 => Action::Off,
                level => Action::Speed(level),
            },
            (Verb::Temperature | Verb::Warmth, _) | (Verb::Set, Climate) => {
                let step = if entity.unit.as_deref() == Some("°F") { 2.0 } else { 1.0 };
                Action::Temperature(self.amount(
                    entity,
                    state.target,
                    step,
                    (-50.0, 200.0),
                    (-50.0, 200.0),
                )?)
            }
            (Verb::Mode, _) => Action::Mode(to()?),
            (Verb::Volume, _) | (Verb::Set, MediaPlayer) => match self.steps {
                Some(steps) if state.volume.is_none() || !entity.can.contains(&Ability::Volume) => {
                    if steps > 0.0 {
                        Action::VolumeUp
                    } else {
                        Action::VolumeDown
                    }
                }
                _ => Action::Volume(level(state.volume, VOLUME_STEP, 0.0)?),
            },
            (Verb::Mute, _) => Action::Mute,
            (Verb::Unmute, _) => Action::Unmute,
            (Verb::Play, _) => Action::Play,
            (Verb::Next, _) => Action::Next,
            (Verb::Previous, _) => Action::Previous,
            (Verb::Clean, _) if rooms.is_empty() => Action::Start,
            (Verb::Clean, _) => Action::Clean(rooms.to_vec()),
            (Verb::Set | Verb::Brightness | Verb::Dock | Verb::Scene | Verb::Undo, _) => {
                return Ok(None);
            }
        };
        Ok(Some(action).filter(|action| entity.can.contains(&action.ability())))
    }

    /// A change stops at `bounds`, and a value outside `allowed` is refused.
    fn amount(
        &self,
        entity: &Entity,
        now: Option<f64>,
        step: f64,
        bounds: (f64, f64),
        allowed: (f64, f64),
    ) -> Result<f64, String> {
        match (self.value, self.by.or(self.steps.map(|steps| steps * step))) {
            (Some(value), _) if (allowed.0..=allowed.1).contains(&value) => Ok(value),
            (Some(_), _) => Err(say!(out_of_range, least = allowed.0, most = allowed.1)),
            (None, Some(by)) => {
                Ok((now.ok_or_else(|| say!(device_unknown_level, names = entity.name))? + by)
                    .clamp(bounds.0, bounds.1))
            }
            (None, None) => Err(say!(needs_value)),
        }
    }

    pub(super) fn is_relative(&self) -> bool {
        self.value.is_none() && (self.by.is_some() || self.steps.is_some())
    }
}
