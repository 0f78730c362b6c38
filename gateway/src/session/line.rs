//! What a session talks through: a client's socket, or a translator's channels.

use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use lantern_protocol::limits::{FRAME_BYTES, IDLE};
use lantern_protocol::{Code, Problem};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout, timeout_at};

/// A client that takes no frame for this long has stopped reading.
const SEND_TIMEOUT: Duration = Duration::from_secs(10);

/// The line is of no more use. The client is told of the problem, if there is one.
pub struct Closed(pub Option<Problem>);

impl From<Problem> for Closed {
    fn from(problem: Problem) -> Self {
        Self(Some(problem))
    }
}

pub trait Line: Send {
    /// It may be cancelled at any time, and loses nothing.
    fn next(&mut self) -> impl Future<Output = Result<Message, Closed>> + Send;
    fn send(&mut self, frame: Message) -> impl Future<Output = Result<(), Closed>> + Send;
}

/// A client that is silent is pinged, and given up if it stays so.
pub struct Socket {
    socket: WebSocket,
    silent_since: Instant,
    is_pinged: bool,
}

impl Socket {
    pub fn new(socket: WebSocket) -> Self {
        Self { socket, silent_since: Instant::now(), is_pinged: false }
    }

    pub async fn close(mut self, last_words: Message) {
        if self.send(last_words).await.is_ok() {
            let frame = CloseFrame { code: close_code::POLICY, reason: "".into() };
            self.send(Message::Close(Some(frame))).await.ok();
        }
    }
}

impl Line for Socket {
    async fn next(&mut self) -> Result<Message, Closed> {
        loop {
            let Ok(frame) = timeout_at(self.silent_since + IDLE, self.socket.recv()).await else {
                if std::mem::replace(&mut self.is_pinged, true) {
                    let message = "The socket was silent and answered no ping; connect again.";
                    return Err(Problem::new(Code::BadRequest, message).into());
                }
                self.silent_since = Instant::now();
                self.send(Message::Ping(Default::default())).await?;
                continue;
            };
            (self.silent_since, self.is_pinged) = (Instant::now(), false);
            return frame.ok_or(Closed(None))?.map_err(|error| {
                let message = format!(
                    "That frame cannot be read ({error}); connect again and send valid frames of at most {} MiB.",
                    FRAME_BYTES >> 20
                );
                Problem::new(Code::BadRequest, message).into()
            });
        }
    }

    async fn send(&mut self, frame: Message) -> Result<(), Closed> {
        timeout(SEND_TIMEOUT, self.socket.send(frame))
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or(Closed(None))
    }
}

/// A session paces what it sends, so only its input needs a bound.
pub struct Channels(pub mpsc::Receiver<Message>, pub mpsc::UnboundedSender<Message>);

impl Line for Channels {
    async fn next(&mut self) -> Result<Message, Closed> {
        self.0.recv().await.ok_or(Closed(None))
    }

    async fn send(&mut self, frame: Message) -> Result<(), Closed> {
        self.1.send(frame).map_err(|_| Closed(None))
    }
}
