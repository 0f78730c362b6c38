//! Changing a reminder, an alarm or a routine that is named by a description.

use jiff::{SignedDuration, ZonedDateTime};
use lantern_protocol::Risk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::timers::titles;
use super::{Author, Entry, Job, Reach, Refusal, Scene, Tool, entry, schedule};
use crate::routines::{Kind, Routine, Status, Wish};
use crate::script::{Offer, Order};
use crate::understanding::{When, corrected};
use crate::wording::{self, FEW, few, say};
use crate::{Assistant, words};

/// How many of a schedule's next runs a description is tried against.
const SLOTS: usize = 14;

pub fn tools() -> Vec<Entry> {
    vec![entry::<ChangeScheduled>()]
}

/// Changes a reminder, an alarm or a routine. Lantern tells the user what it did, or asks which.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ChangeScheduled {
    action: Action,
    kind: Option<Kind>,
    /// A word or two of its name.
    about: Option<String>,
    /// When it is due as things stand, such as `tomorrow at 3`.
    at: Option<String>,
    all: Option<bool>,
    /// For `move`, the new time.
    when: Option<String>,
    #[schemars(skip)]
    seconds: Option<i64>,
    #[schemars(skip)]
    is_next: Option<bool>,
    /// Those that were read back.
    #[schemars(skip)]
    ids: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Cancel,
    Move,
    Pause,
    Resume,
    Skip,
    Run,
}

impl Tool for ChangeScheduled {
    const NAME: &str = "change_scheduled";
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::Reschedules;

    fn prepare(self, scene @ Scene { assistant, author, .. }: &Scene) -> Result<Job, Refusal> {
        let is_bare =
            self.about.is_none() && self.at.is_none() && self.all.is_none() && self.ids.is_none();
        if scene.was_ringing
            && is_bare
            && self.action == Action::Cancel
            && self.kind == Some(Kind::Alarm)
        {
            return Ok(Self::answer("stop it".into(), say!(stopped)));
        }
        let (now, mut found) = (assistant.clock.now(), self.find(assistant)?);
        let items = |joint| few(found.iter().map(|own| described(own, &now)), FEW, joint);
        if found.len() > 1
            && (self.all != Some(true) || matches!(self.action, Action::Move | Action::Run))
        {
            return Ok(Self::asking(
                say!(which, items = items("or")),
                Offer::asking("answer_which", Order::new(Self::NAME, self)),
            ));
        }
        if matches!(self.action, Action::Run | Action::Resume) {
            found.iter().try_for_each(|own| own.check_rights(&scene.scopes))?;
        }
        let settled = Self { ids: Some(found.iter().map(|own| own.id.clone()).collect()), ..self };
        let ending: Vec<_> =
            found.iter().filter(|own| !settled.is_one_run_of(own, assistant)).collect();
        let is_much = ending.len() > 1
            || ending.iter().any(|own| own.schedule.repeats() || *author == Author::Model);
        let intent = format!(
            "{} your {}",
            json!(settled.action).as_str().unwrap_or_default(),
            titles(&found, "and")
        );
        match settled.action {
            Action::Cancel if is_much && *author != Author::Confirmed => {
                let items = few(ending.iter().map(|own| described(own, &now)), FEW, "and");
                Ok(Self::asking(
                    say!(cancel_them, items = items),
                    Offer::of(Order::new(Self::NAME, settled)),
                ))
            }
            Action::Move => settled.propose(scene, found.remove(0)),
            Action::Run if found[0].kind != Kind::Routine => Err(say!(not_a_routine).into()),
            Action::Run => Ok(Self::job(intent, run(assistant.clone(), found.remove(0).id))),
            _ => {
                let assistant = assistant.clone();
                Ok(Self::blocking_job(intent, move || settled.carry_out(&assistant, &found)))
            }
        }
    }
}

impl ChangeScheduled {
    /// "Tomorrow's alarm" is not the whole of a daily one.
    fn is_one_run_of(&self, routine: &Routine, assistant: &Assistant) -> bool {
        let at = self.at.as_deref().and_then(|at| When::read(at, &assistant.setting()));
        routine.schedule.repeats() && at.is_some_and(|at| at.names_a_day())
    }

