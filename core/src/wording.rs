//! Lantern's own sentences, and times and lengths as it says them.

use std::fmt::Display;

use jiff::civil::{Date, Time};
use jiff::{Timestamp, ZonedDateTime};
use lantern_config::data::REPLIES;

use crate::text::count;

/// The most things that one sentence names.
pub const FEW: usize = 5;

/// A sentence of `replies.toml`, with a text for each name in it.
macro_rules! say {
    ($reply:ident $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::wording::fill(stringify!($reply), &[$((stringify!($name), &$value)),*])
    };
}
pub(crate) use say;

pub fn fill(reply: &str, values: &[(&str, &dyn Display)]) -> String {
    let part = |(index, part): (usize, &str)| match values
        .iter()
        .find(|own| index % 2 == 1 && own.0 == part)
    {
        Some((_, value)) => value.to_string(),
        None => part.into(),
    };
    REPLIES[reply].split(['{', '}']).enumerate().map(part).collect()
}

/// "A, b and c".
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    joined(items.into_iter().collect(), "and")
}

/// The first few, and how many more there are.
pub fn few(items: impl ExactSizeIterator<Item = String>, most: usize, last_joint: &str) -> String {
    let more = items.len().checked_sub(most).filter(|&more| more > 0);
    joined(
        items.take(most).chain(more.map(|more| say!(and_more, count = more))).collect(),
        last_joint,
    )
}

fn joined(mut items: Vec<String>, last_joint: &str) -> String {
    let (comma, before_last) =
        if items.iter().any(|item| item.contains(',')) { ("; ", ";") } else { (", ", "") };
    match items.pop() {
        Some(last) if !items.is_empty() => {
            format!("{}{before_last} {last_joint} {last}", items.join(comma))
        }
        last => last.unwrap_or_default(),
    }
}

fn length_parts(seconds: i64) -> impl Iterator<Item = (usize, &'static str)> {
    let parts = [
        (seconds / 86_400, "day"),
        (seconds / 3_600 % 24, "hour"),
        (seconds / 60 % 60, "minute"),
        (seconds % 60, "second"),
    ];
    parts
        .into_iter()
        .filter(move |part| part.0 > 0 || (seconds == 0 && part.1 == "second"))
        .map(|(number, unit)| (number as usize, unit))
}

/// "1 hour and 5 minutes".
pub fn length(seconds: i64) -> String {
    listed(length_parts(seconds).map(|(number, unit)| count(number, unit)))
}

/// The "1 hour 5 minute" of a timer.
pub fn length_as_name(seconds: i64) -> String {
    length_parts(seconds)
        .map(|(number, unit)| format!("{number} {unit}"))
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn clock(time: Time) -> String {
    match (time.hour(), time.minute()) {
        (0, 0) => "midnight".into(),
        (12, 0) => "noon".into(),
        (_, 0) => time.strftime("%-I %p").to_string(),
        _ => time.strftime("%-I:%M %p").to_string(),
    }
}

/// "Tuesday, January 5", with the year if it is another.
pub fn date(date: Date, today: Date) -> String {
    date.strftime(if date.year() == today.year() { "%A, %B %-d" } else { "%A, %B %-d, %Y" })
        .to_string()
}

/// "Tomorrow, Tuesday, at 3 PM".
pub fn moment(at: Timestamp, now: &ZonedDateTime) -> String {
    let seconds = now.timestamp().duration_until(at).as_secs_f64().round() as i64;
    let (at, today) = (now.time_zone().to_datetime(at), now.date());
    // Midnight is the end of a day to those who wait for it.
    let day = if at.time() == Time::midnight() {
        at.date().yesterday().unwrap_or(today)
    } else {
        at.date()
    };
    let day = match today.until(day).map_or(i32::MAX, |span| span.get_days()) {
        _ if (1..120).contains(&seconds) => return format!("in {}", length(seconds)),
        -1 => "yesterday".into(),
        0 => "today".into(),
        1 => day.strftime("tomorrow, %A,").to_string(),
        _ => format!("on {},", date(day, today)),
    };
    format!("{day} at {}", clock(at.time()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reply_is_used_with_exactly_its_names() {
        let (usage, name) =
            (crate::text::pattern(r"\bsay!\(\s*(\w+)"), crate::text::pattern(r"\{(\w+)\}"));
        let mut unused: std::collections::BTreeSet<_> = REPLIES.keys().collect();
        for file in
            crate::files::walk(concat!(env!("CARGO_MANIFEST_DIR"), "/src").as_ref()).flatten()
        {
            let source = std::fs::read_to_string(file.path()).unwrap_or_default();
            for found in usage.captures_iter(&source) {
                let (reply, text) =
                    REPLIES.get_key_value(&found[1]).unwrap_or_else(|| panic!("{}", &found[1]));
                let call =
                    source.get(found.get(0).unwrap().end()..).unwrap().split(";\n").next().unwrap();
                assert!(
                    name.captures_iter(text).all(|own| call.contains(&format!("{} = ", &own[1]))),
                    "{reply}"
                );
                unused.remove(reply);
            }
        }
        assert!(unused.is_empty(), "{unused:?}");
    }

    #[test]
    fn braces_in_the_users_words_stay_text() {
        assert_eq!(say!(list_added, items = "{list}", list = "x"), "I have put {list} on your x.");
    }
}
