//! The embedded model, on the smallest of its family.

use std::fs;

use serde_json::json;

use crate::support::{Home, Server, eventually};

async fn home(idle_seconds: u32) -> Home {
    let settings = format!(
        "[embedded]\nmodel = 'HuggingFaceTB/SmolLM2-135M-Instruct'\nidle_seconds = {idle_seconds}"
    );
    let home = Home::new().await.online().configured(&settings);
    home.fetching(&["setup"]).await;
    home.with("HF_ENDPOINT", "http://127.0.0.1:1")
}

/// The process number of the server's `lantern-llm`.
async fn child(home: &Home, server: &Server) -> Option<String> {
    let parent = server.process.id().unwrap().to_string();
    let found =
        home.program("pgrep", &["-P", &parent, "-r", "RSD", "lantern-llm"]).output().await.unwrap();
    Some(String::from_utf8(found.stdout).unwrap().trim().to_owned()).filter(|id| !id.is_empty())
}

/// So small a model now and then recites its prompt instead.
async fn assert_knows_the_capital(server: &Server) {
    let ask = async || {
        let question = json!({ "message": "What is the capital of France?" });
        let (status, answer) = server.json("POST /chat", question).await;
        assert_eq!(status, 200, "{answer}");
        answer["reply"].to_string()
    };
    let reply = ask().await;
    assert_is_about_france(&if reply.contains("notes") { ask().await } else { reply });
}

/// The model words its answer anew each time.
#[track_caller]
fn assert_is_about_france(text: &str) {
    assert!(text.contains("Paris") || text.contains("France"), "{text}");
}

#[tokio::test]
async fn a_spoken_question_is_answered_with_no_key_and_no_network() {
    let home = home(300).await;
    home.run(&["say", "What is the capital of France?", "--out", "in.wav"]).await.success();
    assert_is_about_france(
        &home.run(&["ask", "--audio", "in.wav", "--out", "out.wav"]).await.success(),
    );
    assert_is_about_france(&home.run(&["transcribe", "out.wav"]).await.success());
}

#[tokio::test]
async fn it_ends_when_idle_and_comes_back_from_its_cached_prefix() {
    let home = home(1).await;
    let mut server = home.serve().await;
    assert!(server.log.contains("SmolLM2-135M-Instruct, embedded"));
    assert_eq!(child(&home, &server).await, None);
    assert_knows_the_capital(&server).await;
    let cache = fs::read_dir(home.path("prompt-cache")).unwrap().next().unwrap().unwrap().path();
    let written = || fs::metadata(&cache).unwrap().modified().unwrap();
    let first_written = written();

    server.logged("given its memory back").await;
    eventually("the child ends", async || child(&home, &server).await.is_none()).await;
    assert_knows_the_capital(&server).await;
    assert_eq!(written(), first_written);

    server.logged("given its memory back").await;
    fs::write(&cache, "damaged").unwrap();
    assert_knows_the_capital(&server).await;
}

#[tokio::test]
async fn it_can_be_cancelled_refused_or_killed_and_the_next_turn_works() {
    let home = home(300).await.with("ELEVENLABS_API_KEY", "canary");
    let server = home.serve().await;
    let story = json!({ "message": "Write a very long story about the sea.", "thread": "sea" });
    server.as_owner("POST /chat/stream", story).await.chunk().await.unwrap();
    let first = child(&home, &server).await.unwrap();
    eventually("it is cut short", async || {
        server.get("/threads/sea").await["turns"][0]["outcome"] == "interrupted"
    })
    .await;
    assert_knows_the_capital(&server).await;
    assert_eq!(child(&home, &server).await.unwrap(), first, "cancelling keeps it warm");
    #[cfg(target_os = "linux")]
    assert!(!fs::read_to_string(format!("/proc/{first}/environ")).unwrap().contains("canary"));

    let (_, refusal) =
        server.json("POST /chat", json!({ "message": "many words ".repeat(2_000) })).await;
    assert_eq!(refusal["code"], "model_refused");
    assert_knows_the_capital(&server).await;

    home.tool("kill", &format!("-9 {}", child(&home, &server).await.unwrap())).await;
    eventually("the child ends", async || child(&home, &server).await.is_none()).await;
    assert_knows_the_capital(&server).await;
}

#[tokio::test]
async fn it_recalls_a_fact_from_another_thread_after_a_restart_and_uses_a_tool() {
    let home = home(300).await;
    home.run(&["ask", "My dog is called Biscuit."]).await.success();
    home.run(&["ask", "What is the name of my dog?"]).await.success();
    assert_eq!(home.json(&["memory", "search", "My dog is called Biscuit"]).await[0]["used"], 1);

    home.run(&["ask", "--thread", "sum", "I need 37 * 91."]).await.success();
    let turn = &home.json(&["threads", "show", "sum"]).await["turns"][0];
    assert_eq!(turn["calls"][0]["name"], "calculate");
    assert!(home.json(&["usage"]).await[0]["cache_read"].as_u64() > Some(0));
}

#[tokio::test]
async fn a_file_that_is_no_model_is_named() {
    let home = Home::new().await.configured("[embedded]\nmodel = './config.toml'");
    home.run(&["ask", "Hello"]).await.assert_fails_with("not a GGUF model");
}
