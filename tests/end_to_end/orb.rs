//! The orb in a real window under a window manager, with a real pointer and PulseAudio's null sinks.

#![cfg(all(target_os = "linux", feature = "orb"))]

use std::fs;

use serde_json::{Value, json};

use crate::support::desktop::Desktop;
use crate::support::model::{Answer, Model, USUAL_REPLY};
use crate::support::sound::{microphones_open, record_room, recorded, with_alsa, with_devices};
use crate::support::{Home, Server, assert_says, eventually};

const LONG_REPLY: &str = "Once upon a time there was a lighthouse on a small island, far from any town. Its keeper climbed \
    the stairs every evening to light the lamp. One night a storm came, and the lamp went out. The very end.";

#[derive(Clone, Copy, Debug, PartialEq)]
struct Look {
    /// Of the sphere, from 0 to 1.
    brightness: f32,
    has_ring: bool,
}

impl Look {
    fn is_lit(self) -> bool {
        self.brightness > 0.55
    }

    fn is_dark(self) -> bool {
        (0.05..0.3).contains(&self.brightness)
    }
}

impl Desktop {
    async fn window(&self) -> String {
        self.home.tool("timeout", "120 xdotool search --sync --onlyvisible --name ^Lantern$").await
    }

    async fn centre(&self) -> (i32, i32) {
        let report = self.home.tool("xwininfo", &format!("-id {}", self.window().await)).await;
        let number = |name: &str| {
            report
                .split_once(name)
                .unwrap()
                .1
                .split_whitespace()
                .next()
                .unwrap()
                .parse::<i32>()
                .unwrap()
        };
        (
            number("Absolute upper-left X:") + number("Width:") / 2,
            number("Absolute upper-left Y:") + number("Height:") / 2,
        )
    }

    fn saved(&self) -> Value {
        fs::read_to_string(self.home.path("orb.json"))
            .map_or(json!({ "diameter": 112 }), |text| text.parse().unwrap())
    }

    /// xdotool's commands, with the pointer on the orb.
    async fn on_it(&self, commands: &str) {
        let (x, y) = self.centre().await;
        self.home.tool("xdotool", &format!("mousemove {x} {y} {commands}")).await;
    }

    async fn look(&self) -> Look {
        let ((x, y), radius) =
            (self.centre().await, self.saved()["diameter"].as_f64().unwrap() as f32 / 2.0);
        let half = (radius * 1.2) as i32;
        self.home
            .tool(
                "import",
                &format!(
                    "-window root -crop {0}x{0}+{1}+{2} -depth 8 rgb:shot",
                    2 * half,
                    x - half,
                    y - half
                ),
            )
            .await;
        let (mut sphere, mut ring) = (Vec::new(), Vec::new());
        for (pixel, index) in fs::read(self.home.path("shot")).unwrap().chunks(3).zip(0..) {
            let distance = ((index % (2 * half) - half) as f32)
                .hypot((index / (2 * half) - half) as f32)
                / radius;
            sphere.extend(
                (distance < 0.9)
                    .then(|| pixel.iter().map(|&part| f32::from(part)).sum::<f32>() / 765.0),
            );
            ring.extend((1.14..1.17).contains(&distance).then(|| pixel[1] > 140 && pixel[0] < 130));
        }
        Look {
            brightness: sphere.iter().sum::<f32>() / sphere.len() as f32,
            has_ring: ring.iter().all(|is_ring| *is_ring),
        }
    }

    async fn until(&self, what: &str, holds: impl Fn(Look) -> bool) {
        eventually(what, async || holds(self.look().await)).await;
    }

    async fn speak(&self, name: &str) {
        self.home.tool("paplay", &format!("-d mouth {name}.wav")).await;
    }
}

/// Until the latest turn has ended with a reply that holds this, and gives the turn.
async fn until_said(server: &Server, words: &str) -> Value {
    let latest = async || server.get("/memory").await[0].take();
    eventually(words, async || {
        Some(latest().await).is_some_and(|turn| {
            turn["reply"].to_string().contains(words) && turn["outcome"] == "completed"
        })
    })
    .await;
    latest().await
}

