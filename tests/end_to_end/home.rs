//! The home, against a real Home Assistant, a real Mosquitto and a webhook.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::json;

use crate::support::hubs::{HomeAssistant, Mosquitto, signal};
use crate::support::model::Model;
use crate::support::{Home, Server, Socket, eventually, serve, speech};

async fn tell(server: &Server, message: &str) -> String {
    server.json("POST /chat", json!({ "message": message, "thread": "t" })).await.1["reply"]
        .as_str()
        .unwrap()
        .into()
}

/// Aloud, and the reply.
async fn say(server: &Server, socket: &mut Socket, words: &str) -> String {
    socket.speak(&speech(server, words, 16_000).await).await;
    let turn = socket.turn().await;
    format!("{} (heard: {})", turn.reply(), turn.transcript())
}

async fn until_listed(server: &Server, text: &str, is_there: bool) {
    eventually(text, async || server.get("/home").await.to_string().contains(text) == is_there)
        .await;
}

#[track_caller]
fn assert_begins(reply: String, start: &str) {
    assert!(reply.starts_with(start), "{reply}");
}

#[tokio::test]
async fn speech_works_a_home_assistant_through_its_restart_and_its_stall() {
    let (mut hub, model) = (HomeAssistant::start().await, Model::start([]).await);
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    let mut socket = Socket::open(&server, "mode=open").await;
    let (url, token) = (hub.url(), hub.token("token"));
    let connect = async |token: &str, room| {
        home.run_with_input(&["home", "connect", &url, "--room", room], token).await
    };
    connect("wrong", "kitchen").await.assert_fails_with("does not accept the token");
    connect(&hub.token("user-token"), "kitchen")
        .await
        .assert_fails_with("only to an administrator");
    connect(&token, "Attic").await.assert_fails_with("it has: Bedroom, Kitchen");
    assert!(connect(&token, "kitchen").await.success().contains("“In here” is Kitchen."));
    assert_eq!(home.files_holding(&token).await, "./keys.toml\n");

    let mut events = server.as_owner("GET /home/events", "").await;
    assert_begins(say(&server, &mut socket, "Turn off the lights in here.").await, "Done");
    assert_eq!(hub.state("light.kitchen_lights").await["state"], "off");
    while !String::from_utf8_lossy(&events.chunk().await.unwrap().unwrap())
        .contains("light.kitchen_lights")
    {}
    assert_begins(say(&server, &mut socket, "Set the bedroom light to 40 percent.").await, "Done");
    assert_eq!(hub.state("light.bed_light").await["attributes"]["brightness"], 102);
    for (said, id, field, value) in [
        ("Make the night owl red.", "light.bed_light", "/attributes/rgb_color", json!([255, 0, 0])),
        (
            "Set the living room fan to high.",
            "fan.living_room_fan",
            "/attributes/percentage",
            json!(100),
        ),
        ("Set the HVAC to 23 degrees.", "climate.hvac", "/attributes/temperature", json!(23.0)),
        (
            "Set the Walkman volume to 30.",
            "media_player.walkman",
            "/attributes/volume_level",
            json!(0.3),
        ),
        ("Pause.", "media_player.walkman", "/state", json!("paused")),
        ("Activate evening.", "light.ceiling_lights", "/attributes/brightness", json!(51)),
        ("Undo that.", "light.ceiling_lights", "/attributes/brightness", json!(181)),
        ("Turn off the lights upstairs.", "light.office_rgbw_lights", "/state", json!("off")),
    ] {
        assert_begins(tell(&server, said).await, "Done");
        assert_eq!(hub.state(id).await.pointer(field), Some(&value), "{said}");
    }
    assert_begins(tell(&server, "Set the HVAC to 99 degrees.").await, "Hvac failed: ");

    let expose = |should| json!({ "type": "homeassistant/expose_entity", "assistants": ["conversation"], "entity_ids": ["light.office_rgbw_lights"], "should_expose": should });
    hub.ask(expose(false)).await;
    until_listed(&server, "light.office_rgbw_lights", false).await;
    assert!(
        tell(&server, "Turn on the office lights.").await.ends_with("expose it in Home Assistant.")
    );

    home.run_with_input(&["home", "pin"], "2749\n").await.success();
    assert!(say(&server, &mut socket, "Open the garage door.").await.contains("What is your PIN?"));
    assert_begins(say(&server, &mut socket, "Yes.").await, "A yes is not enough");
    assert_eq!(hub.state("cover.garage_door").await["state"], "closed");
    assert_begins(say(&server, &mut socket, "Two, seven, four, nine.").await, "Done");
    assert_eq!(hub.state("cover.garage_door").await["state"], "open");
    assert_eq!(
        server.get("/memory").await[0]["said"].as_str().map(crate::support::words).unwrap(),
        "open the garage door"
    );
    // Its lock is not even exposed.
    home.run_with_input(&["home", "do", "activate welcome"], "n\n")
        .await
        .assert_fails_with("not approved");

    tell(&server, "When the garage door closes, turn on the kitchen lights.").await;
    assert_eq!(tell(&server, "Yes.").await, "Kept.");
    hub.call("close_cover", "cover.garage_door").await;
    eventually("the automation", async || hub.state("light.kitchen_lights").await["state"] == "on")
        .await;

    signal(&hub.process, "STOP").await;
    assert!(tell(&server, "Turn off the kitchen lights.").await.contains("not answering"));
    signal(&hub.process, "CONT").await;
    until_listed(&server, "not answering", false).await;
    assert_eq!(hub.state("light.kitchen_lights").await["state"], "on");

    hub.stop().await;
    until_listed(&server, "not answering", true).await;
    assert_begins(
        tell(&server, "Turn on the bed light.").await,
        "I cannot reach Bed Light. Home Assistant is not answering",
    );
    hub.start_again().await;
    until_listed(&server, "not answering", false).await;
    assert_eq!(hub.state("light.bed_light").await["state"], "off");
    assert_begins(say(&server, &mut socket, "Turn on the bedroom light.").await, "Done");
    assert_eq!(hub.state("light.bed_light").await["state"], "on");

    assert!(model.requests().is_empty());
    assert!(!server.stop().await.contains(&token));
    assert_eq!(
        home.run(&["home", "do", "turn it off"]).await.success(),
        "Done: turned off Bed Light."
    );
    assert_eq!(home.json(&["understand", "night owl on"]).await["slots"]["name"], "Bed Light");
}

