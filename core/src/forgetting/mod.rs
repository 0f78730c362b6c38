//! Removes text from everywhere that it is kept: files, turns, summaries, the index, free pages.

mod chunk;
mod units;
mod wording;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use lantern_config::data::PERSONA;
use lantern_config::{AtPath, write_private};
use lantern_protocol::{Code, Excerpt, ForgetReply, ForgetRequest, Problem};
use serde_json::Value;
use units::Lost;
use wording::{Wording, says_the_same};

use crate::activity::Traces;
use crate::library::trash;
use crate::memory::sources::{Origin, note_files, read_note, turn_path};
use crate::memory::{Query, passages, recent};
use crate::routines::RunId;
use crate::store::{Turn, TurnId};
use crate::tools::{remembered_in, written_in};
use crate::{Assistant, ThreadId, files, persona, widgets};

/// A passage this close in meaning may say the same thing.
const SAME_THING: f32 = 0.72;

/// What would be removed. Finding it changes nothing.
#[derive(Default)]
pub struct Forgetting {
    turns: BTreeMap<TurnId, Excerpt>,
    /// By file, the passages as they are written there.
    passages: BTreeMap<PathBuf, Vec<Lost>>,
    /// By thread.
    summaries: BTreeMap<String, Excerpt>,
    /// By id.
    routines: BTreeMap<String, Excerpt>,
    runs: BTreeMap<RunId, Excerpt>,
    widgets: BTreeMap<PathBuf, Excerpt>,
    seen: Traces,
    /// The turn that asks, which repeats what it wants forgotten.
    asked: Option<TurnId>,
    /// A whole conversation.
    thread: Option<ThreadId>,
}

impl Forgetting {
    pub fn of_text(
        assistant: &Assistant,
        text: &str,
        asked: Option<TurnId>,
    ) -> Result<Self, Problem> {
        let wording = Wording::new(text)?;
        let (mut plan, mut facts) = (Self { asked, ..Self::default() }, HashSet::new());
        assistant.store.each_turn(None, |turn| {
            let calls = turn.calls.iter().flat_map(|call| {
                [strings(&call.report.arguments)]
                    .into_iter()
                    .chain((!call.quotes_notes).then(|| call.report.result.clone()))
            });
            let script = turn.script.as_ref().map_or("", |script| &script.text);
            let mut texts =
                [format!("{}\n{}\n{script}", turn.said, turn.reply)].into_iter().chain(calls);
            if Some(turn.id) != asked && !turn.sealed && texts.any(|text| wording.matches(&text)) {
                plan.add_turn(&turn, &mut facts);
            }
        })?;
        for thread in assistant.store.threads(None, u32::MAX)? {
            if wording.matches(&thread.summary) {
                let path = turn_path(&thread.id) + "/summary";
                plan.summaries.insert(thread.id, Excerpt { path, text: thread.summary });
            }
        }
        let (routines, runs) = assistant
            .store
            .read(|ledger| Ok((ledger.all_routines()?, ledger.runs(None, u32::MAX)?)))?;
        let excerpt =
            |routine: &str, text: String| Excerpt { path: format!("routines/{routine}"), text };
        for routine in routines.into_iter().filter(|routine| wording.matches(&routine.all_words()))
        {
            plan.routines.insert(routine.id.clone(), excerpt(&routine.id, routine.title()));
        }
        for run in runs
            .into_iter()
            .filter(|run| !plan.routines.contains_key(&run.routine) && wording.matches(&run.output))
        {
            plan.runs.insert(run.id, excerpt(&run.routine, run.output));
        }
        for path in widgets::all_files(&assistant.paths).into_values() {
            let text = files::read(&path).ok().flatten().unwrap_or_default();
            let text = widgets::Widget::parse(&text).map_or(text, |widget| widget.words());
            if wording.matches(&text) {
                plan.widgets.insert(
                    path.clone(),
                    Excerpt { path: files::shown_name(&assistant.paths, &path), text },
                );
            }
        }
        plan.seen = Traces::of(assistant, |text| wording.matches(text))?;
        // "4417" says nothing alone, under the heading or in the note "Locker code".
        plan.add_passages(assistant, &facts, |path, heading, text| {
            let title = path
                .file_stem()
                .filter(|_| path.starts_with(assistant.paths.notes()))
                .unwrap_or_default();
            wording.matches(&format!("{} {heading} {text}", title.display()))
        });
        Ok(plan)
    }

