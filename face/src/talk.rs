//! A spoken conversation in a terminal.

use futures_util::{SinkExt, StreamExt};
use lantern_audio::{DeviceError, Microphone, tone};
use lantern_protocol::{ClientEvent, Mode, Outcome, SampleRate, ServerEvent, State, WakeWord, pcm};
use tokio::time::{MissedTickBehavior, interval};
use tokio_tungstenite::tungstenite::Message;

use crate::client::Socket;
use crate::devices::{Devices, Need, POLL};
use crate::terminal::{details, show};
use crate::{Client, Error, Keyboard, lost};

/// When the microphone is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listening {
    /// From Enter until the person finishes, or presses it again; and while the wake word is on.
    Tap,
    /// From Enter to Enter.
    Push,
    Always,
}

struct Talk {
    devices: Devices,
    listening: Listening,
    socket: Socket,
    decoder: pcm::Decoder,
    state: State,
    /// Enter has begun a turn, which is still being spoken.
    is_asked: bool,
    /// They have been told to speak, which waits for the microphone's first sound.
    is_invited: bool,
    /// The microphone stays open between turns.
    is_standing: bool,
    /// Turns begun here that have not ended.
    unanswered: usize,
    line_is_open: bool,
}

/// Runs until the input ends, the last reply is over and the microphone is closed. If it `stays`, it
/// runs until stopped, since the wake word may be turned on.
pub async fn talk(
    client: &Client,
    keyboard: &mut Keyboard,
    (listening, stays): (Listening, bool),
    thread: Option<&str>,
    devices: &lantern_config::Devices,
) -> Result<(), Error> {
    // So that a missing one is reported at once.
    Microphone::open(SampleRate::HEARING, devices.microphone.as_deref())?;
    let (mode, greeting) = match listening {
        Listening::Tap => (Mode::Wake, "Press Enter and speak, or type a message. Enter cuts in."),
        Listening::Push => {
            (Mode::Push, "Press Enter, speak, and press it again; or type a message.")
        }
        Listening::Always => (Mode::Open, "The microphone is open: just speak."),
    };
    let mut talk = Talk {
        devices: Devices::new(devices.clone()),
        listening,
        socket: client.socket(mode, thread, false).await?,
        decoder: pcm::Decoder::default(),
        state: State::Idle,
        is_asked: false,
        is_invited: false,
        is_standing: listening == Listening::Always,
        unanswered: 0,
        line_is_open: false,
    };
    talk.tend_devices().await?;
    eprintln!("{greeting} Ctrl-C quits.");
    let mut poll = interval(POLL);
    poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut typing = true;
    while typing || stays || talk.unanswered > 0 || talk.is_standing {
        tokio::select! {
            line = keyboard.line(), if typing => match line {
                Some(line) => talk.entered(line).await?,
                None => typing = false,
            },
            _ = poll.tick(), if talk.devices.is_busy() => {}
            message = talk.socket.next() => talk.received(message.and_then(Result::ok).ok_or_else(|| lost("it closed"))?)?,
        }
        talk.tend_devices().await?;
    }
    Ok(())
}

impl Talk {
    async fn entered(&mut self, line: String) -> Result<(), Error> {
        if !line.is_empty() {
            self.unanswered += 1;
            return self.send(ClientEvent::Text { text: line }).await;
        }
        if self.is_asked {
            self.tend_devices().await?;
            self.is_asked = false;
            return self.send(ClientEvent::Stop).await;
        }
        if self.listening == Listening::Always {
            let was_open = std::mem::replace(&mut self.is_standing, true);
            let reopen = ClientEvent::Mode { mode: Mode::Open };
            return self.send(if was_open { ClientEvent::Interrupt } else { reopen }).await;
        }
        if let Err(error) = self.devices.tend_microphone(Need::Turn) {
            return self.note(&error.to_string());
        }
        (self.is_asked, self.unanswered) = (true, self.unanswered + 1);
        self.is_invited = false;
        self.send(ClientEvent::Start).await
    }

    async fn tend_devices(&mut self) -> Result<(), Error> {
        match self.capture() {
            Ok(sound) if sound.is_empty() => {}
            Ok(sound) => {
                if self.is_asked && !std::mem::replace(&mut self.is_invited, true) {
                    self.note("Listening…")?;
                }
                self.socket.send(Message::binary(pcm::encode(&sound))).await.map_err(lost)?
            }
            Err(error) => {
                self.is_asked = false;
                self.note(&error.to_string())?;
                self.send(ClientEvent::Stop).await?;
            }
        }
        self.devices.note.take().map_or(Ok(()), |note| self.note(&note))
    }

    fn capture(&mut self) -> Result<Vec<f32>, DeviceError> {
        self.devices.tend_microphone(match (self.is_asked, self.is_standing) {
            (true, _) => Need::Turn,
            (_, true) => Need::Standing,
            _ => Need::None,
        })?;
        let (sound, is_first) = self.devices.poll()?;
        if is_first {
            self.devices.chime(tone::rising);
        }
        Ok(sound)
    }

    fn take_state(&mut self, state: State) {
        let was_listening = std::mem::replace(&mut self.state, state) == State::Listening;
        if was_listening != (state == State::Listening) {
            self.is_asked &= !was_listening;
            if self.is_standing && self.listening == Listening::Tap {
                self.devices.mark_turn(!was_listening);
            }
        }
    }

    fn take_wake_word(&mut self, WakeWord { on, phrase }: WakeWord) -> Result<(), Error> {
        if on && self.listening == Listening::Tap {
            self.is_standing = true;
            self.note(&format!("The microphone is open for the wake word: say “{phrase}”."))?;
        } else if !on && std::mem::take(&mut self.is_standing) {
            self.note("The microphone is closed. Enter opens it.")?;
        }
        Ok(())
    }

    fn received(&mut self, message: Message) -> Result<(), Error> {
        let event = match message {
            Message::Binary(bytes) => {
                self.devices.play(&self.decoder.decode(&bytes));
                return Ok(());
            }
            Message::Text(json) => serde_json::from_str(&json).map_err(lost)?,
            _ => return Ok(()),
        };
        match event {
            ServerEvent::State { state } => self.take_state(state),
            ServerEvent::WakeWord(wake_word) => self.take_wake_word(wake_word)?,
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
                if rings {
                    self.devices.chime(tone::ring);
                }
            }
            ServerEvent::Clear => self.devices.clear(),
            ServerEvent::Done { outcome, .. } => {
                self.unanswered = self.unanswered.saturating_sub(1);
                self.end_line()?;
                if outcome == Outcome::Empty && self.listening != Listening::Always {
                    self.note("I heard no speech.")?;
                }
            }
            ServerEvent::Error(problem) if problem.code == lantern_protocol::Code::Unauthorized => {
                return Err(problem.into());
            }
            ServerEvent::Error(problem) => self.note(&problem.message)?,
            ServerEvent::Ready { .. }
            | ServerEvent::Choices { .. }
            | ServerEvent::Listen
            | ServerEvent::Presence { .. }
            | ServerEvent::Noticed { .. }
            | ServerEvent::Look { .. }
            | ServerEvent::Transcript { .. } => {}
        }
        Ok(())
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
