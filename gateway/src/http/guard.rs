//! The Host, Origin, token, scope and rate checks. Loopback is not exempt: any web page can reach it.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, HOST, HeaderName, ORIGIN};
use axum::middleware::Next;
use axum::response::Response;
use futures_util::StreamExt;
use lantern_core::{ThreadId, Whence};
use lantern_identity::{Member, Throttle, Token};
use lantern_protocol::limits::REQUESTS;
use lantern_protocol::{Code, Problem, Scope, Scopes};

use super::error::{Failure, Reply};
use crate::hub::Hub;
use crate::listener::Peer;
use crate::places::{Place, Places};

/// Whose token a request holds.
#[derive(Clone)]
pub enum Access {
    Owner,
    Device(Member),
}

impl Access {
    pub fn scopes(&self) -> Scopes {
        match self {
            Self::Owner => Scopes::owner(),
            Self::Device(member) => member.device.scopes.clone(),
        }
    }

    pub fn whence(&self) -> Whence {
        match self {
            Self::Owner => Whence::ThisMachine,
            Self::Device(member) => Whence::Device(member.device.room.clone()),
        }
    }

    /// For what only someone at this machine may do.
    pub fn require_owner(&self) -> Reply<()> {
        match self {
            Self::Owner => Ok(()),
            Self::Device(_) => Err(Failure::new(
                Code::Forbidden,
                "Only the owner may do that, at Lantern's own machine.",
            )),
        }
    }

    pub fn thread(&self, name: Option<String>) -> Result<ThreadId, Problem> {
        match self {
            Self::Device(Member { device, .. }) if device.scopes.are_a_guests() => {
                ThreadId::of_guest(&device.id, name)
            }
            _ => ThreadId::named_or_new(name),
        }
    }

    pub fn take(&self, places: &Places) -> Result<Place, Problem> {
        if matches!(self, Self::Owner) { places.take() } else { places.take_for_device() }
    }

    pub async fn revoked(self) {
        match self {
            Self::Owner => std::future::pending().await,
            Self::Device(member) => member.revoked.cancelled().await,
        }
    }
}

pub struct Guard {
    hub: Arc<Hub>,
    owner: Token,
    /// By a device's ID, or else by the address.
    requests: Throttle<String>,
}

impl Guard {
    pub fn new(hub: Arc<Hub>, owner: Token) -> Arc<Self> {
        Arc::new(Self { hub, owner, requests: Throttle::new(REQUESTS) })
    }

    fn check_page(&self, headers: &HeaderMap, peer: Peer) -> Reply<()> {
        let is_own = |host: &&str| match peer.is_on_lan {
            false => is_this_machine(host),
            // Only a name can be made to point elsewhere.
            true => {
                name_in(host).parse::<Ipv4Addr>().is_ok()
                    || self.hub.names().any(|own| own.eq_ignore_ascii_case(name_in(host)))
            }
        };
        let Some(host) = text(headers, HOST).filter(is_own) else {
            let fix = if peer.is_on_lan {
                "use its address, or list the name under hosts in config.toml"
            } else {
                "use 127.0.0.1 or localhost"
            };
            return Err(Failure::new(
                Code::Forbidden,
                format!("The Host header is not this machine; {fix}."),
            ));
        };
        let own_origin = format!("{}://{host}", if peer.is_on_lan { "https" } else { "http" });
        if headers
            .get_all(ORIGIN)
            .iter()
            .any(|origin| !origin.as_bytes().eq_ignore_ascii_case(own_origin.as_bytes()))
        {
            let message =
                "The Origin header names another site; leave it out, or use Lantern's own address.";
            return Err(Failure::new(Code::Forbidden, message));
        }
        Ok(())
    }

    /// The owner may have chosen a token that can be guessed, so it is of no use from the network.
    fn access(&self, headers: &HeaderMap, peer: Peer) -> Option<Access> {
        let Some(offered) = text(headers, AUTHORIZATION) else {
            return super::sign_in::access_by_cookie(&self.hub, headers, peer);
        };
        let (scheme, token) = offered.split_once(' ')?;
        let token = scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())?;
        let owner = (!peer.is_on_lan && self.owner.matches(token)).then_some(Access::Owner);
        owner.or_else(|| self.hub.devices.holder_of(token).map(Access::Device))
    }
}

pub async fn admit(
    State(guard): State<Arc<Guard>>,
    Extension(peer): Extension<Peer>,
    mut request: Request,
    next: Next,
) -> Reply<Response> {
    guard.check_page(request.headers(), peer)?;
    let access = guard.access(request.headers(), peer);
    match &access {
        Some(Access::Device(member)) => {
            guard.requests.spend(member.device.id.clone(), Instant::now())?
        }
        None if peer.is_on_lan => guard.requests.spend(peer.address.to_string(), Instant::now())?,
        _ => {}
    }
    let Some(access) = access else {
        return match super::routes::OPEN.contains(&request.uri().path()) {
            true => Ok(next.run(request).await),
            false => Err(unknown(peer)),
        };
    };
    request.extensions_mut().insert(access.clone());
    tokio::select! {
        response = next.run(request) => Ok(streaming_until(response, access.revoked())),
        () = access.clone().revoked() => Err(unknown(peer)),
    }
}

fn unknown(peer: Peer) -> Failure {
    let fix = match peer.is_on_lan {
        true => "pair this device with a code from `lantern pair`",
        false => {
            "send the gateway's LANTERN_TOKEN, what `lantern token` prints or a paired device's, as a Bearer token"
        }
    };
    Failure::new(Code::Unauthorized, format!("The token is missing, wrong or revoked; {fix}."))
}

pub async fn require(
    State(scope): State<Scope>,
    Extension(access): Extension<Access>,
    request: Request,
    next: Next,
) -> Reply<Response> {
    access.scopes().require(scope)?;
    Ok(next.run(request).await)
}

/// The request holds a place until the last of its response is sent.
pub async fn queue(
    State(places): State<Places>,
    Extension(access): Extension<Access>,
    request: Request,
    next: Next,
) -> Reply<Response> {
    let place = access.take(&places)?;
    Ok(streaming_until(next.run(request).await, async move {
        std::future::pending::<()>().await;
        drop(place);
    }))
}

fn streaming_until(response: Response, end: impl Future<Output = ()> + Send + 'static) -> Response {
    response.map(|body| match body.size_hint().exact() {
        Some(_) => body,
        None => Body::from_stream(body.into_data_stream().take_until(end)),
    })
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Any port will do, so that a tunnel works.
fn name_in(host: &str) -> &str {
    host.rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name)
}

fn is_this_machine(host: &str) -> bool {
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| name_in(host).eq_ignore_ascii_case(own))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_looks_local_is_refused() {
        for host in ["127.0.0.1:4519", "LOCALHOST", "[::1]:80", "[::1]"] {
            assert!(is_this_machine(host), "{host}");
        }
        for host in [
            "localhost.example:4519",
            "127.0.0.1.example",
            "a.example@localhost",
            "localhost:1@a.example",
            "",
        ] {
            assert!(!is_this_machine(host), "{host}");
        }
    }
}