    /// The exchange before `asked`, with anything that says the same, such as the note it drew on.
    pub fn of_last_exchange(
        assistant: &Assistant,
        thread: &ThreadId,
        asked: TurnId,
    ) -> Result<Self, Problem> {
        let (mut plan, mut facts) =
            (Self { asked: Some(asked), ..Self::default() }, HashSet::new());
        let mut earlier = assistant.store.turns(Some(thread), Some(asked), 20)?.into_iter();
        let is_passing = |turn: &Turn| {
            crate::words::asks_for_silence(&turn.said)
                || crate::words::asks_to_forget_that(&turn.said)
        };
        let Some(last) = earlier.find(|turn| !turn.sealed && !is_passing(turn)) else {
            return Ok(plan);
        };
        plan.add_turn(&last, &mut facts);
        let told = if crate::words::is_only_asking(&last.said) { &last.reply } else { &last.said };
        let mut alike = HashSet::new();
        for found in assistant.memory.search_now(&Query::hits(told, 20))? {
            let near = found.passages.into_iter().filter(|passage| passage.cosine >= SAME_THING);
            for passage in near.filter(|passage| says_the_same(told, &passage.text)) {
                match &found.origin {
                    Origin::File(name) => {
                        alike.extend([(assistant.paths.home.join(name), passage.text)])
                    }
                    Origin::Turn(id) if *id == asked => {}
                    Origin::Turn(id) => assistant
                        .store
                        .turn(*id)?
                        .iter()
                        .for_each(|turn| plan.add_turn(turn, &mut facts)),
                }
            }
        }
        let written: Vec<_> = written_in(&assistant.paths, &last).collect();
        plan.add_passages(assistant, &facts, |path, _, text| {
            let wrote_it = |(note, added): &(PathBuf, HashSet<&str>)| {
                path.canonicalize().is_ok_and(|own| own == *note)
                    && text.lines().all(|line| added.contains(line.trim()))
            };
            alike.contains(&(path.into(), text.into())) || written.iter().any(wrote_it)
        });
        Ok(plan)
    }

    /// Newest turns first, then files.
    pub fn excerpts(&self) -> Vec<Excerpt> {
        let turns = self.turns.values().rev();
        turns
            .chain(self.passages.values().flatten().map(|lost| &lost.excerpt))
            .chain(self.summaries.values())
            .chain(self.routines.values())
            .chain(self.runs.values())
            .chain(self.widgets.values())
            .chain(self.seen.excerpts())
            .cloned()
            .collect()
    }

    pub fn carry_out(&self, assistant: &Assistant) -> Result<(), Problem> {
        let paths = &assistant.paths;
        let context = paths.memory().join("context.md");
        // All or nothing, as far as can be known beforehand.
        self.passages.keys().chain([&context]).try_for_each(|path| files::refuse_if_open(path))?;
        self.seen.erase(assistant)?;
        self.widgets.keys().try_for_each(|path| remove(path))?;
        for (path, lost) in &self.passages {
            files::change(paths, path, |old| Ok(units::without(old.unwrap_or_default(), lost)))?;
            // Its name may say as much as its text did.
            if path.starts_with(paths.notes())
                && files::read(path)?.is_some_and(|rest| rest.trim().is_empty())
            {
                remove(path)?;
            }
        }
        if self.passages.keys().any(|path| path.starts_with(paths.persona())) {
            remove(&paths.prompt_cache())?;
        }
        let summaries: BTreeSet<String> = self.summaries.keys().cloned().collect();
        assistant.store.erase_turns(
            &self.turns.keys().copied().collect(),
            &summaries,
            self.asked,
        )?;
        assistant.store.write(|ledger| {
            self.routines.keys().try_for_each(|id| ledger.remove_routine(id).map(drop))?;
            self.runs.keys().try_for_each(|id| ledger.remove_run(*id))
        })?;
        self.thread.iter().try_for_each(|thread| assistant.store.erase_thread(thread))?;
        leave_no_trace(assistant, false)
    }

    fn add_turn(&mut self, turn: &Turn, facts: &mut HashSet<String>) {
        self.turns
            .insert(turn.id, Excerpt { path: turn_path(&turn.thread), text: turn.said.clone() });
        facts.extend(remembered_in(turn));
    }

