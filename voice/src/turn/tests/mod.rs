mod pauses;
mod room;
mod speakers;
mod wake;

use std::time::Duration;

use lantern_protocol::ClientEvent::{Interrupt, Start, Stop};
use lantern_protocol::Outcome::{Completed, Empty, Failed, Interrupted};
use lantern_protocol::{Mode, ServerEvent, State};
use room::{COUGH, GARBLE, RATE, REPLY, REPLY_SAMPLES, Room};

use super::Input;

fn turn(said: &str, heard: &str) -> (String, Option<String>) {
    (said.into(), Some(heard.into()))
}

fn answered(said: &str) -> (String, Option<String>) {
    turn(said, &REPLY.concat())
}

fn is_whole_reply(played: &[f32]) -> bool {
    played.iter().map(|&sample| sample as usize).eq(0..REPLY_SAMPLES)
}

#[test]
fn a_question_is_heard_answered_and_paced() {
    let mut room = Room::new(Mode::Open);
    room.wait(1_000).say("hello there").wait(4_500);
    assert!(room.outcomes().is_empty(), "the turn lasts until the reply has played");
    room.wait(500);
    assert_eq!((room.finals(), room.outcomes()), (vec!["hello there"], vec![Completed]));
    assert_eq!(room.history, [answered("hello there")]);
    assert_eq!(room.requests.len(), 1);
    assert!(is_whole_reply(&room.played));
    assert!(RATE.duration_of(room.most_buffered) <= Duration::from_millis(401));
    let states = room.events.iter().filter_map(|event| match event {
        ServerEvent::State { state } => Some(*state),
        _ => None,
    });
    assert!(states.eq([State::Listening, State::Thinking, State::Speaking, State::Idle]));
}

#[test]
fn an_early_reply_makes_no_sound_or_history_and_gives_way_to_the_whole_sentence() {
    let mut room = Room::new(Mode::Open);
    room.say("what is").wait(500);
    assert_eq!(room.requests, ["what is"]);
    assert!(room.history.is_empty() && !room.is_sounding() && room.finals().is_empty());
    room.say("the time").wait(6_000);
    assert_eq!(room.history, [answered("what is the time")]);
}

#[test]
fn a_word_begun_as_a_turn_closes_is_kept() {
    for pause in (600..900).step_by(32) {
        let mut room = Room::new(Mode::Open);
        room.say("first").wait(pause).say("second").wait(7_000);
        assert_eq!(room.finals().join(" "), "first second", "{pause}");
    }
}

#[test]
fn speaking_over_a_reply_stops_it_and_history_is_cut_where_it_stopped() {
    let mut room = Room::new(Mode::Open);
    room.write("hello").wait(3_300).say("wait");
    assert!(!room.is_sounding());
    room.say("what").wait(6_000);
    assert_eq!(room.history, [turn("hello", "one two six ten. red tan"), answered("wait what")]);
    assert_eq!(room.outcomes(), [Interrupted, Completed]);
}

#[test]
fn a_cough_or_a_murmur_only_pauses_a_reply() {
    for sound in [COUGH, "mhm"] {
        let mut room = Room::new(Mode::Open);
        room.write("hello").wait(1_000).say(sound);
        assert!(!room.is_sounding());
        room.wait(6_000);
        assert!(is_whole_reply(&room.played) && room.finals().is_empty());
        assert_eq!((room.outcomes(), room.history), (vec![Completed], vec![answered("hello")]));
    }
}

#[test]
fn what_is_said_while_it_thinks_is_answered_and_nothing_is_dropped() {
    let mut room = Room::new(Mode::Open);
    room.thinking_time = Duration::from_secs(3);
    room.say("first").wait(1_500).say("second").wait(9_000);
    assert_eq!(room.history, [turn("first", ""), answered("second")]);
    assert!(is_whole_reply(&room.played));
}

#[test]
fn slow_hearing_keeps_utterances_in_order() {
    let mut room = Room::new(Mode::Open);
    room.hearing_time = Duration::from_secs(5);
    room.say("first").wait(2_000);
    room.hearing_time = Duration::ZERO;
    room.say("second").wait(10_000);
    assert_eq!(room.finals(), ["first", "second"]);
}

#[test]
fn stop_silences_a_reply_and_gets_none() {
    let mut room = Room::new(Mode::Open);
    room.write("hello").wait(1_000).say("stop").wait(1_000);
    assert_eq!((room.requests.len(), room.outcomes()), (1, vec![Interrupted, Completed]));
    assert!(room.is_at_rest() && !room.is_sounding());
}

#[test]
fn a_noise_alone_is_an_empty_turn() {
    let mut room = Room::new(Mode::Open);
    room.say(COUGH).wait(1_000).write(" ");
    assert_eq!(room.outcomes(), [Empty, Empty]);
    assert!(room.requests.is_empty() && room.history.is_empty());
}

