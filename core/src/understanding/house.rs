//! Sentences about the home. One is taken only if what it names is there, or could only be a device.

use lantern_config::data::Intent;
use lantern_protocol::house::Kind;
use serde_json::json;

use super::grammar::GRAMMAR;
use super::matcher::{Fact, Matcher};
use super::{Setting, Slots, edges};
use crate::house::{Command, Fit, Question, Scenes, Target, Verb, words};
use crate::tools::{HOME_SCENE, HOME_STATE};

/// What a pattern has captured and set.
pub struct Facts<'a>(pub(super) &'a Matcher<'a>, pub(super) &'a [Fact]);

impl Facts<'_> {
    /// All that it captured under this name, in order.
    pub fn text(&self, field: &str) -> Option<String> {
        let parts = self.1.iter().filter(|fact| fact.field == field && !fact.places.is_empty());
        parts
            .map(|fact| self.0.sentence.written(fact.places.clone()))
            .reduce(|all, part| all + " " + &part)
    }

    pub fn number(&self, field: &str) -> Option<f64> {
        self.1.iter().find(|fact| fact.field == field).map(|fact| fact.value)
    }

    fn has(&self, field: &str) -> bool {
        self.number(field).is_some()
    }
}

/// The first way that a rule fits the whole text, of those that `read` can make sense of.
pub fn house_facts<T>(
    rule: &str,
    text: &str,
    mut read: impl FnMut(&Facts) -> Option<T>,
) -> Option<T> {
    let matcher = Matcher::new(text)?;
    edges(&matcher).find_map(|edges| {
        matcher.first(GRAMMAR.rule(rule), edges, |facts| read(&Facts(&matcher, facts)))
    })
}

/// The sentences are tried once for each, so that a guess never wins over a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// What is in the house.
    Known,
    /// Bare words such as "next", while a player is playing.
    Player,
    /// What could only be a device, though there is none of that name.
    Unknown,
}

pub(super) fn slots(
    intent: &Intent,
    facts: &Facts,
    setting: &Setting,
    pass: Pass,
) -> Option<Slots> {
    let plan = &setting.house;
    let player = ["playing", "paused"].into_iter().find(|status| facts.has(status));
    let what = facts.text("what").unwrap_or_default();
    let is_about_player =
        |status| plan.has_player(status) && !(setting.is_paused && status == "paused");
    if !player
        .filter(|_| what.is_empty())
        .map_or(pass != Pass::Player, |status| pass == Pass::Player && is_about_player(status))
    {
        return None;
    }
    let mut slots: Slots =
        intent.with.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    slots.insert("what".into(), what.clone().into());
    match intent.tool.as_deref() {
        Some(HOME_SCENE) => {
            let is_known =
                plan.read(&what, &Scenes::FIT, None).is_some_and(|all| !all[0].is_pronoun)
                    || words(&what) == ["that"];
            slots.insert("what".into(), if words(&what) == ["that"] { "" } else { &what }.into());
            slots.insert("name".into(), facts.text("name")?.into());
            (plan.is_connected && is_known).then_some(slots)
        }
        Some(HOME_STATE) => {
            slots.extend(
                facts.text("state").map(|state| ("state".into(), state.to_lowercase().into())),
            );
            let question: Question = serde_json::from_value(slots.clone().into()).ok()?;
            let is_measure = slots["ask"] == "temperature" || slots["ask"] == "humidity";
            // "What is power?" is not about the meter.
            let is_abstract = slots["ask"] == "reading" && !what.contains(' ');
            question
                .with_fit(|fit| aimed(slots, &what, fit, facts, setting, pass, is_measure))
                .filter(|_| !is_abstract)?
        }
        _ => command(slots, what, facts, setting, pass),
    }
}

