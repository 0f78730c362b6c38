//! Copies in an OpenClaw or Froots workspace, or an Obsidian vault. Nothing is overwritten.

use std::fs;
use std::path::{Path, PathBuf};

use lantern_config::data::{MEMORY, PERSONA};
use lantern_config::{AtPath, FileError, Paths};
use lantern_protocol::{Code, Problem};
use serde::Serialize;

use super::copy;
use crate::memory::recent;
use crate::{Assistant, files};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Kind {
    OpenClaw,
    Froots,
    /// An export.
    Lantern,
    /// Or any other folder of Markdown.
    Obsidian,
}

#[derive(Serialize)]
pub struct Imported {
    pub kind: Kind,
    pub copied: usize,
    pub already_here: usize,
    /// The persona files that now apply.
    pub persona: Vec<String>,
    /// The new names of files whose own were taken by other text.
    pub renamed: Vec<String>,
    /// A sentence for each file that was left out.
    pub skipped: Vec<String>,
}

pub fn import(assistant: &Assistant, folder: &Path) -> Result<Imported, Problem> {
    let paths = &assistant.paths;
    let refused =
        |why: &str| Problem::new(Code::BadRequest, format!("{} {why}.", folder.display()));
    // Both programs keep the workspace in a folder of that name, beside their keys.
    let nested = Some(folder.join("workspace")).filter(|inner| kind_of(inner) != Kind::Obsidian);
    let root = nested.as_deref().unwrap_or(folder).canonicalize().at(folder)?;
    let is_own = |own: PathBuf| {
        own.canonicalize().is_ok_and(|own| root.starts_with(&own) || own.starts_with(&root))
    };
    if is_own(paths.notes()) || is_own(paths.memory()) {
        return Err(refused("holds Lantern's own files or is among them; name another folder"));
    }
    let entries: Vec<_> = files::walk(&root).collect();
    if !entries.iter().flatten().any(|entry| files::is_note(entry.path())) {
        return Err(refused("is not a folder with Markdown in it; name a workspace or a vault"));
    }
    let kind = kind_of(&root);
    let mut imported = Imported {
        kind,
        copied: 0,
        already_here: 0,
        persona: Vec::new(),
        renamed: Vec::new(),
        skipped: Vec::new(),
    };
    for entry in entries {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_file() => {
                let name = entry.path().strip_prefix(&root).unwrap_or(entry.path());
                match place(kind, &root, name).map(|to| imported.bring(paths, entry.path(), &to)) {
                    // The JSON repeats the Markdown, and settings belong to their machine.
                    None if kind == Kind::Lantern => {}
                    None => imported
                        .skipped
                        .push(format!("{} has no place in Lantern.", name.display())),
                    Some(Err(error)) if error.path == entry.path() => {
                        imported.skipped.push(error.to_string())
                    }
                    Some(brought) => brought?,
                }
            }
            Ok(entry) => {
                imported.skipped.push(format!("{} is a link or a device.", entry.path().display()))
            }
            Err(error) => imported.skipped.push(format!("{error}.")),
        }
    }
    Ok(imported)
}

fn kind_of(root: &Path) -> Kind {
    let has = |name: &str| root.join(name).exists();
    if has("records.json") && has("conversations") {
        Kind::Lantern
    } else if has("persona") && (has("memory") || has("kb")) || has("kb") && has("memory") {
        Kind::Froots
    } else if has("SOUL.md")
        || has("IDENTITY.md")
        || has("AGENTS.md") && (has("MEMORY.md") || has("memory"))
    {
        Kind::OpenClaw
    } else {
        Kind::Obsidian
    }
}

/// Where a file goes, from the home.
fn place(kind: Kind, root: &Path, name: &Path) -> Option<PathBuf> {
    let parts: Vec<&str> = name.iter().map(|part| part.to_str().unwrap_or_default()).collect();
    let is_persona = |file: &str| PERSONA.iter().any(|(own, _)| *own == file);
    let is_dated =
        |file: &str| file.get(..10).is_some_and(|day| day.parse::<jiff::civil::Date>().is_ok());
    let under = |folder: &str, name: &Path| Some(Path::new(folder).join(name));
    match (kind, &parts[..]) {
        (Kind::Obsidian, _) => {
            under("kb", &Path::new(root.file_name()?.to_str()?.trim_start_matches('.')).join(name))
        }
        (_, ["memory", file]) if is_dated(file) => under("memory/daily", file.as_ref()),
        (_, ["memory" | "skills", _, ..])
        | (Kind::Froots | Kind::Lantern, ["kb" | "persona", _, ..])
        | (Kind::Lantern, ["widgets", _]) => Some(name.into()),
        // There it is a ritual for the first run, not a standing instruction.
        (Kind::OpenClaw, ["BOOTSTRAP.md"]) => under("kb/OpenClaw", name),
        (_, [file]) if is_persona(file) => under("persona", name),
        (Kind::OpenClaw, ["MEMORY.md" | "memory.md"]) => under("memory", "learnings.md".as_ref()),
        _ if files::is_note(name) => under(&format!("kb/{kind:?}"), name),
        _ => None,
    }
}

impl Imported {
    fn bring(&mut self, paths: &Paths, from: &Path, name: &Path) -> Result<(), FileError> {
        let first = paths.home.join(name);
        let stem = first.file_stem().unwrap_or_default().display();
        let ending =
            first.extension().map(|ending| format!(".{}", ending.display())).unwrap_or_default();
        let others =
            (1..).map(|number| first.with_file_name(format!("{stem} (imported {number}){ending}")));
        for to in [first.clone()].into_iter().chain(others) {
            if is_same(from, &to)? {
                self.already_here += 1;
                break;
            }
            if to.symlink_metadata().is_err() || is_untouched(&to) {
                copy(from, &to)?;
                self.copied += 1;
                if to != first {
                    self.renamed.push(files::shown_name(paths, &to));
                } else if crate::persona::files(paths).any(|own| own == to) {
                    self.persona.push(files::shown_name(paths, &to));
                }
                break;
            }
        }
        Ok(())
    }
}

fn is_same(from: &Path, to: &Path) -> Result<bool, FileError> {
    let length = from.metadata().at(from)?.len();
    Ok(to.metadata().is_ok_and(|other| other.len() == length)
        && fs::read(to).ok() == Some(fs::read(from).at(from)?))
}

/// Still as Lantern made it.
fn is_untouched(path: &Path) -> bool {
    let mut text = files::read(path).ok().flatten().unwrap_or_default();
    text.replace_range(recent::section(&text).unwrap_or_default(), "");
    let is_it =
        |(name, template): &(&str, &str)| path.ends_with(name) && text.trim() == template.trim();
    PERSONA.iter().chain(&MEMORY).any(is_it) && files::refuse_if_open(path).is_ok()
}
