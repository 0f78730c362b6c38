//! Reads a phrase against the house's names. Every word must be accounted for.

use lantern_config::house::WORDS;
use lantern_protocol::house::Kind;

use super::{Fit, Sorted, Target};
use crate::house::Plan;
use crate::house::names::{singular, words};
use crate::house::plan::Spot;

const MOST_WORDS: usize = 14;
const PLACE_WORDS: usize = 5;

struct Reader<'a, 'b> {
    plan: &'a Plan,
    fit: &'b Fit<'b>,
    here: Option<&'a Spot>,
}

/// What is left when a place has been taken out.
type Split<'a> = (Option<&'a Spot>, Vec<String>);

impl Plan {
    /// One target, or several that are joined by "and". `room` is where it was said.
    pub(crate) fn read(
        &self,
        phrase: &str,
        fit: &Fit,
        room: Option<&str>,
    ) -> Option<Vec<Target<'_>>> {
        let reader = Reader { plan: self, fit, here: room.and_then(|room| self.spot(room)) };
        let said = Some(words(phrase)).filter(|said| said.len() <= MOST_WORDS)?;
        // A word that is ignored is not nothing: "turn on the" is not a command.
        if said.is_empty() && !phrase.trim().is_empty() {
            return None;
        }
        reader.list(&said).or_else(|| reader.list(&self.vocabulary.corrected(&said)?))
    }
}

