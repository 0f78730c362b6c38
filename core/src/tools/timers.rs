//! Timers, and snoozing.

use jiff::SignedDuration;
use lantern_protocol::{PresenceChange, Risk, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Author, Entry, Job, Reach, Refusal, Scene, Tool, entry};
use crate::routines::{Kind, Notice, Routine, Wish, timer_end};
use crate::script::{Offer, Order};
use crate::wording::{FEW, few, length, say};
use crate::{Assistant, words};

const USUAL_SNOOZE: i64 = 600;
const SNOOZABLE: SignedDuration = SignedDuration::from_mins(30);

pub fn tools() -> Vec<Entry> {
    vec![entry::<StartTimer>(), entry::<ChangeTimer>(), entry::<TimerStatus>(), entry::<Snooze>()]
}

/// Keeps it, says so, and says if it cannot go off as things stand.
pub(super) fn promise<T: Tool>(
    Scene { assistant, scopes, .. }: &Scene,
    routine: Routine,
    said: String,
) -> Result<Job, Refusal> {
    routine.check_rights(scopes)?;
    let offer = assistant.controls.is_paused().then(|| {
        Offer::of(Order::new("set_presence", json!({ "change": PresenceChange::Resume })))
    });
    let offer =
        offer.or_else(|| routine.schedule.trigger().and_then(|_| assistant.offer_to_watch()));
    let (assistant, intent) = (assistant.clone(), format!("set your {}", routine.title()));
    let work =
        move || assistant.keep(&routine).map(|()| said + &assistant.warnings(&routine, true));
    Ok(Job { offer, ..T::blocking_job(intent, work) })
}

/// Starts a timer at once.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StartTimer {
    #[schemars(with = "i64")]
    seconds: Option<i64>,
    /// Such as `pasta`.
    name: Option<String>,
    #[schemars(skip)]
    command: Option<String>,
    /// An alarm that is set for a length of time is a timer.
    #[schemars(skip)]
    task: Option<String>,
}

impl Tool for StartTimer {
    const NAME: &str = "start_timer";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;
    const NEEDS: Scope = Scope::Talk;

    fn prepare(self, scene: &Scene) -> Result<Job, Refusal> {
        let Scene { assistant, thread, author, .. } = scene;
        if self.command.is_some() && *author == Author::Model {
            return Err("To do something later, use schedule, which the user confirms.".into());
        }
        if self.seconds.is_none() {
            return Ok(Self::asking(
                say!(how_long),
                Offer::asking("answer_length", Order::new(Self::NAME, self)),
            ));
        }
        let wish = Wish {
            seconds: self.seconds,
            name: self.name.or(self.task),
            task: self.command,
            ..Wish::default()
        };
        let mut drafted = assistant.draft(wish, None, scene.setting())?;
        drafted.routine.thread = Some(thread.as_str().into());
        let said = drafted.said_back(&assistant.clock.now());
        promise::<Self>(scene, drafted.routine, said)
    }
}

/// Changes a timer. With several running, say which by its name or the length it was set for.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ChangeTimer {
    action: Action,
    name: Option<String>,
    /// Seconds.
    length: Option<i64>,
    all: Option<bool>,
    /// To add, subtract or reset to.
    seconds: Option<i64>,
    new_name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Add,
    Subtract,
    Pause,
    Resume,
    Reset,
    Rename,
    Cancel,
}

/// The timers that fit, of which there is at least one.
fn find(
    Scene { assistant, scopes, .. }: &Scene,
    name: Option<&str>,
    seconds: Option<i64>,
) -> Result<Vec<Routine>, Refusal> {
    let (fitting, others): (Vec<_>, Vec<_>) = assistant
        .routines(Some(Kind::Timer))?
        .into_iter()
        .filter(|timer| timer.check_rights(scopes).is_ok())
        .partition(|timer| {
            name.is_none_or(|name| words::describes(name, &timer.name))
                && seconds.is_none_or(|own| Some(own) == timer.seconds)
        });
    match (fitting.is_empty(), others.is_empty()) {
        (true, true) => Err(say!(no_timer).into()),
        (true, false) => Err(say!(no_such_timer, titles = titles(&others, "and")).into()),
        (false, _) => Ok(fitting),
    }
}

pub(super) fn titles(routines: &[Routine], joint: &str) -> String {
    few(routines.iter().map(Routine::title), FEW, joint)
}

fn status(timer: &Routine, assistant: &Assistant) -> String {
    let (title, left) = (timer.title(), length(timer.left(assistant.clock.now().timestamp())));
    if timer.paused {
        say!(timer_held, title = title, length = left)
    } else {
        say!(timer_left, title = title, length = left)
    }
}

impl Tool for ChangeTimer {
    const NAME: &str = "change_timer";
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::Changes;
    const NEEDS: Scope = Scope::Talk;

