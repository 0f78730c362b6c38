//! The full window. The scripts in `tests/browser` drive it in Chromium.

use serde_json::json;

use crate::support::model::{Answer, Model};
use crate::support::{Home, Output, PATIENCE, TOKEN, serve};

const MARKED_UP: &str = "Here is **the plan** <img src=x onerror=alert(1)><script>alert(2)</script>\n\n\
    ![pixel](http://127.0.0.1:1/a.png) ![](//127.0.0.1:1/b.png) [run](javascript:alert(3))";
const LONG: &str = "One.\n\nTwo.\n\nThree.\n\nFour.\n\nFive.\n\nSix.\n\nSeven.\n\nEight.\n\nNine.\n\nTen, and so on";

/// Gives the model, with what it was asked.
async fn drive(script: &str) -> Model {
    drive_with(script, "# My own comment\n").await
}

async fn drive_with(script: &str, settings: &str) -> Model {
    let model = Model::start([]).await;
    let ring = json!({ "type": "ring", "label": "Books <b>read</b>", "value": "read", "max": 12 });
    let widget = json!({ "title": "Reading goal", "data": { "read": 7 }, "root": ring });
    for (word, answer) in [
        ("markup", Answer::Text(MARKED_UP)),
        ("endless", Answer::Stall(LONG)),
        ("broken", Answer::Status(401, json!({ "error": { "message": "No." } }))),
        ("peruse", Answer::Call("read_note", json!({ "path": "<img src=x>.md" }))),
        (
            "scribble",
            Answer::Call("append_note", json!({ "path": "Garden", "content": "Sow <b>peas</b>" })),
        ),
        ("gadget", Answer::Call("propose_widget", json!({ "name": "reading", "widget": widget }))),
        ("current values", Answer::Text(r#"{"read": 9}"#)),
    ] {
        model.answer_to(word, answer);
    }
    let home = Home::answered_by(&model).await.with("TZ", "UTC").configured(settings);
    let _server = home.serve().await;
    home.run(&["say", "What is the weather like today?", "--out", "question.wav"]).await.success();
    let database = rusqlite::Connection::open(home.path("lantern.db")).unwrap();
    database.execute_batch(include_str!("../browser/yesterday.sql")).unwrap();
    let script = format!("{}/tests/browser/{script}.js", env!("CARGO_MANIFEST_DIR"));
    let node = Output::of(home.program("node", &[&script]).spawn().unwrap());
    tokio::time::timeout(4 * PATIENCE, node).await.unwrap().success();
    model
}

#[tokio::test]
async fn every_page_is_accessible_empty_and_full_and_keeps_markup_as_text() {
    drive("pages").await;
}

#[tokio::test]
async fn a_conversation_is_typed_spoken_stopped_approved_found_and_deleted() {
    assert!(drive("chat").await.requests().iter().any(|own| own.body["model"] == "another"));
}

#[tokio::test]
async fn two_editors_lose_nothing_and_a_file_keeps_its_bytes() {
    assert!(drive("notes").await.last().holds("Marigolds keep pests away"));
}

#[tokio::test]
async fn routines_widgets_memory_and_settings_are_changed_from_their_pages() {
    drive("controls").await;
}

#[tokio::test]
async fn the_house_page_is_live_and_asks_before_it_unlocks() {
    let url = serve(axum::Router::new().fallback(async || ())).await;
    let hook = |(name, kind, room, actions): (&str, &str, &str, &str)| {
        let actions: String =
            actions.split(' ').map(|own| format!("actions.{own}.url = '{url}/{own}'\n")).collect();
        format!("[[home.webhook]]\nname = '{name}'\nkind = '{kind}'\nroom = '{room}'\n{actions}")
    };
    let devices = [
        ("Floor Lamp", "light", "Living Room", "on off brightness"),
        ("<img src=x onerror=alert(1)>", "cover", "Living Room", "open close position"),
        ("Front Door", "lock", "<b>Hall</b>", "lock unlock"),
    ];
    drive_with("house", &devices.map(hook).concat()).await;
}

#[tokio::test]
async fn a_link_signs_in_once_and_its_cookie_is_of_no_use_to_another_site() {
    let home = Home::new().await;
    home.run(&["open", "--print"]).await.assert_fails_with("not running");
    let server = home.serve().await;
    let link = home.run(&["open", "--print"]).await.success();
    let route =
        format!("GET {}", link.strip_prefix(&format!("http://127.0.0.1:{}", server.port)).unwrap());
    let arrival = server.send(&route, &[], Vec::new()).await;
    let set = arrival.headers()["set-cookie"].to_str().unwrap();
    assert!(
        set.contains("HttpOnly") && set.contains("SameSite=Strict") && !link.contains(TOKEN),
        "{set}"
    );
    assert_eq!(server.send(&route, &[], Vec::new()).await.status(), 401);

    let cookie = ("cookie", set.split(';').next().unwrap());
    assert_eq!(home.files_holding(cookie.1.split_once('=').unwrap().1).await, "");
    server.stop().await;
    let server = home.serve().await;
    let status =
        async |route, headers: &[_]| server.send(route, headers, Vec::new()).await.status();
    assert_eq!(status("GET /", &[cookie]).await, 200);
    assert_eq!(status("GET /threads", &[cookie, ("sec-fetch-site", "same-site")]).await, 401);
    assert_eq!(status("DELETE /trash", &[cookie, ("origin", "http://127.0.0.1:1")]).await, 403);
    assert_eq!(server.json("POST /sign-in/links", json!({ "page": "//a.example" })).await.0, 400);
    assert_eq!(status("DELETE /sign-in/links", &[cookie]).await, 204);
    assert_eq!(status("GET /", &[cookie]).await, 401);
}

#[tokio::test]
async fn a_device_needs_admin_for_the_pages_and_never_gets_a_still_or_a_link() {
    let home = Home::new().await;
    home.write("stills/4102444800000.jpg", "A picture");
    let server = home.serve().await;
    let (reader, admin) =
        (server.pair(&["talk", "read_memory", "approve"]).await, server.pair(&["admin"]).await);
    for (route, for_admin) in [
        ("GET /ui/notes", 200),
        ("GET /ui/stills/4102444800000", 403),
        ("POST /sign-in/links", 403),
        ("POST /ui/folder", 403),
    ] {
        assert_eq!(server.send(route, &[], Vec::new()).await.status(), 401, "{route}");
        assert_eq!(server.with_token(&reader, route, "").await.status(), 403, "{route}");
        assert_eq!(server.with_token(&admin, route, "").await.status(), for_admin, "{route}");
    }
    assert_eq!(server.as_owner("GET /ui/stills/4102444800000", "").await.status(), 200);
    for change in [
        json!({ "runtime.espeak": "/bin/sh" }),
        json!({ "model.provider": "anthropic" }),
        json!({ "speaking.voice": "en_US-nobody-low" }),
    ] {
        assert_eq!(server.json("PATCH /settings", change).await.0, 400);
    }
}
