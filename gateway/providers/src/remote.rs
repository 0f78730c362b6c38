//! A model reached over HTTP. The two dialects differ only in what they send and how they answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_stream::try_stream;
use eventsource_stream::Eventsource;
use futures_util::{StreamExt, stream};
use lantern_config::Provider;
use lantern_config::backend::Remote;
use lantern_core::model::{LanguageModel, Output, Outputs, Prompt};
use lantern_net::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use lantern_net::{Method, Net, Response, is_loopback, join};
use lantern_protocol::Problem;
use secrecy::ExposeSecret;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use crate::anthropic::Anthropic;
use crate::dialect::{Dialect, Gathered};
use crate::openai::OpenAi;
use crate::trouble::{Advice, Trouble};

const RETRY_AFTER: Duration = Duration::from_millis(300);
/// The token counts come just after the end of the reply, if at all.
const USAGE_WAIT: Duration = Duration::from_millis(200);
/// Fields that some compatible servers, or some of their models, refuse by name.
const OPTIONAL: [&[&str]; 2] = [&["stream_options"], &["tools", "tool_choice"]];

#[derive(Clone)]
pub struct RemoteModel {
    remote: Remote,
    net: Net,
    /// The longest wait for the next piece of a reply.
    patience: Duration,
    /// Which of `OPTIONAL` it has refused.
    refuses: Arc<[AtomicBool; OPTIONAL.len()]>,
}

impl RemoteModel {
    pub fn new(remote: Remote, net: Net, patience: Duration) -> Self {
        Self { remote, net, patience, refuses: Arc::default() }
    }

