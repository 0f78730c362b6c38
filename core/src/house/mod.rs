//! The home: what the providers have, as it is now, and commands and questions about it.

mod acting;
mod command;
mod described;
mod fixing;
pub mod guard;
mod names;
mod pin;
mod plan;
mod questions;
mod scenes;
mod target;
mod watch;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub use command::{Command, Verb};
pub use described::described;
use futures_util::future::BoxFuture;
use jiff::Timestamp;
use lantern_config::Home;
use lantern_protocol::house::{
    Action, Change, Connection, Entity, Inventory, Listing, State, Thing,
};
pub(crate) use names::words;
pub use plan::Plan;
pub use questions::describe;
pub(crate) use questions::{Question, condition};
pub(crate) use scenes::Scenes;
pub(crate) use target::{Fit, Miss, Target};
use tokio::sync::{broadcast, watch as signal};
pub use watch::Watch;

use crate::locked;
use crate::wording::say;

/// Changes that a slow reader may fall behind by.
const BACKLOG: usize = 4_096;

/// One connection to whatever has the devices. It is dropped with that connection, so that no
/// command can outlast it.
pub trait Provider: Send + Sync {
    /// Ends once the command is accepted, or with a few words on why not.
    fn act(&self, entity: &Entity, action: &Action) -> BoxFuture<'static, Result<(), String>>;
}

type States = Arc<Mutex<HashMap<String, State>>>;

#[derive(Clone)]
pub struct House {
    book: Arc<Mutex<Book>>,
    plan: signal::Sender<Arc<Plan>>,
    states: States,
    changes: broadcast::Sender<Change>,
}

#[derive(Default)]
struct Book {
    settings: Home,
    /// Goes up when the settings change, which ends the old feeds' say.
    epoch: u64,
    sources: Vec<Source>,
    scenes: Scenes,
    is_dark: Option<bool>,
    echoes: watch::Echoes,
    asked_for_pin: Option<Timestamp>,
}

struct Source {
    name: String,
    /// Or why there is none. None until the first try has ended.
    provider: Option<Result<Arc<dyn Provider>, String>>,
    inventory: Inventory,
}

/// A provider's way to say what it has.
#[derive(Clone)]
pub struct Feed {
    house: House,
    epoch: u64,
    source: usize,
}

impl House {
    pub(crate) fn new(settings: &Home, scenes: Scenes) -> Self {
        let house = Self {
            book: Arc::new(Mutex::new(Book {
                settings: settings.clone(),
                scenes,
                ..Book::default()
            })),
            plan: signal::Sender::default(),
            states: States::default(),
            changes: broadcast::Sender::new(BACKLOG),
        };
        house.revise(|_| {});
        house
    }

    /// Begins again with these providers, and gives each its feed.
    pub fn connect(&self, settings: &Home, providers: &[&str]) -> Vec<Feed> {
        let source = |name: &&str| Source {
            name: name.to_string(),
            provider: None,
            inventory: Inventory::default(),
        };
        let epoch = self.revise(|book| {
            locked(&self.states).clear();
            (book.settings, book.sources, book.is_dark) =
                (settings.clone(), providers.iter().map(source).collect(), None);
            book.epoch += 1;
            book.epoch
        });
        (0..providers.len()).map(|source| Feed { house: self.clone(), epoch, source }).collect()
    }

    /// Until each provider has connected, or has failed to.
    pub async fn settled(&self) {
        self.plan.subscribe().wait_for(|plan| plan.is_settled).await.ok();
    }

    pub fn plan(&self) -> Arc<Plan> {
        self.plan.borrow().clone()
    }

    pub fn changes(&self) -> broadcast::Receiver<Change> {
        self.changes.subscribe()
    }

    pub fn settings(&self) -> Home {
        locked(&self.book).settings.clone()
    }

