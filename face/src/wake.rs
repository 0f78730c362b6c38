//! Trying the wake word on recordings, and teaching it the user's voice.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lantern_audio::{Microphone, file};
use lantern_config::Devices;
use lantern_protocol::SampleRate;
use serde_json::Value;

use crate::{Client, Error, Keyboard};

const TAKES: usize = 5;
const TAKE: Duration = Duration::from_secs(3);
/// The gateway tells recordings apart by the silence between them.
const BETWEEN: Duration = Duration::from_secs(2);

pub async fn test(client: &Client, phrase: Option<&str>, path: &Path) -> Result<bool, Error> {
    let query = Vec::from_iter(phrase.map(|phrase| ("phrase", phrase)));
    let sound = file::read(path, SampleRate::HEARING)?;
    Ok(client.post_sound::<Value>(&["wake", "test"], &query, &sound).await?["wakes"] == true)
}

/// With no files, it records.
pub async fn enroll(
    client: &Client,
    keyboard: &mut Keyboard,
    phrase: &str,
    files: &[PathBuf],
    devices: &Devices,
) -> Result<Value, Error> {
    let read = files.iter().map(|path| file::read(path, SampleRate::HEARING));
    let mut takes = read.collect::<Result<Vec<_>, _>>()?;
    while files.is_empty() && takes.len() < TAKES {
        eprintln!("{} of {TAKES}: press Enter, then say “{phrase}”.", takes.len() + 1);
        if keyboard.line().await.is_none() {
            break;
        }
        let mut microphone = Microphone::open(SampleRate::HEARING, devices.microphone.as_deref())?;
        eprintln!("Listening…");
        tokio::time::sleep(TAKE).await;
        takes.push(microphone.read()?);
    }
    let sound = takes.join(&vec![0.0; SampleRate::HEARING.samples_in(BETWEEN)][..]);
    client.post_sound(&["wake", "voiceprint"], &[("phrase", phrase)], &sound).await
}
