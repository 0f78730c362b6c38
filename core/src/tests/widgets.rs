//! Widgets are proposed, refreshed and forgotten.

use serde_json::{Value, json};

use super::rig::*;
use crate::routines::Status::{Done, Failed};

fn weather() -> Value {
    json!({ "title": "Canary Wharf", "data": { "degrees": 3 }, "root": { "type": "text", "text": "{degrees}° {x}" } })
}

#[tokio::test(start_paused = true)]
async fn one_is_pinned_only_after_a_yes_at_any_trust_and_can_be_forgotten() {
    let rig = Rig::new("[tools]\ntrust = 'yolo'");
    let propose =
        |widget| call("propose_widget", json!({ "name": "../My weather", "widget": widget }));
    let remote = json!({ "title": "", "root": { "type": "image", "path": "https://a.example/a.png", "alt": "" } });
    rig.model.then([propose(remote), propose(weather())]);
    let refused = rig.turn(request("t", "Make me a widget."), |_| Some(false)).await;
    assert!(refused.asked.len() == 1 && rig.assistant.widgets().is_empty());
    rig.model.then([propose(weather())]);
    rig.say_and_agree("t", "Make it after all.").await;
    assert!(rig.path("widgets/my-weather.json").exists());
    assert!(!rig.assistant.widget("my weather").unwrap().words().contains("text"));
    rig.model.then([call("forget", json!({ "text": "Canary Wharf" }))]);
    rig.say_and_agree("t", "Forget about Canary Wharf.").await;
    assert!(rig.files_holding("canary").is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_routine_refreshes_its_data_in_silence_and_a_bad_answer_changes_nothing() {
    let rig = Rig::new("");
    rig.write("widgets/weather.json", format!("\u{feff}{:#}", weather()).replace('\n', "\r\n"));
    let id = rig.add(
        json!({ "sentence": "Every hour, check the temperature, then update the weather widget." }),
    );
    for (answer, status) in
        [("```json\n{\"degrees\": 21.5, \"x\": 1}\n```", Done), ("{\"degrees\": \"warm\"}", Failed)]
    {
        rig.model.then([text("It is mild.")]).then([text(answer)]);
        let run = rig.assistant.run_now(&id, false).await.unwrap();
        assert_eq!((run.status, &*run.output), (status, ""));
        assert_eq!(rig.assistant.widget("Weather").unwrap().filled("{degrees}° {x}"), "21.5° {x}");
    }
    let alone = rig.add(json!({ "sentence": "Refresh my weather widget every morning at 8." }));
    assert_eq!(
        json!(rig.assistant.routine(&alone).unwrap().steps),
        json!([{ "widget": "weather" }])
    );
}