    pub(crate) fn listing(&self) -> Listing {
        let plan = self.plan();
        let thing = |entity: &Entity| Thing { entity: entity.clone(), state: plan.state(entity) };
        let inventory = Inventory {
            floors: plan.floors.clone(),
            rooms: plan.rooms.clone(),
            devices: plan.entities.iter().map(thing).collect(),
        };
        Listing {
            providers: plan.providers.clone(),
            room: plan.room.clone(),
            has_pin: false,
            inventory,
        }
    }

    /// The error says why the device cannot be reached.
    fn provider_of(&self, entity: &Entity) -> Result<Arc<dyn Provider>, Option<String>> {
        let (book, plan) = (locked(&self.book), self.plan());
        let source = plan.source_of(entity).and_then(|source| book.sources.get(source));
        source.and_then(|source| source.provider.clone()).ok_or(None)?.map_err(Some)
    }

    fn revise<T>(&self, change: impl FnOnce(&mut Book) -> T) -> T {
        let mut book = locked(&self.book);
        let result = change(&mut book);
        let connection = |source: &Source| Connection {
            name: source.name.clone(),
            trouble: source
                .provider
                .clone()
                .map_or_else(|| Some(say!(still_connecting, name = source.name)), Result::err),
        };
        let scenes = book.scenes.inventory();
        let inventories = book.sources.iter().map(|source| &source.inventory).chain([&scenes]);
        let mut plan = Plan::new(inventories, &book.settings, self.states.clone());
        plan.providers = book.sources.iter().map(connection).collect();
        plan.is_settled = book.sources.iter().all(|source| source.provider.is_some());
        plan.is_connected = book.settings.is_connected() || !book.sources.is_empty();
        self.plan.send_replace(Arc::new(plan));
        self.changes.send(Change::Resync).ok();
        result
    }
}

impl Feed {
    /// All that the provider has. No automation fires for what this changes.
    pub fn sync(&self, provider: Arc<dyn Provider>, mut inventory: Inventory) {
        inventory.devices.truncate(lantern_protocol::limits::ENTITIES);
        self.revise(|source, states| {
            for gone in &source.inventory.devices {
                states.remove(&gone.entity.id);
            }
            states.extend(
                inventory.devices.iter().map(|own| (own.entity.id.clone(), own.state.clone())),
            );
            (source.provider, source.inventory) = (Some(Ok(provider)), inventory);
        });
    }

    /// Its devices keep their names, so that a command for one is told this.
    pub fn lose(&self, trouble: String) {
        let known =
            self.house.plan().providers.get(self.source).and_then(|own| own.trouble.clone());
        if known.as_ref() != Some(&trouble) {
            self.revise(|source, states| {
                // Whoever began connecting tells of the first try.
                if source.provider.is_some() {
                    tracing::warn!("{trouble}");
                }
                let lost = State { unavailable: true, ..State::default() };
                states.extend(
                    source
                        .inventory
                        .devices
                        .iter()
                        .map(|own| (own.entity.id.clone(), lost.clone())),
                );
                source.provider = Some(Err(trouble));
            });
        }
    }

    pub fn update(&self, id: &str, change: impl FnOnce(&mut State)) {
        let plan = self.house.plan();
        let mut states = locked(&self.house.states);
        let Some((entity, state)) = plan.entity(id).zip(states.get_mut(id)) else { return };
        let old = state.clone();
        change(state);
        if old != *state {
            let change = Change::State {
                id: id.into(),
                name: entity.name.clone(),
                old: old.into(),
                new: state.clone().into(),
            };
            self.house.changes.send(change).ok();
        }
    }

    pub fn settings(&self) -> Home {
        self.house.settings()
    }

    pub fn set_dark(&self, is_dark: Option<bool>) {
        locked(&self.house.book).is_dark = is_dark;
    }

    fn revise(&self, change: impl FnOnce(&mut Source, &mut HashMap<String, State>)) {
        self.house.revise(|book| {
            if book.epoch == self.epoch {
                change(&mut book.sources[self.source], &mut locked(&self.house.states));
            }
        });
    }
}
