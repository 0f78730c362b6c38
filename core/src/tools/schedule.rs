//! Proposing a reminder, an alarm or a routine, and keeping it after a yes.

use lantern_protocol::Risk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Author, Entry, Job, Reach, Refusal, Scene, Tool, entry, timers};
use crate::routines::{Kind, Routine, Wish};
use crate::script::{Offer, Order};
use crate::understanding::Flaw;
use crate::wording::say;

pub const KEEP: &str = "keep";

pub(super) fn tools() -> Vec<Entry> {
    vec![entry::<Schedule>(), entry::<Keep>()]
}

/// Proposes a reminder, an alarm or a routine. Lantern reads it back to the user, and it exists
/// only once they agree.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Schedule {
    kind: Kind,
    /// What to be reminded of, or the question that a routine asks you each time.
    task: Option<String>,
    /// Plain English (`tomorrow at 3 pm`, `every other Tuesday at 9 am until November`), local ISO
    /// 8601, a cron line, `whenever I open Figma` or `whenever I am on github.com`.
    when: Option<String>,
    #[schemars(skip)]
    preset: Option<String>,
    #[schemars(skip)]
    is_for_waking: Option<bool>,
    /// Stays with a model's task through the user's corrections of its time.
    #[schemars(skip)]
    is_from_model: Option<bool>,
}

impl Tool for Schedule {
    const NAME: &str = "schedule";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;

    fn prepare(mut self, scene @ Scene { assistant, author, .. }: &Scene) -> Result<Job, Refusal> {
        let is_model = *author == Author::Model;
        if is_model && self.kind == Kind::Timer {
            return Err("Use start_timer for a timer.".into());
        }
        self.is_from_model = (is_model || self.is_from_model == Some(true)).then_some(true);
        let Self { kind, task, when, preset, is_for_waking, .. } = &self;
        let wish = Wish {
            kind: Some(*kind),
            task: task.clone(),
            when: when.clone(),
            preset: preset.clone(),
            is_for_waking: *is_for_waking,
            ..Wish::default()
        };
        let wish = wish.spelled_out(&assistant.setting())?;
        propose::<Self>(
            scene,
            wish,
            None,
            self.is_from_model.is_none(),
            Order::new(Self::NAME, &self),
        )
    }
}

/// Says it back and waits. `order` is run again with any correction of its time.
pub(super) fn propose<T: Tool>(
    scene: &Scene,
    wish: Wish,
    old: Option<Routine>,
    is_dictated: bool,
    order: Order,
) -> Result<Job, Refusal> {
    let Scene { assistant, thread, .. } = scene;
    let correction = Offer::asking("answer_when", order);
    match wish.schedule(&assistant.setting()) {
        _ if wish.when.is_none() => return Ok(T::asking(say!(when), correction)),
        Err(Flaw::Passed) => return Ok(T::asking(say!(passed), correction)),
        _ => {}
    }
    let mut drafted = assistant.draft(wish, old, scene.setting())?;
    drafted.routine.is_dictated &= is_dictated;
    drafted.routine.thread = Some(thread.as_str().into());
    let question = format!("{} {}", drafted.said_back(&assistant.clock.now()), say!(keep_it));
    let on_yes = Some(Order::new(Keep::NAME, json!({ "routine": drafted.routine })));
    Ok(T::asking(question, Offer { on_yes, ..correction }))
}

#[derive(Deserialize, JsonSchema)]
struct Keep {
    #[schemars(skip)]
    routine: Routine,
}

impl Tool for Keep {
    const NAME: &str = KEEP;
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Changes;
    const IS_FOR_MODELS: bool = false;

    fn prepare(mut self, scene: &Scene) -> Result<Job, Refusal> {
        let routine = &mut self.routine;
        if routine.schedule.repeats() && !routine.paused {
            routine.next = routine.schedule.after(scene.assistant.clock.now().timestamp()).next();
        }
        timers::promise::<Self>(scene, self.routine, say!(kept))
    }
}
