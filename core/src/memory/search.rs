//! Picks the best passages, and gathers them into one hit for each file or turn.

use lantern_protocol::limits::QUERY_CHARS;
use lantern_protocol::{Category, Hit};
use serde_json::json;

use super::index::{Index, POSITION_BITS, PassageId, Source};
use super::rank::{self, Evidence, Layout};
use super::sources::{Origin, turn_path};
use super::{Embedder, passages};
use crate::store::{Error, TurnId};

const CHARS_A_HIT: usize = 600;
/// Enough for the longest passage.
const FEWEST_CHARS: usize = 700;
/// A passage with either of these is relevant enough to be put before a model unasked.
const RELEVANT_COSINE: f32 = 0.33;
const RELEVANT_COVERAGE: f32 = 0.7;
/// Below this cosine, with no word near it, a passage has nothing to do with the query.
const FAINT_COSINE: f32 = 0.12;
const FAINT_SCORE: f32 = 1.5;
/// Nothing this far below the best is worth its room.
const SPREAD: f32 = 9.0;
const CANDIDATES: usize = 2_000;
const NEXT: &str = "\n\n";
const GAP: &str = "\n…\n";

pub struct Query {
    pub(crate) text: String,
    pub(crate) hits: usize,
    pub(crate) characters: usize,
    pub(crate) only: Option<Category>,
    /// Leaves out this thread from this turn on.
    pub(crate) shown: Option<(String, TurnId)>,
    /// Takes only relevant passages and those next to them.
    pub(crate) is_strict: bool,
}

impl Query {
    /// The texts of all the hits together hold at most 600 characters for each that is asked for.
    pub fn hits(text: &str, hits: usize) -> Self {
        let (text, characters) =
            (text.chars().take(QUERY_CHARS).collect(), (hits * CHARS_A_HIT).max(FEWEST_CHARS));
        Self { text, hits, characters, only: None, shown: None, is_strict: false }
    }

    pub fn for_turn(said: &str, shown: Option<(String, TurnId)>) -> Self {
        let shown = shown.map(|(thread, turn)| (turn_path(&thread), turn));
        Self { shown, is_strict: true, characters: 2_400, ..Self::hits(said, 6) }
    }

    fn admits(&self, source: &Source) -> bool {
        let is_shown = |(path, first): &(String, TurnId)| {
            *path == source.path && matches!(source.origin, Origin::Turn(turn) if turn >= *first)
        };
        self.only.is_none_or(|only| only == source.category)
            && !self.shown.as_ref().is_some_and(is_shown)
    }
}

pub struct Found {
    pub hit: Hit,
    pub(crate) origin: Origin,
    /// In the order that they are written.
    pub(crate) passages: Vec<Passage>,
}

impl Found {
    /// A file that is given whole, and not from the index.
    pub(crate) fn of_file(path: String, text: String) -> Self {
        let (score, cosine, origin) = (f32::MAX, 1.0, Origin::File(path.clone()));
        let passage = Passage {
            id: 0,
            text: text.clone(),
            topic: String::new(),
            score,
            cosine,
            is_relevant: true,
            is_secondhand: false,
        };
        let hit = Hit { path, text, score, category: Category::Note, date: String::new(), used: 0 };
        Self { hit, origin, passages: vec![passage] }
    }

    /// As JSON with no "<", a passage cannot close the block that it is in and pass for the user.
    pub(crate) fn for_model(&self) -> String {
        let Hit { path, date, text, .. } = &self.hit;
        json!({ "from": path, "date": date, "text": text }).to_string().replace('<', r"\u003c")
    }
}

pub(crate) struct Passage {
    pub id: PassageId,
    pub text: String,
    topic: String,
    pub score: f32,
    pub cosine: f32,
    pub is_relevant: bool,
    pub is_secondhand: bool,
}

impl Passage {
    /// Enough to make sense alone, as the "4417" under a heading does not.
    pub fn with_topic(&self) -> String {
        passages::with_topic(&self.topic, self.bare_text())
    }

    fn bare_text(&self) -> &str {
        passages::bare(&self.text)
    }
}

