//! A client of `/ws/audio` that reads the frames as plain JSON, as any other client would.

use futures_util::{SinkExt, StreamExt};
use lantern_protocol::pcm;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use super::{PATIENCE, Server, TOKEN};

pub struct Socket {
    pub stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    pub ready: Value,
    so_far: Turn,
}

/// All that the server sent up to a `done`.
#[derive(Default)]
pub struct Turn {
    pub events: Vec<Value>,
    pub sound: Vec<f32>,
}

impl Turn {
    fn joined(&self, kind: &str, field: &str) -> String {
        let events =
            self.events.iter().filter(|event| event["type"] == kind && event["final"] != false);
        events.map(|event| event[field].as_str().unwrap()).collect()
    }

    pub fn transcript(&self) -> String {
        self.joined("transcript", "text")
    }

    pub fn reply(&self) -> String {
        self.joined("reply", "text")
    }

    pub fn error(&self) -> String {
        self.joined("error", "message")
    }

    pub fn outcome(&self) -> String {
        self.joined("done", "outcome")
    }
}

impl Socket {
    pub async fn open(server: &Server, query: &str) -> Self {
        Self::with_token(TOKEN, server, query).await
    }

    pub async fn with_token(token: &str, server: &Server, query: &str) -> Self {
        let url = format!("ws://127.0.0.1:{}/ws/audio?{query}", server.port).parse().unwrap();
        let request =
            ClientRequestBuilder::new(url).with_header("Authorization", format!("Bearer {token}"));
        let (stream, _) = tokio_tungstenite::connect_async(request).await.unwrap();
        let mut socket = Self { stream, ready: Value::Null, so_far: Turn::default() };
        socket.until("presence").await;
        socket.ready = std::mem::take(&mut socket.so_far).events.remove(0);
        socket
    }

    pub async fn send(&mut self, kind: &str) {
        self.stream.send(Message::text(json!({ "type": kind }).to_string())).await.unwrap();
    }

    pub async fn write(&mut self, text: &str) {
        self.stream
            .send(Message::text(json!({ "type": "text", "text": text }).to_string()))
            .await
            .unwrap();
    }

    /// Sends sound as fast as it will go, in frames that split samples.
    pub async fn play(&mut self, sound: &[f32]) {
        for frame in pcm::encode(sound).chunks(641) {
            self.stream.send(Message::binary(frame.to_vec())).await.unwrap();
        }
    }

    /// Sound, and then enough silence to end a turn.
    pub async fn speak(&mut self, sound: &[f32]) {
        let silence = vec![0.0; 2 * self.ready["in_rate"].as_u64().unwrap() as usize];
        self.play(&[sound, &silence].concat()).await;
    }

    pub async fn until(&mut self, kind: &str) -> Value {
        loop {
            if let Some(event) = self.receive().await.filter(|event| event["type"] == kind) {
                return event;
            }
        }
    }

    /// Until this many seconds of the turn's sound have come, at 16 kHz.
    pub async fn until_heard(&mut self, seconds: usize) {
        while self.so_far.sound.len() < seconds * 16_000 {
            self.receive().await;
        }
    }

    pub async fn turn(&mut self) -> Turn {
        self.until("done").await;
        std::mem::take(&mut self.so_far)
    }

    async fn receive(&mut self) -> Option<Value> {
        let message = timeout(PATIENCE, self.stream.next()).await;
        match message
            .unwrap_or_else(|_| panic!("nothing after {:?}", self.so_far.events))
            .unwrap()
            .unwrap()
        {
            Message::Binary(bytes) => {
                self.so_far.sound.extend(pcm::Decoder::default().decode(&bytes))
            }
            Message::Text(json) => {
                self.so_far.events.push(serde_json::from_str(&json).unwrap());
                return self.so_far.events.last().cloned();
            }
            Message::Ping(_) => {}
            other => panic!("{other:?} after {:?}", self.so_far.events),
        }
        None
    }
}
