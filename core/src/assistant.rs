//! Where every turn begins, spoken or typed.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_stream::try_stream;
use futures_util::Stream;
use lantern_config::{Config, Paths, Settings};
use lantern_protocol::limits::MESSAGE_CHARS;
use lantern_protocol::{Code, Problem, Scopes, ThreadOptions, Tier};
use secrecy::SecretString;
use tokio_util::task::TaskTracker;

use crate::activity::Activity;
use crate::agent;
use crate::exchange::Exchange;
use crate::house::House;
use crate::memory::Memory;
use crate::model::Model;
use crate::routines::{Delivery, Desktop, Scheduler};
use crate::routing::Router;
use crate::script::{Order, Script};
use crate::store::{Ending, Key, Matter, Store, Turn, TurnId};
use crate::tools::Registry;
use crate::understanding::Setting;
use crate::{Approvals, Clock, Controls, Event, Lineup, ThreadId, Web, blocking, memory, persona};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Spoken,
    Written,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub thread: ThreadId,
    pub said: String,
    pub style: Style,
    pub tier: Option<Tier>,
    /// Whether the caller sees a question in time to answer it.
    pub attended: bool,
    pub caller: Caller,
    /// Those of the device that the words came from.
    pub scopes: Scopes,
    /// The turn that held the first half of these words, and gives way to this one.
    pub replaces: Option<TurnId>,
    /// It is a question about the screen, whatever its words.
    pub wants_look: bool,
    pub whence: Whence,
    /// It is for the home or for nobody, and fails if its command does.
    pub is_for_home: bool,
    /// What a button stands for. The words are then only for history.
    pub order: Option<Order>,
}

/// Where the words were said, which is what "in here" means.
#[derive(Clone, Debug)]
pub enum Whence {
    ThisMachine,
    /// With its room, if it has one.
    Device(Option<String>),
}

/// Whose turn it is, and so what it may do.
#[derive(Clone, Debug)]
pub enum Caller {
    /// A person who is there, with the rights of the device that they use.
    Owner,
    /// A routine's question. It may only read, and nobody is there to approve more.
    Routine { is_dictated: bool },
    /// A routine's action, which the owner agreed to when it was kept.
    Kept(Order),
    /// Lantern, with something that has come due.
    Announcing(Script),
}

impl Request {
    /// From the owner, who is there.
    pub fn new(thread: ThreadId, said: String, style: Style) -> Self {
        Self {
            thread,
            said,
            style,
            tier: None,
            attended: true,
            caller: Caller::Owner,
            scopes: Scopes::owner(),
            replaces: None,
            wants_look: false,
            whence: Whence::ThisMachine,
            is_for_home: false,
            order: None,
        }
    }

    /// The thread's latest turns, newest first.
    pub(crate) fn earlier_turns(&self, store: &Store, limit: u32) -> Result<Vec<Turn>, Problem> {
        let mut turns = store.turns(Some(&self.thread), None, limit)?;
        turns.retain(|turn| Some(turn.id) != self.replaces);
        Ok(turns)
    }

    pub(crate) fn is_owners(&self) -> bool {
        matches!(self.caller, Caller::Owner)
    }
}

/// What the assistant is given of the world.
pub struct Parts {
    pub lineup: Lineup,
    pub clock: Arc<dyn Clock>,
    pub web: Arc<dyn Web>,
    pub desktop: Arc<dyn Desktop>,
}

#[derive(Clone)]
pub struct Assistant(Arc<Shared>);

pub struct Shared {
    pub store: Arc<Store>,
    pub memory: Memory,
    pub approvals: Approvals,
    pub clock: Arc<dyn Clock>,
    pub controls: Controls,
    pub house: House,
    pub(crate) scheduler: Scheduler,
    pub(crate) delivery: Delivery,
    pub(crate) activity: Activity,
    pub(crate) desktop: Arc<dyn Desktop>,
    pub(crate) web: Arc<dyn Web>,
    pub(crate) router: Router,
    pub(crate) tools: Registry,
    pub(crate) paths: Paths,
    pub(crate) settings: Settings,
    pub(crate) keys: Vec<SecretString>,
    /// Work that outlasts its turn: tools, summaries and `context.md`.
    pub(crate) tasks: TaskTracker,
    pub(crate) summarising: Mutex<HashSet<ThreadId>>,
    /// Destinations whose question went unanswered, and whether anyone was there to see it, so
    /// that silence is not met with nagging.
    pub(crate) asked_to_share: Mutex<HashSet<(Matter, String, bool)>>,
}