#[tokio::test]
async fn from_the_first_run_to_a_restart() {
    let model = Model::start([Answer::Text(USUAL_REPLY), Answer::Text(LONG_REPLY)]).await;
    let (home, _pulse) = with_devices(Home::answered_by(&model).await).await;
    let desktop = Desktop::start(home).await;
    let home = &desktop.home;
    let answers = [
        ("What is your name", "My name is Michael."),
        ("working on", "I am planting a garden."),
        ("talk to you", "Keep your answers short."),
        ("stay quiet", "Please stay quiet."),
        ("be useful", "Help me with the cooking."),
    ];
    for (index, text) in
        answers.iter().map(|answer| answer.1).chain(["Tell me about the weather."]).enumerate()
    {
        home.run(&["say", text, "--out", &format!("{index}.wav")]).await.success();
    }
    let _recorder = record_room(home);
    let server = Server::watching(home.spawn(&[])).await;
    for (index, (question, _)) in answers.iter().enumerate() {
        until_said(&server, question).await;
        desktop.until("it listens, lit", |look| look.has_ring && look.is_lit()).await;
        desktop.speak(&index.to_string()).await;
    }
    until_said(&server, "Thank you").await;
    let [user, soul] = ["USER", "SOUL"]
        .map(|name| fs::read_to_string(home.path(&format!("persona/{name}.md"))).unwrap());
    assert!(
        user.contains("name is Michael.") && user.contains("garden") && !user.contains("cooking"),
        "{user}"
    );
    assert!(["short", "Stay quiet", "cooking"].iter().all(|word| soul.contains(word)), "{soul}");
    let heard = home.hear(&recorded(home)).await;
    ["my light is on", "stop watching", "meet you michael"]
        .iter()
        .for_each(|words| assert_says(&heard, words));
    assert!(model.requests().is_empty() && server.get("/presence").await["speaks_up"] == false);

    let hints = home.tool("xprop", &format!("-id {}", desktop.window().await)).await;
    assert!(
        ["STATE_ABOVE", "SKIP_TASKBAR", "input focus: False"]
            .iter()
            .all(|hint| hints.contains(hint)),
        "{hints}"
    );
    desktop.until("the ring goes", |look| !look.has_ring).await;
    assert_eq!(microphones_open(home).await, 0);
    desktop.on_it("click 1").await;
    desktop.until("a ring", |look| look.has_ring).await;
    desktop.speak("5").await;
    assert_says(until_said(&server, USUAL_REPLY).await["said"].as_str().unwrap(), "the weather");
    desktop.until("the ring goes", |look| !look.has_ring).await;

    home.run(&["listen"]).await.success();
    desktop.until("a ring", |look| look.has_ring).await;
    let before = recorded(home).len();
    desktop.speak("5").await;
    eventually("the story begins", async || {
        recorded(home)[before..].iter().filter(|sample| sample.abs() > 0.2).count() > 2_000
    })
    .await;
    desktop.on_it("click 1").await;
    eventually("it is cut short", async || {
        server.get("/memory").await[0]["outcome"] == "interrupted"
    })
    .await;
    assert!(desktop.look().await.has_ring);
    home.tool("xdotool", "key ctrl+alt+space").await;
    desktop.until("the hotkey ends the turn", |look| !look.has_ring).await;
    let heard = home.hear(&recorded(home)[before..]).await;
    assert!(heard.contains("upon a time") && !heard.contains("very end"), "{heard}");

    let (lit, (x, y)) = (desktop.look().await, desktop.centre().await);
    desktop
        .on_it(&format!(
            "mousedown 1 mousemove {} {y} sleep 0.3 mousemove 600 100 sleep 0.3 mousemove 300 400 sleep 0.3 mouseup 1 click 4 click 4",
            x - 20
        ))
        .await;
    eventually("it is carried and grown", async || {
        desktop.saved()["diameter"].as_f64() > Some(130.0)
    })
    .await;
    assert_eq!((desktop.centre().await, microphones_open(home).await), ((300, 400), 0));
    assert_says(&home.run(&[]).await.stderr, "already open");
    server.stop().await;

    let mut server = Server::watching(home.spawn(&[])).await;
    desktop
        .until("it starts dark", |look| look.is_dark() && look.brightness < lit.brightness / 2.0)
        .await;
    assert_eq!(
        (desktop.centre().await, &server.get("/presence").await["presence"]),
        ((300, 400), &json!("resting"))
    );
    eventually("it has connected", async || home.run(&["listen"]).await.succeeded).await;
    desktop.until("a ring, though dark", |look| look.has_ring && look.is_dark()).await;

    home.run(&["watch", "on"]).await.success();
    desktop.until("lit", Look::is_lit).await;
    server.process.kill().await.unwrap();
    desktop.until("it outlives a crash, dark", |look| look.is_dark() && !look.has_ring).await;
    let _server = Server::watching(home.spawn(&[])).await;
    home.run(&["wake", "on"]).await.success();
    desktop.until("it is back, with a ring for the wake word", |look| look.has_ring).await;
}

#[tokio::test]
async fn it_is_lit_only_while_a_gateway_says_so_and_its_menu_works_with_no_devices() {
    let desktop = Desktop::start(with_alsa(Home::new().await, "")).await;
    let home = &desktop.home;
    home.run_with_input(&["onboard"], "Skip\n").await.success();
    home.write("orb.json", r#"{ "centre": [5000, 600], "diameter": 112 }"#);
    let mut server = home.serve().await;
    let mut orb = home.spawn(&["orb"]);
    assert_eq!(desktop.centre().await, (931, 600));
    for _ in 0..2 {
        eventually("it has connected", async || home.run(&["listen"]).await.succeeded).await;
        home.run(&["watch", "on"]).await.success();
        desktop.until("lit, and deaf", |look| look.is_lit() && !look.has_ring).await;
        server.process.kill().await.unwrap();
        desktop.until("dark", Look::is_dark).await;
        server = home.serve().await;
    }
    // Quit is the last line of the menu, which opens above it.
    desktop.on_it("click 3 sleep 1 mousemove_relative -- 0 -95 sleep 0.3 click 1").await;
    assert!(orb.wait().await.unwrap().success());
}

#[tokio::test]
async fn with_a_display_that_does_not_open_lantern_goes_on_in_the_terminal() {
    let home = with_alsa(Home::new().await, "").with("DISPLAY", "nonsense");
    home.run(&["orb"]).await.assert_fails_with("lantern talk");
    let mut lantern = Server::watching(home.spawn(&[])).await;
    lantern.logged("type with `lantern chat`").await;
}
