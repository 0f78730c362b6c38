//! Writes out everything that Lantern knows, as Markdown and JSON. No key or token goes with it.

use std::fs;
use std::path::{Path, PathBuf};

use lantern_config::{Paths, create_private_folder, write_private};
use lantern_protocol::{Code, Problem};
use serde::Serialize;
use serde_json::json;

use super::copy;
use crate::store::{Matter, Turn};
use crate::{Assistant, ThreadId, files};

#[derive(Default, Serialize)]
pub struct Exported {
    pub files: usize,
    pub conversations: usize,
    /// A sentence for each file that was left out.
    pub skipped: Vec<String>,
}

pub fn export(assistant: &Assistant, folder: &Path) -> Result<Exported, Problem> {
    let roots = roots(&assistant.paths);
    let is_inside =
        std::path::absolute(folder).is_ok_and(|own| roots.iter().any(|root| own.starts_with(root)));
    if is_inside || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        let message =
            format!("{} is not empty, or is among the notes; name a new folder.", folder.display());
        return Err(Problem::new(Code::Conflict, message));
    }
    let is_new = !folder.exists();
    create_private_folder(folder)?;
    // Half an export could pass for a whole one.
    write_all(assistant, folder).inspect_err(|_| drop(is_new.then(|| fs::remove_dir_all(folder))))
}

fn roots(paths: &Paths) -> [PathBuf; 5] {
    [paths.persona(), paths.memory(), paths.notes(), paths.widgets(), paths.home.join("skills")]
}

fn write_all(assistant: &Assistant, folder: &Path) -> Result<Exported, Problem> {
    let (paths, roots) = (&assistant.paths, roots(&assistant.paths));
    let mut exported = Exported::default();
    let entries = roots.iter().flat_map(|root| files::walk(root));
    for entry in
        entries.map(|entry| entry.map(walkdir::DirEntry::into_path)).chain([Ok(paths.config())])
    {
        match entry {
            Ok(path)
                if path.is_symlink()
                    && !path.starts_with(paths.persona())
                    && path != paths.config() =>
            {
                exported.skipped.push(format!("{} is a link.", path.display()));
            }
            Ok(path) if !path.is_file() => {}
            Ok(path) => {
                match copy(&path, &folder.join(path.strip_prefix(&paths.home).unwrap_or(&path))) {
                    Ok(()) => exported.files += 1,
                    Err(error) if error.path == path => exported.skipped.push(error.to_string()),
                    Err(error) => return Err(error.into()),
                }
            }
            Err(error) => exported.skipped.push(format!("{error}.")),
        }
    }

    let conversations = folder.join("conversations");
    create_private_folder(&conversations)?;
    for thread in assistant.store.threads(None, u32::MAX)?.into_iter().rev() {
        let mut turns = Vec::new();
        assistant
            .store
            .each_turn(Some(&ThreadId::named_or_new(Some(thread.id.clone()))?), |turn| {
                turns.push(turn)
            })?;
        turns.reverse();
        exported.conversations += 1;
        // A thread's own name may be anything, so it is not used as a file's.
        let day: String = thread.created_at.chars().take(10).collect();
        let file = conversations.join(format!("{day}-{:04}", exported.conversations));
        let markdown: String = turns.iter().map(as_markdown).collect();
        write_private(&file.with_extension("md"), format!("# {}\n{markdown}", thread.title))?;
        write_private(
            &file.with_extension("json"),
            format!("{:#}\n", json!({ "thread": thread, "turns": turns })),
        )?;
    }
    let usage = assistant.store.spending_since(jiff::civil::Date::ZERO)?;
    let records = json!({ "usage": usage, "notes_may_go_to": assistant.store.consents(Matter::Notes)?,
        "activity_may_go_to": assistant.store.consents(Matter::Activity)?,
        "screenshots_may_go_to": assistant.store.consents(Matter::Screen)?,
    });
    write_private(&folder.join("records.json"), format!("{records:#}\n"))?;
    let (routines, runs) = assistant
        .store
        .read(|ledger| Ok((ledger.all_routines()?, ledger.runs(None, u32::MAX)?)))?;
    let routines = json!({ "routines": routines, "runs": runs, "inbox": assistant.inbox()?, "heartbeat": assistant.heartbeat()?, "scenes": assistant.scenes() });
    write_private(&folder.join("routines.json"), format!("{routines:#}\n"))?;
    let (spans, days) = assistant
        .store
        .read(|ledger| Ok((ledger.spans_before(None, u32::MAX)?, ledger.tallies()?)))?;
    let activity = json!({ "spans": spans, "days": days, "suggestions": assistant.suggestions()? });
    write_private(&folder.join("activity.json"), format!("{activity:#}\n"))?;
    Ok(exported)
}

fn as_markdown(turn: &Turn) -> String {
    let calls = turn.calls.iter().map(|call| format!("*Tool: {}*\n\n", call.report.name));
    format!(
        "\n## {}\n\n**You:** {}\n\n{}**Assistant:** {}\n",
        turn.at,
        turn.said,
        calls.collect::<String>(),
        turn.reply
    )
}
