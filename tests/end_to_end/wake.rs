//! The wake word and the user's names, on real speech.

use serde_json::json;

use crate::support::model::{Model, USUAL_REPLY};
use crate::support::{Home, Socket, assert_says, speech, words};

#[tokio::test]
async fn only_the_request_after_the_phrase_goes_anywhere() {
    let model = Model::start([]).await;
    let home = Home::answered_by(&model).await;
    let server = home.serve().await;
    assert_eq!(
        home.json(&["wake"]).await,
        json!({ "on": false, "phrase": "Lantern", "enrolled": false })
    );
    home.run(&["wake", "on", "Computer"]).await.success();
    let mut socket = Socket::open(&server, "mode=wake").await;
    assert_eq!(socket.until("wake_word").await["phrase"], "Computer");
    for said in
        ["My computer is in the garden.", "The elephant is hungry. Computer, how is the weather?"]
    {
        socket.speak(&speech(&server, said, 16_000).await).await;
    }
    let turn = socket.turn().await;
    assert_eq!(
        (words(&turn.transcript()), turn.reply()),
        ("how is the weather".into(), USUAL_REPLY.into())
    );
    for private in ["garden", "elephant"] {
        assert!(!format!("{:?}{}", turn.events, model.last().body).contains(private));
        assert_eq!(home.files_holding(private).await, "");
    }

    socket.speak(&speech(&server, "Computer, stop listening.", 16_000).await).await;
    assert_eq!(socket.until("wake_word").await["on"], false);
    socket.turn().await;
    socket.speak(&speech(&server, "Computer, how is the weather?", 16_000).await).await;
    socket.write("What time is it?").await;
    assert_eq!((socket.turn().await.transcript(), model.requests().len()), (String::new(), 1));
}

#[tokio::test]
async fn enrolment_keeps_a_voiceprint_that_still_wakes() {
    let home = Home::new().await;
    let _server = home.serve().await;
    let said = ["Computer.", "Computer!", "Computer,", "Computer?", "Computer.", "Good morning."];
    let files = [0, 1, 2, 3, 4, 5].map(|index| format!("{index}.wav"));
    for (text, file) in said.iter().zip(&files) {
        home.run(&["say", text, "--out", file]).await.success();
    }
    let files = files.each_ref().map(String::as_str);
    let test = ["wake", "test", "--phrase", "computer", files[0], files[5]];
    assert_eq!(home.run(&test).await.success(), "wake\n-");
    home.run(&["wake", "enroll", "computer", files[0], files[5], files[5]])
        .await
        .assert_fails_with("in 1 of the recordings");
    home.run(&["wake", "on", "?"]).await.assert_fails_with("two letters");
    home.run(&["wake", "on", "stop"]).await.assert_fails_with("means something else");

    let enrolled = home.json(&[&["wake", "enroll", "computer"], &files[..5]].concat()).await;
    assert!(enrolled["enrolled"] == true && enrolled["on"] == false, "{enrolled}");
    assert_eq!(home.run(&test).await.success(), "wake\n-");
    home.write("wake.voiceprint", "{");
    assert!(home.run(&["wake"]).await.stderr.contains("damaged"));
    assert_eq!(home.json(&["wake", "forget"]).await["enrolled"], false);
    assert!(!home.path("wake.voiceprint").exists());
}

#[tokio::test]
async fn names_are_spelled_the_users_way_and_never_made_up() {
    let home = Home::new().await.configured("[hearing]\nnames = ['Kathryn']");
    let server = home.serve().await;
    home.write("persona/USER.md", "My brother is called Jaymes.");
    let heard =
        home.hear(&speech(&server, "Please tell Catherine that I am late.", 16_000).await).await;
    assert_says(&heard, "tell kathryn");
    for said in ["Hmm.", "Yes."] {
        let heard = words(&home.hear(&speech(&server, said, 16_000).await).await);
        assert!(!heard.contains("kathryn") && !heard.contains("jaymes"), "{heard}");
    }
}

#[tokio::test]
async fn bench_times_each_stage() {
    let stages = Home::new().await.json(&["bench"]).await.to_string();
    assert!(
        ["Silero", "Whisper", "Smart Turn", "memory", "Piper"]
            .iter()
            .all(|stage| stages.contains(stage))
    );
}
