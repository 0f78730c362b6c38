//! The ways into a home, which only its owner may open.

use std::collections::BTreeSet;

use lantern_config::Home;
use lantern_config::house::WORDS;
use lantern_protocol::house::{Ability, Action, Entity, Kind, State};

use super::names::{singulars, words};

fn is_surely_way_in(entity: &Entity) -> bool {
    match entity.kind {
        Kind::Lock | Kind::AlarmControlPanel => true,
        Kind::Cover => matches!(entity.class.as_deref(), Some("door" | "gate" | "garage")),
        _ => false,
    }
}

/// Many a garage door is only a relay with that name.
fn may_be_way_in(entity: &Entity) -> bool {
    let says_so = |name: &String| {
        let words = singulars(&words(name));
        let has = |list: &[String]| words.iter().any(|word| list.contains(word));
        let is_garage = words.last() == Some(&WORDS.garage)
            || (entity.kind == Kind::Cover && words.contains(&WORDS.garage));
        has(&WORDS.opens) || ((has(&WORDS.ways_in) || is_garage) && !has(&WORDS.not_ways_in))
    };
    let could_be = match entity.kind {
        Kind::Cover => {
            !matches!(entity.class.as_deref(), Some("blind" | "curtain" | "shade" | "awning"))
        }
        kind => matches!(kind, Kind::Switch | Kind::Script | Kind::Scene),
    };
    // A cover with no class in a room called "Garage" is most likely its door.
    let room = entity.room.iter().filter(|_| entity.kind == Kind::Cover && entity.class.is_none());
    could_be && [&entity.name].into_iter().chain(&entity.aliases).chain(room).any(says_so)
}

/// A provider sets `guarded` on what may act on a way in.
pub fn is_guarded(entity: &Entity, settings: &Home) -> bool {
    let is_in = |list: &[String]| {
        list.iter().any(|own| *own == entity.id || words(own) == words(&entity.name))
    };
    is_surely_way_in(entity)
        || is_in(&settings.guarded)
        || ((entity.guarded || may_be_way_in(entity)) && !is_in(&settings.harmless))
}

pub(super) fn needs_confirming(entity: &Entity, state: &State, action: &Action) -> bool {
    entity.guarded
        && match action {
            Action::Lock | Action::Close | Action::Position(0) | Action::Stop => false,
            // From "away" to "home" disarms the rooms, and any arming stops a siren.
            Action::Arm(mode) => {
                state.is("triggered")
                    || state.is("pending")
                    || (mode != "away" && !state.is("disarmed"))
            }
            _ => true,
        }
}

/// Many an opener has one button, which would open a door that is told to close again.
pub(super) fn is_shut_already(entity: &Entity, state: &State, action: &Action) -> bool {
    entity.guarded
        && state.is("closed")
        && !state.assumed
        && matches!(action, Action::Close | Action::Stop | Action::Position(0))
}

/// If one request both opens and closes, only opening is left, which is confirmed.
pub fn drop_pulses<T: PartialEq>(can: &mut BTreeSet<Ability>, request: impl Fn(Action) -> T) {
    for (opens, others) in
        [(Action::Open, vec![Action::Close, Action::Stop]), (Action::Unlock, vec![Action::Lock])]
    {
        for other in
            others.into_iter().filter(|other| request(other.clone()) == request(opens.clone()))
        {
            can.remove(&other.ability());
        }
    }
}
