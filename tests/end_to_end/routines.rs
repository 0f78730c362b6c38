//! Timers, reminders and routines, on the real clock.

use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::model::{Model, USUAL_REPLY};
use crate::support::{Home, Socket, assert_says, eventually, speech};

#[tokio::test]
async fn a_routine_made_by_voice_is_heard_after_the_gateway_is_killed() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    let mut server = home.serve().await;
    let mut socket = Socket::open(&server, "").await;
    socket
        .speak(&speech(&server, "Every thirty seconds, tell me the weather.", 16_000).await)
        .await;
    let proposal = socket.turn().await;
    assert_says(&proposal.reply(), "every 30 seconds");
    assert_eq!(server.get("/routines").await, json!([]));
    socket.speak(&speech(&server, "Keep it.", 16_000).await).await;
    let kept = socket.turn().await;
    assert_eq!(kept.reply(), "Kept.", "{}", kept.transcript());
    let routine = server.get("/routines").await[0].take();
    server.process.kill().await.unwrap();
    assert!(model.requests().is_empty());

    let server = home.serve().await;
    let heard = Socket::open(&server, "").await.turn().await;
    assert_eq!((heard.reply().as_str(), heard.outcome().as_str()), (USUAL_REPLY, "completed"));
    assert_says(&home.hear(&heard.sound).await, "weather is lovely");
    let runs = server.get(&format!("/routines/{}/runs", routine["id"].as_str().unwrap())).await;
    let first = runs.as_array().unwrap().last().unwrap();
    assert!(
        first["status"] == "done"
            && first["due"].as_str().unwrap().get(..19)
                == routine["next"].as_str().unwrap().get(..19),
        "{runs}"
    );
    assert!(model.last().holds("read_note") && !model.last().holds("append_note"));
}

#[tokio::test]
async fn a_timer_rings_with_no_model_until_it_is_stopped_and_presence_reaches_the_socket() {
    let home = Home::new().await;
    let server = home.serve().await;
    let mut socket = Socket::open(&server, "").await;
    socket.write("Set a tea timer for two seconds.").await;
    assert_eq!(socket.turn().await.reply(), "Your tea timer is set for 2 seconds.");
    for _ in 0..2 {
        assert_eq!(socket.until("due").await["rings"], true);
        assert_eq!(socket.turn().await.reply(), "Your tea timer is done.");
    }
    for (command, presence) in
        [(&["watch", "on"][..], "watching"), (&["pause"], "paused"), (&["resume"], "resting")]
    {
        assert_eq!(home.json(command).await["presence"], presence);
        assert_eq!(socket.until("presence").await["presence"], presence);
    }
    assert!(!server.stop().await.contains("tea timer"));
    home.run(&["watch", "on"]).await.assert_fails_with("not running");
}

#[tokio::test]
async fn quieter_and_slower_change_the_sound() {
    let home = Home::new().await;
    let server = home.serve().await;
    let level =
        |sound: &[f32]| sound.iter().map(|sample| sample.abs()).sum::<f32>() / sound.len() as f32;
    let usual = speech(&server, "This is how I sound.", 16_000).await;
    home.run(&["ask", "Quieter."]).await.success();
    home.run(&["ask", "Slower."]).await.success();
    let changed = speech(&server, "This is how I sound.", 16_000).await;
    assert!(changed.len() > usual.len() && level(&changed) < 0.8 * level(&usual));
}

#[tokio::test]
async fn with_nobody_listening_it_goes_to_the_desktop_the_inbox_and_the_stream() {
    let home = Home::new().await;
    let address = format!("--address=unix:path={}", home.path("bus").display());
    let mut bus = home
        .program("dbus-daemon", &["--session", "--nofork", "--print-address", &address])
        .spawn()
        .unwrap();
    BufReader::new(bus.stdout.take().unwrap()).lines().next_line().await.unwrap();
    let mut monitor = home.program("dbus-monitor", &["member=Notify"]).spawn().unwrap();
    let mut calls = BufReader::new(monitor.stdout.take().unwrap()).lines();
    calls.next_line().await.unwrap();

    let server = home.serve().await;
    let mut stream = server.as_owner("GET /notifications", "").await.bytes_stream();
    let chat = async |message: &str| {
        server.json("POST /chat", json!({ "message": message, "thread": "t" })).await.1["reply"]
            .take()
    };
    assert!(
        chat("Remind me in 3 seconds to buy <b> & c.")
            .await
            .as_str()
            .unwrap()
            .ends_with("Shall I keep it?")
    );
    assert_eq!(chat("yes").await, "Kept.");
    let event = String::from_utf8(stream.next().await.unwrap().unwrap().to_vec()).unwrap();
    assert!(event.starts_with("data: ") && event.contains("Reminder: buy <b> & c."), "{event}");
    eventually("a notification", async || {
        calls.next_line().await.unwrap().unwrap().contains("Reminder: buy &lt;b&gt; &amp; c.")
    })
    .await;
    assert_eq!(home.run(&["inbox", "--clear"]).await.success(), "Reminder: buy <b> & c.");
    assert_eq!(home.json(&["inbox"]).await, json!([]));
}

#[tokio::test]
async fn the_commands_work_with_no_gateway_no_key_and_no_network() {
    let home =
        Home::new().await.configured("zone = 'Europe/Berlin'\n[model]\nprovider = 'anthropic'");
    let lines = home
        .run_with_input(
            &["understand", "-", "--now", "2027-03-27T12:00", "--json"],
            "\u{feff}Remind me every day at 2:30 a.m. to go\r\n\r\nHello\r\n",
        )
        .await;
    let lines: Vec<Value> = lines.success().lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        lines[0]["next"],
        json!(["2027-03-28T03:00:00", "2027-03-29T02:30:00", "2027-03-30T02:30:00"])
    );
    assert!(lines.len() == 3 && lines[0]["task"] == "go" && lines[2]["intent"].is_null());

    assert_says(&home.run(&["ask", "Remind me tomorrow to call Ana"]).await.success(), "at 9 am");
    assert_says(&home.run(&["ask", "yes"]).await.success(), "kept lantern is not running");
    home.write("flow.toml", "\u{feff}when = '0 7 * * 1'\r\nsteps = [{ say = 'Hello' }, { action = 'add tea to my list' }]\r\n");
    let added = home.json(&["routines", "add", "--file", "flow.toml", "--name", "greeting"]).await;
    let id = added["id"].as_str().unwrap();
    assert_eq!(added["schedule"]["zone"], "Europe/Berlin");
    assert!(home.json(&["routines", "pause", id]).await["next"].is_null());
    assert_says(
        &home.run(&["routines", "edit", id, "--when", "every day at 8"]).await.success(),
        "paused every day at 8 am",
    );
    assert!(home.json(&["routines", "resume", id]).await["next"].is_string());
    let home = home.configured("");
    assert_eq!(
        home.run(&["routines", "run", id]).await.success(),
        "Hello. I have put tea on your to do list."
    );
    assert_eq!(home.json(&["routines", "history", id]).await[0]["status"], "done");
    home.run(&["routines", "remove", id]).await.success();
    home.run(&["routines", "remove", id]).await.assert_fails_with("no such routine");
    assert_eq!(home.json(&["routines", "list"]).await.as_array().unwrap().len(), 1);
    home.run(&["heartbeat", "on"]).await.assert_fails_with("embedded model");
    home.run(&["heartbeat", "--every", "7"]).await.assert_fails_with("15, 30, 60 or 120");
}
