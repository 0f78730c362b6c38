//! Voices a reply while the model is still writing it.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::StreamExt;
use lantern_core::TextStream;
use lantern_protocol::{Problem, SampleRate};
use lantern_voice::text::{Piece, Script};
use lantern_voice::turn::Part;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::Services;
use crate::speech::Breath;

/// With this little sound left, it goes on with the words that it has, and not a whole clause.
const RUNNING_LOW: Duration = Duration::from_millis(200);
const RUN_OUT: Duration = Duration::from_millis(40);
/// Those words must last until more have come, so a slower model must have written more letters.
const LETTERS: std::ops::RangeInclusive<usize> = 8..=30;
const GAP_A_LETTER: Duration = Duration::from_millis(4);

/// When it was written, and what.
type Written = (Instant, Result<String, Problem>);

/// Dropping it stops both the model and the voice.
pub struct Responder {
    parts: mpsc::Receiver<Part>,
    _tasks: JoinSet<()>,
}

impl Responder {
    pub fn start(mut reply: TextStream, services: Services, rate: SampleRate) -> Self {
        // The model is read at its own pace, but the voice only runs ahead as far as it is asked.
        let (writer, texts) = mpsc::unbounded_channel();
        let (sender, parts) = mpsc::channel(1);
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            while let Some(text) = reply.next().await {
                writer.send((Instant::now(), text)).ok();
            }
        });
        let prompter = Prompter::new(texts, &services);
        let voice = Voice {
            services,
            rate,
            parts: sender,
            breath: Breath::default(),
            runs_out: Instant::now(),
        };
        tasks.spawn(voice.run(prompter));
        Self { parts, _tasks: tasks }
    }

    /// A reply ends even if its tasks have died.
    pub async fn next(&mut self) -> Option<Part> {
        Some(self.parts.recv().await.unwrap_or(Part::End))
    }
}

/// Decides what to say next, and how long to wait for more of it.
struct Prompter {
    texts: mpsc::UnboundedReceiver<Written>,
    script: Script,
    ready: VecDeque<Result<Piece, Problem>>,
    can_lead: bool,
    last_text: Option<Instant>,
    longest_gap: Option<Duration>,
    is_over: bool,
}

impl Prompter {
    fn new(texts: mpsc::UnboundedReceiver<Written>, services: &Services) -> Self {
        Self {
            texts,
            script: Script::new(services.speech.language()),
            ready: VecDeque::new(),
            can_lead: services.speech.can_lead(),
            last_text: None,
            longest_gap: None,
            is_over: false,
        }
    }

    /// Gives an empty piece if it `is_in_clause` and has run out of words.
    async fn next(
        &mut self,
        runs_out: Instant,
        is_in_clause: bool,
    ) -> Option<Result<Piece, Problem>> {
        while self.ready.is_empty() && !self.is_over {
            let is_low = Instant::now() + RUNNING_LOW >= runs_out;
            if is_low
                && self.texts.is_empty()
                && let Some(lead) = self.lead(is_in_clause)
            {
                return Some(Ok(lead));
            }
            let text = match (is_low, is_in_clause) {
                (true, false) => Ok(self.texts.recv().await),
                (true, true) => timeout_at(runs_out - RUN_OUT, self.texts.recv()).await,
                (false, _) => timeout_at(runs_out - RUNNING_LOW, self.texts.recv()).await,
            };
            match text {
                Ok(text) => self.take(text),
                Err(_) if is_low => return Some(Ok(Piece::default())),
                Err(_) => {}
            }
        }
        self.ready.pop_front()
    }

    fn lead(&mut self, is_in_clause: bool) -> Option<Piece> {
        let paced =
            self.longest_gap.filter(|_| self.can_lead)?.div_duration_f32(GAP_A_LETTER) as usize;
        self.script.lead(if is_in_clause {
            1
        } else {
            paced.clamp(*LETTERS.start(), *LETTERS.end())
        })
    }

    fn take(&mut self, text: Option<Written>) {
        self.is_over = !matches!(text, Some((_, Ok(_))));
        match text {
            Some((at, Ok(text))) => {
                self.longest_gap =
                    self.longest_gap.max(self.last_text.replace(at).map(|last| at - last));
                self.ready.extend(self.script.push(&text).into_iter().map(Ok));
            }
            // The rest of a broken sentence is left unsaid.
            Some((_, Err(problem))) => self.ready.extend([Ok(Piece::default()), Err(problem)]),
            None => self.ready.extend(self.script.finish().into_iter().map(Ok)),
        }
    }
}

struct Voice {
    services: Services,
    rate: SampleRate,
    parts: mpsc::Sender<Part>,
    breath: Breath,
    /// When the sound so far would end, had it all been played as soon as it was made.
    runs_out: Instant,
}

impl Voice {
    async fn run(mut self, mut prompter: Prompter) {
        while let Some(piece) = prompter.next(self.runs_out, self.breath.is_held()).await {
            let (part, pieces) = match piece {
                Ok(piece) => (Part::Text(piece.written.clone()), vec![piece]),
                Err(problem) => {
                    let pieces = Script::of(&problem.message, self.services.speech.language());
                    (Part::Problem(problem), pieces)
                }
            };
            self.parts.send(part).await.ok();
            if let Err(problem) = self.say(pieces).await {
                return drop(self.parts.send(Part::Problem(problem)).await);
            }
        }
    }

    async fn say(&mut self, pieces: Vec<Piece>) -> Result<(), Problem> {
        let Services { speech, assistant, .. } = &self.services;
        for piece in pieces {
            let manner = assistant.controls.manner();
            let mut sound =
                std::pin::pin!(speech.speak(piece, &mut self.breath, self.rate, manner));
            while let Some(stretch) = sound.next().await.transpose()? {
                self.runs_out =
                    self.runs_out.max(Instant::now()) + self.rate.duration_of(stretch.len());
                self.parts.send(Part::Sound(stretch)).await.ok();
            }
        }
        Ok(())
    }
}
