//! What a sentence means, with no model. It is taken only if all of it is understood.

mod grammar;
mod house;
mod length;
mod matcher;
mod numbers;
mod period;
mod report;
mod sentence;
#[cfg(test)]
mod tests;
mod when;

use std::sync::Arc;

use grammar::{GRAMMAR, Node};
pub(crate) use house::house_facts;
use house::{Facts, Pass};
use jiff::{Timestamp, ZonedDateTime};
use lantern_config::Language;
use length::Length;
use matcher::{Fact, Matcher, each_place};
pub use period::Period;
pub use report::{Report, report};
use sentence::Places;
pub(crate) use sentence::plain_words;
use serde_json::{Map, Value, json};
pub(crate) use when::{Flaw, Purpose, When};

use crate::house::{Plan, Watch};
use crate::tools::{FORGET, HOME_CONTROL};
use crate::words;

pub type Slots = Map<String, Value>;

/// What the words are read against.
#[derive(Clone)]
pub struct Setting {
    pub(crate) now: ZonedDateTime,
    /// Whether 1/2 is in January.
    pub(crate) is_month_first: bool,
    pub(crate) purpose: Purpose,
    pub(crate) house: Arc<Plan>,
    /// Where the words were said.
    pub(crate) room: Option<String>,
    /// The devices that "it" stands for.
    pub(crate) last: Vec<String>,
    pub(crate) is_paused: bool,
}

impl Setting {
    pub fn new(now: ZonedDateTime, language: &Language) -> Self {
        Self {
            now,
            is_month_first: language.writes_month_first(),
            purpose: Purpose::Other,
            house: Arc::default(),
            room: None,
            last: Vec::new(),
            is_paused: false,
        }
    }

    /// Said in this machine's room.
    pub fn in_house(self, house: Arc<Plan>) -> Self {
        Self { room: house.room.clone(), house, ..self }
    }
}

#[derive(Debug)]
pub struct Understood {
    pub intent: &'static str,
    /// What carries it out, with the slots as its arguments.
    pub tool: &'static str,
    pub slots: Slots,
}

pub fn understand(text: &str, setting: &Setting) -> Option<Understood> {
    let matcher = Matcher::new(text)?;
    let bare = match words::verdict(text) {
        _ if words::asks_for_silence(text) => Some("stop"),
        _ if words::asks_to_forget_that(text) => Some(FORGET),
        verdict => verdict.map(|is_yes| if is_yes { "yes" } else { "no" }),
    };
    if let Some(intent) = bare {
        return Some(Understood { intent, tool: intent, slots: Slots::new() });
    }
    let general = |edges| {
        GRAMMAR.intents.iter().find_map(|(intent, sentences)| {
            let mut slots =
                sentences.iter().find_map(|node| fit(&matcher, node, edges, setting))?;
            slots.extend(intent.with.iter().map(|(name, value)| (name.clone(), json!(value))));
            Some(Understood {
                intent: &intent.name,
                tool: intent.tool.as_ref().unwrap_or(&intent.name),
                slots,
            })
        })
    };
    let at_home = |edges, pass| {
        GRAMMAR.house_intents.iter().find_map(|(intent, sentences)| {
            let read =
                |facts: &[Fact]| house::slots(intent, &Facts(&matcher, facts), setting, pass);
            let slots = sentences.iter().find_map(|node| matcher.first(node, edges, read))?;
            Some(Understood {
                intent: &intent.name,
                tool: intent.tool.as_deref().unwrap_or(HOME_CONTROL),
                slots,
            })
        })
    };
    edges(&matcher).find_map(|edges| match general(edges) {
        Some(own) if ["pause", "resume"].contains(&own.intent) => {
            at_home(edges, Pass::Player).or(Some(own))
        }
        None => [Pass::Known, Pass::Player, Pass::Unknown]
            .into_iter()
            .find_map(|pass| at_home(edges, pass)),
        own => own,
    })
}

/// What one rule captures, if it fits the whole text.
pub(crate) fn by_rule(rule: &str, text: &str, setting: &Setting) -> Option<Slots> {
    let matcher = Matcher::new(text)?;
    edges(&matcher).find_map(|edges| fit(&matcher, GRAMMAR.rule(rule), edges, setting))
}

/// A phrase that keeps of the old time whatever the new one leaves out.
pub(crate) fn corrected(old: &str, new: &str, setting: &Setting) -> String {
    let both = format!("{old}, no, {new}");
    if When::read(&both, setting).is_some() { both } else { new.into() }
}

/// The moments that a line of a note names, and whether each has an hour.
pub(crate) fn dates_in(line: &str, setting: &Setting) -> Vec<(Timestamp, bool)> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let pieces: Vec<String> = (0..words.len())
        .step_by(20)
        .map(|start| words[start..words.len().min(start + 28)].join(" "))
        .collect();
    let mut dates = Vec::new();
    for matcher in pieces.iter().filter_map(|piece| Matcher::new(piece)) {
        for start in 0..matcher.sentence.words.len() {
            let end = each_place(matcher.reach(GRAMMAR.rule("noted_date"), 1 << start)).last();
            let when = end.and_then(|end| When::within(&matcher, &(start..end), setting));
            dates.extend(when.and_then(|when| Some((when.moment(setting)?, when.has_hour()))));
        }
    }
    dates
}

/// Where the request may begin and end, among its courtesies: strictly, then loosely.
fn edges(matcher: &Matcher) -> impl Iterator<Item = (Places, Places)> {
    let (starts, end) = (matcher.reach(GRAMMAR.rule("opening"), 1), matcher.sentence.end());
    let [strict, loose] = ["ending", "loose_ending"].map(|rule| {
        let leads_to_end = |place: &usize| matcher.reach(GRAMMAR.rule(rule), 1 << place) & end != 0;
        (0..=matcher.sentence.words.len())
            .rev()
            .take(8)
            .filter(leads_to_end)
            .map(|place| 1 << place)
            .sum::<Places>()
    });
    [strict, loose & !strict].into_iter().filter(|&ends| ends != 0).map(move |ends| (starts, ends))
}

fn fit(
    matcher: &Matcher,
    node: &Node,
    edges: (Places, Places),
    setting: &Setting,
) -> Option<Slots> {
    matcher.first(node, edges, |facts| slots(matcher, facts, setting))
}

fn slots(matcher: &Matcher, facts: &[Fact], setting: &Setting) -> Option<Slots> {
    let mut slots = Slots::new();
    for Fact { field, places, .. } in facts.iter().filter(|fact| !fact.places.is_empty()) {
        let text = matcher.sentence.written(places.clone());
        let value = match (*field, slots.get(*field).and_then(Value::as_str)) {
            ("when" | "at", Some(earlier)) => json!(format!("{earlier} {text}")),
            _ if slots.contains_key(*field) => return None,
            ("seconds" | "length", _) => json!(Length::read(matcher, places)?.seconds),
            ("is_next" | "all", _) => json!(true),
            ("kind", _) => json!(text.to_lowercase().trim_end_matches('s')),
            _ => json!(text),
        };
        slots.insert((*field).into(), value);
    }
    let mut phrases = ["when", "at"].into_iter().filter_map(|field| slots.get(field)?.as_str());
    let is_read = |phrase| {
        When::read(phrase, setting).is_some()
            || by_rule("trigger", phrase, setting).is_some()
            || Watch::read(phrase, setting).is_some()
    };
    let could_choose = slots
        .get("which")
        .and_then(Value::as_str)
        .is_none_or(|answer| setting.house.could_choose(answer));
    (could_choose && phrases.all(is_read)).then_some(slots)
}
