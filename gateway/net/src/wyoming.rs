//! Wyoming's framing: a line of JSON, then more JSON and a payload if the line gives their lengths.

use std::io;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::{Net, Purpose, Url};

/// The protocol sets no limit on any of the three parts.
const PART_BYTES: usize = 2 << 20;

pub struct Event {
    pub kind: String,
    pub data: Value,
    pub payload: Vec<u8>,
}

#[derive(Deserialize)]
struct Head {
    #[serde(rename = "type")]
    kind: String,
    data: Option<Map<String, Value>>,
    data_length: Option<usize>,
    payload_length: Option<usize>,
}

impl Event {
    pub fn text(&self) -> &str {
        self.data["text"].as_str().unwrap_or_default()
    }

    /// A chunk's rate, and its sound as 16-bit mono.
    pub fn sound(&self) -> io::Result<(u32, Vec<u8>)> {
        let field = |name| self.data[name].as_u64().and_then(|own| u32::try_from(own).ok());
        let (Some(rate), Some(2), Some(channels @ 1..=8)) =
            (field("rate"), field("width"), field("channels"))
        else {
            return Err(io::Error::other(
                "sound must name its rate, and have a width of 2 and 1 to 8 channels",
            ));
        };
        let mixed = self.payload.as_chunks().0.chunks(channels as usize).flat_map(|frame| {
            let sum: i32 = frame.iter().map(|&sample| i32::from(i16::from_le_bytes(sample))).sum();
            ((sum / channels as i32) as i16).to_le_bytes()
        });
        Ok((rate, mixed.collect()))
    }
}

pub struct Connection(BufReader<TcpStream>);

impl Net {
    /// `bytes` is how much sound or text will be sent.
    pub async fn wyoming(
        &self,
        purpose: Purpose,
        url: &Url,
        bytes: usize,
    ) -> io::Result<Connection> {
        self.record_url(purpose, url, bytes);
        Ok(Connection::new(TcpStream::connect(url.authority()).await?))
    }
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        stream.set_nodelay(true).ok();
        Self(BufReader::new(stream))
    }

    /// None once the other side has closed.
    pub async fn read(&mut self) -> io::Result<Option<Event>> {
        let mut line = Vec::new();
        if (&mut self.0).take(PART_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            return Ok(None);
        }
        let head: Head = serde_json::from_slice(&line)?;
        let (mut data, more) = (head.data.unwrap_or_default(), self.part(head.data_length).await?);
        if !more.is_empty() {
            data.append(&mut serde_json::from_slice(&more)?);
        }
        Ok(Some(Event {
            kind: head.kind,
            data: data.into(),
            payload: self.part(head.payload_length).await?,
        }))
    }

    async fn part(&mut self, length: Option<usize>) -> io::Result<Vec<u8>> {
        if length > Some(PART_BYTES) {
            return Err(io::Error::other(format!(
                "a part of an event is over {} MiB",
                PART_BYTES >> 20
            )));
        }
        let mut bytes = vec![0; length.unwrap_or_default()];
        self.0.read_exact(&mut bytes).await.map(|_| bytes)
    }

    pub async fn write(&mut self, kind: &str, data: Value) -> io::Result<()> {
        self.write_with(kind, data, &[]).await
    }

    /// `kind` is `audio-start` or `audio-chunk`, and `sound` is 16-bit mono.
    pub async fn write_sound(&mut self, kind: &str, rate: u32, sound: &[u8]) -> io::Result<()> {
        self.write_with(kind, json!({ "rate": rate, "width": 2, "channels": 1 }), sound).await
    }

    async fn write_with(&mut self, kind: &str, data: Value, payload: &[u8]) -> io::Result<()> {
        let data = data.to_string();
        let head =
            json!({ "type": kind, "data_length": data.len(), "payload_length": payload.len() });
        self.0.write_all(&[format!("{head}\n{data}").as_bytes(), payload].concat()).await
    }
}
