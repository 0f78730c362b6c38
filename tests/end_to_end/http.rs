//! The routes.

use serde_json::{Value, json};

use crate::support::model::{Answer, Model, USUAL_REPLY};
use crate::support::{Home, eventually};

#[tokio::test]
async fn a_thread_goes_on_after_a_kill_and_can_be_paged_and_deleted() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    let mut server = home.serve().await;
    let said = "I'm 小明'); DROP TABLE turns; --";
    let (_, first) = server.json("POST /chat", json!({ "message": said })).await;
    assert_eq!(first["reply"], USUAL_REPLY);
    server.process.kill().await.unwrap();

    let (server, thread) = (home.serve().await, first["thread"].as_str().unwrap());
    server.json("POST /chat", json!({ "message": "Who am I?", "thread": thread })).await;
    assert_eq!(model.last().messages(), [said, USUAL_REPLY, "Who am I?"]);
    assert_eq!(server.get("/threads").await[0]["title"], said);
    assert_eq!(server.get("/memory").await[0]["said"], "Who am I?");
    let newest = server.get(&format!("/threads/{thread}?limit=1")).await;
    let older = server.get(&format!("/threads/{thread}?before={}", newest["turns"][0]["id"])).await;
    assert_eq!(
        (&newest["more"], &older["more"], &older["turns"][0]["said"]),
        (&json!(true), &json!(false), &json!(said))
    );

    assert_eq!(server.json(&format!("DELETE /threads/{thread}"), "").await.0, 204);
    assert_eq!(server.get("/memory").await, json!([]));
}

#[tokio::test]
async fn a_stream_sends_pieces_as_they_come_and_leaving_cancels_the_model() {
    let model = Model::start([Answer::Text("Hello there."), Answer::Stall("Partly ")]).await;
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    let request = json!({ "message": "Hi", "thread": "t" });
    let text = server.as_owner("POST /chat/stream", &request).await.text().await.unwrap();
    let events = text.lines().filter_map(|line| line.strip_prefix("data: "));
    assert_eq!(
        events.map(|data| data.parse().unwrap()).collect::<Vec<Value>>(),
        [
            json!({ "type": "reply", "text": "Hello " }),
            json!({ "type": "reply", "text": "there." }),
            json!({ "type": "done", "reply": "Hello there.", "thread": "t" }),
        ]
    );

    server.as_owner("POST /chat/stream", &request).await.chunk().await.unwrap();
    eventually("the request is dropped", async || !model.is_answering()).await;
    eventually("the turn is recorded", async || {
        server.get("/memory").await[0]["outcome"] == "interrupted"
    })
    .await;
    assert_eq!(server.get("/memory").await[0]["reply"], "Partly ");
}

#[tokio::test]
async fn a_bad_request_gets_json_that_names_the_cause() {
    let home = Home::new().await;
    let server = home.serve().await;
    for (route, body, status, cause) in [
        ("POST /chat", "{".into(), 400, "EOF"),
        ("POST /chat", "{}".into(), 400, "missing field `message`"),
        ("POST /chat", json!({ "message": " " }).to_string(), 400, "empty"),
        ("POST /chat", json!({ "message": "a", "thread": "" }).to_string(), 400, "thread's name"),
        ("POST /chat", json!({ "message": "a".repeat(100_001) }).to_string(), 413, "100000"),
        ("POST /chat", " ".repeat((2 << 20) + 1), 413, "2 MiB"),
        ("POST /chat", json!({ "message": "a", "tier": "huge" }).to_string(), 400, "`fast`"),
        ("PATCH /threads/a", json!({ "paln": true }).to_string(), 400, "unknown field `paln`"),
        ("PATCH /threads/a", json!({ "model": "anthropic" }).to_string(), 400, "needs a key"),
        ("GET /memory/search?q=a&k=0", String::new(), 400, "k is from 1"),
        ("DELETE /memory", "{}".into(), 400, "keep_notes"),
        ("POST /approvals/a", json!({ "approve": true }).to_string(), 404, "no longer waiting"),
        ("GET /chat", String::new(), 405, "method"),
        ("GET /threads/nothing", String::new(), 404, "no such thread"),
        ("GET /threads?limit=0", String::new(), 400, "limit"),
        ("GET /ws/audio?mode=loud", String::new(), 400, "`open`, `push`, `wake`"),
        ("POST /say", json!({ "text": "a", "rate": 96_000 }).to_string(), 400, "8000 to 48000"),
    ] {
        let (found, error) = server.json(route, body).await;
        assert!(
            found == status && error["message"].as_str().unwrap().contains(cause),
            "{route}: {error}"
        );
    }
}
