//! Home Assistant's registries, and the inventory that they and its states make.

use std::collections::{BTreeSet, HashMap};

use lantern_config::Home;
use lantern_core::house::guard::is_guarded;
use lantern_protocol::house::{Entity, Inventory, Kind, Place, Thing};
use serde_json::{Value, json};

use super::socket::Socket;
use super::{States, entities};
use crate::Ended;

/// Of groups within groups.
const DEPTH: usize = 8;

type ById = HashMap<String, Value>;

#[derive(Default)]
pub struct Registries {
    pub exposed: BTreeSet<String>,
    pub config: Value,
    entities: ById,
    /// Only these have aliases.
    exposed_entries: Value,
    devices: ById,
    areas: ById,
    floors: ById,
}

pub fn by_id(list: Value, field: &str) -> ById {
    let Value::Array(rows) = list else { return ById::new() };
    rows.into_iter().filter_map(|row| Some((row[field].as_str()?.into(), row))).collect()
}

pub fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
}

fn named_by<'a>(rows: &'a ById, id: &Value) -> &'a Value {
    id.as_str().and_then(|id| rows.get(id)).unwrap_or(&Value::Null)
}

impl Registries {
    pub async fn exposed(socket: &mut Socket) -> Result<BTreeSet<String>, Ended> {
        let list = socket.ask(json!({ "type": "homeassistant/expose_entity/list" })).await?;
        let rows = list["exposed_entities"].as_object().into_iter().flatten();
        Ok(rows.filter(|(_, to)| to["conversation"] == true).map(|(id, _)| id.clone()).collect())
    }

    pub async fn read(socket: &mut Socket) -> Result<Self, Ended> {
        let exposed = Self::exposed(socket).await?;
        let mut lists = Vec::new();
        for (name, id) in
            [("entity", "entity_id"), ("device", "id"), ("area", "area_id"), ("floor", "floor_id")]
        {
            lists.push(by_id(
                socket.ask(json!({ "type": format!("config/{name}_registry/list") })).await?,
                id,
            ));
        }
        let [entities, devices, areas, floors] = lists.try_into().unwrap_or_default();
        let exposed_entries = socket
            .ask(json!({ "type": "config/entity_registry/get_entries", "entity_ids": exposed }))
            .await?;
        let config = socket.ask(json!({ "type": "get_config" })).await?;
        Ok(Self { exposed, config, entities, exposed_entries, devices, areas, floors })
    }

    pub fn area_ids(&self) -> HashMap<String, String> {
        self.areas
            .iter()
            .filter_map(|(id, area)| Some((area["name"].as_str()?.into(), id.clone())))
            .collect()
    }

    /// Whether it is more than a change of state: an entity has come, gone or been renamed.
    pub fn is_changed_by(&self, id: &str, old: Option<&Value>, new: &Value, home: &Home) -> bool {
        let [old, new] = [old.unwrap_or(&Value::Null), new].map(entities::entity);
        old != new
            && (self.exposed.contains(id)
                || old
                    .iter()
                    .chain(&new)
                    .any(|own| is_guarded(own, home) || !own.members.is_empty()))
    }

    pub fn inventory(&self, states: &States, home: &Home) -> Inventory {
        let place = |row: &Value| {
            let floor = named_by(&self.floors, &row["floor_id"])["name"]
                .as_str()
                .filter(|_| row["area_id"].is_string());
            Place {
                name: row["name"].as_str().unwrap_or_default().into(),
                aliases: texts(&row["aliases"]),
                floor: floor.map(Into::into),
            }
        };
        let places = |rows: &ById| {
            let mut all: Vec<_> = rows.values().map(place).collect();
            all.sort_by(|a, b| a.name.cmp(&b.name));
            all
        };
        let known = |id: &String| {
            let entity = entities::entity(states.get(id)?)?;
            Some(Entity {
                aliases: texts(&self.exposed_entries[id]["aliases"]),
                room: self.room_of(id),
                ..entity
            })
        };
        let ways_in: Vec<Entity> =
            states.keys().filter_map(known).filter(|own| is_guarded(own, home)).collect();
        let thing = |id: &String| {
            let mut entity = known(id)?;
            entity.guarded = self.reaches(&ways_in, id, states, DEPTH);
            if entity.kind == Kind::Climate {
                entity.unit = self.config["unit_system"]["temperature"].as_str().map(Into::into);
            }
            Some(Thing { entity, state: entities::state(&states[id]) })
        };
        Inventory {
            floors: places(&self.floors),
            rooms: places(&self.areas),
            devices: self.exposed.iter().filter_map(thing).collect(),
        }
    }

    fn room_of(&self, id: &str) -> Option<String> {
        let entry = self.entities.get(id)?;
        let device = named_by(&self.devices, &entry["device_id"]);
        let owners = [entry, device, named_by(&self.devices, &device["parent_device_id"])];
        owners
            .iter()
            .find_map(|own| named_by(&self.areas, &own["area_id"])["name"].as_str())
            .map(Into::into)
    }

    /// Whether it may act on a way in, exposed or not. A script may act on anything, and another
    /// integration's scene or button on anything of that integration's.
    fn reaches(&self, ways_in: &[Entity], id: &str, states: &States, depth: usize) -> bool {
        let platform = |id: &str| self.entities.get(id).and_then(|own| own["platform"].as_str());
        let Some(entity) = states.get(id).and_then(entities::entity) else { return false };
        let is_way_in =
            |id: &String| id.starts_with("lock.") || ways_in.iter().any(|own| own.id == *id);
        match entity.kind {
            _ if !entity.members.is_empty() => {
                depth == 0
                    || entity
                        .members
                        .iter()
                        .any(|own| is_way_in(own) || self.reaches(ways_in, own, states, depth - 1))
            }
            Kind::Scene | Kind::Script => match platform(id)
                .filter(|own| !["script", "template", "input_button"].contains(own))
            {
                Some(integration) => {
                    ways_in.iter().any(|own| platform(&own.id) == Some(integration))
                }
                None => !ways_in.is_empty(),
            },
            _ => false,
        }
    }
}
