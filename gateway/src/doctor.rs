//! Tries each part for real, and names the fix for each that fails. It downloads nothing.

use std::fmt::Display;

use futures_util::{StreamExt, TryStreamExt};
use lantern_audio::{Microphone, Speaker, device_names};
use lantern_config::Devices;
use lantern_config::{Config, write_private};
use lantern_core::model::{Output, Prompt};
use lantern_models::{Artifact, Condition};
use lantern_protocol::{SampleRate, pcm};
use serde::Serialize;

use crate::{Services, find_running, server};

const TEST_PHRASE: &str = "Good morning, how are you today?";

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub ok: bool,
    /// What was found, or the cause and the fix.
    pub detail: String,
}

type Finding = Result<String, Box<dyn std::error::Error>>;

impl Check {
    pub fn new(name: &str, finding: Result<impl Display, impl Display>) -> Self {
        let ok = finding.is_ok();
        Self {
            name: name.into(),
            ok,
            detail: finding.map_or_else(|e| e.to_string(), |found| found.to_string()),
        }
    }
}

pub async fn examine(config: &Config) -> Vec<Check> {
    let mut checks = vec![
        Check::new("settings", Ok::<_, &str>(config.paths.config().display())),
        Check::new("home", home(config)),
        Check::new("identity", crate::hub::Hub::open(config).map(|hub| hub.fingerprint())),
        Check::new("gateway", gateway(config).await),
    ];
    match Services::new(config) {
        Ok(services) => {
            checks.extend(speech(&services).await);
            services.home.ready().await;
            for provider in &services.assistant.house.plan().providers {
                checks.push(Check::new(
                    &provider.name,
                    provider.trouble.as_ref().map_or(Ok("connected"), Err),
                ));
            }
            checks.push(Check::new("memory", memory(&services).await));
            checks.push(Check::new("language model", language_model(&services).await));
        }
        Err(error) => checks.push(Check::new("start-up", Err::<&str, _>(error))),
    }
    let Devices { microphone, speaker } = &config.settings.devices;
    let among =
        |name: String, is_input| format!("{name} opens (of {})", device_names(is_input).join("; "));
    checks.push(Check::new(
        "microphone",
        Microphone::open(SampleRate::HEARING, microphone.as_deref())
            .map(|own| among(own.name, true)),
    ));
    checks.push(Check::new(
        "speaker",
        Speaker::open(SampleRate::SPEAKING, speaker.as_deref()).map(|own| among(own.name, false)),
    ));
    checks
}

fn home(config: &Config) -> Finding {
    let probe = config.paths.home.join("doctor-probe");
    write_private(&probe, "Room on the disk?")?;
    std::fs::remove_file(probe).ok();
    Ok(config.paths.home.display().to_string())
}

async fn gateway(config: &Config) -> Finding {
    if let Some(port) = find_running(&config.paths).await? {
        return Ok(format!("running on port {port}"));
    }
    server::bind(config.port()?).await?;
    Ok(format!("not running; port {} is free", config.port()?))
}

async fn file(artifact: &Artifact) -> Finding {
    let path = artifact.path.display();
    let fix = if artifact.is_users_own() {
        "correct the path in config.toml"
    } else {
        "run `lantern setup`"
    };
    match artifact.condition().await {
        Condition::Good => Ok(path.to_string()),
        Condition::Missing => Err(format!("{path} is missing; {fix}.").into()),
        Condition::Damaged => Err(format!("{path} is damaged; {fix}.").into()),
    }
}

async fn speech(services: &Services) -> Vec<Check> {
    let artifacts = match services.models.speech() {
        Ok(artifacts) => artifacts,
        Err(error) => return vec![Check::new("speech", Err::<&str, _>(error))],
    };
    let mut checks = Vec::new();
    for artifact in artifacts {
        checks.push(Check::new(&artifact.title, file(&artifact).await));
    }
    if checks.iter().all(|check| check.ok) {
        checks.push(Check::new("speech", hear_itself(services).await));
    }
    if let Some(cloud) = &services.speech.cloud {
        let sound = cloud.speak("Hello.", 1.0, SampleRate::SPEAKING).try_concat().await;
        checks.push(Check::new(cloud.name(), sound.map(|_| "speaks")));
    }
    checks.extend(
        services.speech.what_leaves().map(|note| Check::new("privacy", Ok::<_, &str>(note))),
    );
    checks
}

async fn hear_itself(services: &Services) -> Finding {
    let (speech, rate) = (&services.speech, SampleRate::HEARING);
    let sound = speech.sample(TEST_PHRASE).try_concat().await?;
    let frames = speech.intake(rate, rate).await?.push(&pcm::encode(&sound)).await?;
    match speech.hear(&frames, Vec::new(), None).await?.text {
        heard if heard.is_empty() => {
            Err("Whisper heard nothing of the voice; try the default models in config.toml.".into())
        }
        heard => Ok(format!("spoke, and heard {heard:?}")),
    }
}

async fn language_model(services: &Services) -> Finding {
    if services.embedded.is_some() {
        file(&services.models.embedded()?).await?;
    }
    let model = services.assistant.default_model();
    let mut outputs =
        model.reply(Prompt::plain(Default::default(), "Answer in one word.", "Say hello."));
    while let Some(output) = outputs.next().await {
        if let Output::Text(_) = output? {
            return Ok(format!("{} answers", model.describe()));
        }
    }
    Err(format!("{} sent an empty reply; try another model.", model.describe()).into())
}

async fn memory(services: &Services) -> Finding {
    for artifact in services.models.embedding()?.iter().chain([&services.models.onnxruntime()?]) {
        file(artifact).await?;
    }
    // Before the embedder is there, this reads the files and no more.
    services.assistant.memory.settle().await?;
    services.load_embedder().await?;
    let status = services.assistant.memory.status().await?;
    match status.unreadable.into_iter().next() {
        Some(problem) => Err(problem.into()),
        None => Ok(format!("{} passages", status.passages)),
    }
}
