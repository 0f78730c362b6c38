//! Speech to text, text to speech and conversation over Wyoming, as Home Assistant uses them. The
//! protocol proves nothing about a peer, so only listed addresses get in, and only as guests.

use std::net::{IpAddr, Ipv4Addr};

use futures_util::TryStreamExt;
use lantern_core::{Request, Style, ThreadId};
use lantern_net::wyoming::{Connection, Event};
use lantern_protocol::limits::{IDLE, RECORDING};
use lantern_protocol::{Code, Problem, SampleRate, Scopes, is_question, pcm};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::speech::{Recording, usable_rate};
use crate::{Error, Services, listener};

pub async fn open(settings: &lantern_config::Wyoming, services: &Services) -> Result<(), Error> {
    let (peers, services) = (settings.peers.clone(), services.clone());
    if peers.is_empty() {
        return Ok(());
    }
    let is_local = peers.iter().all(|peer| peer.addr().is_loopback());
    let address = if is_local { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
    let (listener, port) = listener::bind(address, settings.port, "port under [wyoming]").await?;
    tracing::info!("Serving Wyoming on port {port}");
    let is_listed = move |address: IpAddr| {
        let is_listed = peers.iter().any(|peer| peer.contains(&address));
        if !is_listed {
            tracing::warn!(
                "{address} was turned away; add it to peers under [wyoming] to let it in"
            );
        }
        is_listed
    };
    tokio::spawn(listener::accept(listener, is_listed, move |stream, address| {
        Guest {
            services: services.clone(),
            peer: Connection::new(stream),
            address,
            recording: None,
        }
        .serve()
    }));
    Ok(())
}

struct Guest {
    services: Services,
    peer: Connection,
    address: IpAddr,
    recording: Option<Recording>,
}

impl Guest {
    /// A failure ends the connection, since a peer that waits for its answer passes over an error.
    async fn serve(mut self) {
        while let Ok(Some(event)) = timeout(IDLE, self.peer.read()).await.map(Result::transpose) {
            let answered = async { self.answer(event.map_err(unreadable)?).await };
            if let Err(Problem { code, message }) = answered.await {
                return drop(
                    self.peer.write("error", json!({ "text": message, "code": code })).await,
                );
            }
        }
    }

    async fn answer(&mut self, event: Event) -> Result<(), Problem> {
        let (kind, data) = match event.kind.as_str() {
            "describe" => ("info", self.description()),
            "ping" => ("pong", event.data),
            "audio-start" => {
                self.recording = None;
                return Ok(());
            }
            "audio-chunk" => return self.listen(&event).await,
            "audio-stop" => ("transcript", json!({ "text": self.transcribe().await? })),
            "synthesize" => self.speak(event.text()).await.map(|()| ("audio-stop", json!({})))?,
            "transcript" => match self.converse(&event).await {
                Ok(handled) => ("handled", handled),
                Err(problem) => ("not-handled", json!({ "text": problem.message })),
            },
            _ => return Ok(()),
        };
        self.peer.write(kind, data).await.map_err(unreadable)
    }

    fn description(&self) -> Value {
        let attribution = json!({ "name": "Lantern", "url": "" });
        let part = json!({
            "name": "lantern", "description": "Lantern", "version": env!("CARGO_PKG_VERSION"),
            "installed": true, "attribution": attribution, "languages": [self.services.speech.language().code],
        });
        let program = |parts: &str| {
            let mut program = part.clone();
            program[parts] = json!([part]);
            [program]
        };
        json!({ "asr": program("models"), "tts": program("voices"), "handle": program("models") })
    }

    async fn listen(&mut self, chunk: &Event) -> Result<(), Problem> {
        let (rate, sound) = chunk.sound().map_err(unreadable)?;
        let recording = match self.recording.take() {
            Some(recording) => recording,
            None => self.services.speech.recording(usable_rate(rate)?, RECORDING).await?,
        };
        self.recording.insert(recording).push(&sound).await
    }

    async fn transcribe(&mut self) -> Result<String, Problem> {
        let (_place, Some(recording)) =
            (self.services.turns.take_for_device()?, self.recording.take())
        else {
            return Ok(String::new());
        };
        self.services.transcribe(recording, &Scopes::guest()).await
    }

    async fn speak(&mut self, text: &str) -> Result<(), Problem> {
        let (Services { speech, assistant, turns, .. }, rate) =
            (&self.services, SampleRate::SPEAKING);
        let (_place, mut sound) = (
            turns.take_for_device()?,
            speech.clone().read_out(text.into(), rate, assistant.controls.manner()),
        );
        self.peer.write_sound("audio-start", rate.hertz(), &[]).await.map_err(unreadable)?;
        while let Some(stretch) = sound.try_next().await? {
            let sent = timeout(
                IDLE,
                self.peer.write_sound("audio-chunk", rate.hertz(), &pcm::encode(&stretch)),
            )
            .await;
            sent.map_err(unreadable)?.map_err(unreadable)?;
        }
        Ok(())
    }

    async fn converse(&mut self, event: &Event) -> Result<Value, Problem> {
        let (_place, name) = (
            self.services.turns.take_for_device()?,
            event.data["context"]["conversation_id"].as_str(),
        );
        let thread = ThreadId::of_guest(&self.address.to_string(), name.map(Into::into))?;
        let request = Request::new(thread.clone(), event.text().into(), Style::Spoken);
        let events = self.services.assistant.converse(Request {
            scopes: Scopes::guest(),
            attended: false,
            whence: lantern_core::Whence::Device(None),
            ..request
        })?;
        let text: String = events.map_ok(lantern_core::Event::into_text).try_collect().await?;
        let context = json!({ "conversation_id": name.unwrap_or(thread.as_str()) });
        Ok(json!({ "continue_conversation": is_question(&text), "text": text, "context": context }))
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::BadRequest, format!("That event cannot be used ({cause}); connect again."))
}
