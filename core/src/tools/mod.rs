//! The tools. Each file holds those of one subject, and lists them in its `tools`.

mod activity;
mod agenda;
mod calculate;
mod controls;
mod house;
pub mod interview;
mod lists;
mod look;
mod memory;
mod notes;
mod persona;
mod plan;
mod policy;
mod reschedule;
mod schedule;
mod suggestion;
mod timers;
mod web;
mod widget;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use activity::{FORGET_ACTIVITY, is_beyond_desktop};
use futures_util::future::BoxFuture;
pub use house::{HOME_CONTROL, HOME_SCENE, HOME_STATE, HOME_TOOLS};
use lantern_config::Tools;
use lantern_protocol::{Code, Excerpt, Problem, Risk, Rule, Scope, Scopes, ThreadOptions};
pub use look::LOOK;
pub use memory::{FORGET, remembered_in};
pub use notes::written_in;
pub use policy::{Standing, rule_for};
pub use schedule::KEEP;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use suggestion::offer as offer_suggestion;

use crate::house::House;
use crate::model::{Call, ToolSpec};
use crate::script::Offer;
use crate::store::{Matter, TurnId};
use crate::text::one_line;
use crate::understanding::Setting;
use crate::{Assistant, Caller, ThreadId, blocking};

/// What a routine may hold as a fixed action.
pub const ACTIONS: [&str; 7] = [
    HOME_CONTROL,
    "start_timer",
    "change_timer",
    "edit_list",
    "remember",
    "set_voice",
    "set_presence",
];
pub const SWITCHED_OFF: &str = "I did not do that, since it is switched off.";

/// The type is the tool's arguments. The model reads its doc comments.
trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const RISK: Risk;
    const REACH: Reach;
    /// Otherwise only the grammar calls it.
    const IS_FOR_MODELS: bool = true;
    /// A guest has only the tools that need no more than `Talk`.
    const NEEDS: Scope = Scope::ReadMemory;

    /// Looks, and changes nothing: the job may yet be denied. The error goes to the model.
    fn prepare(self, scene: &Scene) -> Result<Job, Refusal>;

    fn job(
        intent: String,
        work: impl Future<Output = Result<String, String>> + Send + 'static,
    ) -> Job {
        Job {
            risk: Self::RISK,
            intent,
            removes: Vec::new(),
            from_owner: false,
            is_guarded: false,
            offer: None,
            announcement: None,
            work: Box::pin(work),
        }
    }

    /// For a tool that has found its result by looking.
    fn answer(intent: String, result: String) -> Job {
        Self::job(intent, async { Ok(result) })
    }

    /// Does nothing yet, and asks the user.
    fn asking(question: String, offer: Offer) -> Job {
        Job {
            offer: Some(offer),
            risk: Risk::Safe,
            ..Self::answer("ask you a question".into(), question)
        }
    }

    fn blocking_job(
        intent: String,
        work: impl FnOnce() -> Result<String, Problem> + Send + 'static,
    ) -> Job {
        Self::job(intent, async { blocking(work).await.map_err(|problem| problem.message) })
    }
}

type Refusal = Box<dyn std::error::Error + Send + Sync>;

/// What a tool touches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Nothing,
    ReadsNotes,
    ReadsActivity,
    ReadsScreen,
    Changes,
    /// Changes what is scheduled, and names it.
    Reschedules,
    ChangesPersona,
    /// Changes what the owner is shown, so it always asks.
    Proposes,
    /// Sends its arguments off the machine, and brings back a stranger's text.
    SendsOut,
    Plans,
}

impl Reach {
    pub fn runs_alone(self) -> bool {
        matches!(
            self,
            Self::Changes | Self::Reschedules | Self::ChangesPersona | Self::Proposes | Self::Plans
        )
    }

    pub fn quotes(self) -> Option<Matter> {
        match self {
            Self::ReadsNotes | Self::Reschedules => Some(Matter::Notes),
            Self::ReadsActivity => Some(Matter::Activity),
            Self::ReadsScreen => Some(Matter::Screen),
            _ => None,
        }
    }

    pub fn taints(self) -> bool {
        self.quotes().is_some() || self == Self::SendsOut
    }
}

/// The notes that the model has read whole in this turn, as they were then.
pub type Seen = Arc<Mutex<HashMap<PathBuf, String>>>;

#[derive(Clone)]
pub struct Scene {
    pub assistant: Assistant,
    pub thread: ThreadId,
    pub turn: TurnId,
    pub seen: Seen,
    pub author: Author,
    pub caller: Caller,
    pub scopes: Scopes,
    pub style: crate::Style,
    /// The message has silenced a timer or an alarm.
    pub was_ringing: bool,
    /// The model has read text that the owner did not say.
    pub is_tainted: bool,
    pub room: Option<String>,
}

impl Scene {
    /// With the speaker's room, and what "it" stands for there.
    pub fn setting(&self) -> Setting {
        let recent = self.assistant.recent_in_house(&self.thread, self.room.as_deref());
        Setting {
            room: self.room.clone(),
            last: recent.map(|own| own.named).unwrap_or_default(),
            ..self.assistant.setting()
        }
    }
}

/// Who wrote a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    Model,
    /// The grammar, from the owner's words.
    Owner,
    /// Lantern read it back, and the owner said yes.
    Confirmed,
}

