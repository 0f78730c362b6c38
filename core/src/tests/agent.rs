use std::time::Duration;

use lantern_protocol::CallStatus::{Done, Failed};
use serde_json::json;
use tokio::time::{Instant, timeout};

use super::rig::*;
use crate::locked;
use crate::model::{Message, ToolChoice};

#[tokio::test(start_paused = true)]
async fn tools_run_together_and_their_results_go_back() {
    let rig = Rig::new("");
    let fetch = |host| call("fetch_page", json!({ "url": host }));
    rig.model.then([
        text("Looking."),
        fetch("a.example"),
        fetch("b.example"),
        call("calculate", json!({ "expression": "6 * 7" })),
    ]);
    let began = Instant::now();
    let outcome = rig.say("t", "Compare a.example and b.example.").await;
    assert_eq!(outcome.reply, format!("Looking. {USUAL}"));
    assert!(began.elapsed() < 15 * TICK, "the two pages of five ticks overlap");
    let Some(Message::Results { results, .. }) = rig.model.last().messages.pop() else { panic!() };
    assert_eq!(
        results.iter().map(|result| result.text.trim()).collect::<Vec<_>>(),
        ["A page.", "A page.", "42"]
    );
    assert_eq!(rig.turns("t")[0].calls.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn at_the_budget_one_last_call_must_answer_in_writing() {
    let rig = Rig::new("[tools]\nrounds = 2");
    let sum = || call("calculate", json!({ "expression": "1 + 1" }));
    rig.model.then([sum()]).then([sum()]).then([text("Two."), sum()]);
    let outcome = rig.say("t", "Go on for ever.").await;
    assert_eq!((outcome.reply.as_str(), outcome.calls.len()), ("Two.", 2));
    let choices: Vec<_> = rig.model.prompts().iter().map(|prompt| prompt.choice).collect();
    assert_eq!(choices, [ToolChoice::Any, ToolChoice::Any, ToolChoice::None]);
}

#[tokio::test(start_paused = true)]
async fn a_bad_call_or_a_tool_that_hangs_goes_back_as_an_error() {
    let rig = Rig::new("");
    rig.model.then([
        call("no such.tool", json!({})),
        call("calculate", json!("{\"expression\":")),
        call("calculate", json!({ "sum": 1 })),
        call("fetch_page", json!({ "url": "slow.example" })),
    ]);
    let outcome = rig.say("t", "Read slow.example").await;
    for (call, cause) in outcome.calls.iter().zip([
        "no such tool",
        "not one JSON object",
        "unknown field `sum`",
        "timed out",
    ]) {
        assert!(call.status == Failed && call.result.contains(cause), "{call:?}");
    }
    assert_eq!((outcome.calls.len(), outcome.reply.as_str()), (4, USUAL));
    assert_eq!(rig.say("t", "Again").await.reply, USUAL);
}

#[tokio::test(start_paused = true)]
async fn cancelled_at_any_step_history_is_valid_and_holds_every_tool_that_ran() {
    for seed in 0..4 {
        let mut was_cancelled = true;
        for step in 0.. {
            if !was_cancelled {
                assert!(step > 10);
                break;
            }
            let (rig, mut random) = (Rig::new(""), fastrand::Rng::with_seed(seed));
            let mut steps = vec![
                call("fetch_page", json!({ "url": "a.example" })),
                call("append_note", json!({ "path": "log", "content": "Ran." })),
                call("calculate", json!({ "expression": "1 +" })),
                call("remember", json!({ "fact": "It ran." })),
                call("unknown", json!([])),
            ];
            random.shuffle(&mut steps);
            let second = steps.split_off(random.usize(1..5));
            rig.model
                .then([text("Well. ")].into_iter().chain(steps))
                .then(second)
                .then([text("All "), text("done.")]);
            let moment = TICK / 2 * step + Duration::from_millis(1);
            was_cancelled =
                timeout(moment, rig.say_and_agree("t", "Read a.example")).await.is_err();
            tokio::task::yield_now().await;
            assert!(rig.assistant.approvals.list().is_empty());

            // The next turn may begin while a tool is still running.
            rig.model.drop_the_rest();
            let next = rig.say("t", "And now?").await;
            assert_eq!(
                (next.problem, next.reply.as_str()),
                (None, USUAL),
                "seed {seed}, step {step}"
            );
            let first = &rig.turns("t")[0];
            let times_done = |name| {
                first
                    .calls
                    .iter()
                    .filter(|call| call.report.name == name && call.report.status == Done)
                    .count()
            };
            let ran = [
                locked(&rig.pages.fetched).len(),
                rig.read("kb/log.md").lines().count(),
                rig.read("memory/learnings.md").matches("It ran").count(),
            ];
            assert_eq!(
                ["fetch_page", "append_note", "remember"].map(times_done),
                ran,
                "seed {seed}, step {step}"
            );
            assert!(first.outcome.is_some() && "Well. All done.".starts_with(&first.reply));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_prefix_is_stable_until_the_persona_is_edited() {
    let rig = Rig::new("");
    rig.write("kb/tea.md", "The oolong is in the blue tin.");
    rig.say("t", "Hello there").await;
    rig.clock.set("2027-03-06T18:00[UTC]".parse().unwrap());
    rig.say("t", "Where is the oolong?").await;
    rig.write("persona/USER.md", "\u{feff}<!-- private -->\r\nCall me Sam.\r\n");
    rig.say("t", "Who am I?").await;
    let [first, second, third] = &rig.model.prompts()[..] else { panic!() };
    assert_eq!(json!([first.system, first.tools]), json!([second.system, second.tools]));
    let Some(Message::User { aside, .. }) = second.messages.last() else { panic!() };
    assert!(
        aside.contains("Saturday 6 March 2027, 18:00") && aside.contains("blue tin"),
        "{aside}"
    );
    assert!(third.system.contains("<USER.md>\nCall me Sam.\n</USER.md>"));
    assert_eq!(third.messages[2], Message::user("Where is the oolong?"));
}

async fn talk_at_length(rig: &Rig, turns: std::ops::Range<usize>) {
    for number in turns {
        rig.say("t", &format!("Item{number} {}", "filler ".repeat(300))).await;
    }
}

#[tokio::test(start_paused = true)]
async fn old_turns_are_folded_and_kept_and_a_failed_summary_changes_nothing() {
    let (fast, usual) = (Scripted::named("fast"), Scripted::named("usual"));
    let rig = Rig::new("").restart("[memory]\nrecall = false", &[&fast, &usual, &usual]);
    let summary = || rig.assistant.store.thread(&thread("t")).unwrap().unwrap().summary;
    fast.then([text("Half a"), fail(lantern_protocol::Code::ModelFailed)])
        .then([text("They listed items.")]);
    talk_at_length(&rig, 0..8).await;
    assert_eq!((fast.prompts().len(), summary().as_str()), (1, ""));
    talk_at_length(&rig, 8..10).await;
    assert_eq!((summary().as_str(), rig.turns("t").len()), ("They listed items.", 10));
    let shown = format!("{:?}", usual.last().messages);
    assert!(
        shown.contains("They listed items.") && shown.contains("Item8") && !shown.contains("Item0")
    );
    assert!(rig.read("memory/context.md").contains("They listed items."));
}

#[tokio::test(start_paused = true)]
async fn background_work_keeps_to_its_daily_budget_and_off_a_small_model() {
    let (fast, usual) = (Scripted::named("fast"), Scripted::named("usual"));
    let rig = Rig::new("").restart("[memory]\nbackground_tokens = 5000", &[&fast, &usual, &usual]);
    talk_at_length(&rig, 0..18).await;
    assert_eq!(fast.prompts().len(), 1);
    rig.clock.set("2027-03-06T00:01[UTC]".parse().unwrap());
    rig.assistant.store.erase_thread(&thread("t")).unwrap();
    talk_at_length(&rig, 0..8).await;
    assert_eq!(fast.prompts().len(), 2);
    let spending = rig.assistant.store.spending_since(jiff::civil::Date::ZERO).unwrap();
    assert_eq!(spending.iter().map(|row| row.calls).sum::<i64>(), 28);

    let rig = Rig::on(&Scripted::named("small"), "");
    talk_at_length(&rig, 0..10).await;
    assert_eq!(rig.model.prompts().len(), 10);
}

#[tokio::test(start_paused = true)]
async fn a_key_that_is_pasted_or_noted_reaches_no_model_and_no_database() {
    let rig = Rig::new("");
    rig.write("kb/keys.md", format!("The OpenAI key is {KEY}"));
    rig.model.then([call("read_note", json!({ "path": "keys" }))]);
    rig.say("t", &format!("Is {KEY} the OpenAI key?")).await;
    rig.search("key").await;
    assert!(rig.model.has_read("The OpenAI key is [a key]") && !rig.model.has_read(KEY));
    assert_eq!(rig.files_holding(KEY), [rig.path("kb/keys.md")]);
}

#[tokio::test(start_paused = true)]
async fn a_change_that_the_model_leaves_unremarked_is_not_a_failure() {
    let rig = Rig::new("");
    rig.model.then([call("remember", json!({ "fact": "Tea." }))]).then([]);
    assert_eq!(rig.say("t", "Keep that").await.reply, "Done.");
}
