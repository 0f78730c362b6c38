//! Carries out what the mind decides, on the socket and the devices, and finds the gateway again.

use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use lantern_audio::tone;
use lantern_config::Config;
use lantern_face::devices::{Devices, POLL};
use lantern_face::{Client, Method, Socket, window};
use lantern_observer::{Desktop, Observer};
use lantern_protocol::{ClientEvent, Mode, PresenceChange, ServerEvent, pcm};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use crate::layout::Saved;
use crate::mind::{Action, Input, Mind};
use crate::view::View;

const RECONNECT: Duration = Duration::from_millis(500);
/// A gateway that has stopped answering is as good as gone, and the light must not outlast it.
const PING: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(12);

pub struct Link {
    config: Config,
    mind: Mind,
    devices: Devices,
    gateway: Option<(Client, Socket)>,
    /// The mode that the gateway was told as the microphone opened, which undoes a "stop listening".
    mode: Option<Mode>,
    last_frame: Instant,
    /// Goes on with the same conversation after a reconnection.
    thread: Option<String>,
    decoder: pcm::Decoder,
    /// None on a satellite.
    desktop: Option<Desktop>,
    /// There is one exactly while the orb is lit.
    observer: Option<Observer>,
    notes: (mpsc::UnboundedSender<String>, mpsc::UnboundedReceiver<String>),
    views: watch::Sender<View>,
    wake: Box<dyn Fn()>,
}

impl Link {
    pub fn new(
        config: Config,
        is_satellite: bool,
        views: watch::Sender<View>,
        wake: Box<dyn Fn()>,
    ) -> Self {
        Self {
            mind: Mind::new(
                config.settings.orb.follow_up,
                Saved::load(&config.paths).offers_watching,
                is_satellite,
            ),
            devices: Devices::new(config.settings.devices.clone()),
            desktop: (!is_satellite).then(|| Desktop::new(&config)),
            observer: None,
            notes: mpsc::unbounded_channel(),
            config,
            gateway: None,
            mode: None,
            last_frame: Instant::now(),
            thread: None,
            decoder: pcm::Decoder::default(),
            views,
            wake,
        }
    }

    pub async fn run(
        mut self,
        find: impl AsyncFn() -> Option<Client>,
        mut inputs: mpsc::UnboundedReceiver<Input>,
    ) {
        let connect = async |thread: Option<String>| loop {
            if let Some(client) = find().await
                && let Ok(Ok(socket)) =
                    timeout(PATIENCE, client.socket(Mode::Open, thread.as_deref(), true)).await
            {
                return (client, socket);
            }
            sleep(RECONNECT).await;
        };
        let (mut connecting, mut ping) = (None, tokio::time::interval(PING));
        loop {
            self.show();
            if self.gateway.is_none() && connecting.is_none() {
                connecting = Some(Box::pin(connect(self.thread.clone())));
            }
            let deadline = self
                .mind
                .deadline()
                .into_iter()
                .chain(self.devices.is_busy().then(|| Instant::now() + POLL))
                .min();
            tokio::select! {
                Some(gateway) = async { Some(connecting.as_mut()?.await) } => {
                    (self.gateway, connecting, self.last_frame) = (Some(gateway), None, Instant::now());
                    self.mode = None;
                }
                input = inputs.recv() => match input {
                    Some(input) => self.handle(input).await,
                    None => return,
                },
                Some(frame) = async { Some(self.gateway.as_mut()?.1.next().await) } => self.receive(frame.and_then(Result::ok)).await,
                Some(note) = self.notes.1.recv() => self.handle(Input::Note(note)).await,
                _ = ping.tick() => match self.last_frame.elapsed() < PATIENCE {
                    true => self.send(Message::Ping(Default::default())).await,
                    false => self.gateway = None,
                },
                () = sleep_until(deadline.unwrap_or_else(Instant::now).into()), if deadline.is_some() => {}
            }
            self.mind.expire(Instant::now());
            if self.gateway.is_none() {
                self.handle(Input::Disconnected).await;
            }
            self.tend_devices().await;
        }
    }

