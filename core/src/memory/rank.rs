//! Scores every passage for a query, by its words, its meaning and its surroundings.

use std::ops::Range;

use lantern_config::data::PHRASES;

use super::Embedder;
use super::index::{Index, POSITION_BITS, PassageId, Source, position, spaced};
use super::vector::Vector;
use crate::store::Error;

/// What each kind of evidence adds to a score. Word shares and cosines run from 0 to 1.
const WORDS: f32 = 3.5;
const MEANING: f32 = 8.0;
const NEIGHBOURS_MEANING: f32 = 4.0;
const LABEL: f32 = 3.0;
const VERBATIM: f32 = 5.0;
/// For each unit of rarity of a word in the title, heading or date.
const ABOUT: f32 = 0.55;
const MOST_ABOUT: f32 = 4.0;
const SECONDHAND: f32 = -3.0;
/// A word counts for the passages around it too, by this much less at each step.
const FADE: [f32; 5] = [1.0, 0.8, 0.64, 0.51, 0.41];
/// Passages on each side whose meaning counts.
const NEIGHBOURS: usize = 2;
/// A word in more than this share of the passages, such as the user's own name, would drown the
/// rest of the query's meaning.
const EVERYWHERE: f32 = 0.2;
const FEWEST_TO_JUDGE: usize = 100;
const MOST_TERMS: usize = 24;

#[derive(Clone, Copy, Default)]
pub struct Evidence {
    pub score: f32,
    pub cosine: f32,
    /// How much of the query's wording it holds itself, rare words counting for more.
    pub coverage: f32,
}

/// All passages in one row, source after source.
pub struct Layout<'a> {
    pub sources: Vec<(i64, &'a Source, Range<usize>)>,
    pub length: usize,
}

impl<'a> Layout<'a> {
    pub fn of(index: &'a Index) -> Self {
        let mut length = 0;
        let place = |(&id, source): (&i64, &'a Source)| {
            length += source.passages.len();
            (id, source, length - source.passages.len()..length)
        };
        Self { sources: index.sources.iter().map(place).collect(), length }
    }

    /// Each passage's place, and its source's. `ids` is in order.
    fn places(&self, ids: Vec<PassageId>) -> impl Iterator<Item = (usize, &Range<usize>)> {
        let mut sources = self.sources.iter().peekable();
        ids.into_iter().filter_map(move |id| {
            while sources.next_if(|source| source.0 < id >> POSITION_BITS).is_some() {}
            let (_, _, range) = sources.peek().filter(|source| source.0 == id >> POSITION_BITS)?;
            Some((range.start + position(id), range)).filter(|(place, _)| range.contains(place))
        })
    }

