//! Turns stored turns into the messages that a model reads.

use lantern_config::data::PROMPTS;
use lantern_protocol::CallStatus;

use crate::model::{Call, CallResult, Message};
use crate::store::{Ending, Matter, StoredCall, Turn};
use crate::text::clipped;
use crate::tools::KEEP;

/// How far back a model is shown when there is no summary of the rest.
pub const TURNS: u32 = 50;
const CHARS: usize = 24_000;
/// A tool's result is shown whole only in its own turn.
const OLD_RESULT_CHARS: usize = 1_500;

/// How many of these turns fit the limits, and at least one if there is any.
pub fn fitting<'a>(turns: impl Iterator<Item = &'a Turn>, (most, bytes): (usize, usize)) -> usize {
    let mut total = 0;
    let fits = |(index, turn): &(usize, &Turn)| {
        total += length(turn);
        *index == 0 || total <= bytes
    };
    turns.take(most).enumerate().take_while(fits).count()
}

fn length(turn: &Turn) -> usize {
    let call = |call: &StoredCall| {
        call.report.arguments.to_string().len() + call.report.result.len().min(OLD_RESULT_CHARS)
    };
    turn.said.len() + turn.reply.len() + turn.calls.iter().map(call).sum::<usize>()
}

fn is_answered(turn: &Turn) -> bool {
    !turn.reply.trim().is_empty() || !turn.calls.is_empty()
}

/// The turns to show, oldest first, out of `earlier`, which is newest first.
pub fn window(mut earlier: Vec<Turn>) -> Vec<Turn> {
    let mut called_off = false;
    earlier.retain(|turn| {
        // "Never mind", or a refusal, takes with it what was still waiting for an answer.
        called_off = !is_answered(turn)
            && (called_off
                || matches!(
                    turn.outcome,
                    Some(Ending::Completed | Ending::Refused | Ending::Withdrawn)
                ));
        !called_off && (turn.outcome.is_some() || is_answered(turn))
    });
    earlier.truncate(fitting(earlier.iter(), (usize::MAX, CHARS)));
    earlier.reverse();
    earlier
}

/// Ends with `said`. A small model is spared the calls, which it would read slowly and copy badly.
pub fn messages(
    summary: &str,
    turns: &[Turn],
    said: &str,
    is_small: bool,
    shared: &[Matter],
) -> Vec<Message> {
    let mut messages = Vec::new();
    // What got no answer is asked again along with what followed it.
    let add_user = |messages: &mut Vec<Message>, said: &str| match messages.last_mut() {
        Some(Message::User { text, .. }) => text.extend(["\n", said]),
        _ => messages.push(Message::user(said)),
    };
    if !summary.is_empty() {
        add_user(&mut messages, &format!("<earlier-summary>\n{summary}\n</earlier-summary>"));
    }
    for turn in turns {
        add_user(&mut messages, &turn.said);
        // Keeping a routine takes the whole of it as its argument.
        let is_shown = |round: &&[StoredCall]| {
            !is_small
                && !turn.hides_activity(shared)
                && round.iter().all(|call| call.report.name != KEEP)
        };
        for round in turn.calls.chunk_by(|a, b| a.round == b.round).filter(is_shown) {
            let (calls, results) = round.iter().map(call_and_result).unzip();
            messages.push(Message::assistant("", calls));
            messages.push(Message::Results { results, aside: String::new() });
        }
        if is_answered(turn) {
            let reply = Some(turn.reply_for_model(shared)).filter(|reply| !reply.trim().is_empty());
            messages
                .push(Message::assistant(reply.unwrap_or(&PROMPTS.stand_ins.no_reply), Vec::new()));
        }
    }
    add_user(&mut messages, said);
    messages
}

/// Nine letters and digits, which is what the strictest servers take.
pub fn call_id(stored: i64) -> String {
    format!("c{stored:08}")
}

fn call_and_result(StoredCall { id, report, quotes_notes, .. }: &StoredCall) -> (Call, CallResult) {
    let call =
        Call { id: call_id(*id), name: report.name.clone(), arguments: report.arguments.clone() };
    let result = CallResult {
        id: call_id(*id),
        text: clipped(&report.result, OLD_RESULT_CHARS),
        failed: report.status != CallStatus::Done,
        quotes: quotes_notes.then_some(Matter::Notes),
    };
    (call, result)
}

#[cfg(test)]
mod tests {
    use Ending::{Completed, Failed, Interrupted, Refused, Withdrawn};

    use super::*;

    fn shown(turns: &[(&str, &str, Option<Ending>)]) -> Vec<String> {
        let turn = |&(said, reply, outcome): &(&str, &str, _)| Turn {
            said: said.into(),
            reply: reply.into(),
            outcome,
            ..Turn::default()
        };
        let text = |message| match message {
            Message::User { text, .. } | Message::Assistant { text, .. } => text,
            Message::Results { .. } => unreachable!(),
        };
        let window = window(turns.iter().rev().map(turn).collect());
        messages("", &window, "now", false, &[]).into_iter().map(text).collect()
    }

    #[test]
    fn an_unanswered_message_joins_the_next() {
        let turns = [("a", "A", Some(Completed)), ("b", " ", Some(Interrupted)), ("c", "", None)];
        assert_eq!(shown(&turns), ["a", "A", "b\nnow"]);
    }

    #[test]
    fn what_was_called_off_or_refused_is_not_asked_again() {
        for ending in [Completed, Refused, Withdrawn] {
            let turns =
                [("a", "A", Some(Completed)), ("b", "", Some(Failed)), ("c", "", Some(ending))];
            assert_eq!(shown(&turns), ["a", "A", "now"]);
        }
    }

    #[test]
    fn old_turns_give_way_but_never_the_last() {
        let long = "x".repeat(CHARS);
        let turns = [("a", "A", Some(Completed)), (&long, "B", Some(Completed))];
        assert_eq!(shown(&turns), [&long, "B", "now"]);
    }
}
