//! Questions about the home, and states in words.

use lantern_config::house::{Condition, WORDS};
use lantern_protocol::house::Kind::*;
use lantern_protocol::house::{Entity, Kind, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fit, Miss, Plan};
use crate::text::{capitalised, one_line, visible};
use crate::understanding::{Setting, plain_words};
use crate::wording::{FEW, few, say};

const EVERY_KIND: &[Kind] = &[
    Light,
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
    Script,
    Sensor,
    BinarySensor,
    Person,
    Weather,
];
/// For a model.
const LISTED: usize = 40;
const READING_CHARS: usize = 60;

/// Lists devices in the user's home, with their states.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    /// A name, a room, or a sort such as `lights upstairs`. Leave it out for the rooms and scenes.
    #[serde(default)]
    pub what: String,
    /// Only those that are so: on, off, open, closed, locked, unlocked, playing.
    pub state: Option<String>,
    #[serde(default)]
    #[schemars(skip)]
    pub ask: Ask,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    #[default]
    List,
    Whether,
    Any,
    Which,
    Count,
    Status,
    Reading,
    Where,
    Temperature,
    Humidity,
    Weather,
}

pub fn condition(said: &str) -> Option<&'static Condition> {
    let said = plain_words(said).join(" ");
    WORDS.conditions.iter().find(|own| own.said.contains(&said))
}

pub(super) fn kinds_of(condition: &Condition) -> Vec<Kind> {
    condition
        .kinds
        .iter()
        .copied()
        .chain(condition.detector.as_ref().map(|_| BinarySensor))
        .collect()
}

/// None if it cannot be told.
pub(super) fn holds(condition: &Condition, entity: &Entity, state: &State) -> Option<bool> {
    let status = state.status.as_ref().filter(|_| !state.unavailable)?;
    Some(match entity.kind {
        BinarySensor => condition.detector.as_ref() == Some(status),
        // Anywhere else is away.
        Person => (status == "home") == (condition.said[0] == "home"),
        MediaPlayer if status == "idle" => condition.said[0] == "on",
        _ => condition.is.contains(status),
    })
}

fn measure(number: impl std::fmt::Display, unit: Option<&str>) -> String {
    let unit = unit.map(|unit| WORDS.units.get(unit).map_or(unit, String::as_str));
    one_line(&visible(&format!("{number} {}", unit.unwrap_or_default())), READING_CHARS)
}

fn degrees(number: f64) -> String {
    say!(degrees, number = (number * 10.0).round() / 10.0)
}

fn status_of(entity: &Entity, state: &State) -> String {
    let status = state.status.as_deref().unwrap_or("unknown");
    let is_of_class = |own: &&Condition| {
        own.detector.as_deref() == Some(status)
            && entity.class.as_ref().is_some_and(|class| own.classes.contains(class))
    };
    match entity.kind {
        _ if state.unavailable => say!(state_unavailable),
        Sensor if state.status.is_some() => match status.parse::<f64>() {
            Ok(number) => measure((number * 100.0).round() / 100.0, entity.unit.as_deref()),
            Err(_) => measure(status, None),
        },
        BinarySensor if state.status.is_some() => {
            WORDS.conditions.iter().find(is_of_class).map_or(status, |own| &own.said[0]).into()
        }
        Person if !["home", "not_home", "unknown"].contains(&status) => {
            format!("at {}", measure(status, None))
        }
        _ => WORDS
            .statuses
            .get(status)
            .cloned()
            .unwrap_or_else(|| measure(status.replace('_', " "), None)),
    }
}

