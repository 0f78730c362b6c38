use lantern_config::Settings;
use serde_json::{Value, json};

use super::*;

/// A Monday.
const NOW: &str = "2027-01-04T10:00[Europe/Berlin]";

fn at(now: &str) -> Setting {
    Setting::new(now.parse().unwrap(), &Settings::default().language)
}

fn next(sentence: &str, setting: &Setting) -> String {
    let times = report(sentence, setting).next.unwrap_or_else(|| panic!("{sentence}"));
    times
        .iter()
        .map(|time| {
            time.replace("2027-", "").replace('T', " ").strip_suffix(":00").unwrap().to_owned()
        })
        .collect::<Vec<_>>()
        .join(", ")
}

const SCHEDULES: &[(&str, &str)] = &[
    ("every weekday at nine", "01-05 09:00, 01-06 09:00, 01-07 09:00"),
    ("every other Tuesday", "01-05 09:00, 01-19 09:00, 02-02 09:00"),
    ("on the last Friday of the month", "01-29 09:00, 02-26 09:00, 03-26 09:00"),
    ("on the first working day of every month at 8", "02-01 08:00, 03-01 08:00, 04-01 08:00"),
    ("on the 30th of every month", "01-30 09:00, 02-28 09:00, 03-30 09:00"),
    ("every month on the 1st until March", "02-01 09:00"),
    ("every day until Wednesday", "01-05 09:00, 01-06 09:00"),
    ("every day at 8 for 2 days", "01-05 08:00, 01-06 08:00"),
    ("every day except Tuesday at 7.30 p.m.", "01-04 19:30, 01-06 19:30, 01-07 19:30"),
    ("every day at 8 and 8:30 pm", "01-04 20:30, 01-05 08:00, 01-05 20:30"),
    ("every Friday at midnight", "01-09 00:00, 01-16 00:00, 01-23 00:00"),
    ("Saturday through Sunday in the evening", "01-09 18:00, 01-10 18:00, 01-16 18:00"),
    ("every 12 hours until tomorrow at 3 pm", "01-04 22:00, 01-05 10:00"),
    ("every 2 hours starting at 3", "01-04 15:00, 01-04 17:00, 01-04 19:00"),
    ("every day until Wednesday the 6th at 5", "01-04 17:00, 01-05 17:00, 01-06 17:00"),
    ("every 90 minutes", "01-04 11:30, 01-04 13:00, 01-04 14:30"),
    ("every 4 hours on weekdays between 9 and 5", "01-04 13:00, 01-04 17:00, 01-05 09:00"),
    ("every 3 weeks on Monday and Friday", "01-08 09:00, 01-25 09:00, 01-29 09:00"),
    ("every 6 months", "07-04 09:00, 2028-01-04 09:00, 2028-07-04 09:00"),
    ("weekly", "01-11 09:00, 01-18 09:00, 01-25 09:00"),
    ("daily starting March 3rd for 2 times", "03-03 09:00, 03-04 09:00"),
    ("every year on February 29", "2028-02-29 09:00, 2032-02-29 09:00, 2036-02-29 09:00"),
];

#[test]
fn a_time_reads_the_same_wherever_it_stands() {
    let moments = [
        ("tomorrow", "01-05 09:00"),
        ("tomorrow at 3", "01-05 15:00"),
        ("tomorrow at eight", "01-05 08:00"),
        ("at 9", "01-04 21:00"),
        ("at 3.30 p.m.", "01-04 15:30"),
        ("at ten to five", "01-04 16:50"),
        ("at nine oh five a.m.", "01-05 09:05"),
        ("at 06:15", "01-05 06:15"),
        ("tonight at 1", "01-05 01:00"),
        ("on Monday", "01-11 09:00"),
        ("on Monday at noon", "01-04 12:00"),
        ("next Friday", "01-15 09:00"),
        ("on the twenty-second of March", "03-22 09:00"),
        ("on 3/4", "03-04 09:00"),
        ("in an hour and a half", "01-04 11:30"),
        ("in 2 days at 6", "01-06 18:00"),
        ("a week from tomorrow", "01-12 09:00"),
        ("two days before Christmas", "12-23 09:00"),
        ("at the end of the month", "01-31 09:00"),
        ("on 2027-03-28 at 02:30", "03-28 03:00"),
        ("at 3, no, at 4", "01-04 16:00"),
        ("today at 8 a.m.", ""),
    ];
    for (phrase, expected) in moments.iter().chain(SCHEDULES) {
        for form in [
            "Remind me {} to call Ana.",
            "Um, could you remind me to, uh, call Ana {}, please?",
            "{}, remind me to call Ana",
        ] {
            let sentence = form.replace("{}", phrase);
            assert_eq!(next(&sentence, &at(NOW)), *expected, "{sentence}");
            assert_eq!(report(&sentence, &at(NOW)).task.unwrap(), "call Ana", "{sentence}");
        }
    }
}