    /// Those that are `wanted` by their file, heading and text, and the lines that hold `facts`.
    fn add_passages(
        &mut self,
        assistant: &Assistant,
        facts: &HashSet<String>,
        wanted: impl Fn(&Path, &str, &str) -> bool,
    ) {
        let paths = &assistant.paths;
        let discarded =
            trash::all_files(paths).filter(|path| files::is_note(path) && !path.is_symlink());
        for path in note_files(paths).chain(persona::all_files(paths)).chain(discarded) {
            // `lantern memory status` names the files that cannot be read.
            let text = read_note(paths, &path).unwrap_or_default();
            let mut passages = units::split(&text);
            let rewritten =
                recent::section(&text).filter(|_| path == paths.memory().join("context.md"));
            passages.retain(|own| {
                !rewritten.as_ref().is_some_and(|list| list.contains(&own.range.start))
            });
            let mut lost = Vec::new();
            for pieces in passages.chunk_by(|a, b| a.block == b.block) {
                let heading = pieces[0].heading;
                let is_lost = |text: &&str| {
                    (path.starts_with(paths.memory()) && facts.contains(passages::bare(text)))
                        || wanted(&path, heading, text)
                };
                let texts = pieces.iter().map(|piece| piece.text);
                let is_whole = !texts.clone().any(|text| is_lost(&text))
                    && pieces.len() > 1
                    && text.get(pieces[0].block.clone()).as_ref().is_some_and(is_lost);
                lost.extend(texts.filter(|text| is_whole || is_lost(text)).map(|text| Lost {
                    heading: heading.into(),
                    start: None,
                    excerpt: Excerpt { path: files::shown_name(paths, &path), text: text.into() },
                }));
            }
            if !lost.is_empty() {
                self.passages.insert(path, lost);
            }
        }
    }
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        other => format!("{other}\n"),
    }
}

pub(crate) fn leave_no_trace(assistant: &Assistant, all: bool) -> Result<(), Problem> {
    let steps = [
        recent::refresh(assistant),
        assistant.store.scrub().map_err(Into::into),
        assistant.memory.purge(all),
    ];
    steps.into_iter().collect::<Result<(), _>>().map_err(|Problem { code, message }| {
        let advice = "Copies of erased text may remain until `lantern memory reindex` succeeds.";
        Problem::new(code, format!("{advice} {message}"))
    })
}

/// A link is removed, and what it points to is left alone.
pub(crate) fn remove(path: &Path) -> Result<(), Problem> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => Ok(fs::remove_dir_all(path).at(path)?),
        Ok(_) => Ok(fs::remove_file(path).at(path)?),
        Err(_) => Ok(()),
    }
}

/// These read and write the disk for as long as it takes.
impl Assistant {
    pub fn forget(&self, request: &ForgetRequest) -> Result<ForgetReply, Problem> {
        let plan = Forgetting::of_text(self, &request.text, None)?;
        let matches = plan.excerpts();
        match request.confirm {
            Some(count) if count == matches.len() => plan.carry_out(self)?,
            Some(_) => {
                let message = "What matches has changed, so nothing was forgotten; look again.";
                return Err(Problem::new(Code::Conflict, message));
            }
            None => {}
        }
        Ok(ForgetReply { matches, forgotten: request.confirm.is_some() })
    }

    /// Makes the index again, and finishes any forgetting that was cut short.
    pub fn reindex(&self) -> Result<(), Problem> {
        leave_no_trace(self, true)
    }

    /// With the facts that were remembered in it. False if there is no such thread.
    pub fn delete_thread(&self, thread: &ThreadId) -> Result<bool, Problem> {
        if self.store.thread(thread)?.is_none() {
            return Ok(false);
        }
        let (mut plan, mut facts) = (Forgetting::default(), HashSet::new());
        self.store.each_turn(Some(thread), |turn| facts.extend(remembered_in(&turn)))?;
        if !facts.is_empty() {
            plan.add_passages(self, &facts, |_, _, _| false);
        }
        plan.thread = Some(thread.clone());
        plan.carry_out(self).map(|()| true)
    }

    /// Everything but the settings, the keys, and the assistant's own character.
    pub fn forget_all(&self, keep_notes: bool) -> Result<(), Problem> {
        let paths = &self.paths;
        let log = paths.outbound_log();
        let unseeing = self.activity.lose_sight();
        let places = [
            paths.memory(),
            paths.prompt_cache(),
            paths.voiceprint(),
            paths.stills(),
            paths.trash(),
            paths.widgets(),
            log.with_added_extension("old"),
            log,
        ];
        places
            .into_iter()
            .chain((!keep_notes).then(|| paths.notes()))
            .try_for_each(|place| remove(&place))?;
        let is_copy = |path: &PathBuf| !persona::files(paths).any(|own| own == *path);
        persona::all_files(paths).filter(is_copy).try_for_each(|copy| remove(&copy))?;
        persona::furnish(paths)?;
        for (name, template) in PERSONA.iter().filter(|(name, _)| *name == "USER.md") {
            write_private(&paths.persona().join(name), template)?;
        }
        self.store.erase_all(self.clock.now().date())?;
        drop(unseeing);
        crate::locked(&self.asked_to_share).clear();
        leave_no_trace(self, true)
    }
}
