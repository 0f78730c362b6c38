//! Which devices a target comes to, for someone in one room at one moment.

use lantern_config::house::WORDS;
use lantern_protocol::house::{Entity, Kind};

use super::{Fit, Target};
use crate::house::Plan;
use crate::house::names::{singular, singulars, words};
use crate::text::one_line;
use crate::understanding::Setting;
use crate::wording::{FEW, few, say};

pub enum Miss {
    Said(String),
    /// The question, and the IDs that it is between.
    Which(String, Vec<String>),
}

impl From<String> for Miss {
    fn from(words: String) -> Self {
        Self::Said(words)
    }
}

impl Miss {
    pub fn into_words(self) -> String {
        let (Self::Said(words) | Self::Which(words, _)) = self;
        words
    }
}

fn narrow(found: &mut Vec<&Entity>, keeps: impl Fn(&Entity) -> bool) -> bool {
    let has_any = found.iter().any(|own| keeps(own));
    found.retain(|own| !has_any || keeps(own));
    has_any
}

impl Plan {
    /// With `which`, the answer to the question that it would ask.
    pub(crate) fn find(
        &self,
        phrase: &str,
        fit: &Fit,
        setting: &Setting,
        which: Option<&str>,
    ) -> Result<Vec<&Entity>, Miss> {
        let targets = self.read(phrase, fit, setting.room.as_deref()).filter(|_| self.is_connected);
        let (mut all, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for target in targets.ok_or_else(|| self.unknown(phrase))? {
            let found = match (self.find_one(&target, phrase, fit, setting)?, which) {
                ((found, true), _) => found,
                ((found, false), Some(answer)) => {
                    self.choose(found, answer, target.is_plural || target.is_bare())?
                }
                ((found, false), None) => {
                    return Err(self.which(&found, target.is_plural || target.is_bare()));
                }
            };
            all.extend(found.into_iter().filter(|own| seen.insert(&own.id)));
        }
        Ok(all)
    }

    /// What fits, and whether all of it is meant.
    fn find_one(
        &self,
        target: &Target,
        phrase: &str,
        fit: &Fit,
        setting: &Setting,
    ) -> Result<(Vec<&Entity>, bool), Miss> {
        if target.is_pronoun {
            let last: Vec<_> = setting
                .last
                .iter()
                .filter_map(|id| self.entity(id))
                .filter(|own| fit.suits(own))
                .collect();
            return if last.is_empty() { Err(say!(no_pronoun).into()) } else { Ok((last, true)) };
        }
        let here = setting.room.as_deref().and_then(|room| self.spot(room));
        let place =
            if target.is_here { Some(here.ok_or_else(|| say!(no_room))?) } else { target.place };
        let mut found = self.candidates(target, fit);
        found.retain(|own| {
            !target.is_here
                || fit.roams
                || own.room.is_none() && !target.named.is_empty()
                || place.is_some_and(|spot| spot.holds(own))
        });
        if found.is_empty() {
            let usual = fit.usual.first().map(|kind| {
                serde_json::json!(kind).as_str().unwrap_or_default().replace('_', " ") + " device"
            });
            let name = target
                .sort
                .map(|own| own.sort.words[0].clone())
                .or(usual.filter(|_| target.is_bare()))
                .unwrap_or_else(|| phrase.into());
            let place = place.filter(|_| !fit.roams).map_or("this home", |spot| &spot.name);
            return Err(self
                .trouble()
                .unwrap_or_else(|| say!(none_there, name = name, place = place))
                .into());
        }
        // What a hub has is not known while it is away, so "the lights" may be its own.
        let is_near = || found.iter().any(|own| here.is_some_and(|spot| spot.holds(own)));
        if let Some(trouble) = self
            .trouble()
            .filter(|_| target.named.is_empty() && place.is_none() && !target.is_all && !is_near())
        {
            return Err(trouble.into());
        }
        if target.is_all || (fit.is_question && target.is_plural) {
            return Ok((found, true));
        }
        let is_playing = |own: &Entity| fit.likely.is_some_and(|status| self.state(own).is(status));
        let are_playing = narrow(&mut found, is_playing);
        let is_placed = !fit.roams
            && (place.is_some()
                || narrow(&mut found, |own| here.is_some_and(|spot| spot.holds(own))));
        if fit.quantity.is_some() && target.is_bare() {
            narrow(&mut found, |own| own.kind == Kind::Climate);
        }
        let is_group = target.is_plural
            || (target.is_bare() && (are_playing || found[0].kind != Kind::MediaPlayer));
        let are_together = setting.room.is_none()
            && found.iter().all(|own| own.room.is_some() && own.room == found[0].room);
        let is_elsewhere = target.is_plural
            && target.named.is_empty()
            && setting.room.is_some()
            && !is_placed
            && found[0].room.is_some();
        let is_clear = (found.len() == 1 && !is_elsewhere)
            || (is_group && (is_placed || are_together))
            || fit.is_question;
        Ok((found, is_clear))
    }

    /// Wherever the speaker is.
    pub(crate) fn candidates(&self, target: &Target, fit: &Fit) -> Vec<&Entity> {
        if !target.named.is_empty() {
            return target.named.iter().map(|&number| &self.entities[number]).collect();
        }
        let is_there = |number: usize, own: &Entity| {
            fit.roams
                || target.place.is_none_or(|spot| {
                    spot.holds(own) || (own.room.is_none() && self.has_words(number, &spot.words))
                })
        };
        let fits = |&(number, own): &(usize, &Entity)| {
            fit.suits(own)
                && is_there(number, own)
                && target
                    .sort
                    .map_or(fit.usual.contains(&own.kind), |sort| sort.holds(self, number))
        };
        self.entities.iter().enumerate().filter(fits).map(|(_, own)| own).collect()
    }

    /// The devices that an answer picks.
    pub(crate) fn choose<'a>(
        &self,
        mut among: Vec<&'a Entity>,
        answer: &str,
        is_group: bool,
    ) -> Result<Vec<&'a Entity>, Miss> {
        let mut said = words(answer);
        said = self
            .vocabulary
            .corrected(&said)
            .filter(|_| !said.iter().all(|word| is_choice(word)))
            .unwrap_or(said);
        if said.len() > 1 {
            said.pop_if(|word| {
                ["1", "ones", "them"].contains(&word.as_str())
                    && !among
                        .iter()
                        .any(|own| self.has_words(self.number_of(own), std::slice::from_ref(word)))
            });
        }
        if WORDS.all.iter().chain(&WORDS.everywhere).any(|own| words(own) == said) {
            return Ok(among);
        }
        let (all, spot, said) = (among.clone(), self.spot_of(&said), singulars(&said));
        let is_meant = |own: &Entity| {
            let room = own.room.as_deref().map(|room| singulars(&words(room))).unwrap_or_default();
            let rest: Vec<_> = said.iter().filter(|word| !room.contains(word)).cloned().collect();
            spot.is_some_and(|spot| spot.holds(own)) || self.has_words(self.number_of(own), &rest)
        };
        among.retain(|own| !said.is_empty() && is_meant(own));
        narrow(&mut among, |own| singulars(&words(&own.name)) == said);
        if among.is_empty() && !is_group && all.len() <= FEW {
            let place =
                WORDS.choices.iter().take(FEW + 1).position(|own| singulars(&words(own)) == said);
            among.extend(
                place.and_then(|place| if place == FEW { all.last() } else { all.get(place) }),
            );
        }
        match among.len() {
            0 => Err(self.which(&all, is_group)),
            count if count == 1 || (is_group && spot.is_some()) => Ok(among),
            _ => Err(self.which(&among, false)),
        }
    }

    /// Whether these words could be an answer to "which one?".
    pub(crate) fn could_choose(&self, answer: &str) -> bool {
        let said = words(answer);
        let is_known = |said: &Vec<String>| {
            said.iter().all(|word| is_choice(word) || self.vocabulary.knows(word))
        };
        !said.is_empty()
            && (is_known(&said)
                || self.vocabulary.corrected(&said).is_some_and(|own| is_known(&own)))
    }

    fn which(&self, among: &[&Entity], is_group: bool) -> Miss {
        let has_rooms = among.iter().all(|own| own.room.is_some());
        let question = match has_rooms
            && (is_group
                || (among.len() > FEW && among.iter().any(|own| own.room != among[0].room)))
        {
            true => say!(which_room),
            false => say!(which, items = few(self.labels(among).into_iter(), FEW, "or")),
        };
        Miss::Which(question, among.iter().map(|own| own.id.clone()).collect())
    }

    /// With its room, where a name alone would not tell it apart.
    pub(crate) fn labels(&self, entities: &[&Entity]) -> Vec<String> {
        let label = |own: &&Entity| match &own.room {
            Some(room)
                if self
                    .called(&words(&own.name))
                    .iter()
                    .any(|&other| self.entities[other].room != own.room) =>
            {
                say!(in_room, name = own.name, room = room)
            }
            _ => own.name.clone(),
        };
        let named = entities.iter().take(FEW).map(label);
        named.chain(entities.iter().skip(FEW).map(|own| own.name.clone())).collect()
    }

    pub(crate) fn names(&self, entities: &[&Entity]) -> String {
        few(self.labels(entities).into_iter(), FEW, "and")
    }

    fn trouble(&self) -> Option<String> {
        match self.is_connected {
            true => self.providers.iter().find_map(|own| own.trouble.clone()),
            false => Some(say!(no_home)),
        }
    }

    fn unknown(&self, phrase: &str) -> String {
        let other_kind = self
            .nearly_called(&words(phrase))
            .first()
            .map(|&number| say!(device_cannot, names = self.entities[number].name));
        let name = one_line(
            phrase
                .get(..4)
                .filter(|start| start.eq_ignore_ascii_case("the "))
                .and(phrase.get(4..))
                .unwrap_or(phrase),
            60,
        );
        other_kind.or_else(|| self.trouble()).unwrap_or_else(|| say!(unknown_device, name = name))
    }
}

fn is_choice(word: &str) -> bool {
    WORDS
        .choices
        .iter()
        .chain(&WORDS.all)
        .chain(&WORDS.everywhere)
        .any(|own| words(own).iter().any(|own| own == singular(word) || own == word))
}
