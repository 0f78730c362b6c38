//! The gateway's routes, as functions.

use eventsource_stream::Eventsource;
use futures_util::{Stream, StreamExt};
use lantern_identity::tls;
pub use lantern_net::websocket::Socket;
use lantern_net::{Method, Net, Purpose, RequestBuilder, Response, Url, join, websocket};
use lantern_protocol::{
    ChatEvent, ChatRequest, Mode, Problem, SampleRate, SayRequest, Verdict, pcm,
};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, lost};

#[derive(Clone)]
pub struct Client {
    net: Net,
    url: Url,
    token: SecretString,
}

impl Client {
    pub fn on_loopback(port: u16, token: SecretString) -> Self {
        let url = format!("http://127.0.0.1:{port}").parse().expect("the address is valid");
        Self { net: Net::default(), url, token }
    }

    /// Nothing is sent until the hub has proved that it holds a key whose fingerprint `is_trusted`.
    pub(crate) fn of_hub(
        url: Url,
        token: SecretString,
        is_trusted: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { net: Net::pinned(tls::client(is_trusted)), url, token }
    }

    /// One turn. It ends with `Done` or `Error`.
    pub async fn chat(
        &self,
        request: &ChatRequest,
    ) -> Result<impl Stream<Item = Result<ChatEvent, Error>> + use<>, Error> {
        let events =
            self.post_json(&["chat", "stream"], request).await?.bytes_stream().eventsource();
        Ok(events.map(|event| {
            serde_json::from_str(&event.map_err(|_| lost("the reply broke off"))?.data)
                .map_err(lost)
        }))
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> Result<T, Error> {
        self.fetch(Method::GET, path, query, Vec::new()).await
    }

    pub async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        body: &impl Serialize,
    ) -> Result<T, Error> {
        self.send_with(method, path, &[], body).await
    }

    pub async fn send_with<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        query: &[(&str, &str)],
        body: &impl Serialize,
    ) -> Result<T, Error> {
        self.fetch(method, path, query, serde_json::to_vec(body).map_err(lost)?).await
    }

    pub async fn answer(&self, approval: &str, approve: bool) -> Result<(), Error> {
        self.send(Method::POST, &["approvals", approval], &Verdict { approve }).await
    }

    /// `sound` is at `SampleRate::HEARING`.
    pub async fn post_sound<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        sound: &[f32],
    ) -> Result<T, Error> {
        self.fetch(Method::POST, path, query, pcm::encode(sound)).await
    }

    /// The sound comes at `SampleRate::SPEAKING`.
    pub async fn say(
        &self,
        text: &str,
    ) -> Result<impl Stream<Item = Result<Vec<f32>, Error>> + use<>, Error> {
        let request = SayRequest { text: text.into(), rate: Some(SampleRate::SPEAKING) };
        let mut decoder = pcm::Decoder::default();
        let bytes = self.post_json(&["say"], &request).await?.bytes_stream();
        Ok(bytes.map(move |bytes| Ok(decoder.decode(&bytes.map_err(broken)?))))
    }

    /// On a first run it is sent the interview.
    pub async fn socket(
        &self,
        mode: Mode,
        thread: Option<&str>,
        is_orb: bool,
    ) -> Result<Socket, Error> {
        let mut url = join(&self.url, ["ws", "audio"]);
        url.query_pairs_mut()
            .append_pair("mode", serde_json::json!(mode).as_str().unwrap_or_default())
            .append_pair("in_rate", &SampleRate::HEARING.hertz().to_string())
            .append_pair("out_rate", &SampleRate::SPEAKING.hertz().to_string())
            .append_pair("interview", "1")
            .extend_pairs(is_orb.then_some(("orb", "1")))
            .extend_pairs(thread.map(|thread| ("thread", thread)));
        websocket::open(self.request(Method::GET, url, websocket::ask).await?).await.map_err(broken)
    }

    async fn post_json(&self, path: &[&str], body: &impl Serialize) -> Result<Response, Error> {
        self.request(Method::POST, join(&self.url, path.iter().copied()), |request| {
            request.json(body)
        })
        .await
    }

    /// A reply with no body is read as null.
    pub async fn fetch<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        query: &[(&str, &str)],
        body: Vec<u8>,
    ) -> Result<T, Error> {
        let mut url = join(&self.url, path.iter().copied());
        url.query_pairs_mut().extend_pairs(query);
        let bytes = self
            .request(method, url, |request| request.body(body))
            .await?
            .bytes()
            .await
            .map_err(broken)?;
        serde_json::from_slice(if bytes.is_empty() { b"null" } else { &bytes }).map_err(lost)
    }

    async fn request(
        &self,
        method: Method,
        url: Url,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Error> {
        let request = self.net.send(Purpose::Gateway, method, url, |request| {
            fill(request.bearer_auth(self.token.expose_secret()))
        });
        match request.await {
            Ok(response)
                if response.status().is_success() || response.status().is_informational() =>
            {
                Ok(response)
            }
            Ok(refusal) => Err(refused(&refusal.bytes().await.map_err(broken)?)),
            Err(error) if error.is_wrong_certificate() => {
                Err(Error::WrongHub(self.url.authority().into()))
            }
            Err(error) => Err(lost(error)),
        }
    }
}

fn refused(body: &[u8]) -> Error {
    serde_json::from_slice::<Problem>(body)
        .map_or_else(|_| lost("it refused without a reason"), Error::Problem)
}

fn broken(error: impl Into<lantern_net::Error>) -> Error {
    lost(error.into())
}
