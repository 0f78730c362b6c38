use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use lantern_config::Config;
use lantern_protocol::{Approval, CallReport, Code, Hit, Problem, ThreadOptions};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::memory::Query;
use crate::model::{Call, LanguageModel, Message, Model, Output, Outputs, Prompt};
use crate::routines::{Desktop, Status};
use crate::store::Turn;
use crate::{Assistant, Clock, Event, Lineup, Parts, Request, Style, ThreadId, Web, locked};

pub const TICK: Duration = Duration::from_millis(10);
pub const USUAL: &str = "Very well.";
pub const KEY: &str = "sk-canary-0123456789";

pub type Step = Result<Output, Problem>;

pub fn text(text: &str) -> Step {
    Ok(Output::Text(text.into()))
}

pub fn call(name: &str, arguments: Value) -> Step {
    Ok(Output::Call(Call { id: "same id".into(), name: name.into(), arguments }))
}

pub fn fail(code: Code) -> Step {
    Err(Problem::new(code, "It failed."))
}

/// Gives its replies in order, a step each tick, and the usual one after them.
#[derive(Default)]
pub struct Scripted {
    name: String,
    replies: Mutex<VecDeque<Vec<Step>>>,
    prompts: Mutex<Vec<Prompt>>,
}

impl Scripted {
    /// It is remote if its name begins with "cloud".
    pub fn named(name: &str) -> Arc<Self> {
        Arc::new(Self { name: name.into(), ..Self::default() })
    }

    pub fn then(&self, reply: impl IntoIterator<Item = Step>) -> &Self {
        locked(&self.replies).push_back(reply.into_iter().collect());
        self
    }

    pub fn drop_the_rest(&self) {
        locked(&self.replies).clear();
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        locked(&self.prompts).clone()
    }

    pub fn last(&self) -> Prompt {
        self.prompts().pop().unwrap()
    }

    pub fn has_read(&self, text: &str) -> bool {
        format!("{:?}", self.prompts()).contains(text)
    }
}

impl LanguageModel for Scripted {
    fn describe(&self) -> String {
        self.name.clone()
    }

    fn destination(&self) -> Option<String> {
        self.name.starts_with("cloud").then(|| self.name.clone())
    }

    fn is_small(&self) -> bool {
        self.name == "small"
    }

    fn reply(&self, prompt: Prompt) -> Outputs {
        let fault = fault_in(&prompt.messages)
            .map(|fault| vec![Err(Problem::new(Code::ModelRefused, fault))]);
        locked(&self.prompts).push(prompt);
        let steps = fault
            .or_else(|| locked(&self.replies).pop_front())
            .unwrap_or_else(|| vec![text(USUAL)]);
        Box::pin(futures_util::stream::iter(steps).then(async |step| {
            sleep(TICK).await;
            step
        }))
    }
}

/// What either cloud API would refuse.
fn fault_in(messages: &[Message]) -> Option<String> {
    let (mut open, mut ids, mut is_users_turn) =
        (Vec::new(), std::collections::HashSet::new(), true);
    let is_plain = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let is_fit = messages.iter().all(|message| {
        let is_in_turn =
            std::mem::replace(&mut is_users_turn, matches!(message, Message::Assistant { .. }))
                != matches!(message, Message::Assistant { .. });
        is_in_turn
            && match message {
                Message::User { text, .. } => open.is_empty() && !text.trim().is_empty(),
                Message::Assistant { text, calls, .. } => {
                    open = calls.iter().map(|call| &call.id).collect();
                    (!text.trim().is_empty() || !calls.is_empty())
                        && calls.iter().all(|c| {
                            is_plain(&c.id)
                                && is_plain(&c.name)
                                && c.arguments.is_object()
                                && ids.insert(&c.id)
                        })
                }
                Message::Results { results, .. } => {
                    !open.is_empty()
                        && results.iter().map(|result| &result.id).eq(std::mem::take(&mut open))
                }
            }
    });
    (!is_fit || is_users_turn).then(|| format!("Bad history: {messages:?}"))
}

