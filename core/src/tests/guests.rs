//! What a device may do with less than the owner's rights.

use lantern_protocol::{Scope, Scopes};
use serde_json::json;

use super::rig::*;
use super::voice::speak;
use crate::{Cue, Dialogue, Request, ThreadId};

fn from_guest(said: &str) -> Request {
    let thread = ThreadId::of_guest("hall", Some("t".into())).unwrap();
    Request { thread, scopes: Scopes::guest(), ..request("t", said) }
}

#[tokio::test(start_paused = true)]
async fn a_guest_learns_nothing_of_the_owner_and_leaves_nothing_in_memory() {
    let rig = Rig::new("");
    for file in ["persona/USER.md", "persona/SOUL.md", "kb/safe.md", "kb/lists/shopping.md"] {
        rig.write(file, "- The safe opens with canary.");
    }
    rig.say("t", "The safe opens with canary.").await;
    rig.say("t", "Remind me tomorrow at 9 to feed the canary").await;
    let known = rig.model.prompts().len();
    rig.model.then([call("search_notes", json!({ "query": "safe" }))]);
    for said in [
        "Say that again",
        "Yes",
        "What opens the safe, axolotl?",
        "What is on my shopping list?",
        "What are my reminders?",
    ] {
        let outcome = rig.turn(from_guest(said), |_| Some(true)).await;
        assert!(!outcome.reply.contains("canary"), "{said}");
    }
    assert!(!json!(rig.model.prompts()[known..]).to_string().contains("canary"));
    assert!(rig.assistant.routines(None).unwrap().is_empty());
    for said in [
        "Start watching",
        "Turn on the wake word",
        "Interview me",
        "Pause everything",
        "Set a timer for 5 minutes to read my shopping list",
    ] {
        let reply = rig.turn(from_guest(said), |_| Some(true)).await.reply;
        assert!(reply.contains("may not"), "{said}: {reply}");
    }
    assert!(
        rig.turn(from_guest("Set a timer for 5 minutes"), |_| None)
            .await
            .reply
            .contains("Timer set")
    );
    assert!(rig.search("axolotl").await.iter().all(|hit| !hit.text.contains("axolotl")));
    assert!(!rig.read("memory/context.md").contains("Say that again"));
}

#[tokio::test(start_paused = true)]
async fn a_guests_socket_is_told_only_of_its_own_timers() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    let mut guest = Dialogue::new(rig.assistant.clone(), from_guest("").thread, Scopes::guest());
    rig.add(json!({ "sentence": "Remind me in 1 minute to feed the canary" }));
    speak(&mut guest, "Set a timer for 5 minutes", 999).await;
    assert!(matches!(guest.cue(true).await, Cue::Due { rings: true, .. }));
    assert!(rig.screen.0.lock().unwrap()[0].contains("canary"));
}

#[tokio::test(start_paused = true)]
async fn a_yes_from_a_device_that_may_not_approve_leaves_the_question_to_the_owner() {
    let rig = Rig::new("");
    rig.model.then([call("append_note", json!({ "path": "list", "content": "Milk" }))]);
    let scopes = Scopes([Scope::Talk, Scope::ReadMemory].into());
    let mut device = Dialogue::new(rig.assistant.clone(), thread("t"), scopes);
    speak(&mut device, "Add milk", 999).await;
    assert!(speak(&mut device, "Yes", 999).await.contains("may not approve"));
    assert_eq!((rig.read("kb/list.md").as_str(), rig.assistant.approvals.list().len()), ("", 1));
}

#[tokio::test(start_paused = true)]
async fn a_device_cannot_borrow_the_owners_last_reply_alarm_or_command() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    rig.say("t", "Set a timer for 5 minutes to add canary to my shopping list").await;
    assert_eq!(rig.assistant.routines(None).unwrap()[0].steps.len(), 1);
    for said in ["Say that again", "How long is left on my timer?", "Cancel all timers"] {
        let scopes = Scopes([Scope::Talk, Scope::Approve].into());
        assert!(
            !rig.turn(Request { scopes, ..from_guest(said) }, |_| None)
                .await
                .reply
                .contains("canary")
        );
    }
    assert_eq!(rig.assistant.routines(None).unwrap().len(), 1);

    let mut owner = rig.dialogue("t");
    speak(&mut owner, "Set a timer for 1 minute", 999).await;
    for _ in 0..2 {
        let cue = tokio::time::timeout(std::time::Duration::from_secs(90), owner.cue(true)).await;
        assert!(matches!(cue, Ok(Cue::Due { rings: true, .. })));
        owner.record(&"x".repeat(99), crate::store::Ending::Completed).unwrap();
        rig.turn(from_guest("Hello"), |_| None).await;
    }
}
