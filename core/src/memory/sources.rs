//! What is indexed: each file, and each turn of a conversation.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use lantern_config::{AtPath, Paths};
use lantern_protocol::{Category, Problem};
use regex::Regex;
use secrecy::SecretString;

use super::passages;
use crate::files;
use crate::store::{Store, TurnId};
use crate::text::{pattern, visible, without_keys};

static DATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}"));
/// Begins each passage that the assistant said.
pub const REPLY_MARK: &str = "Assistant: ";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// Its path from the home.
    File(String),
    Turn(TurnId),
}

/// A source as it is now.
pub struct Document {
    pub path: String,
    pub category: Category,
    pub date: String,
    pub entries: Vec<Entry>,
    /// Why it has no entries, if it could not be read.
    pub problem: Option<String>,
}

pub struct Entry {
    pub text: String,
    /// Its title and heading, if they help to say what it means.
    pub topic: String,
    /// Those, and its date in words.
    pub about: String,
    /// The assistant's words or a mere question, which are weaker evidence than a statement.
    pub is_secondhand: bool,
}

pub struct Sources {
    pub paths: Paths,
    pub store: Arc<Store>,
    pub zone: TimeZone,
    pub keys: Vec<SecretString>,
}

/// The notes and the memory files, and any folder among them that cannot be listed.
pub fn note_files(paths: &Paths) -> impl Iterator<Item = PathBuf> {
    [paths.memory(), paths.notes()].into_iter().flat_map(|root| files::walk(&root)).filter_map(
        |entry| match entry {
            Ok(entry) if entry.file_type().is_dir() => None,
            Ok(entry) if entry.path_is_symlink() && entry.path().is_dir() => {
                Some(entry.into_path())
            }
            Ok(entry) => Some(entry.into_path()).filter(|path| files::is_note(path)),
            Err(error) => error.path().map(Into::into),
        },
    )
}

/// Reads one of `note_files`, unless it is a link that leaves its folder.
pub fn read_note(paths: &Paths, path: &Path) -> Result<String, Problem> {
    for root in [paths.memory(), paths.notes()].iter().filter(|_| path.is_symlink()) {
        if let Ok(name) = path.strip_prefix(root) {
            files::inside(paths, root, name)?;
        }
    }
    if path.is_dir() {
        return std::fs::read_dir(path).at(path).map(|_| String::new()).map_err(Into::into);
    }
    Ok(files::read(path)?.unwrap_or_default())
}

impl Sources {
    /// Each with a text that changes whenever it does.
    pub fn file_versions(&self) -> Vec<(Origin, String)> {
        let version = |path: PathBuf| {
            let version = path.metadata().map(|metadata| {
                // A copy that keeps its date, or a change of permissions, shows only in this.
                #[cfg(unix)]
                let changed = {
                    use std::os::unix::fs::MetadataExt;
                    (metadata.ctime(), metadata.ctime_nsec())
                };
                #[cfg(not(unix))]
                let changed = metadata.modified().ok();
                format!("{} {changed:?}", metadata.len())
            });
            (Origin::File(files::shown_name(&self.paths, &path)), version.unwrap_or_default())
        };
        note_files(&self.paths).map(version).collect()
    }

    pub fn turn_versions(&self, first: TurnId) -> Result<Vec<(Origin, String)>, Problem> {
        let versions = self.store.turn_versions(first)?.into_iter();
        Ok(versions.map(|(turn, version)| (Origin::Turn(turn), version)).collect())
    }

    /// None if it has gone.
    pub fn read(&self, origin: &Origin) -> Result<Option<Document>, Problem> {
        match origin {
            Origin::File(name) => Ok(Some(self.file(name))),
            Origin::Turn(turn) => self.turn(*turn),
        }
    }

    fn file(&self, name: &str) -> Document {
        let path = self.paths.home.join(name);
        let category = match name.strip_prefix("memory/") {
            Some("context.md") => Category::Context,
            Some("decisions.md") => Category::Decisions,
            Some(log) if log.starts_with("daily/") => Category::Daily,
            Some(_) => Category::Learnings,
            None => Category::Note,
        };
        let (text, problem) = match read_note(&self.paths, &path) {
            Ok(_) if name.contains(char::REPLACEMENT_CHARACTER) && !path.exists() => {
                (String::new(), Some(format!("The name of {name} is not UTF-8; rename it.")))
            }
            Ok(text) => (self.clean(&text), None),
            Err(problem) => (String::new(), Some(problem.message)),
        };
        let named_date = date_in(name);
        let saved = path.metadata().and_then(|metadata| metadata.modified()).ok();
        let saved =
            saved.and_then(|time| Timestamp::try_from(time).ok()).map(|at| self.date_of(at));
        let title = path.file_stem().filter(|_| category == Category::Note).unwrap_or_default();
        let title = title.to_string_lossy().replace(['_', '-'], " ");
        let entry = |passage: passages::Passage| {
            let heading = crate::text::clipped(passage.heading, 100);
            let own_date =
                passage.text.strip_suffix(passages::bare(passage.text)).and_then(date_in);
            let date = own_date.or(date_in(&heading)).or(named_date);
            // Dates and numbers would only blur its meaning.
            let mut topic = vec![title.as_str(), &heading];
            topic.retain(|part| !part.is_empty() && !part.contains(|c: char| c.is_ascii_digit()));
            topic.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
            let about = format!("{title} {heading} {}", in_words(date));
            Entry {
                text: passage.text.into(),
                topic: topic.join(", "),
                about,
                is_secondhand: false,
            }
        };
        let date = named_date.or(saved).map(|date| date.to_string()).unwrap_or_default();
        let entries = passages::split(&text).into_iter().map(entry).collect();
        Document { path: name.into(), category, date, entries, problem }
    }

    fn turn(&self, id: TurnId) -> Result<Option<Document>, Problem> {
        let Some(turn) = self.store.turn(id)?.filter(|turn| !turn.sealed) else { return Ok(None) };
        let date = turn.at.parse().ok().map(|at| self.date_of(at));
        let mut entries = Vec::new();
        // Lantern's own words only repeat what is kept elsewhere.
        // Activity is kept out, since it has a consent of its own.
        let parts = turn.script.as_ref().map_or(2 - usize::from(turn.shows.is_some()), |script| {
            usize::from(!script.is_unprompted)
        });
        for (mark, text) in [("", &turn.said), (REPLY_MARK, &turn.reply)].into_iter().take(parts) {
            entries.extend(passages::split(&self.clean(text)).iter().map(|passage| Entry {
                text: format!("{mark}{}", passage.text),
                topic: String::new(),
                about: in_words(date),
                is_secondhand: !mark.is_empty() || crate::words::is_only_asking(passage.text),
            }));
        }
        let (path, date) =
            (turn_path(&turn.thread), date.map(|date| date.to_string()).unwrap_or_default());
        Ok(Some(Document { path, category: Category::Conversation, date, entries, problem: None }))
    }

    fn clean(&self, text: &str) -> String {
        without_keys(&visible(text), &self.keys)
    }

    fn date_of(&self, at: Timestamp) -> Date {
        self.zone.to_datetime(at).date()
    }
}

pub fn turn_path(thread: &str) -> String {
    format!("threads/{thread}")
}

fn date_in(text: &str) -> Option<Date> {
    DATE.find(text)?.as_str().parse().ok()
}

fn in_words(date: Option<Date>) -> String {
    date.map(|date| date.strftime("%-d %B %Y %F").to_string()).unwrap_or_default()
}
