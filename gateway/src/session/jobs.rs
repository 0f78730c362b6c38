//! The work that a socket has asked of the models that hear.

use std::collections::HashMap;
use std::time::Instant;

use lantern_core::words::after_name;
use lantern_protocol::{Scopes, WakeWord};
use lantern_voice::recording::{FRAME_TIME, Frame};
use lantern_voice::turn::{Input, JobId, ListenFor};
use tokio::task::{AbortHandle, JoinSet};

use crate::Services;
use crate::speech::Call;

pub struct Jobs {
    scopes: Scopes,
    seat: u64,
    tasks: JoinSet<(JobId, Input)>,
    cancellable: HashMap<JobId, AbortHandle>,
}

impl Jobs {
    pub fn new(services: &Services, scopes: Scopes) -> Self {
        Self {
            scopes,
            seat: services.floor.new_seat(),
            tasks: JoinSet::new(),
            cancellable: HashMap::new(),
        }
    }

    pub fn transcribe(
        &mut self,
        services: &Services,
        job: JobId,
        frames: Vec<Frame>,
        wanted: ListenFor,
    ) {
        let Services { speech, assistant, floor, .. } = services.clone();
        let (seat, scopes, now) = (self.seat, self.scopes.clone(), Instant::now());
        let sound = now.checked_sub(FRAME_TIME * frames.len() as u32).unwrap_or(now)..now;
        self.start(job, async move {
            let WakeWord { on, phrase } = assistant.controls.wake_word().borrow().clone();
            let call = match wanted {
                ListenFor::Words => None,
                ListenFor::WakeWord => Some(speech.call(phrase.clone())),
                ListenFor::WakeWordOrStop => {
                    Some(Call { phrase: phrase.clone(), voiceprint: None })
                }
            };
            let mut heard = speech.hear(&frames, assistant.names(&scopes), call).await;
            // People say the wake word out of habit, even when it is not needed.
            if let Ok(heard) = &mut heard
                && on
                && let Some(rest) = after_name(&heard.text, &phrase)
            {
                (heard.text, heard.woke) = (rest.into(), true);
            }
            if let Ok(heard) = &mut heard
                && heard.woke
                && wanted != ListenFor::Words
                && !floor.claim(seat, sound, &heard.text)
            {
                *heard = Default::default();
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
