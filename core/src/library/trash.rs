//! Deleted notes, and versions that gave way to another. Each deletion is a folder named for its time.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use lantern_config::{Paths, create_private_folder, write_private};
use lantern_protocol::Problem;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Library, folder_of, missing, relocate, storable};
use crate::files;
use crate::forgetting::remove;

#[derive(Serialize, JsonSchema)]
pub struct Discarded {
    pub id: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// Where each file was.
    pub paths: Vec<String>,
}

pub fn all_files(paths: &Paths) -> impl Iterator<Item = PathBuf> + use<> {
    // A folder may have taken hidden files with it.
    let entries = walkdir::WalkDir::new(paths.trash()).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path)
}

impl Library<'_> {
    /// Of a note or a folder of notes.
    pub fn discard(&self, name: &str) -> Result<(), Problem> {
        let _held = files::hold(&self.0.paths)?;
        relocate(&self.locate_in_notes(name)?, &self.place_in_trash(name))?;
        self.0.memory.files_changed();
        Ok(())
    }

    /// Keeps a version that was never saved.
    pub fn discard_draft(&self, name: &str, text: &str) -> Result<(), Problem> {
        self.locate_text(name)?;
        self.copy_to_trash(name, storable(text)?.as_bytes())
    }

    pub(super) fn copy_to_trash(&self, name: &str, bytes: &[u8]) -> Result<(), Problem> {
        let copy = self.place_in_trash(name);
        copy.parent().map(create_private_folder).transpose()?;
        Ok(write_private(&copy, bytes)?)
    }

    fn place_in_trash(&self, name: &str) -> PathBuf {
        let now = self.0.clock.now().timestamp().as_millisecond();
        self.0.paths.trash().join(format!("{now}-{}", crate::short_id())).join(name)
    }

    /// Newest first.
    pub fn trash(&self) -> Vec<Discarded> {
        let (paths, mut all) = (&self.0.paths, BTreeMap::<_, Vec<String>>::new());
        for file in all_files(paths) {
            if let [_, _, id, name] =
                files::shown_name(paths, &file).splitn(4, '/').collect::<Vec<_>>()[..]
            {
                all.entry(id.to_owned()).or_default().push(name.into());
            }
        }
        let dated = |(id, paths): (String, _)| {
            let at = Timestamp::from_millisecond(id.split('-').next()?.parse().ok()?).ok()?;
            Some(Discarded { id, at, paths })
        };
        all.into_iter().rev().filter_map(dated).collect()
    }

    /// Beside any file that has taken its name. Gives where the first now is.
    pub fn restore(&self, id: &str) -> Result<String, Problem> {
        let (paths, _held) = (&self.0.paths, files::hold(&self.0.paths)?);
        let discarded = self.trash().into_iter().find(|own| own.id == id).ok_or_else(missing)?;
        let (folder, mut first) = (paths.trash().join(id), None);
        for name in &discarded.paths {
            let mut to = paths.home.join(name);
            let (stem, ending) = (
                to.file_stem().unwrap_or_default().to_owned(),
                to.extension().unwrap_or_default().to_owned(),
            );
            let mut copies = 0;
            while to.symlink_metadata().is_ok() {
                copies += 1;
                // A second persona file could not be opened, so it comes back as a note.
                let beside = if name.starts_with("persona/") { "kb" } else { folder_of(name) };
                to = paths
                    .home
                    .join(beside)
                    .join(format!("{} (restored {copies})", stem.display()))
                    .with_added_extension(&ending);
            }
            relocate(&folder.join(name), &to)?;
            first.get_or_insert(files::shown_name(paths, &to));
        }
        self.0.memory.files_changed();
        if !all_files(paths).any(|left| left.starts_with(&folder)) {
            remove(&folder)?;
        }
        first.ok_or_else(missing)
    }

    pub fn empty_trash(&self) -> Result<(), Problem> {
        remove(&self.0.paths.trash())
    }
}
