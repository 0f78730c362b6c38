//! "Look at my screen": one picture for one question, held only in memory.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lantern_config::data::PROMPTS;
use lantern_protocol::{Code, Problem, Purpose};
use tokio::sync::{oneshot, watch};

use super::stills::jpeg;
use crate::agent::calling;
use crate::model::{Model, Prompt};
use crate::wording::say;
use crate::{Assistant, locked};

const PATIENCE: Duration = Duration::from_secs(10);

/// Only this module can make one, and only out of the answer to its own request.
#[derive(Clone)]
pub struct Picture(Arc<[u8]>);

impl Picture {
    pub fn jpeg(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Picture")
    }
}

type Answer = oneshot::Sender<Result<Picture, String>>;

#[derive(Default)]
pub(super) struct Looks {
    /// The latest request's ID.
    pub asked: watch::Sender<String>,
    waiting: Mutex<Option<(String, Answer)>>,
}

impl Assistant {
    /// The orb's answer to a request: a JPEG, or why there is none.
    pub fn answer_look(&self, id: &str, answer: Result<Vec<u8>, String>) -> Result<(), Problem> {
        let answer = match answer {
            Ok(bytes) => Ok(Picture(jpeg(bytes)?.into())),
            Err(reason) => Err(self.cleaned(&reason)),
        };
        let waiting = locked(&self.activity.looks.waiting).take_if(|(own, _)| own == id);
        let sent = waiting.and_then(|(_, asker)| asker.send(answer).ok());
        sent.ok_or_else(|| Problem::new(Code::NotFound, "No question is waiting for that picture."))
    }

    /// The model is given the question and the picture, with no history and no tools.
    pub(crate) async fn look(&self, model: Model, question: &str) -> Result<String, String> {
        let (epoch, id, (asker, answer)) =
            (locked(&self.activity.present).epoch, crate::short_id(), oneshot::channel());
        *locked(&self.activity.looks.waiting) = Some((id.clone(), asker));
        self.activity.looks.asked.send_replace(id);
        let answer = tokio::time::timeout(PATIENCE, answer).await.ok().and_then(Result::ok);
        if self.activity.unchanged_since(epoch).is_none() || !self.controls.is_watching() {
            return Err(say!(not_watching));
        }
        let answer = answer.ok_or_else(|| say!(look_failed))?;
        let picture = Some(answer.map_err(|reason| say!(look_not_taken, reason = reason))?);
        let prompt =
            Prompt { picture, ..Prompt::plain(Purpose::Screenshot, &PROMPTS.look, question) };
        let answer = calling::ask(self, &mut vec![model], false, |_| prompt.clone(), |_| {}).await;
        Ok(answer.map_err(|problem| problem.message)?.without_reasoning().into())
    }
}
