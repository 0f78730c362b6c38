//! The owner's own edits to their files.

use lantern_protocol::Code;
use serde_json::json;

use super::rig::*;
use crate::library::Revision;
use crate::memory::Browsing;
use crate::store::Matter;

fn revision(path: &str, text: &str, version: &Option<String>) -> Revision {
    Revision { path: path.into(), text: text.into(), version: version.clone(), overwrite: false }
}

#[tokio::test]
async fn a_stale_edit_is_refused_and_what_it_overwrites_can_be_restored() {
    let (rig, path) = (Rig::new(""), "kb/日記/メモ.md");
    let library = rig.assistant.library();
    rig.write(path, "\u{feff}---\r\na: 1\r\n---\nOne\r\n");
    let seen = library.read(path).unwrap();
    library.save(revision(path, &seen.text.replace("One", "Two"), &seen.version)).unwrap();
    let stale = || revision(path, "Three\n", &seen.version);
    assert_eq!(library.save(stale()).unwrap_err().code, Code::Conflict);
    library.save(Revision { overwrite: true, ..stale() }).unwrap();
    let restored = library.restore(&library.trash()[0].id).unwrap();
    assert_eq!(restored, "kb/日記/メモ (restored 1).md");
    assert_eq!(rig.read(&restored), "\u{feff}---\r\na: 1\r\n---\nTwo\r\n");
    assert!(rig.read(path).contains("Three") && library.trash().is_empty());
}

#[tokio::test]
async fn nothing_outside_the_files_is_reached_and_no_rename_replaces_one() {
    let rig = Rig::new("");
    let library = rig.assistant.library();
    rig.write("kb/a.md", "A");
    rig.write("kb/b/c.md", "C");
    for path in [
        "config.toml",
        "kb/../persona/SOUL.md",
        "kb//etc/a.md",
        "persona/../a.md",
        "kb/.a.md",
        "kb/a.md/b.md",
        "kb/a.html",
        "kb/\0.md",
    ] {
        assert!(
            library.save(revision(path, "", &None)).is_err() && library.read(path).is_err(),
            "{path}"
        );
    }
    for (from, to) in
        [("kb/a.md", "kb/b/c"), ("kb/b", "kb/b/d"), ("kb/", "kb/e"), ("kb/a.md", "memory/a.md")]
    {
        assert!(library.rename(from, to).is_err(), "{from} {to}");
    }
    assert!(library.discard("kb/.").is_err() && library.image("kb/a.md").is_err());
    assert_eq!(library.rename("kb/a.md", "kb/b/v1.2").unwrap(), "kb/b/v1.2.md");
}

#[tokio::test]
async fn forgetting_reaches_the_trash() {
    let rig = Rig::new("");
    rig.write("kb/old/pets.md", "The canary is called Pip.\n\nThe cat is old.\n");
    rig.assistant.library().discard("kb/old").unwrap();
    assert!(rig.search("canary").await.is_empty());
    rig.model.then([call("forget", json!({ "text": "canary" }))]);
    rig.say_and_agree("t", "Forget about the canary.").await;
    assert!(
        rig.files_holding("called pip").is_empty() && !rig.files_holding("cat is old").is_empty()
    );
    rig.assistant.forget_all(true).unwrap();
    assert!(rig.files_holding("cat is old").is_empty());
}

#[tokio::test]
async fn a_link_finds_the_nearest_note_and_is_found_from_it() {
    let rig = Rig::new("");
    for path in ["kb/Plan.md", "kb/work/plan.md", "kb/work/Über.md"] {
        rig.write(path, "See [[PLAN#Now|this]], [[über]] and [[Later]].");
    }
    rig.assistant.memory.settle().await.unwrap();
    let library = rig.assistant.library();
    let names = library.names();
    let linking = |path| {
        library.backlinks(path, &names).unwrap().into_iter().map(|own| own.path).collect::<Vec<_>>()
    };
    assert_eq!(linking("kb/work/plan.md"), ["kb/work/Über.md"]);
    assert_eq!(
        (
            linking("kb/Plan.md").len(),
            linking("kb/work/Über.md").len(),
            linking("kb/Later.md").len()
        ),
        (0, 2, 3)
    );
    assert_eq!(names.resolve("work/plan", "kb/Plan.md").unwrap(), "kb/work/plan.md");
}

#[tokio::test]
async fn a_deleted_chunk_leaves_its_file_and_takes_nothing_else() {
    let rig = Rig::new("");
    rig.write(
        "kb/shop.md",
        "# Monday\r\n\r\n- milk\r\n\r\n# Friday\r\n\r\n- milk\r\n- eggs\r\n- milk\r\n",
    );
    rig.assistant.memory.settle().await.unwrap();
    let all = Browsing { words: "", only: None, most_used_first: true, skip: 0, take: 99 };
    let chunks = rig.assistant.memory.browse(&all).unwrap();
    let second = chunks.iter().rfind(|own| own.text == "- milk").unwrap();
    assert!(rig.assistant.forget_chunk(second.id, "- eggs").is_err());
    rig.assistant.forget_chunk(second.id, "- milk").unwrap();
    assert_eq!(
        rig.read("kb/shop.md"),
        "# Monday\r\n\r\n- milk\r\n\r\n# Friday\r\n\r\n- milk\r\n- eggs\r\n"
    );
}

#[tokio::test(start_paused = true)]
async fn a_chat_about_a_note_is_given_it_only_with_consent() {
    let rig = Rig::on(&Scripted::named("cloud"), "");
    rig.write("kb/pets.md", "The canary sings.\n- 09:00–09:02 Seen: “Tariffs” in Wikipedia\n");
    rig.set("t", json!({ "note": "kb/pets.md" }));
    rig.turn(request("t", "Is it well written?"), |_| Some(false)).await;
    assert!(!rig.model.has_read("canary"));
    rig.assistant.store.set_consent(Matter::Notes, "cloud", true).unwrap();
    rig.say("t", "Is it well written?").await;
    assert!(rig.model.has_read("canary") && !rig.model.has_read("Tariffs"));
}

#[cfg(unix)]
#[tokio::test]
async fn deleting_a_link_leaves_what_it_leads_to() {
    let rig = Rig::new("");
    rig.write("kb/real.md", "Real");
    std::os::unix::fs::symlink("real.md", rig.path("kb/alias.md")).unwrap();
    rig.assistant.library().discard("kb/alias.md").unwrap();
    assert!(rig.read("kb/real.md") == "Real" && !rig.path("kb/alias.md").is_symlink());
}

#[tokio::test(start_paused = true)]
async fn forgetting_a_period_reaches_a_copy_of_its_log() {
    let (rig, path) = (Rig::on(&Scripted::named("small"), "").lit(), "memory/daily/2027-03-05.md");
    rig.show("Writer", "Canary letter", 130).await;
    rig.assistant.library().discard_draft(path, &rig.read(path)).unwrap();
    rig.say("t", "Forget the last ten minutes.").await;
    assert!(rig.files_holding("canary").is_empty());
}
