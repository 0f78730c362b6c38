//! All the providers' devices and places as one, indexed by name. Only their states change.

use std::collections::HashMap;

use lantern_config::Home;
use lantern_config::house::WORDS;
use lantern_protocol::house::{Connection, Entity, Inventory, Kind, Listing, Place, State};

use super::names::{Vocabulary, is_common, key, singulars, words};
use super::{States, guard};
use crate::locked;
use crate::text::{one_line, visible};

const NAME_CHARS: usize = 80;

#[derive(Default)]
pub struct Plan {
    pub entities: Vec<Entity>,
    pub rooms: Vec<Place>,
    pub floors: Vec<Place>,
    pub providers: Vec<Connection>,
    /// Where this machine is.
    pub room: Option<String>,
    pub is_connected: bool,
    pub(super) is_settled: bool,
    /// It is only a description, so any player may be playing.
    pub(super) is_described: bool,
    pub(super) vocabulary: Vocabulary,
    /// What Whisper is unlikely to spell right unprompted.
    pub(crate) rare_words: Vec<String>,
    /// For each entity, its provider, and the words of each name in the singular.
    details: Vec<(usize, Vec<Vec<String>>)>,
    by_id: HashMap<String, usize>,
    by_name: Index,
    by_singular_name: Index,
    by_word: Index,
    spots: HashMap<String, Spot>,
    states: States,
}

type Index = HashMap<String, Vec<usize>>;

/// A room or a floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub name: String,
    pub is_floor: bool,
    pub rooms: Vec<String>,
    pub words: Vec<String>,
}

impl Spot {
    pub fn holds(&self, entity: &Entity) -> bool {
        entity.room.as_ref().is_some_and(|room| self.rooms.contains(room))
    }
}

/// Whoever can name a device must not be able to hide text in the name.
fn clean(name: &str) -> String {
    one_line(&visible(name).replace(char::is_control, " "), NAME_CHARS)
}