    fn rarity(&self, holders: usize) -> f32 {
        (1.0 + (self.length.saturating_sub(holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln()
    }
}

/// A word as it is searched for. A code such as "ZX-41" stays whole.
pub fn term(word: &str) -> String {
    let word = word.replace('’', "'").to_lowercase();
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    word.strip_suffix("'s").unwrap_or(word).into()
}

/// The words worth searching for, each once.
pub fn terms(text: &str) -> Vec<String> {
    let (mut terms, mut opens_sentence) = (Vec::new(), true);
    let is_cased = text.contains(char::is_lowercase);
    for word in spaced(text).split_whitespace() {
        let term = term(word);
        // "Will" and "IT" are names, though "will" and "it" are not worth searching for.
        let is_name = (is_cased
            && term.len() > 1
            && word.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase))
            || word.replace('’', "'").eq_ignore_ascii_case("will's");
        opens_sentence = word.ends_with(['.', '?', '!', ':']);
        if !term.is_empty()
            && (is_name || !PHRASES.stop_words.contains(&term))
            && !terms.contains(&term)
        {
            terms.push(term);
        }
    }
    terms
}

pub fn weigh(
    index: &Index,
    layout: &Layout,
    embedder: Option<&dyn Embedder>,
    text: &str,
) -> Result<Vec<Evidence>, Error> {
    let holders = |term: String| Ok((index.holding("text", &term)?, term));
    let asked: Vec<_> =
        terms(text).into_iter().take(MOST_TERMS).map(holders).collect::<Result<_, Error>>()?;
    let is_everywhere = |word: &str| {
        let holders = asked.iter().find(|(_, own)| *own == term(word)).map_or(0, |own| own.0.len());
        layout.length >= FEWEST_TO_JUDGE && holders as f32 > EVERYWHERE * layout.length as f32
    };
    let telling: Vec<&str> = text.split_whitespace().filter(|word| !is_everywhere(word)).collect();
    let telling = Some(telling.join(" ")).filter(|telling| !terms(telling).is_empty());
    let (evidence, cosines) = std::thread::scope(|scope| {
        let cosines = scope.spawn(|| cosines(layout, embedder, telling.as_deref().unwrap_or(text)));
        (weigh_words(index, layout, text, asked), cosines.join().unwrap_or_default())
    });
    let mut evidence = evidence?;
    evidence.iter_mut().zip(cosines).for_each(|(own, cosine)| own.cosine = cosine);
    for (_, source, range) in &layout.sources {
        let evidence = &mut evidence[range.clone()];
        for (own, passage) in evidence.iter_mut().zip(&source.passages) {
            own.score +=
                MEANING * own.cosine + if passage.is_secondhand { SECONDHAND } else { 0.0 };
        }
        for at in 0..evidence.len() {
            let around =
                &evidence[at.saturating_sub(NEIGHBOURS)..evidence.len().min(at + NEIGHBOURS + 1)];
            let mean = around.iter().map(|other| other.cosine).sum::<f32>() / around.len() as f32;
            evidence[at].score += NEIGHBOURS_MEANING * mean;
        }
    }
    Ok(evidence)
}

fn cosines(layout: &Layout, embedder: Option<&dyn Embedder>, text: &str) -> Vec<f32> {
    let meaning = embedder.and_then(|embedder| embedder.embed(text).ok());
    let meaning = meaning.map(|numbers| Vector::new(&numbers)).unwrap_or_default();
    let passages = layout.sources.iter().flat_map(|(_, source, _)| &source.passages);
    passages.map(|passage| meaning.cosine(&passage.vector)).collect()
}

/// Each term comes with the passages that hold it.
fn weigh_words(
    index: &Index,
    layout: &Layout,
    text: &str,
    terms: Vec<(Vec<PassageId>, String)>,
) -> Result<Vec<Evidence>, Error> {
    let mut evidence = vec![Evidence::default(); layout.length];
    let zeros = || vec![0.0_f32; layout.length];
    let (mut nearby, mut about, mut labelled) = (zeros(), zeros(), zeros());
    let (mut asked, mut present) = (f32::MIN_POSITIVE, f32::MIN_POSITIVE);
    for (holders, term) in terms {
        let (count, rarity) = (holders.len(), layout.rarity(holders.len()));
        let (mut reach, mut holds) = (zeros(), zeros());
        for (place, source) in layout.places(holders) {
            holds[place] = rarity;
            for other in place.saturating_sub(FADE.len() - 1).max(source.start)
                ..source.end.min(place + FADE.len())
            {
                reach[other] = reach[other].max(rarity * FADE[other.abs_diff(place)]);
            }
        }
        let titled = index.holding("about", &term)?;
        let title_rarity = layout.rarity(titled.len());
        for (place, _) in layout.places(titled) {
            (about[place], holds[place]) = (about[place] + title_rarity, rarity);
        }
        if count > 0 {
            layout
                .places(index.holding("label", &term)?)
                .for_each(|(place, _)| labelled[place] = 1.0);
            present += rarity;
        }
        for (place, own) in evidence.iter_mut().enumerate() {
            own.coverage += holds[place];
            nearby[place] += reach[place];
        }
        asked += rarity;
    }
    for (place, own) in evidence.iter_mut().enumerate() {
        own.coverage /= asked;
        own.score = WORDS * nearby[place] / present
            + (ABOUT * about[place]).min(MOST_ABOUT)
            + LABEL * labelled[place];
    }
    // A name or a code, asked for exactly, beats anything that is merely like it.
    if text.split_whitespace().count() <= 4 {
        for (place, _) in layout.places(index.holding("text", text)?) {
            evidence[place].score += VERBATIM;
        }
    }
    Ok(evidence)
}
