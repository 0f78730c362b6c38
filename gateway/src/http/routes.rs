//! Every route, under the scope that it needs.

use aide::axum::ApiRouter;
use aide::axum::routing::{
    delete_with as delete, get_with as get, patch_with as patch, post_with as post, put_with as put,
};
use aide::transform::TransformOperation as Operation;
use axum::Json;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use lantern_protocol::limits::UPLOAD_BYTES;
use lantern_protocol::{Scope, Transcription};

use super::{
    activity, attention, chat, files, guard, home, identity, memory, observer, openai, oversight,
    privacy, routines, settings, sign_in, sockets, sound, threads, wake, window,
};
use crate::Services;

pub const SCHEME: &str = "token";
/// The paths of `open`. The guard asks a token for any other, known or not.
pub const OPEN: [&str; 4] = ["/health", "/hub.json", "/pair", "/sign-in"];

type Routes = ApiRouter<Services>;

pub fn all(services: &Services) -> Routes {
    let turns = turns().route_layer(from_fn_with_state(services.turns.clone(), guard::queue));
    let scoped = [
        (Scope::Talk, talk().merge(turns)),
        (Scope::ReadMemory, read_memory()),
        (Scope::Approve, approve()),
        (Scope::Admin, admin().merge(editing()).merge(window::routes())),
    ];
    scoped.into_iter().fold(open(), |all, (scope, routes)| {
        let routes = routes
            .with_path_items(|path| path.security_requirement_scopes(SCHEME, [scope.to_string()]));
        all.merge(routes.route_layer(from_fn_with_state(scope, guard::require)))
    })
}

fn about(summary: &'static str) -> impl FnOnce(Operation) -> Operation {
    move |operation| operation.summary(summary)
}

fn open() -> Routes {
    let [health, signpost, pair, browser] = OPEN;
    Routes::new()
        .route(browser, axum::routing::get(sign_in::by_link).post(sign_in::by_pairing))
        .api_route(health, get(super::health, about("Whether the speech models are loaded")))
        .api_route(signpost, get(identity::signpost, about("Which hub this is, and where")))
        .api_route(pair, post(identity::pair, about("Exchange a pairing code for a token")))
}

fn talk() -> Routes {
    Routes::new()
        .api_route("/openapi.json", get(super::document, about("This document")))
        .api_route("/identity", get(identity::show, about("The identity card")))
        .api_route(
            "/identity/attest",
            post(identity::attest, about("A card that holds your nonce")),
        )
        .api_route("/presence", get(attention::presence, about("Watching, resting or paused")))
        .api_route("/wake", get(wake::show, about("The wake word")))
        .api_route("/ws/audio", get(sockets::audio, about("A spoken conversation")))
        .api_route("/v1/realtime", get(sockets::realtime, about("OpenAI's Realtime protocol")))
}

fn turns() -> Routes {
    let upload = post(openai::transcriptions, |operation| {
        operation.summary("Transcribe the form's `file`").response::<200, Json<Transcription>>()
    });
    Routes::new()
        .api_route("/chat", post(chat::whole, about("One turn")))
        .api_route("/chat/stream", post(chat::stream, about("One turn, as it is written")))
        .api_route("/home/actions", post(home::press, about("Have one device do one thing")))
        .api_route("/look", post(chat::look, about("One question about the window in front")))
        .api_route("/transcribe", post(sound::transcribe, about("The words in PCM")))
        .api_route("/say", post(sound::say, about("A text as PCM")))
        .api_route("/v1/audio/speech", post(openai::speech, about("A text as MP3, WAV or PCM")))
        .api_route("/v1/audio/transcriptions", upload.layer(DefaultBodyLimit::max(UPLOAD_BYTES)))
}

fn read_memory() -> Routes {
    Routes::new()
        .api_route("/threads", get(threads::list, about("Conversations, last used first")))
        .api_route("/threads/{id}", get(threads::show, about("A conversation and its turns")))
        .api_route("/memory", get(memory::turns, about("All turns, newest first")))
        .api_route("/memory/search", get(memory::search, about("Search notes and conversations")))
        .api_route("/memory/status", get(memory::status, about("What is indexed")))
        .api_route("/activity", get(activity::spans, about("The timeline, newest first")))
        .api_route("/activity/totals", get(activity::totals, about("Time by app and site")))
        .api_route("/activity/search", get(activity::search, about("Titles that hold some words")))
        .api_route(
            "/suggestions",
            get(activity::suggestions, about("Patterns, with their evidence")),
        )
        .api_route("/routines", get(routines::list, about("All that is set, soonest first")))
        .api_route("/routines/{id}", get(routines::show, about("One routine")))
        .api_route("/routines/{id}/runs", get(routines::runs, about("Its runs, newest first")))
        .api_route("/runs", get(routines::all_runs, about("All runs, newest first")))
        .api_route("/home", get(home::list, about("Rooms, devices and their states")))
        .api_route("/home/events", get(home::events, about("Each change in the home")))
        .api_route("/presets", get(routines::presets, about("Ready-made routines")))
        .api_route("/heartbeat", get(routines::heartbeat, about("The heartbeat")))
        .api_route("/inbox", get(attention::inbox, about("What came due and was not heard")))
        .api_route(
            "/notifications",
            get(attention::notifications, about("The inbox, then all that comes due")),
        )
}

