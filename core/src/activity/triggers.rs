//! "Whenever I open Figma": once a sighting, which lasts until it has been out of sight for a while.

use jiff::{SignedDuration, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Span;
use crate::Assistant;
use crate::routines::fire;
use crate::store::{Error, Ledger};
use crate::understanding::{Setting, by_rule};
use crate::wording::say;

const BETWEEN_SIGHTINGS: SignedDuration = SignedDuration::from_mins(30);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trigger {
    pub name: String,
    pub is_site: bool,
    pub is_once: bool,
}

impl Trigger {
    pub(crate) fn read(text: &str, setting: &Setting) -> Option<Self> {
        let slots = by_rule("trigger", text, setting);
        let Some(slots) = slots else {
            // Any name can be given in quotes.
            let name = text.strip_prefix(QUOTED[0])?.strip_suffix(QUOTED[1])?.trim();
            return (!name.is_empty()).then(|| Self {
                name: name.into(),
                is_site: false,
                is_once: false,
            });
        };
        let name = slots.get("site").or(slots.get("app"))?.as_str()?.into();
        Some(Self {
            name,
            is_site: slots.contains_key("site"),
            is_once: slots.contains_key("is_once"),
        })
    }

    /// What `read` takes for this app or site.
    pub(super) fn phrase_for(name: &str) -> String {
        QUOTED.join(name)
    }

    pub(crate) fn in_words(&self) -> String {
        match (self.is_once, self.is_site) {
            (false, false) => say!(whenever_app, name = self.name),
            (false, true) => say!(whenever_site, name = self.name),
            (true, false) => say!(next_app, name = self.name),
            (true, true) => say!(next_site, name = self.name),
        }
    }
}

const QUOTED: [&str; 2] = ["whenever I open \"", "\""];

/// Whether any fired. `entered` is not in the timeline yet.
pub(super) fn fire_for(
    ledger: &Ledger,
    entered: &Span,
    left: Option<&Span>,
    now: &ZonedDateTime,
) -> Result<bool, Error> {
    let (time, mut has_fired) = (now.timestamp(), false);
    let lately = time - BETWEEN_SIGHTINGS..time;
    for mut routine in ledger.routines_without_time()? {
        let Some(trigger) = routine.schedule.trigger().cloned() else { continue };
        let fits = |span: &Span| span.is_in(&trigger.name);
        if routine.paused || !fits(entered) || left.is_some_and(fits) {
            continue;
        }
        if let Some(run) = ledger.runs(Some(&routine.id), 1)?.pop()
            && (lately.contains(&run.due) || ledger.windows(&lately)?.iter().any(fits))
        {
            continue;
        }
        fire(ledger, &routine, time, now)?;
        routine.schedule.until = trigger.is_once.then_some(time);
        ledger.put_routine(&routine, time)?;
        has_fired = true;
    }
    Ok(has_fired)
}

impl Assistant {
    /// Why it might never fire, as things stand.
    pub(crate) fn doubt_about(&self, trigger: &Trigger, can_ask: bool) -> Option<String> {
        let is_unknown = self.has_seen(&trigger.name) == Some(false);
        let unknown = is_unknown.then(|| say!(never_seen, name = trigger.name));
        unknown.into_iter().chain(self.why_unseen(can_ask)).reduce(|all, more| all + " " + &more)
    }
}
