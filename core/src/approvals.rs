//! The one queue of questions for the owner.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use lantern_protocol::Approval;
use tokio::sync::{oneshot, watch};

use crate::locked;

type Waiting = (Approval, oneshot::Sender<bool>);

#[derive(Clone, Default)]
pub struct Approvals {
    waiting: Arc<Mutex<Vec<Waiting>>>,
    changed: watch::Sender<()>,
}

/// A place in the queue. Dropping it withdraws the question.
pub struct Asked {
    queue: Approvals,
    id: String,
    answer: oneshot::Receiver<bool>,
}

impl Approvals {
    /// Oldest first.
    pub fn list(&self) -> Vec<Approval> {
        locked(&self.waiting).iter().map(|(approval, _)| approval.clone()).collect()
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Whether that question was still waiting.
    pub fn answer(&self, id: &str, approve: bool) -> bool {
        let taken = locked(&self.waiting).extract_if(.., |(approval, _)| approval.id == id).next();
        self.changed.send_replace(());
        taken.is_some_and(|(_, asker)| asker.send(approve).is_ok())
    }

    pub(crate) fn ask(&self, approval: Approval) -> Asked {
        let (asker, answer) = oneshot::channel();
        let id = approval.id.clone();
        locked(&self.waiting).push((approval, asker));
        self.changed.send_replace(());
        Asked { queue: self.clone(), id, answer }
    }

    pub(crate) fn is_waiting(&self, id: &str) -> bool {
        locked(&self.waiting).iter().any(|(approval, _)| approval.id == id)
    }

    /// Until the question has left the queue.
    pub(crate) async fn settled(&self, id: &str) {
        self.changed.subscribe().wait_for(|()| !self.is_waiting(id)).await.ok();
    }
}

impl Asked {
    /// None if nobody answered in time.
    pub async fn within(mut self, patience: Duration) -> Option<bool> {
        tokio::time::timeout(patience, &mut self.answer).await.ok()?.ok()
    }
}

impl Drop for Asked {
    fn drop(&mut self) {
        self.queue.answer(&self.id, false);
    }
}
