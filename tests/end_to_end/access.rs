//! Who may use the gateway, and how much of it.

use std::collections::HashMap;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::model::{Answer, Model, USUAL_REPLY};
use crate::support::{Home, Socket, TOKEN, assert_says, eventually, speech};

#[tokio::test]
async fn every_route_checks_token_scope_host_and_origin() {
    let home = Home::new().await;
    let server = home.serve().await;
    let mut without = HashMap::new();
    for scope in ["talk", "read_memory", "approve", "admin"] {
        let others: Vec<_> =
            ["talk", "read_memory", "approve"].into_iter().filter(|own| *own != scope).collect();
        without.insert(scope, format!("Bearer {}", server.pair(&others).await));
    }
    let (document, bearer, mut open) =
        (server.get("/openapi.json").await, format!("Bearer {TOKEN}"), Vec::new());
    let owner = ("authorization", bearer.as_str());
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let route = format!("{} {}", method.to_uppercase(), path.replace("{id}", "a"));
            let foreign = [
                ("host", "rebound.example"),
                ("origin", "https://page.example"),
                ("origin", "http://127.0.0.1:1"),
                ("origin", "null"),
            ];
            let mut refused: Vec<_> = foreign.map(|header| (vec![owner, header], 403)).into();
            match operation["security"][0]["token"][0].as_str() {
                Some(scope) => {
                    refused.extend([
                        (vec![], 401),
                        (vec![("authorization", without[scope].as_str())], 403),
                    ]);
                    refused.extend(
                        ["Bearer wrong", "Bearer "]
                            .map(|wrong| (vec![("authorization", wrong)], 401)),
                    );
                }
                None => open.push(route.clone()),
            }
            for (headers, status) in refused {
                let response = server.send(&route, &headers, Vec::new()).await;
                assert_eq!(response.status(), status, "{route} {headers:?}");
                assert!(response.json::<Value>().await.unwrap()["message"].is_string());
            }
        }
    }
    open.sort();
    assert_eq!(open, ["GET /health", "GET /hub.json", "POST /pair"]);
    assert_eq!(server.send("GET /no/such/route", &[], Vec::new()).await.status(), 401);
    let own_page = format!("http://127.0.0.1:{}", server.port);
    assert_eq!(
        server.send("GET /threads", &[owner, ("origin", &own_page)], Vec::new()).await.status(),
        200
    );
}

#[tokio::test]
async fn a_card_verifies_and_a_damaged_key_is_never_replaced() {
    let home = Home::new().await;
    let card = home.run(&["identity", "attest", "--nonce", "n1"]).await.success();
    home.write("card", &format!("\u{feff}{card}\r\n"));
    let fingerprint =
        home.json(&["identity", "verify", "card", "--nonce", "n1"]).await["fingerprint"].take();
    home.run(&["identity", "verify", "card", "--nonce", "n2"]).await.assert_fails_with("replay");

    let server = home.serve().await;
    home.write(
        "card",
        &server.json("POST /identity/attest", json!({ "nonce": "n2" })).await.1.to_string(),
    );
    home.run(&[
        "identity",
        "verify",
        "card",
        "--nonce",
        "n2",
        "--fingerprint",
        fingerprint.as_str().unwrap(),
    ])
    .await
    .success();
    server.stop().await;
    home.write("identity.key", "");
    home.run(&["serve"]).await.assert_fails_with("identity.key is damaged");
}

#[tokio::test]
async fn a_device_outlasts_a_restart_until_it_is_revoked_which_ends_all_that_it_has_open() {
    let home = Home::new().await;
    let mut server = home.serve().await;
    let token = server.pair(&["talk", "read_memory"]).await;
    assert_eq!(home.files_holding(&token).await, "");
    server.process.kill().await.unwrap();

    let server = home.serve().await;
    let mut socket = Socket::with_token(&token, &server, "").await;
    let events = server.with_token(&token, "GET /notifications", "").await;
    let id = home.json(&["devices"]).await[0]["id"].take();
    home.run(&["devices", "revoke", id.as_str().unwrap()]).await.success();
    assert_eq!(socket.until("error").await["code"], "unauthorized");
    assert_eq!(events.text().await.unwrap(), "");
    assert_eq!(server.with_token(&token, "GET /identity", "").await.status(), 401);
}

