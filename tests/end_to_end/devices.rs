//! `talk` through real cpal and rodio, on PulseAudio's null sinks.

#![cfg(target_os = "linux")]

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

use crate::support::model::{Answer, Model, USUAL_REPLY};
use crate::support::sound::{microphones_open, record_room, recorded, with_alsa, with_devices};
use crate::support::{Home, PATIENCE, Server, assert_says, eventually};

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
    let (mut talk, mut keys, mut screen) = talking(&home, mode).await;
    let _recorder = record_room(&home);

    // A sound server may drop a moment of sound, so only what each is about must be heard.
    for (question, subject) in
        [("what is the weather like today", "weather"), ("what time is it in london", "london")]
    {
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
        assert_says(&line_with(&mut screen, "You:").await, subject);
        assert_eq!(line_with(&mut screen, "Lantern:").await, format!("Lantern: {USUAL_REPLY}"));
    }
    assert_eq!(model.last().messages().len(), 3);
    assert_says(&home.hear(&recorded(&home)).await, "lovely");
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

/// With the first run behind it.
async fn talking(home: &Home, mode: &str) -> (Server, ChildStdin, BufReader<ChildStdout>) {
    home.run_with_input(&["onboard"], "Skip\n").await.success();
    let mut talk = Server::watching(home.spawn(&["talk", "--mode", mode])).await;
    talk.logged("Ctrl-C quits").await;
    let (keys, screen) = (talk.process.stdin.take().unwrap(), talk.process.stdout.take().unwrap());
    (talk, keys, BufReader::new(screen))
}

#[tokio::test]
async fn the_wake_word_opens_the_microphone_and_stop_listening_closes_it() {
    let (home, _pulse) = with_devices(Home::new().await).await;
    let (mut talk, _keys, mut screen) = talking(&home, "tap").await;
    home.run(&["say", "Computer, stop listening.", "--out", "said.wav"]).await.success();
    assert_eq!(microphones_open(&home).await, 0);
    home.run(&["wake", "on", "computer"]).await.success();
    talk.logged("open for the wake word").await;
    eventually("it opens", async || microphones_open(&home).await == 1).await;
    home.tool("paplay", "-d mouth said.wav").await;
    assert_says(&line_with(&mut screen, "Lantern:").await, "stopped listening");
    assert_eq!(microphones_open(&home).await, 0);
}

#[tokio::test]
async fn a_microphone_that_hears_the_speaker_does_not_interrupt_it() {
    const STORY: &str = "Once upon a time there was a lighthouse on a small island. Its keeper lit the lamp every evening.";
    let model = Model::start([Answer::Text(STORY)]).await;
    let (home, _pulse) = with_devices(Home::answered_by(&model).await).await;
    let home = home.with("PULSE_SOURCE", "room.monitor");
    let (talk, mut keys, mut screen) = talking(&home, "open").await;
    keys.write_all(b"Tell me a story\n").await.unwrap();
    assert_eq!(line_with(&mut screen, "Lantern:").await, format!("Lantern: {STORY}"));
    assert_eq!(talk.get("/memory").await[0]["outcome"], "completed");
}

#[tokio::test]
async fn what_the_mixer_does_to_the_devices_is_said() {
    let (home, _pulse) = with_devices(Home::new().await).await;
    let (mut talk, _keys, _screen) = talking(&home, "open").await;
    for (change, note) in [
        ("set-source-mute @DEFAULT_SOURCE@ 1", "microphone is muted"),
        ("set-sink-mute @DEFAULT_SINK@ 1", "only shown"),
        (
            "load-module module-null-sink sink_name=headset sink_properties=device.description=Headset",
            "",
        ),
        ("set-default-sink headset", "speaking through “Headset”"),
    ] {
        home.tool("pactl", change).await;
        if !note.is_empty() {
            talk.logged(note).await;
        }
    }
}