fn is_relevant(evidence: &Evidence) -> bool {
    evidence.cosine >= RELEVANT_COSINE || evidence.coverage >= RELEVANT_COVERAGE
}

pub fn run(
    index: &Index,
    embedder: Option<&dyn Embedder>,
    query: &Query,
) -> Result<Vec<Found>, Error> {
    let layout = Layout::of(index);
    // "How are you?" is like every greeting ever stored, and none of them helps.
    if layout.length == 0 || (query.is_strict && rank::terms(&query.text).is_empty()) {
        return Ok(Vec::new());
    }
    let evidence = rank::weigh(index, &layout, embedder, &query.text)?;
    let (mut found, mut room) = (Vec::<Found>::new(), query.characters);
    for (source, at) in candidates(&layout, &evidence, query) {
        let (id, source, range) = &layout.sources[source];
        let (own, loaded) = (&evidence[range.start + at], &source.passages[at]);
        let known = found.iter().position(|found| found.origin == source.origin);
        let size = loaded.characters + known.map_or(0, |_| GAP.chars().count());
        if size > room || (known.is_none() && found.len() == query.hits) {
            continue;
        }
        let id = (id << POSITION_BITS) + at as i64;
        let Some((text, topic, used)) = index.passage(id)? else { continue };
        let is_repeat = |other: &Passage| passages::bare(&text) == other.bare_text();
        if query.is_strict && found.iter().flat_map(|found| &found.passages).any(is_repeat) {
            continue;
        }
        room -= size;
        let known = known.unwrap_or_else(|| {
            let (path, date, category) =
                (source.path.clone(), source.date.clone(), source.category);
            let score = (own.score * 100.0).round() / 100.0;
            let hit = Hit { path, text: String::new(), score, category, date, used };
            found.push(Found { hit, origin: source.origin.clone(), passages: Vec::new() });
            found.len() - 1
        });
        let (is_relevant, is_secondhand) = (is_relevant(own), loaded.is_secondhand);
        found[known].passages.push(Passage {
            id,
            text,
            topic,
            score: own.score,
            cosine: own.cosine,
            is_relevant,
            is_secondhand,
        });
    }
    for Found { hit, passages, .. } in &mut found {
        passages.sort_by_key(|passage| passage.id);
        let runs = passages.chunk_by(|a, b| a.id + 1 == b.id);
        let runs = runs.map(|run| {
            run.iter().map(|passage| passage.text.as_str()).collect::<Vec<_>>().join(NEXT)
        });
        hit.text = runs.collect::<Vec<_>>().join(GAP);
    }
    Ok(found)
}

/// A source and a position in it, best first.
fn candidates(layout: &Layout, evidence: &[Evidence], query: &Query) -> Vec<(usize, usize)> {
    let mut scored = Vec::new();
    for (number, (_, source, range)) in
        layout.sources.iter().enumerate().filter(|(_, source)| query.admits(source.1))
    {
        let evidence = &evidence[range.clone()];
        // An old question that is like the new one is no answer to it.
        let carries = |at: usize| {
            evidence.get(at).is_some_and(is_relevant)
                && (at > 0 || !source.passages[at].is_secondhand)
        };
        for (at, own) in evidence.iter().enumerate() {
            let is_wanted = match query.is_strict {
                true => (at.saturating_sub(1)..=at + 1).any(carries),
                false => {
                    own.cosine >= FAINT_COSINE || own.coverage > 0.0 || own.score >= FAINT_SCORE
                }
            };
            scored.extend(is_wanted.then_some((own.score, number, at)));
        }
    }
    // Of two that tie, the newer comes first.
    let best_first = |a: &(f32, usize, usize), b: &(f32, usize, usize)| {
        b.0.total_cmp(&a.0).then((b.1, b.2).cmp(&(a.1, a.2)))
    };
    if scored.len() > CANDIDATES {
        scored.select_nth_unstable_by(CANDIDATES, best_first);
        scored.truncate(CANDIDATES);
    }
    scored.sort_unstable_by(best_first);
    let floor = scored.first().map_or(0.0, |best| best.0 - SPREAD);
    scored
        .into_iter()
        .take_while(|one| one.0 >= floor)
        .map(|(_, source, at)| (source, at))
        .collect()
}
