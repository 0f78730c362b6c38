//! Gets each notice to the user: to one socket, or else to the desktop and the inbox.

use std::collections::HashSet;
use std::sync::Mutex;

use async_stream::try_stream;
use futures_util::Stream;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use lantern_protocol::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::time::{Duration, Instant};

use super::{Kind, Routine};
use crate::wording::{self, FEW, say};
use crate::{Assistant, ThreadId, locked};

pub type NoticeId = i64;

/// A notice that has waited longer than this is told as something that was missed.
const FRESH: SignedDuration = SignedDuration::from_mins(2);
pub const RINGING: Duration = Duration::from_secs(60);
/// "Stop the timer" is still about the one that rang, if it comes just after the ringing ends.
const AFTER_RINGING: Duration = Duration::from_secs(10);

pub trait Desktop: Send + Sync {
    /// Shows a notification if it can, and does not wait.
    fn notify(&self, text: String);
}

#[derive(Clone, Copy)]
pub enum Stage {
    Shown = 1,
    Mentioned,
    Heard,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    #[serde(skip)]
    pub id: NoticeId,
    pub routine: String,
    pub kind: Kind,
    pub title: String,
    pub due: Timestamp,
    /// None if it was missed.
    pub output: Option<String>,
    /// A timer's conversation.
    pub thread: Option<String>,
    /// It only calls for attention, and has no steps.
    pub is_plain: bool,
}

/// A notice as the inbox and `/notifications` give it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub id: NoticeId,
    pub routine: String,
    #[schemars(with = "String")]
    pub kind: Kind,
    #[schemars(with = "String")]
    pub due: Timestamp,
    pub missed: bool,
    pub text: String,
}

impl Notice {
    pub fn new(routine: &Routine, due: Timestamp, output: Option<String>) -> Self {
        Self {
            id: 0,
            routine: routine.id.clone(),
            kind: routine.kind,
            title: routine.title(),
            due,
            output,
            thread: routine.thread.clone().filter(|_| routine.kind == Kind::Timer),
            is_plain: routine.steps.is_empty() && routine.kind != Kind::Heartbeat,
        }
    }

    pub fn is_fresh(&self, now: Timestamp) -> bool {
        self.output.is_some() && self.due.duration_until(now) <= FRESH
    }

    pub fn text(&self, now: &ZonedDateTime) -> String {
        let when = wording::moment(self.due, now);
        match &self.output {
            Some(output) if self.is_fresh(now.timestamp()) => output.clone(),
            Some(output) if !self.is_plain => {
                say!(from_earlier, title = self.title, when = when, output = output)
            }
            _ => say!(missed, title = self.title, when = when),
        }
    }

    fn message(self, now: &ZonedDateTime) -> Message {
        let (text, missed) = (self.text(now), self.output.is_none());
        Message { id: self.id, routine: self.routine, kind: self.kind, due: self.due, missed, text }
    }
}

#[derive(Default)]
pub struct Delivery {
    pub(super) room: Mutex<Room>,
    /// Changes whenever there may be something new for someone to say.
    pub(super) news: watch::Sender<()>,
}

#[derive(Default)]
pub(super) struct Room {
    pub seats: Vec<Seat>,
    /// Numbers the seats and their uses.
    pub count: u64,
    /// Being spoken now.
    pub claimed: HashSet<NoticeId>,
    /// Since when something has been ringing.
    pub ringing: Option<Instant>,
    /// The thread of the seat where it rings.
    pub rings_in: String,
}

/// A socket that can speak.
pub(super) struct Seat {
    pub id: u64,
    pub thread: String,
    /// Zero if nobody has spoken on it.
    pub used: u64,
    /// It is told only of the timers that were set on it.
    pub is_guests: bool,
}

impl Room {
    /// A timer where it was set, and the rest on the socket used last.
    pub fn seat_for(&self, notice: &Notice) -> Option<u64> {
        let was_set_on = |seat: &Seat| notice.thread.as_ref() == Some(&seat.thread);
        let seats = self.seats.iter().filter(|seat| !seat.is_guests || was_set_on(seat));
        seats.max_by_key(|seat| (was_set_on(seat), seat.used, seat.id)).map(|seat| seat.id)
    }
}

impl Delivery {
    pub(crate) fn stir(&self) {
        self.news.send_replace(());
    }

    pub(crate) fn has_listener(&self) -> bool {
        locked(&self.room).seats.iter().any(|seat| !seat.is_guests)
    }

    /// Whether anything was ringing. With a thread, it silences only what rings there.
    pub(crate) fn hush(&self, only_in: Option<&ThreadId>) -> bool {
        let mut room = locked(&self.room);
        let may = only_in.is_none_or(|thread| room.rings_in == thread.as_str());
        room.ringing.take_if(|_| may).is_some_and(|since| since.elapsed() < RINGING + AFTER_RINGING)
    }
}

impl Assistant {
    /// What the user has not heard, oldest first.
    pub fn inbox(&self) -> Result<Vec<Message>, Problem> {
        let (notices, now) =
            (self.store.read(|ledger| ledger.notices_before(Stage::Heard))?, self.clock.now());
        Ok(notices.into_iter().map(|notice| notice.message(&now)).collect())
    }

    /// Up to and with this one, so that nothing that came meanwhile is lost.
    pub fn clear_inbox(&self, last: NoticeId) -> Result<(), Problem> {
        Ok(self.store.write(|ledger| {
            let ids = ledger.notices_before(Stage::Heard)?.into_iter().map(|notice| notice.id);
            ledger.advance_notices(&ids.filter(|id| *id <= last).collect::<Vec<_>>(), Stage::Heard)
        })?)
    }

    /// The inbox, and then every notice as it comes, spoken or not.
    pub fn notifications(
        &self,
    ) -> Result<impl Stream<Item = Result<Message, Problem>> + use<>, Problem> {
        let (assistant, mut news) = (self.clone(), self.delivery.news.subscribe());
        let (mut notices, latest) = self
            .store
            .read(|ledger| Ok((ledger.notices_before(Stage::Heard)?, ledger.latest_notices(1)?)))?;
        let mut last = latest.first().map_or(0, |notice| notice.id);
        Ok(try_stream! {
            loop {
                for notice in notices {
                    last = last.max(notice.id);
                    yield notice.message(&assistant.clock.now());
                }
                news.changed().await.ok();
                notices = assistant.store.read(|ledger| ledger.notices_after(last))?;
            }
        })
    }

    /// Sends to the desktop what no socket is there to say, or has found no moment for.
    pub(super) fn show_unheard(&self) -> Result<(), Problem> {
        let (mut notices, now) =
            (self.store.read(|ledger| ledger.notices_before(Stage::Shown))?, self.clock.now());
        if self.delivery.has_listener() {
            notices.retain(|notice| notice.output.is_some() && !notice.is_fresh(now.timestamp()));
        }
        if !notices.is_empty() {
            let ids: Vec<_> = notices.iter().map(|notice| notice.id).collect();
            self.store.write(|ledger| ledger.advance_notices(&ids, Stage::Shown))?;
            let more = (notices.len() > FEW).then(|| say!(and_more, count = notices.len() - FEW));
            let lines: Vec<_> =
                notices.iter().take(FEW).map(|notice| notice.text(&now)).chain(more).collect();
            self.desktop.notify(lines.join("\n"));
        }
        Ok(())
    }
}
