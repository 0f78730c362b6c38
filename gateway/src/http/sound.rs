//! The routes that carry sound.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Query, State, WebSocketUpgrade};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use lantern_core::{ThreadId, check_message};
use lantern_protocol::limits::{AUDIO_FILE, FRAME_BYTES, SOCKET_RATES, SOCKETS};
use lantern_protocol::{Code, Mode, Problem, SampleRate, SayRequest, Transcription, pcm};
use lantern_voice::recording::{FRAME_TIME, Frame};
use lantern_voice::text::Script;
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::error::{Failure, Reply};
use super::extract::{Body, Valid, malformed};
use crate::Services;
use crate::session::{Session, Terms};
use crate::speech::Breath;

/// A client that connects as the gateway starts is kept waiting, but not through a download.
const LOADING: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
pub struct SocketQuery {
    #[serde(default)]
    mode: Mode,
    in_rate: Option<SampleRate>,
    out_rate: Option<SampleRate>,
    thread: Option<String>,
    interview: Option<u8>,
    orb: Option<u8>,
}

#[derive(Deserialize)]
pub struct RateQuery {
    rate: Option<SampleRate>,
}

fn rate_or(rate: Option<SampleRate>, default: SampleRate) -> Reply<SampleRate> {
    let rate = Some(rate.unwrap_or(default)).filter(|rate| SOCKET_RATES.contains(&rate.hertz()));
    rate.ok_or_else(|| {
        malformed(format!("a rate is from {} to {}", SOCKET_RATES.start(), SOCKET_RATES.end()))
    })
}

pub async fn socket(
    State(services): State<Services>,
    Extension(places): Extension<Arc<Semaphore>>,
    Valid(Query(query)): Valid<Query<SocketQuery>>,
    Valid(upgrade): Valid<WebSocketUpgrade>,
) -> Reply<Response> {
    let terms = Terms {
        mode: query.mode,
        in_rate: rate_or(query.in_rate, SampleRate::HEARING)?,
        out_rate: rate_or(query.out_rate, SampleRate::HEARING)?,
        thread: ThreadId::named_or_new(query.thread)?,
        wants_interview: query.interview == Some(1),
        is_orb: query.orb == Some(1),
    };
    let full = |_| {
        Failure::new(Code::Busy, format!("{SOCKETS} sockets are open already; close one first."))
    };
    let place = places.try_acquire_owned().map_err(full)?;
    if !services.speech.is_loaded() {
        let speech = services.speech.clone();
        let loading =
            tokio::time::timeout(LOADING, tokio::spawn(async move { speech.load().await }));
        loading.await.ok().and_then(Result::ok).ok_or_else(Failure::still_loading)??;
    }
    let intake = services.speech.intake(terms.in_rate, terms.out_rate).await?;
    let upgrade = upgrade.max_frame_size(FRAME_BYTES).max_message_size(FRAME_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        Session::new(services, terms, intake).run(socket).await;
        drop(place);
    }))
}

pub async fn transcribe(
    State(services): State<Services>,
    Valid(query): Valid<Query<RateQuery>>,
    body: axum::body::Body,
) -> Reply<Json<Transcription>> {
    let frames = frames_of(&services, query.rate, body, AUDIO_FILE).await?;
    let heard = services.speech.hear(&frames, services.assistant.names(), None).await?;
    Ok(Json(Transcription { text: heard.text }))
}

pub async fn frames_of(
    services: &Services,
    rate: Option<SampleRate>,
    body: axum::body::Body,
    longest: Duration,
) -> Reply<Vec<Frame>> {
    let rate = rate_or(rate, SampleRate::HEARING)?;
    let mut intake = services.speech.intake(rate, SampleRate::HEARING).await?;
    let (mut body, mut frames) = (body.into_data_stream(), Vec::new());
    while let Some(bytes) = body.next().await {
        frames.extend(intake.push(&bytes.map_err(malformed)?).await?);
        if FRAME_TIME * frames.len() as u32 > longest {
            let message =
                format!("The sound is over {} minutes long; send less.", longest.as_secs() / 60);
            return Err(Failure::new(Code::TooLarge, message));
        }
    }
    // Silence pushes out the last part of a frame.
    frames.extend(intake.push(&pcm::encode(&vec![0.0; rate.samples_in(2 * FRAME_TIME)])).await?);
    Ok(frames)
}

pub async fn say(
    State(services): State<Services>,
    Body(request): Body<SayRequest>,
) -> Reply<Response> {
    check_message(&request.text)?;
    let rate = rate_or(request.rate, SampleRate::SPEAKING)?;
    let mut sound = Box::pin(async_stream::try_stream! {
        let mut breath = Breath::default();
        for piece in Script::of(&request.text, services.speech.language()) {
            for await stretch in services.speech.speak(piece, &mut breath, rate, services.assistant.controls.manner()) {
                yield pcm::encode(&stretch?);
            }
        }
    });
    // A voice that cannot start is reported properly, before the response begins.
    let first = sound.next().await.transpose().map_err(<Failure as From<Problem>>::from)?;
    let body = axum::body::Body::from_stream(stream::iter(first.map(Ok)).chain(sound));
    Ok(([(CONTENT_TYPE, "application/octet-stream")], body).into_response())
}
