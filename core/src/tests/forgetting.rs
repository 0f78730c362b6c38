use lantern_protocol::{Code, ForgetRequest};
use serde_json::json;

use super::rig::*;

const SECRET: &str = "zanzibar";

/// The secret is said, remembered, indexed, listed in `context.md`, and recalled in another thread.
async fn told() -> Rig {
    let rig = Rig::new("");
    rig.write("kb/keep.md", "An otter.\n");
    rig.model
        .then([call("remember", json!({ "fact": "The password is Zanzibar." }))])
        .then([text("Zanzibar, noted.")]);
    rig.say("t", "My password is Zanzibar.").await;
    rig.model.then([call("recall", json!({ "query": "password" }))]);
    rig.say("other", "Look it up.").await;
    assert_eq!(rig.search(SECRET).await.len(), 2);
    assert!(rig.files_holding(SECRET).len() >= 4);
    rig
}

async fn assert_gone(rig: &Rig) {
    assert_eq!(rig.files_holding(SECRET), [""; 0].map(std::path::PathBuf::from));
    rig.assistant.reindex().unwrap();
    assert!(rig.search(SECRET).await.is_empty() && rig.files_holding(SECRET).is_empty());
}

fn forget(rig: &Rig, text: &str, confirm: Option<usize>) -> Result<usize, Code> {
    let reply = rig.assistant.forget(&ForgetRequest { text: text.into(), confirm });
    reply.map(|reply| reply.matches.len()).map_err(|problem| problem.code)
}

#[tokio::test(start_paused = true)]
async fn forget_that_needs_no_model_and_leaves_no_trace() {
    let rig = told().await;
    let asked = rig.model.prompts().len();
    assert!(rig.say("t", "Forget that.").await.reply.contains("not approved"));
    let outcome = rig.say_and_agree("t", "Oh, forget that, please.").await;
    assert_eq!(
        (outcome.reply.as_str(), outcome.asked[0].removes.len()),
        ("I have forgotten it.", 2)
    );
    assert_eq!(rig.model.prompts().len(), asked);
    assert_gone(&rig).await;
    assert_eq!(rig.say("t", "Hello").await.reply, USUAL);
}

#[tokio::test(start_paused = true)]
async fn the_request_to_forget_keeps_none_of_its_own_words() {
    let rig = told().await;
    let later = call("remember", json!({ "fact": "Zanzibar is forgotten." }));
    rig.model.then([
        text("Forgetting Zanzibar."),
        call("forget", json!({ "text": "zanzibar" })),
        later,
    ]);
    rig.say_and_agree("new", "Forget Zanzibar now").await;
    assert_gone(&rig).await;
}

