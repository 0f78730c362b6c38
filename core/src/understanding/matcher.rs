//! Fits the grammar's patterns to a sentence.
//!
//! `reach` follows a pattern from many places at once, a bit for each, so it never backtracks.
//! Only a pattern that is known to fit is then walked, for what it captures.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use super::grammar::{GRAMMAR, Node};
use super::numbers::{Form, Number};
use super::sentence::{Places, Sentence};

/// A sentence that takes more steps than this is left to the model.
const STEPS: u32 = 30_000;

pub struct Fact {
    pub field: &'static str,
    /// What the pattern sets, or the number that it captured.
    pub value: f64,
    pub places: Range<usize>,
}

pub struct Matcher<'a> {
    pub sentence: Sentence<'a>,
    /// For each of the grammar's words, the places before it.
    before: Vec<Places>,
    /// For each rule, where it led from each set of places.
    known: RefCell<Vec<Vec<(Places, Places)>>>,
    steps: Cell<u32>,
}

type Then<'a> = &'a mut dyn FnMut(usize, &mut Vec<Fact>) -> bool;

pub fn each_place(mut places: Places) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (places != 0).then(|| places.trailing_zeros() as usize)?;
        places &= places - 1;
        Some(place)
    })
}

impl<'a> Matcher<'a> {
    pub fn new(text: &'a str) -> Option<Self> {
        let (sentence, mut before) = (Sentence::new(text)?, vec![0; GRAMMAR.words.len()]);
        for (place, word) in sentence.words.iter().enumerate() {
            GRAMMAR
                .words
                .get(word.text.as_str())
                .into_iter()
                .for_each(|&own| before[own] |= 1 << place);
        }
        let known = RefCell::new(vec![Vec::new(); GRAMMAR.rules.len()]);
        Some(Self { sentence, before, known, steps: Cell::new(STEPS) })
    }

    /// Where the pattern can end, if it begins at one of these places.
    pub fn reach(&self, node: &Node, from: Places) -> Places {
        let only = |holds: &dyn Fn(usize) -> bool| {
            each_place(from).filter(|&place| holds(place)).map(|place| 1 << place).sum()
        };
        match node {
            _ if from == 0 => 0,
            Node::Word(word) => (from & self.before[*word]) << 1,
            Node::AnyWord => (from & !self.sentence.end()) << 1,
            Node::End => from & self.sentence.end(),
            Node::Mark(marks) => only(&|place| self.sentence.gap(place).contains(*marks)),
            Node::Not(inner) => only(&|place| self.reach(inner, 1 << place) == 0),
            Node::Number(form, bounds) => {
                let fits = |number: &&Number| {
                    from >> number.places.start & 1 == 1
                        && (number.form == *form
                            || (number.form, *form) == (Form::Minutes, Form::Cardinal))
                        && bounds.as_ref().is_none_or(|own| {
                            own.contains(&number.value) && is_whole(&self.sentence, number)
                        })
                };
                self.sentence
                    .numbers
                    .iter()
                    .filter(fits)
                    .fold(0, |ends, number| ends | 1 << number.places.end)
            }
            Node::Rule(rule) => self.reach_by_rule(*rule, from),
            Node::Sequence(nodes) => nodes
                .iter()
                .try_fold(from, |at, node| Some(self.reach(node, at)).filter(|&to| to != 0))
                .unwrap_or(0),
            Node::Choice(nodes) => nodes.iter().fold(0, |ends, node| ends | self.reach(node, from)),
            Node::Repeat(inner) => {
                let (mut ends, mut newest) = (0, from);
                while newest != 0 {
                    newest = self.reach(inner, newest) & !ends;
                    ends |= newest;
                }
                ends
            }
            Node::Capture(_, inner) => self.reach(inner, from),
            Node::Set(..) => from,
        }
    }

    fn reach_by_rule(&self, rule: usize, from: Places) -> Places {
        let known = self.known.borrow()[rule].iter().find(|own| own.0 == from).map(|own| own.1);
        known.unwrap_or_else(|| {
            let ends = self.reach(&GRAMMAR.rules[rule], from);
            self.known.borrow_mut()[rule].push((from, ends));
            ends
        })
    }

    /// The first way from one of `starts` to one of `ends` that `read` can make sense of.
    pub fn first<T>(
        &self,
        node: &Node,
        (starts, ends): (Places, Places),
        mut read: impl FnMut(&[Fact]) -> Option<T>,
    ) -> Option<T> {
        let mut found = None;
        let mut finish = |place: usize, facts: &mut Vec<Fact>| {
            found = (ends >> place & 1 == 1).then(|| read(facts)).flatten();
            found.is_some()
        };
        // The latest start first, so that a courtesy is not taken for a name.
        let starts: Vec<usize> = each_place(starts).collect();
        let mut fitting =
            starts.into_iter().rev().filter(|start| self.reach(node, 1 << start) & ends != 0);
        fitting.any(|start| self.walk(node, start, &mut Vec::new(), &mut finish));
        found
    }

    /// The same for a rule that must cover exactly these words.
    pub fn within<T>(
        &self,
        rule: &str,
        places: &Range<usize>,
        read: impl FnMut(&[Fact]) -> Option<T>,
    ) -> Option<T> {
        self.first(GRAMMAR.rule(rule), (1 << places.start, 1 << places.end), read)
    }

    fn walk(&self, node: &Node, at: usize, facts: &mut Vec<Fact>, then: Then) -> bool {
        let Some(left) = self.steps.get().checked_sub(1) else { return false };
        self.steps.set(left);
        let noting = |fact: Fact, facts: &mut Vec<Fact>, then: Then| {
            let end = fact.places.end;
            facts.push(fact);
            then(end, facts) || facts.pop().is_none()
        };
        match node {
            Node::Rule(rule) => {
                self.reach(node, 1 << at) != 0 && self.walk(&GRAMMAR.rules[*rule], at, facts, then)
            }
            Node::Sequence(nodes) => self.walk_all(nodes, at, facts, then),
            Node::Choice(nodes) => nodes.iter().any(|node| self.walk(node, at, facts, then)),
            Node::Repeat(inner) => self.walk(inner, at, facts, &mut |end, facts| {
                then(end, facts) || (end > at && self.walk(node, end, facts, then))
            }),
            Node::Set(field, value) => {
                noting(Fact { field, value: *value, places: at..at }, facts, then)
            }
            // The shortest first, so that free text leaves a time after it whole.
            Node::Capture(field, inner) => each_place(self.reach(inner, 1 << at)).any(|end| {
                let number = self.sentence.numbers.iter().find(|number| number.places == (at..end));
                let value = number.map_or(0.0, |number| number.value);
                noting(Fact { field, value, places: at..end }, facts, then)
            }),
            _ => each_place(self.reach(node, 1 << at)).any(|end| then(end, facts)),
        }
    }

    fn walk_all(&self, nodes: &[Node], at: usize, facts: &mut Vec<Fact>, then: Then) -> bool {
        match nodes.split_first() {
            Some((first, rest)) => {
                self.walk(first, at, facts, &mut |end, facts| self.walk_all(rest, end, facts, then))
            }
            None => then(at, facts),
        }
    }
}

/// "3.00" is a time, and not the whole number three.
fn is_whole(sentence: &Sentence, number: &Number) -> bool {
    number.value.fract() == 0.0
        && sentence.words[number.places.clone()].iter().all(|word| word.text != ".")
}
