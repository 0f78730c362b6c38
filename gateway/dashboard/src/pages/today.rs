//! One day: where its time went, what was written of it, and what has been noticed.

use jiff::civil::Date;
use lantern_core::activity::{Standing, Suggestion, longest_first};
use lantern_core::understanding::Period;
use lantern_protocol::{Code, Problem};
use maud::{Markup, html};
use serde_json::json;

use crate::markdown::Renderer;
use crate::parts::{badge, button, empty, file_link, icon_for, name_of};
use crate::{Asked, Page, Shown, Window, charts};

const LANES: usize = 10;
const PATTERNS: usize = 20;
const HOUR: i64 = 3_600;

pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let (assistant, today) = (window.assistant, window.now.date());
    let day = asked.day.unwrap_or(today);
    let period = Period::of_day(day, window.now.time_zone())
        .ok_or_else(|| Problem::new(Code::BadRequest, "There is no such day."))?;
    let title = if day == today { "Today".into() } else { lantern_core::wording::date(day, today) };
    let path = format!("memory/daily/{day}.md");
    let log =
        assistant.library().read(&path).map_or_else(|problem| problem.message, |log| log.text);
    let stills: Vec<_> =
        assistant.stills().filter(|at| window.is_here && period.times.contains(at)).collect();
    let mut patterns = assistant.suggestions()?;
    patterns.retain(|own| {
        day == today || own.pattern.evidence.iter().any(|at| period.times.contains(at))
    });
    patterns.sort_by_key(|own| -own.id);
    let step = |to: Option<Date>, name, label| {
        html! {
            @if let Some(to) = to.filter(|to| *to <= today) { a.button.plain href={ "/ui/today?day=" (to) } title=(label) { (icon_for(name, label)) } }
        }
    };
    let body = html! {
        div.page {
            header.heading {
                h1 { (title) }
                div.row {
                    (step(day.yesterday().ok(), "left", "The day before"))
                    form action="/ui/today" data-auto { input type="date" name="day" required value=(day) max=(today) aria-label="Day"; }
                    (step(day.tomorrow().ok(), "right", "The day after"))
                }
            }
            section #timeline { h2 { "Timeline" } div.card { (timeline(window, &period)?) } }
            section #patterns {
                h2 { "Patterns" }
                @if patterns.is_empty() { (empty("Nothing noticed", "Leave the light on for a few days. What you repeat shows here, with its evidence.")) }
                @for own in patterns.iter().take(PATTERNS) { (pattern(window, own)) }
            }
            section #summaries {
                div.heading { h2 { "Summaries" } a href=(file_link(&path)) { "Edit the log" } }
                @if log.trim().is_empty() { (empty("Nothing was written", "While the light is on, a line is added every two minutes.")) } @else {
                    div.card.prose.log tabindex="0" role="group" aria-label="The day's log" { (Renderer::of_replies(assistant).render(&log)) }
                }
            }
            @if !stills.is_empty() {
                section #stills {
                    div.heading { h2 { "Stills" } span.muted { "Shown only on this machine" } }
                    div.stills { @for at in stills {
                        @let address = format!("/ui/stills/{}", at.as_millisecond());
                        a id={ "still-" (at.as_millisecond()) } href=(address) { img loading="lazy" src=(address) alt="The window in front"; small { (window.time(at)) } }
                    } }
                }
            }
        }
    };
    Ok(Page::new(&title, body))
}

fn brief(seconds: i64) -> String {
    match (seconds + 30) / 60 {
        0 => format!("{seconds} s"),
        minutes @ ..60 => format!("{minutes} min"),
        minutes => format!("{} h {:02}", minutes / 60, minutes % 60),
    }
}

/// After a week only the totals are left.
fn timeline(window: &Window, period: &Period) -> Shown {
    let totals = window.assistant.totals(period, None)?;
    let places = longest_first(totals.iter().map(|own| (own.place().into(), own.seconds)));
    let Some((_, most)) = places.first() else {
        return Ok(empty(
            "Nothing was seen",
            "Lantern watches only while the orb is lit. Say “start watching” to begin.",
        ));
    };
    let (spans, midnight) = (window.assistant.windows(period)?, period.times.start.as_second());
    let second =
        |at: jiff::Timestamp| at.clamp(period.times.start, period.times.end).as_second() - midnight;
    let hours = spans.first().zip(spans.last()).map(|(first, last)| {
        let first = second(first.start) / HOUR;
        // So that each quarter of the axis begins on the half hour.
        first * HOUR..(first + ((second(last.end) - 1) / HOUR - first) / 2 * 2 + 2) * HOUR
    });
    let clock = |seconds| {
        window
            .now
            .time_zone()
            .to_datetime(period.times.start + jiff::SignedDuration::from_secs(seconds))
            .strftime("%H:%M")
    };
    Ok(html! {
        div.timeline {
            @for (place, seconds) in places.iter().take(LANES) {
                span { (place) }
                @match &hours {
                    Some(hours) => (charts::lane(spans.iter().filter(|own| own.place() == place).map(|own| second(own.start)..second(own.end)), hours)),
                    None => (charts::lane(std::iter::once(0..*seconds), &(0..*most))),
                }
                small { (brief(*seconds)) }
            }
            strong { "In all" }
            div.axis { @if let Some(hours) = &hours { @for part in 0..=4 { span { (clock(hours.start + (hours.end - hours.start) / 4 * part)) } } } }
            small { (brief(places.iter().map(|own| own.1).sum())) }
        }
    })
}

fn pattern(window: &Window, Suggestion { id, standing, text, pattern, .. }: &Suggestion) -> Markup {
    let (route, draft) =
        (format!("POST /suggestions/{id}"), pattern.reminder(window.now.time_zone()));
    html! {
        div.card.stack id={ "pattern-" (id) } {
            p { (text) }
            details {
                summary { "Seen " (pattern.evidence.len()) " times" }
                div.row { @for at in &pattern.evidence {
                    a.chip href={ "/ui/today?day=" (window.now.time_zone().to_datetime(*at).date()) } { (window.time(*at)) }
                } }
            }
            div.row { @if matches!(standing, Standing::Waiting | Standing::Told) {
                small { "A reminder " (draft.when.unwrap_or_default()) ": " (draft.task.unwrap_or_default()) }
                span.spacer {}
                (button("Dismiss", &route, json!({ "approve": false })))
                button.primary type="button" data-send=(route) data-body=(json!({ "approve": true })) data-next="POST /routines" data-say="{text}" { "Keep it" }
            } @else { (badge(&name_of(standing))) } }
        }
    }
}
