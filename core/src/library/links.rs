//! Which note a `[[link]]` means, and which notes link to one.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use lantern_protocol::{Excerpt, Problem};
use regex::Regex;

use super::{Library, as_note, folder_of, title_of};
use crate::files;
use crate::text::pattern;

static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[\[([^\[\]|]+)"));

/// The path of every note, by its title in lower case.
pub struct Names(HashMap<String, Vec<String>>);

impl Names {
    /// From the note `from`: the nearest with that name, or else as an error where it would be made.
    pub fn resolve(&self, link: &str, from: &str) -> Result<String, String> {
        // A `#` is followed by a heading, unless it is part of the name.
        self.find(link, from)
            .or_else(|_| self.find(link.split('#').next().unwrap_or_default(), from))
    }

    fn find(&self, link: &str, from: &str) -> Result<String, String> {
        let link = link.trim().trim_start_matches("kb/");
        if link.is_empty() {
            return Ok(from.into());
        }
        let (lower, new) = (link.to_lowercase(), as_note(&format!("kb/{link}")));
        let within = format!("/{}", folder_of(&lower));
        let is_meant = |path: &&String| {
            within == "/" || format!("/{}", folder_of(path)).to_lowercase().ends_with(&within)
        };
        let candidates = self.0.get(title_of(&lower)).into_iter().flatten().filter(is_meant);
        let nearest =
            candidates.min_by_key(|path| (folder_of(path) != folder_of(from), path.len(), *path));
        nearest.cloned().ok_or(new)
    }

    /// Those whose path holds every word, with the titles that begin so first.
    pub fn matching(&self, words: &str, most: usize) -> Vec<&str> {
        let words = words.trim().to_lowercase();
        let mut found = Vec::new();
        for (title, path) in
            self.0.iter().flat_map(|(title, paths)| paths.iter().map(move |path| (title, path)))
        {
            let lower = path.trim_start_matches("kb/").to_lowercase();
            if words.split_whitespace().all(|word| lower.contains(word)) {
                found.push((!title.starts_with(&words), title, path.as_str()));
            }
        }
        found.sort_unstable();
        found.into_iter().take(most).map(|(.., path)| path).collect()
    }

    /// The shortest link that means this note from anywhere.
    pub fn link_to<'a>(&self, path: &'a str) -> &'a str {
        match self.0.get(&title_of(path).to_lowercase()).map_or(0, Vec::len) {
            ..=1 => title_of(path),
            _ => path.trim_start_matches("kb/").trim_end_matches(".md"),
        }
    }
}

impl Library<'_> {
    pub fn names(&self) -> Names {
        let (paths, mut names) = (&self.0.paths, HashMap::<_, Vec<_>>::new());
        for entry in files::walk(&paths.notes()).flatten() {
            if !entry.file_type().is_dir() && files::is_note(entry.path()) {
                let path = files::shown_name(paths, entry.path());
                names.entry(title_of(&path).to_lowercase()).or_default().push(path);
            }
        }
        Names(names)
    }

    /// Each other note that links to this one, with the passage that does.
    pub fn backlinks(&self, path: &str, names: &Names) -> Result<Vec<Excerpt>, Problem> {
        let mut linking = BTreeMap::new();
        for passage in self.0.memory.linking_passages(title_of(path))? {
            let leads_here = |link: regex::Captures| {
                names.resolve(&link[1], &passage.path).unwrap_or_else(|new| new) == path
            };
            if passage.path != path && LINK.captures_iter(&passage.text).any(leads_here) {
                linking.entry(passage.path.clone()).or_insert(passage);
            }
        }
        Ok(linking.into_values().collect())
    }
}
