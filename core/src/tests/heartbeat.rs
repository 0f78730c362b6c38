use lantern_protocol::Code;

use super::rig::*;
use crate::routines::HeartbeatChange;

fn start(model: &str) -> Rig {
    let (rig, _scheduler) = Rig::on(&Scripted::named(model), "").keeping_time();
    rig.clock.set("2027-03-05T10:00[UTC]".parse().unwrap());
    assert!(!rig.assistant.heartbeat().unwrap().on);
    rig.assistant
        .change_heartbeat(HeartbeatChange {
            on: Some(true),
            every_minutes: Some(60),
            ..HeartbeatChange::default()
        })
        .unwrap();
    rig
}

/// How many times it calls the model in this many hours.
async fn calls_in(rig: &Rig, hours: usize) -> usize {
    let before = rig.model.prompts().len();
    for _ in 0..hours {
        rig.suspend(60).await;
    }
    rig.model.prompts().len() - before
}

#[tokio::test(start_paused = true)]
async fn it_calls_only_when_something_is_new_or_a_date_has_come_near() {
    let rig = start("local");
    assert_eq!(calls_in(&rig, 3).await, 0);
    rig.write("memory/context.md", "- Dentist on March 8 at 3 pm\n");
    rig.model.then([text("NOTHING")]).then([text("Nothing.")]).then([text("The dentist is at 3.")]);
    assert_eq!(
        (calls_in(&rig, 1).await, calls_in(&rig, 48).await, calls_in(&rig, 1).await),
        (1, 0, 1)
    );
    assert!(rig.assistant.inbox().unwrap().is_empty());
    assert_eq!((calls_in(&rig, 21).await, calls_in(&rig, 72).await), (1, 0));
    assert_eq!(*crate::locked(&rig.screen.0), ["The dentist is at 3."]);
}

#[tokio::test(start_paused = true)]
async fn it_needs_consent_stops_on_a_refused_key_and_can_be_fired_with_another_prompt() {
    let rig = start("cloud");
    rig.write("memory/context.md", "Moving house.\n");
    assert_eq!(calls_in(&rig, 1).await, 0);
    assert!(rig.assistant.heartbeat().unwrap().last_error.unwrap().contains("memory share"));
    rig.assistant.store.set_consent(crate::store::Matter::Notes, "cloud", true).unwrap();
    rig.model.then([fail(Code::ModelAuth)]);
    assert_eq!(calls_in(&rig, 5).await, 1);
    let changed = rig
        .assistant
        .change_heartbeat(HeartbeatChange {
            prompt: Some("Nag me.".into()),
            ..HeartbeatChange::default()
        })
        .unwrap();
    assert_eq!((changed.on, changed.last_error.as_deref()), (false, Some("It failed.")));
    assert_eq!(rig.assistant.fire_heartbeat().await.unwrap().output, USUAL);
    assert!(rig.model.last().system.starts_with("Nag me."));
}

#[tokio::test(start_paused = true)]
async fn old_lines_of_the_session_log_move_to_the_daily_logs() {
    let rig = start("local");
    let [head, old, rest] = [
        "# Plans\n- 2027-01-01 began\n\n## Session log\n",
        "- 2027-02-25 14:00 tiles\n  blue ones\n",
        "- 2027-02-26 grout\n",
    ];
    rig.write("memory/context.md", [head, old, rest].concat());
    rig.write("memory/daily/2027-02-25.md", "Mine.");
    calls_in(&rig, 2).await;
    assert_eq!(
        (rig.read("memory/context.md"), rig.read("memory/daily/2027-02-25.md")),
        ([head, rest].concat(), format!("Mine.\n{old}"))
    );
}