/// Completes "It is".
pub fn describe(entity: &Entity, state: &State) -> String {
    let mut words = status_of(entity, state);
    let level = match entity.kind {
        Light | Fan if state.is("on") => state.brightness.or(state.speed),
        Cover | Valve => state.position.filter(|level| (1..100).contains(level)),

        _ => None,
    };
    if state.unavailable {
        return words;
    }
    words = level.map_or(words.clone(), |level| say!(state_level, state = words, level = level));
    words = state
        .volume
        .filter(|_| !state.is("off"))
        .map_or(words.clone(), |level| say!(state_volume, state = words, level = level));
    words = state
        .temperature
        .map_or(words.clone(), |now| say!(state_climate, state = words, now = degrees(now)));
    words = state
        .target
        .filter(|_| !state.is("off"))
        .map_or(words.clone(), |own| say!(state_target, state = words, target = degrees(own)));
    if state.assumed { say!(state_assumed, state = words) } else { words }
}

impl Question {
    /// `work` is given what the question can be about. None if its state is no state.
    pub(crate) fn with_fit<T>(&self, work: impl FnOnce(&Fit) -> T) -> Option<T> {
        let base = Fit { is_question: true, kinds: EVERY_KIND, ..Fit::default() };
        if let Some(said) = &self.state {
            let condition = condition(said)?;
            let kinds = kinds_of(condition);
            let usual: &[Kind] = match (self.ask, condition.said[0].as_str()) {
                (Ask::List, _)
                | (Ask::Which, "open" | "unlocked" | "playing" | "home" | "away") => {
                    &condition.kinds
                }
                (_, "on" | "off") => &[Light],
                _ => &[],
            };
            return Some(work(&Fit { kinds: &kinds, usual, classes: &condition.classes, ..base }));
        }
        let measuring = |quantity| Fit {
            kinds: &[Climate, Sensor],
            usual: &[Climate, Sensor],
            quantity: Some(quantity),
            ..base
        };
        Some(work(&match self.ask {
            Ask::Temperature => measuring("temperature"),
            Ask::Humidity => measuring("humidity"),
            Ask::Weather => Fit { kinds: &[Weather], usual: &[Weather], ..base },
            Ask::Reading => Fit { kinds: &[Sensor], ..base },
            Ask::Where => Fit { kinds: &[Person], ..base },
            Ask::List => Fit { usual: EVERY_KIND, ..base },
            _ => base,
        }))
    }

