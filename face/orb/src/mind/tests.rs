use lantern_protocol::{Timings, WakeWord};

use super::*;

struct Bench(Mind, Instant);

impl Bench {
    fn new(follow_up: FollowUp, presence: Presence) -> Self {
        let mut bench = Self(Mind::new(follow_up, true, false), Instant::now());
        let rate = lantern_protocol::SampleRate::HEARING;
        bench.hear([
            ServerEvent::Ready { in_rate: rate, out_rate: rate, thread: "t".into() },
            ServerEvent::Presence { presence },
        ]);
        bench
    }

    fn give(&mut self, input: Input) -> Vec<Action> {
        self.0.handle(self.1, input)
    }

    fn hear(&mut self, events: impl IntoIterator<Item = ServerEvent>) {
        events.into_iter().for_each(|event| drop(self.give(Input::Server(event))));
    }

    fn wants_microphone(&self) -> bool {
        self.0.need() != Need::None
    }

    fn wait(&mut self, seconds: u64) {
        self.1 += Duration::from_secs(seconds);
        self.0.expire(self.1);
    }

    fn speak_until_it_answers(&mut self, reply: &str) {
        self.hear([
            state(State::Listening),
            ServerEvent::Transcript { text: "Hello".into(), is_final: true },
        ]);
        self.hear([
            state(State::Thinking),
            state(State::Speaking),
            ServerEvent::Reply { text: reply.into() },
        ]);
    }

    fn end(&mut self, outcome: Outcome) {
        self.hear([ServerEvent::Done { outcome, timings: Timings::default() }, state(State::Idle)]);
    }
}

fn state(state: State) -> ServerEvent {
    ServerEvent::State { state }
}

#[test]
fn the_microphone_is_open_from_the_click_to_the_end_of_the_reply() {
    let mut bench = Bench::new(FollowUp::Questions, Presence::Watching);
    assert_eq!(bench.give(Input::Click), [Action::Send(ClientEvent::Start)]);
    assert_eq!(bench.give(Input::Click), [Action::Send(ClientEvent::Stop)]);
    bench.speak_until_it_answers("Hi.");
    assert!(bench.wants_microphone() && bench.0.view().expression == Expression::Talking);
    bench.end(Outcome::Completed);
    assert!(!bench.wants_microphone() && bench.0.view().caption.reply == "Hi.");
    bench.wait(5);
    assert!(bench.0.view().caption.is_empty() && bench.0.deadline().is_none());
}

#[test]
fn a_click_during_a_reply_cuts_it_short_and_listens() {
    let mut bench = Bench::new(FollowUp::Questions, Presence::Watching);
    bench.hear([state(State::Speaking)]);
    let actions = [
        Action::ClearSound,
        Action::Send(ClientEvent::Interrupt),
        Action::Send(ClientEvent::Start),
    ];
    assert_eq!(bench.give(Input::Click), actions);
    bench.end(Outcome::Interrupted);
    assert!(bench.wants_microphone());
}

#[test]
fn it_listens_a_few_seconds_after_a_question_or_as_it_is_set_to() {
    for (follow_up, reply, listens) in [
        (FollowUp::Questions, "Why?", true),
        (FollowUp::Always, "Hi.", true),
        (FollowUp::Never, "Why?", false),
    ] {
        let mut bench = Bench::new(follow_up, Presence::Watching);
        bench.give(Input::Click);
        bench.speak_until_it_answers(reply);
        bench.end(Outcome::Completed);
        bench.hear([state(State::Listening)]);
        bench.end(Outcome::Empty);
        assert_eq!(bench.wants_microphone(), listens);
        bench.wait(6);
        assert!(!bench.wants_microphone());
    }
}

