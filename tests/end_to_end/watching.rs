//! The observer, on real windows under a window manager.

#![cfg(all(target_os = "linux", feature = "orb"))]

use std::fs;

use lantern_protocol::OBSERVING;
use serde_json::{Value, json};
use tokio::process::Child;

use crate::support::desktop::Desktop;
use crate::support::model::{Model, USUAL_REPLY};
use crate::support::sound::with_alsa;
use crate::support::{Home, Server, eventually};

/// It has the focus when this returns.
async fn open(home: &Home, class: &str, title: &str, colour: &str) -> Child {
    let arguments = [
        "-class",
        class,
        "-T",
        title,
        "-bg",
        colour,
        "-geometry",
        "80x24+0+0",
        "-e",
        "sleep",
        "600",
    ];
    let window = home.program("xterm", &arguments).spawn().unwrap();
    home.tool(
        "xdotool",
        &format!("search --sync --onlyvisible --class ^{class}$ windowactivate --sync"),
    )
    .await;
    window
}

async fn until_latest(server: &Server, field: &str, value: &str) {
    eventually(value, async || server.get("/activity").await[0][field] == value).await;
}

async fn light(home: &Home) {
    eventually("the orb is there", async || {
        home.run(&["watch", "on"]).await.success() == "My light is on."
    })
    .await;
}

/// There is no event to wait for when nothing is to happen.
async fn give_it_time() {
    tokio::time::sleep(OBSERVING + OBSERVING / 2).await;
}

fn stills(home: &Home) -> Vec<String> {
    let stills = fs::read_dir(home.path("stills")).into_iter().flatten().flatten();
    stills
        .map(|still| still.path().display().to_string())
        .filter(|path| path.ends_with(".jpg"))
        .collect()
}

async fn colour_at(home: &Home, picture: &str, (x, y): (u32, u32)) -> Vec<u8> {
    let format =
        ["r", "g", "b"].map(|part| format!("%[fx:round(2*p{{{x},{y}}}.{part})]")).join(",");
    home.tool("convert", &format!("{picture} -format {format} info:"))
        .await
        .split(',')
        .map(|part| part.parse().unwrap())
        .collect()
}

#[tokio::test]
async fn windows_are_recorded_only_while_lit_and_only_a_look_reaches_the_model() {
    let model = Model::start([]).await;
    let home = with_alsa(Home::answered_by(&model).await, "")
        .configured("[watching]\nexclude_titles = ['bank*statement']");
    let desktop = Desktop::start(home).await;
    let home = &desktop.home;
    home.run_with_input(&["onboard"], "Skip\n").await.success();
    let (mut server, _orb) = (home.serve().await, home.spawn(&["orb"]));
    let _dark = open(home, "Before", "canary in the dark", "white").await;
    give_it_time().await;

    // An excluded window lies on top of one that is watched.
    let _vault = open(home, "KeePassXC", "canary vault", "red").await;
    home.tool("xdotool", "getactivewindow windowsize 100 100").await;
    let _figma = open(home, "Figma", "Checkout flow", "blue").await;
    home.tool("xdotool", "search --class KeePassXC windowraise").await;
    light(home).await;
    until_latest(&server, "title", "Checkout flow").await;
    eventually("a still", async || !stills(home).is_empty()).await;
    let still = &stills(home)[0];
    assert_eq!(
        [colour_at(home, still, (50, 50)).await, colour_at(home, still, (300, 200)).await],
        [[1, 1, 1], [0, 0, 2]]
    );

    home.run(&["ask", "What should I do next?"]).await.success();
    assert!(model.last().holds("Checkout flow"));
    let looked = server.json("POST /look", json!({ "message": "What colour is this?" })).await.1;
    assert_eq!(looked["reply"], format!("Taking one picture of your screen. {USUAL_REPLY}"));

    for (class, title) in [
        ("1Password", "canary"),
        ("Evince", "Bank canary statement"),
        ("firefox", "canary - Mozilla Firefox Private Browsing"),
    ] {
        let _excluded = open(home, class, title, "red").await;
        give_it_time().await;
        assert!(
            home.run(&["ask", "Look at my screen."])
                .await
                .success()
                .ends_with("one that I never look at.")
        );
    }
    server.process.kill().await.unwrap();
    let _unseen = open(home, "After", "canary after the crash", "green").await;
    let server = home.serve().await;
    give_it_time().await;
    assert_eq!((home.files_holding("canary").await, stills(home).len()), (String::new(), 1));
    let apps = home.json(&["activity"]).await;
    assert!(
        apps.as_array().unwrap().iter().map(|total| &total["app"]).eq([&json!("Figma")]),
        "{apps}"
    );

    // Every JPEG begins with these characters in Base64.
    let (pictures, others): (Vec<_>, Vec<_>) =
        model.requests().into_iter().partition(|request| request.holds("/9j/"));
    assert!(
        pictures.len() == 1
            && pictures[0].holds("What colour")
            && others.iter().all(|request| !request.holds("canary"))
    );
    let log = home.json(&["privacy", "log"]).await;
    let sent: Vec<&Value> =
        log.as_array().unwrap().iter().filter(|request| request["why"] == "screenshot").collect();
    assert_eq!((sent.len(), log.as_array().unwrap().len()), (1, model.requests().len()));
    assert_eq!(sent[0]["bytes"], pictures[0].body.to_string().len() + pictures[0].path.len());

    let _again = open(home, "Writer", "A letter", "white").await;
    light(home).await;
    until_latest(&server, "title", "A letter").await;
    home.run(&["ask", "Forget the last ten minutes."]).await.success();
    assert_eq!(home.files_holding("Checkout flow").await, "");
}

#[tokio::test]
async fn an_empty_desktop_and_an_idle_one_are_states_of_their_own() {
    let desktop =
        Desktop::start(with_alsa(Home::new().await, "").configured("[watching]\nidle_seconds = 7"))
            .await;
    let home = &desktop.home;
    home.run_with_input(&["onboard"], "Skip\n").await.success();
    let (server, _orb) = (home.serve().await, home.spawn(&["orb"]));
    light(home).await;
    until_latest(&server, "state", "idle").await;
    // A new window takes the focus, and leaves it to nobody when it closes.
    open(home, "KeePassXC", "Vault", "red").await.kill().await.unwrap();
    eventually("no window in front", async || {
        home.tool("xdotool", "key shift").await;
        server.get("/activity").await[0]["state"] == "unavailable"
    })
    .await;
    assert_eq!(home.json(&["activity"]).await, json!([]));

    fs::write(home.path("config.toml"), "[watching]\nexclude_apps = 'Signal'").unwrap();
    assert_eq!(home.run(&["watch", "off"]).await.success(), "My light is off.");
}
