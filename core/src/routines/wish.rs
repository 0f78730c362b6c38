//! A routine as someone asks for it, by voice, tool, command or route, and what it comes to.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use lantern_protocol::limits::{STEP_CHARS, STEPS};
use lantern_protocol::{Code, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, Preset, Routine, Schedule, Step, presets, steps};
use crate::Assistant;
use crate::activity::Trigger;
use crate::house::Watch;
use crate::text::{one_line, visible, without_keys};
use crate::understanding::{Flaw, Purpose, Setting, Slots, When, corrected, understand};
use crate::wording::{self, listed, say};

const LONGEST_TIMER: i64 = 10 * 366 * 86_400;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wish {
    /// All of it in one sentence, as it would be spoken.
    pub sentence: Option<String>,
    pub preset: Option<String>,
    #[schemars(with = "Option<String>")]
    pub kind: Option<Kind>,
    pub name: Option<String>,
    /// What to be reminded of, or what to do.
    #[serde(alias = "command")]
    pub task: Option<String>,
    pub steps: Option<Vec<Step>>,
    /// In words, as ISO 8601, as a cron line, or as "whenever I open Figma".
    pub when: Option<String>,
    pub zone: Option<String>,
    /// A timer's length.
    pub seconds: Option<i64>,
    pub paused: Option<bool>,
    pub is_for_waking: Option<bool>,
}

/// Not yet kept.
pub struct Drafted {
    pub routine: Routine,
    /// Says which of its commands are only reminders, if any are.
    pub caveat: String,
}

fn wrong(message: impl ToString) -> Problem {
    Problem::new(Code::BadRequest, message)
}

impl Wish {
    pub(crate) fn of_slots(slots: Slots) -> Option<Self> {
        serde_json::from_value(slots.into()).ok()
    }

    pub(crate) fn schedule(&self, setting: &Setting) -> Result<Schedule, Flaw> {
        let purpose = match self.kind {
            _ if self.is_for_waking == Some(true) => Purpose::Waking,
            Some(Kind::Alarm) => Purpose::Alarm,
            _ => Purpose::Other,
        };
        let (text, setting) = (
            self.when.as_deref().unwrap_or_default().trim(),
            Setting { purpose, ..setting.clone() },
        );
        let (now, zone) = (setting.now.timestamp(), setting.now.time_zone());
        let exact = text.parse().ok().map(|at: Timestamp| Schedule::once(at, zone));
        if let Some(trigger) = Trigger::read(text, &setting) {
            return Ok(Schedule::whenever(trigger, zone));
        }
        if let Some(watch) = Watch::read(text, &setting) {
            return watch.map(|watch| Schedule::on_change(watch, zone)).map_err(|_| Flaw::Unread);
        }
        match exact.or_else(|| Schedule::cron(text, zone)) {
            Some(schedule) if schedule.after(now).next().is_none() => Err(Flaw::Passed),
            Some(schedule) => Ok(schedule),
            None => When::read(text, &setting).ok_or(Flaw::Unread)?.schedule(&setting),
        }
    }

    /// Fills in what its sentence or its preset says.
    pub(crate) fn spelled_out(self, setting: &Setting) -> Result<Self, Problem> {
        let said = match &self.sentence {
            Some(sentence) => understand(sentence, setting)
                .filter(|own| ["schedule", "start_timer"].contains(&own.tool))
                .and_then(|own| Self::of_slots(own.slots))
                .ok_or_else(|| wrong("That sentence sets no timer, alarm, reminder or routine; `lantern understand` shows how it is read."))?,
            None => Self::default(),
        };
        let wish = Self { sentence: None, ..self.or(said) };
        let Some((_, preset)) = wish.preset.as_deref().map(presets::find).transpose()? else {
            return Ok(wish);
        };
        let Preset { kind, name, when, steps, .. } = preset.clone();
        let when =
            Some(wish.when.as_ref().map_or(when.clone(), |new| corrected(&when, new, setting)));
        Ok(Self { kind, when, ..wish.or(Self { name, steps, ..Self::default() }) })
    }

    /// What this leaves out comes from the other.
    pub fn or(self, other: Self) -> Self {
        Self {
            sentence: self.sentence.or(other.sentence),
            zone: self.zone.or(other.zone),
            paused: self.paused.or(other.paused),
            preset: self.preset.or(other.preset),
            kind: self.kind.or(other.kind),
            name: self.name.or(other.name),
            steps: self.steps.or(other.steps.filter(|_| self.task.is_none())),
            task: self.task.or(other.task),
            when: self.when.or(other.when),
            seconds: self.seconds.or(other.seconds),
            is_for_waking: self.is_for_waking.or(other.is_for_waking),
        }
    }
}

