//! What comes due is said once, in the right place, at a quiet moment.

use std::time::Duration;

use futures_util::TryStreamExt;
use serde_json::json;
use tokio::time::timeout;

use super::rig::*;
use super::voice::speak;
use crate::store::Ending;
use crate::{Cue, Dialogue, locked};

fn socket(rig: &Rig, name: &str) -> Dialogue {
    rig.dialogue(name)
}

/// What is said unasked within this many seconds, if anything is.
pub async fn listen(dialogue: &mut Dialogue, seconds: u64) -> Option<String> {
    let text = loop {
        if let Cue::Due { text, .. } =
            timeout(Duration::from_secs(seconds), dialogue.cue(true)).await.ok()?
        {
            break text;
        }
    };
    let text: String = text.try_collect().await.unwrap();
    dialogue.record(&text, Ending::Completed).unwrap();
    Some(text)
}

#[tokio::test(start_paused = true)]
async fn a_timer_rings_where_it_was_set_for_a_minute_and_the_rest_go_to_the_socket_used_last() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    let (mut kitchen, mut study, mut hall) =
        (socket(&rig, "kitchen"), socket(&rig, "study"), socket(&rig, "hall"));
    speak(&mut kitchen, "Set a pasta timer for 30 seconds.", 999).await;
    speak(&mut study, "Remind me in 5 minutes to stand up.", 999).await;
    speak(&mut study, "Yes.", 999).await;
    assert_eq!(listen(&mut study, 35).await, None);
    let mut rings = 0;
    while let Some(words) = listen(&mut kitchen, 10).await {
        assert_eq!(words, "Your pasta timer is done.");
        rings += 1;
    }
    assert_eq!((rings, rig.turns("kitchen").len()), (15, 2));
    assert_eq!(listen(&mut hall, 200).await, None);
    assert_eq!(listen(&mut study, 10).await.unwrap(), "Reminder: stand up.");
    let [unanswered] = &rig.assistant.inbox().unwrap()[..] else { panic!() };
    assert!(
        unanswered.text.starts_with("You missed your pasta timer")
            && locked(&rig.screen.0).is_empty()
    );
}

#[tokio::test(start_paused = true)]
async fn stopping_a_ringing_timer_spares_the_others_and_snoozing_brings_it_back() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    let mut kitchen = socket(&rig, "t");
    speak(&mut kitchen, "Set a roast timer for an hour.", 999).await;
    speak(&mut kitchen, "Ten second timer.", 999).await;
    assert!(listen(&mut kitchen, 11).await.is_some());
    assert_eq!(
        speak(&mut kitchen, "Snooze for a minute.", 999).await,
        "I will tell you again in 1 minute."
    );
    assert_eq!(listen(&mut kitchen, 55).await, None);
    assert!(listen(&mut kitchen, 10).await.is_some());
    assert_eq!(rig.say("elsewhere", "Stop the timer.").await.reply, "Stopped.");
    assert_eq!(listen(&mut kitchen, 60).await, None);
    assert_eq!(rig.assistant.routines(None).unwrap()[0].name, "roast");
}

#[tokio::test(start_paused = true)]
async fn it_waits_for_quiet_and_is_said_again_if_the_socket_goes_first() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    rig.add(json!({ "sentence": "Remind me in 5 seconds to go" }));
    let mut first = socket(&rig, "t");
    assert!(timeout(Duration::from_secs(30), first.cue(false)).await.is_err());
    assert!(matches!(first.cue(true).await, Cue::Due { rings: false, .. }));
    first.hang_up();
    first.record("Remin", Ending::Interrupted).unwrap();
    drop(first);
    let mut second = socket(&rig, "u");
    assert_eq!(listen(&mut second, 5).await.unwrap(), "Reminder: go.");
    assert_eq!(listen(&mut second, 60).await, None);
}

#[tokio::test(start_paused = true)]
async fn a_yes_counts_only_for_a_proposal_that_was_heard_even_past_a_reminder() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    let mut dialogue = socket(&rig, "t");
    rig.add(json!({ "sentence": "Remind me in 5 seconds to go" }));
    let proposal = speak(&mut dialogue, "Remind me tomorrow to call Ana.", 12).await;
    assert_eq!(speak(&mut dialogue, "Yes.", proposal.len() - 10).await, proposal);
    assert_eq!(listen(&mut dialogue, 10).await.unwrap(), "Reminder: go.");
    assert_eq!(speak(&mut dialogue, "Yes.", 999).await, "Kept.");
}

#[tokio::test(start_paused = true)]
async fn on_return_a_reminder_is_told_once_and_todays_routines_are_offered() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    rig.add(json!({ "when": "at 10 am", "name": "news", "steps": [{ "say": "It ran." }] }));
    rig.add(json!({ "when": "at 11 am", "name": "joke", "task": "tell me a joke" }));
    rig.add(json!({ "sentence": "Remind me at 11 to call Ana" }));
    rig.suspend(30).await;
    assert_eq!(*locked(&rig.screen.0), ["It ran."]);
    rig.suspend(180).await;
    let mut dialogue = socket(&rig, "t");
    assert_eq!(
        listen(&mut dialogue, 5).await.unwrap(),
        "You missed your reminder “call Ana”, today at 11 AM. You missed your routine “news”, today at 10 AM; \
         and your routine “joke”, today at 11 AM. Shall I play it?"
    );
    assert!(listen(&mut dialogue, 30).await.is_none() && rig.model.prompts().is_empty());
    assert_eq!(
        speak(&mut dialogue, "Yes.", 999).await,
        "Very well. From your routine “news”, today at 10 AM: It ran."
    );
    assert_eq!(speak(&mut dialogue, "What did I miss?", 999).await, "You have missed nothing.");
}

#[tokio::test(start_paused = true)]
async fn what_a_bulletin_did_not_get_to_is_still_said_and_a_failed_voice_loses_nothing() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    let mut dialogue = socket(&rig, "t");
    ["go", "sit", "eat"].iter().for_each(|task| {
        drop(rig.add(json!({ "kind": "reminder", "task": task, "when": "at 9:31 am" })))
    });
    rig.suspend(1).await;
    for (heard, ending) in [(11, Ending::Interrupted), (0, Ending::Failed)] {
        let Cue::Due { text, .. } = dialogue.cue(true).await else { panic!() };
        let text: String = text.try_collect().await.unwrap();
        dialogue.record(text.get(..heard).unwrap(), ending).unwrap();
    }
    assert_eq!((rig.assistant.inbox().unwrap().len(), locked(&rig.screen.0).len()), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn snoozing_a_series_twice_brings_it_back_once() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    rig.add(json!({ "sentence": "Wake me every day at 9:31" }));
    rig.suspend(1).await;
    rig.say("t", "Snooze.").await;
    rig.say("t", "Snooze for five minutes.").await;
    assert_eq!(rig.assistant.routines(None).unwrap().len(), 2);
}