impl<'a> Reader<'a, '_> {
    fn list(&self, said: &[String]) -> Option<Vec<Target<'a>>> {
        let is_enough = |target: &Target| !target.is_bare() || !self.fit.usual.is_empty();
        if let Some(target) = self.one(said) {
            return Some(vec![target]).filter(|all| all.iter().all(is_enough));
        }
        let parts =
            Some(said.split(|word| word == "and")).filter(|parts| parts.clone().count() > 1)?;
        let mut targets: Vec<_> =
            parts.map(|part| self.one(part).filter(|_| !part.is_empty())).collect::<Option<_>>()?;
        // "The kitchen and hall lights", and "the lights in the kitchen and the hall".
        let shared = targets.iter().rev().find_map(|own| own.sort);
        for target in targets.iter_mut().filter(|own| own.is_bare()) {
            (target.sort, target.is_plural) = (shared, true);
        }
        // "The lights and the fan in the kitchen" leaves it unclear where the lights are.
        let is_clear = |own: &Target| {
            is_enough(own)
                && (own.place.is_some()
                    || !own.named.is_empty()
                    || targets.iter().all(|other| other.place.is_none()))
        };
        targets.iter().all(is_clear).then_some(targets)
    }

    fn one(&self, said: &[String]) -> Option<Target<'a>> {
        if WORDS.pronouns.iter().any(|own| words(own) == said) {
            return Some(Target { is_pronoun: true, is_plural: true, ..Target::default() });
        }
        // "Make it brighter in here."
        if said.starts_with(&["it".into()]) {
            return self.one(&said[1..]).filter(Target::is_bare);
        }
        if let Some(quantity) = self.fit.quantity.filter(|_| !said.is_empty()) {
            let named = self.fitting(self.plan.nearly_called(&[said, &[quantity.into()]].concat()));
            if !named.is_empty() {
                return Some(Target { named, place: self.plan.spot_of(said), ..Target::default() });
            }
        }
        let mut splits: Vec<Split> = vec![(None, said.to_vec())];
        for length in (1..=said.len().min(PLACE_WORDS)).rev() {
            for start in 0..=said.len() - length {
                let rest = || [&said[..start], &said[start + length..]].concat();
                splits.extend(
                    self.plan
                        .spot_of(&said[start..start + length])
                        .map(|spot| (Some(spot), rest())),
                );
            }
        }
        let plain = splits.iter().find_map(|split| self.plainly(split));
        plain
            .or_else(|| splits.iter().find_map(|split| self.nearly(split, false)))
            .or_else(|| splits.iter().rev().find_map(|split| self.nearly(split, true)))
    }

    fn fitting(&self, mut numbers: Vec<usize>) -> Vec<usize> {
        numbers.retain(|&number| self.fit.suits(&self.plan.entities[number]));
        numbers
    }

    /// Those that are there, and those that are in no room at all.
    fn by_place(&self, numbers: Vec<usize>, place: Option<&Spot>) -> [Vec<usize>; 2] {
        let entity = |number: &usize| &self.plan.entities[*number];
        let is_there =
            |number: &usize| self.fit.roams || place.is_none_or(|spot| spot.holds(entity(number)));
        let (there, mut others): (Vec<_>, Vec<_>) =
            self.fitting(numbers).into_iter().partition(is_there);
        others.retain(|number| entity(number).room.is_none());
        [there, others]
    }

    /// By its very name, by its sort, or by its place alone.
    fn plainly(&self, (place, said): &Split<'a>) -> Option<Target<'a>> {
        let (target, rest) = quantified(*place, said);
        let sort = Sorted::said_as(rest, self.fit).filter(|own| !own.sort.needs_name);
        let name = if self.plan.called(said).is_empty() && !target.is_all { rest } else { said };
        let [there, roomless] = self.by_place(self.plan.called(name), *place);
        // What is called just "Lamp" is not the lamp of a room that has its own.
        let has_own = |spot: &Spot, sort: &Sorted| {
            there.iter().all(|&number| !spot.holds(&self.plan.entities[number]))
                && self.plan.entities.iter().enumerate().any(|(number, own)| {
                    spot.holds(own) && self.fit.suits(own) && sort.holds(self.plan, number)
                })
        };
        let is_called = !there.is_empty() || !roomless.is_empty();
        if is_called
            && !place.or(self.here).zip(sort).is_some_and(|(spot, sort)| has_own(spot, sort))
        {
            let named = if there.is_empty() { roomless } else { there };
            return Some(Target {
                named,
                place: *place,
                is_here: target.is_here && name != said,
                ..Target::default()
            });
        }
        let is_all = target.is_all
            || sort.is_some_and(|own| own.sort.is_all && place.is_none() && !target.is_here);
        let is_plural =
            target.is_plural || sort.is_some_and(|own| own.sort.is_all) || rest == ["lighting"];
        // "All" alone is no device.
        let is_place = rest.is_empty()
            && (place.is_some() || said.first().is_none_or(|word| !WORDS.all.contains(word)));
        (sort.is_some() || is_place).then_some(Target { sort, is_all, is_plural, ..target })
    }

    /// With a plural more or less, with its sort added, or `is_partial` with some words left out.
    fn nearly(&self, (place, said): &Split<'a>, is_partial: bool) -> Option<Target<'a>> {
        let (target, rest) = quantified(*place, said);
        let with_sort = [1, 2].into_iter().filter(|&count| count < rest.len()).flat_map(|count| {
            let ((name, last), (first, after)) =
                (rest.split_at(rest.len() - count), rest.split_at(count));
            [
                (name, Sorted::said_as(last, self.fit)),
                (after, Sorted::said_as(first, self.fit).filter(|own| own.sort.needs_name)),
            ]
        });
        let mut ways: Vec<_> = with_sort.filter(|way| way.1.is_some()).collect();
        ways.insert(if is_partial { ways.len() } else { 0 }, (rest, None));
        ways.into_iter().find_map(|(name, sort)| {
            let mut found = match (is_partial || target.is_all, place) {
                (true, _) => self.plan.partly_called(name),
                (false, None) => self.plan.nearly_called(name),
                (false, Some(spot)) => [
                    self.plan.nearly_called(name),
                    self.plan.nearly_called(&[&spot.words, name].concat()),
                ]
                .concat(),
            };
            // A scene or a script may do anything, so it needs its whole name.
            let is_opaque = |number: usize| {
                matches!(self.plan.entities[number].kind, Kind::Scene | Kind::Script)
            };
            found.retain(|&number| {
                sort.is_none_or(|own| own.holds(self.plan, number))
                    && !((is_partial || target.is_all) && is_opaque(number))
            });
            let [there, roomless] = self.by_place(found, *place);
            let named =
                if there.is_empty() && !is_partial && !target.is_all { roomless } else { there };
            (!named.is_empty()).then(|| Target { named, ..target.clone() })
        })
    }
}

/// Takes "all", "here" and "everywhere" off either end.
fn quantified<'a, 'b>(
    place: Option<&'a Spot>,
    mut rest: &'b [String],
) -> (Target<'a>, &'b [String]) {
    let mut target = Target { place, ..Target::default() };
    let mut take = |phrases: &[String]| {
        let without = |phrase: &String| {
            let count = phrase.split(' ').count();
            let is_at = |part: &[String]| part.iter().map(String::as_str).eq(phrase.split(' '));
            let (kept, (first, after)) =
                (rest.len().checked_sub(count)?, rest.split_at_checked(count)?);
            is_at(first).then_some(after).or(is_at(&rest[kept..]).then_some(&rest[..kept]))
        };
        phrases.iter().find_map(without).inspect(|shorter| rest = shorter).is_some()
    };
    while take(&WORDS.everywhere) {
        target.is_all = true;
    }
    target.is_here = take(&WORDS.here);
    target.is_all |= take(&WORDS.all);
    target.is_plural = target.is_all || rest.last().is_some_and(|word| singular(word) != word);
    (target, rest)
}