#[tokio::test(start_paused = true)]
async fn deleting_a_conversation_takes_what_was_remembered_in_it() {
    let rig = told().await;
    assert!(rig.assistant.delete_thread(&thread("t")).unwrap());
    assert_gone(&rig).await;
    assert_eq!((rig.turns("other").len(), rig.search("otter").await.len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn forgetting_by_text_reaches_notes_persona_and_summaries_and_nothing_else() {
    let rig = told().await;
    rig.write("kb/mixed.md", "\u{feff}# Notes\r\n\r\nFirst.\r\n\r\nWe flew to\r\nZANZIBAR.\r\n\r\n- a\r\n- zanzibar's beach\r\n- b\r\n");
    rig.write("persona/USER.md", "Sam.\n\nBorn in Zanzibar");
    let (store, other) = (&rig.assistant.store, thread("other"));
    store
        .set_summary(
            &store.thread(&other).unwrap().unwrap(),
            &rig.turns("other"),
            "About Zanzibar.",
        )
        .unwrap();
    assert_eq!([forget(&rig, "zanzi", None), forget(&rig, SECRET, None)], [Ok(0), Ok(6)]);
    assert_eq!(
        [forget(&rig, "the", None), forget(&rig, SECRET, Some(1))],
        [Err(Code::BadRequest), Err(Code::Conflict)]
    );
    rig.write("kb/.#mixed.md", "");
    assert_eq!(
        (forget(&rig, SECRET, Some(6)), forget(&rig, SECRET, None)),
        (Err(Code::Conflict), Ok(6))
    );
    std::fs::remove_file(rig.path("kb/.#mixed.md")).unwrap();

    forget(&rig, SECRET, Some(6)).unwrap();
    assert_gone(&rig).await;
    assert_eq!(rig.read("kb/mixed.md"), "\u{feff}# Notes\r\n\r\nFirst.\r\n\r\n- a\r\n- b\r\n");
}

#[tokio::test(start_paused = true)]
async fn a_summary_of_turns_that_were_forgotten_meanwhile_is_not_stored() {
    let rig = told().await;
    let store = &rig.assistant.store;
    let (was, folded) = (store.thread(&thread("t")).unwrap().unwrap(), rig.turns("t"));
    forget(&rig, SECRET, Some(2)).unwrap();
    store.set_summary(&was, &folded, "Zanzibar.").unwrap();
    assert_gone(&rig).await;
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn forgetting_everything_spares_only_what_it_says() {
    let (rig, vault) = (told().await, tempfile::tempdir().unwrap());
    rig.write("persona/USER.md", "Born in Zanzibar");
    rig.assistant.forget_all(true).unwrap();
    assert_gone(&rig).await;
    assert_eq!(rig.search("otter").await.len(), 1);

    std::fs::write(vault.path().join("own.md"), "Mine.").unwrap();
    std::os::unix::fs::symlink(vault.path(), rig.path("kb/vault")).unwrap();
    rig.assistant.forget_all(false).unwrap();
    assert!(rig.files_holding("otter").is_empty() && vault.path().join("own.md").exists());
    assert!(rig.read("persona/IDENTITY.md").contains("Lantern"));
}

#[tokio::test(start_paused = true)]
async fn what_a_heading_title_comment_copy_or_argument_hides_is_forgotten_too() {
    let rig = Rig::new("");
    rig.write(
        "kb/a.md",
        "# Locker code\n\nZanzibar\n\n# Other\n\nKept.\n\n<!-- locker code: Zanzibar -->\n",
    );
    rig.write("kb/Locker code.md", "Zanzibar\n");
    rig.write("persona/USER (imported 1).md", "My locker code is Zanzibar.");
    rig.model.then([call(
        "append_note",
        json!({ "path": "gym", "content": "Gym\nlocker code Zanzibar" }),
    )]);
    rig.say("t", "Note it").await;
    forget(&rig, "my locker code", forget(&rig, "my locker code", None).ok()).unwrap();
    assert_gone(&rig).await;
    assert!(rig.read("kb/a.md").contains("Kept.") && !rig.path("kb/Locker code.md").exists());
}

#[tokio::test(start_paused = true)]
async fn forget_that_takes_what_the_turn_wrote_and_a_repeat_does_not_own_a_fact() {
    let rig = told().await;
    rig.model.then([call("remember", json!({ "fact": "The password is Zanzibar." }))]);
    rig.say("again", "Once more").await;
    rig.assistant.delete_thread(&thread("again")).unwrap();
    assert!(rig.read("memory/learnings.md").contains("Zanzibar"));

    rig.model.then([call("append_note", json!({ "path": "keep", "content": "- A heron." }))]);
    rig.say_and_agree("new", "Add it").await;
    rig.say_and_agree("new", "Forget that").await;
    assert_eq!(
        (rig.files_holding("heron").len(), rig.read("kb/keep.md").as_str()),
        (0, "An otter.\n")
    );
}

#[tokio::test(start_paused = true)]
async fn forgetting_an_edit_takes_only_the_lines_that_it_added() {
    let (rig, own) = (Rig::new(""), "# Trip\n\nFlight on Friday.\n\n- eggs\n");
    let note = |content: &str| json!({ "path": "trip", "content": content });
    for calls in [
        vec![call("append_note", note("bring socks"))],
        vec![
            call("read_note", json!({ "path": "trip" })),
            call("write_note", note(&format!("{own}\nBring socks."))),
        ],
    ] {
        rig.write("kb/trip.md", own);
        rig.model.then(calls);
        rig.say_and_agree("t", "Note it").await;
        assert!(rig.read("kb/trip.md").contains("socks"));
        rig.say_and_agree("t", "Forget that.").await;
        assert_eq!(rig.read("kb/trip.md").trim_end(), own.trim_end());
    }
}

#[tokio::test(start_paused = true)]
async fn only_what_was_listed_goes_and_a_line_goes_without_its_neighbours() {
    let rig = Rig::new("");
    for (note, text, left) in [
        (
            "# Rome\n- book hotel\n\n# Oslo\n- book hotel\n",
            "rome hotel",
            "# Rome\n\n# Oslo\n- book hotel\n",
        ),
        (
            "Dentist Tuesday\nAlarm code 4411\nMum's birthday\n",
            "alarm code",
            "Dentist Tuesday\nMum's birthday\n",
        ),
        ("Keep.\n\nAlarm code:\nX4411\n", "alarm code", "Keep.\n\n"),
    ] {
        rig.write("kb/a.md", note);
        rig.assistant
            .forget(&lantern_protocol::ForgetRequest { text: text.into(), confirm: Some(1) })
            .unwrap();
        assert_eq!(rig.read("kb/a.md"), left);
    }
}

#[tokio::test(start_paused = true)]
async fn the_list_of_conversations_is_rewritten_even_with_one_of_its_marks_deleted() {
    for mark in ["<!-- Lantern rewrites from here -->\n", "<!-- to here -->"] {
        let rig = Rig::new("");
        rig.say("a", "About the zebra").await;
        rig.write("memory/context.md", rig.read("memory/context.md").replace(mark, ""));
        rig.assistant.delete_thread(&thread("a")).unwrap();
        assert!(rig.files_holding("zebra").is_empty());
    }
}
