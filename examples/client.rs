//! Asks Lantern a question over the audio socket, and saves what it says as 16-bit mono PCM at 16 kHz.
//!
//!     LANTERN_TOKEN=$(lantern token) cargo run --release --example client "What time is it?"

use std::env;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message, connect};

fn main() -> Result<()> {
    let port = env::var("LANTERN_PORT").unwrap_or("4519".into());
    let request = ClientRequestBuilder::new(format!("ws://127.0.0.1:{port}/ws/audio").parse()?)
        .with_header("Authorization", format!("Bearer {}", env::var("LANTERN_TOKEN")?));
    let (mut socket, _) = connect(request)?;

    // To speak instead, send the same kind of PCM as binary frames.
    let question = env::args().nth(1).context("Give a question.")?;
    socket.send(Message::text(json!({ "type": "text", "text": question }).to_string()))?;
    let mut sound = Vec::new();
    loop {
        let event: Value = match socket.read()? {
            Message::Text(json) => json.parse()?,
            Message::Binary(pcm) => {
                sound.extend(pcm);
                continue;
            }
            _ => continue,
        };
        match event["type"].as_str() {
            Some("reply") => print!("{}", event["text"].as_str().unwrap_or_default()),
            Some("error") => bail!("{}", event["message"]),
            Some("done") => break,
            _ => {}
        }
    }
    println!();
    Ok(std::fs::write("reply.pcm", sound)?)
}
