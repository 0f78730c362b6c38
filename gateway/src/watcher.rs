//! Tells memory when a note has changed, and open pages when anything in the home has.

use std::path::PathBuf;

use lantern_config::Paths;
use lantern_core::memory::Memory;
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::{mpsc, watch};

/// Where the system cannot watch, memory looks for changes before each search instead.
pub async fn watch(paths: Paths, memory: Memory, changes: watch::Sender<()>) {
    let (replaced, mut replacements) = mpsc::channel(1);
    loop {
        let (paths, reported, replaced, changes) =
            (paths.clone(), memory.clone(), replaced.clone(), changes.clone());
        let watchers =
            tokio::task::spawn_blocking(move || start(&paths, reported, replaced, changes)).await;
        let watchers = watchers.ok().and_then(Result::ok);
        memory.set_watched(watchers.is_some());
        memory.start();
        replacements.recv().await;
    }
}

fn start(
    paths: &Paths,
    memory: Memory,
    replaced: mpsc::Sender<()>,
    changes: watch::Sender<()>,
) -> notify::Result<[RecommendedWatcher; 2]> {
    let config =
        Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
    let roots = [paths.memory(), paths.notes(), paths.persona(), paths.widgets()];
    let (also, shown) = (memory.clone(), changes.clone());
    let mut files = RecommendedWatcher::new(
        move |event: notify::Result<Event>| {
            match event {
                Ok(_) => memory.files_changed(),
                Err(_) => memory.set_watched(false),
            }
            shown.send_replace(());
        },
        config.clone(),
    )?;
    // Any folder may be swapped for another, or for a link to a vault.
    let names = roots.clone().map(|root| root.file_name().map(ToOwned::to_owned));
    let mut home = RecommendedWatcher::new(
        move |event: notify::Result<Event>| {
            let changed = event.map(|event| event.paths).unwrap_or_default();
            if changed.iter().any(|path| names.contains(&path.file_name().map(Into::into))) {
                also.set_watched(false);
                replaced.try_send(()).ok();
            }
            // Reading touches these, so a page would refresh itself for ever.
            let is_lock = |path: &PathBuf| path.extension().is_some_and(|own| own == "lock");
            if !changed.iter().all(is_lock) {
                changes.send_replace(());
            }
        },
        config,
    )?;
    home.watch(&paths.home, RecursiveMode::NonRecursive)?;
    for root in roots.iter().filter_map(|root| root.canonicalize().ok()) {
        files.watch(&root, RecursiveMode::Recursive)?;
    }
    Ok([files, home])
}
