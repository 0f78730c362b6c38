//! Voices a reply while the model is still writing it.

use async_stream::stream;
use futures_util::{Stream, StreamExt};
use lantern_core::TextStream;
use lantern_protocol::{Problem, SampleRate};
use lantern_voice::text::{Piece, Script};
use lantern_voice::turn::Part;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::Services;

/// Dropping it stops both the model and the voice.
pub struct Responder {
    parts: mpsc::Receiver<Part>,
    _tasks: JoinSet<()>,
}

impl Responder {
    pub fn start(reply: TextStream, services: Services, rate: SampleRate) -> Self {
        // The model is read at its own pace, but the voice only runs ahead as far as it is asked.
        let (writer, pieces) = mpsc::unbounded_channel();
        let (sender, parts) = mpsc::channel(1);
        let mut tasks = JoinSet::new();
        tasks.spawn(write(reply, Script::new(services.speech.language()), writer));
        tasks.spawn(async move {
            let mut parts = std::pin::pin!(voice(pieces, &services, rate));
            while let Some(part) = parts.next().await {
                sender.send(part).await.ok();
            }
        });
        Self { parts, _tasks: tasks }
    }

    /// A reply ends even if its tasks have died.
    pub async fn next(&mut self) -> Option<Part> {
        Some(self.parts.recv().await.unwrap_or(Part::End))
    }
}

async fn write(
    mut reply: TextStream,
    mut script: Script,
    pieces: mpsc::UnboundedSender<Result<Piece, Problem>>,
) {
    let send = |ready: Vec<Piece>| ready.into_iter().for_each(|piece| drop(pieces.send(Ok(piece))));
    while let Some(text) = reply.next().await {
        match text {
            Ok(text) => send(script.push(&text)),
            // Half a sentence is left unsaid.
            Err(problem) => return drop(pieces.send(Err(problem))),
        }
    }
    send(script.finish());
}

fn voice(
    mut pieces: mpsc::UnboundedReceiver<Result<Piece, Problem>>,
    Services { speech, assistant, .. }: &Services,
    rate: SampleRate,
) -> impl Stream<Item = Part> {
    stream! {
        while let Some(piece) = pieces.recv().await {
            let spoken = match piece {
                Ok(Piece { written, spoken }) => {
                    yield Part::Text(written);
                    vec![spoken]
                }
                Err(problem) => {
                    let script = Script::of(&problem.message, speech.language());
                    yield Part::Problem(problem);
                    script.into_iter().map(|piece| piece.spoken).collect()
                }
            };
            for await sound in futures_util::stream::iter(spoken).flat_map(|text| speech.speak(text, rate, assistant.controls.manner())) {
                match sound {
                    Ok(sound) => yield Part::Sound(sound),
                    Err(problem) => {
                        yield Part::Problem(problem);
                        return;
                    }
                }
            }
        }
    }
}
