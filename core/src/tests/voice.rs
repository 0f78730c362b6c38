use futures_util::TryStreamExt;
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
    let dialogue = Dialogue::new(rig.assistant.clone(), thread("t"));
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
    let mut dialogue = Dialogue::new(rig.assistant.clone(), thread("t"));
    let _reply = dialogue.answer("Remember half a");
    sleep(1_000 * TICK).await;
    assert!(rig.model.prompts().len() == 1 && rig.assistant.approvals.list().is_empty());
    dialogue.abandon_draft();
    rig.assistant.finish().await;
    assert!(rig.files_holding("half a").is_empty());
}