/// Every page takes five ticks. The one at slow.example never comes.
#[derive(Default)]
pub struct Pages {
    pub text: Mutex<String>,
    pub fetched: Arc<Mutex<Vec<String>>>,
}

impl Web for Pages {
    fn fetch(&self, url: url::Url) -> BoxFuture<'static, Result<String, String>> {
        let (fetched, text) = (self.fetched.clone(), locked(&self.text).clone());
        Box::pin(async move {
            locked(&fetched).push(url.to_string());
            sleep(if url.host_str() == Some("slow.example") { Duration::MAX } else { 5 * TICK })
                .await;
            Ok(format!("A page. {text}"))
        })
    }
}

/// It runs with tokio's virtual time, and can also be set.
pub struct Calendar(Mutex<(jiff::ZonedDateTime, Instant)>);

impl Calendar {
    pub fn set(&self, now: jiff::ZonedDateTime) {
        *locked(&self.0) = (now, Instant::now());
    }
}

impl Clock for Calendar {
    fn now(&self) -> jiff::ZonedDateTime {
        let (set_to, at) = &*locked(&self.0);
        set_to + at.elapsed()
    }
}

#[derive(Default)]
pub struct Screen(pub Mutex<Vec<String>>);

impl Desktop for Screen {
    fn notify(&self, text: String) {
        locked(&self.0).push(text);
    }
}

pub struct Rig {
    pub assistant: Assistant,
    pub model: Arc<Scripted>,
    pub pages: Arc<Pages>,
    pub clock: Arc<Calendar>,
    pub screen: Arc<Screen>,
    home: Arc<tempfile::TempDir>,
}

#[derive(Default, Debug)]
pub struct Outcome {
    pub reply: String,
    pub asked: Vec<Approval>,
    pub calls: Vec<CallReport>,
    pub problem: Option<Problem>,
}

pub fn thread(name: &str) -> ThreadId {
    ThreadId::named_or_new(Some(name.into())).unwrap()
}

pub fn request(name: &str, said: &str) -> Request {
    Request::new(thread(name), said.into(), Style::Written)
}

/// Fast, default and hard, then the fallbacks.
pub fn lineup(models: &[&Arc<Scripted>]) -> Lineup {
    let all: Vec<Model> = models.iter().map(|&model| model.clone() as Model).collect();
    Lineup {
        fast: all[0].clone(),
        default: all[1].clone(),
        hard: all[2].clone(),
        vision: Some(all[1].clone()).filter(|model| !model.is_small()),
        fallbacks: all[3..].to_vec(),
        named: Box::new(move |name| {
            let found = all.iter().find(|model| model.describe() == name).cloned();
            found.ok_or_else(|| Problem::new(Code::BadRequest, "No such model."))
        }),
    }
}

impl Rig {
    pub fn new(settings: &str) -> Self {
        Self::on(&Scripted::named("local"), settings)
    }

    pub fn on(model: &Arc<Scripted>, settings: &str) -> Self {
        Self::start(Arc::new(tempfile::tempdir().unwrap()), settings, &[model; 3])
    }

    /// The same home, started again with other models.
    pub fn restart(&self, settings: &str, models: &[&Arc<Scripted>]) -> Self {
        let rig = Self::start(self.home.clone(), settings, models);
        rig.clock.set(self.clock.now());
        rig
    }

    fn start(home: Arc<tempfile::TempDir>, settings: &str, models: &[&Arc<Scripted>]) -> Self {
        fs::write(home.path().join("config.toml"), settings).unwrap();
        let variables = [("LANTERN_HOME", home.path().to_str().unwrap()), ("OPENAI_API_KEY", KEY)];
        let config = Config::load(variables.into_iter().collect()).unwrap();
        let clock = Arc::new(Calendar(Mutex::new((
            "2027-03-05T09:30[UTC]".parse().unwrap(),
            Instant::now(),
        ))));
        let pages = Arc::new(Pages::default());
        let screen = Arc::new(Screen::default());
        let parts = Parts {
            lineup: lineup(models),
            clock: clock.clone(),
            web: pages.clone(),
            desktop: screen.clone(),
        };
        Self {
            assistant: Assistant::new(&config, parts).unwrap(),
            model: models[1].clone(),
            pages,
            clock,
            screen,
            home,
        }
    }

