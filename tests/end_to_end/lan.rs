//! A hub and a satellite, in two network namespaces that are joined to nothing but each other.

#![cfg(target_os = "linux")]

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Child;

use crate::support::sound::with_devices;
use crate::support::{Home, Output, Server, TOKEN, assert_says};

const LAN: &str = "[network]\nlan = true";

/// Moves the home's programs into a new network, which lasts as long as the result.
async fn isolate(home: &mut Home, namespaces: &str) -> Child {
    let mut keeper =
        home.program("unshare", &[namespaces, "sh", "-c", "echo && exec cat"]).spawn().unwrap();
    let ready = BufReader::new(keeper.stdout.take().unwrap()).lines().next_line().await.unwrap();
    assert!(ready.is_some(), "this system lets no test make a network namespace");
    let launcher =
        format!("nsenter --user --net --preserve-credentials --target {}", keeper.id().unwrap());
    home.launcher = launcher.split(' ').map(Into::into).collect();
    keeper
}

async fn join(hub: &mut Home, satellite: &mut Home) -> [Child; 2] {
    let first = isolate(hub, "-Urn").await;
    satellite.launcher = hub.launcher.clone();
    let second = isolate(satellite, "-n").await;
    hub.tool(
        "ip",
        &format!("link add wire type veth peer name wire netns {}", second.id().unwrap()),
    )
    .await;
    for (home, address) in [(&*hub, "10.9.0.1"), (satellite, "10.9.0.2")] {
        for command in
            [&format!("address add {address}/24 dev wire"), "link set wire up", "link set lo up"]
        {
            home.tool("ip", command).await;
        }
    }
    [first, second]
}

async fn curl(home: &Home, arguments: &str) -> Output {
    let arguments = format!("--noproxy * --silent --show-error --fail {arguments}");
    Output::of(home.program("curl", &arguments.split(' ').collect::<Vec<_>>()).spawn().unwrap())
        .await
}

#[tokio::test]
async fn the_network_is_shut_until_asked_for_and_then_has_only_tls_and_devices() {
    let (mut hub, mut other) = (Home::new().await.with("LANTERN_PORT", "4519"), Home::new().await);
    let _network = join(&mut hub, &mut other).await;
    let server = hub.serve().await;
    for url in ["http://10.9.0.1:4519/health", "https://10.9.0.1:4521/health"] {
        curl(&other, &format!("--insecure {url}")).await.assert_fails_with("connect");
    }
    server.stop().await;

    let hub = hub.configured(LAN);
    let _server = hub.serve().await;
    let signpost: Value =
        curl(&hub, "http://127.0.0.1:4519/hub.json").await.success().parse().unwrap();
    other.write("hub.pem", signpost["certificate"].as_str().unwrap());
    let ask = async |rest: &str| {
        curl(&other, &format!("--cacert hub.pem https://10.9.0.1:4521{rest}")).await
    };
    assert_eq!(ask("/hub.json").await.success().parse::<Value>().unwrap(), signpost);
    ask(&format!("/threads --oauth2-bearer {TOKEN}")).await.assert_fails_with("401");
    ask("/hub.json --header Host:rebound.example").await.assert_fails_with("403");
    ask("/hub.json --header Origin:http://10.9.0.1:4521").await.assert_fails_with("403");
    assert!(!curl(&other, "http://10.9.0.1:4521/hub.json").await.succeeded);
}

#[tokio::test]
async fn a_satellite_with_no_models_finds_its_hub_talks_and_refuses_another_key() {
    let (satellite, _pulse) = with_devices(Home::new().await).await;
    let (mut hub, mut satellite) =
        (Home::new().await.configured(LAN), satellite.with("LANTERN_MODELS", "none"));
    let _network = join(&mut hub, &mut satellite).await;
    let server = hub.serve().await;
    let code = hub.json(&["pair", "Shelf", "--room", "kitchen"]).await["code"].take();
    satellite
        .run(&["talk", "--hub", "10.9.0.1", "--code", "0000-0000-0000"])
        .await
        .assert_fails_with("not sent");

    let mut talk = Server::starting(satellite.spawn(&[
        "talk",
        "--hub",
        "--code",
        code.as_str().unwrap(),
        "--mode",
        "open",
    ]));
    talk.logged("Ctrl-C quits").await;
    let question = satellite.path("question.wav");
    hub.run(&["say", "Tell me, what time is it?", "--out", question.to_str().unwrap()])
        .await
        .success();
    satellite.tool("paplay", "-d mouth question.wav").await;
    let mut screen = BufReader::new(talk.process.stdout.take().unwrap()).lines();
    assert_says(&screen.next_line().await.unwrap().unwrap(), "time");
    assert_eq!(hub.json(&["devices"]).await[0]["room"], "kitchen");
    assert!(!satellite.path("none").exists() && !satellite.path("lantern.db").exists());
    drop(talk);
    server.stop().await;

    hub.tool("ip", "address flush dev wire").await;
    hub.tool("ip", "address add 10.9.0.7/24 dev wire").await;
    let server = hub.serve().await;
    let mut talk = satellite.spawn(&["talk", "--hub"]);
    talk.stdin.take().unwrap().write_all(b"What time is it?\n").await.unwrap();
    assert_says(&Output::of(talk).await.success(), "it is");
    server.stop().await;

    std::fs::remove_file(hub.path("identity.key")).unwrap();
    let _server = hub.serve().await;
    satellite.run(&["talk", "--hub"]).await.assert_fails_with("does not hold the key");
}
