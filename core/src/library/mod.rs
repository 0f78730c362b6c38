//! The notes, the memory files and the persona, as the owner reads and edits them. Each is named
//! from the home, such as `kb/plans/garden.md`.

mod links;
pub(crate) mod trash;

use std::fs;
use std::path::{Path, PathBuf};

use lantern_config::data::PERSONA;
use lantern_config::{AtPath, create_private_folder};
use lantern_protocol::limits::{IMAGE_BYTES, NOTE_BYTES, PATH_BYTES};
use lantern_protocol::{Code, Problem};
pub use links::Names;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use trash::Discarded;

use crate::text::fingerprint;
use crate::{Assistant, files};

const IMAGES: [(&str, &str); 7] = [
    ("avif", "image/avif"),
    ("gif", "image/gif"),
    ("jpeg", "image/jpeg"),
    ("jpg", "image/jpeg"),
    ("png", "image/png"),
    ("svg", "image/svg+xml"),
    ("webp", "image/webp"),
];

pub struct Library<'a>(&'a Assistant);

#[derive(Serialize, JsonSchema)]
pub struct Document {
    pub path: String,
    /// With plain line endings.
    pub text: String,
    /// Null if there is no such file.
    pub version: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revision {
    pub path: String,
    pub text: String,
    /// The one that was edited. Null for a new file.
    pub version: Option<String>,
    /// Saves over any other version, which goes to the trash.
    #[serde(default)]
    pub overwrite: bool,
}

pub struct Listed {
    pub path: String,
    pub is_folder: bool,
}

/// A file's name without its folder or its ending.
pub fn title_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').filter(|_| files::is_note(name.as_ref())).map_or(name, |(stem, _)| stem)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').unwrap_or_default().0
}

/// With `.md`, unless it has a note's ending.
pub fn as_note(path: &str) -> String {
    if files::is_note(path.as_ref()) { path.into() } else { format!("{path}.md") }
}

fn version_of(text: &str) -> String {
    format!("{:x}", fingerprint(text))
}

fn wrong(message: impl ToString) -> Problem {
    Problem::new(Code::BadRequest, message)
}

fn missing() -> Problem {
    Problem::new(Code::NotFound, "There is no such file; it may have been moved or deleted.")
}

/// Never over another file.
fn relocate(from: &Path, to: &Path) -> Result<(), Problem> {
    from.symlink_metadata().map_err(|_| missing())?;
    if to.symlink_metadata().is_ok() || to.starts_with(from) {
        return Err(Problem::new(Code::Conflict, "That name is taken; choose another."));
    }
    files::refuse_if_open(from)?;
    to.parent().map(create_private_folder).transpose()?;
    Ok(fs::rename(from, to).at(to)?)
}

impl Assistant {
    pub fn library(&self) -> Library<'_> {
        Library(self)
    }
}

