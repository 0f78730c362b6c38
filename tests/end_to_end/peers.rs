//! Other people's clients, unchanged, and the speech servers that Lantern is a client of.

use crate::support::model::{Answer, Model, USUAL_REPLY};
use crate::support::{Home, Output, Server, TOKEN, assert_says};

const STORY: &str = "Once upon a time there was a lighthouse on a small island, far from any town. Its keeper climbed \
    the stairs every evening to light the lamp. One night a storm came, and the lamp went out. The very end.";
const WYOMING: &str = "[wyoming]\npeers = ['127.0.0.1']\nport = 0";

async fn run(home: &Home, script: &str, arguments: &[&str]) -> String {
    let script = format!("{}/{script}", env!("CARGO_MANIFEST_DIR"));
    home.python("python", &[&[script.as_str()], arguments].concat()).await
}

fn wyoming_port(server: &Server) -> &str {
    server.log.split("Wyoming on port ").nth(1).unwrap().lines().next().unwrap()
}

#[tokio::test]
async fn openais_package_converses_interrupts_and_uses_both_audio_routes() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    model.answer_to("story", Answer::Text(STORY));
    let server = home.serve().await;
    run(&home, "tests/peers/realtime.py", &[&server.port.to_string(), TOKEN]).await;
    let turns = server.get("/threads/t").await["turns"].take();
    let heard = turns[0]["reply"].as_str().unwrap();
    assert!(heard.starts_with("Once") && !heard.contains("lighthouse"), "{turns}");
}

#[tokio::test]
async fn the_wyoming_package_uses_all_three_services_as_a_guest() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await.configured(WYOMING);
    home.write("persona/USER.md", "The user keeps a canary.");
    let server = home.serve().await;
    run(&home, "tests/peers/home_assistant.py", &[wyoming_port(&server)]).await;
    assert!(!model.last().holds("canary"));
}

#[tokio::test]
async fn wyoming_refuses_an_unlisted_peer_and_a_frame_with_no_end() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    for (peer, answer) in [("127.0.0.2", None), ("127.0.0.1", Some("over 2 MiB"))] {
        let home = Home::new().await.configured(&WYOMING.replace("127.0.0.1", peer));
        let server = home.serve().await;
        let mut stream =
            tokio::net::TcpStream::connect(format!("127.0.0.1:{}", wyoming_port(&server)))
                .await
                .unwrap();
        stream.write_all(b"{\"type\": \"describe\", \"payload_length\": 99999999999}\n").await.ok();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.ok();
        assert!(answer.map_or(reply.is_empty(), |answer| reply.contains(answer)), "{reply}");
    }
}

#[tokio::test]
async fn a_small_box_hands_its_speech_to_either_kind_of_server() {
    let large = Home::new().await.configured(WYOMING);
    let server = large.serve().await;
    let urls = [
        format!("tcp://127.0.0.1:{}", wyoming_port(&server)),
        format!("http://127.0.0.1:{}/v1", server.port),
    ];
    let small = async |url: &String| {
        // With no models of its own to fall back on, only the server can have done the work.
        let part = |name| format!("[{name}]\nserver = {{ url = '{url}' }}\n");
        let settings = format!(
            "{}model = 'none.bin'\n{}voice = 'none.onnx'",
            part("hearing"),
            part("speaking")
        );
        Home::new().await.with("LANTERN_SPEECH_KEY", TOKEN).configured(&settings)
    };
    for url in &urls {
        let home = small(url).await;
        home.run(&["say", "Good morning, how are you today?", "--out", "said.wav"]).await.success();
        assert_says(&home.run(&["transcribe", "said.wav"]).await.success(), "morning");
    }
    let home = small(&urls[0]).await;
    home.run(&["say", "Good morning.", "--out", "said.wav"]).await.success();
    server.stop().await;
    home.run(&["transcribe", "said.wav"])
        .await
        .assert_fails_with("speech server cannot be reached");
}

#[tokio::test]
async fn pyjwt_verifies_a_card() {
    let home = Home::new().await;
    let card = home.run(&["identity", "attest", "--nonce", "fresh"]).await.success();
    assert_eq!(run(&home, "tests/peers/card.py", &[&card]).await, "fresh");
}

#[tokio::test]
async fn both_example_clients_get_an_answer() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    let home = home.with("LANTERN_PORT", &server.port.to_string());
    assert_eq!(run(&home, "examples/client.py", &["Hello"]).await, USUAL_REPLY);
    assert_says(&home.run(&["transcribe", "reply.wav"]).await.success(), "lovely");
    let example =
        std::path::Path::new(env!("CARGO_BIN_EXE_lantern")).with_file_name("examples/client");
    let child = home.program(example.to_str().unwrap(), &["Hello"]).spawn().unwrap();
    assert_eq!(Output::of(child).await.success(), USUAL_REPLY);
}

#[tokio::test]
async fn schemathesis_finds_no_server_error_and_no_reply_that_breaks_the_document() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await.configured("[tools]\napproval_seconds = 1");
    let server = home.serve().await;
    let arguments = format!(
        "run http://127.0.0.1:{}/openapi.json --seed 1 --max-examples 10 --phases coverage,fuzzing \
         --checks not_a_server_error,response_schema_conformance --exclude-path /notifications --header",
        server.port
    );
    let header = format!("Authorization: Bearer {TOKEN}");
    home.python("schemathesis", &arguments.split(' ').chain([header.as_str()]).collect::<Vec<_>>())
        .await;
}
