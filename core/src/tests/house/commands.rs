use lantern_protocol::Code;
use serde_json::json;

use super::{Hub, in_kitchen, inventory};
use crate::tests::rig::{Rig, USUAL, call, request};
use crate::{Request, Whence, locked};

#[tokio::test(start_paused = true)]
async fn it_asks_which_and_takes_a_name_a_place_in_the_list_or_both() {
    for (answer, done) in [
        ("The reading one.", "Reading Lamp On"),
        ("The first.", "Floor Lamp On"),
        ("Both.", "Floor Lamp On, Reading Lamp On"),
        ("What is the capital of Peru?", ""),
    ] {
        let (rig, hub) = in_kitchen();
        rig.expect(&[("Turn on the lamp.", "Which one: Floor Lamp or Reading Lamp?")]).await;
        rig.say("t", answer).await;
        assert_eq!(hub.done(), done, "{answer}");
    }
}

#[tokio::test(start_paused = true)]
async fn here_is_the_room_of_the_device_that_heard_it() {
    let (rig, hub) = in_kitchen();
    let from = async |room: Option<&str>, said| {
        rig.turn(
            Request { whence: Whence::Device(room.map(Into::into)), ..request("t", said) },
            |_| None,
        )
        .await
        .reply
    };
    from(Some("lounge"), "Turn off the lights in here.").await;
    assert_eq!(hub.done(), "Floor Lamp Off, Reading Lamp Off");
    assert!(
        from(None, "Turn off the lights in here.").await.starts_with("I do not know which room")
    );
    assert_eq!(from(None, "Turn on the lights.").await, "In which room?");
    from(None, "The bedroom.").await;
    assert_eq!(hub.done(), "Bedroom Light On, Desk Light On");
}

#[tokio::test(start_paused = true)]
async fn it_and_undo_reach_the_last_command_until_the_talk_moves_on() {
    let (rig, hub) = in_kitchen();
    rig.expect(&[
        ("Turn it off.", "I am not sure which device you mean; say its name."),
        ("Is the floor lamp on?", "Yes, Floor Lamp is on, at 80 percent."),
        ("What time is it?", "It is 9:30 AM."),
        ("Dim it to 10%.", "Done: set Floor Lamp to 10 percent."),
        ("Undo that.", "Done: put Floor Lamp back."),
        ("Write me a haiku.", USUAL),
        ("Make it warmer.", USUAL),
        ("Undo that.", USUAL),
    ])
    .await;
    assert_eq!(hub.done(), "Floor Lamp Brightness(10), Floor Lamp Brightness(80)");
}

#[tokio::test(start_paused = true)]
async fn a_scene_is_saved_outlasts_a_restart_and_is_undone() {
    let (rig, _) = in_kitchen();
    rig.say("t", "Set the floor lamp to 10%.").await;
    rig.expect(&[
        (
            "Save the living room as movie night.",
            "Saved movie night, with Floor Lamp and Reading Lamp.",
        ),
        (
            "Save this as Movie Night.",
            "There is already a scene called movie night. Shall I replace it?",
        ),
        ("No.", "All right, I will not."),
        ("Save this as kettle.", "A device or scene is already called kettle; pick another name."),
    ])
    .await;
    let rig = rig.restart("[home]\nroom = 'Kitchen'", &[&rig.model; 3]);
    let hub = Hub::of(&rig);
    rig.expect(&[
        ("Dim the living room to movie night.", "Done: movie night."),
        ("Undo.", "Done: put Floor Lamp and Reading Lamp back."),
    ])
    .await;
    assert_eq!(
        hub.done(),
        "Floor Lamp Brightness(10), Reading Lamp Off, Floor Lamp Brightness(80), Reading Lamp Off"
    );
    rig.expect(&[
        ("Delete the movie night scene.", "I have deleted the scene movie night."),
        ("Undo that.", "There is nothing in the home that I can undo."),
        ("Movie night.", USUAL),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn it_names_what_failed_and_says_done_only_of_the_rest() {
    let (rig, hub) = in_kitchen();
    *locked(&hub.broken) = Some("Floor Lamp");
    hub.feed.update("Counter Strip", |state| state.unavailable = true);
    rig.expect(&[
        ("Turn on the floor lamp.", "Floor Lamp failed: it is jammed."),
        (
            "Turn off the kitchen lights.",
            "Done: turned off Kitchen Light. I cannot reach Counter Strip.",
        ),
        ("Set the reading lamp to 150%.", "That must be from 0 to 100."),
        ("Turn on the front door.", "Front Door cannot do that."),
    ])
    .await;
    hub.done();
    hub.feed.lose("The hub is not answering.".into());
    rig.expect(&[
        ("Turn on the kettle.", "I cannot reach Kettle. The hub is not answering."),
        ("Turn on the toaster.", "The hub is not answering."),
    ])
    .await;
    hub.feed.sync(hub.clone(), inventory());
    rig.suspend(1).await;
    assert_eq!(hub.done(), "");
    let only_home = async |said| {
        rig.turn(Request { is_for_home: true, ..request("t", said) }, |_| None)
            .await
            .problem
            .map(|own| own.code)
    };
    assert_eq!(
        [
            only_home("Turn on the floor lamp.").await,
            only_home("Tell me a joke.").await,
            only_home("Turn on the kettle.").await
        ],
        [Some(Code::Conflict), Some(Code::BadRequest), None]
    );
}

#[tokio::test(start_paused = true)]
async fn a_model_works_the_home_with_tools_that_do_not_grow() {
    let rig = Rig::new("");
    let hub = Hub::of(&rig);
    rig.model.then([call("home_state", json!({ "what": "bedroom" }))]).then([call(
        "home_control",
        json!({ "action": "speed", "what": "ceiling fan", "value": 20 }),
    )]);
    let outcome = rig.say("t", "It is draughty where I sleep.").await;
    assert!(
        outcome.calls[0].result.contains("Ceiling Fan (fan, Bedroom): on")
            && outcome.asked.is_empty(),
        "{outcome:?}"
    );
    assert_eq!(hub.done(), "Ceiling Fan Speed(20)");
    assert!(!rig.model.has_read("Kettle"));
}

#[tokio::test(start_paused = true)]
async fn the_lights_are_never_another_rooms_for_want_of_knowing_this_one() {
    let rig = Rig::new("[home]\nroom = 'Study'");
    let (hub, mut few) = (Hub::of(&rig), inventory());
    few.devices.retain(|own| own.entity.id == "Hall Light");
    hub.feed.sync(hub.clone(), few);
    rig.expect(&[("Lights on.", "In which room?")]).await;
    assert_eq!(hub.done(), "");
}

#[tokio::test(start_paused = true)]
async fn a_level_that_was_never_known_is_not_said_to_be_put_back() {
    let (rig, hub) = in_kitchen();
    hub.feed.update("Floor Lamp", |state| state.brightness = None);
    rig.say("t", "Set the floor lamp to 40%.").await;
    rig.expect(&[("Undo that.", "There is nothing in the home that I can undo.")]).await;
}
