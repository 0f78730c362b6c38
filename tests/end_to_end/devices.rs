//! `talk` through real cpal and rodio, on PulseAudio's null sinks.

#![cfg(target_os = "linux")]

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdout;
use tokio::time::timeout;

use crate::support::model::{Model, USUAL_REPLY};
use crate::support::sound::{microphones_open, record_room, recorded, with_alsa, with_devices};
use crate::support::{Home, PATIENCE, Server, assert_says};

async fn line_with(output: &mut BufReader<ChildStdout>, start: &str) -> String {
    let mut lines = output.lines();
    loop {
        let line = timeout(PATIENCE, lines.next_line()).await.unwrap().unwrap().unwrap();
        if line.starts_with(start) {
            return line;
        }
    }
}

async fn hold_a_conversation(mode: &str) {
    let model = Model::start([]).await;
    let (home, _pulse) = with_devices(Home::answered_by(&model).await).await;
    home.run_with_input(&["onboard"], "Skip\n").await.success();
    let mut talk = Server::watching(home.spawn(&["talk", "--mode", mode])).await;
    talk.logged("Ctrl-C quits").await;
    let mut keys = talk.process.stdin.take().unwrap();
    let mut screen = BufReader::new(talk.process.stdout.take().unwrap());
    let _recorder = record_room(&home);

    for question in ["what is the weather like today", "what time is it in london"] {
        home.run(&["say", &format!("{question}?"), "--out", "question.wav"]).await.success();
        if mode != "open" {
            assert_eq!(microphones_open(&home).await, 0);
            keys.write_all(b"\n").await.unwrap();
            talk.logged("Listening").await;
        }
        assert_eq!(microphones_open(&home).await, 1);
        home.tool("paplay", "-d mouth question.wav").await;
        if mode == "push" {
            keys.write_all(b"\n").await.unwrap();
        }
        assert_says(&line_with(&mut screen, "You:").await, question.split_once(' ').unwrap().1);
        assert_eq!(line_with(&mut screen, "Lantern:").await, format!("Lantern: {USUAL_REPLY}"));
    }
    assert_eq!(model.last().messages().len(), 3);
    assert_says(&home.hear(&recorded(&home)).await, "is lovely today");
}

#[tokio::test]
async fn enter_then_speak() {
    hold_a_conversation("tap").await;
}

#[tokio::test]
async fn enter_speak_and_enter_again() {
    hold_a_conversation("push").await;
}

#[tokio::test]
async fn an_open_microphone() {
    hold_a_conversation("open").await;
}

#[tokio::test]
async fn with_no_microphone_talk_says_so_and_lantern_takes_typing() {
    let model = Model::start([]).await;
    let home = with_alsa(Home::answered_by(&model).await, "");
    let refused = home.run(&["talk"]).await;
    refused.assert_fails_with("type with `lantern chat`");
    assert!(!refused.stderr.contains("ALSA lib"), "{}", refused.stderr);

    let mut lantern = Server::watching(home.spawn(&[])).await;
    lantern.process.stdin.take().unwrap().write_all(b"Hello\n").await.unwrap();
    let mut screen = BufReader::new(lantern.process.stdout.take().unwrap());
    assert_eq!(line_with(&mut screen, "").await, USUAL_REPLY);
    assert_eq!(lantern.json("GET /health", "").await.0, 200);
}

#[tokio::test]
async fn talk_and_onboard_hold_the_same_interview() {
    let (home, _pulse) = with_devices(Home::new().await).await;
    let mut talk = Server::watching(home.spawn(&["talk"])).await;
    let mut screen = BufReader::new(talk.process.stdout.take().unwrap());
    assert_says(&line_with(&mut screen, "Lantern:").await, "what is your name");
    talk.process.stdin.take().unwrap().write_all(b"I'm Sam, thanks\n").await.unwrap();
    assert_says(&line_with(&mut screen, "Lantern:").await, "nice to meet you sam");
    talk.process.wait().await.unwrap();

    let typed = home
        .run_with_input(&["onboard"], "samira\n\nBriefly\nStay quiet\nMy bills\n")
        .await
        .success();
    assert!(typed.ends_with("talk to me when you like.") && !typed.contains("Hello"), "{typed}");
    let user = std::fs::read_to_string(home.path("persona/USER.md")).unwrap();
    assert!(user.ends_with("-->\n- The user's name is Samira.\n"), "{user}");
}
