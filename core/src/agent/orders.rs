//! What a message comes to when no model is needed: a command, or an answer to Lantern's question.

use jiff::{SignedDuration, Timestamp};
use lantern_protocol::{Code, Problem, Scope};
use serde_json::json;

use crate::script::{Offer, Order, Script};
use crate::store::{Ending, Key, Turn};
use crate::tools::{
    Author, HOME_SCENE, HOME_STATE, HOME_TOOLS, LOOK, interview, is_beyond_desktop,
};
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
    let setting = Setting { room: assistant.room_of(&request.whence), ..assistant.setting() };
    let understood =
        || understand(&request.said, &setting).map(|own| Order::new(own.tool, own.slots));
    match &request.caller {
        Caller::Kept(order) => Ok(Some(Orders::to([order.clone()], Author::Confirmed))),
        Caller::Announcing(script) => Ok(Some(Orders::saying(script.clone()))),
        Caller::Routine { .. } => {
            // With no home, "check the temperature" is for the model.
            let can_answer = |order: &Order| order.tool != HOME_STATE || setting.house.is_connected;
            let reading = understood()
                .filter(|order| assistant.tools.only_reads(&order.tool) && can_answer(order));
            Ok(reading.map(|order| Orders::to([order], Author::Owner)))
        }
        Caller::Owner if request.order.is_some() => {
            Ok(Some(Orders::to(request.order.clone(), Author::Owner)))
        }
        Caller::Owner if request.said == say!(pin_stand_in) => {
            Ok(Some(Orders::saying(Script::saying(say!(pin_unasked)))))
        }
        Caller::Owner if request.wants_look => Ok(Some(Orders::to(
            [Order::new(LOOK, json!({ "question": request.said }))],
            Author::Owner,
        ))),
        Caller::Owner => {
            let is_interviewing =
                assistant.store.read(|ledger| ledger.state(Key::IsInterviewing))?;
            let latest = latest_turns(assistant, request)?;
            let understood = understood().filter(|order| match request.is_for_home {
                true => order.tool == "yes" || order.tool == "no" || is_about_home(order, &setting),
                false => {
                    !is_better_left_to_model(order, assistant, request)
                        && !has_moved_on(order, &latest, assistant, request, &setting)
                }
            });
            match for_owner(&request.said, understood, &latest, &setting, is_interviewing) {
                None if request.is_for_home => Err(Problem::new(Code::BadRequest, say!(home_only))),
                orders => Ok(orders),
            }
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

/// Now, or later.
fn is_about_home(order: &Order, setting: &Setting) -> bool {
    let later = ["command", "task"].iter().find_map(|name| order.arguments[name].as_str());
    HOME_TOOLS.contains(
        &later
            .and_then(|words| understand(words, setting))
            .map_or(order.tool.as_str(), |own| own.tool),
    )
}

/// After a turn about something else, "it", "this" and "undo that" are not about the home.
fn has_moved_on(
    order: &Order,
    latest: &[Turn],
    assistant: &Assistant,
    request: &Request,
    setting: &Setting,
) -> bool {
    let is_saving = order.tool == HOME_SCENE
        && order.arguments["what"] == ""
        && order.arguments["delete"] != true;
    if order.arguments["is_pronoun"] != true && !is_saving {
        return false;
    }
    let verdict = |turn: &Turn| match &turn.script {
        _ if turn.calls.iter().any(|call| HOME_TOOLS.contains(&call.report.name.as_str())) => {
            Some(false)
        }
        Some(_)
            if is_saving
                || turn.calls.iter().all(|call| assistant.tools.only_reads(&call.report.name)) =>
        {
            None
        }
        _ => Some(true),
    };
    let is_idle = || {
        order.tool == HOME_STATE
            && assistant.recent_in_house(&request.thread, setting.room.as_deref()).is_none()
    };
    let within = if is_saving { STANDING_ELSEWHERE } else { STANDING };
    latest
        .iter()
        .take_while(|turn| age(turn, setting) <= within)
        .find_map(verdict)
        .unwrap_or_default()
        || is_idle()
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
