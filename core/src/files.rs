//! The user's Markdown files: found, read and changed without ever losing their own edits.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use lantern_config::saved::{MARK, in_style_of, plain};
use lantern_config::{AtPath, FileError, Paths, create_private_folder, lock_beside, write_private};
use lantern_protocol::limits::NOTE_BYTES;
use lantern_protocol::{Code, Problem};
use walkdir::{DirEntry, WalkDir};

use crate::memory::passages::is_item;

const EXTENSIONS: [&str; 3] = ["md", "markdown", "txt"];

pub fn is_note(path: &Path) -> bool {
    path.extension()
        .is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// Everything under `root` that is not hidden. No link under it is followed.
pub fn walk(root: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<> {
    let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_shown);
    let exists = root.exists();
    entries.filter(move |_| exists)
}

/// How a file is named to people and models: from the home, with forward slashes.
pub fn shown_name(paths: &Paths, path: &Path) -> String {
    let parts = path.strip_prefix(&paths.home).unwrap_or(path).iter();
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// Where `name` really is, if that is inside `root` and is no part of the persona. It need not exist.
pub fn inside(paths: &Paths, root: &Path, name: &Path) -> Result<PathBuf, Problem> {
    let refused = |why: &str| Problem::new(Code::Forbidden, format!("{} {why}.", name.display()));
    let is_plain = |part: Component| match part {
        Component::Normal(part) => !part.as_encoded_bytes().starts_with(b"."),
        other => other == Component::CurDir,
    };
    if !name.components().all(is_plain) {
        return Err(refused("leaves its folder or is hidden; use a plain path inside the folder"));
    }
    create_private_folder(root)?;
    let path = real(&root.join(name)).map_err(|_| refused("is behind a broken link"))?;
    if !path.starts_with(real(root)?) {
        return Err(refused("is behind a link that leaves its folder"));
    }
    let persona = crate::persona::files(paths).chain([paths.persona()]);
    if persona.filter_map(|own| real(&own).ok()).any(|own| path.starts_with(own)) {
        return Err(refused("is part of the persona, which only edit_persona may change"));
    }
    Ok(path)
}

/// Follows every link in the part of the path that exists.
fn real(path: &Path) -> Result<PathBuf, FileError> {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(path);
    let rest = path.strip_prefix(existing).into_iter().flatten();
    Ok(rest.fold(existing.canonicalize().at(existing)?, |path, part| path.join(part)))
}

/// None if there is no such file. A byte order mark is kept, so that a change keeps it too.
fn read_marked(path: &Path) -> Result<Option<String>, Problem> {
    let unfit = |why: &str| Problem::new(Code::BadRequest, format!("{} {why}.", path.display()));
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata.at(path)?,
    };
    if !metadata.is_file() || metadata.len() > NOTE_BYTES {
        return Err(unfit(&format!(
            "is not a file of at most {} MiB; split or move it",
            NOTE_BYTES >> 20
        )));
    }
    let bytes = fs::read(path).at(path)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(unfit("is not text in UTF-8; save it as UTF-8"));
    }
    let mark = encoding_rs::Encoding::for_bom(&bytes).map(|_| MARK);
    Ok(Some(mark.into_iter().map(String::from).chain([text.into()]).collect()))
}

/// The text with plain line endings, however it was saved.
pub fn read(path: &Path) -> Result<Option<String>, Problem> {
    Ok(read_marked(path)?.as_deref().map(plain))
}

/// Nothing else in Lantern changes a file for as long as the result is held.
pub fn hold(paths: &Paths) -> Result<fs::File, FileError> {
    lock_beside(&paths.home.join("files"))
}

/// Replaces the file with what `edit` makes of its text at this moment, in the same style.
pub fn change(
    paths: &Paths,
    path: &Path,
    edit: impl FnOnce(Option<&str>) -> Result<String, Problem>,
) -> Result<(), Problem> {
    let _held = hold(paths)?;
    let path = &real(path)?;
    let saved = read_marked(path)?;
    let old = saved.as_deref().map(plain);
    let new = edit(old.as_deref())?;
    if old.as_ref() == Some(&new) {
        return Ok(());
    }
    refuse_if_open(path)?;
    if read_marked(path)? != saved {
        return Err(changed_meanwhile(path));
    }
    path.parent().map(create_private_folder).transpose()?;
    Ok(write_private(path, in_style_of(&saved.unwrap_or_default(), &new))?)
}

/// As `change`, only if the file is still as it was `seen`.
pub fn replace(paths: &Paths, path: &Path, seen: Option<&str>, new: String) -> Result<(), Problem> {
    change(paths, path, |old| if old == seen { Ok(new) } else { Err(changed_meanwhile(path)) })
}

/// A new paragraph is kept apart from the one before, and an item or a row joins its kind.
pub fn append(paths: &Paths, path: &Path, text: &str) -> Result<(), Problem> {
    change(paths, path, |old| {
        let old = old.unwrap_or_default();
        let is_apart = old.trim().is_empty()
            || old.ends_with("\n\n")
            || text.starts_with('\n')
            || is_item(text);
        Ok(joined(old, &format!("{}{text}", if is_apart { "" } else { "\n" })))
    })
}

/// `text` on lines of its own after `old`.
pub fn joined(old: &str, text: &str) -> String {
    let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
    format!("{old}{gap}{}\n", text.trim_end())
}

pub fn changed_meanwhile(path: &Path) -> Problem {
    let name = path.file_name().unwrap_or_default().display();
    Problem::new(
        Code::Conflict,
        format!("{name} has just been changed, so it was left alone; try again."),
    )
}

/// Vim, nano, Kate, Emacs and LibreOffice each leave a mark beside a file that is being edited.
pub fn refuse_if_open(path: &Path) -> Result<(), Problem> {
    let name = path.file_name().unwrap_or_default().display();
    let marks = [
        format!(".{name}.swp"),
        format!(".{name}.kate-swp"),
        format!(".#{name}"),
        format!(".~lock.{name}#"),
    ];
    match marks.iter().find(|mark| path.with_file_name(mark).symlink_metadata().is_ok()) {
        Some(mark) => Err(Problem::new(
            Code::Conflict,
            format!(
                "{name} is open in an editor, so it was left alone; close it, or remove {mark}."
            ),
        )),
        None => Ok(()),
    }
}
