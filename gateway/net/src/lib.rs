//! The one client that every outbound request passes.

pub mod discovery;
pub mod public;
pub mod websocket;
pub mod wyoming;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub use lantern_protocol::Purpose;
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};
pub use reqwest::{Method, RequestBuilder, Response, StatusCode, Upgraded, header, multipart};
pub use url::Url;
use url::{Host, Origin, Position};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Servers and the client both keep an idle connection for longer than this.
const STILL_OPEN: Duration = Duration::from_secs(30);

/// The root cause alone, since a URL may hold a secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::root_of(&error)
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::root_of(&error.without_url())
    }
}

impl Error {
    /// The server answered, with a certificate that is not the expected one.
    pub fn is_wrong_certificate(&self) -> bool {
        self.0.starts_with("invalid peer certificate")
    }

    fn root_of(error: &(dyn std::error::Error + 'static)) -> Self {
        let causes = std::iter::successors(Some(error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        Self(cause.split(" (os error").next().unwrap_or_default().to_owned())
    }
}

/// Cheap to clone. Clones share their connections.
#[derive(Clone, Default)]
pub struct Net {
    clients: Arc<[[BuiltOnUse; 2]; 2]>,
    recorder: Option<Recorder>,
    pin: Option<rustls::ClientConfig>,
    opened: Arc<Mutex<HashMap<Origin, Instant>>>,
}

type BuiltOnUse = OnceLock<Result<Client, Error>>;
type Recorder = Arc<dyn Fn(Sending) + Send + Sync>;

/// A request that is about to be made.
pub struct Sending<'a> {
    pub purpose: Purpose,
    pub to: &'a str,
    pub is_local: bool,
    pub bytes: Option<usize>,
}

impl Net {
    pub fn recording(recorder: impl Fn(Sending) + Send + Sync + 'static) -> Self {
        Self { recorder: Some(Arc::new(recorder)), ..Self::default() }
    }

    /// For a hub, which is trusted by its own key and reached with no proxy.
    pub fn pinned(pin: rustls::ClientConfig) -> Self {
        Self { pin: Some(pin), ..Self::default() }
    }

    pub async fn send(
        &self,
        purpose: Purpose,
        method: Method,
        url: Url,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Error> {
        // The home is on the local network, where no proxy leads.
        let (local, download) =
            (is_loopback(&url) || purpose == Purpose::Home, purpose == Purpose::Download);

        let client = &self.clients[usize::from(local)][usize::from(download)];
        let client =
            client.get_or_init(|| self.build(local, download)).as_ref().map_err(Error::clone)?;
        let request = fill(client.request(method, url)).build()?;
        // A form is streamed, and states its length.
        let stated = || request.headers().get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok();
        let body = request.body().and_then(|body| body.as_bytes().map(<[u8]>::len).or_else(stated));
        self.record_url(purpose, request.url(), body.unwrap_or_default());
        Ok(client.execute(request).await?)
    }

    /// Does the handshakes now, with an empty request, so that the next one need not.
    pub fn keep_open(&self, url: &Url) {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if opened.get(&url.origin()).is_none_or(|at| at.elapsed() > STILL_OPEN) {
            opened.insert(url.origin(), Instant::now());
            let (net, url) = (self.clone(), url.clone());
            let with_limit = |request: RequestBuilder| request.timeout(CONNECT_TIMEOUT);
            tokio::spawn(async move {
                net.send(Purpose::Handshake, Method::HEAD, url, with_limit).await
            });
        }
    }

    pub fn record(&self, sending: Sending) {
        if let Some(recorder) = &self.recorder {
            recorder(sending);
        }
    }

    fn record_url(&self, purpose: Purpose, url: &Url, body: usize) {
        let (to, bytes) = (
            url.host_str().unwrap_or_default(),
            url[Position::BeforePath..Position::AfterQuery].len() + body,
        );
        self.record(Sending { purpose, to, is_local: is_loopback(url), bytes: Some(bytes) });
    }

    fn build(&self, local: bool, download: bool) -> Result<Client, Error> {
        let mut builder = builder();
        if let Some(pin) = self.pin.clone() {
            builder = builder.tls_backend_preconfigured(pin).no_proxy();
        }
        if download {
            let net = Self { recorder: self.recorder.clone(), ..Self::default() };
            builder = builder.redirect(Policy::custom(move |attempt| {
                net.record_url(Purpose::Download, attempt.url(), 0);
                Policy::default().redirect(attempt)
            }));
        }
        // Only HTTP/1 can become a WebSocket.
        Ok(if local { builder.no_proxy().http1_only() } else { builder }.build()?)
    }
}

#[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
fn builder() -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("lantern/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect would carry a key in a custom header along to the new host.
        .redirect(Policy::none())
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            name == "localhost"
                || name.parse().is_ok_and(|own: std::net::Ipv4Addr| own.is_loopback())
        }
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// `base` with more path segments. Each stays one segment, whatever it holds.
pub fn join<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joined_segment_stays_text() {
        for base in ["http://127.0.0.1/v1", "http://127.0.0.1/v1/"] {
            let url = join(&base.parse().unwrap(), ["voices", "a/../b?c#d"]);
            assert_eq!(url.as_str(), "http://127.0.0.1/v1/voices/a%2F..%2Fb%3Fc%23d");
        }
    }

    #[tokio::test]
    async fn a_connection_is_opened_early_once_and_with_nothing_in_it() {
        use tokio::io::{AsyncBufReadExt, BufReader};
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url: Url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        let net = Net::default();
        (0..3).for_each(|_| net.keep_open(&url));
        assert_eq!(tokio::runtime::Handle::current().metrics().num_alive_tasks(), 1);
        let mut lines = BufReader::new(listener.accept().await.unwrap().0).lines();
        assert_eq!(lines.next_line().await.unwrap().unwrap(), "HEAD / HTTP/1.1");
    }

    #[test]
    fn only_this_machine_counts_as_loopback() {
        let local = |url: &str| is_loopback(&url.parse().unwrap());
        assert!(local("http://localhost:1") && local("http://[::ffff:127.0.0.1]"));
        assert!(!local("http://localhost.example.com") && !local("http://192.0.2.1"));
    }
}