    /// At least one.
    fn find(&self, assistant: &Assistant) -> Result<Vec<Routine>, Refusal> {
        let (mut found, setting) = (assistant.routines(self.kind)?, assistant.setting());
        let is_at = |when: &When, routine: &Routine| {
            let later = routine.schedule.after(routine.next.unwrap_or(setting.now.timestamp()));
            let mut slots = routine.next.into_iter().chain(later).take(SLOTS);
            slots.any(|slot| {
                when.describes(&slot.to_zoned_datetime(setting.now.time_zone().clone()), &setting)
            })
        };
        let at = self
            .at
            .as_deref()
            .map(|at| When::read(at, &setting).ok_or_else(|| say!(unread_time, when = at)))
            .transpose()?;
        // "My morning routine" may be told by its name or by its time.
        let about_time = self.about.as_deref().and_then(|about| When::read(about, &setting));
        let is_named = |routine: &Routine| {
            self.about.as_ref().is_none_or(|about| words::describes(about, &routine.all_words()))
        };
        let has_name = found.iter().any(is_named);
        found.retain(|routine| match &self.ids {
            Some(ids) => ids.contains(&routine.id),
            None => {
                routine.kind != Kind::Timer
                    && if has_name {
                        is_named(routine)
                    } else {
                        about_time.as_ref().is_some_and(|when| is_at(when, routine))
                    }
                    && at.as_ref().is_none_or(|when| is_at(when, routine))
            }
        });
        if self.action == Action::Resume && found.iter().any(|routine| routine.paused) {
            found.retain(|routine| routine.paused);
        }
        found.truncate(if self.is_next == Some(true) { 1 } else { usize::MAX });
        if found.is_empty() {
            return Err(say!(
                no_match,
                kind = json!(self.kind.unwrap_or(Kind::Reminder)).as_str().unwrap_or_default()
            )
            .into());
        }
        Ok(found)
    }

    fn propose(mut self, scene: &Scene, routine: Routine) -> Result<Job, Refusal> {
        let setting = scene.assistant.setting();
        let when = match (self.seconds.take(), routine.next, &self.when) {
            (Some(seconds), Some(next), _) if !routine.schedule.repeats() => {
                let later = next.checked_add(SignedDuration::from_secs(seconds))?;
                Some(crate::routines::Schedule::once(later, &routine.schedule.zone).words)
            }
            (_, _, None) => None,
            (_, _, Some(new)) => Some(match routine.phrase(&setting.now) {
                Some(old) => corrected(&old, new, &setting),
                None if When::read(new, &setting).is_some_and(|when| !when.recurs()) => {
                    return Err(say!(whole_schedule).into());
                }
                None => new.clone(),
            }),
        };
        let is_once = when
            .as_ref()
            .and_then(|when| When::read(when, &setting))
            .is_some_and(|when| !when.recurs());
        if routine.schedule.repeats() && (is_once || self.is_one_run_of(&routine, &scene.assistant))
        {
            return Err(
                say!(series, title = routine.title(), schedule = routine.schedule.words).into()
            );
        }
        self.when.clone_from(&when);
        let wish = Wish { when, kind: Some(routine.kind), ..Wish::default() };
        schedule::propose::<Self>(scene, wish, Some(routine), true, Order::new(Self::NAME, self))
    }

    fn carry_out(
        &self,
        assistant: &Assistant,
        found: &[Routine],
    ) -> Result<String, lantern_protocol::Problem> {
        let (now, setting) = (assistant.clock.now(), assistant.setting());
        let (mut sentences, mut cancelled, mut paused) = (Vec::new(), Vec::new(), Vec::new());
        for routine in found {
            let is_skipped = self.action == Action::Skip || self.is_one_run_of(routine, assistant);
            match (self.action, routine.next) {
                (Action::Resume, _) => {
                    let resumed = assistant.change_routine(&routine.id, |own| {
                        own.set_paused(false, now.timestamp())
                    })?;
                    sentences.push(say!(
                        resumed_one,
                        title = resumed.title(),
                        when = resumed.when(&now)
                    ));
                }
                (_, Some(next)) if is_skipped => {
                    let (due, when) = (
                        next.to_zoned_datetime(now.time_zone().clone()),
                        wording::moment(next, &now),
                    );
                    let at = self.at.as_deref().and_then(|at| When::read(at, &setting));
                    if at.is_some_and(|at| !at.describes(&due, &setting)) {
                        sentences.push(say!(only_next, title = routine.title(), when = when));
                    } else {
                        assistant.change_routine(&routine.id, |own| {
                            own.next = own.schedule.after(next).next()
                        })?;
                        sentences.push(say!(skipped, title = routine.title(), when = when));
                    }
                }
                (Action::Cancel, _) if !is_skipped => {
                    assistant.remove_routine(&routine.id)?;
                    cancelled.push(routine.clone());
                }
                _ => paused
                    .push(assistant.change_routine(&routine.id, |own| {
                        own.set_paused(true, now.timestamp())
                    })?),
            }
        }
        sentences.extend(
            (!cancelled.is_empty()).then(|| say!(cancelled, titles = titles(&cancelled, "and"))),
        );
        sentences.extend(
            (!paused.is_empty()).then(|| say!(paused_one, titles = titles(&paused, "and"))),
        );
        Ok(sentences.join(" "))
    }
}

fn described(routine: &Routine, now: &ZonedDateTime) -> String {
    if routine.schedule.repeats() {
        say!(due, title = routine.title(), when = routine.schedule.words)
    } else {
        routine.with_time(now)
    }
}

/// What it has to say.
pub(super) async fn run(assistant: Assistant, id: String) -> Result<String, String> {
    let run = assistant.run_now(&id, false).await.map_err(|problem| problem.message)?;
    match (run.error, run.status) {
        (Some(error), _) => Err(format!("{} {error}", run.output).trim().into()),
        _ if !run.output.is_empty() => Ok(run.output),
        (None, Status::Running) => Ok(say!(goes_on)),
        (None, _) => Ok(say!(ran_silently)),
    }
}
