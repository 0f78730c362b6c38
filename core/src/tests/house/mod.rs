//! A small house on a provider that does as it is told, unless it is set to fail.

mod automations;
mod commands;
mod safety;
mod sentences;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use lantern_config::Config;
use lantern_protocol::house::Ability::*;
use lantern_protocol::house::{Ability, Action, Entity, Inventory, Kind, Place, State, Thing};

use super::rig::Rig;
use crate::house::{Feed, Provider};
use crate::locked;

const DIMMER: &[Ability] = &[On, Off, Brightness, Colour, Kelvin];
const PLAYER: &[Ability] = &[On, Off, Volume, Play, Pause, Next, Previous, Mute, Unmute];
/// Name, room, kind, class, status and abilities. The ID is the name.
type Row = (&'static str, &'static str, Kind, &'static str, &'static str, &'static [Ability]);
const DEVICES: &[Row] = &[
    ("Kitchen Light", "Kitchen", Kind::Light, "", "on", DIMMER),
    ("Counter Strip", "Kitchen", Kind::Light, "", "off", &[On, Off]),
    ("Kettle", "Kitchen", Kind::Switch, "", "off", &[On, Off]),
    ("Floor Lamp", "Living Room", Kind::Light, "", "on", DIMMER),
    ("Reading Lamp", "Living Room", Kind::Light, "", "off", DIMMER),
    ("TV", "Living Room", Kind::MediaPlayer, "tv", "off", PLAYER),
    ("Sonos", "Kitchen", Kind::MediaPlayer, "speaker", "idle", PLAYER),
    ("EcoBee", "Hall", Kind::Climate, "", "heat", &[On, Off, Temperature, Mode]),
    ("Hall Light", "Hall", Kind::Light, "", "off", DIMMER),
    ("Front Door", "Hall", Kind::Lock, "", "locked", &[Lock, Unlock]),
    ("Back Door", "Kitchen", Kind::BinarySensor, "door", "off", &[]),
    ("Bedroom Light", "Bedroom", Kind::Light, "", "off", DIMMER),
    ("Ceiling Fan", "Bedroom", Kind::Fan, "", "on", &[On, Off, Speed]),
    ("Bedroom Blind", "Bedroom", Kind::Cover, "blind", "closed", &[Open, Close, Position]),
    ("Desk Light", "Bedroom", Kind::Light, "", "off", DIMMER),
    ("Garage Door", "Garage", Kind::Cover, "garage", "closed", &[Open, Close, Position]),
    ("Side Gate", "Garage", Kind::Switch, "", "off", &[On, Off]),
    ("Alarm", "Hall", Kind::AlarmControlPanel, "", "armed_away", &[Arm, Disarm]),
    ("Outdoor Humidity", "", Kind::Sensor, "humidity", "54", &[]),
    ("Party Mode", "", Kind::Scene, "", "", &[Activate]),
    ("Welcome", "", Kind::Scene, "", "", &[Activate]),
    ("Rover", "Hall", Kind::Vacuum, "", "docked", &[Start, Dock, Clean]),
    ("Jane", "", Kind::Person, "", "home", &[]),
];

fn inventory() -> Inventory {
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    let thing = |&(name, room, kind, class, status, can): &Row| Thing {
        entity: Entity {
            id: name.into(),
            name: name.into(),
            kind,
            class: given(class),
            room: given(room),
            can: BTreeSet::from_iter(can.iter().copied()),
            unit: (kind == Kind::Sensor).then(|| "%".into()),
            guarded: name == "Welcome",
            ..Entity::default()
        },
        state: State {
            status: given(status),
            brightness: can.contains(&Brightness).then_some(80),
            volume: can.contains(&Volume).then_some(30),
            temperature: (kind == Kind::Climate).then_some(19.5),
            target: (kind == Kind::Climate).then_some(20.0),
            ..State::default()
        },
    };
    let place = |name: &str, floor| Place {
        name: name.into(),
        aliases: Vec::from_iter((name == "Living Room").then(|| "Lounge".into())),
        floor: given(floor),
    };
    Inventory {
        floors: vec![place("Upstairs", "")],
        rooms: vec![place("Bedroom", "Upstairs"), place("Living Room", "")],
        devices: DEVICES.iter().map(thing).collect(),
    }
}

struct Hub {
    feed: Feed,
    done: Mutex<Vec<String>>,
    broken: Mutex<Option<&'static str>>,
}

impl Provider for Hub {
    fn act(&self, entity: &Entity, action: &Action) -> BoxFuture<'static, Result<(), String>> {
        if *locked(&self.broken) == Some(&entity.name) {
            return Box::pin(async { Err("it is jammed".into()) });
        }
        locked(&self.done).push(format!("{} {action:?}", entity.name));
        self.feed.update(&entity.id, |state| {
            if entity.kind == Kind::Cover {
                // It reports only when it has arrived.
                return;
            }
            state.assume(action);
            state.assumed = false;
        });
        Box::pin(async { Ok(()) })
    }
}

impl Hub {
    fn of(rig: &Rig) -> Arc<Self> {
        let home = rig.path("").display().to_string();
        let settings =
            Config::load([("LANTERN_HOME", home.as_str())].into_iter().collect()).unwrap().settings;
        let feed = rig.assistant.house.connect(&settings.home, &["Hub"]).remove(0);
        let hub = Arc::new(Self { feed, done: Mutex::default(), broken: Mutex::default() });
        hub.feed.sync(hub.clone(), inventory());
        hub
    }

    /// Since it was last asked.
    fn done(&self) -> String {
        std::mem::take(&mut *locked(&self.done)).join(", ")
    }

    fn set(&self, name: &str, status: &str) {
        self.feed.update(name, |state| state.status = Some(status.into()));
    }
}

fn in_kitchen() -> (Rig, Arc<Hub>) {
    let rig = Rig::new("[home]\nroom = 'Kitchen'");
    let hub = Hub::of(&rig);
    (rig, hub)
}
