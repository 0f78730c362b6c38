//! The one task that keeps time: it gives the engine the clock, and starts what the engine decides.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use lantern_protocol::Problem;
use tokio::sync::{Notify, Semaphore};

use super::{engine, flow};
use crate::{Assistant, blocking};

/// A sleep does not count the time that the machine is suspended, so the clock is read this often.
const RECHECK: Duration = Duration::from_secs(1);
const TIDY: SignedDuration = SignedDuration::from_hours(1);
const FLOWS_AT_ONCE: usize = 4;
/// What has had its last run stays in history for this long.
const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

pub struct Scheduler {
    is_running: AtomicBool,
    woken: Notify,
    pub(super) turns: Semaphore,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self {
            is_running: false.into(),
            woken: Notify::new(),
            turns: Semaphore::new(FLOWS_AT_ONCE),
        }
    }
}

impl Scheduler {
    pub fn is_running(&self) -> bool {
        self.is_running.load(Ordering::Relaxed)
    }

    pub fn wake(&self) {
        self.woken.notify_one();
    }
}

impl Assistant {
    /// Keeps every promise from now on. Only the home's one gateway does.
    pub fn keep_time(&self) -> Result<impl Future<Output = ()> + use<>, Problem> {
        self.store.write(|ledger| ledger.release_runs())?;
        self.scheduler.is_running.store(true, Ordering::Relaxed);
        let assistant = self.clone();
        Ok(async move {
            let (mut tidied, mut has_failed) = (None, false);
            loop {
                let wait = assistant.look_at_clock(&mut tidied).await;
                if let (Err(problem), false) =
                    (&wait, std::mem::replace(&mut has_failed, wait.is_err()))
                {
                    tracing::warn!("The scheduler is held up. {problem}");
                }
                tokio::time::timeout(wait.unwrap_or(RECHECK), assistant.scheduler.woken.notified())
                    .await
                    .ok();
            }
        })
    }

    /// Gives how long to sleep.
    async fn look_at_clock(&self, tidied: &mut Option<Timestamp>) -> Result<Duration, Problem> {
        let (assistant, now) = (self.clone(), self.clock.now().timestamp());
        if tidied.is_none_or(|at| at.duration_until(now).abs() > TIDY) {
            let assistant = self.clone();
            blocking(move || assistant.tidy(now)).await?;
            *tidied = Some(now);
        }
        if self.controls.is_paused() {
            return Ok(RECHECK);
        }
        self.show_unheard()?;
        match self.store.read(|ledger| ledger.next_deadline())? {
            Some(due) if due <= now => {
                blocking(move || assistant.settle_due()).await.map(|()| Duration::ZERO)
            }
            // Times are stored to the millisecond.
            due => Ok(due.map_or(RECHECK, |due| {
                RECHECK.min(now.duration_until(due).unsigned_abs() + Duration::from_millis(1))
            })),
        }
    }

    pub(crate) fn settle_due(&self) -> Result<(), Problem> {
        for run in self.store.write(|ledger| engine::tick(ledger, &self.clock.now()))? {
            self.tasks.spawn(flow::follow(self.clone(), run, flow::Audience::new()));
        }
        self.delivery.stir();
        Ok(())
    }

    fn tidy(&self, now: Timestamp) -> Result<(), Problem> {
        if let Err(problem) = self.prune_activity() {
            tracing::warn!("Old activity was not pruned. {problem}");
        }
        Ok(self.store.write(|ledger| {
            engine::rewind(ledger, now)?;
            ledger.remove_routines_ended_before(now.checked_sub(KEPT).unwrap_or(Timestamp::MIN))
        })?)
    }
}