    pub fn dialogue(&self, name: &str) -> crate::Dialogue {
        crate::Dialogue::new(
            self.assistant.clone(),
            thread(name),
            lantern_protocol::Scopes::owner(),
        )
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The files of the home, databases and their logs included, that hold this text.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let files = walkdir::WalkDir::new(self.home.path())
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        let holds = |path: &PathBuf| {
            String::from_utf8_lossy(&fs::read(path).unwrap_or_default())
                .to_lowercase()
                .contains(text)
        };
        files.filter(holds).collect()
    }

    pub fn set(&self, name: &str, options: Value) {
        let options: ThreadOptions = serde_json::from_value(options).unwrap();
        self.assistant.set_options(&thread(name), &options).unwrap();
    }

    /// Oldest first.
    pub fn turns(&self, name: &str) -> Vec<Turn> {
        self.assistant.store.turns_after(name, 0, 1_000).unwrap()
    }

    pub async fn search(&self, query: &str) -> Vec<Hit> {
        self.assistant.memory.settle().await.unwrap();
        let found = self.assistant.memory.search(Query::hits(query, 10)).await.unwrap();
        found.into_iter().map(|found| found.hit).collect()
    }

    /// Each sentence gets the reply beside it, in one conversation.
    pub async fn expect(&self, exchanges: &[(&str, &str)]) {
        for (said, reply) in exchanges {
            let outcome = self.say("t", said).await;
            assert_eq!(outcome.reply, *reply, "{said}: {outcome:?}");
        }
    }

    /// With its scheduler running until the handle is aborted.
    pub fn keeping_time(self) -> (Self, tokio::task::JoinHandle<()>) {
        let scheduler = tokio::spawn(self.assistant.keep_time().unwrap());
        (self, scheduler)
    }

    pub fn add(&self, wish: Value) -> String {
        self.assistant.add_routine(serde_json::from_value(wish).unwrap()).unwrap().0.id
    }

    /// The machine sleeps for this many minutes, and the scheduler then has its look.
    pub async fn suspend(&self, minutes: i64) {
        self.clock.set(&self.clock.now() + jiff::SignedDuration::from_mins(minutes));
        sleep(Duration::from_secs(2)).await;
    }

    /// Oldest first.
    pub fn statuses(&self, routine: &str) -> Vec<Status> {
        self.assistant
            .runs(Some(routine), None, 100)
            .unwrap()
            .iter()
            .rev()
            .map(|run| run.status)
            .collect()
    }

    /// Nobody answers its questions.
    pub async fn say(&self, name: &str, said: &str) -> Outcome {
        self.turn(request(name, said), |_| None).await
    }

    pub async fn say_and_agree(&self, name: &str, said: &str) -> Outcome {
        self.turn(request(name, said), |_| Some(true)).await
    }

    pub async fn turn(
        &self,
        request: Request,
        mut answer: impl FnMut(&Approval) -> Option<bool>,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        let mut events = pin!(self.assistant.converse(request).unwrap());
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Text(text)) => outcome.reply += &text,
                Ok(Event::Tool(report)) => outcome.calls.push(report),
                Ok(Event::Approval(approval)) => {
                    sleep(TICK).await;
                    answer(&approval)
                        .map(|approve| self.assistant.approvals.answer(&approval.id, approve));
                    outcome.asked.push(approval);
                }
                Ok(Event::Choices(_)) => {}
                Err(problem) => outcome.problem = Some(problem),
            }
        }
        self.assistant.finish().await;
        outcome
    }
}