#[tokio::test]
async fn speech_works_mqtt_devices_through_a_restart_of_the_broker() {
    async fn announce(broker: &Mosquitto) {
        let lamp = json!({ "~": "z/lamp", "name": null, "dev": { "name": "Study Light", "sa": "Office" }, "schema": "json", "brightness": true, "stat_t": "~", "cmd_t": "~/set", "avty_t": "~/availability" });
        broker.retain("homeassistant/light/lamp/config", lamp).await;
        broker.retain("z/lamp/availability", "online").await;
        broker.retain("z/lamp", r#"{"state":"OFF"}"#).await;
    }
    let mut broker = Mosquitto::start().await;
    announce(&broker).await;
    let home = Home::new().await.configured(&format!(
        "[home]\nmqtt = {{ url = 'mqtt://127.0.0.1:{}', user = 'lantern' }}",
        broker.port
    ));
    home.run(&["home", "list"]).await.assert_fails_with("does not accept the user and password");
    home.run_with_input(&["key", "set", "mqtt"], Mosquitto::PASSWORD).await.success();
    assert_eq!(home.run(&["home", "list"]).await.success(), "Office\n  Study Light: off");

    let (server, mut commands) = (home.serve().await, broker.commands().await);
    let mut socket = Socket::open(&server, "mode=open").await;
    assert_begins(say(&server, &mut socket, "Turn on the study light.").await, "Done");
    assert_eq!(commands.next().await, r#"z/lamp/set {"state":"ON"}"#);
    broker.retain("z/lamp", r#"{"state":"ON","brightness":51}"#).await;
    until_listed(&server, r#""brightness":20"#, true).await;
    broker.retain("z/lamp/availability", "offline").await;
    until_listed(&server, r#""unavailable":true"#, true).await;
    assert_eq!(tell(&server, "Turn it off.").await, "I cannot reach Study Light.");
    broker.retain("z/lamp/availability", "online").await;
    until_listed(&server, r#""unavailable":true"#, false).await;

    signal(&broker.process, "STOP").await;
    assert!(tell(&server, "Dim the study light.").await.contains("not answering"));
    signal(&broker.process, "CONT").await;
    until_listed(&server, "not answering", false).await;
    tell(&server, "Turn off the office.").await;
    assert_eq!(commands.next().await, r#"z/lamp/set {"state":"OFF"}"#);

    broker.process.kill().await.unwrap();
    until_listed(&server, "not answering", true).await;
    assert_begins(
        tell(&server, "Turn off the study light.").await,
        "I cannot reach Study Light. The MQTT broker",
    );
    broker.start_again().await;
    let mut commands = broker.commands().await;
    announce(&broker).await;
    until_listed(&server, r#""status":"off""#, true).await;
    assert_begins(say(&server, &mut socket, "Turn on the study light.").await, "Done");
    assert_eq!(commands.next().await, r#"z/lamp/set {"state":"ON"}"#);
    broker.retain("homeassistant/light/lamp/config", "").await;
    until_listed(&server, "Study Light", false).await;
}

#[tokio::test]
async fn a_webhook_gets_its_value_as_text_and_its_refusal_is_told() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let url = serve(axum::Router::new().fallback(
        async move |uri: Uri, headers: HeaderMap, body: String| {
            log.lock().unwrap().push(format!("{uri} {:?} {body}", headers["x-key"]));
            if uri.path() == "/off" { StatusCode::BAD_GATEWAY } else { StatusCode::OK }
        },
    ))
    .await;
    let home = Home::new().await.configured(&format!(
        "[[home.webhook]]\nname = 'Boiler'\nkind = 'climate'\nheaders = {{ x-key = 'k' }}\nactions.off.url = '{url}/off'\n\
         actions.mode = {{ url = '{url}/mode?to={{value}}', body = '{{\"to\": \"{{value}}\"}}' }}"
    ));
    home.run(&["home", "do", "turn off the boiler"])
        .await
        .assert_fails_with("Boiler failed: its webhook answered 502");
    home.run(&["home", "do", "what is love"])
        .await
        .assert_fails_with("no command or question for the home");
    let server = home.serve().await;
    assert_eq!(
        server
            .json(
                "POST /home/actions",
                json!({ "id": "webhook:boiler", "action": "mode", "to": "a\"&b" })
            )
            .await
            .0,
        200
    );
    assert_eq!(seen.lock().unwrap()[1], r#"/mode?to=a%22%26b "k" {"to": "a\"&b"}"#);
}

#[tokio::test]
async fn a_shared_speaker_is_told_nothing_of_the_owner() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await.configured("[home]\nshared = true");
    home.write("persona/USER.md", "The user keeps a canary.");
    home.write("kb/lists/shopping.md", "- [ ] canary seed\n");
    let server = home.serve().await;
    let mut socket = Socket::open(&server, "interview=1").await;
    for said in ["What bird do I keep?", "What is on my shopping list?"] {
        socket.write(said).await;
        assert!(!socket.turn().await.reply().contains("canary"));
    }
    assert!(!model.last().holds("canary"));
}

#[tokio::test]
async fn a_described_house_is_read_as_it_is_saved() {
    let home = Home::new().await;
    let house = r#"{"areas": [{"name": "Büro", "id": "b"}], "entities": [{"name": "Lamp 2", "id": "light.l", "area": "b"}]}"#;
    home.write("house.json", &format!("\u{feff}{house}\r\n"));
    let slots = home
        .json(&["understand", "turn on lamp two in the buro", "--house", "house.json"])
        .await["slots"]
        .take();
    assert_eq!((&slots["name"], &slots["area"]), (&json!("Lamp 2"), &json!("Büro")));
    home.write("house.json", r#"{"rooms": []}"#);
    home.run(&["understand", "lights on", "--house", "house.json"])
        .await
        .assert_fails_with("unknown field `rooms`");
}