#[test]
fn a_schedule_said_back_reads_as_itself() {
    for (phrase, expected) in
        SCHEDULES.iter().filter(|own| !own.0.contains("starting") && !own.0.contains("6 months"))
    {
        let words = report(&format!("Remind me {phrase} to go"), &at(NOW)).schedule.unwrap().words;
        assert_eq!(next(&format!("Remind me {words} to go"), &at(NOW)), *expected, "{words}");
    }
}

#[test]
fn a_bare_hour_suits_its_purpose_and_figures_suit_the_region() {
    for (sentence, expected) in [
        ("Wake me up at 5.", "01-05 05:00"),
        ("Set an alarm for 7.", "01-05 07:00"),
        ("Set an alarm for 1.", "01-04 13:00"),
    ] {
        assert_eq!(next(sentence, &at(NOW)), expected, "{sentence}");
    }
    assert_eq!(
        next("Remind me on 3/4 to go", &Setting { is_month_first: false, ..at(NOW) }),
        "04-03 09:00"
    );
}

#[test]
fn a_correction_keeps_what_it_does_not_name() {
    for (old, new, expected) in [
        ("tomorrow at 3", "at ten", "01-05 10:00"),
        ("tomorrow at 8 pm", "nine", "01-05 21:00"),
        ("tomorrow at 9", "pm", "01-05 21:00"),
        ("tomorrow at 3", "on Friday", "01-08 15:00"),
        ("tonight", "at 10", "01-04 22:00"),
        ("in 5 minutes", "at 2", "01-04 14:00"),
        ("every Monday at 4", "Tuesday", "01-05 16:00, 01-12 16:00, 01-19 16:00"),
        ("tomorrow at 4", "every day", "01-04 16:00, 01-05 16:00, 01-06 16:00"),
    ] {
        assert_eq!(
            next(&format!("Remind me {} to go", corrected(old, new, &at(NOW))), &at(NOW)),
            expected,
            "{old}, {new}"
        );
    }
}