    /// The answer, the devices that it names, and all that it is about.
    pub(crate) fn answer<'a>(
        &self,
        setting: &'a Setting,
    ) -> Result<(String, Vec<&'a Entity>, Vec<&'a Entity>), Miss> {
        let plan = &*setting.house;
        if self.ask == Ask::List && self.what.trim().is_empty() && self.state.is_none() {
            return Ok((overview(plan), Vec::new(), Vec::new()));
        }
        let what =
            if self.what.is_empty() && self.state.is_some() { "everywhere" } else { &self.what };
        let found = self.with_fit(|fit| plan.find(what, fit, setting, None));
        let found = found
            .ok_or_else(|| "That is no state that Lantern knows; leave it out.".to_owned())??;
        let is = |own: &&Entity| {
            say!(state_is, name = plan.names(&[own]), state = describe(own, &plan.state(own)))
        };
        let each = |all: &[&Entity]| {
            few(
                all.iter()
                    .take(FEW)
                    .map(is)
                    .chain(all.iter().skip(FEW).map(|_| String::new()))
                    .collect::<Vec<_>>()
                    .into_iter(),
                FEW,
                "and",
            )
        };
        let Some(condition) = self.state.as_deref().and_then(condition) else {
            let words = match self.ask {
                Ask::List => list(plan, &found),
                Ask::Temperature | Ask::Humidity | Ask::Weather => self.readings(plan, &found),
                _ => each(&found) + ".",
            };
            return Ok((words, found.clone(), found));
        };
        let [so, not, unsure] = [Some(true), Some(false), None].map(|verdict| -> Vec<_> {
            found
                .iter()
                .copied()
                .filter(|own| holds(condition, own, &plan.state(own)) == verdict)
                .collect()
        });
        let state = &condition.said[0];
        let these = || match so.len() {
            1 => each(&so),
            _ => say!(state_these, state = state, names = plan.names(&so)),
        };
        let words = match self.ask {
            Ask::List => list(plan, &so),
            _ if so.is_empty() && not.is_empty() => {
                return Ok((each(&unsure) + ".", found.clone(), found));
            }
            Ask::Count => say!(state_count, count = so.len(), total = found.len()),
            Ask::Which if so.is_empty() => capitalised(&say!(state_none, state = state)) + ".",
            Ask::Which => capitalised(&these()) + ".",
            Ask::Any if so.is_empty() => say!(state_no, what = say!(state_none, state = state)),
            Ask::Any => say!(state_yes, what = these()),
            _ if !not.is_empty() => say!(state_no, what = each(&not)),
            _ if so.len() == 1 && unsure.is_empty() => say!(state_yes, what = each(&so)),
            _ if unsure.is_empty() => {
                say!(state_yes, what = say!(state_all, count = so.len(), state = state))
            }
            _ => capitalised(&these()) + ".",
        };
        let doubt = (!unsure.is_empty())
            .then(|| format!(" {}", say!(state_unsure, names = plan.names(&unsure))));
        // "Turn them off" is about those that were just named.
        let named = match self.ask {
            Ask::Whether if found.len() == 1 || not.is_empty() => found.clone(),
            Ask::Whether => not,
            _ => so,
        };
        Ok((words + &doubt.unwrap_or_default(), named, found))
    }

    fn readings(&self, plan: &Plan, found: &[&Entity]) -> String {
        let reading = |own: &&Entity| {
            let state = Some(plan.state(own))
                .filter(|state| !state.unavailable && state.status.is_some())?;
            let words = match (own.kind, self.ask) {
                (Sensor, _) => status_of(own, &state),
                (Weather, _) => {
                    return Some((
                        own.name.clone(),
                        say!(
                            state_weather,
                            state = status_of(own, &state),
                            reading = degrees(state.temperature?)
                        ),
                    ));
                }
                (_, Ask::Humidity) => measure(state.humidity?.round(), Some("%")),
                _ if self.what.to_lowercase().contains("thermostat") && state.target.is_some() => {
                    say!(
                        state_target,
                        state = degrees(state.temperature?),
                        target = degrees(state.target?)
                    )
                }
                _ => degrees(state.temperature?),
            };
            Some((plan.names(&[own]), words))
        };
        match &found.iter().filter_map(reading).collect::<Vec<_>>()[..] {
            [] => say!(state_unsure, names = plan.names(found)),
            [(_, words), ..] if self.ask == Ask::Weather => words.clone(),
            [(_, words)] => say!(state_reading, reading = words),
            all => {
                few(
                    all.iter()
                        .map(|(name, words)| say!(state_reading_at, name = name, reading = words)),
                    FEW,
                    "and",
                ) + "."
            }
        }
    }
}

fn list(plan: &Plan, found: &[&Entity]) -> String {
    let line = |own: &&Entity| {
        format!(
            "{} ({}, {}): {}",
            own.name,
            serde_json::json!(own.kind).as_str().unwrap_or_default(),
            own.room.as_deref().unwrap_or("no room"),
            describe(own, &plan.state(own))
        )
    };
    let more = found
        .len()
        .checked_sub(LISTED + 1)
        .map(|more| format!("And {} more; name a room.", more + 1));
    found
        .iter()
        .take(LISTED)
        .map(line)
        .chain(more)
        .reduce(|all, line| all + "\n" + &line)
        .unwrap_or("There are none.".into())
}

fn overview(plan: &Plan) -> String {
    let scenes: Vec<_> =
        plan.entities.iter().filter(|own| own.kind == Scene).map(|own| own.name.clone()).collect();
    let [rooms, floors] = [&plan.rooms, &plan.floors]
        .map(|all| few(all.iter().map(|own| own.name.clone()), LISTED, "and"));
    format!(
        "{} devices. Rooms: {rooms}. Floors: {floors}. Scenes: {}.",
        plan.entities.len(),
        few(scenes.into_iter(), LISTED, "and")
    )
}