impl Plan {
    pub(super) fn new<'a>(
        inventories: impl Iterator<Item = &'a Inventory> + Clone,
        settings: &Home,
        states: States,
    ) -> Self {
        let mut plan = Self { states, room: settings.room.clone(), ..Self::default() };
        WORDS
            .sorts
            .iter()
            .flat_map(|sort| &sort.words)
            .flat_map(|own| words(own))
            .for_each(|word| plan.vocabulary.add(&word));
        for room in inventories.clone().flat_map(|own| &own.rooms) {
            plan.add_place(room, false);
        }
        for floor in inventories.clone().flat_map(|own| &own.floors) {
            plan.add_place(floor, true);
        }
        for (source, inventory) in inventories.enumerate() {
            inventory
                .devices
                .iter()
                .for_each(|thing| plan.add_entity(source, &thing.entity, settings));
        }
        plan
    }

    /// Another process's house, to read sentences against.
    pub fn of(Listing { providers, room, inventory, .. }: Listing) -> Self {
        let states = inventory
            .devices
            .iter()
            .map(|own| (own.entity.id.clone(), own.state.clone()))
            .collect();
        let plan = Self::new(
            [&inventory].into_iter(),
            &Home { room, ..Home::default() },
            States::new(std::sync::Mutex::new(states)),
        );
        Self { is_connected: !providers.is_empty(), providers, ..plan }
    }

    /// Gives its name as the house spells it.
    fn add_place(&mut self, place: &Place, is_floor: bool) -> String {
        let name = clean(&place.name);
        if let Some(known) = self.spot(&name).filter(|known| known.is_floor == is_floor) {
            return known.name.clone();
        }
        let on_it = self.rooms.iter().filter(|room| room.floor.as_ref() == Some(&place.name));
        let rooms = if is_floor {
            on_it.map(|room| room.name.clone()).collect()
        } else {
            vec![name.clone()]
        };
        let spot = Spot { name: name.clone(), is_floor, rooms, words: singulars(&words(&name)) };
        for own in [&name].into_iter().chain(&place.aliases) {
            let words = self.learn(own, true);
            self.spots.entry(key(&singulars(&words))).or_insert_with(|| spot.clone());
        }
        let places = if is_floor { &mut self.floors } else { &mut self.rooms };
        if places.iter().all(|own| own.name != name) {
            places.push(Place { name: name.clone(), ..place.clone() });
        }
        name
    }

    fn add_entity(&mut self, source: usize, entity: &Entity, settings: &Home) {
        if self.by_id.contains_key(&entity.id) {
            return;
        }
        let room = entity
            .room
            .clone()
            .map(|name| self.add_place(&Place { name, ..Place::default() }, false));
        let entity = Entity {
            name: clean(&entity.name),
            room,
            guarded: guard::is_guarded(entity, settings),
            ..entity.clone()
        };
        let (number, mut names) = (self.entities.len(), Vec::new());
        let list = |index: &mut Index, key: String| {
            let all = index.entry(key).or_default();
            all.extend(Some(number).filter(|_| all.last() != Some(&number)));
        };
        for name in [&entity.name].into_iter().chain(&entity.aliases) {
            let words = self.learn(
                name,
                !matches!(entity.kind, Kind::Person | Kind::Sensor | Kind::BinarySensor),
            );
            list(&mut self.by_name, key(&words));
            let words = singulars(&words);
            list(&mut self.by_singular_name, key(&words));
            words.iter().for_each(|word| list(&mut self.by_word, word.clone()));
            names.push(words);
        }
        self.by_id.insert(entity.id.clone(), number);
        self.details.push((source, names));
        self.entities.push(entity);
    }

    fn learn(&mut self, name: &str, is_for_whisper: bool) -> Vec<String> {
        let is_rare = |word: &&str| {
            word.len() > 3
                && word.chars().all(char::is_alphabetic)
                && words(word).iter().any(|own| !is_common(own) && !self.vocabulary.knows(own))
        };
        let rare: Vec<_> = name
            .split_whitespace()
            .filter(|_| is_for_whisper)
            .filter(is_rare)
            .map(String::from)
            .collect();
        self.rare_words.extend(rare);
        let words = words(name);
        singulars(&words).iter().for_each(|word| self.vocabulary.add(word));
        words
    }

    pub fn entity(&self, id: &str) -> Option<&Entity> {
        self.by_id.get(id).map(|&number| &self.entities[number])
    }

    pub fn state(&self, entity: &Entity) -> State {
        locked(&self.states).get(&entity.id).cloned().unwrap_or_default()
    }

    pub(crate) fn has_player(&self, status: &str) -> bool {
        self.is_described
            || self
                .entities
                .iter()
                .any(|own| own.kind == Kind::MediaPlayer && self.state(own).is(status))
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        !self.called(&words(name)).is_empty()
    }

    pub fn spot(&self, name: &str) -> Option<&Spot> {
        self.spot_of(&words(name))
    }

    pub(super) fn spot_of(&self, words: &[String]) -> Option<&Spot> {
        self.spots.get(&key(&singulars(words))).filter(|_| !words.is_empty())
    }

    pub(super) fn source_of(&self, entity: &Entity) -> Option<usize> {
        self.by_id.get(&entity.id).map(|&number| self.details[number].0)
    }

    pub(super) fn called(&self, words: &[String]) -> Vec<usize> {
        self.by_name.get(&key(words)).filter(|_| !words.is_empty()).cloned().unwrap_or_default()
    }

    /// The same, give or take a plural.
    pub(super) fn nearly_called(&self, words: &[String]) -> Vec<usize> {
        self.by_singular_name
            .get(&key(&singulars(words)))
            .filter(|_| !words.is_empty())
            .cloned()
            .unwrap_or_default()
    }

    /// Those with all these words in one name.
    pub(super) fn partly_called(&self, words: &[String]) -> Vec<usize> {
        let words = singulars(words);
        let rarest = words
            .iter()
            .map(|word| self.by_word.get(word).map_or(&[][..], Vec::as_slice))
            .min_by_key(|all| all.len());
        rarest
            .unwrap_or_default()
            .iter()
            .copied()
            .filter(|&number| self.has_words(number, &words))
            .collect()
    }

    /// They are in the singular.
    pub(super) fn has_words(&self, number: usize, words: &[String]) -> bool {
        self.details[number].1.iter().any(|name| words.iter().all(|word| name.contains(word)))
    }

    pub(super) fn ends_in(&self, number: usize, words: &[String]) -> bool {
        self.details[number].1.iter().any(|name| name.ends_with(words))
    }

    pub(super) fn number_of(&self, entity: &Entity) -> usize {
        self.by_id[&entity.id]
    }
}
