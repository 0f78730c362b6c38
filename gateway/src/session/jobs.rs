//! The work that a socket has asked of the models that hear.

use std::collections::HashMap;

use lantern_core::words::after_name;
use lantern_protocol::WakeWord;
use lantern_voice::recording::Frame;
use lantern_voice::turn::{Input, JobId, ListenFor};
use tokio::task::{AbortHandle, JoinSet};

use crate::Services;
use crate::speech::Call;

#[derive(Default)]
pub struct Jobs {
    tasks: JoinSet<(JobId, Input)>,
    cancellable: HashMap<JobId, AbortHandle>,
}

impl Jobs {
    pub fn transcribe(
        &mut self,
        services: &Services,
        job: JobId,
        frames: Vec<Frame>,
        wanted: ListenFor,
    ) {
        let Services { speech, assistant, .. } = services.clone();
        self.start(job, async move {
            let WakeWord { on, phrase } = assistant.controls.wake_word().borrow().clone();
            let call = match wanted {
                ListenFor::Words => None,
                ListenFor::WakeWord => Some(speech.call(phrase.clone())),
                ListenFor::WakeWordOrStop => {
                    Some(Call { phrase: phrase.clone(), voiceprint: None })
                }
            };
            let mut heard = speech.hear(&frames, assistant.names(), call).await;
            // People say the wake word out of habit, even when it is not needed.
            if let Ok(heard) = &mut heard
                && on
                && let Some(rest) = after_name(&heard.text, &phrase)
            {
                (heard.text, heard.woke) = (rest.into(), true);
            }
            Input::Transcribed(job, heard)
        });
    }

    /// If Smart Turn fails, the words and the silence decide alone.
    pub fn judge(&mut self, services: &Services, job: JobId, frames: Vec<Frame>) {
        let speech = services.speech.clone();
        self.start(job, async move {
            Input::Judged(job, speech.judge(frames).await.unwrap_or_default())
        });
    }

    fn start(&mut self, job: JobId, work: impl Future<Output = Input> + Send + 'static) {
        self.cancellable.insert(job, self.tasks.spawn(async move { (job, work.await) }));
    }

    pub fn cancel(&mut self, job: JobId) {
        self.cancellable.remove(&job).inspect(AbortHandle::abort);
    }

    /// None if there is no work.
    pub async fn next(&mut self) -> Option<Input> {
        loop {
            if let Ok((job, result)) = self.tasks.join_next().await? {
                self.cancellable.remove(&job);
                return Some(result);
            }
        }
    }
}
