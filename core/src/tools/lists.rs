//! Lists, kept as Markdown tasks in `kb/`.

use std::path::PathBuf;
use std::sync::LazyLock;

use lantern_config::data::SENTENCES;
use lantern_protocol::{Problem, Risk};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Author, Entry, Job, Reach, Refusal, Scene, Tool, entry, notes, quoted};
use crate::script::{Offer, Order};
use crate::store::Key;
use crate::text::{count, one_line, pattern};
use crate::wording::{few, listed, say};
use crate::{Assistant, files, words};

const USUAL_LIST: &str = "to do";
const READ_OUT: usize = 30;

/// Its mark, its box if it has one, and its words.
static ITEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\s*(?:[-*+]|\d{1,3}[.)])\s+)(?:\[([ xX])\]\s+)?(\S.*?)\s*$"));
static JOINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i),? and |[,;] "));

pub fn tools() -> Vec<Entry> {
    vec![entry::<EditList>(), entry::<ReadList>()]
}

struct List {
    name: String,
    path: PathBuf,
}

impl List {
    /// The note of that name in any folder, or a new one. With no name, the list used last.
    fn find(assistant: &Assistant, name: Option<&str>) -> Result<Self, Problem> {
        let last: Option<String> = assistant.store.read(|ledger| ledger.state(Key::LastList))?;
        let name = words::words(name.or(last.as_deref()).unwrap_or(USUAL_LIST)).join(" ");
        let (name, root) = (name.trim_end_matches(" list"), assistant.paths.notes());
        let key = |name: &str| match words::words(name)
            .concat()
            .trim_end_matches("list")
            .trim_end_matches('s')
        {
            "grocery" | "grocerie" => "shopping".into(),
            key => key.to_owned(),
        };
        let is_it = |path: &PathBuf| {
            files::is_note(path)
                && path.file_stem().is_some_and(|stem| key(&stem.to_string_lossy()) == key(name))
        };
        let own = Some(root.join(format!("{name}.md"))).filter(|path| path.is_file());
        let found = own.or_else(|| {
            files::walk(&root)
                .flatten()
                .map(|entry| entry.into_path())
                .filter(is_it)
                .min_by_key(|path| (path.iter().count(), path.clone()))
        });
        let file =
            found.as_ref().and_then(|path| path.strip_prefix(&root).ok()?.to_str()).unwrap_or(name);
        Ok(Self { path: notes::locate(&assistant.paths, file)?, name: name.into() })
    }

    fn title(&self) -> String {
        say!(list, name = self.name)
    }

    fn open_items(&self) -> Result<Vec<String>, Problem> {
        let text = files::read(&self.path)?.unwrap_or_default();
        Ok(text
            .lines()
            .filter_map(item_in)
            .filter(|item| item.1)
            .map(|item| item.0.into())
            .collect())
    }
}

/// Its words, and whether it is still open.
fn item_in(line: &str) -> Option<(&str, bool)> {
    let found = ITEM.captures(line)?;
    Some((found.get(3)?.as_str(), found.get(2).is_none_or(|mark| mark.as_str() == " ")))
}

fn split_items(text: &str) -> Vec<String> {
    let (text, mut items, mut start) = (one_line(text, usize::MAX), Vec::new(), 0);
    let lower = text.to_ascii_lowercase();
    let is_inside_one = |at: usize| {
        SENTENCES.single_items.iter().any(|own| {
            lower.match_indices(own).any(|(start, _)| (start..start + own.len()).contains(&at))
        })
    };
    for joint in JOINT.find_iter(&text).filter(|joint| !is_inside_one(joint.start())) {
        items.extend(text.get(start..joint.start()));
        start = joint.end();
    }
    items
        .into_iter()
        .chain(text.get(start..))
        .filter(|item| !item.is_empty())
        .map(Into::into)
        .collect()
}

/// Changes one of the user's lists, such as shopping or to do.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EditList {
    action: Action,
    list: Option<String>,
    /// With commas between them.
    items: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Add,
    Tick,
    Remove,
    Clear,
}

impl Tool for EditList {
    const NAME: &str = "edit_list";
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::Changes;

