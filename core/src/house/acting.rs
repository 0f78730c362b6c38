//! Carries a command out, says what came of it, and keeps what would undo it.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use lantern_config::house::WORDS;
use lantern_protocol::house::{Action, Entity, Kind, State};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::scenes::restoring;
use super::{Command, Miss, Plan, Verb, guard};
use crate::store::Key;
use crate::text::one_line;
use crate::understanding::Setting;
use crate::wording::{listed, say};
use crate::{Assistant, ThreadId, blocking, locked};

const AT_ONCE: usize = 32;
const PATIENCE: Duration = Duration::from_secs(10);
/// "It" and "undo that" reach this far back.
const RECENT: SignedDuration = SignedDuration::from_mins(15);
const SPEAKERS: usize = 16;

/// A device's ID, and what it is to do, in order.
pub type Step = (String, Vec<Action>);

/// A command with everything settled.
#[derive(Default)]
pub struct Work {
    steps: Vec<(Entity, Vec<Action>)>,
    /// On the devices that are left out.
    remarks: Vec<String>,
    /// On those that are as asked already.
    already: Vec<String>,
    named: Vec<String>,
    /// In place of the steps' own wording: to be done, and done.
    wording: Option<[String; 2]>,
    colour: Option<String>,
}

/// The last that was named and done in one room or conversation.
#[derive(Default, Serialize, Deserialize)]
pub struct Recent {
    thread: String,
    room: Option<String>,
    at: Timestamp,
    pub named: Vec<String>,
    undo: Vec<Step>,
}

fn wording_of(action: &Action, tense: usize, colour: Option<&str>) -> String {
    let value = match action.value() {
        _ if matches!(action, Action::Colour(_)) => colour.unwrap_or("that colour").into(),
        Value::Array(rooms) => listed(rooms.iter().filter_map(Value::as_str).map(String::from)),
        Value::String(text) => text.replace('_', " "),
        number => number.as_f64().unwrap_or_default().to_string(),
    };
    WORDS.actions[json!(action.ability()).as_str().unwrap_or_default()][tense]
        .replace("{value}", &value)
}

impl Work {
    fn add(&mut self, plan: &Plan, steps: impl IntoIterator<Item = Step>) {
        for (id, actions) in steps {
            match plan.entity(&id) {
                Some(entity) => self.steps.push((entity.clone(), actions)),
                None => self.remarks.push(say!(device_unavailable, names = id)),
            }
        }
    }

    fn in_words<'a>(
        &self,
        plan: &Plan,
        steps: impl Iterator<Item = &'a (Entity, Vec<Action>)>,
        tense: usize,
    ) -> String {
        let mut groups: Vec<(String, Vec<&Entity>)> = Vec::new();
        for (entity, action) in
            steps.filter_map(|(entity, actions)| Some((entity, actions.last()?)))
        {
            let words = wording_of(action, tense, self.colour.as_deref());
            match groups.iter_mut().find(|group| group.0 == words) {
                Some(group) => group.1.push(entity),
                None => groups.push((words, vec![entity])),
            }
        }
        // A question names what it can, and a report is short.
        let names = |all: &[&Entity]| {
            if tense == 1 && all.len() > 3 {
                say!(many_devices, count = all.len())
            } else {
                plan.names(all)
            }
        };
        listed(groups.iter().map(|(words, all)| words.replacen("{}", &names(all), 1)))
    }

    fn guarded(&self, plan: &Plan) -> impl Iterator<Item = &(Entity, Vec<Action>)> {
        self.steps.iter().filter(|(entity, actions)| {
            actions
                .iter()
                .any(|action| guard::needs_confirming(entity, &plan.state(entity), action))
        })
    }

    pub fn is_guarded(&self, plan: &Plan) -> bool {
        self.guarded(plan).next().is_some()
    }

    /// Completes "I would like to".
    pub fn intent(&self, plan: &Plan) -> String {
        match &self.wording {
            Some([action, _]) if self.is_guarded(plan) => {
                say!(home_with, action = action, rest = self.in_words(plan, self.guarded(plan), 0))
            }
            Some([action, _]) => action.clone(),
            None => self.in_words(plan, self.steps.iter(), 0),
        }
    }
}