impl Assistant {
    /// A new routine, or `old` with what the wish changes.
    pub(crate) fn draft(
        &self,
        wish: Wish,
        old: Option<Routine>,
        mut setting: Setting,
    ) -> Result<Drafted, Problem> {
        let mut wish = wish.spelled_out(&setting)?;
        let watch = wish.when.as_ref().and_then(|when| Watch::read(when, &setting)).transpose();
        if watch
            .map_err(|cause| wrong(say!(home_fix, cause = cause)))?
            .is_some_and(|own| own.dark.is_some() && !self.knows_daylight())
        {
            return Err(wrong(say!(watch_no_sun)));
        }
        wish.preset.iter().try_for_each(|name| self.check_preset(name))?;
        let usual = if wish.seconds.is_some() { Kind::Timer } else { Kind::Routine };
        let kind = old.as_ref().map(|old| old.kind).or(wish.kind).unwrap_or(usual);
        if kind == Kind::Heartbeat || wish.kind.replace(kind).is_some_and(|asked| asked != kind) {
            return Err(wrong(
                "The kind is timer, alarm, reminder or routine, and it cannot be changed.",
            ));
        }
        let zone = wish
            .zone
            .as_deref()
            .map(TimeZone::get)
            .transpose()
            .map_err(|_| wrong("The zone is not an IANA name such as Europe/Berlin."))?;
        if let Some(zone) = zone.or(old.as_ref().map(|old| old.schedule.zone.clone())) {
            setting.now = setting.now.with_time_zone(zone);
        }
        let now = setting.now.timestamp();
        let mut routine = match (schedule_of(&wish, &setting)?, old) {
            (Some(schedule), None) => Routine::new(kind, String::new(), schedule, now),
            (Some(schedule), Some(old)) => {
                let next = schedule.after(now).next().filter(|_| !old.paused);
                Routine { next, schedule, seconds_left: wish.seconds.filter(|_| old.paused), ..old }
            }
            (None, Some(old)) if wish.zone.is_none() => old,
            (None, _) => {
                return Err(wrong("It needs a time: give `when`, or `seconds` for a timer."));
            }
        };
        routine.seconds = wish.seconds.or(routine.seconds);
        if let Some(watch) = routine.schedule.watch() {
            setting.last = watch.ids.clone();
            wish.task =
                wish.task.or((kind == Kind::Reminder && routine.name.is_empty())
                    .then(|| watch.event.clone()));
        }
        let caveat = self.fill_in(&mut routine, wish.clone(), &mut setting)?;
        wish.paused.into_iter().for_each(|paused| routine.set_paused(paused, now));
        Ok(Drafted { routine, caveat })
    }

    /// Gives it its name and its steps, and gives any caveat.
    fn fill_in(
        &self,
        routine: &mut Routine,
        Wish { name, task, steps, .. }: Wish,
        setting: &mut Setting,
    ) -> Result<String, Problem> {
        let clean = |text: String| one_line(&without_keys(&visible(&text), &self.keys), usize::MAX);
        let (name, task) = (name.map(clean), task.map(clean).filter(|task| !task.is_empty()));
        let acts = matches!(routine.kind, Kind::Routine | Kind::Timer);
        if steps.is_some() && (task.is_some() || !acts) {
            return Err(wrong(
                "Steps are for a routine, and take the place of its task; give one or the other.",
            ));
        }
        let read = task.as_ref().filter(|_| acts).map(|task| steps::read(task, setting));
        let (read, impossible) =
            read.map_or((None, Vec::new()), |(steps, impossible)| (Some(steps), impossible));
        let is_named_for_its_steps =
            routine.name.is_empty() || routine.name == steps::in_words(&routine.steps);
        if let Some(mut steps) = steps.or(read) {
            let kept = std::mem::take(&mut routine.actions);
            for step in &mut steps {
                if let Step::Action(words) = step {
                    let unknown = || {
                        wrong(format!(
                            "“{}” is not an action that Lantern knows; `lantern understand` shows how it is read.",
                            one_line(words, 80)
                        ))
                    };
                    let order = match kept.get(words) {
                        Some(order) => order.clone(),
                        None => self
                            .fixed(
                                steps::action(words, setting).ok_or_else(unknown)?,
                                words,
                                setting,
                            )
                            .map_err(wrong)?,
                    };
                    routine.actions.insert(words.clone(), order);
                }
            }
            routine.steps = steps;
        }
        match (name.filter(|name| !name.trim().is_empty()), task) {
            (_, Some(task)) if !acts => routine.name = task,
            (Some(name), _) => routine.name = name,
            (None, Some(task)) if is_named_for_its_steps => routine.name = task,
            (None, _) if is_named_for_its_steps && acts => {
                routine.name = one_line(&steps::in_words(&routine.steps), STEP_CHARS)
            }
            (None, _) => {}
        }
        if routine.kind == Kind::Routine && routine.steps.len() == 1 && impossible.len() == 1 {
            (routine.kind, routine.name, routine.steps) =
                (Kind::Reminder, impossible[0].clone(), Vec::new());
        }
        check(routine)?;
        Ok(if impossible.is_empty() {
            String::new()
        } else {
            say!(cannot_do, command = listed(impossible)) + " "
        })
    }
}

