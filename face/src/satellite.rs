//! A machine with no models of its own: how it pairs with a hub, and finds it again.

use std::pin::pin;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use lantern_config::{Network, Paths};
use lantern_identity::{Membership, PairingCode};
use lantern_net::{Method, Url, discovery};
use lantern_protocol::{Device, PairRequest, Paired};
use serde::de::IgnoredAny;
use tokio::time::timeout;

use crate::{Client, Error, lost};

const PATIENCE: Duration = Duration::from_secs(4);
/// Each address that is tried gives an impostor one chance in a million to fit a code.
const TRIES: usize = 8;

/// `HOST`, `HOST:PORT` or an https address.
pub fn address(text: &str) -> Result<Url, &'static str> {
    let bare = text.trim().trim_start_matches("https://").trim_end_matches('/');
    // With a scheme that has no port of its own, 443 is kept too.
    let url = Url::parse(&format!("hub://{bare}")).ok().filter(|url| url.path().is_empty());
    let url = url.and_then(|url| {
        Url::parse(&format!("https://{}:{}", url.host()?, url.port().unwrap_or(Network::PORT))).ok()
    });
    url.ok_or("a hub is reached only over TLS; give HOST, HOST:PORT or its https address")
}

pub async fn pair(paths: &Paths, at: Option<Url>, code: PairingCode) -> Result<Device, Error> {
    let request = PairRequest { code: code.to_string(), name: None };
    let attempt = async |address: Url| {
        let code = code.clone();
        let client = Client::of_hub(address.clone(), "".into(), move |key| code.fits(key));
        let Paired { device, token, fingerprint } =
            match client.send(Method::POST, &["pair"], &request).await {
                Err(Error::WrongHub(place)) => Err(Error::WrongCode(place)),
                paired => paired,
            }?;
        Membership { address, fingerprint, token: token.into() }.save(paths)?;
        Ok(device)
    };
    // To pick among the announced keys by the code would give an impostor a chance with each.
    let searches = at.is_none();
    first_that_works(at, searches.then_some(|_: &str| true), attempt).await
}

/// At the address that is given, or else where it last was, or else wherever mDNS finds it.
pub async fn find(paths: &Paths, hub: &Membership, at: Option<Url>) -> Result<Client, Error> {
    let attempt = async |address: Url| {
        let pinned = hub.fingerprint.clone();
        let client = Client::of_hub(address.clone(), hub.token.clone(), move |key| key == pinned);
        client.get::<IgnoredAny>(&["presence"], &[]).await?;
        if address != hub.address {
            Membership { address, ..hub.clone() }.save(paths)?;
        }
        Ok(client)
    };
    let search = at.is_none().then_some(|key: &str| key == hub.fingerprint);
    first_that_works(at.or(Some(hub.address.clone())), search, attempt).await
}

async fn first_that_works<T>(
    known: Option<Url>,
    search: Option<impl Fn(&str) -> bool>,
    attempt: impl AsyncFn(Url) -> Result<T, Error>,
) -> Result<T, Error> {
    let announced = stream::iter(search)
        .flat_map(|is_wanted| stream::iter(discovery::search(is_wanted)).flatten());
    let (mut addresses, mut failure) =
        (pin!(stream::iter(known).chain(announced).take(TRIES)), None);
    while let Some(address) = addresses.next().await {
        match timeout(PATIENCE, attempt(address))
            .await
            .unwrap_or_else(|_| Err(lost("it did not answer")))
        {
            Err(Error::Connection(cause)) => failure.get_or_insert(Error::NoHub(cause)),
            Err(wrong @ (Error::WrongHub(_) | Error::WrongCode(_))) => failure.insert(wrong),
            settled => return settled,
        };
    }
    Err(failure.unwrap_or_else(|| Error::NoHub("none that fits answered mDNS".into())))
}

#[test]
fn an_address_is_always_tls() {
    let read = |text| address(text).ok().map(String::from);
    assert_eq!(read("10.0.0.2").unwrap(), "https://10.0.0.2:4521/");
    assert_eq!(read("https://hub.local:443/").unwrap(), "https://hub.local/");
    assert_eq!([read("http://10.0.0.2:4519"), read("")], [None, None]);
}