impl Assistant {
    pub(crate) fn recent_in_house(&self, thread: &ThreadId, room: Option<&str>) -> Option<Recent> {
        let all: Vec<Recent> = self.store.read(|ledger| ledger.state(Key::HouseRecent)).ok()?;
        let is_near = |own: &Recent| {
            own.room.as_deref() == room
                && (room.is_some()
                    || !(ThreadId::is_a_guests(&own.thread)
                        || ThreadId::is_a_guests(thread.as_str())))
        };
        let latest = all.into_iter().rfind(|own| own.thread == thread.as_str() || is_near(own));
        latest.filter(|own| own.at.duration_until(self.clock.now().timestamp()) <= RECENT)
    }

    /// With no `undo`, the last command can still be undone.
    pub(crate) fn note_in_house(
        &self,
        thread: &ThreadId,
        room: Option<String>,
        named: Vec<String>,
        undo: Option<Vec<Step>>,
    ) {
        let undo = undo
            .or_else(|| Some(self.recent_in_house(thread, room.as_deref())?.undo))
            .unwrap_or_default();
        let recent = Recent {
            thread: thread.as_str().into(),
            room,
            at: self.clock.now().timestamp(),
            named,
            undo,
        };
        let written = self.store.write(|ledger| {
            let mut all: Vec<Recent> = ledger.state(Key::HouseRecent)?;
            all.retain(|own| {
                own.thread != recent.thread && own.at.duration_until(recent.at) <= RECENT
            });
            all.push(recent);
            ledger.set_state(Key::HouseRecent, &all.split_off(all.len().saturating_sub(SPEAKERS)))
        });
        written.unwrap_or_else(|error| tracing::warn!("{error}"));
    }

    /// Looks, and changes nothing.
    pub(crate) fn plan_work(
        &self,
        command: &Command,
        setting: &Setting,
        thread: &ThreadId,
    ) -> Result<Work, Miss> {
        let (plan, mut work) =
            (&*setting.house, Work { colour: command.to.clone(), ..Work::default() });
        if command.action == Verb::Undo {
            let recent = self
                .recent_in_house(thread, setting.room.as_deref())
                .filter(|own| !own.undo.is_empty());
            work.add(plan, recent.ok_or_else(|| say!(nothing_to_undo))?.undo);
            let names = plan.names(&work.steps.iter().map(|step| &step.0).collect::<Vec<_>>());
            work.wording =
                Some([say!(home_restore, names = names), say!(home_restore, names = names)]);
            work.named = work.steps.iter().map(|step| step.0.id.clone()).collect();
        } else {
            self.add_steps(&mut work, command, setting)?;
        }
        let (lost, steps): (Vec<_>, _) = std::mem::take(&mut work.steps)
            .into_iter()
            .partition(|step| plan.state(&step.0).unavailable);
        if let Some((first, _)) = lost.first() {
            work.remarks.push(say!(
                device_unavailable,
                names = plan.names(&lost.iter().map(|step| &step.0).collect::<Vec<_>>())
            ));
            work.remarks.extend(self.house.provider_of(first).err().flatten());
        }
        let is_shut = |(entity, actions): &(Entity, Vec<Action>)| {
            actions.iter().all(|action| guard::is_shut_already(entity, &plan.state(entity), action))
        };
        let shut: Vec<_>;
        (shut, work.steps) = steps.into_iter().partition(is_shut);
        work.already = shut.iter().map(|step| say!(already_closed, name = step.0.name)).collect();
        let members =
            work.steps.iter().flat_map(|step| &step.0.members).filter_map(|id| plan.entity(id));
        let lost: Vec<_> = members.filter(|own| plan.state(own).unavailable).collect();
        work.remarks
            .extend(lost.first().map(|_| say!(device_unavailable, names = plan.names(&lost))));
        if work.steps.is_empty() && work.already.is_empty() {
            Err(work.remarks.join(" ").into())
        } else {
            Ok(work)
        }
    }

