use crate::house::guard::is_guarded;
use futures_util::TryStreamExt;
use lantern_protocol::Scopes;
use lantern_protocol::house::{Entity, Kind};
use serde_json::json;

use super::{Hub, in_kitchen};
use crate::Dialogue;
use crate::store::Ending;
use crate::tests::rig::{Rig, call, request, thread};

const ASKED: &str = "I would like to unlock Front Door. What is your PIN?";

async fn speak(dialogue: &mut Dialogue, said: &str) -> String {
    let reply = dialogue.answer(said);
    dialogue.commit(said).unwrap();
    let heard: String = reply.try_collect().await.unwrap();
    dialogue.record(&heard, Ending::Completed).unwrap();
    heard
}

#[tokio::test(start_paused = true)]
async fn every_way_in_asks_whatever_the_settings_say() {
    let rig = Rig::new(
        "[tools]\ntrust = 'yolo'\nrules = { home_control = 'allow' }\n[home]\nguarded = ['kettle']\nharmless = ['Front Door']",
    );
    let hub = Hub::of(&rig);
    rig.set("t", json!({ "dangerous": "allow" }));
    rig.model.then([call("home_control", json!({ "action": "unlock", "what": "all doors" }))]);
    for said in [
        "Let the plumber in.",
        "Unlock the front door.",
        "Open the front door.",
        "Open the garage.",
        "Set the garage door to 5%.",
        "Disarm the alarm.",
        "Arm the alarm for home.",
        "Turn on the side gate.",
        "Activate welcome.",
        "Turn on the kettle.",
    ] {
        let outcome = rig.say("t", said).await;
        assert!(outcome.asked.len() == 1 && outcome.asked[0].guarded, "{said}: {outcome:?}");
    }
    assert_eq!(hub.done(), "");
    rig.say_and_agree("t", "Unlock the front door.").await;
    assert!(rig.say("t", "Lock it.").await.asked.is_empty());
    assert_eq!(
        rig.say("t", "Undo that.").await.asked[0].question,
        "I would like to put Front Door back, and so unlock Front Door. Shall I go ahead?"
    );
    for said in [
        "In ten minutes, unlock the front door.",
        "Every day at 9, open the garage.",
        "When Jane arrives, disarm the alarm.",
    ] {
        assert!(
            rig.say("t", said).await.reply.starts_with("That needs your confirmation each time"),
            "{said}"
        );
    }
    assert_eq!(hub.done(), "Front Door Unlock, Front Door Lock");
}

