//! Turns each observation into the timeline, and starts the work that is then due.

use jiff::{SignedDuration, Timestamp};
use lantern_protocol::limits::TITLE_CHARS;
use lantern_protocol::{Code, Observation, Problem, Sight};

use super::{Showing, Span, naming, triggers};
use crate::text::{one_line, visible, without_keys};
use crate::{Assistant, locked};

/// After a longer silence the machine was asleep, and the time is nobody's.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_secs(20);
/// What a window is credited with after the last input.
const READING: SignedDuration = SignedDuration::from_mins(1);
const SUMMARISING: SignedDuration = SignedDuration::from_mins(2);
const SEARCHING: SignedDuration = SignedDuration::from_mins(10);

pub(super) fn not_watching() -> Problem {
    Problem::new(
        Code::Conflict,
        "The light is off, so nothing is recorded; run `lantern watch on`.",
    )
}

/// The first call only starts the count.
fn is_due(last: &mut Option<Timestamp>, every: SignedDuration, now: Timestamp) -> bool {
    let is_due = last.get_or_insert(now).duration_until(now).abs() >= every;
    is_due && last.replace(now).is_some()
}

impl Assistant {
    pub fn observe(
        &self,
        Observation { sight, is_busy, limit }: Observation,
    ) -> Result<(), Problem> {
        let mut present = locked(&self.activity.present);
        if !self.controls.is_watching() {
            return Err(not_watching());
        }
        let now = self.clock.now();
        let time = now.timestamp();
        let is_unbroken =
            |span: &Span| span.end <= time && span.end.duration_until(time) <= LONGEST_SILENCE;
        let mut last =
            present.span.take().filter(is_unbroken).map(|last| Span { end: time, ..last });
        let (mut seen, mut has_fired) = (sight.map(|sight| self.span_of(sight, time)), false);
        if let (Some(idle), Some(last)) = (&mut seen, &mut last)
            && (idle.state, last.state) == (Showing::Idle, Showing::Window)
            && !present.is_busy
        {
            // Idleness shows only when it has lasted a while.
            let rest = SignedDuration::from_secs(self.settings.watching.idle_seconds.get().into());
            last.end = (time - rest + READING).clamp(last.start, time);
            idle.start = last.end;
        }
        self.store.write(|ledger| {
            last.iter().try_for_each(|last| ledger.extend_span(last.id, last.end))?;
            match (&mut seen, last) {
                (Some(seen), Some(last))
                    if (seen.state, &seen.app, &seen.title)
                        == (last.state, &last.app, &last.title) =>
                {
                    *seen = last
                }
                (Some(seen), last) => {
                    has_fired = triggers::fire_for(ledger, seen, last.as_ref(), &now)?;
                    seen.id = ledger.add_span(seen)?;
                }
                (None, _) => {}
            }
            Ok(())
        })?;
        let is_free_again = std::mem::replace(&mut present.is_busy, is_busy) && !is_busy;
        (present.span, present.limit) = (seen, limit.map(|limit| self.cleaned(&limit)));
        if self.show_suggestion(&present)? || has_fired || is_free_again {
            self.scheduler.wake();
            self.delivery.stir();
        }
        if is_due(&mut present.summarised_at, SUMMARISING, time) {
            self.in_background("A summary of activity", self.clone().summarise(present.epoch));
        }
        if is_due(&mut present.searched_at, SEARCHING, time) {
            self.in_background(
                "The search for patterns",
                self.clone().look_for_pattern(present.epoch),
            );
        }
        Ok(())
    }

    fn span_of(&self, sight: Sight, now: Timestamp) -> Span {
        let (state, (app, title)) = match sight {
            Sight::Window { app, title } => {
                (Showing::Window, (naming::app_name(&self.cleaned(&app)), self.cleaned(&title)))
            }
            Sight::Idle => (Showing::Idle, Default::default()),
            Sight::Locked => (Showing::Locked, Default::default()),
            Sight::Unavailable => (Showing::Unavailable, Default::default()),
        };
        Span { id: 0, start: now, end: now, state, site: naming::site_in(&app, &title), app, title }
    }

    pub(super) fn cleaned(&self, text: &str) -> String {
        one_line(
            &without_keys(&visible(text), &self.keys).replace(char::is_control, " "),
            TITLE_CHARS,
        )
    }

    fn in_background(
        &self,
        name: &'static str,
        work: impl Future<Output = Result<(), Problem>> + Send + 'static,
    ) {
        self.tasks.spawn(async move {
            if let Err(problem) = work.await {
                tracing::warn!("{name} failed: {:?}", problem.code);
            }
        });
    }

    /// Newest first.
    pub fn spans(&self, before: Option<super::SpanId>, most: u32) -> Result<Vec<Span>, Problem> {
        Ok(self.store.read(|ledger| ledger.spans_before(before, most))?)
    }
}