    fn prepare(self, scene @ Scene { assistant, was_ringing, .. }: &Scene) -> Result<Job, Refusal> {
        let (is_all, found) =
            (self.all == Some(true), find(scene, self.name.as_deref(), self.length));
        let is_unnamed = self.name.is_none() && self.length.is_none() && !is_all;
        match self.action {
            // It is about the one that rang, and not one that is still running.
            Action::Cancel if *was_ringing && (is_unnamed || found.is_err()) => {
                return Ok(Self::answer("stop it".into(), say!(stopped)));
            }
            Action::Add if *was_ringing && (is_unnamed || found.is_err()) => {
                return Snooze { seconds: self.seconds }.prepare(scene);
            }
            _ => {}
        }
        let mut timers = found?;
        let is_as_asked = |timer: &Routine| {
            [(Action::Pause, true), (Action::Resume, false)].contains(&(self.action, timer.paused))
        };
        if !timers.iter().all(is_as_asked) {
            timers.retain(|timer| !is_as_asked(timer));
        }
        if !is_all && timers.iter().any(|timer| timer.title() != timers[0].title()) {
            let question = say!(which_timer, titles = titles(&timers, "or"));
            return Ok(Self::asking(
                question,
                Offer::asking("answer_timer", Order::new(Self::NAME, self)),
            ));
        }
        timers.truncate(if is_all { usize::MAX } else { 1 });
        let (assistant, intent) = (
            assistant.clone(),
            format!(
                "{} your {}",
                json!(self.action).as_str().unwrap_or_default(),
                titles(&timers, "and")
            ),
        );
        let changes: Vec<i64> = timers
            .iter()
            .map(|timer| self.amount_for(timer, &assistant))
            .collect::<Result<_, _>>()?;
        Ok(Self::blocking_job(intent, move || {
            if self.action == Action::Cancel {
                timers.iter().try_for_each(|timer| assistant.remove_routine(&timer.id))?;
                return Ok(say!(cancelled, titles = titles(&timers, "and")));
            }
            let change = |(timer, more): (&Routine, i64)| {
                let now = assistant.clock.now().timestamp();
                let changed = assistant.change_routine(&timer.id, |timer| match self.action {
                    Action::Pause | Action::Resume => {
                        timer.set_paused(self.action == Action::Pause, now)
                    }
                    Action::Rename => timer.name = self.new_name.clone().unwrap_or_default(),
                    Action::Reset => {
                        timer.seconds = Some(more);
                        timer.set_left(more, now)
                    }
                    _ => timer.set_left(timer.left(now) + more, now),
                });
                changed.map(|timer| status(&timer, &assistant))
            };
            Ok(timers.iter().zip(changes).map(change).collect::<Result<Vec<_>, _>>()?.join(" "))
        }))
    }
}

impl ChangeTimer {
    /// The seconds to add to this timer, or to reset it to.
    fn amount_for(&self, timer: &Routine, assistant: &Assistant) -> Result<i64, Refusal> {
        let now = assistant.clock.now().timestamp();
        let seconds = match self.action {
            Action::Add | Action::Subtract => self.seconds.ok_or("Say by how many seconds.")?,
            Action::Reset => self.seconds.or(timer.seconds).unwrap_or_default(),
            _ => return Ok(0),
        };
        timer_end(seconds, now)?;
        match self.action {
            Action::Subtract if seconds >= timer.left(now) => {
                Err(say!(timer_too_short, title = timer.title(), length = length(timer.left(now)))
                    .into())
            }
            Action::Subtract => Ok(-seconds),
            _ => Ok(seconds),
        }
    }
}

/// Says how long each timer has left.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TimerStatus {
    name: Option<String>,
    #[schemars(skip)]
    length: Option<i64>,
}

impl Tool for TimerStatus {
    const NAME: &str = "timer_status";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Nothing;
    const NEEDS: Scope = Scope::Talk;

    fn prepare(self, scene @ Scene { assistant, .. }: &Scene) -> Result<Job, Refusal> {
        let timers = find(scene, self.name.as_deref(), self.length)?;
        let lines: Vec<_> =
            timers.iter().take(2 * FEW).map(|timer| status(timer, assistant)).collect();
        Ok(Self::answer("look at your timers".into(), lines.join(" ")))
    }
}

/// Brings back later the timer, alarm or reminder that has just gone off.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Snooze {
    seconds: Option<i64>,
}

impl Tool for Snooze {
    const NAME: &str = "snooze";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;

    fn prepare(self, scene @ Scene { assistant, thread, .. }: &Scene) -> Result<Job, Refusal> {
        let (now, seconds) =
            (assistant.clock.now().timestamp(), self.seconds.unwrap_or(USUAL_SNOOZE));
        timer_end(seconds, now)?;
        // One that was missed goes off when it is told.
        let has_just_spoken = assistant
            .store
            .turns(Some(thread), None, 2)?
            .iter()
            .any(|turn| turn.script.as_ref().is_some_and(|own| own.is_unprompted));
        let notices = assistant.store.read(|ledger| ledger.latest_notices(FEW as u32))?;
        let is_recent = |(index, own): &(usize, &Notice)| {
            (*index == 0 && has_just_spoken) || own.due.duration_until(now) <= SNOOZABLE
        };
        let latest = notices
            .iter()
            .enumerate()
            .filter(is_recent)
            .map(|(_, own)| own)
            .find(|own| own.is_plain);
        let mut routine =
            assistant.routine(&latest.ok_or_else(|| say!(nothing_to_snooze))?.routine)?;
        if routine.kind != Kind::Timer {
            scene.scopes.require(Self::NEEDS)?;
        }
        if routine.schedule.repeats() {
            // One copy, however often it is snoozed.
            routine.id += "-snoozed";
        }
        routine.paused = false;
        routine.set_left(seconds, now);
        promise::<Self>(scene, routine, say!(snoozed, length = length(seconds)))
    }
}
