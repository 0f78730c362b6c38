//! An MQTT broker, and the devices that announce themselves there in Home Assistant's format.

mod colour;
mod commands;
mod discovery;
mod states;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use discovery::Component;
use futures_util::future::BoxFuture;
use lantern_config::Mqtt;
use lantern_core::house::guard::is_guarded;
use lantern_core::house::{Feed, Provider};
use lantern_net::{Net, Purpose, Sending};
use lantern_protocol::house::{Action, Entity, Inventory, Kind, State, Thing};
use rumqttc::{
    AsyncClient, ConnectReturnCode, ConnectionError, Event, EventLoop, MqttOptions, Packet, QoS,
    SubscribeFilter,
};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::timeout;

use crate::{ALIVE, Ended};

const PACKET_BYTES: usize = 16 << 20;
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const REQUESTS: usize = 1_024;
/// Announcements come in bursts.
const GATHERING: Duration = Duration::from_millis(100);

/// One connection.
struct Broker {
    client: AsyncClient,
    feed: Feed,
    known: Mutex<Known>,
    /// Oldest first.
    barriers: Mutex<VecDeque<oneshot::Sender<()>>>,
    silent: Notify,
}

#[derive(Default)]
struct Known {
    /// By the topic that announced them.
    announced: BTreeMap<String, Vec<Arc<Component>>>,
    by_id: HashMap<String, (Arc<Component>, State)>,
    readers: HashMap<String, Vec<String>>,
    /// The latest on each topic that is subscribed to.
    payloads: HashMap<String, String>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn lost(cause: impl std::fmt::Display) -> Ended {
    Ended::Lost(format!("The MQTT broker is not answering ({}).", cause.to_string().to_lowercase()))
}

pub async fn follow(net: Net, settings: Mqtt, password: Option<SecretString>, feed: Feed) -> Ended {
    let host = settings.url.host_str().unwrap_or_default();
    let id: String = format!("lantern{}", uuid::Uuid::new_v4().simple()).chars().take(23).collect();
    let mut options = MqttOptions::new(id, host, settings.url.port().unwrap_or(1883));
    options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(PACKET_BYTES, PACKET_BYTES);
    if let Some(user) = &settings.user {
        options.set_credentials(user, password.as_ref().map_or("", ExposeSecret::expose_secret));
    }
    net.record(Sending {
        purpose: Purpose::Home,
        to: host,
        is_local: lantern_net::is_loopback(&settings.url),
        bytes: None,
    });
    // A new client each time, so that nothing which was waiting is sent after a reconnect.
    let (client, mut connection) = AsyncClient::new(options, REQUESTS);
    connection.network_options.set_tcp_nodelay(true);
    let broker = Arc::new(Broker {
        client,
        feed,
        known: Mutex::default(),
        barriers: Mutex::default(),
        silent: Notify::new(),
    });
    let prefix =
        settings.discovery_prefix.as_deref().unwrap_or("homeassistant").trim_end_matches('/');
    let (announcing, announced) = mpsc::unbounded_channel();
    let Err(ended) = tokio::select! {
        ended = broker.listen(connection, prefix, announcing) => ended,
        ended = broker.discover(prefix, announced) => ended,
        () = broker.silent.notified() => Err(lost("timed out")),
    };
    locked(&broker.barriers).clear();
    ended
}

impl Broker {
    async fn listen(
        &self,
        mut connection: EventLoop,
        prefix: &str,
        announcing: mpsc::UnboundedSender<()>,
    ) -> Result<Infallible, Ended> {
        loop {
            match connection.poll().await {
                Ok(Event::Incoming(Packet::UnsubAck(_))) => {
                    locked(&self.barriers).pop_front().and_then(|barrier| barrier.send(()).ok());
                }
                Ok(Event::Incoming(Packet::Publish(message))) => {
                    let (mut known, payload) =
                        (locked(&self.known), String::from_utf8_lossy(&message.payload));
                    match discovery::components(prefix, &message.topic, &payload) {
                        Some(components)
                            if known.announced.get(&message.topic) != Some(&components) =>
                        {
                            known.announced.insert(message.topic, components);
                            announcing.send(()).ok();
                        }
                        Some(_) => {}
                        None => known.read(&message.topic, &payload, &self.feed),
                    }
                }
                Ok(_) => {}
                Err(ConnectionError::ConnectionRefused(
                    ConnectReturnCode::BadUserNamePassword | ConnectReturnCode::NotAuthorized,
                )) => {
                    return Err(Ended::Lost("The MQTT broker does not accept the user and password; check user in config.toml, and run: lantern key set mqtt.".into()));
                }
                Err(ConnectionError::Io(error)) => {
                    return Err(lost(lantern_net::Error::from(error)));
                }
                Err(_) => return Err(lost("the connection closed")),
            }
        }
    }

