//! Announces a hub on the local network with mDNS, and finds those that are announced.

use std::net::IpAddr;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use mdns_sd::{IfKind, ServiceDaemon, ServiceEvent, ServiceInfo};

use crate::public::is_public;
use crate::{Error, Url};

const SERVICE: &str = "_lantern._tcp.local.";
const SEARCH: Duration = Duration::from_secs(5);

/// It answers until it is dropped.
pub struct Daemon(ServiceDaemon);

impl Daemon {
    fn start() -> Result<Self, mdns_sd::Error> {
        let daemon = ServiceDaemon::new()?;
        daemon.disable_interface(vec![IfKind::IPv6, IfKind::LoopbackV4])?;
        Ok(Self(daemon))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.shutdown().ok();
    }
}

impl From<mdns_sd::Error> for Error {
    fn from(error: mdns_sd::Error) -> Self {
        Self::root_of(&error)
    }
}

/// A name that no other hub has.
pub fn host_name(fingerprint: &str) -> String {
    let short: String = fingerprint.chars().filter(char::is_ascii_alphanumeric).take(8).collect();
    format!("lantern-{}.local", short.to_lowercase())
}

/// This machine's addresses on local networks.
pub fn own_addresses() -> Vec<IpAddr> {
    let addresses = if_addrs::get_if_addrs().unwrap_or_default().into_iter().map(|own| own.ip());
    addresses.filter(|own| own.is_ipv4() && !own.is_loopback() && !is_public(*own)).collect()
}

pub fn announce(name: &str, fingerprint: &str, port: u16) -> Result<Daemon, Error> {
    let (host, facts) = (host_name(fingerprint), [("name", name), ("fingerprint", fingerprint)]);
    let instance = host.trim_end_matches(".local");
    let service = ServiceInfo::new(SERVICE, instance, &format!("{host}."), (), port, &facts[..])?;
    let daemon = Daemon::start()?;
    daemon.0.register(service.enable_addr_auto())?;
    Ok(daemon)
}

/// The addresses of hubs that claim a wanted fingerprint, as they answer. Anyone can make that claim.
pub fn search(is_wanted: impl Fn(&str) -> bool) -> Result<impl Stream<Item = Url>, Error> {
    let daemon = Daemon::start()?;
    let events = daemon.0.browse(SERVICE)?.into_stream().take_until(tokio::time::sleep(SEARCH));
    Ok(events.flat_map(move |event| {
        let (_searching, mut found) = (&daemon, Vec::new());
        if let ServiceEvent::ServiceResolved(hub) = event
            && hub.get_property_val_str("fingerprint").is_some_and(&is_wanted)
        {
            let url = |address| Url::parse(&format!("https://{address}:{}", hub.get_port())).ok();
            found.extend(hub.get_addresses_v4().into_iter().filter_map(url));
        }
        stream::iter(found)
    }))
}