    fn dialect(&self) -> &'static dyn Dialect {
        if self.remote.service.provider == Provider::Anthropic { &Anthropic } else { &OpenAi }
    }

    async fn open(&self, prompt: &Prompt) -> Result<Response, Trouble> {
        loop {
            let trouble = match self.request(prompt).await {
                Err(trouble) if self.remote.service.provider == Provider::Compatible => trouble,
                result => return result,
            };
            let mut optional = OPTIONAL.iter().zip(self.refuses.iter());
            match optional.find(|(fields, refused)| {
                trouble.blames(fields[0]) && !refused.swap(true, Ordering::Relaxed)
            }) {
                Some((fields, _)) => {
                    tracing::warn!("{} takes no {}; going on without", self.describe(), fields[0])
                }
                None => return Err(trouble),
            }
        }
    }

    async fn request(&self, prompt: &Prompt) -> Result<Response, Trouble> {
        let (dialect, remote) = (self.dialect(), &self.remote);
        let mut body = dialect.body(prompt);
        body["stream"] = true.into();
        if let Some(model) = &remote.model {
            body["model"] = model.as_str().into();
        }
        for (name, value) in &remote.service.extra {
            body[name] = serde_json::json!(value);
        }
        let refused = OPTIONAL
            .iter()
            .zip(self.refuses.iter())
            .filter(|(_, refused)| refused.load(Ordering::Relaxed));
        for field in refused.flat_map(|(fields, _)| *fields) {
            body.as_object_mut().map(|body| body.remove(*field));
        }
        let mut headers = HeaderMap::new();
        for (name, value) in dialect.headers(remote.key.as_ref().map(ExposeSecret::expose_secret)) {
            let mut value = HeaderValue::try_from(value).map_err(|_| Trouble::Key)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let send = async || {
            let url = join(&remote.url, dialect.path().iter().copied());
            let request = self.net.send(prompt.purpose, Method::POST, url, |request| {
                request.headers(headers.clone()).json(&body)
            });
            request.await.map_err(Trouble::Unreachable)
        };
        let mut response = send().await?;
        // One quick retry covers a passing overload. Any more, and the person is left in silence.
        if matches!(response.status().as_u16(), 502 | 503 | 529) {
            tokio::time::sleep(RETRY_AFTER).await;
            response = send().await?;
        }
        Trouble::check(response).await
    }

    fn pieces(self, prompt: Prompt) -> impl futures_util::Stream<Item = Result<Output, Trouble>> {
        try_stream! {
            let stalled = |_| Trouble::Stalled(self.patience);
            let response = timeout(self.patience, self.open(&prompt)).await.map_err(stalled)??;
            let kind = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
            let mut events = match kind.unwrap_or_default() {
                kind if kind.starts_with(b"text/html") => Err(Trouble::NotAnApi)?,
                // Some compatible servers ignore `stream`, and answer all at once.
                kind if kind.starts_with(b"application/json") => {
                    stream::once(async { response.text().await.ok() }).boxed()
                }
                _ => response.bytes_stream().eventsource().map(|e| e.ok().map(|e| e.data)).boxed(),
            };
            let (mut deadline, mut gathered, mut finished) = (Instant::now() + self.patience, Gathered::default(), false);
            while !(finished && gathered.usage.is_some()) {
                let data = match timeout_at(deadline, events.next()).await {
                    Ok(Some(Some(data))) => data,
                    _ if finished => break,
                    Ok(_) => Err(Trouble::Broken)?,
                    Err(elapsed) => Err(stalled(elapsed))?,
                };
                let event: Value = match data.trim() {
                    "" => continue,
                    "[DONE]" => break,
                    json => serde_json::from_str(json).map_err(|_| Trouble::Broken)?,
                };
                if !event["error"].is_null() {
                    Err(Trouble::in_stream(&event))?;
                }
                let step = self.dialect().read(&event, &mut gathered);
                if !step.text.is_empty() {
                    yield Output::Text(step.text);
                }
                if step.finished {
                    (finished, deadline) = (true, Instant::now() + USAGE_WAIT);
                } else if step.progress {
                    deadline = Instant::now() + self.patience;
                }
            }
            // Reading to the end lets the connection serve the next turn.
            tokio::spawn(timeout(Duration::from_secs(1), events.count()));
            for output in gathered.into_outputs() {
                yield output;
            }
        }
    }

    fn explain(&self, trouble: Trouble) -> Problem {
        let service = self.remote.service;
        let advice = Advice {
            who: &service.title,
            key_variable: &service.key_variable,
            when_not_found: "check the model's name, and that the address ends in /v1",
            when_stalled: "ask again, or raise timeout_seconds in config.toml",
        };
        trouble.explain(advice, self.remote.key.as_ref())
    }
}

impl LanguageModel for RemoteModel {
    fn describe(&self) -> String {
        let model = self.remote.model.as_deref().unwrap_or("the server's own model");
        match self.remote.service.provider {
            Provider::Compatible => {
                let origin = self.remote.url.origin().ascii_serialization();
                format!("{model} on the OpenAI-compatible server at {origin}")
            }
            _ => format!("{model} from {}", self.remote.service.title),
        }
    }

    fn destination(&self) -> Option<String> {
        let Remote { service, url, model, .. } = &self.remote;
        // Ollama passes a model with such a name on to its own servers.
        let is_relayed =
            model.as_ref().is_some_and(|name| name.ends_with(":cloud") || name.ends_with("-cloud"));
        match service.provider {
            Provider::Compatible if !is_loopback(url) => url.host_str().map(Into::into),
            Provider::Compatible => is_relayed.then(|| "Ollama's cloud".into()),
            _ if service.url.as_ref() == Some(url) => Some(service.title.clone()),
            _ => url.host_str().map(|host| format!("{} at {host}", service.title)),
        }
    }

    fn connect(&self) {
        if !is_loopback(&self.remote.url) {
            self.net.keep_open(&self.remote.url);
        }
    }

    fn reply(&self, prompt: Prompt) -> Outputs {
        let model = self.clone();
        self.clone().pieces(prompt).map(move |piece| piece.map_err(|t| model.explain(t))).boxed()
    }
}