#[test]
fn chips_come_only_once_the_question_has_been_said() {
    for (outcome, count) in [(Outcome::Completed, 2), (Outcome::Interrupted, 0)] {
        let mut bench = Bench::new(FollowUp::Never, Presence::Watching);
        bench.hear([ServerEvent::Choices { choices: vec!["Keep it".into(), "No".into()] }]);
        bench.speak_until_it_answers("Shall I keep it?");
        assert!(bench.0.view().caption.chips.is_empty());
        bench.end(outcome);
        assert_eq!(bench.0.view().caption.chips.len(), count);
    }
}

#[test]
fn only_watching_is_lit_and_a_lost_gateway_is_dark_and_deaf() {
    for presence in [Presence::Watching, Presence::Resting, Presence::Paused] {
        let mut bench = Bench::new(FollowUp::Questions, presence);
        bench.give(Input::Click);
        assert_eq!(bench.0.view().is_lit, presence == Presence::Watching);
        assert_eq!(
            bench.0.view().caption.chips.len(),
            if presence == Presence::Resting { 2 } else { 0 }
        );
        bench.give(Input::Disconnected);
        assert!(bench.give(Input::Click).is_empty() && !bench.wants_microphone());
        assert_eq!(
            (bench.0.view().is_lit, bench.0.view().expression),
            (false, Expression::Trouble)
        );
    }
}

#[test]
fn a_chip_ends_a_recording_and_a_click_after_it_does_not_leave_the_microphone_open() {
    let mut bench = Bench::new(FollowUp::Questions, Presence::Watching);
    bench.give(Input::Click);
    bench.hear([state(State::Listening)]);
    assert_eq!(
        bench.give(Input::Chose(Choice::Say("No".into())))[0],
        Action::Send(ClientEvent::Stop)
    );
    bench.give(Input::Click);
    bench.end(Outcome::Empty);
    assert!(!bench.wants_microphone());
}

#[test]
fn a_question_that_was_paused_is_not_listened_after() {
    let mut bench = Bench::new(FollowUp::Questions, Presence::Watching);
    bench.speak_until_it_answers("What is your name?");
    bench.hear([ServerEvent::Presence { presence: Presence::Paused }]);
    bench.end(Outcome::Completed);
    assert!(!bench.wants_microphone());
}

#[test]
fn the_wake_word_keeps_the_microphone_open_only_while_it_is_on_and_there_is_a_gateway() {
    let wake_word = |on| ServerEvent::WakeWord(WakeWord { on, phrase: "Lantern".into() });
    let mut bench = Bench::new(FollowUp::Always, Presence::Resting);
    bench.hear([wake_word(true)]);
    assert_eq!((bench.0.need(), bench.0.mode()), (Need::Standing, Some(Mode::Wake)));
    assert_eq!(bench.0.view().expression, Expression::Calm);
    bench.give(Input::Click);
    assert_eq!(bench.0.mode(), Some(Mode::Open));
    bench.speak_until_it_answers("I have stopped listening.");
    bench.hear([wake_word(false)]);
    bench.end(Outcome::Completed);
    assert!(!bench.wants_microphone());
    bench.hear([wake_word(true)]);
    bench.give(Input::Disconnected);
    assert!(!bench.wants_microphone());
}

#[test]
fn a_satellite_does_not_offer_to_watch_and_says_when_it_is_revoked() {
    let (mut mind, now) = (Mind::new(FollowUp::Questions, true, true), Instant::now());
    mind.handle(now, Input::Server(ServerEvent::Presence { presence: Presence::Resting }));
    for input in [Input::Click, Input::RightClick] {
        mind.handle(now, input);
        assert!(mind.view().caption.chips.iter().all(|chip| chip.label != DATA.words.watch));
    }
    let revoked =
        ServerEvent::Error(lantern_protocol::Problem::new(Code::Unauthorized, "Revoked."));
    for input in [Input::RightClick, Input::Server(revoked), Input::Disconnected, Input::Click] {
        mind.handle(now, input);
    }
    assert_eq!(mind.view().caption.note, DATA.words.revoked);
}