fn schedule_of(wish: &Wish, setting: &Setting) -> Result<Option<Schedule>, Problem> {
    match (wish.kind == Some(Kind::Timer), wish.seconds, &wish.when) {
        (_, None, None) => Ok(None),
        (true, Some(seconds), None) => Ok(Some(Schedule::once(
            timer_end(seconds, setting.now.timestamp())?,
            setting.now.time_zone(),
        ))),
        (false, None, Some(when)) => wish.schedule(setting).map(Some).map_err(|flaw| match flaw {
            Flaw::Unread => wrong(say!(unread_time, when = one_line(when, 80))),
            Flaw::Passed => wrong(say!(no_run_left, when = one_line(when, 80))),
        }),
        _ => Err(wrong("A timer takes `seconds`, and anything else takes `when`.")),
    }
}

pub fn timer_end(seconds: i64, now: Timestamp) -> Result<Timestamp, Problem> {
    let end = (1..=LONGEST_TIMER)
        .contains(&seconds)
        .then(|| now.checked_add(SignedDuration::from_secs(seconds)).ok());
    end.flatten().ok_or_else(|| wrong(say!(timer_limit)))
}

fn check(routine: &Routine) -> Result<(), Problem> {
    let texts = routine.steps.iter().filter_map(|step| match step {
        Step::Prompt(text)
        | Step::Condition(text)
        | Step::Say(text)
        | Step::Action(text)
        | Step::Widget(text) => Some(text),
        Step::Delay(_) => None,
    });
    if routine.steps.len() > STEPS
        || texts.clone().chain([&routine.name]).any(|text| text.chars().count() > STEP_CHARS)
    {
        let message = format!(
            "A routine has at most {STEPS} steps, and a name or a step at most {STEP_CHARS} characters."
        );
        return Err(Problem::new(Code::TooLarge, message));
    }
    if (routine.kind == Kind::Routine && routine.steps.is_empty())
        || texts.clone().any(|text| text.trim().is_empty())
    {
        return Err(wrong("A routine needs a task, or steps that are not empty."));
    }
    Ok(())
}

impl Drafted {
    /// All that keeping it would agree to.
    pub fn said_back(&self, now: &jiff::ZonedDateTime) -> String {
        let Self { routine, caveat } = self;
        let task = if routine.steps.is_empty() {
            routine.name.clone()
        } else {
            steps::in_words(&routine.steps)
        };
        let (when, lead) = (routine.when(now), if task.is_empty() { "" } else { ": " });
        let length = wording::length(routine.seconds.unwrap_or_default());
        let is_for_site = routine.schedule.trigger().is_some_and(|trigger| trigger.is_site);
        let site_caveat = if is_for_site { say!(site_caveat) + " " } else { String::new() };
        site_caveat
            + caveat
            + &match routine.kind {
                Kind::Timer if !routine.steps.is_empty() => {
                    say!(command_started, length = length, command = task)
                }
                Kind::Timer if task.is_empty() => say!(timer_started, length = length),
                Kind::Timer => say!(named_timer_started, name = task, length = length),
                Kind::Alarm => say!(propose_alarm, when = when, task = format!("{lead}{task}")),
                Kind::Reminder => {
                    say!(propose_reminder, when = when, task = format!("{lead}{task}"))
                }
                Kind::Routine | Kind::Heartbeat => {
                    say!(propose_routine, when = when, task = format!("{lead}{task}"))
                }
            }
    }
}
