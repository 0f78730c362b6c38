//! Connecting the home, listing it, and telling it what to do.

use std::io::{IsTerminal, stdin};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use lantern_config::Config;
use lantern_core::Clock;
use lantern_core::house::{Plan, describe};
use lantern_core::text::count;
use lantern_face::terminal::harmless;
use lantern_face::{Client, Method, Url, typed};
use lantern_gateway::{Services, SystemClock, find_running};
use lantern_identity::keys;
use lantern_protocol::ChatRequest;
use lantern_protocol::house::{Listing, Thing};
use secrecy::ExposeSecret;
use serde_json::{Map, json};

use super::keys::secret;
use super::{keyboard, print};
use crate::arguments::{Connect, Home};
use crate::connection::Connection;

const USUAL_ADDRESS: &str = "http://homeassistant.local:8123";

pub async fn run(config: &Config, action: Option<Home>, json: bool) -> Result<()> {
    let connection = || Connection::brief(config, false);
    match action.unwrap_or(Home::List) {
        Home::Connect(asked) => connect(config, asked, json).await,
        Home::List => list(connection().await?.client.get(&["home"], &[]).await?, json),
        Home::Do { text } => {
            let request = ChatRequest {
                message: text.join(" "),
                home: true,
                thread: Some("home".into()),
                ..ChatRequest::default()
            };
            let connection = connection().await?;
            let answer = typed::turn(&connection.client, &mut keyboard(), &request, !json).await;
            connection.finish().await;
            if json { print(true, "", answer?) } else { Ok(answer.map(drop)?) }
        }
        Home::Pin { remove } => {
            let pin = (!remove).then(|| secret("Type a PIN of 4 to 12 digits")).transpose()?;
            let (method, body) = pin.map_or((Method::DELETE, json!({})), |pin| {
                (Method::PUT, json!({ "pin": pin.expose_secret() }))
            });
            connection().await?.client.send::<()>(method, &["home", "pin"], &body).await?;
            print(
                json,
                if remove { "The PIN is removed." } else { "The PIN is set." },
                json!({ "has_pin": !remove }),
            )
        }
    }
}

/// The connected house, to read sentences against.
pub async fn plan(config: &Config, client: &Client) -> Result<Arc<Plan>> {
    let is_connected = config.settings.home.is_connected();
    Ok(Arc::new(if is_connected {
        Plan::of(client.get(&["home"], &[]).await?)
    } else {
        Plan::default()
    }))
}

fn list(mut listing: Listing, json: bool) -> Result<()> {
    let devices = &mut listing.inventory.devices;
    devices.sort_by_cached_key(|own| {
        (own.entity.room.is_none(), own.entity.room.clone(), own.entity.name.clone())
    });
    let line = |Thing { entity, state }: &Thing| {
        let state = (state.status.is_some() || state.unavailable)
            .then(|| format!(": {}", describe(entity, state)));
        format!(
            "\n  {}{}{}",
            entity.name,
            state.unwrap_or_default(),
            if entity.guarded { "  (guarded)" } else { "" }
        )
    };
    let room = |all: &[Thing]| {
        all[0].entity.room.clone().unwrap_or("In no room".into())
            + &all.iter().map(line).collect::<String>()
    };
    let rooms = devices
        .chunk_by(|a, b| a.entity.room == b.entity.room)
        .map(room)
        .reduce(|all, room| all + "\n" + &room);
    let nothing = match listing.providers.is_empty() {
        true => "No home is connected; run `lantern home connect`.",
        false => "There are no devices; expose some to Assist in Home Assistant.",
    };
    let troubles: Vec<_> = listing.providers.iter().filter_map(|own| own.trouble.clone()).collect();
    if json || rooms.is_some() || troubles.is_empty() {
        print(json, rooms.as_deref().unwrap_or(nothing), &listing)?;
    }
    ensure!(troubles.is_empty(), "{}", troubles.join(" "));
    Ok(())
}

/// Outside a terminal, and for an empty line, the answer is `usual`.
fn ask(question: &str, usual: Option<&str>) -> Result<Option<String>> {
    let mut line = String::new();
    if stdin().is_terminal() {
        eprint!(
            "{}{} ",
            harmless(question),
            usual.map(|own| format!(" [{}]", harmless(own))).unwrap_or_default()
        );
        ensure!(stdin().read_line(&mut line)? > 0, "Nothing was changed.");
    }
    Ok(Some(line.trim()).filter(|line| !line.is_empty()).or(usual).map(String::from))
}

