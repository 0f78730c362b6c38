use std::fs;

use jiff::Timestamp;

use super::*;
use crate::ThreadId;

fn new_store() -> (tempfile::TempDir, Store) {
    let home = tempfile::tempdir().unwrap();
    let store = Store::open(&home.path().join("lantern.db")).unwrap();
    (home, store)
}

fn say(store: &Store, thread: &str, said: &str) -> Result<TurnId, Error> {
    let request = crate::Request::new(named(thread), said.into(), crate::Style::Written);
    store.begin_turn(&request, None, &Timestamp::UNIX_EPOCH.in_tz("UTC").unwrap())
}

fn named(thread: &str) -> ThreadId {
    ThreadId::named_or_new(Some(thread.into())).unwrap()
}

#[test]
fn threads_are_listed_by_last_use_a_page_at_a_time() {
    let (_home, store) = new_store();
    for thread in ["a", "b", "c", "a"] {
        say(&store, thread, "hello").unwrap();
    }
    let first = store.threads(None, 2).unwrap();
    let second = store.threads(Some(first[1].last_turn), 2).unwrap();
    let listed: Vec<_> = first.iter().chain(&second).map(|thread| &thread.id).collect();
    assert_eq!(listed, ["a", "c", "b"]);
}

#[test]
fn a_reply_to_a_deleted_turn_lands_nowhere() {
    let (_home, store) = new_store();
    let deleted = say(&store, "a", "first").unwrap();
    store.erase_thread(&named("a")).unwrap();
    say(&store, "b", "second").unwrap();
    store.end_turn(deleted, "late", Ending::Completed, false).unwrap();
    assert_eq!(store.turns(None, None, 10).unwrap()[0].reply, "");
}

#[test]
fn a_full_disk_is_named_and_the_next_turn_works() {
    let (_home, store) = new_store();
    let limit_pages = |pages: i64| store.connection().pragma_update(None, "max_page_count", pages);
    limit_pages(1).unwrap();
    assert!(matches!(say(&store, "a", &"long ".repeat(9_000)), Err(Error::Full)));
    assert!(store.threads(None, 10).unwrap().is_empty());
    limit_pages(10_000).unwrap();
    say(&store, "a", &"long ".repeat(9_000)).unwrap();
}

#[test]
fn a_newer_or_damaged_database_is_refused_untouched() {
    let (home, store) = new_store();
    let path = home.path().join("lantern.db");
    store.connection().pragma_update(None, "user_version", 999).unwrap();
    drop(store);
    let newer = fs::read(&path).unwrap();
    assert!(matches!(Store::open(&path), Err(Error::TooNew)));
    assert_eq!(fs::read(&path).unwrap(), newer);

    let damaged = "not a database".repeat(100);
    fs::write(&path, &damaged).unwrap();
    assert!(matches!(Store::open(&path), Err(Error::Damaged)));
    assert_eq!(fs::read_to_string(&path).unwrap(), damaged);
}

#[test]
fn a_database_of_the_first_layout_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lantern.db");
    let rows =
        "INSERT INTO threads (id, created_at, updated_at, last_turn) VALUES ('t', '', '', 1);
                INSERT INTO turns (thread, said, reply, at) VALUES ('t', 'Hello', 'Hi', '')";
    connect(&path, &MIGRATIONS[..1]).unwrap().execute_batch(rows).unwrap();
    let store = Store::open(&path).unwrap();
    assert_eq!(
        (
            store.threads(None, 9).unwrap().len(),
            store.turns(None, None, 9).unwrap()[0].reply.as_str()
        ),
        (1, "Hi")
    );
}
