//! Lantern's own scenes: how some devices were, as the actions that make them so again.

use std::collections::BTreeMap;

use lantern_protocol::house::{Ability, Action, Entity, Inventory, Kind, State, Thing};
use lantern_protocol::limits::SCENES;
use lantern_protocol::{Code, Problem};
use serde::{Deserialize, Serialize};

use super::acting::Step;
use super::{Fit, Miss, words};
use crate::store::Key;
use crate::understanding::Setting;
use crate::wording::say;
use crate::{Assistant, locked};

const PREFIX: &str = "lantern:";
const LOOKS: &[Kind] = &[Kind::Light, Kind::Fan, Kind::Cover];
const SAVED: Fit = Fit {
    kinds: &[Kind::Light, Kind::Fan, Kind::Cover, Kind::Switch, Kind::Climate],
    usual: LOOKS,
    classes: &[],
    quantity: None,
    likely: None,
    roams: false,
    is_question: true,
};

/// By name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scenes(BTreeMap<String, Vec<Step>>);

fn id_of(name: &str) -> String {
    format!("{PREFIX}{}", words(name).join("_"))
}

impl Scenes {
    pub const FIT: Fit<'static> = SAVED;

    pub(super) fn inventory(&self) -> Inventory {
        let thing = |(name, steps): (&String, &Vec<Step>)| Thing {
            entity: Entity {
                id: id_of(name),
                name: name.clone(),
                kind: Kind::Scene,
                can: [Ability::Activate].into(),
                members: steps.iter().map(|step| step.0.clone()).collect(),
                ..Entity::default()
            },
            state: State::default(),
        };
        Inventory { devices: self.0.iter().map(thing).collect(), ..Inventory::default() }
    }

    pub(super) fn steps_of(&self, entity: &Entity) -> Option<Vec<Step>> {
        entity.id.strip_prefix(PREFIX)?;
        self.0.iter().find(|own| id_of(own.0) == entity.id).map(|own| own.1.clone())
    }
}

/// Empty if the state is not known.
pub(super) fn restoring(entity: &Entity, state: &State) -> Vec<Action> {
    let Some(status) = state.status.as_deref().filter(|_| !state.unavailable) else {
        return Vec::new();
    };
    let able = |action: Option<Action>| action.filter(|own| entity.can.contains(&own.ability()));
    let actions = match (entity.kind, status) {
        (Kind::Scene | Kind::Script, _) => Vec::new(),
        (_, "off" | "standby") => vec![Action::Off],
        (Kind::Light, _) => {
            let tint =
                able(state.kelvin.map(Action::Kelvin)).or(able(state.colour.map(Action::Colour)));
            tint.into_iter()
                .chain([able(state.brightness.map(|level| Action::Brightness(level.max(1))))
                    .unwrap_or(Action::On)])
                .collect()
        }
        (Kind::Fan, _) => vec![
            able(state.speed.filter(|speed| *speed > 0).map(Action::Speed)).unwrap_or(Action::On),
        ],
        (Kind::Cover | Kind::Valve, "closed" | "closing") => vec![Action::Close],
        (Kind::Cover | Kind::Valve, _) => {
            vec![able(state.position.map(Action::Position)).unwrap_or(Action::Open)]
        }
        (Kind::Lock, "locked" | "locking") => vec![Action::Lock],
        (Kind::Lock, "unlocked" | "unlocking" | "open") => vec![Action::Unlock],
        (Kind::Climate, mode) => {
            [Some(Action::Mode(mode.into())), state.target.map(Action::Temperature)]
                .into_iter()
                .flatten()
                .collect()
        }
        (Kind::MediaPlayer, "playing") => vec![Action::Play],
        (Kind::MediaPlayer, "paused" | "idle") | (Kind::Vacuum | Kind::LawnMower, "paused") => {
            vec![Action::Pause]
        }
        (Kind::Vacuum | Kind::LawnMower, "cleaning" | "mowing") => vec![Action::Start],
        (Kind::Vacuum | Kind::LawnMower, _) => vec![Action::Dock],
        (Kind::AlarmControlPanel, "disarmed") => vec![Action::Disarm],
        (Kind::AlarmControlPanel, mode) => {
            mode.strip_prefix("armed_").map(|mode| Action::Arm(mode.into())).into_iter().collect()
        }
        (Kind::Switch | Kind::MediaPlayer, _) => vec![Action::On],
        _ => Vec::new(),
    };
    actions.into_iter().filter_map(|action| able(Some(action))).collect()
}

impl Assistant {
    /// The name that such a scene has already.
    pub(crate) fn saved_scene(&self, name: &str) -> Option<String> {
        self.house.plan().entity(&id_of(name)).map(|own| own.name.clone())
    }

    /// With no `what`, the speaker's room, or else the whole home. A way in is never part of it.
    pub(crate) fn picture_of(
        &self,
        name: &str,
        what: &str,
        setting: &Setting,
    ) -> Result<Vec<Step>, Miss> {
        let plan = &setting.house;
        let is_taken = plan
            .nearly_called(&words(name))
            .iter()
            .any(|&own| plan.entities[own].id != id_of(name))
            || plan.spot(name).is_some();
        if words(name).is_empty() || is_taken {
            return Err(say!(scene_taken, name = name).into());
        }
        let found = plan.find(what, &SAVED, setting, None)?;
        let steps = found
            .iter()
            .filter(|own| !own.guarded)
            .map(|own| (own.id.clone(), restoring(own, &plan.state(own))));
        let steps: Vec<_> = steps.filter(|step| !step.1.is_empty()).collect();
        if steps.is_empty() { Err(say!(scene_empty).into()) } else { Ok(steps) }
    }

    /// With no steps, it is deleted.
    pub(crate) fn set_scene(&self, name: &str, steps: Option<Vec<Step>>) -> Result<(), Problem> {
        let scenes = self.store.write(|ledger| {
            let mut scenes: Scenes = ledger.state(Key::Scenes)?;
            scenes.0.retain(|own, _| id_of(own) != id_of(name));
            scenes.0.extend(steps.map(|steps| (name.into(), steps)));
            (scenes.0.len() <= SCENES)
                .then(|| ledger.set_state(Key::Scenes, &scenes).map(|()| scenes))
                .transpose()
        })?;
        let scenes = scenes
            .ok_or_else(|| Problem::new(Code::TooLarge, say!(scene_limit, count = SCENES)))?;
        self.house.revise(|book| book.scenes = scenes);
        Ok(())
    }

    pub(crate) fn scenes(&self) -> Scenes {
        locked(&self.house.book).scenes.clone()
    }
}
