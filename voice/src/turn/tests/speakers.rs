use super::*;

fn on_speakers() -> Room {
    let mut room = Room::new(Mode::Open);
    room.has_open_speakers = true;
    room.write("hello").wait(600);
    room
}

#[test]
fn a_scrap_of_its_own_voice_only_pauses_a_reply() {
    for echo in ["mumble", "two six"] {
        let mut room = on_speakers();
        room.say(echo).wait(6_000);
        assert!(is_whole_reply(&room.played) && room.finals().is_empty(), "{echo}");
    }
}

#[test]
fn a_person_still_cuts_in() {
    for said in ["stop", "yes", "louder", "what was that"] {
        assert_eq!(on_speakers().say(said).wait(6_000).finals(), [said]);
    }
    assert_eq!(on_speakers().wait(4_200).say("tea").wait(1_000).finals(), ["tea"]);
}

#[test]
fn when_echo_wins_it_takes_turns_and_only_stop_interrupts() {
    let mut room = on_speakers();
    for _ in 0..3 {
        room.say("mumble").wait(700);
    }
    assert_eq!(room.times_it_took_turns, 1);
    room.say("some other words");
    assert!(room.is_sounding());
    room.wait(5_000).say("again").wait(1_500).say("stop").wait(1_000);
    assert_eq!(room.finals(), ["again", "stop"]);
    assert_eq!(room.outcomes(), [Completed, Interrupted, Completed]);
}