/// A call that is ready to run.
pub struct Job {
    pub risk: Risk,
    /// Completes "I would like to".
    pub intent: String,
    pub removes: Vec<Excerpt>,
    /// All that it sends out, the owner gave.
    pub from_owner: bool,
    /// It opens a way into the home, so it always asks, and a spoken yes is not enough.
    pub is_guarded: bool,
    /// Its result is a question, which the next message may answer.
    pub offer: Option<Offer>,
    /// Said before it begins.
    pub announcement: Option<String>,
    pub work: BoxFuture<'static, Result<String, String>>,
}

struct Entry {
    spec: ToolSpec,
    risk: Risk,
    reach: Reach,
    is_for_models: bool,
    needs: Scope,
    prepare: fn(Value, &Scene) -> Result<Job, Refusal>,
}

fn entry<T: Tool>() -> Entry {
    let settings = SchemaSettings::draft07().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    let description = schema.remove("description").unwrap_or_default();
    let description = one_line(description.as_str().unwrap_or_default(), usize::MAX);
    Entry {
        spec: ToolSpec { name: T::NAME, description, parameters: schema.into() },
        risk: T::RISK,
        reach: T::REACH,
        is_for_models: T::IS_FOR_MODELS,
        needs: T::NEEDS,
        prepare: |arguments, scene| {
            let invalid = |cause: &dyn ToString| {
                format!("The arguments are not valid: {}.", one_line(&cause.to_string(), 300))
            };
            if !arguments.is_object() {
                return Err(invalid(&"they are not one JSON object").into());
            }
            serde_json::from_value::<T>(arguments).map_err(|error| invalid(&error))?.prepare(scene)
        },
    }
}

pub struct Registry {
    entries: Vec<Entry>,
    settings: Tools,
    house: House,
}

impl Registry {
    pub fn new(settings: &Tools, house: House) -> Result<Self, Problem> {
        let subjects = [
            memory::tools,
            notes::tools,
            calculate::tools,
            web::tools,
            timers::tools,
            schedule::tools,
            reschedule::tools,
            agenda::tools,
            lists::tools,
            activity::tools,
            suggestion::tools,
            look::tools,
            controls::tools,
            interview::tools,
            persona::tools,
            widget::tools,
            house::tools,
            plan::tools,
        ];
        let registry = Self {
            entries: subjects.iter().flat_map(|tools| tools()).collect(),
            settings: settings.clone(),
            house,
        };
        match settings.rules.keys().find(|name| registry.find(name).is_none()) {
            Some(name) => Err(Problem::new(
                Code::BadRequest,
                format!(
                    "config.toml has a rule for {name:?}, which is no tool; use one of {}.",
                    names(registry.entries.iter())
                ),
            )),
            None => Ok(registry),
        }
    }

    /// Always in the same order, so that the prompt can be cached.
    pub fn offered(
        &self,
        options: &ThreadOptions,
        only_reading: bool,
        scopes: &Scopes,
    ) -> Vec<ToolSpec> {
        self.for_model(options, only_reading, scopes).map(|entry| entry.spec.clone()).collect()
    }

    /// Those that a model may call, each with what it is for.
    pub fn described(&self) -> Vec<(&'static str, &str)> {
        let all = self.entries.iter().filter(|entry| entry.is_for_models);
        all.map(|entry| (entry.spec.name, entry.spec.description.as_str())).collect()
    }

    pub fn reach(&self, name: &str) -> Reach {
        self.find(name).map_or(Reach::Nothing, |entry| entry.reach)
    }

    pub fn only_reads(&self, name: &str) -> bool {
        self.find(name).is_some_and(|entry| !entry.reach.runs_alone())
    }

    pub fn prepare(
        &self,
        call: &Call,
        options: &ThreadOptions,
        scene: &Scene,
    ) -> Result<Job, String> {
        let offered = || {
            self.for_model(options, matches!(scene.caller, Caller::Routine { .. }), &scene.scopes)
        };
        let entry = match self.find(&call.name) {
            Some(entry) if self.is_denied(entry, options) => return Err(SWITCHED_OFF.into()),
            Some(entry)
                if scene.author != Author::Model
                    || offered().any(|own| own.spec.name == call.name) =>
            {
                entry
            }
            _ => return Err(format!("There is no such tool. The tools are {}.", names(offered()))),
        };
        scene.scopes.require(entry.needs).map_err(|problem| problem.message)?;
        (entry.prepare)(call.arguments.clone(), scene).map_err(|refusal| refusal.to_string())
    }

    fn for_model(
        &self,
        options: &ThreadOptions,
        only_reading: bool,
        scopes: &Scopes,
    ) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| {
            entry.is_for_models
                && scopes.allow(entry.needs)
                && (!HOME_TOOLS.contains(&entry.spec.name) || self.house.plan().is_connected)
                && (options.plan || entry.reach != Reach::Plans)
                && !(only_reading && entry.reach.runs_alone())
                && !self.is_denied(entry, options)
        })
    }

    fn is_denied(&self, entry: &Entry, options: &ThreadOptions) -> bool {
        policy::by_settings(
            entry.spec.name,
            entry.risk,
            self.settings.trust,
            &self.settings,
            options,
        ) == Rule::Deny
    }

    fn find(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.spec.name == name)
    }
}

fn names<'a>(entries: impl Iterator<Item = &'a Entry>) -> String {
    entries.map(|entry| entry.spec.name).collect::<Vec<_>>().join(", ")
}

/// A text inside a question that may be spoken. It says so when there is more than it reads out.
fn quoted(text: &str) -> String {
    const READ_OUT: usize = 240;
    let line = one_line(text, usize::MAX);
    match line.chars().count().checked_sub(READ_OUT + 1) {
        Some(more) => format!("“{}” and {} more characters", one_line(&line, READ_OUT), more + 2),
        None => format!("“{line}”"),
    }
}
