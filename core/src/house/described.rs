//! A house that is only described, in the JSON of Home Assistant's sentence tests.

use lantern_protocol::house::{Entity, Inventory, Kind, Listing, Place, State, Thing};
use serde::Deserialize;
use serde_json::Value;

use super::Plan;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Description {
    floors: Vec<Entry>,
    areas: Vec<Entry>,
    entities: Vec<Entry>,
    #[serde(rename = "timers")]
    _timers: Value,
    #[serde(rename = "media")]
    _media: Value,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    id: Option<String>,
    #[serde(default)]
    aliases: Vec<String>,
    domain: Option<String>,
    floor: Option<String>,
    area: Option<String>,
    #[serde(default)]
    attributes: Value,
    is_exposed: Option<bool>,
    /// The speaker is in this room.
    #[serde(default)]
    context_area: bool,
}

fn name_in(places: &[Entry], reference: &Option<String>) -> Option<String> {
    let known = places.iter().find(|own| own.id.is_some() && own.id == *reference);
    known.map(|own| own.name.clone()).or(reference.clone())
}

pub fn described(json: &str) -> Result<Plan, serde_json::Error> {
    let Description { floors, areas, entities, .. } =
        serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
    let place = |own: &Entry| Place {
        name: own.name.clone(),
        aliases: own.aliases.clone(),
        floor: name_in(&floors, &own.floor),
    };
    let thing = |(number, own): (usize, &Entry)| {
        let domain =
            own.domain.as_deref().or(own.id.as_deref().and_then(|id| id.split('.').next()));
        let attribute = |name: &str| own.attributes[name].as_str().map(String::from);
        let entity = Entity {
            id: own.id.clone().unwrap_or_else(|| number.to_string()),
            name: own.name.clone(),
            aliases: own.aliases.clone(),
            kind: Kind::of_domain(domain?).filter(|_| own.is_exposed != Some(false))?,
            class: attribute("device_class"),
            room: name_in(&areas, &own.area),
            unit: attribute("unit_of_measurement"),
            ..Entity::default()
        };
        Some(Thing { entity, state: State::default() })
    };
    let inventory = Inventory {
        floors: floors.iter().map(place).collect(),
        rooms: areas.iter().map(place).collect(),
        devices: entities.iter().enumerate().filter_map(thing).collect(),
    };
    let room = areas.iter().find(|own| own.context_area).map(|own| own.name.clone());
    let mut plan = Plan::of(Listing { inventory, room, ..Listing::default() });
    (plan.is_connected, plan.is_described) = (true, true);
    Ok(plan)
}
