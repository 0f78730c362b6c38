//! A spoken conversation in a terminal.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use lantern_audio::{DeviceError, Microphone, Speaker, tone};
use lantern_config::Devices;
use lantern_protocol::{ClientEvent, Mode, Outcome, SampleRate, ServerEvent, State, pcm};
use tokio::time::{MissedTickBehavior, interval};
use tokio_tungstenite::tungstenite::Message;

use crate::client::Socket;
use crate::terminal::{details, show};
use crate::{Client, Error, Keyboard, lost};

const CAPTURE_EVERY: Duration = Duration::from_millis(10);

/// When the microphone is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listening {
    /// From Enter until the person finishes, or presses it again.
    Tap,
    /// From Enter to Enter.
    Push,
    Always,
}

struct Talk {
    devices: Devices,
    listening: Listening,
    socket: Socket,
    microphone: Option<Microphone>,
    /// None after it has failed, until the next reply tries again.
    speaker: Option<Speaker>,
    decoder: pcm::Decoder,
    /// Whether the gateway has confirmed that it is listening to the open microphone.
    is_heard: bool,
    /// Turns begun here that have not ended.
    unanswered: usize,
    line_is_open: bool,
}

/// Runs until the input ends and the last reply is over. Listening always, it runs until stopped.
pub async fn talk(
    client: &Client,
    keyboard: &mut Keyboard,
    listening: Listening,
    thread: Option<&str>,
    devices: &Devices,
) -> Result<(), Error> {
    // Opened even when it is not yet wanted, so that a missing one is reported at once.
    let microphone = Some(Microphone::open(SampleRate::HEARING, devices.microphone.as_deref())?)
        .filter(|_| listening == Listening::Always);
    let mode = if listening == Listening::Push { Mode::Push } else { Mode::Open };
    let mut talk = Talk {
        devices: devices.clone(),
        listening,
        microphone,
        speaker: Some(Speaker::open(SampleRate::SPEAKING, devices.speaker.as_deref())?),
        socket: client.socket(mode, thread, false).await?,
        decoder: pcm::Decoder::default(),
        is_heard: false,
        unanswered: 0,
        line_is_open: false,
    };
    eprintln!(
        "{}",
        match listening {
            Listening::Tap =>
                "Press Enter and speak, or type a message. Enter cuts in, and Ctrl-C quits.",
            Listening::Push =>
                "Press Enter, speak, and press it again; or type a message. Ctrl-C quits.",
            Listening::Always =>
                "The microphone is open: just speak. Wear headphones, or Lantern hears itself. Ctrl-C quits.",
        }
    );
    let mut capture = interval(CAPTURE_EVERY);
    capture.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut typing = true;
    while typing || talk.unanswered > 0 || listening == Listening::Always {
        tokio::select! {
            line = keyboard.line(), if typing => match line {
                Some(line) => talk.entered(line).await?,
                None => typing = false,
            },
            _ = capture.tick(), if talk.microphone.is_some() => talk.capture().await?,
            message = talk.socket.next() => talk.received(message.ok_or_else(|| lost("it closed"))?.map_err(lost)?)?,
        }
    }
    Ok(())
}

impl Talk {
    async fn entered(&mut self, line: String) -> Result<(), Error> {
        if !line.is_empty() {
            self.unanswered += 1;
            return self.send(ClientEvent::Text { text: line }).await;
        }
        match (&self.microphone, self.listening) {
            (Some(_), Listening::Always) => self.send(ClientEvent::Interrupt).await,
            (Some(_), _) => {
                self.capture().await?;
                self.close_microphone();
                self.send(ClientEvent::Stop).await
            }
            (None, _) => {
                match Microphone::open(SampleRate::HEARING, self.devices.microphone.as_deref()) {
                    Ok(microphone) => self.microphone = Some(microphone),
                    Err(error) => return self.note(&error.to_string()),
                }
                self.unanswered += 1;
                self.note("Listening…")?;
                self.send(ClientEvent::Start).await
            }
        }
    }

    async fn capture(&mut self) -> Result<(), Error> {
        match self.microphone.as_mut().map(Microphone::read) {
            Some(Ok(sound)) if !sound.is_empty() => {
                self.socket.send(Message::binary(pcm::encode(&sound))).await.map_err(lost)
            }
            Some(Err(error)) => {
                self.close_microphone();
                self.note(&format!("{error} Press Enter to try it again."))?;
                self.send(ClientEvent::Stop).await
            }
            _ => Ok(()),
        }
    }

    fn close_microphone(&mut self) {
        (self.microphone, self.is_heard) = (None, false);
    }

    fn received(&mut self, message: Message) -> Result<(), Error> {
        let event = match message {
            Message::Binary(bytes) => {
                let sound = self.decoder.decode(&bytes);
                let played = self.speaker.as_mut().map_or(Ok(()), |speaker| speaker.play(&sound));
                return played.or_else(|error| self.lose_speaker(&error));
            }
            Message::Text(json) => serde_json::from_str(&json).map_err(lost)?,
            _ => return Ok(()),
        };
        match event {
            ServerEvent::State { state: State::Listening } => {
                self.is_heard = self.microphone.is_some()
            }
            ServerEvent::State { state } => {
                if self.is_heard && self.listening != Listening::Always {
                    self.close_microphone();
                }
                if state == State::Speaking && self.speaker.is_none() {
                    self.speaker =
                        Speaker::open(SampleRate::SPEAKING, self.devices.speaker.as_deref()).ok();
                }
            }
            ServerEvent::Transcript { text, is_final: true } => {
                self.end_line()?;
                show(&format!("You: {text}\n"))?;
            }
            ServerEvent::Reply { text } if self.line_is_open => show(&text)?,
            ServerEvent::Reply { text } => {
                self.line_is_open = true;
                show(&format!("Lantern: {}", text.trim_start()))?;
            }
            ServerEvent::Approval(approval) => self.note(&details(&approval))?,
            ServerEvent::Due { rings } => {
                self.unanswered += 1;
                self.speaker
                    .iter_mut()
                    .filter(|_| rings)
                    .for_each(|speaker| speaker.chime(tone::ring));
            }
            ServerEvent::Clear => self.speaker.iter_mut().for_each(Speaker::clear),
            ServerEvent::Done { outcome, .. } => {
                self.unanswered = self.unanswered.saturating_sub(1);
                self.end_line()?;
                if outcome == Outcome::Empty && self.listening != Listening::Always {
                    self.note("I heard no speech.")?;
                }
            }
            ServerEvent::Error(problem) => self.note(&problem.message)?,
            ServerEvent::Ready { .. }
            | ServerEvent::Choices { .. }
            | ServerEvent::Listen
            | ServerEvent::Presence { .. }
            | ServerEvent::Transcript { .. } => {}
        }
        Ok(())
    }

    fn lose_speaker(&mut self, error: &DeviceError) -> Result<(), Error> {
        self.speaker = None;
        self.note(&error.to_string())
    }

    fn note(&mut self, text: &str) -> Result<(), Error> {
        self.end_line()?;
        eprintln!("{text}");
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), Error> {
        Ok(if std::mem::take(&mut self.line_is_open) { show("\n") } else { Ok(()) }?)
    }

    async fn send(&mut self, event: ClientEvent) -> Result<(), Error> {
        let json = serde_json::to_string(&event).expect("an event is plain data");
        self.socket.send(Message::text(json)).await.map_err(lost)
    }
}