#[test]
fn in_push_mode_only_the_client_marks_turns() {
    let mut room = Room::new(Mode::Push);
    room.say("aside").wait(2_000).send(Stop).send(Start).say("one").wait(5_000).say("two");
    assert!(room.history.is_empty() && !room.is_sounding());
    room.send(Stop).wait(1_000).say("aside").wait(5_000);
    assert_eq!(room.history, [answered("one two")]);
}

#[test]
fn a_word_begun_just_before_start_is_kept() {
    let mut room = Room::new(Mode::Push);
    room.say("early").send(Start).say("bird").send(Stop).wait(500);
    assert_eq!(room.finals(), ["early bird"]);
}

#[test]
fn start_cuts_a_reply_short_but_does_not_drop_one_still_unheard() {
    let mut room = Room::new(Mode::Push);
    room.write("first").send(Start).wait(1_000).send(Stop).wait(1_200);
    assert!(room.is_sounding());
    room.send(Start).send(Stop);
    assert_eq!(room.outcomes(), [Empty, Interrupted, Empty]);
    assert!(room.is_at_rest() && !room.is_sounding());
}

#[test]
fn interrupt_also_withdraws_a_turn_that_is_still_being_transcribed() {
    let mut room = Room::new(Mode::Push);
    room.send(Start).say("hello").send(Stop).send(Interrupt).wait(2_000);
    assert_eq!((room.outcomes(), &room.history), (vec![Interrupted], &vec![turn("hello", "")]));
    assert!(room.played.is_empty());
}

#[test]
fn a_recording_ends_by_itself_after_two_minutes() {
    for mode in [Mode::Open, Mode::Push] {
        let mut room = Room::new(mode);
        room.send(Start).say(&["word"; 374].join(" "));
        assert!(room.finals().is_empty());
        room.say("last over over");
        assert!(room.finals()[0].ends_with("word last"), "{mode:?}");
    }
    let mut room = Room::new(Mode::Push);
    room.send(Start).wait_muted(122_000);
    assert_eq!(room.outcomes(), [Empty]);
}

#[test]
fn a_turn_ends_when_the_sound_stops_coming_or_nobody_speaks() {
    let mut room = Room::new(Mode::Open);
    room.say("hello").wait_muted(7_000).send(Start).wait(9_000);
    assert_eq!(room.outcomes(), [Completed, Empty]);
}

#[test]
fn a_failure_is_spoken_and_the_next_turn_works() {
    let mut room = Room::new(Mode::Open);
    room.say(GARBLE).wait(2_000).disk_is_full = true;
    room.say("hello").wait(2_000).write("hello").wait(1_000).disk_is_full = false;
    assert_eq!(room.played, [-1.0; 2_400], "only the three explanations are heard");
    room.say("again").wait(6_000);
    assert_eq!(room.outcomes(), [Failed, Failed, Failed, Completed]);
    assert_eq!(room.history, [answered("again")]);
}

#[test]
fn a_disconnection_records_what_was_heard() {
    let mut room = Room::new(Mode::Open);
    room.write("hello").wait(1_300).give(Input::Disconnected);
    assert_eq!(room.history, [turn("hello", "one two")]);
}

#[test]
fn whatever_happens_each_word_is_in_one_transcript_and_every_turn_ends() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut room = Room::new(Mode::Open);
        let mut said = Vec::new();
        for step in 0..40 {
            room.hearing_time = Duration::from_millis(random.u64(..1_500));
            room.thinking_time = Duration::from_millis(random.u64(..1_500));
            match random.u8(..12) {
                0 => room.write("typed"),
                1 => room.send(Interrupt),
                2 => room.send(Start),
                3 => room.send(Stop),
                4 => room.say(COUGH),
                5 => room.wait_muted(random.u64(..3_000)),
                6..9 => room.wait(random.u64(..2_000)),
                _ => {
                    let words: Vec<_> =
                        (0..random.u8(1..12)).map(|n| format!("{step}.{n}")).collect();
                    said.extend(words.clone());
                    room.say(&words.join(" "))
                }
            };
        }
        room.wait(20_000);
        assert_eq!(room.finals().join(" "), said.join(" "), "seed {seed}");
        assert!(room.is_at_rest(), "seed {seed}");
        let turns = room.outcomes().into_iter().filter(|outcome| *outcome != Empty).count();
        assert_eq!(turns, room.history.len(), "seed {seed}");
        let heard = room.history.iter().map(|turn| turn.1.as_deref().unwrap());
        assert!(heard.into_iter().all(|heard| REPLY.concat().starts_with(heard)), "seed {seed}");
    }
}
