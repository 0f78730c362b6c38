//! Tools and approvals, through each API and each way of answering.

use std::fs;

use serde_json::{Value, json};

use crate::providers::using;
use crate::support::model::{Answer, Model, USUAL_REPLY};
use crate::support::{Home, Socket, assert_says, eventually, speech};

fn add_milk() -> Answer {
    Answer::Call("append_note", json!({ "path": "shopping", "content": "Milk" }))
}

fn times_added(home: &Home) -> usize {
    fs::read_to_string(home.path("kb/shopping.md"))
        .unwrap_or_default()
        .lines()
        .filter(|line| !line.is_empty())
        .count()
}

/// The requests of a turn with one call, and of the turn after it.
async fn requests(provider: &str) -> [Value; 3] {
    let model = Model::start([Answer::Call("calculate", json!({ "expression": "6 * 7" }))]).await;
    let home = using(provider, &model).await;
    home.run_with_input(&["chat"], "Six sevens?\nGood.\n").await.success();
    let usage = &home.json(&["usage"]).await[0];
    assert_eq!(
        ["calls", "estimated_calls", "cache_read"].map(|name| usage[name].as_u64()),
        [3, 2, 90].map(Some)
    );
    let requests: Vec<Value> = model.requests().into_iter().map(|request| request.body).collect();
    assert!(requests.iter().all(
        |body| body["tools"] == requests[0]["tools"] && body["system"] == requests[0]["system"]
    ));
    requests.try_into().unwrap()
}

#[tokio::test]
async fn anthropic_gets_its_thinking_back_and_two_breakpoints() {
    let [first, second, third] = requests("anthropic").await;
    let mark = json!({ "type": "ephemeral" });
    for body in [&first, &second, &third] {
        assert_eq!(body.to_string().matches("cache_control").count(), 2);
        let latest = body["messages"].as_array().unwrap().last().unwrap();
        assert_eq!(
            [&body["system"][0]["cache_control"], &latest["content"][0]["cache_control"]],
            [&mark; 2]
        );
    }
    assert_eq!(first["tools"][0]["input_schema"]["required"], json!(["fact"]));
    assert_eq!(
        second["messages"][1]["content"],
        json!([
            { "type": "thinking", "thinking": "Hm.", "signature": "signed" },
            { "type": "tool_use", "id": "toolu_0123456789", "name": "calculate", "input": { "expression": "6 * 7" } },
        ])
    );
    let (call, result) = (&third["messages"][1]["content"][0], &third["messages"][2]["content"][0]);
    assert_eq!((&result["tool_use_id"], &result["content"]), (&call["id"], &json!("42")));
    assert_eq!(third["messages"][0]["content"], json!([{ "type": "text", "text": "Six sevens?" }]));
}

#[tokio::test]
async fn openai_gets_each_result_after_its_call() {
    let [first, second, third] = requests("openai").await;
    assert_eq!(first["tools"][0]["function"]["name"], "remember");
    for body in [second, third] {
        let (call, result) = (&body["messages"][2]["tool_calls"][0], &body["messages"][3]);
        assert_eq!(call["function"]["arguments"], r#"{"expression":"6 * 7"}"#);
        assert_eq!(*result, json!({ "role": "tool", "tool_call_id": call["id"], "content": "42" }));
    }
}

#[tokio::test]
async fn the_terminal_shows_the_arguments_and_only_yes_approves() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    for (input, added) in [("", 0), ("n\n", 0), ("what?\n", 0), ("Yes please\r\n", 1)] {
        model.then([add_milk()]);
        let output = home.run_with_input(&["ask", "Add milk"], input).await;
        assert!(output.stderr.contains(r#""content": "Milk""#), "{}", output.stderr);
        assert_eq!((output.success().as_str(), times_added(&home)), (USUAL_REPLY, added));
    }
}

#[tokio::test]
async fn a_question_raised_over_http_is_answered_from_a_terminal() {
    let model = Model::start([add_milk()]).await;
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    let answer = async {
        eventually("it asks", async || server.get("/approvals").await[0].is_object()).await;
        let waiting = &home.json(&["approvals"]).await[0];
        home.run(&["approvals", "yes", waiting["id"].as_str().unwrap()]).await.success();
    };
    let ((_, chat), ()) =
        tokio::join!(server.json("POST /chat", json!({ "message": "Add milk" })), answer);
    assert_eq!((&chat["reply"], times_added(&home)), (&json!(USUAL_REPLY), 1));
}

#[tokio::test]
async fn a_spoken_question_is_answered_by_voice_or_over_http() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    let mut socket = Socket::open(&server, "mode=open&thread=t").await;
    for (answer, added) in [(Some("No."), 0), (Some("Go ahead."), 1), (None, 2)] {
        model.then([add_milk()]);
        socket.write("Add milk.").await;
        let id = socket.until("approval").await["id"].as_str().unwrap().to_owned();
        assert_says(&socket.turn().await.reply(), "add milk to the note shopping shall i go ahead");
        match answer {
            Some(answer) => socket.speak(&speech(&server, answer, 16_000).await).await,
            None => drop(
                server.json(&format!("POST /approvals/{id}"), json!({ "approve": true })).await,
            ),
        }
        assert_eq!(
            (socket.turn().await.reply().as_str(), times_added(&home)),
            (USUAL_REPLY, added)
        );
    }
    assert_eq!(server.get("/threads/t").await["turns"].as_array().unwrap().len(), 3);
}

#[tokio::test]
async fn a_page_on_this_machine_is_never_fetched() {
    let model = Model::start([]).await;
    model.then([Answer::Call("fetch_page", json!({ "url": model.url }))]);
    Home::answered_by(&model).await.run(&["ask", "Read", &model.url]).await.success();
    assert!(model.requests().len() == 2 && model.last().holds("private address"));
}