/// As people paste it: with no scheme, or from a page of its dashboard.
fn address(text: &str) -> Result<Url> {
    let (text, has_scheme) = (text.trim(), text.contains("://"));
    let url = Url::parse(&if has_scheme { text.into() } else { format!("http://{text}") }).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url: Url = url
        .with_context(|| format!("That is not an address such as {USUAL_ADDRESS}."))?
        .origin()
        .ascii_serialization()
        .parse()?;
    if !has_scheme && !text.contains(':') {
        url.set_port(Some(8123)).ok();
    }
    Ok(url)
}

async fn connect(config: &Config, Connect { url, room, zone }: Connect, json: bool) -> Result<()> {
    let home = &config.settings.home;
    let url = match url {
        None if stdin().is_terminal() => ask(
            "Where is Home Assistant?",
            Some(home.home_assistant.as_ref().map_or(USUAL_ADDRESS, Url::as_str)),
        )?,
        url => url,
    };
    let url = address(&url.context("Give Home Assistant's address: lantern home connect URL.")?)?;
    if stdin().is_terminal() && config.environment.get(keys::HOME_ASSISTANT).is_none() {
        eprintln!(
            "As an administrator, open {url}profile/security and create a long-lived access token."
        );
    }
    let token = config
        .environment
        .secret(keys::HOME_ASSISTANT)?
        .map_or_else(|| secret("Paste the token"), Ok)?;
    ensure!(
        !token.expose_secret().is_empty(),
        "No token was given; paste it, or set {}.",
        keys::HOME_ASSISTANT
    );
    let visit = Services::visit_home(config, &url, &token).await.map_err(|cause| anyhow!(cause))?;
    let (devices, plan) = (
        visit.inventory.devices.len(),
        Plan::of(Listing { inventory: visit.inventory, ..Listing::default() }),
    );
    let rooms = plan.rooms.iter().map(|own| own.name.as_str()).collect::<Vec<_>>().join(", ");

    let room = match room {
        None if !rooms.is_empty() => {
            ask(&format!("The rooms are {rooms}. Which is this machine in?"), home.room.as_deref())?
        }
        room => room,
    };
    let spelled = |room: String| {
        plan.spot(&room)
            .map(|spot| spot.name.clone())
            .ok_or_else(|| anyhow!("Home Assistant has no room called “{room}”; it has: {rooms}."))
    };
    let room = room.map(spelled).transpose()?;
    let own_zone = SystemClock::new(config).now().time_zone().iana_name().map(String::from);
    let zone = match zone {
        None if stdin().is_terminal() => {
            ask("Which time zone are you in?", visit.zone.as_deref().or(own_zone.as_deref()))?
        }
        zone => zone,
    };
    let zone = zone.filter(|zone| Some(zone) != own_zone.as_ref());
    let changes = [
        ("home.home_assistant", Some(url.to_string())),
        ("home.room", room.clone()),
        ("zone", zone.clone()),
    ];
    let changes: Map<_, _> = changes
        .into_iter()
        .filter_map(|(name, value)| Some((name.into(), value?.into())))
        .collect();
    config.change(&changes, |_| {
        keys::set(config, keys::HOME_ASSISTANT, &token, false)
            .map(drop)
            .map_err(|error| error.to_string())
    })?;

    let mut text = format!("Connected, with {} exposed to Assist.", count(devices, "device"));
    text += &room.as_ref().map_or(" No room is set, so name one in each command.".into(), |room| {
        format!(" “In here” is {room}.")
    });
    let zone_now = zone.clone().or(own_zone).unwrap_or_default();
    text += &format!(" The time zone is {zone_now}");
    text += &visit.zone.filter(|own| *own != zone_now).map_or(".".into(), |own| {
        format!(", but Home Assistant's is {own}; --zone changes Lantern's.")
    });
    if find_running(&config.paths).await?.is_some() {
        let listing: Listing = Connection::running(config)
            .await?
            .client
            .send(Method::POST, &["home", "reconnect"], &json!({}))
            .await?;
        if let Some(trouble) = listing.providers.first().and_then(|own| own.trouble.as_ref()) {
            bail!("The settings are saved, but the running Lantern says: {trouble}");
        }
        text += if zone.is_some() { " Restart Lantern for the new zone." } else { "" };
    }
    print(json, &text, json!({ "devices": devices, "room": room, "zone": zone_now }))
}