#[test]
fn commands_give_their_intent_and_slots() {
    for (sentence, intent, slots) in [
        (
            "Set a pasta timer for nine minutes.",
            "start_timer",
            json!({ "name": "pasta", "seconds": 540 }),
        ),
        ("Thirty second timer", "start_timer", json!({ "seconds": 30 })),
        (
            "Timer for one hundred and twenty seconds, thanks",
            "start_timer",
            json!({ "seconds": 120 }),
        ),
        (
            "Start a 1.5 hour timer for the roast.",
            "start_timer",
            json!({ "seconds": 5400, "name": "roast" }),
        ),
        (
            "In ten minutes, turn off the fan.",
            "start_timer",
            json!({ "seconds": 600, "command": "turn off the fan" }),
        ),
        (
            "Take 2 minutes off the 10-minute timer.",
            "decrease_timer",
            json!({ "seconds": 120, "length": 600 }),
        ),
        ("How long is left on the eggs timer?", "timer_status", json!({ "name": "eggs" })),
        (
            "Remind me at 5 to book a table for Friday.",
            "set_reminder",
            json!({ "task": "book a table for Friday", "when": "at 5" }),
        ),
        ("Remind me at 5 to say thank you.", "set_reminder", json!({ "task": "say thank you" })),
        ("Remind me to read “Emma” tomorrow.", "set_reminder", json!({ "task": "read “Emma”" })),
        (
            "Every weekday at nine, tell me what I did yesterday.",
            "set_routine",
            json!({ "task": "tell me what I did yesterday" }),
        ),
        (
            "Cancel tomorrow's dentist reminder.",
            "cancel_scheduled",
            json!({ "about": "dentist", "at": "tomorrow" }),
        ),
        (
            "Put oat milk on my to-do list.",
            "add_to_list",
            json!({ "items": "oat milk", "list": "to-do" }),
        ),
        (
            "Could you remember that I like Earl Grey?",
            "remember",
            json!({ "fact": "I like Earl Grey" }),
        ),
        (
            "Remind me to read for an hour every night.",
            "set_reminder",
            json!({ "task": "read for an hour", "when": "every night" }),
        ),
        (
            "Remind me at 8 that the bins go out tomorrow.",
            "set_reminder",
            json!({ "task": "the bins go out tomorrow", "when": "at 8" }),
        ),
        ("What's the time?", "tell_time", json!({})),
        ("Never mind.", "stop", json!({})),
        ("Keep it.", "yes", json!({})),
    ] {
        let understood = understand(sentence, &at(NOW)).unwrap_or_else(|| panic!("{sentence}"));
        assert_eq!(understood.intent, intent, "{sentence}");
        slots.as_object().unwrap().iter().for_each(|(name, value)| {
            assert_eq!(understood.slots.get(name).unwrap_or(&Value::Null), value, "{sentence}")
        });
    }
}

#[test]
fn what_is_only_partly_understood_is_left_to_the_model() {
    for sentence in [
        "Remind me to call Ana when I get home.",
        "Remind me to call Ana at 3 and set a timer for 5 minutes.",
        "Remind me at 3 to call Ana the day after my exam.",
        "Remind me to call Ana at 3 pm EST.",
        "Remind me to call Ana last Friday.",
        "Remind me on February 30 to pay.",
        "Remind me at 25 to pay.",
        "Remind me to study 2 hours on Saturday at 10.",
        "Remind me every night for an hour to read.",
        "Remind me on Friday the 9th to pay.",
        "Add that to my list.",
        "Remind me tomorrow on Friday to pay.",
        "Remind me what the capital of Peru is.",
        "Set a timer for -5 minutes.",
        "Set a timer for 1:30.",
        "Set a timer for 5 minutes and tell me a joke about it.",
        "Tell me how to cook rice in 10 minutes.",
        "Today, check the news.",
        "What time is it in Tokyo?",
        "Can you remember my locker code?",
        "Remember that time we went to Paris?",
        "",
    ] {
        assert!(
            understand(sentence, &at(NOW)).is_none(),
            "{sentence}: {:?}",
            understand(sentence, &at(NOW))
        );
    }
}

#[test]
fn no_row_of_the_grammars_own_words_panics_or_gives_a_time_in_the_past() {
    let mut words: Vec<&str> = GRAMMAR.words.keys().copied().collect();
    words.sort_unstable();
    let times = "every other at on in the of and until for next last Friday March 3 15 31 0 99999999 2nd 1.5 half hours days months pm : 30 tomorrow except starting between no, 小 -";
    let (times, mut random) = (times.split(' ').collect::<Vec<_>>(), fastrand::Rng::with_seed(4));
    let mut understood = 0;
    for _ in 0..20_000 {
        let pool = if random.u8(..8) == 0 { &words } else { &times };
        let phrase: Vec<&str> =
            (0..random.usize(1..8)).map(|_| pool[random.usize(..pool.len())]).collect();
        let next = report(&format!("Remind me {} to go", phrase.join(" ")), &at(NOW))
            .next
            .unwrap_or_default();
        assert!(
            next.is_sorted() && next.iter().all(|time| time.as_str() > "2027-01-04T10:00:00"),
            "{phrase:?}"
        );
        understood += usize::from(!next.is_empty());
    }
    assert!(understood > 100, "{understood}");
}
