use super::*;

/// How long a silence ends the turn, to the frame.
fn patience(room: &mut Room, said: &str) -> u64 {
    let before = room.finals().len();
    room.say(said);
    let frames = (1..).find(|_| room.wait(32).finals().len() > before).unwrap();
    room.wait(6_000);
    frames * 32
}

#[test]
fn the_words_and_the_tune_set_the_wait() {
    let mut room = Room::new(Mode::Open);
    let waits = ["louder", "hello there", "she said", "open the", "remind me um"]
        .map(|said| patience(&mut room, said));
    assert!(waits.is_sorted() && waits[0] < 300 && waits[4] >= 3_000, "{waits:?}");
    room.tune = -3.0;
    assert!(patience(&mut room, "hello there") > waits[1] + 400);
    assert!(patience(&mut room, "yes") < 700);
}

#[test]
fn a_sentence_left_hanging_is_waited_for_and_costs_no_request() {
    for hearing_time in [200, 900] {
        let mut room = Room::new(Mode::Open);
        room.hearing_time = Duration::from_millis(hearing_time);
        room.say("remind me um").wait(1_900).say("later").wait(7_000);
        assert_eq!(room.requests, ["remind me um later"]);
    }
}

#[test]
fn a_turn_ended_too_soon_is_reopened_but_a_later_word_is_a_turn_of_its_own() {
    let mut room = Room::new(Mode::Open);
    room.say("first").wait(1_200);
    assert!(room.is_sounding());
    room.say("second").wait(3_000).say("third").wait(6_000);
    assert_eq!(room.requests, ["first", "…second", "third"]);
}

#[test]
fn someone_who_keeps_pausing_is_given_time_until_they_stop() {
    let mut room = Room::new(Mode::Open);
    let usual = patience(&mut room, "hello");
    for _ in 0..3 {
        room.say("first").wait(1_200).say("second").wait(7_000);
    }
    assert_eq!(room.finals()[1..], ["first", "second", "first", "second", "first second"]);
    assert!(patience(&mut room, "louder") < usual);
    assert!(patience(&mut room, "hello") > 1_200);
    assert_eq!(patience(&mut room, "hello"), usual);
}

#[test]
fn a_long_speech_is_transcribed_and_shown_while_it_goes_on() {
    let mut room = Room::new(Mode::Open);
    let part = ["word"; 35].join(" ");
    room.say(&part).wait(100).say("and more");
    assert!(room.events.contains(&ServerEvent::Transcript { text: part.clone(), is_final: false }));
    assert_eq!(room.wait(1_000).finals(), [part + " and more"]);
}
