//! Identity cards, pairing, and a satellite's way to its hub.

use std::io::{IsTerminal, Read, stdin};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use lantern_config::{AtPath, Config};
use lantern_core::Clock;
use lantern_face::terminal::harmless;
use lantern_face::{Client, Method, satellite};
use lantern_gateway::SystemClock;
use lantern_identity::card::{self, Expected};
use lantern_identity::{Membership, signer};
use lantern_protocol::{Card, Claims, Device, Grant, Invitation, Scopes};
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use serde_json::json;

use super::{print, print_rows};
use crate::arguments::{Devices, Identity, Pair, Satellite};

const CARD_BYTES: u64 = 64 << 10;

pub fn identity(config: &Config, action: Option<Identity>, json: bool) -> Result<()> {
    let now = SystemClock::new(config).now().timestamp();
    let attest = |nonce| -> Result<Card> {
        Ok(card::attest(&*signer(&config.paths)?, &config.settings, now, nonce)?)
    };
    match action.unwrap_or(Identity::Show) {
        Identity::Show => {
            attest(None).and_then(|card| print(json, &described(&card.claims), &card))
        }
        Identity::Attest { nonce } => attest(nonce).and_then(|card| print(json, &card.card, &card)),
        Identity::Verify { file, nonce, fingerprint } => {
            let expected =
                Expected { nonce: nonce.as_deref(), fingerprint: fingerprint.as_deref() };
            let claims = card::verify(&read_card(&file)?, now, expected)?;
            let unchecked = [
                nonce
                    .is_none()
                    .then_some("\nWithout --nonce, it may be a copy of an earlier card."),
                fingerprint.is_none().then_some("\nWithout --fingerprint, it may be anyone's."),
            ];
            let unchecked: String = unchecked.into_iter().flatten().collect();
            print(json, &format!("The card is good.\n{}{unchecked}", described(&claims)), &claims)
        }
    }
}

fn read_card(path: &Path) -> Result<String> {
    let file: Box<dyn Read> =
        if path == "-" { Box::new(stdin()) } else { Box::new(std::fs::File::open(path).at(path)?) };
    Ok(std::io::read_to_string(file.take(CARD_BYTES)).at(path)?)
}

/// Another's card may hold any text, so what is proved comes first.
fn described(
    Claims { name, version, fingerprint, public_key, capabilities, .. }: &Claims,
) -> String {
    let [name, capabilities] =
        [format!("{name} {version}"), capabilities.join(", ")].map(|own| own.replace('\n', " "));
    format!(
        "Fingerprint: {fingerprint}\nPublic key: {}\nName: {name}\nCapabilities: {capabilities}",
        public_key.x
    )
}

pub async fn pair(client: &Client, Pair { name, room, scopes }: Pair, json: bool) -> Result<()> {
    let grant = Grant { name, room, scopes: Scopes(scopes.into_iter().collect()) };
    let invitation: Invitation = client.send(Method::POST, &["devices", "codes"], &grant).await?;
    let Invitation { code, expires_in_seconds, addresses, link, .. } = &invitation;
    // Light on dark, as most terminals are.
    let picture =
        QrCode::new(link)?.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    let how = match addresses.first() {
        Some(address) => format!("On the other machine: lantern talk --hub --code {code}\nIf it does not find this one, put {address} after --hub."),
        None => "The local network is off, so only a program on this machine can use it. To turn it on, set lan = true under [network] in config.toml.".into(),
    };
    let guest = if grant.scopes.are_a_guests() {
        ", as a guest who is told nothing of you; --scopes gives more"
    } else {
        ""
    };
    let text = format!(
        "{picture}\n\n    {code}\n\nIt works once, for {} minutes, and gives: {}{guest}.\n{how}",
        expires_in_seconds / 60,
        grant.scopes
    );
    print(json, &text, &invitation)
}

pub async fn devices(client: &Client, action: Option<Devices>, json: bool) -> Result<()> {
    if let Some(Devices::Revoke { id }) = action {
        client.send::<()>(Method::DELETE, &["devices", &id], &()).await?;
        return print(json, "Revoked.", json!({ "revoked": id }));
    }
    let devices: Vec<Device> = client.get(&["devices"], &[]).await?;
    print_rows(json, &devices, "No device is paired; `lantern pair` shows a code.", |device| {
        let room = device.room.as_ref().map(|room| format!(", in {room}")).unwrap_or_default();
        format!("{}  {:.10}  {}{room}: {}", device.id, device.paired_at, device.name, device.scopes)
    })
}

/// None unless `--hub` is given. It pairs first if it has to.
pub async fn hub(
    config: &Config,
    Satellite { hub, mut code }: Satellite,
) -> Result<Option<Client>> {
    let (Some(address), paths) = (hub, &config.paths) else { return Ok(None) };
    let unpaired =
        "This device is not paired; run `lantern pair` on the hub, and give its code with --code.";
    if code.is_none() && Membership::load(paths)?.is_none() {
        ensure!(stdin().is_terminal(), unpaired);
        eprint!("Run `lantern pair` on the hub, and type its code: ");
        code = Some(
            stdin()
                .lines()
                .next()
                .context(unpaired)??
                .parse()
                .map_err(|cause| anyhow!("That is not a code: {cause}."))?,
        );
    }
    if let Some(code) = code {
        let device = satellite::pair(paths, address.clone(), code).await?;
        eprintln!("Paired as “{}”, with: {}.", harmless(&device.name), device.scopes);
    }
    Ok(Some(satellite::find(paths, &Membership::load(paths)?.context(unpaired)?, address).await?))
}
