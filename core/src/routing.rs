//! Which models may answer a turn, in which order.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lantern_protocol::{Code, Problem, Tier};
use tokio::time::Instant;

use crate::model::Model;
use crate::store::Thread;
use crate::{locked, words};

/// A model that was down is tried last for this long, so that each turn does not wait for it.
const REST: Duration = Duration::from_secs(60);
const LONG_MESSAGE: usize = 2_000;

type Finder = Box<dyn Fn(&str) -> Result<Model, Problem> + Send + Sync>;

pub struct Lineup {
    pub fast: Model,
    pub default: Model,
    pub hard: Model,
    pub vision: Option<Model>,
    pub fallbacks: Vec<Model>,
    /// Finds the model that a thread has pinned by name.
    pub named: Finder,
}

pub struct Router {
    pub lineup: Lineup,
    down_since: Mutex<HashMap<String, Instant>>,
}

fn is_remote(model: &Model) -> bool {
    model.destination().is_some()
}

/// The tier for a message, when the caller has named none.
fn tier_for(said: &str) -> Tier {
    if said.len() > LONG_MESSAGE || said.contains("```") || words::asks_for_thought(said) {
        Tier::Hard
    } else if words::is_small_talk(said) {
        Tier::Fast
    } else {
        Tier::Default
    }
}

impl Router {
    pub fn new(lineup: Lineup) -> Self {
        Self { lineup, down_since: Mutex::default() }
    }

    /// The first choice, then its fallbacks. Only the owner's own choice takes a thread that has
    /// been local to a remote model.
    pub fn chain(
        &self,
        thread: &Thread,
        asked: Option<Tier>,
        said: &str,
    ) -> Result<Vec<Model>, Problem> {
        let first = match (asked, &thread.options.model, thread.options.tier) {
            (None, Some(name), _) => (self.lineup.named)(name)?,
            (Some(tier), ..) | (None, None, Some(tier)) => self.of(tier).clone(),
            (None, None, None) => self.on_its_side(thread, tier_for(said))?,
        };
        Ok(self.with_fallbacks(first))
    }

    /// For work on a thread that nobody waits for.
    pub fn background_chain(&self, thread: &Thread) -> Result<Vec<Model>, Problem> {
        let answering = self.chain(thread, None, "")?;
        let fast = &self.lineup.fast;
        let first = answering
            .first()
            .filter(|model| model.destination() != fast.destination() || model.is_small());
        let mut chain = self.with_fallbacks(first.unwrap_or(fast).clone());
        chain.retain(|model| {
            !model.is_small() && (thread.remote == Some(true) || !is_remote(model))
        });
        Ok(chain)
    }

    /// For work on no thread. It goes where a new conversation would.
    pub fn unasked_chain(&self) -> Result<Vec<Model>, Problem> {
        self.background_chain(&Thread {
            remote: Some(is_remote(&self.lineup.default)),
            ..Thread::default()
        })
    }

    pub fn note_down(&self, model: &Model) {
        locked(&self.down_since).insert(model.describe(), Instant::now());
    }

    /// Puts those that were down a moment ago last.
    pub fn healthy_first(&self, chain: &mut [Model]) {
        let down = locked(&self.down_since);
        chain
            .sort_by_key(|model| down.get(&model.describe()).is_some_and(|at| at.elapsed() < REST));
    }

    fn of(&self, tier: Tier) -> &Model {
        match tier {
            Tier::Fast => &self.lineup.fast,
            Tier::Default => &self.lineup.default,
            Tier::Hard => &self.lineup.hard,
        }
    }

    fn on_its_side(&self, thread: &Thread, tier: Tier) -> Result<Model, Problem> {
        let Lineup { fast, default, hard, fallbacks, .. } = &self.lineup;
        let remote = thread.remote != Some(false) && is_remote(default);
        let mut models = [self.of(tier), default, fast, hard].into_iter().chain(fallbacks);
        models.find(|model| is_remote(model) == remote).cloned().ok_or_else(|| {
            let message = "This conversation has stayed on this machine, and no local model is set \
                           now; begin a new one, or move it with `--tier default`.";
            Problem::new(Code::Conflict, message)
        })
    }

    fn with_fallbacks(&self, first: Model) -> Vec<Model> {
        let others = self.lineup.fallbacks.iter().filter(|other| {
            !Arc::ptr_eq(other, &first) && (is_remote(&first) || !is_remote(other))
        });
        [&first].into_iter().chain(others).cloned().collect()
    }
}
