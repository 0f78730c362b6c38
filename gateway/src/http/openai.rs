//! OpenAI's two audio routes. Each has one model and one voice here, whichever is asked for.

use axum::extract::State;
use axum::extract::multipart::{Multipart, MultipartError, MultipartRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::TryStreamExt;
use lantern_audio::file;
use lantern_core::blocking;
use lantern_protocol::limits::{AUDIO_FILE, UPLOAD_BYTES};
use lantern_protocol::{Code, Problem, SampleRate, pcm};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::error::{Failure, Reply};
use super::extract::{Body, malformed};
use super::guard::Access;
use super::streams::Sound;
use crate::Services;
use crate::realtime::RATE;

/// OpenAI's own limit. A file is made whole before it is sent.
const INPUT_CHARS: usize = 4_096;

#[derive(Deserialize, JsonSchema)]
pub struct SpeechRequest {
    #[schemars(length(max = INPUT_CHARS))]
    input: String,
    #[serde(default)]
    response_format: Format,
    speed: Option<f32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Mp3,
    Wav,
    /// Streamed, at 24 kHz.
    Pcm,
}

pub async fn speech(
    State(Services { speech, assistant, .. }): State<Services>,
    Body(request): Body<SpeechRequest>,
) -> Reply<Sound> {
    if request.input.chars().count() > INPUT_CHARS {
        return Err(Failure::new(
            Code::TooLarge,
            format!("The input is over {INPUT_CHARS} characters; send less at once, or use /say."),
        ));
    }
    let manner = assistant.controls.manner();
    let sound = speech.read_out(
        request.input,
        RATE,
        request.speed.map_or(manner, |speed| manner.at_speed(speed)),
    );
    let (kind, encode): (_, fn(&[f32], _) -> _) = match request.response_format {
        Format::Pcm => return Sound::streamed(sound).await,
        Format::Mp3 => ("audio/mpeg", file::mp3),
        Format::Wav => ("audio/wav", file::wav),
    };
    let sound = sound.try_concat().await?;
    let bytes =
        blocking(move || encode(&sound, RATE).map_err(|error| Problem::new(Code::Speech, error)));
    Ok(Sound(kind, bytes.await?.into()))
}

pub async fn transcriptions(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    form: Result<Multipart, MultipartRejection>,
) -> Reply<Response> {
    let (mut form, mut upload, mut format) = (form.map_err(malformed)?, None, "json".to_owned());
    let mut is_streamed = false;
    while let Some(field) = form.next_field().await.map_err(unreadable)? {
        match field.name().map(str::to_owned).as_deref() {
            Some("file") => upload = Some(field.bytes().await.map_err(unreadable)?),
            Some("response_format") => format = field.text().await.map_err(unreadable)?,
            Some("stream") => is_streamed = field.text().await.map_err(unreadable)? == "true",
            _ => {}
        }
    }
    if is_streamed || !["json", "verbose_json", "text"].contains(&format.as_str()) {
        return Err(malformed(
            "response_format is json, verbose_json or text, and is not streamed",
        ));
    }
    let (upload, rate) =
        (upload.ok_or_else(|| malformed("the form has no file"))?, SampleRate::HEARING);
    let alone = services.upload.clone().lock_owned().await;
    let sound = blocking(move || {
        let sound = file::read_bytes(upload.into(), "The file", rate);
        Ok((sound.map_err(|error| Problem::new(Code::BadRequest, error))?, alone))
    });
    let ((sound, _alone), mut recording) =
        (sound.await?, services.speech.recording(rate, AUDIO_FILE).await?);
    let seconds = rate.duration_of(sound.len()).as_secs_f64();
    let bytes = pcm::encode(&sound);
    drop(sound);
    recording.push(&bytes).await?;
    let text = services.transcribe(recording, &access.scopes()).await?;
    Ok(match format.as_str() {
        "text" => (text + "\n").into_response(),
        "json" => Json(json!({ "text": text })).into_response(),
        _ => Json(json!({ "text": text, "duration": seconds, "language": services.speech.language().code })).into_response(),
    })
}

fn unreadable(error: MultipartError) -> Failure {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Failure::new(
            Code::TooLarge,
            format!("The file is over {} MiB; split it.", UPLOAD_BYTES >> 20),
        ),
        _ => malformed(error),
    }
}