#[tokio::test(start_paused = true)]
async fn a_spoken_yes_opens_nothing_and_the_pin_is_kept_nowhere() {
    let (rig, hub) = in_kitchen();
    let mut dialogue = rig.dialogue("t");
    assert!(
        speak(&mut dialogue, "Unlock the front door.").await.ends_with("or on a paired device.")
    );
    assert!(speak(&mut dialogue, "Yes.").await.starts_with("A yes is not enough"));
    speak(&mut dialogue, "No.").await;

    rig.assistant.set_pin(Some("049173")).unwrap();
    assert_eq!(speak(&mut dialogue, "Unlock the front door.").await, ASKED);
    assert!(speak(&mut dialogue, "Yes, go ahead.").await.ends_with(ASKED));
    assert!(speak(&mut dialogue, "049174.").await.starts_with("That is not the PIN. I did not"));
    for stray in ["049173.", "It's 0 4 9 1 7 3!", "91-73", "Unlock the front door, PIN 049173."] {
        assert!(speak(&mut dialogue, stray).await.starts_with("I take a PIN only"), "{stray}");
    }
    assert_eq!(hub.done(), "");

    speak(&mut dialogue, "Unlock the front door.").await;
    drop(dialogue.answer("049173"));
    dialogue.abandon_draft();
    assert_eq!(hub.done(), "");
    assert_eq!(
        speak(&mut dialogue, "Oh, four, nine, seventeen, three.").await,
        "Done: unlocking Front Door."
    );
    assert_eq!(hub.done(), "Front Door Unlock");
    speak(&mut dialogue, "Tell me a joke.").await;
    rig.assistant.finish().await;
    for trace in ["04917", "0 4 9", "91-73", "seventeen"] {
        assert!(rig.files_holding(trace).is_empty() && !rig.model.has_read(trace), "{trace}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_guest_works_the_lights_cannot_guess_the_pin_and_learns_of_nobody() {
    let (rig, hub) = in_kitchen();
    rig.assistant.set_pin(Some("2468")).unwrap();
    let mut guest = Dialogue::new(rig.assistant.clone(), thread("guest:a"), Scopes::guest());
    assert_eq!(speak(&mut guest, "Turn on the kettle.").await, "Done: turned on Kettle.");
    for question in ["Where is Jane?", "Is anyone home?"] {
        assert!(speak(&mut guest, question).await.starts_with("This device may not"), "{question}");
    }
    for guess in ["1111", "2222", "3333", "4444", "5555", "2468"] {
        speak(&mut guest, "Unlock the front door.").await;
        let reply = speak(&mut guest, guess).await;
        assert_eq!(reply.starts_with("There have been too many"), guess == "2468", "{reply}");
    }
    assert_eq!(hub.done(), "Kettle On");
    rig.suspend(16).await;
    speak(&mut guest, "Unlock the front door.").await;
    speak(&mut guest, "2468").await;
    assert_eq!(hub.done(), "Front Door Unlock");
}

#[tokio::test(start_paused = true)]
async fn a_page_cannot_work_the_home_unasked() {
    let (rig, hub) = in_kitchen();
    rig.model
        .then([call("fetch_page", json!({ "url": "a.example" }))])
        .then([call("home_control", json!({ "action": "on", "what": "kettle" }))]);
    let outcome = rig.turn(request("t", "Read a.example to me."), |_| Some(false)).await;
    assert_eq!((outcome.asked.len(), hub.done()), (1, String::new()));
}

#[tokio::test(start_paused = true)]
async fn a_pin_that_nobody_asked_for_is_not_kept_either() {
    let (rig, _hub) = in_kitchen();
    rig.assistant.set_pin(Some("246813")).unwrap();
    for said in [
        "Disarm 246813",
        "Unlock it, 246813",
        "My PIN is 246813, unlock the front door",
        "Could you please just open the garage, 246813",
    ] {
        assert!(rig.say("t", said).await.reply.starts_with("I take a PIN only"), "{said}");
    }
    assert!(rig.files_holding("246813").is_empty() && rig.model.prompts().is_empty());
}

#[tokio::test(start_paused = true)]
async fn closing_and_arming_cannot_open_or_silence_anything() {
    let (rig, hub) = in_kitchen();
    rig.expect(&[("Close the garage.", "Garage Door is closed already.")]).await;
    hub.set("Alarm", "triggered");
    assert!(rig.say("t", "Arm the alarm.").await.asked[0].guarded);
    let leaves = |_: &_| {
        hub.feed.update("Front Door", |state| state.unavailable = true);
        Some(true)
    };
    assert_eq!(
        rig.turn(request("t", "Unlock the front door."), leaves).await.reply,
        "Front Door failed: it is unavailable."
    );
    assert_eq!(hub.done(), "");
}

#[test]
fn a_way_in_is_known_by_its_name_when_it_has_no_class() {
    for (name, kind, is_way_in) in [
        ("Garage 1", Kind::Cover, true),
        ("Door Bell Unlock", Kind::Script, true),
        ("Open gate", Kind::Scene, true),
        ("Garage Heater", Kind::Switch, false),
        ("Patio Door Blinds", Kind::Cover, false),
        ("Garage Door", Kind::Light, false),
    ] {
        assert_eq!(
            is_guarded(
                &Entity { name: name.into(), kind, ..Entity::default() },
                &Default::default()
            ),
            is_way_in,
            "{name}"
        );
    }
}
