//! What a message comes to when no model is needed: a command, or an answer to Lantern's question.

use jiff::{SignedDuration, Timestamp};
use lantern_protocol::{Problem, Scope};
use serde_json::json;

use crate::script::{Offer, Order, Script};
use crate::store::{Ending, Key, Turn};
use crate::tools::{Author, LOOK, interview, is_beyond_desktop};
use crate::understanding::{Setting, by_rule, corrected, understand};
use crate::wording::say;
use crate::{Assistant, Caller, Request, ThreadId, words};

/// A question can be answered for this long.
const STANDING: SignedDuration = SignedDuration::from_mins(15);
/// Each `lantern ask` begins a conversation, which may answer a question asked this recently in another.
const STANDING_ELSEWHERE: SignedDuration = SignedDuration::from_mins(2);
/// Any words answer the interview, so it does not wait long for them.
const STANDING_INTERVIEW: SignedDuration = SignedDuration::from_mins(2);
const TURNS: u32 = 5;

pub struct Orders {
    pub calls: Vec<Order>,
    pub author: Author,
    /// Said before their results.
    pub script: Script,
}

impl Orders {
    fn to(calls: impl IntoIterator<Item = Order>, author: Author) -> Self {
        Self { calls: calls.into_iter().collect(), author, script: Script::default() }
    }

    pub fn saying(script: Script) -> Self {
        Self { script, ..Self::to([], Author::Owner) }
    }
}

/// None if it is for a model.
pub fn find(assistant: &Assistant, request: &Request) -> Result<Option<Orders>, Problem> {
    let setting = assistant.setting();
    let understood =
        || understand(&request.said, &setting).map(|own| Order::new(own.tool, own.slots));
    match &request.caller {
        Caller::Kept(order) => Ok(Some(Orders::to([order.clone()], Author::Confirmed))),
        Caller::Announcing(script) => Ok(Some(Orders::saying(script.clone()))),
        Caller::Routine { .. } => {
            let reading = understood().filter(|order| assistant.tools.only_reads(&order.tool));
            Ok(reading.map(|order| Orders::to([order], Author::Owner)))
        }
        Caller::Owner if request.wants_look => Ok(Some(Orders::to(
            [Order::new(LOOK, json!({ "question": request.said }))],
            Author::Owner,
        ))),
        Caller::Owner => {
            let is_interviewing =
                assistant.store.read(|ledger| ledger.state(Key::IsInterviewing))?;
            Ok(for_owner(
                &request.said,
                understood().filter(|order| !is_better_left_to_model(order, assistant, request)),
                &latest_turns(assistant, request)?,
                &setting,
                is_interviewing,
            ))
        }
    }
}

/// "How long was I in Paris?" fits the grammar, and is not about the desktop.
fn is_better_left_to_model(order: &Order, assistant: &Assistant, request: &Request) -> bool {
    let has_capable_model = || {
        let thread = assistant.store.thread(&request.thread).ok()?.unwrap_or_default();
        Some(
            !assistant.router.chain(&thread, request.tier, &request.said).ok()?.first()?.is_small(),
        )
    };
    is_beyond_desktop(order, assistant) && has_capable_model() == Some(true)
}