    fn add_steps(&self, work: &mut Work, command: &Command, setting: &Setting) -> Result<(), Miss> {
        let plan = &*setting.house;
        let mut devices = command.devices(plan, setting)?;
        work.named = devices.iter().map(|own| own.id.clone()).collect();
        let targets = plan.read(&command.what, &command.action.fit(), None).unwrap_or_default();
        let here =
            || command.said_in.as_ref().or(setting.room.as_ref()).and_then(|room| plan.spot(room));
        let spots: Vec<_> =
            targets.iter().filter_map(|own| if own.is_here { here() } else { own.place }).collect();
        let rooms: Vec<_> = spots.iter().flat_map(|spot| spot.rooms.clone()).collect();
        if command.action == Verb::Clean
            && rooms.is_empty()
            && (!spots.is_empty() || targets.iter().any(|own| own.is_here))
        {
            return Err(say!(no_room).into());
        }
        // "Dim the lights" is not a reason to turn one on.
        if command.is_relative() && devices.iter().any(|own| plan.state(own).is("on")) {
            devices.retain(|own| !plan.state(own).is("off"));
        }
        let mut unable = Vec::new();
        for entity in devices {
            let state = plan.state(entity);
            if let Some(mut steps) = locked(&self.house.book)
                .scenes
                .steps_of(entity)
                .filter(|_| command.action.fit().kinds.contains(&Kind::Scene))
            {
                let is_there = |step: &Step| {
                    plan.entity(&step.0).is_some_and(|own| spots.iter().any(|spot| spot.holds(own)))
                };
                let is_partial = steps.iter().any(is_there);
                steps.retain(|step| !is_partial || is_there(step));
                work.add(plan, steps);
                work.wording = Some([0, 1].map(|tense| {
                    wording_of(&Action::Activate, tense, None).replace("{}", &entity.name)
                }));
                continue;
            }
            match command.action_for(entity, &state, &rooms) {
                _ if state.unavailable => work.steps.push((entity.clone(), Vec::new())),
                Ok(Some(action)) => work.steps.push((entity.clone(), vec![action])),
                Ok(None) => unable.push(entity),
                Err(words) if work.remarks.contains(&words) => {}
                Err(words) => work.remarks.push(words),
            }
        }
        if !unable.is_empty() {
            let words = say!(device_cannot, names = plan.names(&unable));
            // A plain bulb among coloured ones is no failure.
            let is_routine = !work.steps.is_empty()
                && unable.iter().all(|own| matches!(own.kind, Kind::Light | Kind::MediaPlayer))
                && command.action != Verb::Off;
            work.remarks.extend((!is_routine).then_some(words));
        }
        Ok(())
    }

