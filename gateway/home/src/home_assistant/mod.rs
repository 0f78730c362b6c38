//! Home Assistant: what is exposed to Assist there, kept up to date.

mod entities;
mod registries;
mod services;
mod socket;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use lantern_config::Home;
use lantern_core::house::{Feed, Provider};
use lantern_net::{Net, Url};
use lantern_protocol::house::{Action, Entity, Inventory};
use registries::Registries;
use secrecy::SecretString;
use serde_json::{Value, json};
use socket::{Reply, Socket, lost, refused};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep_until, timeout};

use crate::{ALIVE, Ended};

const EVENTS: [&str; 6] = [
    "state_changed",
    "entity_registry_updated",
    "device_registry_updated",
    "area_registry_updated",
    "floor_registry_updated",
    "core_config_updated",
];
/// Changes to the registries come in bursts.
const GATHERING: Duration = Duration::from_millis(300);
/// No event tells of the exposure of an entity that has no unique ID. Asking also shows that the hub is there.
const RECHECK: Duration = Duration::from_secs(15);
const SUN: &str = "sun.sun";

type States = HashMap<String, Value>;

/// What one look finds.
pub struct Visit {
    pub inventory: Inventory,
    pub zone: Option<String>,
}

#[derive(Clone)]
struct Hub {
    messages: mpsc::UnboundedSender<(Value, Reply)>,
    silent: Arc<Notify>,
    /// Each room's ID, by its name.
    areas: HashMap<String, String>,
}

pub async fn visit(net: &Net, url: &Url, token: &SecretString) -> Result<Visit, String> {
    let look = async {
        let mut socket = Socket::open(net, url, token).await?;
        let (states, registries) =
            (states(&mut socket).await?, Registries::read(&mut socket).await?);
        Ok(Visit {
            inventory: registries.inventory(&states, &Home::default()),
            zone: registries.config["time_zone"].as_str().map(Into::into),
        })
    };
    look.await.map_err(|(Ended::Lost(words) | Ended::Refused(words))| words)
}

async fn states(socket: &mut Socket) -> Result<States, Ended> {
    let all = socket.ask(json!({ "type": "get_states" })).await?;
    // Whatever came before the result is older than it.
    socket.events.clear();
    Ok(registries::by_id(all, "entity_id"))
}

pub async fn follow(net: Net, url: Url, token: Option<SecretString>, feed: Feed) -> Ended {
    let Some(token) = token else { return refused("Lantern has no token for Home Assistant") };
    let Err(ended) = mirror(&net, &url, &token, &feed).await;
    ended
}

async fn mirror(
    net: &Net,
    url: &Url,
    token: &SecretString,
    feed: &Feed,
) -> Result<Infallible, Ended> {
    let mut socket = Socket::open(net, url, token).await?;
    // First, since only an administrator may ask.
    Registries::exposed(&mut socket).await?;
    for event in EVENTS {
        socket.ask(json!({ "type": "subscribe_events", "event_type": event })).await?;
    }
    let mut states = states(&mut socket).await?;
    let home = feed.settings();
    let (messages, mut outbox) = mpsc::unbounded_channel();
    let mut hub = Hub { messages, silent: Arc::default(), areas: HashMap::new() };
    let (mut registries, mut is_stale, mut next_look) =
        (Registries::default(), true, Instant::now());
    loop {
        while let Some(mut event) = socket.events.pop_front() {
            let Some(id) = event["data"]["entity_id"]
                .as_str()
                .filter(|_| event["event_type"] == "state_changed")
                .map(String::from)
            else {
                (is_stale, next_look) = (true, next_look.min(Instant::now() + GATHERING));
                continue;
            };
            let new = event["data"]["new_state"].take();
            if registries.is_changed_by(&id, states.get(&id), &new, &home) {
                (is_stale, next_look) = (true, next_look.min(Instant::now() + GATHERING));
            }
            feed.update(&id, |state| *state = entities::state(&new));
            drop(if new.is_null() { states.remove(&id) } else { states.insert(id, new) });
        }
        feed.set_dark(states.get(SUN).map(|sun| sun["state"] == "below_horizon"));
        tokio::select! {
            received = socket.receive() => received?,
            Some((message, reply)) = outbox.recv() => if !reply.is_closed() {
                socket.send(message, reply).await?;
            },
            () = hub.silent.notified() => return Err(lost("timed out")),
            () = sleep_until(next_look) => {
                if std::mem::take(&mut is_stale) || Registries::exposed(&mut socket).await? != registries.exposed {
                    registries = Registries::read(&mut socket).await?;
                    hub.areas = registries.area_ids();
                    feed.sync(Arc::new(hub.clone()), registries.inventory(&states, &home));
                }
                next_look = Instant::now() + RECHECK;
            }
        }
    }
}

impl Hub {
    async fn ask(&self, message: Value) -> Result<Value, String> {
        let (reply, result) = oneshot::channel();
        self.messages.send((message, reply)).ok();
        result.await.map_err(|_| "the connection to Home Assistant closed")?
    }
}

impl Provider for Hub {
    fn act(&self, entity: &Entity, action: &Action) -> BoxFuture<'static, Result<(), String>> {
        let (hub, call) = (self.clone(), services::call(entity, action, &self.areas));
        Box::pin(async move {
            // A command written to a hub that has stalled would run whenever that woke.
            if timeout(ALIVE, hub.ask(json!({ "type": "ping" }))).await.is_err() {
                hub.silent.notify_one();
                return Err("Home Assistant is not answering".into());
            }
            hub.ask(call).await.map(drop)
        })
    }
}
