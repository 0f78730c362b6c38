//! Presence, the wake word, and the manner of the voice. All are the owner's to set at any moment.

use std::sync::atomic::{AtomicBool, Ordering};

use lantern_protocol::{Code, Presence, PresenceChange, Problem, WakeWord};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::hearing::default_wake_word;
use crate::store::{Error, Key, Store};
use crate::wording::{FEW, few, say};
use crate::{Assistant, ThreadId};

const PACE: f32 = 1.15;

/// Steps from the usual.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manner {
    pub volume: i8,
    pub pace: i8,
}

impl Manner {
    pub fn gain(self) -> f32 {
        1.5_f32.powi(self.volume.into())
    }

    pub fn speed(self) -> f32 {
        PACE.powi(self.pace.into())
    }

    /// At the step that is nearest to this speed, from half the usual to twice.
    pub fn at_speed(self, speed: f32) -> Self {
        Self { pace: speed.clamp(0.5, 2.0).log(PACE).round() as i8, ..self }
    }

    pub(crate) fn is_possible(self) -> bool {
        (-5..=2).contains(&self.volume) && (-3..=3).contains(&self.pace)
    }
}

pub struct Controls {
    presence: watch::Sender<Presence>,
    manner: watch::Sender<Manner>,
    pub(crate) wake_word: watch::Sender<WakeWord>,
    /// The thread of the last guest to have asked for their own microphone to be closed.
    pub(crate) unheard: watch::Sender<Option<ThreadId>>,
    has_light: AtomicBool,
}

impl Controls {
    /// A pause outlasts a restart, and watching does not.
    pub(crate) fn load(store: &Store) -> Result<Self, Error> {
        let (is_paused, manner) =
            store.read(|ledger| Ok((ledger.state(Key::Paused)?, ledger.state(Key::Manner)?)))?;
        let wake_word: Option<_> = store.read(|ledger| ledger.state(Key::WakeWord))?;
        let presence = if is_paused { Presence::Paused } else { Presence::Resting };
        Ok(Self {
            presence: watch::Sender::new(presence),
            manner: watch::Sender::new(manner),
            wake_word: watch::Sender::new(wake_word.unwrap_or_else(default_wake_word)),
            unheard: watch::Sender::default(),
            has_light: false.into(),
        })
    }

    pub fn unheard(&self) -> watch::Receiver<Option<ThreadId>> {
        self.unheard.subscribe()
    }

    pub fn presence(&self) -> watch::Receiver<Presence> {
        self.presence.subscribe()
    }

    /// It is marked as changed whenever it is set, even to what it was.
    pub fn wake_word(&self) -> watch::Receiver<WakeWord> {
        self.wake_word.subscribe()
    }

    pub fn is_paused(&self) -> bool {
        *self.presence.borrow() == Presence::Paused
    }

    pub fn is_watching(&self) -> bool {
        *self.presence.borrow() == Presence::Watching
    }

    pub(crate) fn has_light(&self) -> bool {
        self.has_light.load(Ordering::Relaxed)
    }

    pub fn manner(&self) -> Manner {
        *self.manner.borrow()
    }
}

impl Assistant {
    /// Whether a face is there to show the light. When the last one goes, the light is off.
    pub fn set_has_light(&self, has_light: bool) {
        self.controls.has_light.store(has_light, Ordering::Relaxed);
        if !has_light {
            self.change_presence(PresenceChange::StopWatching).ok();
        }
    }

    /// Gives the sentence that says what it means.
    pub fn change_presence(&self, change: PresenceChange) -> Result<String, Problem> {
        let (presence, sentence) = match (change, self.controls.is_paused()) {
            (PresenceChange::Watch, true) => {
                return Err(Problem::new(Code::Conflict, say!(watch_while_paused)));
            }
            (PresenceChange::StopWatching, true) => return Ok(say!(not_watching)),
            (PresenceChange::Resume, false) => return Ok(say!(not_paused)),
            (PresenceChange::Watch, false) if !self.controls.has_light() => {
                (Presence::Watching, format!("{} {}", say!(watching), say!(no_observer)))
            }
            (PresenceChange::Watch, false) => (Presence::Watching, say!(watching)),
            (PresenceChange::StopWatching, false) => (Presence::Resting, say!(not_watching)),
            (PresenceChange::Pause, _) => {
                self.store.write(|ledger| {
                    ledger.set_state(Key::IsInterviewing, &false)?;
                    ledger.set_state(Key::Paused, &true)
                })?;
                self.delivery.hush(None);
                (Presence::Paused, self.what_a_pause_silences()?)
            }
            (PresenceChange::Resume, true) => {
                self.store.write(|ledger| {
                    ledger.set_state(Key::SilencedUntil, &Some(self.clock.now().timestamp()))?;
                    ledger.set_state(Key::Paused, &false)
                })?;
                (Presence::Resting, say!(resumed))
            }
        };
        self.controls.presence.send_if_modified(|own| std::mem::replace(own, presence) != presence);
        if presence != Presence::Watching {
            drop(self.activity.lose_sight());
        }
        self.scheduler.wake();
        self.delivery.stir();
        Ok(sentence)
    }

    pub(crate) fn set_manner(&self, manner: Manner) -> Result<(), Problem> {
        self.store.write(|ledger| ledger.set_state(Key::Manner, &manner))?;
        self.controls.manner.send_replace(manner);
        Ok(())
    }

    fn what_a_pause_silences(&self) -> Result<String, Problem> {
        let (mut routines, now) = (self.routines(None)?, self.clock.now());
        routines.retain(|routine| routine.next.is_some());
        Ok(match routines.is_empty() {
            true => say!(paused),
            false => say!(
                paused_naming,
                items = few(routines.iter().map(|own| own.with_time(&now)), FEW - 2, "and")
            ),
        })
    }
}
