//! Sound outside a conversation: `say`, `transcribe` and `ask --audio`.

use std::path::Path;
use std::time::Duration;

use futures_util::TryStreamExt;
use lantern_audio::{Speaker, file};
use lantern_config::Devices;
use lantern_protocol::{SampleRate, Transcription};

use crate::{Client, Error};

const STRETCH: Duration = Duration::from_millis(100);
const AHEAD: Duration = Duration::from_secs(2);
/// Played last, so that the device's own buffer is through the final word when it closes.
const RUN_OUT: Duration = Duration::from_millis(400);

pub async fn transcribe(client: &Client, path: &Path) -> Result<String, Error> {
    let sound = file::read(path, SampleRate::HEARING)?;
    Ok(client.post_sound::<Transcription>(&["transcribe"], &[], &sound).await?.text)
}

/// Speaks into the WAV file `out`, or else aloud.
pub async fn say(
    client: &Client,
    text: &str,
    out: Option<&Path>,
    devices: &Devices,
) -> Result<(), Error> {
    let rate = SampleRate::SPEAKING;
    if let Some(out) = out {
        return Ok(file::write_wav(out, &client.say(text).await?.try_concat().await?, rate)?);
    }
    let mut speaker = Speaker::open(rate, devices.speaker.as_deref())?;
    let mut sound = client.say(text).await?;
    while let Some(stretch) = sound.try_next().await? {
        for stretch in stretch.chunks(rate.samples_in(STRETCH)) {
            speaker.play(stretch)?;
            tokio::time::sleep(speaker.waiting().saturating_sub(AHEAD)).await;
        }
    }
    speaker.play(&vec![0.0; rate.samples_in(RUN_OUT)])?;
    // A device that was slow to start has more left than the clock says.
    for _ in 0..3 {
        tokio::time::sleep(speaker.waiting()).await;
    }
    Ok(())
}
