//! Who the assistant is, read afresh for every message.

use std::path::PathBuf;
use std::sync::LazyLock;

use lantern_config::data::{MEMORY, PERSONA};
use lantern_config::{Paths, create_private_folder, write_private};
use lantern_protocol::Problem;
use regex::Regex;

use crate::files;
use crate::text::{clipped, one_line, pattern, visible};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->"));

/// Each file that says something, by name.
#[derive(Default)]
pub struct Persona(Vec<(&'static str, String)>);

pub fn files(paths: &Paths) -> impl Iterator<Item = PathBuf> {
    PERSONA.iter().map(|(name, _)| paths.persona().join(name))
}

/// With any that an import has left beside them.
pub fn all_files(paths: &Paths) -> impl Iterator<Item = PathBuf> {
    files::walk(&paths.persona())
        .flatten()
        .map(|entry| entry.into_path())
        .filter(|path| files::is_note(path))
}

/// Gives a new home its folders and files. A file that the user has deleted stays deleted.
pub fn furnish(paths: &Paths) -> Result<(), Problem> {
    for (folder, templates) in [
        (paths.persona(), &PERSONA[..]),
        (paths.memory(), &MEMORY),
        (paths.notes(), &[]),
        (paths.widgets(), &[]),
    ] {
        if folder.symlink_metadata().is_err() {
            create_private_folder(&folder)?;
            for (name, text) in templates {
                write_private(&folder.join(name), text)?;
            }
        }
    }
    Ok(())
}

impl Persona {
    pub fn read(paths: &Paths) -> Result<Self, Problem> {
        let mut parts = Vec::new();
        for (name, _) in PERSONA {
            let text = files::read(&paths.persona().join(name))?.unwrap_or_default();
            let text = visible(COMMENT.replace_all(&text, "").trim());
            parts.extend((!text.is_empty()).then_some((name, text)));
        }
        Ok(Self(parts))
    }

    /// The other files tell of the owner.
    pub fn for_guests(mut self) -> Self {
        self.0.retain(|part| part.0 == "IDENTITY.md");
        self
    }

    pub fn about_user(self) -> String {
        self.0.into_iter().find(|part| part.0 == "USER.md").unwrap_or_default().1
    }

    /// With at most `characters` of each file.
    pub fn in_full(&self, characters: usize) -> String {
        let part = |(name, text): &(&str, String)| {
            format!("<{name}>\n{}\n</{name}>", clipped(text, characters))
        };
        self.0.iter().map(part).collect::<Vec<_>>().join("\n")
    }

    pub fn in_brief(&self, characters: usize) -> String {
        let part = |(name, text): &(&str, String)| {
            let lead = if *name == "USER.md" { "About the user: " } else { "" };
            format!("{lead}{}", one_line(text, characters))
        };
        self.0.iter().map(part).collect::<Vec<_>>().join(" ")
    }
}