    async fn discover(
        self: &Arc<Self>,
        prefix: &str,
        mut announced: mpsc::UnboundedReceiver<()>,
    ) -> Result<Infallible, Ended> {
        let mut subscribed = HashSet::new();
        self.subscribe(["+/+", "+/+/+"].map(|middle| format!("{prefix}/{middle}/config"))).await?;
        // Devices answer this with their announcements and their states.
        let mut greeting = Some(format!("{prefix}/status"));
        loop {
            while announced.try_recv().is_ok() {}
            let topics = locked(&self.known).rebuild();
            self.subscribe(topics.into_iter().filter(|topic| subscribed.insert(topic.clone())))
                .await?;
            {
                let known = locked(&self.known);
                let thing = |own: &Arc<Component>| {
                    Some(Thing {
                        entity: own.entity.clone(),
                        state: known.by_id.get(&own.entity.id)?.1.clone(),
                    })
                };
                let mut devices: Vec<_> =
                    known.announced.values().flatten().filter_map(thing).collect();
                // Nothing shows what a scene holds.
                let home = self.feed.settings();
                let has_way_in = devices
                    .iter()
                    .any(|own| own.entity.kind != Kind::Script && is_guarded(&own.entity, &home));
                devices.iter_mut().for_each(|own| {
                    own.entity.guarded |= has_way_in && own.entity.kind == Kind::Scene
                });
                self.feed.sync(
                    Arc::new(Handle(self.clone())),
                    Inventory { devices, ..Inventory::default() },
                );
            }
            if let Some(topic) = greeting.take() {
                self.client.publish(topic, QoS::AtMostOnce, false, "online").await.map_err(lost)?;
            }
            announced.recv().await;
            tokio::time::sleep(GATHERING).await;
        }
    }

    /// Ends when what is retained on those topics has come.
    async fn subscribe(&self, topics: impl IntoIterator<Item = String>) -> Result<(), Ended> {
        let filters: Vec<_> =
            topics.into_iter().map(|topic| SubscribeFilter::new(topic, QoS::AtMostOnce)).collect();
        for some in filters.chunks(200) {
            self.client.subscribe_many(some.to_vec()).await.map_err(lost)?;
            self.barrier().await.map_err(lost)?;
        }
        Ok(())
    }

    /// Ends once the broker has dealt with all that was sent before. An unsubscription is the one
    /// request that it always answers, and that changes nothing.
    async fn barrier(&self) -> Result<(), &'static str> {
        let (barrier, passed) = oneshot::channel();
        {
            let mut barriers = locked(&self.barriers);
            self.client
                .try_unsubscribe("lantern/barrier")
                .map_err(|_| "the connection to the MQTT broker closed")?;
            barriers.push_back(barrier);
        }
        passed.await.map_err(|_| "the connection to the MQTT broker closed")
    }
}

impl Known {
    /// Gives every topic that is read.
    fn rebuild(&mut self) -> Vec<String> {
        let (old, mut readers) = (std::mem::take(&mut self.by_id), HashMap::<_, Vec<_>>::new());
        for component in self.announced.values().flatten() {
            let id = &component.entity.id;
            let mut state = old.get(id).map(|own| own.1.clone()).unwrap_or_default();
            for topic in states::topics(component) {
                self.payloads
                    .get(&topic)
                    .into_iter()
                    .for_each(|payload| states::read(component, &topic, payload, &mut state));
                readers.entry(topic).or_default().push(id.clone());
            }
            state.unavailable = !states::is_available(component, &self.payloads);
            self.by_id.insert(id.clone(), (component.clone(), state));
        }
        self.readers = readers;
        self.readers.keys().cloned().collect()
    }

    fn read(&mut self, topic: &str, payload: &str, feed: &Feed) {
        self.payloads.insert(topic.into(), payload.into());
        for id in self.readers.get(topic).into_iter().flatten() {
            if let Some((component, state)) = self.by_id.get_mut(id) {
                states::read(component, topic, payload, state);
                let is_away = !states::is_available(component, &self.payloads);
                // What it says when it is back is not a change that has just happened.
                state.status.take_if(|_| is_away && !state.unavailable);
                state.unavailable = is_away;
                feed.update(id, |own| own.clone_from(state));
            }
        }
    }
}

struct Handle(Arc<Broker>);

impl Provider for Handle {
    fn act(&self, entity: &Entity, action: &Action) -> BoxFuture<'static, Result<(), String>> {
        let (broker, id, action) = (self.0.clone(), entity.id.clone(), action.clone());
        Box::pin(async move {
            let component = locked(&broker.known).by_id.get(&id).ok_or("it has gone")?.0.clone();
            let messages = commands::messages(&component, &action)?;
            // A command written to a broker that has stalled would run whenever that woke.
            let Ok(alive) = timeout(ALIVE, broker.barrier()).await else {
                broker.silent.notify_one();
                return Err("the MQTT broker is not answering".into());
            };
            alive?;
            // Neither retained nor at a higher quality of service, or the broker would keep it for a device that is away.
            for (topic, payload) in messages {
                broker
                    .client
                    .publish(topic, QoS::AtMostOnce, false, payload)
                    .await
                    .map_err(|_| "its topic is not valid")?;
            }
            broker.barrier().await?;
            if let Some((_, state)) =
                locked(&broker.known).by_id.get_mut(&id).filter(|_| states::is_silent(&component))
            {
                state.assume(&action);
                broker.feed.update(&id, |own| own.clone_from(state));
            }
            Ok(())
        })
    }
}
