use lantern_protocol::{Presence, PresenceChange};

use super::rig::*;

async fn answer(rig: &Rig, answers: &[&str]) -> String {
    let mut reply = String::new();
    for said in answers {
        reply = rig.say("t", said).await.reply;
    }
    reply
}

fn lines(rig: &Rig, file: &str) -> Vec<String> {
    rig.read(&format!("persona/{file}"))
        .lines()
        .filter_map(|line| Some(line.strip_prefix("- ")?.into()))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn five_answers_reach_the_persona_with_no_model_and_the_light_comes_on() {
    let rig = Rig::new("[tools]\ntrust = 'careful'");
    rig.assistant.set_has_light(true);
    assert!(answer(&rig, &["Interview me."]).await.contains("My light is on"));
    assert_eq!(*rig.assistant.controls.presence().borrow(), Presence::Watching);
    rig.expect(&[
        ("I'm Pam, thanks", "Nice to meet you, Pam. What are you working on these days?"),
        ("No, it's Sam.", "Sorry. Sam it is. What are you working on these days?"),
        ("Stop watching.", "My light is off. What are you working on these days?"),
        ("A garden.", "How should I talk to you?"),
        ("Slower.", "When I notice something, should I speak up, or stay quiet?"),
        ("Speak up.", "I will speak up, then. And what would really be useful to you?"),
    ])
    .await;
    assert!(answer(&rig, &["Remind me to rest."]).await.starts_with("Thank you."));
    assert_eq!(
        lines(&rig, "USER.md"),
        ["The user's name is Sam.", "What they are working on, in their words: “A garden.”"]
    );
    assert!(
        lines(&rig, "SOUL.md").len() == 3
            && rig.read("persona/SOUL.md").contains("help with this: “Remind me to rest.”")
    );
    assert!(
        rig.assistant.speaks_up().unwrap()
            && !rig.assistant.is_first_run().unwrap()
            && rig.model.prompts().is_empty()
    );
}

#[tokio::test(start_paused = true)]
async fn a_name_is_taken_out_of_what_is_said_around_it() {
    let rig = Rig::new("");
    for (said, name) in [
        ("sam", "Sam"),
        ("Hi, my name is Mary-Jane O'Neil, nice to meet you.", "Mary-Jane O'Neil"),
        ("Um, you can call me Will.", "Will"),
        ("Good morning! I am José and I live here.", "José"),
        ("It's S-A-M.", "Sam"),
        ("小明", "小明"),
    ] {
        assert!(
            answer(&rig, &["Interview me.", said])
                .await
                .starts_with(&format!("Nice to meet you, {name}.")),
            "{said}"
        );
        answer(&rig, &["Skip."]).await;
    }
    assert_eq!(lines(&rig, "USER.md").len(), 1);
    assert_eq!(
        answer(&rig, &["Interview me.", "What is this for?"]).await,
        "Sorry, what should I call you?"
    );
    assert!(answer(&rig, &["Sam", "No, I'm retired."]).await.starts_with("How should"));
    assert!(
        answer(&rig, &["I don't know.", "Only speak when I ask."])
            .await
            .starts_with("I will stay quiet")
    );
}

#[tokio::test(start_paused = true)]
async fn skipping_or_pausing_ends_it_and_a_second_time_keeps_the_users_edits() {
    let rig = Rig::new("");
    assert_eq!(
        answer(&rig, &["Interview me.", "Sam", "A garden", "Skip."]).await,
        "All right, no more questions."
    );
    rig.write(
        "persona/USER.md",
        rig.read("persona/USER.md").replace("A garden", "A big garden") + "- I keep bees.\n",
    );
    assert!(!answer(&rig, &["Interview me."]).await.contains("light"));
    answer(&rig, &["Samira", "A book"]).await;
    for change in [PresenceChange::Pause, PresenceChange::Resume] {
        rig.assistant.change_presence(change).unwrap();
    }
    assert_eq!(answer(&rig, &["Who wrote Emma?"]).await, USUAL);
    let kept = lines(&rig, "USER.md").join(" ");
    assert!(
        kept.starts_with("The user's name is Samira.")
            && ["big garden", "bees", "A book"].iter().all(|own| kept.contains(own))
    );
    assert!(lines(&rig, "SOUL.md").is_empty());
}

#[tokio::test(start_paused = true)]
async fn what_is_no_answer_stays_out_of_the_persona_and_a_file_keeps_its_line_endings() {
    let rig = Rig::new("");
    assert!(!answer(&rig, &["Interview me."]).await.contains("light"));
    let corrected = answer(&rig, &["Pat", "Interview me.", "Pam", "Sam, not Pam."]).await;
    assert!(
        corrected.contains("Sam it is")
            && answer(&rig, &["Rust, not Go."]).await.starts_with("How should")
    );
    assert!(answer(&rig, &["Set a timer for five hours."]).await.contains("5 hours"));
    rig.write("persona/USER.md", rig.read("persona/USER.md").replace('\n', "\r\n"));
    answer(&rig, &["Interview me.", "Samira", "Pass"]).await;
    tokio::time::advance(std::time::Duration::from_secs(600)).await;
    assert_eq!(answer(&rig, &["Who wrote Emma?"]).await, USUAL);
    assert_eq!((lines(&rig, "USER.md").len(), lines(&rig, "SOUL.md").len()), (2, 0));
    assert!(rig.read("persona/USER.md").contains("name is Samira.\r\n"));
}
