//! Home Assistant's WebSocket API: signing in, and messages with their results.

use std::collections::{HashMap, VecDeque};
use std::fmt::Display;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use lantern_net::{Method, Net, Purpose, StatusCode, Url, join, websocket};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use crate::Ended;

const PATIENCE: Duration = Duration::from_secs(20);

pub type Reply = oneshot::Sender<Result<Value, String>>;

pub struct Socket {
    stream: websocket::Socket,
    sent: u64,
    waiting: HashMap<u64, Reply>,
    /// Those that have come and are not yet read.
    pub events: VecDeque<Value>,
}

pub fn lost(cause: impl Display) -> Ended {
    Ended::Lost(format!("Home Assistant is not answering ({}).", cause.to_string().to_lowercase()))
}

pub fn refused(cause: &str) -> Ended {
    Ended::Refused(format!("{cause}; to give it another, run: lantern home connect."))
}

impl Socket {
    pub async fn open(net: &Net, url: &Url, token: &SecretString) -> Result<Self, Ended> {
        let opening = async {
            let response = net
                .send(Purpose::Home, Method::GET, join(url, ["api", "websocket"]), websocket::ask)
                .await
                .map_err(lost)?;
            if response.status() != StatusCode::SWITCHING_PROTOCOLS {
                return Err(lost(format!("its address gives {}", response.status())));
            }
            let stream = websocket::open(response).await.map_err(lost)?;
            let mut socket =
                Self { stream, sent: 0, waiting: HashMap::new(), events: VecDeque::new() };
            if socket.read().await?["type"] != "auth_required" {
                return Err(lost("something else is at its address"));
            }
            socket.write(json!({ "type": "auth", "access_token": token.expose_secret() })).await?;
            match socket.read().await?["type"] == "auth_ok" {
                true => Ok(socket),
                false => Err(refused("Home Assistant does not accept the token")),
            }
        };
        timeout(PATIENCE, opening).await.map_err(|_| lost("timed out"))?
    }

    /// Its result comes to `reply` while the socket is being read.
    pub async fn send(&mut self, mut message: Value, reply: Reply) -> Result<(), Ended> {
        self.sent += 1;
        message["id"] = self.sent.into();
        self.waiting.retain(|_, reply| !reply.is_closed());
        self.waiting.insert(self.sent, reply);
        self.write(message).await
    }

    pub async fn ask(&mut self, message: Value) -> Result<Value, Ended> {
        let (reply, mut result) = oneshot::channel();
        let asking = async {
            self.send(message, reply).await?;
            loop {
                self.receive().await?;
                match result.try_recv() {
                    Ok(Err(cause)) if cause == "Unauthorized" => {
                        return Err(refused(
                            "Home Assistant shows what is exposed only to an administrator's token",
                        ));
                    }
                    Ok(result) => return result.map_err(lost),
                    Err(_) => {}
                }
            }
        };
        timeout(PATIENCE, asking).await.map_err(|_| lost("timed out"))?
    }

    /// Takes in one message. It may be cancelled, and loses nothing.
    pub async fn receive(&mut self) -> Result<(), Ended> {
        let mut message = self.read().await?;
        if message["type"] == "event" {
            self.events.push_back(message["event"].take());
        } else if let Some(reply) = message["id"].as_u64().and_then(|id| self.waiting.remove(&id)) {
            let cause = message["error"]["message"]
                .as_str()
                .map(|own| own.trim_start_matches("Validation error: ").into());
            reply.send(cause.map_or(Ok(message["result"].take()), Err)).ok();
        }
        Ok(())
    }

    async fn read(&mut self) -> Result<Value, Ended> {
        loop {
            match self.stream.next().await {
                Some(Ok(Message::Text(text))) => {
                    return serde_json::from_str(&text)
                        .map_err(|_| lost("it sent what is not JSON"));
                }
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return Err(lost("the connection closed")),
            }
        }
    }

    async fn write(&mut self, message: Value) -> Result<(), Ended> {
        self.stream
            .send(Message::text(message.to_string()))
            .await
            .map_err(|_| lost("the connection closed"))
    }
}
