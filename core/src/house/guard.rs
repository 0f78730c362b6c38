//! The ways into a home, which only its owner may open.

use lantern_config::Home;
use lantern_config::house::WORDS;
use lantern_protocol::house::{Action, Entity, Kind, State};

use super::names::{singulars, words};

fn is_surely_way_in(entity: &Entity) -> bool {
    match entity.kind {
        Kind::Lock | Kind::AlarmControlPanel => true,
        Kind::Cover => matches!(entity.class.as_deref(), Some("door" | "gate" | "garage")),
        _ => false,
    }
}

/// Many a garage door is only a relay with that name.
pub fn may_be_way_in(entity: &Entity) -> bool {
    let says_so = |name: &String| {
        let words = singulars(&words(name));
        let has = |list: &[String]| words.iter().any(|word| list.contains(word));
        (has(&WORDS.ways_in) || words.last() == Some(&WORDS.way_in_ending))
            && !has(&WORDS.not_ways_in)
    };
    let could_be = match entity.kind {
        Kind::Cover => {
            !matches!(entity.class.as_deref(), Some("blind" | "curtain" | "shade" | "awning"))
        }
        kind => matches!(kind, Kind::Switch | Kind::Script),
    };
    is_surely_way_in(entity)
        || (could_be && [&entity.name].into_iter().chain(&entity.aliases).any(says_so))
}

/// A provider sets `guarded` on what may act on a way in.
pub(super) fn is_guarded(entity: &Entity, settings: &Home) -> bool {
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
            // From "away" to "home" would disarm the rooms.
            Action::Arm(mode) => mode != "away" && !state.is("disarmed"),
            _ => true,
        }
}
