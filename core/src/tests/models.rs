use futures_util::StreamExt;
use lantern_protocol::{Code, Tier};
use serde_json::json;

use super::rig::*;
use crate::model::{Message, ToolChoice};
use crate::{Event, Request};

#[tokio::test(start_paused = true)]
async fn the_caller_then_the_pin_then_the_router_picks_the_model() {
    let models = ["fast", "usual", "hard"].map(Scripted::named);
    let rig = Rig::new("").restart("", &models.each_ref());
    for (options, tier, said, expected) in [
        (json!({}), None, "Good morning!", 0),
        (json!({}), None, "Who wrote Emma?", 1),
        (json!({}), None, "Think carefully about my mortgage.", 2),
        (json!({ "tier": "hard" }), None, "Hello", 2),
        (json!({ "tier": "hard", "model": "usual" }), None, "Hello", 1),
        (json!({ "model": "usual" }), Some(Tier::Fast), "Who wrote Emma?", 0),
    ] {
        let before = models[expected].prompts().len();
        rig.set("t", options);
        rig.turn(Request { tier, ..request("t", said) }, |_| None).await;
        assert_eq!(models[expected].prompts().len(), before + 1, "{said}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_is_down_falls_through_unless_it_has_begun_or_the_key_is_wrong() {
    let [first, second] = ["cloud 1", "cloud 2"].map(Scripted::named);
    let rig = Rig::new("").restart("", &[&first, &first, &first, &second]);
    first
        .then([fail(Code::ModelAuth)])
        .then([text("Half"), fail(Code::ModelFailed)])
        .then([fail(Code::ModelUnreachable)]);
    for _ in 0..2 {
        assert!(rig.say("t", "Hello").await.problem.is_some() && second.prompts().is_empty());
    }
    for _ in 0..2 {
        assert_eq!(rig.say("t", "Hello").await.reply, USUAL);
    }
    assert_eq!((first.prompts().len(), second.prompts().len()), (3, 2));
    tokio::time::sleep(std::time::Duration::from_secs(61)).await;
    rig.say("t", "Hello").await;
    assert_eq!(first.prompts().len(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_local_conversation_never_moves_to_the_cloud_on_its_own() {
    let [local, cloud] = ["local", "cloud"].map(Scripted::named);
    let rig = Rig::new("").restart("", &[&cloud, &local, &cloud, &cloud]);
    local.then([fail(Code::ModelUnreachable)]);
    assert!(rig.say("t", "Hello").await.problem.is_some());
    for _ in 0..10 {
        rig.say("t", &"Think hard. ".repeat(200)).await;
    }
    let rig = rig.restart("", &[&cloud; 3]);
    assert_eq!(rig.say("t", "Still there?").await.problem.unwrap().code, Code::Conflict);
    assert!(cloud.prompts().is_empty());
    rig.set("t", json!({ "tier": "default" }));
    assert_eq!(rig.say("t", "Still there?").await.reply, USUAL);
}

#[tokio::test(start_paused = true)]
async fn notes_go_to_a_remote_model_only_after_a_yes_for_that_one() {
    for answer in [Some(true), Some(false), None] {
        let [first, second] = ["cloud 1", "cloud 2"].map(Scripted::named);
        let rig = Rig::new("").restart("", &[&first, &first, &first, &second]);
        rig.write("kb/safe.md", "The safe opens with 4711.");
        assert!(rig.say("a", "Hello").await.asked.is_empty());
        first.then([call("read_note", json!({ "path": "safe" }))]).then([fail(Code::ModelStalled)]);
        let outcome = rig.turn(request("b", "What opens the safe?"), |_| answer).await;
        assert!(outcome.asked.len() == 1 && outcome.asked[0].question.contains("cloud 1"));
        assert_eq!(
            (first.has_read("4711"), second.has_read("4711")),
            (answer == Some(true), false)
        );
        assert_eq!(outcome.reply, USUAL);
        let again = rig.restart("", &[&first; 3]).say("c", "What opens the safe?").await;
        assert_eq!(again.asked.is_empty(), answer.is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_who_cannot_be_asked_gets_an_answer_without_the_notes() {
    let rig = Rig::on(&Scripted::named("cloud"), "");
    rig.write("kb/safe.md", "The safe opens with 4711.");
    let outcome = rig
        .turn(Request { attended: false, ..request("t", "What opens the safe?") }, |_| None)
        .await;
    assert!(outcome.reply == USUAL && !rig.model.has_read("4711"));
    assert_eq!(rig.assistant.approvals.list()[0].tool, "share_notes");
}

#[tokio::test(start_paused = true)]
async fn a_small_model_gets_little_recall_and_a_tool_only_on_cue() {
    let rig = Rig::on(&Scripted::named("small"), "");
    rig.write(
        "kb/long.md",
        (0..50)
            .map(|n| format!("- Parcel number {n} went to the depot on the far side of town.\n"))
            .collect::<String>(),
    );
    for (said, reply, choice) in [
        ("Where did the parcel go?", USUAL, ToolChoice::None),
        ("Do you remember my name?", USUAL, ToolChoice::None),
        ("What is 1966 in history?", USUAL, ToolChoice::None),
        ("I need 12 squared.", USUAL, ToolChoice::Only("calculate")),
        (
            "Could you remember that I like Earl Grey?",
            "I will remember that.",
            ToolChoice::Only("calculate"),
        ),
        ("Forget about Earl Grey.", "I have forgotten it.", ToolChoice::Only("calculate")),
    ] {
        assert_eq!(
            (rig.say_and_agree(said, said).await.reply.as_str(), rig.model.last().choice),
            (reply, choice)
        );
    }
    for (said, reply) in [
        ("What is 37 times 91?", "37 times 91 is 3367."),
        ("Work out 15% of $80.", "15% of 80 is 12."),
        ("Tell me 12 times 7.", "12 times 7 is 84."),
        ("What's 1.5 plus 2.25?", "1.5 plus 2.25 is 3.75."),
        ("Convert 70 Fahrenheit to Celsius.", "70 Fahrenheit to Celsius is about 21.11 °C."),
        ("How many metres are in 2 km?", "2 km to metres is 2000 metres."),
    ] {
        assert_eq!(rig.say(said, said).await.reply, reply);
    }
    rig.say("t", "Parcel depot?").await;
    let Some(Message::User { aside, .. }) = rig.model.last().messages.pop() else { panic!() };
    assert!(aside.contains("depot") && aside.len() < 400, "{aside}");
}

#[tokio::test(start_paused = true)]
async fn a_small_model_recalls_from_its_own_thread_too() {
    let rig = Rig::on(&Scripted::named("small"), "");
    for said in ["My oboe is blue.", "Hello", "My oboe?"] {
        rig.say("t", said).await;
    }
    assert!(rig.model.has_read("Notes: My oboe is blue."));
}

#[tokio::test(start_paused = true)]
async fn a_local_model_cannot_pass_notes_on_to_the_cloud_by_way_of_history() {
    let [local, cloud] = ["local", "cloud"].map(Scripted::named);
    let rig = Rig::new("").restart("", &[&local, &cloud, &cloud, &local]);
    rig.write("kb/safe.md", "The safe opens with 4711.");
    cloud.then([fail(Code::ModelUnreachable)]);
    local.then([call("read_note", json!({ "path": "safe" }))]);
    rig.turn(request("t", "What opens the safe?"), |_| Some(false)).await;
    assert!(local.prompts().len() == 2 && !local.has_read("4711"));

    rig.turn(Request { tier: Some(Tier::Fast), ..request("t", "What opens the safe?") }, |_| None)
        .await;
    rig.say("t", "And then?").await;
    assert!(local.has_read("4711") && cloud.prompts().len() == 1);
}

#[tokio::test(start_paused = true)]
async fn a_conversation_that_a_local_fallback_has_answered_stays_local() {
    let [local, cloud] = ["local", "cloud"].map(Scripted::named);
    let rig = Rig::new("").restart("", &[&cloud, &cloud, &cloud, &local]);
    cloud.then([fail(Code::ModelUnreachable)]);
    assert_eq!(rig.say("t", "Who wrote Emma?").await.reply, USUAL);
    tokio::time::sleep(std::time::Duration::from_secs(61)).await;
    rig.say("t", "And Middlemarch?").await;
    assert_eq!((cloud.prompts().len(), local.prompts().len()), (1, 2));
    rig.say("new", "Hello").await;
    assert_eq!(cloud.prompts().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_question_about_sharing_that_was_interrupted_is_asked_again() {
    let rig = Rig::on(&Scripted::named("cloud"), "");
    rig.write("kb/safe.md", "The safe opens with 4711.");
    rig.assistant.memory.settle().await.unwrap();
    let mut events =
        Box::pin(rig.assistant.converse(request("t", "What opens the safe?")).unwrap());
    assert!(matches!(events.next().await, Some(Ok(Event::Approval(_)))));
    drop(events);
    assert_eq!(rig.say_and_agree("u", "What opens the safe?").await.asked.len(), 1);
    assert!(rig.model.has_read("4711"));
}