fn approve() -> Routes {
    Routes::new()
        .api_route("/approvals", get(oversight::approvals, about("The questions that are waiting")))
        .api_route("/approvals/{id}", post(oversight::answer, about("Answer one")))
        .api_route(
            "/presence",
            post(attention::set_presence, about("Watch, rest, pause or resume")),
        )
}

fn admin() -> Routes {
    let add = post(routines::add, |operation| {
        operation.summary("Set one").response::<201, Json<routines::Added>>()
    });
    Routes::new()
        .api_route(
            "/threads/{id}",
            patch(threads::set, about("Set tier, model, plan or dangerous")),
        )
        .api_route("/threads/{id}", delete(threads::delete, about("Forget a conversation")))
        .api_route("/memory", delete(memory::forget_all, about("Forget everything")))
        .api_route("/memory/reindex", post(memory::rebuild, about("Make the index again")))
        .api_route("/memory/forget", post(memory::forget, about("Find some words, or erase them")))
        .api_route(
            "/memory/sharing",
            get(privacy::sharing, about("Where notes or activity may go")),
        )
        .api_route("/memory/sharing", post(privacy::share, about("Give or take back consent")))
        .api_route("/privacy/log", get(privacy::log, about("Each outbound request, oldest first")))
        .api_route("/activity", delete(activity::forget, about("Forget what was seen in a period")))
        .api_route("/suggestions/{id}", post(activity::answer, about("Accept or dismiss one")))
        .api_route("/observer/sights", post(observer::observe, about("What is in front now")))
        .api_route("/observer/stills", post(observer::still, about("A timed still, as a JPEG")))
        .api_route(
            "/observer/looks/{id}",
            post(observer::picture, about("The JPEG that a `look` frame asked for")),
        )
        .api_route("/usage", get(oversight::usage, about("Tokens, for 30 days")))
        .api_route("/routines", add)
        .api_route("/routines/{id}", patch(routines::edit, about("Change one")))
        .api_route("/routines/{id}", delete(routines::remove, about("Remove one")))
        .api_route("/routines/{id}/run", post(routines::run, about("Run one now")))
        .api_route("/heartbeat", patch(routines::set_heartbeat, about("Set the heartbeat")))
        .api_route("/heartbeat/run", post(routines::fire_heartbeat, about("Run it now")))
        .api_route(
            "/home/reconnect",
            post(home::reconnect, about("Read the home's settings again")),
        )
        .api_route("/home/pin", put(home::set_pin, about("Set the spoken PIN")))
        .api_route("/home/pin", delete(home::remove_pin, about("Remove it")))
        .api_route("/listen", post(attention::listen, about("Click the orb")))
        .api_route("/inbox", delete(attention::clear_inbox, about("Empty the inbox")))
        .api_route("/wake", post(wake::set, about("Set the wake word")))
        .api_route("/wake/test", post(wake::test, about("Whether PCM would wake it")))
        .api_route("/wake/voiceprint", post(wake::enroll, about("Teach it a voice")))
        .api_route("/wake/voiceprint", delete(wake::forget, about("Take any voice again")))
        .api_route("/devices", get(identity::devices, about("Paired devices")))
        .api_route("/devices/codes", post(identity::invite, about("A pairing code")))
        .api_route("/devices/{id}", delete(identity::revoke, about("Revoke a device")))
}

fn editing() -> Routes {
    let large = || DefaultBodyLimit::max(UPLOAD_BYTES);
    Routes::new()
        .api_route("/files", get(files::read, about("A note, a memory file or the persona")))
        .api_route(
            "/files",
            put(files::save, about("Save one, unless it has changed")).layer(large()),
        )
        .api_route("/files", patch(files::rename, about("Rename a note or a folder")))
        .api_route("/files", delete(files::discard, about("Move one to the trash")))
        .api_route("/trash", get(files::trash, about("What is in the trash, newest first")))
        .api_route(
            "/trash",
            post(files::discard_draft, about("Keep an unsaved text there")).layer(large()),
        )
        .api_route("/trash", delete(files::empty_trash, about("Empty it")))
        .api_route("/trash/{id}/restore", post(files::restore, about("Put one back")))
        .api_route("/widgets/{id}", delete(files::remove_widget, about("Remove a widget")))
        .api_route("/settings", patch(settings::change, about("Change config.toml")))
        .api_route("/keys/{id}", put(settings::set_key, about("Keep a service's key")))
        .api_route("/keys/{id}", delete(settings::remove_key, about("Remove it")))
        .api_route("/presence", patch(settings::set_manners, about("Whether it speaks up")))
        .api_route("/sign-in/links", post(sign_in::link, about("A link that signs a browser in")))
        .api_route(
            "/sign-in/links",
            delete(sign_in::sign_all_out, about("Sign those browsers out")),
        )
}
