//! The patterns of the data files, read into trees.

use std::collections::HashMap;
use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use lantern_config::data::{Intent, SENTENCES, TIMES};

use super::numbers::Form;
use crate::text::pattern;
use lantern_config::house::SENTENCES as HOUSE;

pub enum Node {
    /// By its number in `Grammar::words`.
    Word(usize),
    AnyWord,
    /// No word, only a place where one of these marks is written.
    Mark(&'static [char]),
    End,
    Number(Form, Option<RangeInclusive<f64>>),
    Rule(usize),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat(Box<Node>),
    Not(Box<Node>),
    Capture(&'static str, Box<Node>),
    Set(&'static str, f64),
}

#[derive(Default)]
pub struct Grammar {
    pub words: HashMap<&'static str, usize>,
    names: HashMap<&'static str, usize>,
    pub rules: Vec<Node>,
    pub intents: Vec<(&'static Intent, Vec<Node>)>,
    pub house_intents: Vec<(&'static Intent, Vec<Node>)>,
}

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let sign = pattern(r"\{[a-z_]+(=-?[0-9.]+\}|:)|<[a-z_]+>|(##?|%)[0-9-]*|[a-z]+|[^ ]");
    let rules = || TIMES.rules.iter().chain(&SENTENCES.rules).chain(&HOUSE.rules);
    let names = rules().map(|(name, _)| name.as_str()).zip(0..).collect();
    let mut grammar = Grammar { names, ..Grammar::default() };
    assert_eq!(grammar.names.len(), rules().count(), "two rules have one name");
    let read = |grammar: &mut Grammar, patterns: &'static [String]| -> Vec<Node> {
        let read_one = |text: &'static String| {
            let mut signs = sign.find_iter(text).map(|found| found.as_str()).peekable();
            let node = grammar.choice(&mut signs);
            assert!(signs.next().is_none(), "a bracket closes nothing in {text}");
            node
        };
        patterns.iter().map(read_one).collect()
    };
    for (_, patterns) in rules() {
        let rule = Node::Choice(read(&mut grammar, patterns));
        grammar.rules.push(rule);
    }
    for intent in &SENTENCES.intent {
        let sentences = read(&mut grammar, &intent.sentences);
        grammar.intents.push((intent, sentences));
    }
    let [lead, trail] = ["house_lead", "house_trail"].map(|name| grammar.number_of(name));
    for intent in &HOUSE.intent {
        let placed = |node| Node::Sequence(vec![Node::Rule(lead), node, Node::Rule(trail)]);
        let sentences = read(&mut grammar, &intent.sentences).into_iter().map(placed).collect();
        grammar.house_intents.push((intent, sentences));
    }
    grammar
});

impl Grammar {
    pub fn rule(&self, name: &str) -> &Node {
        &self.rules[self.number_of(name)]
    }

    fn number_of(&self, name: &str) -> usize {
        *self.names.get(name).unwrap_or_else(|| panic!("the grammar has no rule {name}"))
    }

    fn choice(&mut self, signs: &mut Peekable<impl Iterator<Item = &'static str>>) -> Node {
        let mut choices = Vec::new();
        loop {
            let mut sequence = Vec::new();
            while let Some(sign) = signs.next_if(|sign| !["|", ")", "]", "}"].contains(sign)) {
                let node = self.single(sign, signs);
                sequence.push(if signs.next_if_eq(&"+").is_some() {
                    Node::Repeat(node.into())
                } else {
                    node
                });
            }
            choices.push(only_or(sequence, Node::Sequence));
            if signs.next_if_eq(&"|").is_none() {
                return only_or(choices, Node::Choice);
            }
        }
    }

    fn single(
        &mut self,
        sign: &'static str,
        signs: &mut Peekable<impl Iterator<Item = &'static str>>,
    ) -> Node {
        let mut inner = |grammar: &mut Self, closing: &str| {
            let node = grammar.choice(signs);
            assert_eq!(signs.next(), Some(closing), "a bracket is left open in the grammar");
            node
        };
        let name = sign.trim_matches(['{', '}', '<', '>', ':']);
        match sign {
            "(" => inner(self, ")"),
            "[" => Node::Choice(vec![inner(self, "]"), Node::Sequence(Vec::new())]),
            "!" => Node::Not(self.single(signs.next().unwrap_or_default(), signs).into()),
            "*" => Node::AnyWord,
            "$" => Node::End,
            "," => Node::Mark(&[',', '.', ';', ':', '!', '?', '—', '…']),
            "^" => Node::Mark(&['.', '!', '?']),
            "?" => Node::Mark(&['?']),
            "~" => Node::Mark(&['-', '–']),
            _ if sign.starts_with('<') => Node::Rule(self.number_of(name)),
            _ if sign.starts_with(['#', '%']) => number(sign),
            _ if sign.starts_with('{') => match name.split_once('=') {
                Some((field, value)) => {
                    Node::Set(field, value.parse().expect("the value is a number"))
                }
                None => Node::Capture(name, inner(self, "}").into()),
            },
            _ => {
                let count = self.words.len();
                Node::Word(*self.words.entry(sign).or_insert(count))
            }
        }
    }
}

fn only_or(nodes: Vec<Node>, several: fn(Vec<Node>) -> Node) -> Node {
    <[Node; 1]>::try_from(nodes).map_or_else(several, |[only]| only)
}

fn number(sign: &str) -> Node {
    let bounds = sign.trim_start_matches(['#', '%']);
    let form = match sign.strip_suffix(bounds) {
        Some("%") => Form::Ordinal,
        Some("##") => Form::Minutes,
        _ => Form::Cardinal,
    };
    let (least, most) = bounds.split_once('-').unwrap_or((bounds, bounds));
    Node::Number(form, least.parse().ok().zip(most.parse().ok()).map(|(least, most)| least..=most))
}
