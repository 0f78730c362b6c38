//! Opens the two kinds of socket.

use std::time::Duration;

use axum::Extension;
use axum::extract::ws::Message;
use axum::extract::{Query, State, WebSocketUpgrade};
use axum::response::Response;
use futures_util::future::BoxFuture;
use lantern_core::ThreadId;
use lantern_protocol::limits::FRAME_BYTES;
use lantern_protocol::{Code, Mode, Problem, SampleRate, Scopes, ServerEvent};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::{Failure, Reply};
use super::extract::Valid;
use super::guard::Access;
use crate::session::line::{Closed, Socket};
use crate::session::{Session, Terms, text_frame};
use crate::speech::usable_rate;
use crate::{Services, realtime};

/// A client that connects as the gateway starts is kept waiting, but not through a download.
const LOADING: Duration = Duration::from_secs(10);

#[derive(Deserialize, JsonSchema)]
pub struct SocketQuery {
    #[serde(default)]
    mode: Mode,
    in_rate: Option<SampleRate>,
    out_rate: Option<SampleRate>,
    thread: Option<String>,
    interview: Option<u8>,
    orb: Option<u8>,
    /// Others can hear this speaker, so it has a guest's rights.
    shared: Option<u8>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RealtimeQuery {
    thread: Option<String>,
}

pub async fn audio(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Valid(Query(query)): Valid<Query<SocketQuery>>,
    Valid(upgrade): Valid<WebSocketUpgrade>,
) -> Reply<Response> {
    let rate =
        |asked: Option<SampleRate>| usable_rate(asked.unwrap_or(SampleRate::HEARING).hertz());
    // The orb and `talk` are this machine's speaker.
    let is_own_speaker = query.interview == Some(1) && matches!(access, Access::Owner);
    let is_shared =
        query.shared == Some(1) || (is_own_speaker && services.assistant.house.settings().shared);
    let (thread, scopes) = match is_shared && !access.scopes().are_a_guests() {
        true => (ThreadId::of_guest("shared", query.thread)?, Scopes::guest()),
        false => (access.thread(query.thread)?, access.scopes()),
    };
    let terms = Terms {
        mode: query.mode,
        in_rate: rate(query.in_rate)?,
        out_rate: rate(query.out_rate)?,
        thread,
        scopes,
        whence: access.whence(),
        wants_interview: query.interview == Some(1),
        // A satellite's orb is not the light of this desktop.
        is_orb: query.orb == Some(1) && matches!(access, Access::Owner),
    };
    let dialect = Dialect {
        run: |session, socket| Box::pin(session.run(socket)),
        error: |problem| text_frame(&ServerEvent::Error(problem)),
    };
    open(services, access, upgrade, terms, dialect).await
}

pub async fn realtime(
    State(services): State<Services>,
    Extension(access): Extension<Access>,
    Valid(Query(query)): Valid<Query<RealtimeQuery>>,
    Valid(upgrade): Valid<WebSocketUpgrade>,
) -> Reply<Response> {
    let terms = Terms {
        mode: Mode::Open,
        in_rate: realtime::RATE,
        out_rate: realtime::RATE,
        thread: access.thread(query.thread)?,
        scopes: access.scopes(),
        whence: access.whence(),
        wants_interview: false,
        is_orb: false,
    };
    let dialect = Dialect {
        run: |session, socket| Box::pin(realtime::run(session, socket)),
        error: realtime::last_words,
    };
    open(services, access, upgrade, terms, dialect).await
}

struct Dialect {
    run: fn(Session, &mut Socket) -> BoxFuture<Result<(), Closed>>,
    error: fn(Problem) -> Message,
}

async fn open(
    services: Services,
    access: Access,
    upgrade: WebSocketUpgrade,
    terms: Terms,
    dialect: Dialect,
) -> Reply<Response> {
    let place = access.take(&services.sockets)?;
    if !services.speech.is_loaded() {
        let speech = services.speech.clone();
        let loading =
            tokio::time::timeout(LOADING, tokio::spawn(async move { speech.load().await }));
        loading.await.ok().and_then(Result::ok).ok_or_else(Failure::still_loading)??;
    }
    services.home.ready().await;
    let intake = services.speech.intake(terms.in_rate, terms.out_rate).await?;
    let upgrade = upgrade.max_frame_size(FRAME_BYTES).max_message_size(FRAME_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        let mut socket = Socket::new(socket);
        let ended = tokio::select! {
            biased;
            () = access.revoked() => Err(Problem::new(Code::Unauthorized, "This device has been revoked; pair it again.").into()),
            ended = (dialect.run)(Session::new(services, terms, intake), &mut socket) => ended,
        };
        if let Err(Closed(Some(problem))) = ended {
            socket.close((dialect.error)(problem)).await;
        }
        drop(place);
    }))
}