fn command(
    mut slots: Slots,
    mut what: String,
    facts: &Facts,
    setting: &Setting,
    pass: Pass,
) -> Option<Slots> {
    let (plan, verb) =
        (&setting.house, serde_json::from_value::<Verb>(slots["action"].clone()).ok()?);
    let (sign, by, value) = (facts.number("sign"), facts.number("by"), facts.number("value"));
    let amounts = [
        ("value", value),
        ("by", by.zip(sign).map(|(by, sign)| by * sign)),
        ("steps", sign.filter(|_| by.is_none())),
    ];
    slots.extend(
        amounts.into_iter().filter_map(|(name, amount)| Some((name.into(), json!(amount?)))),
    );
    let colour = facts
        .text("colour")
        .map(|name| Command::takes_colour(&name).then_some(name).ok_or(()))
        .transpose()
        .ok()?;
    // "The bedroom light blue" is not "the bedroom, light blue".
    let lead = colour
        .as_ref()
        .and_then(|own| own.split_once(' '))
        .map(|own| own.0)
        .filter(|own| own.eq_ignore_ascii_case("light"));
    if lead
        .is_some_and(|lead| plan.is_called(&format!("{what} {lead}")) || plan.spot(&what).is_some())
    {
        return None;
    }
    slots.extend(colour.or(facts.text("to")).map(|own| ("to".into(), own.to_lowercase().into())));
    let mut fit = verb.fit();
    match verb {
        Verb::Undo => {
            return (plan.is_connected && what.is_empty())
                .then(|| slots.into_iter().chain([("is_pronoun".into(), true.into())]).collect());
        }
        // Is "set the bedroom to 70" its lights or its heating?
        Verb::Set if !facts.has("measured") => fit.usual = &[],
        Verb::Scene => {
            let place = plan
                .read(&what, &Verb::Brightness.fit(), None)
                .filter(|all| all.len() == 1 && !all[0].is_pronoun)?[0]
                .place;
            what = format!("{} {}", facts.text("scene")?, place.map_or("", |spot| &spot.name))
                .trim()
                .into();
            slots.insert("what".into(), what.clone().into());
            plan.read(&what, &fit, None)
                .filter(|all| all.iter().all(|own| !own.named.is_empty()))?;
        }
        _ => {}
    }
    aimed(slots, &what, &fit, facts, setting, pass, false)
}

/// Adds what the words point at, as the house spells it. `is_always_home` takes them with no device named or home connected.
fn aimed(
    mut slots: Slots,
    what: &str,
    fit: &Fit,
    facts: &Facts,
    setting: &Setting,
    pass: Pass,
    is_always_home: bool,
) -> Option<Slots> {
    let plan = &setting.house;
    let Some(targets) = plan.read(what, fit, setting.room.as_deref()) else {
        let is_device = pass == Pass::Unknown
            && !facts.has("named")
            && Target::could_be_device(what, fit, facts.has("plain"));
        return is_device.then_some(slots);
    };
    let target = &targets[0];
    let is_vague = target.is_pronoun || (target.is_bare() && target.place.is_none());
    let is_music = fit.usual == [Kind::MediaPlayer]
        && facts.0.sentence.words.iter().any(|word| word.text == "music");
    let needs_home = is_vague && !(is_music || is_always_home && what.is_empty());
    let is_refused = (needs_home && !plan.is_connected)
        || (facts.has("named") && target.named.is_empty() && (target.is_pronoun || !what.is_empty() || plan.candidates(target, fit).is_empty()))
        // "Light blue" is an answer, and "back home" is no command.
        || (facts.has("terse") && (is_vague && !what.is_empty() || target.sort.is_some_and(|own| own.sort.is_all && slots.contains_key("to")) || (target.sort.is_some() && target.place.is_none() && !target.is_plural && slots.contains_key("to"))));
    if is_refused {
        return None;
    }
    let here = setting.room.as_deref().and_then(|room| plan.spot(room));
    let found = if target.is_pronoun { Vec::new() } else { plan.candidates(target, fit) };
    let is_near =
        !target.is_all && here.is_some_and(|spot| found.iter().any(|own| spot.holds(own)));
    let place =
        target.place.or(here.filter(|_| target.is_here || (is_near && target.named.is_empty())));
    let meant: Vec<_> = found
        .iter()
        .filter(|own| {
            !is_near || target.place.is_some() || here.is_some_and(|spot| spot.holds(own))
        })
        .collect();
    let is_one = !target.named.is_empty() || (target.sort.is_some() && !target.is_plural);
    let name =
        meant.first().filter(|first| is_one && meant.iter().all(|own| own.name == first.name));
    let kind = name
        .map(|own| own.kind)
        .or(target.sort.and_then(|own| own.kinds().find(|kind| fit.kinds.contains(kind))))
        .or(fit.usual.first().copied().filter(|_| target.is_bare()));
    let spelled = [
        ("name", name.map(|own| json!(own.name))),
        (
            if place.is_some_and(|spot| spot.is_floor) { "floor" } else { "area" },
            place.map(|spot| json!(spot.name)),
        ),
        ("domain", kind.map(|kind| json!(kind))),
        (
            "device_class",
            target
                .sort
                .and_then(|own| own.sort.classes.first())
                .filter(|_| kind == Some(Kind::Cover))
                .map(|class| json!(class)),
        ),
        ("is_pronoun", target.is_pronoun.then_some(json!(true))),
    ];
    slots.extend(spelled.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
    Some(slots)
}
