use super::*;

#[test]
fn other_speech_leaves_no_trace() {
    let mut room = Room::new(Mode::Wake);
    room.say("a private word").wait(400).say("stop").wait(5_000).say("more").wait_muted(5_000);
    assert!(room.events.is_empty() && room.requests.is_empty() && room.is_at_rest());
}

#[test]
fn only_what_follows_the_phrase_is_kept_however_it_is_paced() {
    for (hearing_time, pause) in
        [0, 200, 1_500].into_iter().flat_map(|time| [0, 100, 400, 3_000].map(|pause| (time, pause)))
    {
        let mut room = Room::new(Mode::Wake);
        room.hearing_time = Duration::from_millis(hearing_time);
        room.say("secret").wait(pause).say("lantern").wait(pause).say("what time").wait(9_000);
        assert_eq!(room.history, [answered("what time")], "{hearing_time} {pause}");
        assert!(!format!("{:?}", room.events).contains("secret"));
    }
}

#[test]
fn a_wake_with_no_request_closes() {
    let mut room = Room::new(Mode::Wake);
    room.say("lantern").wait(1_000);
    assert_eq!(room.events, [ServerEvent::State { state: State::Listening }]);
    room.wait(4_500).say("too late").wait(2_000);
    assert!(room.outcomes() == [Empty] && room.requests.is_empty());
}

#[test]
fn only_the_phrase_or_stop_cuts_in() {
    for (said, finals) in [("other talk", &[][..]), ("stop", &["stop"]), ("lantern why", &["why"])]
    {
        let mut room = Room::new(Mode::Wake);
        room.write("hello").wait(600).say(said);
        assert!(room.is_sounding());
        assert_eq!(room.wait(1_500).finals(), finals);
    }
}

#[test]
fn its_own_voice_does_not_wake_it() {
    let mut room = Room::new(Mode::Wake);
    room.reply = ["i am lantern ", "and so on."];
    room.write("hello").wait(600).say("i am lantern and").wait(5_000);
    assert_eq!(room.outcomes(), [Completed]);
    assert_eq!(room.say("lantern why").wait(1_000).finals(), ["why"]);
}

#[test]
fn the_answer_to_a_question_needs_no_phrase_for_a_few_seconds() {
    for (end, wait, finals) in
        [("tea?", 6_000, &["yes"][..]), ("tea?", 12_000, &[]), ("tea.", 6_000, &[])]
    {
        let mut room = Room::new(Mode::Wake);
        room.reply[1] = end;
        assert_eq!(room.write("hello").wait(wait).say("yes").wait(1_500).finals(), finals);
    }
}

#[test]
fn told_to_stop_listening_it_hears_only_what_the_client_starts() {
    for mode in [Mode::Open, Mode::Wake] {
        let mut room = Room::new(mode);
        room.give(Input::Listening(false));
        room.say("lantern hello").wait(2_000).send(Start).say("asked").wait(2_000);
        assert_eq!(room.finals(), ["asked"]);
    }
}

#[test]
fn an_answer_begun_before_the_question_ends_is_heard_whole() {
    let mut room = Room::new(Mode::Wake);
    room.reply[1] = "tea?";
    room.write("hello").wait(3_700).say("do not make it").wait(1_500);
    assert_eq!(room.finals(), ["do not make it"]);
}

#[test]
fn other_talk_cannot_keep_a_wake_going() {
    let mut room = Room::new(Mode::Wake);
    room.say("lantern first").wait(1_200).say("second").wait(1_200).say("third").wait(1_200);
    assert_eq!(room.finals(), ["first", "second"]);
}

#[test]
fn stop_ends_a_reply_that_is_slow_to_come() {
    let mut room = Room::new(Mode::Wake);
    room.thinking_time = Duration::from_secs(30);
    room.say("lantern first").wait(20_000).say("stop").wait(1_500);
    assert_eq!(room.outcomes(), [Interrupted, Completed]);
}

#[test]
fn talk_before_the_phrase_does_not_use_up_the_turn() {
    let mut room = Room::new(Mode::Wake);
    for _ in 0..59 {
        room.say("chatter on the radio again").wait(400);
    }
    room.say("lantern").wait(400).say("one two three four five six seven").wait(1_500);
    assert_eq!(room.finals(), ["one two three four five six seven"]);
}