fn for_owner(
    said: &str,
    understood: Option<Order>,
    latest: &[Turn],
    setting: &Setting,
    is_interviewing: bool,
) -> Option<Orders> {
    // A timer that goes off between a question and its answer does not cancel the question.
    let is_aside = |turn: &&Turn| {
        turn.script.as_ref().is_some_and(|own| own.is_unprompted && own.offers.is_empty())
    };
    let asking =
        latest.iter().find(|turn| !is_aside(turn)).filter(|turn| age(turn, setting) <= STANDING);
    let asked = asking
        .and_then(|turn| Some((turn, turn.script.as_ref().filter(|own| !own.offers.is_empty())?)));
    if let Some((turn, script)) =
        asked.filter(|(turn, _)| is_interviewing && age(turn, setting) <= STANDING_INTERVIEW)
        && let Some(waiting) = script.offers.iter().find_map(|offer| offer.on_anything.as_ref())
    {
        // Words from before the question was begun are the end of the last answer.
        let answer = Some(said).filter(|_| !turn.reply.is_empty());
        if let Some(calls) = interview::route(waiting, answer, understood.as_ref()) {
            return Some(Orders::to(calls, Author::Owner));
        }
    }
    let asked =
        asked.filter(|(_, script)| script.offers.iter().all(|own| own.on_anything.is_none()));
    let again = |script: &Script| Orders::saying(Script { is_unprompted: false, ..script.clone() });
    let plain = |text: String| Some(Orders::saying(Script::saying(text)));
    match (understood.as_ref().map(|order| order.tool.as_str()), asked) {
        (Some("stop"), _) => plain(say!(okay)),
        (Some("no"), Some((_, script))) => {
            match script.offers.iter().find_map(|offer| offer.on_no.clone()) {
                Some(order) => Some(Orders::to([order], Author::Owner)),
                None => plain(say!(dropped)),
            }
        }
        (Some("yes"), Some((turn, script))) => {
            let orders: Vec<_> =
                script.offers.iter().filter_map(|offer| offer.on_yes.clone()).collect();
            // A yes covers only what was heard.
            let is_agreed = !orders.is_empty() && script.is_heard_in(&turn.reply);
            Some(if is_agreed { Orders::to(orders, Author::Confirmed) } else { again(script) })
        }
        (Some("yes" | "no"), None) => None,
        (Some("repeat"), _) => {
            match latest.iter().find(|turn| !words::asks_for_silence(&turn.said)) {
                Some(Turn { script: Some(script), outcome: Some(Ending::Interrupted), .. }) => {
                    Some(again(script))
                }
                Some(turn) if !turn.reply.is_empty() => Some(again(&Script {
                    text: turn.reply.clone(),
                    shows: turn.shows,
                    ..turn.script.clone().unwrap_or_default()
                })),
                _ => plain(say!(nothing_to_repeat)),
            }
        }
        (None, Some((_, script))) => match &script.offers[..] {
            [offer] => {
                // What is corrected is read back, with whatever it held of the desktop.
                let script = Script { shows: script.shows, ..Script::default() };
                completed(offer, said, setting)
                    .map(|order| Orders { script, ..Orders::to([order], Author::Owner) })
            }
            _ => None,
        },
        _ => understood.map(|order| Orders::to([order], Author::Owner)),
    }
}

/// The order of a question, with what these words add to it or correct in it.
fn completed(offer: &Offer, said: &str, setting: &Setting) -> Option<Order> {
    let (rule, mut order) = offer.on_answer.clone()?;
    for (name, value) in by_rule(&rule, said, setting)? {
        order.arguments[&name] = match (order.arguments[&name].as_str(), value.as_str()) {
            (Some(old), Some(new)) if name == "when" => corrected(old, new, setting).into(),
            _ => value,
        };
    }
    Some(order)
}

/// Newest first.
fn latest_turns(assistant: &Assistant, request: &Request) -> Result<Vec<Turn>, Problem> {
    let own = request.earlier_turns(&assistant.store, TURNS)?;
    if !own.is_empty() || request.scopes.are_a_guests() || !request.scopes.allow(Scope::Approve) {
        return Ok(own);
    }
    let (mut latest, setting) = (assistant.store.turns(None, None, 1)?, assistant.setting());
    latest.retain(|turn| {
        turn.script.is_some()
            && !ThreadId::is_a_guests(&turn.thread)
            && age(turn, &setting) <= STANDING_ELSEWHERE
    });
    Ok(latest)
}

fn age(turn: &Turn, setting: &Setting) -> SignedDuration {
    turn.at.parse().unwrap_or(Timestamp::UNIX_EPOCH).duration_until(setting.now.timestamp())
}
