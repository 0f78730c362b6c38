//! Times each stage of a spoken turn on this machine, on sentences that its own voice says.

use std::pin::pin;
use std::time::Instant;

use futures_util::{StreamExt, TryStreamExt};
use lantern_config::data::PHRASES;
use lantern_core::memory::Query;
use lantern_core::understanding::understand;
use lantern_protocol::{Problem, SampleRate, pcm};
use serde::Serialize;

use crate::Services;

const RUNS: usize = 5;
const RATE: SampleRate = SampleRate::HEARING;

#[derive(Serialize)]
pub struct Stage {
    pub stage: String,
    /// The median of a few runs.
    pub ms: f32,
}

/// The language model is left out, since asking one may cost money.
pub async fn stages(services: &Services) -> Result<Vec<Stage>, Problem> {
    let Services { speech, assistant, .. } = services;
    let mut stages = vec![once("Loading the speech models".into(), speech.load()).await?];
    services.load_embedder().await?;
    let [command, sentence] = &PHRASES.bench;
    let say = async |text| speech.sample(text).try_concat().await;
    let score =
        async |sound: &[f32]| speech.intake(RATE, RATE).await?.push(&pcm::encode(sound)).await;
    let (short, long) = (say(command).await?, say(sentence).await?);
    let second = &long[..long.len().min(RATE.hertz() as usize)];
    stages.push(
        median("Silero, for each second of sound".into(), async || score(second).await).await?,
    );
    for sound in [&short, &long] {
        let (frames, seconds) = (score(sound).await?, RATE.duration_of(sound.len()).as_secs_f32());
        let hear = async || {
            speech.hear(&frames, assistant.names(&lantern_protocol::Scopes::owner()), None).await
        };
        stages.push(median(format!("Whisper, on {seconds:.1} s of speech"), hear).await?);
    }
    let frames = score(&long).await?;
    stages.push(median("Smart Turn".into(), async || speech.judge(frames.clone()).await).await?);
    let parse = async || Ok(understand(command, &assistant.setting()));
    stages.push(median("Understanding a command".into(), parse).await?);
    let recall = async || assistant.memory.search(Query::for_turn(sentence, None)).await;
    stages.push(median("Recall from memory".into(), recall).await?);
    let begin = async || pin!(speech.sample(command)).next().await.transpose();
    stages.push(median("Piper, to the first sound".into(), begin).await?);
    let seconds = RATE.duration_of(long.len()).as_secs_f32();
    stages.push(
        median(format!("Piper, for {seconds:.1} s of speech"), async || say(sentence).await)
            .await?,
    );
    Ok(stages)
}

async fn once<T>(
    stage: String,
    work: impl Future<Output = Result<T, Problem>>,
) -> Result<Stage, Problem> {
    let began = Instant::now();
    work.await?;
    Ok(Stage { stage, ms: began.elapsed().as_micros() as f32 / 1_000.0 })
}

async fn median<T>(
    stage: String,
    work: impl AsyncFn() -> Result<T, Problem>,
) -> Result<Stage, Problem> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        runs.push(once(stage.clone(), work()).await?);
    }
    runs.sort_by(|a, b| a.ms.total_cmp(&b.ms));
    Ok(runs.swap_remove(RUNS / 2))
}
