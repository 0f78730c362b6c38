//! The user's notes in `kb/`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lantern_config::Paths;
use lantern_config::data::PROMPTS;
use lantern_protocol::{CallStatus, Category, Code, Excerpt, Problem, Risk};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Entry, Job, Reach, Refusal, Scene, Tool, entry, memory, quoted};
use crate::store::Turn;
use crate::{files, locked};

const PAGE_CHARS: usize = 20_000;
const REPLACED: &str = "Replaced.";

pub fn tools() -> Vec<Entry> {
    vec![entry::<SearchNotes>(), entry::<ReadNote>(), entry::<WriteNote>(), entry::<AppendNote>()]
}

/// Models write a note's name with or without its folder and its ending.
pub(super) fn locate(paths: &Paths, name: &str) -> Result<PathBuf, Problem> {
    let name = name.trim();
    let name = Path::new(name.strip_prefix("kb/").unwrap_or(name));
    if name.file_name().is_none() {
        return Err(Problem::new(Code::BadRequest, "The path names no note."));
    }
    files::inside(paths, &paths.notes(), name)?;
    let name = if files::is_note(name) { name.into() } else { name.with_added_extension("md") };
    files::inside(paths, &paths.notes(), &name)
}

/// Each note that a turn has written to, and the lines that it added.
pub fn written_in<'a>(
    paths: &'a Paths,
    turn: &'a Turn,
) -> impl Iterator<Item = (PathBuf, HashSet<&'a str>)> {
    let done = move |name: &'a str| {
        let reports = turn.calls.iter().map(|call| &call.report);
        let done = reports.filter(move |call| call.name == name && call.status == CallStatus::Done);
        done.filter_map(|call| Some((locate(paths, call.arguments["path"].as_str()?).ok()?, call)))
    };
    done(WriteNote::NAME).chain(done(AppendNote::NAME)).filter_map(move |(path, call)| {
        let mut added: HashSet<&str> =
            call.arguments["content"].as_str()?.lines().map(str::trim).collect();
        if call.result == REPLACED {
            // What was there before is known only from the turn's own reading of it.
            let (_, read) = done(ReadNote::NAME)
                .find(|own| own.0 == path && own.1.result != PROMPTS.stand_ins.dropped)?;
            added.retain(|line| !read.result.lines().any(|old| old.trim() == *line));
        }
        Some((path, added))
    })
}

fn title(path: &Path) -> String {
    format!("the note {}", quoted(&path.file_stem().unwrap_or_default().to_string_lossy()))
}

/// Searches the user's notes by meaning and by word.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchNotes {
    query: String,
}

impl Tool for SearchNotes {
    const NAME: &str = "search_notes";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::ReadsNotes;

    fn prepare(self, scene: &Scene) -> Result<Job, Refusal> {
        let intent = format!("search your notes for {}", quoted(&self.query));
        Ok(Self::job(intent, memory::search(scene.clone(), self.query, Some(Category::Note))))
    }
}

/// Reads one of the user's notes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadNote {
    /// Such as `recipes/bread.md`.
    path: String,
    /// The character to begin at, in a long note.
    offset: Option<usize>,
}

impl Tool for ReadNote {
    const NAME: &str = "read_note";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::ReadsNotes;

    fn prepare(self, scene: &Scene) -> Result<Job, Refusal> {
        let (path, seen, offset) = (
            locate(&scene.assistant.paths, &self.path)?,
            scene.seen.clone(),
            self.offset.unwrap_or(0),
        );
        Ok(Self::blocking_job(format!("read {}", title(&path)), move || {
            let missing =
                || Problem::new(Code::NotFound, "There is no such note; try search_notes.");
            let text = files::read(&path)?.ok_or_else(missing)?;
            let mut rest = text.chars().skip(offset);
            let page: String = rest.by_ref().take(PAGE_CHARS).collect();
            if rest.next().is_some() {
                return Ok(format!("{page}\n[There is more from offset {}.]", offset + PAGE_CHARS));
            }
            if offset == 0 {
                locked(&seen).insert(path, text);
            }
            Ok(if page.trim().is_empty() { "There is no text here.".into() } else { page })
        }))
    }
}

/// Writes a new note, or replaces the whole of one that you have just read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WriteNote {
    path: String,
    /// Markdown.
    content: String,
}

impl Tool for WriteNote {
    const NAME: &str = "write_note";
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::Changes;

    fn prepare(self, scene: &Scene) -> Result<Job, Refusal> {
        let path = locate(&scene.assistant.paths, &self.path)?;
        files::refuse_if_open(&path)?;
        let old = files::read(&path)?;
        if old.is_some() && old.as_ref() != locked(&scene.seen).get(&path) {
            return Err("That note exists, and you have not read all of it as it is now; read it first, or use append_note.".into());
        }
        let (verb, risk) =
            if old.is_some() { ("replace", Risk::Destructive) } else { ("write", Self::RISK) };
        let intent = format!("{verb} {} with {}", title(&path), quoted(&self.content));
        let name = files::shown_name(&scene.assistant.paths, &path);
        let removes = old.clone().map(|text| Excerpt { path: name, text }).into_iter().collect();
        let Scene { assistant, seen, .. } = scene.clone();
        let work = move || {
            let content = files::joined("", &self.content);
            files::replace(&assistant.paths, &path, old.as_deref(), content.clone())?;
            locked(&seen).insert(path, content);
            assistant.memory.files_changed();
            Ok(if old.is_some() { REPLACED } else { "Written." }.into())
        };
        Ok(Job { risk, removes, ..Self::blocking_job(intent, work) })
    }
}

/// Adds lines to the end of a note, which is made if it is new.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AppendNote {
    path: String,
    content: String,
}

impl Tool for AppendNote {
    const NAME: &str = "append_note";
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::Changes;

    fn prepare(self, scene: &Scene) -> Result<Job, Refusal> {
        let (path, assistant) =
            (locate(&scene.assistant.paths, &self.path)?, scene.assistant.clone());
        files::refuse_if_open(&path)?;
        let intent = format!("add {} to {}", quoted(&self.content), title(&path));
        Ok(Self::blocking_job(intent, move || {
            files::append(&assistant.paths, &path, &self.content)?;
            assistant.memory.files_changed();
            Ok("Added.".into())
        }))
    }
}
