use super::{Hub, in_kitchen};
use crate::tests::rig::{Rig, USUAL};
use crate::understanding::understand;

#[tokio::test(start_paused = true)]
async fn each_command_acts_on_just_what_it_names() {
    for (said, done) in [
        ("Turn off the kitchen light.", "Kitchen Light Off"),
        ("Kitchen lights off, please.", "Kitchen Light Off, Counter Strip Off"),
        ("Lights out.", "Kitchen Light Off, Counter Strip Off"),
        ("Turn the lights on in the lounge.", "Floor Lamp On, Reading Lamp On"),
        ("In the bedroom, turn off the fan.", "Ceiling Fan Off"),
        ("Switch on the lights upstairs.", "Bedroom Light On, Desk Light On"),
        (
            "Turn off the hall and bedroom lights.",
            "Hall Light Off, Bedroom Light Off, Desk Light Off",
        ),
        ("Turn on the kettle and the TV.", "Kettle On, TV On"),
        ("Turn off all the lamps.", "Floor Lamp Off, Reading Lamp Off"),
        ("Dim the living room.", "Floor Lamp Brightness(55)"),
        ("Make it a bit brighter in here.", "Kitchen Light Brightness(100)"),
        ("Set the floor lamp to twenty five percent.", "Floor Lamp Brightness(25)"),
        ("Make the bed room light dark blue.", "Bedroom Light Colour([0, 0, 139])"),
        ("Set the floor lamp to warm white.", "Floor Lamp Kelvin(2700)"),
        ("Make the floor lamp warmer.", "Floor Lamp Kelvin(2900)"),
        ("Make it warmer.", "EcoBee Temperature(21.0)"),
        ("Set the echo bee to 21.5°.", "EcoBee Temperature(21.5)"),
        ("Turn the heating down by 2 degrees.", "EcoBee Temperature(18.0)"),
        ("Set the fan to high.", "Ceiling Fan Speed(100)"),
        ("Open the blinds in the bedroom halfway.", "Bedroom Blind Position(50)"),
        ("Raise the bedroom blind.", "Bedroom Blind Open"),
        ("Make bedroom light blue.", "Bedroom Light Colour([0, 0, 255])"),
        ("Make the floor lamp light blue.", "Floor Lamp Colour([173, 216, 230])"),
        ("Turn off the hall like.", "Hall Light Off"),
        ("Close the bedroom blind.", "Bedroom Blind Close"),
        ("Lock the front door.", "Front Door Lock"),
        ("Volume up.", "Sonos Volume(40)"),
        ("Set the Sonus volume to 15.", "Sonos Volume(15)"),
        ("Next song.", "Sonos Next"),
        ("Turn on the reading lamb.", "Reading Lamp On"),
        ("Party mode.", "Party Mode Activate"),
        ("Vacuum in here.", "Rover Clean([\"Kitchen\"])"),
        ("Start Rover in the lounge.", "Rover Clean([\"Living Room\"])"),
        ("Send Rover home.", "Rover Dock"),
    ] {
        let (rig, hub) = in_kitchen();
        let outcome = rig.say("t", said).await;
        assert_eq!(hub.done(), done, "{said}: {outcome:?}");
        assert!(
            outcome.reply.starts_with("Done: ") && rig.model.prompts().is_empty(),
            "{said}: {outcome:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_near_name_that_is_another_thing_moves_nothing() {
    let (rig, hub) = in_kitchen();
    for name in [
        "bathroom light",
        "deck light",
        "wall light",
        "guest bedroom light",
        "desk light 2",
        "hall light B",
        "kitchen lamp",
        "toaster",
        "red light",
    ] {
        let reply = rig.say("t", &format!("Turn on the {name}.")).await.reply;
        assert_eq!(hub.done(), "", "{name}");
        assert!(
            reply.ends_with("expose it in Home Assistant.") || reply == USUAL,
            "{name}: {reply}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn talk_that_only_sounds_like_a_command_is_for_the_model() {
    let (rig, _hub) = in_kitchen();
    for said in [
        "Light blue.",
        "Go for it!",
        "Turn on the fan for ten minutes.",
        "Next.",
        "Go back.",
        "Open a new window.",
        "Is the shop open?",
        "What is humidity?",
        "What's the temperature in Paris?",
        "Don't turn off the kitchen light.",
        "Why did you turn on the fan?",
        "Turn on the hall light if it gets cold.",
        "Set the bedroom to 70.",
        "Clean.",
        "Turn on the",
        "Start over.",
        "Save this as a note.",
        "I like the kitchen light on.",
        "Where is the kitchen?",
        "Tell me when dinner is ready.",
        "Play it again.",
        "Make me a coffee.",
    ] {
        let understood = understand(said, &rig.assistant.setting());
        assert!(understood.is_none(), "{said}: {understood:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn questions_are_answered_from_the_live_state() {
    let (rig, hub) = in_kitchen();
    hub.feed.update("Desk Light", |state| state.unavailable = true);
    rig.expect(&[
        ("Is the garage open?", "No, Garage Door is closed."),
        ("Is the back door shut?", "Yes, Back Door is closed."),
        ("Which lights are on?", "On: Kitchen Light and Floor Lamp. I cannot tell for Desk Light."),
        ("Are all the lights off in the kitchen?", "No, Kitchen Light is on, at 80 percent."),
        ("Are any doors unlocked?", "No, none is unlocked."),
        ("How many lamps are on?", "1 of 2."),
        ("What's the temperature?", "It is 19.5 degrees."),
        ("What is the outdoor humidity?", "It is 54 percent."),
        ("Where is Jane?", "Jane is home."),
        ("Did I lock the front door?", "Yes, Front Door is locked."),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn with_no_home_it_says_so_and_asks_no_model() {
    let rig = Rig::new("");
    for said in [
        "Turn off the bedroom light.",
        "Make bedroom light green.",
        "Is the garage door open?",
        "How cold is it?",
        "Stop the music.",
        "Lights on.",
        "When the front door opens, turn on the hall light.",
    ] {
        assert!(rig.say("t", said).await.reply.starts_with("No home is connected."), "{said}");
    }
    assert!(rig.model.prompts().is_empty());
    assert_eq!(rig.say("t", "Turn it off.").await.reply, USUAL);
    let has_tools = || rig.model.last().tools.iter().any(|own| own.name == "home_control");
    assert!(!has_tools());
    Hub::of(&rig);
    rig.say("t", "Hello.").await;
    assert!(has_tools());
}

#[tokio::test(start_paused = true)]
async fn pause_is_for_the_music_only_while_some_is_playing() {
    let (rig, hub) = in_kitchen();
    hub.set("TV", "playing");
    rig.expect(&[
        ("Pause.", "Done: paused TV."),
        ("Resume.", "Done: playing on TV."),
        ("Pause everything.", "Paused. Nothing will run until you say resume."),
    ])
    .await;
    hub.set("TV", "paused");
    rig.expect(&[("Resume.", "Resumed.")]).await;
}

#[tokio::test(start_paused = true)]
async fn no_row_of_the_houses_words_panics() {
    let (rig, _hub) = in_kitchen();
    let words: Vec<_> = "turn on off the all lights lamp kitchen and in here it is open 5 % to warmer every room house 小 é first one TV volume when closes".split(' ').collect();
    let mut random = fastrand::Rng::with_seed(10);
    let sentences = (0..2_000).map(|_| {
        Vec::from_iter((0..random.usize(1..7)).map(|_| words[random.usize(..words.len())]))
            .join(" ")
    });
    assert!(
        sentences.filter(|said| understand(said, &rig.assistant.setting()).is_some()).count() > 10
    );
}