    fn prepare(mut self, Scene { assistant, author, .. }: &Scene) -> Result<Job, Refusal> {
        let (list, said) =
            (List::find(assistant, self.list.as_deref())?, self.items.clone().unwrap_or_default());
        if self.action == Action::Clear && *author != Author::Confirmed {
            self.list = Some(list.name.clone());
            let question = say!(
                list_clear,
                list = list.title(),
                count = count(list.open_items()?.len(), "item")
            );
            return Ok(Self::asking(question, Offer::of(Order::new(Self::NAME, self))));
        }
        if self.action != Action::Clear && split_items(&said).is_empty() {
            return Err("Name at least one item.".into());
        }
        let intent = format!(
            "{} {} on your {}",
            json!(self.action).as_str().unwrap_or_default(),
            quoted(&said),
            list.title()
        );
        let assistant = assistant.clone();
        Ok(Self::blocking_job(intent, move || {
            if self.action != Action::Add && !list.path.exists() {
                return Ok(say!(list_empty, list = list.title()));
            }
            let mut reply = String::new();
            files::change(&assistant.paths, &list.path, |old| {
                let old = old.unwrap_or_default();
                let mut lines: Vec<String> = old.lines().map(Into::into).collect();
                reply = self.action.apply(&mut lines, &said, &list.title());
                Ok(if old.lines().eq(&lines) {
                    old.into()
                } else {
                    lines.iter().flat_map(|line| [line, "\n"]).collect()
                })
            })?;
            assistant.memory.files_changed();
            assistant.store.write(|ledger| ledger.set_state(Key::LastList, &list.name))?;
            Ok(reply)
        }))
    }
}

impl Action {
    /// Gives what to say of it.
    fn apply(self, lines: &mut Vec<String>, said: &str, list: &str) -> String {
        if self == Self::Clear {
            lines.retain(|line| item_in(line).is_none());
            return say!(list_cleared, list = list);
        }
        // "Call Ana and Ben" may be one item that is there already.
        let is_whole = find_item(lines, said, true).is_some();
        let (mut changed, mut left) = (Vec::new(), Vec::new());
        for item in if is_whole { vec![said.into()] } else { split_items(said) } {
            let found = find_item(lines, &item, true)
                .or_else(|| find_item(lines, &item, false).filter(|_| self != Self::Add));
            let is_open = found.is_some_and(|at| item_in(&lines[at]).is_some_and(|item| item.1));
            match (self, found) {
                (Self::Add, None) => insert(lines, &item),
                (Self::Add, Some(at)) if !is_open => {
                    lines[at] = ITEM.replace(&lines[at], "${1}[ ] $3").into()
                }
                (Self::Tick, Some(at)) => lines[at] = ITEM.replace(&lines[at], "${1}[x] $3").into(),
                (Self::Remove, Some(at)) => drop(lines.remove(at)),
                _ => {
                    left.push(item);
                    continue;
                }
            }
            changed.push(item);
        }
        let [changed, left] =
            [changed, left].map(|items| Some(listed(items)).filter(|items| !items.is_empty()));
        let changed = changed.map(|items| match self {
            Self::Add => say!(list_added, items = items, list = list),
            Self::Tick => say!(list_ticked, items = items),
            _ => say!(list_removed, items = items, list = list),
        });
        let left = left.map(|items| {
            if self == Self::Add {
                say!(list_has, items = items, list = list)
            } else {
                say!(list_lacks, items = items, list = list)
            }
        });
        changed.into_iter().chain(left).collect::<Vec<_>>().join(" ")
    }
}

/// The line that says just this, open ones first; or, loosely, the only open one that says it and more.
fn find_item(lines: &[String], item: &str, is_exact: bool) -> Option<usize> {
    let items = lines.iter().enumerate().filter_map(|(at, line)| Some((at, item_in(line)?)));
    let fitting = items.filter(|(_, (own, is_open))| match is_exact {
        true => {
            own.eq_ignore_ascii_case(item)
                || (words::describes(item, own) && words::describes(own, item))
        }
        false => *is_open && words::describes(item, own),
    });
    let fitting: Vec<_> = fitting.collect();
    fitting
        .iter()
        .min_by_key(|(_, (_, is_open))| !is_open)
        .map(|own| own.0)
        .filter(|_| is_exact || fitting.len() == 1)
}

/// After the last item and whatever is indented under it.
fn insert(lines: &mut Vec<String>, item: &str) {
    let last = lines.iter().rposition(|line| item_in(line).is_some());
    if last.is_none() && lines.last().is_some_and(|line| !line.trim().is_empty()) {
        lines.push(String::new());
    }
    let under = |last: usize| {
        lines[last + 1..].iter().take_while(|line| line.starts_with([' ', '\t'])).count()
    };
    lines.insert(last.map_or(lines.len(), |last| last + 1 + under(last)), format!("- [ ] {item}"));
}

/// Reads the open items of one of the user's lists.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadList {
    list: Option<String>,
}

impl Tool for ReadList {
    const NAME: &str = "read_list";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::ReadsNotes;

    fn prepare(self, Scene { assistant, author, .. }: &Scene) -> Result<Job, Refusal> {
        let list = List::find(assistant, self.list.as_deref())?;
        let most = if *author == Author::Model { usize::MAX } else { READ_OUT };
        Ok(Self::blocking_job(format!("read your {}", list.title()), move || {
            Ok(match list.open_items()? {
                items if items.is_empty() => say!(list_empty, list = list.title()),
                items => say!(
                    list_read,
                    list = list.title(),
                    items = few(items.into_iter(), most, "and")
                ),
            })
        }))
    }
}
