//! Sentences that need no model. The rig's clock begins on Friday 5 March 2027, at 09:30.

use lantern_protocol::Code;
use serde_json::json;

use super::rig::*;

fn start() -> Rig {
    Rig::new("[tools]\ntrust = 'careful'").keeping_time().0
}

#[tokio::test(start_paused = true)]
async fn timers_just_start_and_can_be_changed() {
    let rig = start();
    rig.expect(&[
        ("How long is left?", "There is no timer running."),
        ("Set a pasta timer for nine minutes.", "Your pasta timer is set for 9 minutes."),
        ("Set a timer.", "For how long?"),
        ("An hour.", "Timer set for 1 hour."),
        ("Add 90 seconds to the timer.", "Which one: your pasta timer or 1 hour timer?"),
        ("The pasta one.", "Your pasta timer has 10 minutes and 30 seconds left."),
        (
            "Take 11 minutes off the pasta timer.",
            "Your pasta timer has only 10 minutes and 30 seconds left, so I have not changed it.",
        ),
        (
            "Pause the pasta timer.",
            "Your pasta timer is paused, with 10 minutes and 30 seconds left.",
        ),
        ("Call the one hour timer eggs.", "Your eggs timer has 1 hour left."),
        (
            "Cancel the rice timer.",
            "There is no such timer. You have your eggs timer and pasta timer.",
        ),
        ("Cancel the egg timer.", "I have cancelled your eggs timer."),
    ])
    .await;
    rig.suspend(60).await;
    rig.expect(&[("Resume the timer.", "Your pasta timer has 10 minutes and 30 seconds left.")])
        .await;
    assert!(rig.model.prompts().is_empty() && rig.assistant.inbox().unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_reminder_exists_only_after_a_yes_and_can_be_corrected_first() {
    let rig = start();
    let proposal = |time: &str| {
        format!("A reminder tomorrow, Saturday, at {time}: call Ana. Shall I keep it?")
    };
    rig.expect(&[
        ("Tomorrow at 3, remind me to call Ana.", &proposal("3 PM")),
        ("No.", "All right, I will not."),
        ("Yes.", USUAL),
        ("Remind me to call Ana.", "When?"),
        ("Tomorrow.", &proposal("9 AM")),
        ("No, at ten.", &proposal("10 AM")),
        ("Repeat that.", &proposal("10 AM")),
    ])
    .await;
    assert!(rig.assistant.routines(None).unwrap().is_empty());
    rig.expect(&[
        ("Keep it.", "Kept."),
        ("Remind me today at 8 a.m. to run.", "That time has passed. When should it be?"),
        ("Never mind.", "Okay."),
        ("What's coming up?", "Coming up: your reminder “call Ana”, tomorrow, Saturday, at 10 AM."),
        ("What's coming up on Sunday?", "You have nothing set on Sunday."),
        ("Move the reminder to call Ana to 4.", &proposal("4 PM")),
        ("Yes.", "Kept."),
        ("Cancel my 4 p.m. reminder.", "I have cancelled your reminder “call Ana”."),
        ("What's coming up?", "Nothing is coming up."),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_series_is_skipped_once_or_cancelled_after_a_question() {
    let rig = start();
    rig.add(json!({ "sentence": "Wake me every weekday at 7" }));
    rig.add(json!({ "sentence": "Set an alarm for 8 a.m. tomorrow" }));
    rig.expect(&[
        ("Turn off my alarm for Monday.", "I will skip your alarm on Monday, March 8, at 7 AM."),
        ("Change Tuesday's alarm to 8.", "Your alarm repeats every weekday at 7 AM. I can move them all, or you can skip one and set another."),
("Cancel my alarm.", "Which one: your alarm, tomorrow, Saturday, at 8 AM; or your alarm, every weekday at 7 AM?"),
        ("The 7 a.m. one.", "That is your alarm, every weekday at 7 AM. Shall I cancel?"),
        ("Yes.", "I have cancelled your alarm."),
    ])
    .await;
    assert_eq!(rig.assistant.routines(None).unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_question_lapses_and_only_a_new_conversation_answers_anothers() {
    let rig = start();
    rig.say("other", "Hello").await;
    rig.say("t", "Remind me tomorrow to go.").await;
    assert_eq!(rig.say("other", "Yes.").await.reply, USUAL);
    rig.suspend(16).await;
    assert_eq!(rig.say("t", "Yes.").await.reply, USUAL);
    rig.say("t", "Remind me tomorrow to go.").await;
    assert_eq!(rig.say("new", "Yes.").await.reply, "Kept.");
}

#[tokio::test(start_paused = true)]
async fn a_model_proposes_and_only_the_user_keeps() {
    let rig = Rig::new("[tools]\ntrust = 'yolo'").keeping_time().0;
    rig.model
        .then([call("schedule", json!({ "kind": "reminder", "task": "go", "when": "at teatime" }))])
        .then([
            call("keep", json!({})),
            call("start_timer", json!({ "seconds": 1, "command": "pause" })),
        ])
        .then([call(
            "schedule",
            json!({ "kind": "reminder", "task": "go", "when": "0 16 * * *" }),
        )]);
    let outcome = rig.say("t", "Nag me around teatime").await;
    assert!(outcome.reply.ends_with("first today at 4 PM: go. Shall I keep it?"), "{outcome:?}");
    assert!(rig.assistant.routines(None).unwrap().is_empty());
    rig.expect(&[("Yes.", "Kept.")]).await;
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_done_is_never_promised() {
    let rig = Rig::on(&Scripted::named("small"), "");
    assert!(
        rig.say("t", "Remind me to call Ana when I get home.")
            .await
            .reply
            .contains("I have set nothing")
    );
    let lights = rig.say("t", "Every night at eleven, turn off the lights.").await.reply;
    assert!(lights.starts_with(
        "I cannot turn off the lights myself, but I can remind you. A reminder every day at 11 PM"
    ));
    rig.expect(&[("Yes.", "Kept. Lantern is not running, so start it before then.")]).await;
    assert!(rig.model.prompts().is_empty());
    let preset = rig
        .assistant
        .add_routine(serde_json::from_value(json!({ "preset": "birthdays" })).unwrap());
    assert!(preset.is_err_and(
        |problem| problem.code == Code::Conflict && problem.message.contains("kb/birthdays.md")
    ));
}

#[tokio::test(start_paused = true)]
async fn every_preset_can_be_kept_and_there_are_thirteen_groups() {
    let rig = start();
    ["birthdays", "chores", "release", "research"]
        .iter()
        .for_each(|note| rig.write(&format!("kb/{note}.md"), "- one"));
    let presets = rig.assistant.presets();
    presets.iter().for_each(|preset| drop(rig.add(json!({ "preset": preset.id }))));
    assert_eq!(presets.chunk_by(|a, b| a.group == b.group).count(), 13);
    assert!(
        rig.say("t", "Set up the morning brief at 7.")
            .await
            .reply
            .starts_with("A routine every weekday at 7 AM")
    );
    let brief = rig.say("t", "Run my morning brief.").await.reply;
    assert!(
        brief.starts_with("It is Friday, March 5, 2027. Coming up: ")
            && rig.model.prompts().is_empty(),
        "{brief}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_list_is_markdown_and_the_users_own_lines_stay() {
    let rig = start();
    rig.write(
        "kb/home/Shopping List.md",
        "\u{feff}# Shop\r\n\r\n* Eggs\r\n- [x] bread\r\n\r\nCash only.\r\n",
    );
    rig.expect(&[
        ("Add oat milk, mac and cheese, egg and bread to my shopping list.", "I have put oat milk, mac and cheese and bread on your shopping list. Your shopping list already has egg."),
        ("Tick milk off the list.", "I have ticked off milk."),
        ("Remove eggs and tea from my grocery list.", "I have taken eggs off your grocery list. I cannot find tea on your grocery list."),
        ("What's on my shopping list?", "Your shopping list has bread and mac and cheese."),
        ("Put call Ana on my to-do list.", "I have put call Ana on your to do list."),
        ("Clear my shopping list.", "Your shopping list has 2 items. Shall I clear it?"),
    ])
    .await;
    assert_eq!(
        rig.read("kb/home/Shopping List.md"),
        "\u{feff}# Shop\r\n\r\n- [ ] bread\r\n- [x] oat milk\r\n- [ ] mac and cheese\r\n\r\nCash only.\r\n"
    );
    assert_eq!(rig.read("kb/to do.md"), "- [ ] call Ana\n");
}

#[tokio::test(start_paused = true)]
async fn what_lantern_read_out_reaches_a_remote_model_only_with_consent() {
    let rig = Rig::on(&Scripted::named("cloud"), "[memory]\nrecall = false");
    rig.write("kb/gifts.md", "- [ ] telescope\n");
    rig.expect(&[
        ("Read my gifts list.", "Your gifts list has telescope."),
        ("Say that again.", "Your gifts list has telescope."),
        ("Why?", USUAL),
    ])
    .await;
    assert!(!rig.model.has_read("telescope"));
    rig.assistant.store.set_consent(crate::store::Matter::Notes, "cloud", true).unwrap();
    rig.say("t", "Why?").await;
    assert!(rig.model.has_read("telescope"));
}

#[tokio::test(start_paused = true)]
async fn the_voice_keeps_its_manner_and_a_pause_its_silence_across_a_restart() {
    let rig = start();
    rig.add(json!({ "sentence": "Remind me at 11 to stretch" }));
    rig.expect(&[
        ("Slower, please.", "Like this, then."),
        ("Start watching.", "My light is on. But only the orb watches, and it is not open."),
        (
            "Pause.",
            "Paused. Until you say resume, that silences your reminder “stretch”, today at 11 AM.",
        ),
    ])
    .await;
    let rig = rig.restart("", &[&rig.model; 3]).keeping_time().0;
    assert!(rig.assistant.controls.manner().speed() < 1.0);
    rig.expect(&[
        (
            "Five minute timer.",
            "Timer set for 5 minutes. But I am paused, so it will stay silent. Shall I resume?",
        ),
        ("Yes.", "Resumed."),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn forgetting_reaches_routines_and_what_they_said() {
    let rig = start();
    rig.expect(&[
        (
            "Remind me in 5 minutes to feed the axolotl.",
            "A reminder today at 9:35 AM: feed the axolotl. Shall I keep it?",
        ),
        ("Yes.", "Kept."),
    ])
    .await;
    rig.suspend(5).await;
    let mut request = lantern_protocol::ForgetRequest { text: "axolotl".into(), confirm: None };
    request.confirm = Some(rig.assistant.forget(&request).unwrap().matches.len());
    rig.assistant.forget(&request).unwrap();
    assert_eq!(rig.files_holding("axolotl"), Vec::<std::path::PathBuf>::new());
}

#[tokio::test(start_paused = true)]
async fn a_move_keeps_the_weeks_of_a_series_and_shows_no_model_its_words() {
    let rig = Rig::on(&Scripted::named("cloud"), "[memory]\nrecall = false").keeping_time().0;
    rig.add(json!({ "sentence": "Every other Tuesday remind me to feed the axolotl" }));
    rig.add(json!({ "when": "0 9 * * 1", "task": "tell me a joke" }));
    rig.suspend(5 * 24 * 60).await;
    assert!(
        rig.say("t", "Move my reminder to 4.")
            .await
            .reply
            .contains("every other Tuesday at 4 PM, first on Tuesday, March 23")
    );
    rig.expect(&[("Yes.", "Kept."), ("Why?", USUAL)]).await;
    assert!(
        !rig.model.has_read("axolotl")
            && rig.say("t", "Move my routine to 4.").await.reply.contains("cron line")
    );
}
