//! One socket's part in delivery: it says what is due there, and rings until it is stopped.

use lantern_protocol::Problem;
use tokio::sync::watch;
use tokio::time::{Duration, Instant, sleep_until};

use super::delivery::{RINGING, Seat};
use super::{Bulletin, Kind, NoticeId, Stage};
use crate::script::Script;
use crate::{Assistant, ThreadId, locked};

/// Leaves the person room to speak first, after they connect and after each reply.
const COURTESY: Duration = Duration::from_secs(1);
const BETWEEN_RINGS: Duration = Duration::from_secs(4);

pub struct Herald {
    assistant: Assistant,
    seat: u64,
    thread: ThreadId,
    news: watch::Receiver<()>,
    has_news: bool,
    quiet_since: Instant,
    speaking: Option<Bulletin>,
    /// The words, and since when.
    ring: Option<(String, Instant)>,
    rung: Vec<NoticeId>,
    /// It is the orb of the desktop that is watched, so suggestions are said here.
    pub is_at_desktop: bool,
}

pub enum Call {
    /// A turn of the conversation. `settle` follows.
    Bulletin {
        script: Script,
        rings: bool,
    },
    RingAgain(String),
}

impl Herald {
    pub fn new(assistant: &Assistant, thread: &ThreadId, is_guests: bool) -> Self {
        let mut room = locked(&assistant.delivery.room);
        room.count += 1;
        let seat = room.count;
        room.seats.push(Seat { id: seat, thread: thread.as_str().into(), used: 0, is_guests });
        let (assistant, news) = (assistant.clone(), assistant.delivery.news.subscribe());
        Self {
            assistant,
            seat,
            thread: thread.clone(),
            news,
            has_news: true,
            quiet_since: Instant::now(),
            speaking: None,
            ring: None,
            rung: Vec::new(),
            is_at_desktop: false,
        }
    }

    /// The person has spoken here.
    pub fn note_use(&mut self) {
        let mut room = locked(&self.assistant.delivery.room);
        room.count += 1;
        let used = room.count;
        room.seats.iter_mut().filter(|seat| seat.id == self.seat).for_each(|seat| seat.used = used);
        self.has_news = true;
    }

    pub fn stop_ringing(&mut self) {
        self.ring = None;
    }

    /// Waits for something to say. It may be cancelled at any time, and loses nothing.
    pub async fn next(&mut self) -> Call {
        loop {
            sleep_until(self.quiet_since + COURTESY).await;
            if std::mem::take(&mut self.has_news) && !self.assistant.controls.is_paused() {
                match self.claim() {
                    Ok(Some(call)) => return call,
                    Ok(None) => {}
                    Err(problem) => tracing::warn!("{problem}"),
                }
            }
            tokio::select! {
                _ = self.news.changed() => self.has_news = true,
                () = sleep_until(self.quiet_since + BETWEEN_RINGS), if self.ring.is_some() => {
                    let ringing = locked(&self.assistant.delivery.room).ringing;
                    let has_ended = self.ring.take_if(|(_, since)| ringing.is_none() || since.elapsed() >= RINGING).is_some();
                    if has_ended && ringing.is_some() {
                        // Nobody stopped it, so perhaps nobody heard.
                        self.assistant.store.write(|ledger| ledger.return_to_inbox(&self.rung)).ok();
                    }
                    if let Some((words, _)) = &self.ring {
                        return Call::RingAgain(words.trim().into());
                    }
                }
            }
        }
    }

    /// A reply has ended, with this many bytes heard, or none if the voice failed. What a bulletin
    /// did not get to is said later.
    pub fn settle(&mut self, heard: Option<usize>) -> Result<(), Problem> {
        self.quiet_since = Instant::now();
        let Some(bulletin) = self.speaking.take() else { return Ok(()) };
        // If this fails they stay claimed, or a full disk would have them said for ever.
        match heard {
            Some(0) => {}
            Some(bytes) => bulletin.settle(&self.assistant.store, bytes)?,
            None => {
                let notices: Vec<_> = bulletin.notices().collect();
                self.assistant.desktop.notify(bulletin.script.text.clone());
                self.assistant
                    .store
                    .write(|ledger| ledger.advance_notices(&notices, Stage::Mentioned))?;
            }
        }
        let mut room = locked(&self.assistant.delivery.room);
        room.claimed.retain(|id| bulletin.notices().all(|own| own != *id));
        self.has_news = true;
        Ok(())
    }

    fn claim(&mut self) -> Result<Option<Call>, Problem> {
        let is_busy = self.assistant.is_user_busy();
        let (mut room, now) = (locked(&self.assistant.delivery.room), self.assistant.clock.now());
        let mut notices =
            self.assistant.store.read(|ledger| ledger.notices_before(Stage::Mentioned))?;
        notices.retain(|notice| {
            let is_today = now.time_zone().to_datetime(notice.due).date() == now.date();
            let is_over = matches!(notice.kind, Kind::Routine | Kind::Heartbeat)
                && !is_today
                && !notice.is_fresh(now.timestamp());
            let can_wait = !matches!(notice.kind, Kind::Timer | Kind::Alarm);
            let is_held = is_over || (is_busy && can_wait) || room.claimed.contains(&notice.id);
            !is_held && room.seat_for(notice) == Some(self.seat)
        });
        if notices.is_empty() {
            drop(room);
            let script = if self.is_at_desktop { self.assistant.speak_up()? } else { None };
            return Ok(script.map(|script| Call::Bulletin { script, rings: false }));
        }
        let bulletin = Bulletin::of(notices, &now, false);
        room.claimed.extend(bulletin.notices());
        let rings = !bulletin.ring.is_empty();
        if rings {
            let earlier = self
                .ring
                .take()
                .filter(|_| room.ringing.is_some())
                .map(|ring| ring.0)
                .unwrap_or_default();
            room.rings_in = self.thread.as_str().into();
            self.rung = bulletin.notices().collect();
            (self.ring, room.ringing) =
                (Some((earlier + &bulletin.ring, Instant::now())), Some(Instant::now()));
        }
        let script = Script { is_unprompted: true, ..bulletin.script.clone() };
        self.speaking = Some(bulletin);
        Ok(Some(Call::Bulletin { script, rings }))
    }
}

impl Drop for Herald {
    fn drop(&mut self) {
        self.settle(Some(0)).ok();
        locked(&self.assistant.delivery.room).seats.retain(|seat| seat.id != self.seat);
        self.assistant.delivery.stir();
    }
}