impl Library<'_> {
    /// A file that is not there reads as empty.
    pub fn read(&self, path: &str) -> Result<Document, Problem> {
        let text = files::read(&self.locate_text(path)?)?;
        let version = text.as_deref().map(version_of);
        Ok(Document { path: path.into(), text: text.unwrap_or_default(), version })
    }

    /// Gives the new version.
    pub fn save(&self, revision: Revision) -> Result<String, Problem> {
        let Revision { path: name, text, version, overwrite } = revision;
        let (path, text) = (self.locate_text(&name)?, storable(&text)?);
        let saved = version_of(&text);
        files::change(&self.0.paths, &path, |old| match old {
            _ if old.map(version_of) == version || old == Some(&text) => Ok(text),
            Some(_) if overwrite => {
                self.copy_to_trash(&name, &fs::read(&path).at(&path)?).map(|()| text)
            }
            None if overwrite => Ok(text),
            _ => Err(files::changed_meanwhile(&path)),
        })?;
        self.0.memory.files_changed();
        Ok(saved)
    }

    /// Of a note or a folder of notes. Gives its new name, which for a note keeps its ending.
    pub fn rename(&self, from: &str, to: &str) -> Result<String, Problem> {
        let (_held, old) = (files::hold(&self.0.paths)?, self.locate_in_notes(from)?);
        let to = match old.extension().filter(|_| old.is_file() && !files::is_note(to.as_ref())) {
            Some(ending) => format!("{to}.{}", ending.display()),
            None => to.into(),
        };
        let new = self.locate_in_notes(&to)?;
        if new != old {
            relocate(&old, &new)?;
        }
        self.0.memory.files_changed();
        Ok(to)
    }

    /// Its folders and then its notes, each by name.
    pub fn list(&self, folder: &str) -> Result<Vec<Listed>, Problem> {
        let Ok(entries) = fs::read_dir(self.locate(&format!("{folder}/"))?) else {
            return Ok(Vec::new());
        };
        let listed = |entry: fs::DirEntry| {
            let (name, is_folder) =
                (entry.file_name().into_string().ok()?, entry.file_type().ok()?.is_dir());
            let is_shown = !name.starts_with('.') && (is_folder || files::is_note(name.as_ref()));
            is_shown.then(|| Listed { path: format!("{folder}/{name}"), is_folder })
        };
        let mut all: Vec<_> = entries.flatten().filter_map(listed).collect();
        all.sort_by_cached_key(|own| (!own.is_folder, own.path.to_lowercase()));
        Ok(all)
    }

    /// Its content type, and its bytes.
    pub fn image(&self, name: &str) -> Result<(&'static str, Vec<u8>), Problem> {
        let path = self.locate_in_notes(name)?;
        let is_its = |own: &&(&str, &str)| {
            path.extension().is_some_and(|its| its.eq_ignore_ascii_case(own.0))
        };
        let size = path.metadata().ok().filter(fs::Metadata::is_file).ok_or_else(missing)?.len();
        let Some((_, kind)) = IMAGES.iter().find(is_its).filter(|_| size <= IMAGE_BYTES) else {
            return Err(wrong(format!(
                "That is not an image of at most {} MiB.",
                IMAGE_BYTES >> 20
            )));
        };
        Ok((kind, fs::read(&path).at(&path)?))
    }

    fn locate(&self, name: &str) -> Result<PathBuf, Problem> {
        let (paths, (whole, part)) = (&self.0.paths, PATH_BYTES);
        if name.len() > whole
            || name.split('/').any(|own| own.len() > part)
            || name.contains(char::is_control)
        {
            return Err(wrong(format!(
                "A name is printable, and at most {part} bytes; shorten it."
            )));
        }
        let path = match name.split_once('/') {
            Some(("kb", rest)) => files::inside(paths, &paths.notes(), rest.as_ref())?,
            Some(("memory", rest)) => files::inside(paths, &paths.memory(), rest.as_ref())?,
            Some(("persona", file)) if PERSONA.iter().any(|own| own.0 == file) => {
                paths.persona().join(file)
            }
            _ => {
                return Err(wrong(
                    "A path begins with kb/ or memory/, or names a file of the persona.",
                ));
            }
        };
        match path.ancestors().skip(1).any(Path::is_file) {
            true => Err(wrong("A part of that path is a file, not a folder; choose another.")),
            false => Ok(path),
        }
    }

    fn locate_text(&self, name: &str) -> Result<PathBuf, Problem> {
        let path = Some(self.locate(name)?).filter(|path| files::is_note(path));
        path.ok_or_else(|| {
            wrong("That is not a note; its name must end in .md, .markdown or .txt.")
        })
    }

    /// If it is a link, the link itself and not what it leads to.
    fn locate_in_notes(&self, name: &str) -> Result<PathBuf, Problem> {
        let last = name
            .strip_prefix("kb/")
            .and_then(|_| name.rsplit('/').next())
            .filter(|own| !["", "."].contains(own));
        let last =
            last.ok_or_else(|| wrong("That names nothing in kb/; give a note or a folder there."))?;
        self.locate(name)?;
        Ok(self.locate(&format!("{}/", folder_of(name)))?.join(last))
    }
}

/// What could not be read back is not written.
fn storable(text: &str) -> Result<String, Problem> {
    // Each line may gain a byte as it is saved.
    if (text.len() + text.matches('\n').count()) as u64 > NOTE_BYTES {
        let message = format!("A note is at most {} MiB; split it.", NOTE_BYTES >> 20);
        return Err(Problem::new(Code::TooLarge, message));
    }
    match text.contains('\0') {
        true => Err(wrong("The text holds a null character; remove it.")),
        false => Ok(lantern_config::saved::plain(text)),
    }
}
