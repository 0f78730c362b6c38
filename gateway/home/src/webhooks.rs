//! Devices that the settings declare, each action of which is one request.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use lantern_config::{HookMethod, Webhook};
use lantern_core::house::{Feed, Provider, guard};
use lantern_net::{Method, Net, Purpose, RequestBuilder};
use lantern_protocol::house::{Ability, Action, Entity, Inventory, State, Thing};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

struct Webhooks {
    net: Net,
    feed: Feed,
    by_id: HashMap<String, Webhook>,
}

fn id_of(hook: &Webhook) -> String {
    format!(
        "webhook:{}",
        hook.room
            .iter()
            .chain([&hook.name])
            .map(|own| own.to_lowercase())
            .collect::<Vec<_>>()
            .join("/")
    )
}

fn abilities(hook: &Webhook) -> BTreeSet<Ability> {
    let mut can = hook.actions.keys().copied().collect();
    guard::drop_pulses(&mut can, |action| hook.actions.get(&action.ability()));
    can
}

pub fn declare(net: Net, hooks: &[Webhook], feed: Feed) {
    let thing = |hook: &Webhook| Thing {
        entity: Entity {
            id: id_of(hook),
            name: hook.name.clone(),
            aliases: hook.aliases.clone(),
            kind: hook.kind,
            class: hook.class.clone(),
            room: hook.room.clone(),
            can: abilities(hook),
            ..Entity::default()
        },
        state: State::default(),
    };
    // Of two with one name, the house keeps the first.
    let by_id = hooks.iter().rev().map(|hook| (id_of(hook), hook.clone())).collect();
    let inventory =
        Inventory { devices: hooks.iter().map(thing).collect(), ..Inventory::default() };
    feed.sync(Arc::new(Webhooks { net, feed: feed.clone(), by_id }), inventory);
}

impl Provider for Webhooks {
    fn act(&self, entity: &Entity, action: &Action) -> BoxFuture<'static, Result<(), String>> {
        let (net, feed, id, action) =
            (self.net.clone(), self.feed.clone(), entity.id.clone(), action.clone());
        let device = self.by_id.get(&id).cloned();
        Box::pin(async move {
            let (hook, headers) = device
                .and_then(|mut own| Some((own.actions.remove(&action.ability())?, own.headers)))
                .ok_or("it has no such action")?;
            let value = match (&action, action.value()) {
                (Action::Colour([red, green, blue]), _) => {
                    format!("{red:02x}{green:02x}{blue:02x}")
                }
                (Action::Clean(rooms), _) => rooms.join(","),
                (_, Value::String(text)) => text,
                (_, number) => number.as_f64().map(|own| own.to_string()).unwrap_or_default(),
            };
            let encoded = utf8_percent_encode(&value, NON_ALPHANUMERIC).to_string();
            let is_json =
                hook.body.trim_start().starts_with(['{', '[']) && !hook.body.starts_with("{value}");
            let quoted = json!(value).to_string();
            let body = hook.body.replace(
                "{value}",
                if is_json {
                    quoted.get(1..quoted.len() - 1).unwrap_or_default()
                } else {
                    &encoded
                },
            );
            let url = hook
                .url
                .replace("{value}", &encoded)
                .parse()
                .map_err(|_| "its address is not valid")?;
            let method = match hook.method {
                HookMethod::Get => Method::GET,
                HookMethod::Post => Method::POST,
                HookMethod::Put => Method::PUT,
            };
            let is_typed = headers.keys().any(|name| name.eq_ignore_ascii_case("content-type"));
            let fill = |request: RequestBuilder| {
                let request = if is_json && !is_typed {
                    request.header("content-type", "application/json")
                } else {
                    request
                };
                headers
                    .iter()
                    .fold(request, |request, (name, value)| request.header(name, value))
                    .body(body)
            };
            let status = net
                .send(Purpose::Home, method, url, fill)
                .await
                .map_err(|error| error.to_string().to_lowercase())?
                .status();
            if !status.is_success() {
                return Err(format!("its webhook answered {status}"));
            }
            feed.update(&id, |state| state.assume(&action));
            Ok(())
        })
    }
}