#[tokio::test]
async fn a_guest_cannot_name_its_way_into_anothers_thread() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    let (first, second) = (server.pair(&["talk"]).await, server.pair(&["talk"]).await);
    let chat = async |token: &str, message: &str, thread: &Value| {
        let response = server
            .with_token(token, "POST /chat", json!({ "message": message, "thread": thread }))
            .await;
        response.json::<Value>().await.unwrap()["thread"].take()
    };
    let owners = chat(TOKEN, "From the owner", &json!("t")).await;
    let firsts = chat(&first, "One", &owners).await;
    chat(&first, "Two", &firsts).await;
    assert_eq!(model.last().messages(), ["One", USUAL_REPLY, "Two"]);
    chat(&second, "Three", &firsts).await;
    assert_eq!(model.last().messages(), ["Three"]);
}

#[tokio::test]
async fn past_a_limit_the_refusal_is_clear_and_nobody_else_suffers() {
    let model = Model::start(vec![Answer::Stall("Well "); 64]).await;
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    let question = json!({ "message": "Hi" });
    let token = server.pair(&["talk"]).await;
    let mut stalled =
        join_all((0..49).map(|_| server.with_token(&token, "POST /chat/stream", &question))).await;
    stalled
        .extend(join_all((0..16).map(|_| server.as_owner("POST /chat/stream", &question))).await);
    let refused =
        stalled.iter().enumerate().filter(|(_, own)| own.status() == 503).map(|(place, _)| place);
    assert!(
        matches!(refused.collect::<Vec<_>>()[..], [..49]),
        "a device leaves the owner a quarter"
    );
    assert_eq!(server.json("POST /chat", &question).await.1["code"], "busy");
    eventually("all are asked", async || model.requests().len() == 64).await;
    drop(stalled);
    eventually("there is room", async || server.json("POST /chat", &question).await.0 == 200).await;

    let net = lantern_net::Net::default();
    let url: lantern_net::Url =
        format!("http://127.0.0.1:{}/presence", server.port).parse().unwrap();
    let ask = || {
        net.send(lantern_net::Purpose::Gateway, lantern_net::Method::GET, url.clone(), |own| {
            own.bearer_auth(&token)
        })
    };
    eventually("it is slowed", async || {
        join_all((0..50).map(|_| ask())).await.iter().flatten().any(|own| own.status() == 429)
    })
    .await;
    server.get("/presence").await;
}

#[tokio::test]
async fn among_fifty_sockets_four_people_are_each_answered_on_their_own() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await.configured("[memory]\nrecall = false");
    let server = home.serve().await;
    let mut sockets = join_all((0..50).map(|_| Socket::open(&server, "mode=push"))).await;
    let subjects = ["weather", "garden", "mountain", "library"];
    subjects.into_iter().for_each(|subject| model.answer_to(subject, Answer::Text(subject)));
    let turns = sockets.iter_mut().zip(subjects).map(async |(socket, subject)| {
        let sound = speech(&server, &format!("Tell me about the {subject}."), 16_000).await;
        socket.send("start").await;
        socket.play(&sound).await;
        socket.send("stop").await;
        socket.turn().await
    });
    for (turn, subject) in join_all(turns).await.into_iter().zip(subjects) {
        assert_says(&turn.transcript(), subject);
        assert_eq!((turn.transcript().split(' ').count(), turn.reply().as_str()), (5, subject));
    }
    assert!(model.requests().iter().all(|request| request.messages().len() == 1));
    for socket in &mut sockets[4..] {
        socket.write(" ").await;
        let turn = socket.turn().await;
        assert!(turn.sound.is_empty() && turn.transcript().is_empty() && turn.reply().is_empty());
    }
}

#[tokio::test]
async fn of_the_sockets_that_hear_one_wake_word_one_answers() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    server.json("POST /wake", json!({ "on": true, "phrase": "computer" })).await;
    let sound = speech(&server, "Computer, what is the weather like today?", 16_000).await;
    let mut sockets = join_all((0..3).map(|_| Socket::open(&server, "mode=wake"))).await;
    join_all(sockets.iter_mut().map(|socket| socket.speak(&sound))).await;
    futures_util::future::select_all(sockets.iter_mut().map(|socket| Box::pin(socket.turn())))
        .await;
    assert_eq!(server.get("/memory").await.as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_guests_stop_listening_closes_only_its_own_microphone() {
    let home = Home::new().await;
    let server = home.serve().await;
    server.json("POST /wake", json!({ "on": true })).await;
    let mut guest = Socket::with_token(&server.pair(&["talk"]).await, &server, "").await;
    guest.write("Stop listening").await;
    assert!(guest.turn().await.events.iter().any(|event| event["on"] == false));
    assert_eq!(server.get("/wake").await["on"], true);
}
