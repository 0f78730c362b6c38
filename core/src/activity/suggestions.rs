//! A pattern, from being found to being answered.

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use lantern_config::data::PROMPTS;
use lantern_protocol::{Code, Problem, Purpose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::erasing::KEPT;
use super::patterns::{self, Pattern};
use super::{Present, Showing, restraint};
use crate::model::Prompt;
use crate::script::Script;
use crate::store::Matter;
use crate::tools::offer_suggestion;
use crate::words::words;
use crate::{Assistant, blocking, locked};

pub type SuggestionId = i64;

/// The orb shows one for no longer than this.
const WAITS: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Suggestion {
    pub id: SuggestionId,
    /// When it was found, and later when it was told.
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub standing: Standing,
    pub text: String,
    #[serde(flatten)]
    pub pattern: Pattern,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Waiting,
    Told,
    Accepted,
    Dismissed,
}

impl Suggestion {
    pub(super) fn is_waiting(&self, now: &ZonedDateTime) -> bool {
        self.standing == Standing::Waiting && self.at.duration_until(now.timestamp()) < WAITS
    }
}

/// Whether a model's wording has each name and each figure of the plain one, and no other figure.
fn is_faithful(worded: &str, plain: &str, pattern: &Pattern) -> bool {
    let figures = |text| {
        let mut figures = words(text);
        figures.retain(|word| word.contains(|c: char| c.is_ascii_digit()));
        figures.sort();
        figures
    };
    figures(worded) == figures(plain)
        && pattern.steps.iter().all(|step| worded.contains(&step.place))
}

impl Assistant {
    /// Newest first.
    pub fn suggestions(&self) -> Result<Vec<Suggestion>, Problem> {
        Ok(self.store.read(|ledger| ledger.suggestions(u32::MAX))?)
    }

    pub fn suggestion(&self, id: SuggestionId) -> Result<Suggestion, Problem> {
        let found = self.suggestions()?.into_iter().find(|own| own.id == id);
        found.ok_or_else(|| {
            Problem::new(
                Code::NotFound,
                "There is no such suggestion; `lantern suggestions` lists them.",
            )
        })
    }

    pub fn set_standing(
        &self,
        id: SuggestionId,
        standing: Standing,
    ) -> Result<Suggestion, Problem> {
        let present = locked(&self.activity.present);
        let old = self.suggestion(id)?;
        let at =
            if old.standing == Standing::Waiting { self.clock.now().timestamp() } else { old.at };
        let new = Suggestion { at, standing, ..old };
        self.store.write(|ledger| ledger.put_suggestion(&new))?;
        self.show_suggestion(&present)?;
        Ok(new)
    }

    pub(super) async fn look_for_pattern(self, epoch: u64) -> Result<(), Problem> {
        let (now, past) = (self.clock.now(), self.suggestions()?);
        if self.is_user_busy() || !restraint::allows_another(&self.settings.watching, &past, &now) {
            return Ok(());
        }
        let (assistant, zone, time) = (self.clone(), now.time_zone().clone(), now.timestamp());
        let found = blocking(move || {
            let spans = assistant.store.read(|ledger| ledger.windows(&(time - KEPT..time)))?;
            Ok(patterns::find_new(&spans, &zone, past.iter().map(|own| &own.pattern)))
        });
        let Some(pattern) = found.await? else { return Ok(()) };
        let plain = pattern.in_words(now.time_zone());
        let worded = self
            .worded(Prompt::plain(Purpose::Suggestion, &PROMPTS.suggestion, &plain), epoch)
            .await;
        let text = worded.filter(|worded| is_faithful(worded, &plain, &pattern)).unwrap_or(plain);
        let Some(_present) = self.activity.unchanged_since(epoch) else { return Ok(()) };
        let suggestion = Suggestion { id: 0, at: time, standing: Standing::Waiting, text, pattern };
        Ok(self.store.write(|ledger| ledger.put_suggestion(&suggestion))?)
    }

    /// Whether one has just come into view. That takes someone at the desk who is free.
    pub(super) fn show_suggestion(&self, present: &Present) -> Result<bool, Problem> {
        let now = self.clock.now();
        let is_shown = !present.is_busy
            && present.span.as_ref().is_some_and(|span| span.state == Showing::Window)
            && !restraint::is_quiet_hour(&self.settings.watching, &now)
            && self
                .store
                .read(|ledger| ledger.suggestions(1))?
                .iter()
                .any(|own| own.is_waiting(&now));
        Ok(self
            .activity
            .noticed
            .send_if_modified(|own| std::mem::replace(own, is_shown) != is_shown)
            && is_shown)
    }

    /// What to say unasked, if the user wants that.
    pub(crate) fn speak_up(&self) -> Result<Option<Script>, Problem> {
        if !*self.activity.noticed.borrow() || !self.speaks_up()? {
            return Ok(None);
        }
        let Some(latest) = self.store.read(|ledger| ledger.suggestions(1))?.pop() else {
            return Ok(None);
        };
        let (text, offer) = offer_suggestion(&self.set_standing(latest.id, Standing::Told)?, None);
        Ok(Some(Script {
            text,
            offers: vec![offer],
            shows: Some(Matter::Activity),
            is_unprompted: true,
            ..Script::default()
        }))
    }
}