    async fn receive(&mut self, frame: Option<Message>) {
        self.last_frame = Instant::now();
        match frame {
            None | Some(Message::Close(_)) => self.gateway = None,
            Some(Message::Binary(bytes)) => self.devices.play(&self.decoder.decode(&bytes)),
            Some(Message::Text(json)) => {
                let Ok(event) = serde_json::from_str(&json) else { return };
                if let ServerEvent::Ready { thread, .. } = &event {
                    self.thread = Some(thread.clone());
                }
                self.handle(Input::Server(event)).await;
            }
            Some(_) => {}
        }
    }

    async fn handle(&mut self, input: Input) {
        let actions = self.mind.handle(Instant::now(), input);
        self.tend_observer();
        for action in actions {
            match action {
                Action::Send(event) => {
                    self.send_sound().await.ok();
                    self.send(Message::text(json!(event).to_string())).await
                }
                Action::ClearSound => self.devices.clear(),
                Action::MarkTurn { is_listening } => self.devices.mark_turn(is_listening),
                Action::Look(id) => self.observer.iter().for_each(|own| own.look(id.clone())),
                Action::Chime => self.devices.chime(tone::ring),
                Action::NeverOfferWatching => {
                    Saved::change(&self.config.paths, |saved| saved.offers_watching = false)
                }
                Action::Open { is_chat } => {
                    let Some(client) = self.gateway.as_ref().map(|own| own.0.clone()) else {
                        continue;
                    };
                    let (page, notes) = (
                        is_chat.then(|| window::chat_page(self.thread.as_deref())),
                        self.notes.0.clone(),
                    );
                    tokio::spawn(async move {
                        window::open(&client, page)
                            .await
                            .map_err(|error| notes.send(error.to_string()))
                    });
                }
                Action::Presence(change) => {
                    let Some((client, _)) = &self.gateway else { continue };
                    let note = match timeout(
                        PATIENCE,
                        client.send::<Value>(
                            Method::POST,
                            &["presence"],
                            &json!({ "change": change }),
                        ),
                    )
                    .await
                    {
                        Ok(Ok(reply)) => reply["text"]
                            .as_str()
                            .filter(|_| change == PresenceChange::Pause)
                            .map(Into::into),
                        failed => failed.ok().and_then(Result::err).map(|error| error.to_string()),
                    };
                    self.devices.note = note;
                }
            }
        }
    }

    /// The light comes on before the first capture, and the observer goes before the light does.
    fn tend_observer(&mut self) {
        match (&self.desktop, &self.gateway, &self.observer) {
            _ if !self.mind.is_lit() => self.observer = None,
            (Some(desktop), Some((client, _)), None) => {
                self.show();
                let notes = self.notes.0.clone();
                self.observer =
                    Some(desktop.watch(client.clone(), move |note| drop(notes.send(note))));
            }
            _ => {}
        }
    }

    async fn tend_devices(&mut self) {
        let mode = self.mind.mode();
        if std::mem::replace(&mut self.mode, mode) != mode
            && let Some(mode) = mode
        {
            self.send(Message::text(json!(ClientEvent::Mode { mode }).to_string())).await;
        }
        let opened = self.devices.tend_microphone(self.mind.need());
        if let Err(error) = opened.and(self.send_sound().await) {
            self.handle(Input::Deaf(error.to_string())).await;
        }
        if let Some(note) = self.devices.note.take() {
            self.handle(Input::Note(note)).await;
        }
    }

    async fn send_sound(&mut self) -> Result<(), lantern_audio::DeviceError> {
        let (sound, is_first) = self.devices.poll()?;
        if is_first {
            // The ring comes first, since a speaker can be slow to open.
            self.show();
            self.devices.chime(tone::rising);
        }
        if !sound.is_empty() {
            self.send(Message::binary(pcm::encode(&sound))).await;
        }
        Ok(())
    }

    async fn send(&mut self, frame: Message) {
        if let Some((_, socket)) = &mut self.gateway
            && !matches!(timeout(PATIENCE, socket.send(frame)).await, Ok(Ok(())))
        {
            self.gateway = None;
        }
    }

    /// The levels alone wake nothing, since the orb is already moving whenever they matter.
    fn show(&self) {
        let (heard_level, said_level) = (self.devices.heard_level, self.devices.said_level);
        let view =
            View { has_ring: self.devices.has_ring(), heard_level, said_level, ..self.mind.view() };
        let old = self.views.send_replace(view.clone());
        if (View { heard_level, said_level, ..old }) != view {
            (self.wake)();
        }
    }
}
