//! What some words point at: "the lamp", "all the lights upstairs", "it".

mod finding;
mod reading;

use std::sync::LazyLock;

pub use finding::Miss;
use lantern_config::house::{Sort, WORDS};
use lantern_protocol::house::{Entity, Kind};

use super::Plan;
use super::names::{singulars, words};
use super::plan::Spot;

/// What a command or a question can be about.
#[derive(Clone, Copy, Default)]
pub struct Fit<'a> {
    pub kinds: &'a [Kind],
    /// What is meant by a room alone, or by nothing. Empty if a device must be named.
    pub usual: &'a [Kind],
    /// Of sensors. One with no class fits too.
    pub classes: &'a [String],
    /// What a sensor must measure.
    pub quantity: Option<&'a str>,
    /// Of several players, those in this state are meant.
    pub likely: Option<&'a str>,
    /// A place says where it should go, not where it is.
    pub roams: bool,
    pub is_question: bool,
}

#[derive(Clone, Default)]
pub struct Target<'a> {
    pub place: Option<&'a Spot>,
    pub sort: Option<&'static Sorted>,
    /// The entities that it names, by their numbers.
    pub named: Vec<usize>,
    pub is_plural: bool,
    pub is_all: bool,
    pub is_here: bool,
    pub is_pronoun: bool,
}

pub struct Sorted {
    pub sort: &'static Sort,
    /// The words that say it, and then any others that show it in a name.
    phrases: Vec<Vec<String>>,
}

static SORTS: LazyLock<Vec<Sorted>> = LazyLock::new(|| {
    let phrases = |sort: &Sort| {
        sort.words.iter().chain(&sort.also_named).map(|own| singulars(&words(own))).collect()
    };
    WORDS.sorts.iter().map(|sort| Sorted { sort, phrases: phrases(sort) }).collect()
});

impl Sorted {
    fn said_as(words: &[String], fit: &Fit) -> Option<&'static Self> {
        let words = singulars(words);
        let sorted = SORTS.iter().find(|own| own.phrases[..own.sort.words.len()].contains(&words));
        sorted.filter(|own| own.kinds().any(|kind| fit.kinds.contains(&kind)))
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.sort.whole.iter().chain(&self.sort.part).copied()
    }

    fn holds(&self, plan: &Plan, number: usize) -> bool {
        let (Entity { kind, class, .. }, sort) = (&plan.entities[number], self.sort);
        // "Window Blind" is no window, and "Door Motion" is no door.
        let is_another = || {
            class.is_some()
                && matches!(kind, Kind::Cover | Kind::BinarySensor)
                && class.as_deref() != Some("opening")
        };
        sort.whole.contains(kind)
            || (sort.part.contains(kind)
                && (class.as_ref().is_some_and(|class| sort.classes.contains(class))
                    || self.phrases.iter().any(|words| {
                        if is_another() {
                            *kind == Kind::Cover && plan.ends_in(number, words)
                        } else {
                            plan.has_words(number, words)
                        }
                    })))
    }
}

impl Fit<'_> {
    pub fn suits(&self, entity: &Entity) -> bool {
        let measures = |quantity: &str| match &entity.class {
            Some(class) => class == quantity,
            None => {
                entity.name.to_lowercase().contains(quantity)
                    || (quantity == "temperature"
                        && entity.unit.as_ref().is_some_and(|unit| unit.starts_with('°')))
            }
        };
        self.kinds.contains(&entity.kind)
            && match entity.kind {
                Kind::BinarySensor => {
                    self.classes.is_empty()
                        || entity.class.as_ref().is_none_or(|class| self.classes.contains(class))
                }
                Kind::Sensor => self.quantity.is_none_or(measures),
                _ => true,
            }
    }
}

impl Target<'_> {
    /// It says neither which device nor what sort.
    pub fn is_bare(&self) -> bool {
        self.sort.is_none() && self.named.is_empty() && !self.is_pronoun
    }

    /// Whether words that fit nothing in the house still have the form of a device's name. Unless
    /// it `is_plain` that they do, they must end in a word such as "light".
    pub fn could_be_device(text: &str, fit: &Fit, is_plain: bool) -> bool {
        let said = crate::understanding::plain_words(text);
        let head = said
            .split(|word| ["in", "on", "at"].contains(&word.as_str()))
            .find(|part| !part.is_empty())
            .unwrap_or_default();
        let ends_in_sort = (head.len().saturating_sub(2)..head.len())
            .any(|start| Sorted::said_as(&head[start..], fit).is_some());
        let has_article = head.len() > 1 && ["the", "my", "our"].contains(&head[0].as_str());
        let is_name =
            words(text).len() <= 5 && said.iter().all(|word| !WORDS.never_in_names.contains(word));
        is_name
            && said.last().is_some_and(|word| !WORDS.ignored.contains(word))
            && (ends_in_sort || (is_plain && has_article && words(text).len() <= 3))
    }
}