impl Deref for Assistant {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Assistant {
    pub fn new(
        config: &Config,
        Parts { lineup, clock, web, desktop }: Parts,
    ) -> Result<Self, Problem> {
        let Config { paths, settings, environment } = config.clone();
        let store = Arc::new(Store::open(&paths.database())?);
        let house = House::new(&settings.home, store.read(|ledger| ledger.state(Key::Scenes))?);
        let tools = Registry::new(&settings.tools, house.clone())?;
        persona::furnish(&paths)?;
        let keys = environment.secrets();
        let zone = clock.now().time_zone().clone();
        Ok(Self(Arc::new(Shared {
            memory: Memory::new(&paths, store.clone(), zone, keys.clone()),
            controls: Controls::load(&store)?,
            house,
            scheduler: Scheduler::default(),
            delivery: Delivery::default(),
            activity: Activity::default(),
            desktop,
            store,
            approvals: Approvals::default(),
            clock,
            web,
            router: Router::new(lineup),
            tools,
            paths,
            settings,
            keys,
            tasks: TaskTracker::new(),
            summarising: Mutex::default(),
            asked_to_share: Mutex::default(),
        })))
    }

    /// What words are read against at this moment.
    pub fn setting(&self) -> Setting {
        let setting =
            Setting::new(self.clock.now(), &self.settings.language).in_house(self.house.plan());
        Setting { is_paused: self.controls.is_paused(), ..setting }
    }

    pub(crate) fn room_of(&self, whence: &Whence) -> Option<String> {
        match whence {
            Whence::ThisMachine => self.house.plan().room.clone(),
            Whence::Device(room) => room.clone(),
        }
    }

    pub fn default_model(&self) -> &Model {
        &self.router.lineup.default
    }

    /// The remote destinations of the configured models that could be sent this.
    pub fn destinations(&self, matter: Matter) -> Vec<String> {
        let Lineup { fast, default, hard, vision, fallbacks, .. } = &self.router.lineup;
        let models: Vec<_> = match matter {
            Matter::Screen => vision.iter().collect(),
            _ => [default, fast, hard].into_iter().chain(fallbacks).collect(),
        };
        models.iter().filter_map(|model| model.destination()).collect()
    }

    /// A whole turn, for a caller that shows each piece as it comes. Dropping it interrupts it.
    pub fn converse(
        &self,
        request: Request,
    ) -> Result<impl Stream<Item = Result<Event, Problem>> + Send + use<>, Problem> {
        check_message(&request.said)?;
        let mut exchange = Exchange::begin(self, request);
        exchange.commit()?;
        Ok(try_stream! {
            let events = exchange.events();
            while let Some(event) = events.next().await {
                match &event {
                    Ok(Event::Text(text)) => exchange.add_reply(text),
                    Err(problem) => exchange.record(Ending::after(problem))?,
                    Ok(_) => {}
                }
                yield event?;
            }
            exchange.record(Ending::Completed)?;
        })
    }

    /// Begins the thread if it is new.
    pub fn set_options(&self, thread: &ThreadId, options: &ThreadOptions) -> Result<(), Problem> {
        options.model.as_deref().map(&self.router.lineup.named).transpose()?;
        Ok(self.store.set_options(thread, options, &self.clock.now())?)
    }

    /// What the thread's next message costs before its own words.
    pub fn estimate_tokens(&self, id: &ThreadId) -> Result<u32, Problem> {
        let request = Request::new(id.clone(), String::new(), Style::Written);
        agent::Agent::estimate_tokens(self, &self.store.thread(id)?.unwrap_or_default(), &request)
    }

    /// The name of each tool that a model may call, and what it is for.
    pub fn tools_for_models(&self) -> Vec<(&'static str, &str)> {
        self.tools.described()
    }

    /// Waits for the work that turns have left running. For a command that is about to end.
    pub async fn finish(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// The person has heard only `heard` of the last reply that has ended, of which `sent` was sent to them.
    pub fn cut_reply(&self, thread: &ThreadId, sent: &str, heard: &str) -> Result<(), Problem> {
        let turn = self
            .store
            .turns(Some(thread), None, 2)?
            .into_iter()
            .find(|turn| turn.outcome.is_some());
        if let Some(turn) =
            turn.filter(|turn| sent.starts_with(&turn.reply) && heard.len() < turn.reply.len())
        {
            self.store.end_turn(turn.id, heard, Ending::Interrupted, false)?;
            self.memory.turn_changed(turn.id);
        }
        Ok(())
    }

    pub(crate) fn after_turn(&self, thread: ThreadId, turn: TurnId) {
        self.memory.turn_changed(turn);
        let assistant = self.clone();
        self.tasks.spawn(async move {
            let writer = assistant.clone();
            let noted = blocking(move || memory::recent::refresh(&writer)).await;
            let summarised = agent::summary::fold_old_turns(&assistant, &thread).await;
            for (work, result) in [("context.md", noted), ("A summary", summarised)] {
                if let Err(problem) = result {
                    tracing::warn!("{work} was not updated: {:?}", problem.code);
                }
            }
        });
    }

    pub(crate) fn approval_time(&self) -> Duration {
        Duration::from_secs(self.settings.tools.approval_seconds.get().into())
    }
}

pub fn check_message(text: &str) -> Result<(), Problem> {
    if text.trim().is_empty() {
        return Err(Problem::new(Code::BadRequest, "The message is empty; send some text."));
    }
    if text.chars().count() > MESSAGE_CHARS {
        let message = format!("The message is over {MESSAGE_CHARS} characters; send less at once.");
        return Err(Problem::new(Code::TooLarge, message));
    }
    Ok(())
}
