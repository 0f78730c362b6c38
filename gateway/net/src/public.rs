//! Requests to an address that a model chose, which must never reach this machine or its network.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::LazyLock;

use ipnet::IpNet;
use reqwest::header::{ACCEPT, LOCATION};
use url::Host;

use crate::{Error, Net, Purpose, Response, Url, builder};

const REDIRECTS: usize = 5;

/// IANA's special-purpose ranges, multicast, and the IPv6 ranges that tunnel to an IPv4 address.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 \
        192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
        203.0.113.0/24 224.0.0.0/3 ::/3 2001::/23 2001:db8::/32 2002::/16 3fff::/20 4000::/2 8000::/1";
    ranges.split(' ').map(|range| range.parse().expect("the range is valid")).collect()
});

pub fn is_public(address: IpAddr) -> bool {
    let address = match address.to_canonical() {
        // NAT64 carries an IPv4 address in its last four bytes.
        IpAddr::V6(six) if six.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from_bits(six.to_bits() as u32).into()
        }
        other => other,
    };
    !NOT_PUBLIC.iter().any(|range| range.contains(&address))
}

impl Net {
    /// At each redirect, resolves the host, checks every address, and connects to those very ones.
    pub async fn get_where(
        &self,
        mut url: Url,
        is_allowed: fn(IpAddr) -> bool,
    ) -> Result<Response, Error> {
        for _ in 0..=REDIRECTS {
            let addresses = resolve(&url).await?;
            if !addresses.iter().all(|address| is_allowed(address.ip())) {
                return Err(Error("it leads to a private address".into()));
            }
            // A proxy would resolve the name again, unchecked.
            let client = builder()
                .no_proxy()
                .resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses);
            self.record_url(Purpose::Page, &url, 0);
            let response = client
                .build()?
                .get(url.clone())
                .header(ACCEPT, "text/html, text/*, */*;q=0.5")
                .send()
                .await?;
            let location =
                response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location else { return Ok(response) };
            let next = url.join(&String::from_utf8_lossy(location.as_bytes()));
            url = next.map_err(|_| Error("it redirects to no valid address".into()))?;
        }
        Err(Error("it redirects too often".into()))
    }
}

async fn resolve(url: &Url) -> Result<Vec<SocketAddr>, Error> {
    let port = url.port_or_known_default().filter(|_| matches!(url.scheme(), "http" | "https"));
    match url.host().zip(port).ok_or_else(|| Error("it is not a web address".into()))? {
        (Host::Ipv4(address), port) => Ok(vec![(address, port).into()]),
        (Host::Ipv6(address), port) => Ok(vec![(address, port).into()]),
        (Host::Domain(name), port) => {
            let found: Vec<_> =
                tokio::net::lookup_host((name, port)).await.into_iter().flatten().collect();
            Some(found)
                .filter(|found| !found.is_empty())
                .ok_or_else(|| Error("its host was not found".into()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_private_address_is_public() {
        let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 \
            255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2002:7f00:1::1 \
            2001::1 fd00::1 fe80::1 fec0::1 ff02::1";
        for (addresses, expected) in [
            (private, false),
            ("8.8.8.8 172.32.0.1 ::ffff:8.8.8.8 64:ff9b::808:808 2606:4700::1", true),
        ] {
            for address in addresses.split(' ') {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