    /// `speaker` is None for a routine. It is an error if any device did not accept.
    pub(crate) async fn do_work(
        &self,
        mut work: Work,
        speaker: Option<(ThreadId, Option<String>)>,
    ) -> Result<String, String> {
        let plan = self.house.plan();
        let undo: Vec<Vec<Step>> =
            work.steps.iter().map(|(entity, actions)| undoing(&plan, entity, actions)).collect();
        if speaker.is_none() {
            let now = self.clock.now().timestamp();
            for (entity, actions) in &work.steps {
                let (before, mut after) = (plan.state(entity).status, plan.state(entity));
                actions.iter().for_each(|action| after.assume(action));
                locked(&self.house.book).echoes.expect(
                    [&entity.id].into_iter().chain(&entity.members),
                    after.status != before,
                    now,
                );
            }
        }
        let acts: Vec<_> = work.steps.iter().map(|step| act(self.clone(), step.clone())).collect();
        let results: Vec<_> = stream::iter(acts).buffered(AT_ONCE).collect().await;
        let mut failures: Vec<(&String, Vec<&Entity>)> = Vec::new();
        for (cause, (entity, _)) in results
            .iter()
            .zip(&work.steps)
            .filter_map(|(result, step)| Some((result.as_ref().err()?, step)))
        {
            match failures.iter_mut().find(|own| own.0 == cause) {
                Some(own) => own.1.push(entity),
                None => failures.push((cause, vec![entity])),
            }
        }
        let failure = |(cause, all): &(&String, Vec<&Entity>)| {
            say!(
                device_failed,
                names = plan.names(all),
                cause = one_line(cause, 160).trim_end_matches('.')
            )
        };
        let remarks: Vec<_> =
            failures.iter().map(failure).chain(std::mem::take(&mut work.remarks)).collect();
        let done: Vec<_> =
            work.steps.iter().zip(&results).filter(|own| own.1.is_ok()).map(|own| own.0).collect();
        let report = (!done.is_empty()).then(|| {
            let whole = work.wording.clone().filter(|_| remarks.is_empty()).map(|[_, done]| done);
            say!(
                home_done,
                what = whole.unwrap_or_else(|| work.in_words(&plan, done.into_iter(), 1))
            )
        });
        if let Some((thread, room)) = speaker {
            let undo = report.as_ref().map(|_| {
                undo.into_iter()
                    .zip(&results)
                    .filter(|own| own.1.is_ok())
                    .flat_map(|own| own.0)
                    .collect()
            });
            let (assistant, named) = (self.clone(), work.named);
            let note = move || {
                assistant.note_in_house(&thread, room, named, undo);
                Ok(())
            };
            blocking(note).await.ok();
        }
        let words = report
            .iter()
            .chain(&work.already)
            .chain(&remarks)
            .cloned()
            .collect::<Vec<_>>()
            .join(" ");
        if remarks.is_empty() { Ok(words) } else { Err(words) }
    }
}

async fn act(assistant: Assistant, (entity, actions): (Entity, Vec<Action>)) -> Result<(), String> {
    let provider = assistant
        .house
        .provider_of(&entity)
        .map_err(|trouble| trouble.unwrap_or_else(|| say!(state_unavailable)))?;
    // It may have gone while the owner was being asked, and a hub would not say so.
    if assistant.house.plan().state(&entity).unavailable {
        return Err(format!("it is {}", say!(state_unavailable)));
    }
    for action in &actions {
        tokio::time::timeout(PATIENCE, provider.act(&entity, action))
            .await
            .map_err(|_| say!(device_silent))??;
    }
    Ok(())
}

/// What would bring back the present state, after these actions.
fn undoing(plan: &Plan, entity: &Entity, actions: &[Action]) -> Vec<Step> {
    let members: Vec<_> = entity.members.iter().filter_map(|id| plan.entity(id)).collect();
    let all = if members.is_empty() { vec![entity] } else { members };
    let step = |own: &Entity| {
        let state: State = plan.state(own);
        let mut back = match actions.last()? {
            Action::Volume(_) => vec![Action::Volume(state.volume?)],
            Action::VolumeUp => vec![Action::VolumeDown],
            Action::VolumeDown => vec![Action::VolumeUp],
            Action::Mute | Action::Unmute => {
                vec![if state.muted? { Action::Mute } else { Action::Unmute }]
            }
            Action::Next => vec![Action::Previous],
            Action::Previous => vec![Action::Next],
            Action::Temperature(_) if actions.len() == 1 => {
                vec![Action::Temperature(state.target?)]
            }
            // Turning it on again would not bring back a level that was never known.
            Action::Brightness(_) if state.is("on") && state.brightness.is_none() => return None,
            Action::Speed(_) if state.is("on") && state.speed.is_none() => return None,
            Action::Colour(_) | Action::Kelvin(_)
                if state.is("on") && state.colour.is_none() && state.kelvin.is_none() =>
            {
                return None;
            }
            _ => restoring(own, &state),
        };
        back.retain(|action| own.can.contains(&action.ability()));
        (!back.is_empty()).then(|| (own.id.clone(), back))
    };
    all.into_iter().filter_map(step).collect()
}
