use futures_util::TryStreamExt;
use lantern_protocol::Scopes;
use serde_json::json;
use tokio::time::sleep;

use super::rig::*;
use crate::store::Ending;
use crate::{Cue, Dialogue};

const QUESTION: &str = "I would like to add “Milk” to the note “list”. Shall I go ahead?";

fn start() -> (Rig, Dialogue) {
    let rig = Rig::new("");
    rig.model.then([
        text("One moment."),
        call("append_note", json!({ "path": "list", "content": "Milk" })),
    ]);
    let dialogue = rig.dialogue("t");
    (rig, dialogue)
}

/// The person hears at most `bytes` of the reply.
pub async fn speak(dialogue: &mut Dialogue, said: &str, bytes: usize) -> String {
    let reply = dialogue.answer(said);
    dialogue.commit(said).unwrap();
    let reply: String = reply.try_collect().await.unwrap();
    let ending = if bytes < reply.len() { Ending::Interrupted } else { Ending::Completed };
    dialogue.record(reply.get(..bytes).unwrap_or(&reply), ending).unwrap();
    reply
}

#[tokio::test(start_paused = true)]
async fn a_spoken_yes_or_no_answers_the_question_within_one_turn() {
    for (answer, note) in [("Yes, please.", "Milk\n"), ("No.", "")] {
        let (rig, mut dialogue) = start();
        assert_eq!(speak(&mut dialogue, "Add milk", 999).await, format!("One moment. {QUESTION}"));
        assert!(matches!(dialogue.cue(true).await, Cue::Show(_)));
        assert_eq!(speak(&mut dialogue, answer, 999).await, USUAL);
        let [turn] = &rig.turns("t")[..] else { panic!() };
        assert_eq!(
            (turn.reply.as_str(), turn.outcome),
            ("One moment. Very well.", Some(Ending::Completed))
        );
        assert_eq!(rig.read("kb/list.md"), note);
    }
}

#[tokio::test(start_paused = true)]
async fn a_yes_before_the_question_was_heard_or_half_a_sentence_approves_nothing() {
    let (rig, mut dialogue) = start();
    speak(&mut dialogue, "Add milk", 25).await;
    assert_eq!(speak(&mut dialogue, "Yes.", 999).await, QUESTION);
    let early = dialogue.answer("Yes.");
    sleep(10 * TICK).await;
    drop(early);
    dialogue.abandon_draft();
    assert_eq!(speak(&mut dialogue, "Yes, but make it oat milk.", 999).await, USUAL);
    assert!(!rig.path("kb/list.md").exists() && rig.assistant.approvals.list().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_answer_from_elsewhere_or_none_lets_the_reply_go_on() {
    for approve in [true, false] {
        let (rig, mut dialogue) = start();
        speak(&mut dialogue, "Add milk", 999).await;
        let Cue::Show(approval) = dialogue.cue(true).await else { panic!() };
        if approve {
            rig.assistant.approvals.answer(&approval.id, true);
        }
        assert!(matches!(dialogue.cue(true).await, Cue::GoOn));
        assert_eq!(dialogue.go_on().unwrap().try_collect::<String>().await.unwrap(), USUAL);
        assert_eq!(rig.path("kb/list.md").exists(), approve);
    }
}

#[tokio::test(start_paused = true)]
async fn an_early_draft_runs_no_tool_asks_nothing_and_stores_nothing() {
    let rig = Rig::new("");
    rig.model.then([
        call("remember", json!({ "fact": "Half a thought." })),
        call("forget", json!({ "text": "warm" })),
    ]);
    let mut dialogue = rig.dialogue("t");
    let _reply = dialogue.answer("Remember half a");
    sleep(1_000 * TICK).await;
    assert!(rig.model.prompts().len() == 1 && rig.assistant.approvals.list().is_empty());
    dialogue.abandon_draft();
    rig.assistant.finish().await;
    assert!(rig.files_holding("half a").is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_reopened_turn_is_one_message_unless_its_first_half_has_acted() {
    for (first, stored) in [
        ("Tell me about", &["Tell me about the sea."][..]),
        ("Set a timer for 5 minutes", &["Set a timer for 5 minutes", "the sea."]),
    ] {
        let rig = Rig::new("");
        let mut dialogue = rig.dialogue("t");
        speak(&mut dialogue, first, 3).await;
        let reply = dialogue.answer_rest("the sea.");
        assert_eq!(rig.turns("t")[0].said, first, "nothing changes before the commit");
        dialogue.commit("the sea.").unwrap();
        reply.try_collect::<String>().await.unwrap();
        let mut turns = rig.turns("t");
        turns.sort_by_key(|turn| turn.id);
        assert!(turns.iter().map(|turn| turn.said.as_str()).eq(stored.iter().copied()));
        assert_eq!(format!("{:?}", rig.model.prompts().last()).matches(first).count(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_spoken_interview_with_no_orb_offers_the_wake_word() {
    for (has_orb, answer, is_on) in
        [(false, "Yes.", true), (false, "Maybe.", false), (true, "Yes.", false)]
    {
        let rig = Rig::new("");
        rig.assistant.set_has_light(has_orb);
        let (mut dialogue, mut last) = (rig.dialogue("t"), String::new());
        for said in ["Interview me.", "Sam.", "A garden.", "Briefly.", "Stay quiet.", "My bills."] {
            last = speak(&mut dialogue, said, 999).await;
        }
        assert_eq!(last.contains("wake when you say “Lantern”"), !has_orb);
        speak(&mut dialogue, answer, 999).await;
        assert_eq!(rig.assistant.controls.wake_word().borrow().on, is_on);
    }
}

#[tokio::test(start_paused = true)]
async fn names_come_from_the_settings_and_what_is_known_of_the_user() {
    let rig = Rig::new("[hearing]\nnames = ['Sonos']");
    let about = "<!-- An Example -->\n- The user's name is Zoë.\nI live in New York with Sonos. They are well.";
    std::fs::write(rig.assistant.paths.persona().join("USER.md"), about).unwrap();
    assert_eq!(rig.assistant.names(&Scopes::owner()), ["Sonos", "Zoë", "New York"]);
    assert_eq!(rig.assistant.names(&Scopes::guest()), ["Sonos"]);
}

#[tokio::test(start_paused = true)]
async fn a_command_is_never_the_rest_of_a_sentence() {
    let rig = Rig::new("");
    let mut dialogue = rig.dialogue("t");
    speak(&mut dialogue, "Tell me about the sea.", 3).await;
    let reply = dialogue.answer_rest("Stop listening.");
    dialogue.commit("Stop listening.").unwrap();
    assert!(reply.try_collect::<String>().await.unwrap().contains("stopped listening"));
}
