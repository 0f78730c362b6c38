//! When Lantern speaks of what it sees, and when it holds back.

use futures_util::{FutureExt, StreamExt};
use jiff::{SignedDuration, ZonedDateTime};
use lantern_protocol::{Observation, ServerEvent};
use serde_json::json;

use super::activity::window;
use super::delivery::listen;
use super::fortnight::Fortnight;
use super::rig::*;
use super::voice::speak;
use crate::activity::patterns::Shape;
use crate::activity::{Standing, Suggestion};
use crate::store::Key;
use crate::{Clock, Dialogue};

const AT: &str = "2027-03-08T07:00[UTC]";

/// On the Monday morning after a week of days that began alike, with so many other habits.
fn after_a_week(settings: &str, habits: i64, speaks_up: bool) -> (Rig, Dialogue) {
    let (rig, now) =
        (Rig::on(&Scripted::named("small"), settings).lit(), AT.parse::<ZonedDateTime>().unwrap());
    let mut spans = Fortnight::new(1, Some(Shape::Opening)).week_before(now.timestamp()).0.to_vec();
    // Each habit has an evening hour to itself.
    for (day, hour) in (3..8).flat_map(|day| (0..habits).map(move |hour| (day, hour))) {
        let start = now.timestamp() - SignedDuration::from_hours(24 * day - 13 - hour);
        let app = format!("Diary{hour}");
        spans.push(crate::activity::Span {
            start,
            end: start + SignedDuration::from_mins(1),
            app,
            site: String::new(),
            ..spans[0].clone()
        });
    }
    let fill = rig.assistant.store.write(|ledger| {
        ledger.set_state(Key::SpeaksUp, &speaks_up)?;
        spans.iter().try_for_each(|span| ledger.add_span(span).map(drop))
    });
    fill.unwrap();
    rig.clock.set(now);
    let mut orb = rig.dialogue("t");
    orb.sit_at_desktop();
    (rig, orb)
}

fn in_a_call() -> Observation {
    Observation { is_busy: true, ..window("zoom", "Zoom Meeting") }
}

#[tokio::test(start_paused = true)]
async fn it_speaks_up_once_outside_quiet_hours_and_calls_and_a_yes_drafts_a_reminder() {
    let (rig, mut orb) = after_a_week("", 0, true);
    let mut kitchen = rig.dialogue("kitchen");
    rig.show("Gimp", "", 700).await;
    rig.suspend(60).await;
    rig.report(in_a_call(), 700).await;
    assert!(rig.assistant.suggestions().unwrap().is_empty());
    rig.show("Gimp", "", 700).await;
    rig.report(in_a_call(), 5).await;
    assert_eq!((rig.assistant.suggestions().unwrap().len(), listen(&mut orb, 5).await), (1, None));
    rig.show("Gimp", "", 5).await;
    assert_eq!(listen(&mut kitchen, 5).await, None);
    let said = listen(&mut orb, 5).await.unwrap();
    assert!(
        said.starts_with("You begin your day with") && said.ends_with("Shall I do it?"),
        "{said}"
    );
    assert!(speak(&mut orb, "Why?", 999).await.starts_with("I saw it on Friday, March 5"));
    let draft = speak(&mut orb, "Yes.", 999).await;
    assert!(
        draft.starts_with("A reminder every weekday at")
            && rig.assistant.routines(None).unwrap().is_empty(),
        "{draft}"
    );
    assert!(speak(&mut orb, "Keep it.", 999).await.starts_with("Kept."));

    rig.suspend(5 * 60).await;
    rig.show("Gimp", "", 700).await;
    let [only] = &rig.assistant.suggestions().unwrap()[..] else { panic!() };
    assert_eq!((only.standing, listen(&mut orb, 5).await), (Standing::Accepted, None));
}

#[tokio::test(start_paused = true)]
async fn asked_to_stay_quiet_it_lights_up_and_waits() {
    let (rig, mut orb) = after_a_week("[watching]\nquiet_hours = [0, 0]", 0, false);
    let mut events = Box::pin(rig.assistant.desktop_events());
    rig.show("Gimp", "", 700).await;
    assert_eq!(
        events.next().now_or_never().flatten(),
        Some(ServerEvent::Noticed { is_waiting: true })
    );
    assert_eq!(listen(&mut orb, 5).await, None);
    assert!(
        speak(&mut orb, "What did you notice?", 999).await.starts_with("You begin your day with")
    );
    assert_eq!(
        events.next().now_or_never().flatten(),
        Some(ServerEvent::Noticed { is_waiting: false })
    );
    rig.expect(&[
        ("No.", "All right. I will not bring that up again."),
        ("Have you noticed anything?", "I have noticed nothing new."),
    ])
    .await;
}

#[tokio::test(start_paused = true)]
async fn suggestions_keep_to_the_cooldown_and_the_cap_and_slow_down_after_each_dismissal() {
    for (answer, expected) in [(Standing::Told, [8, 10, 32]), (Standing::Dismissed, [8, 14, 32])] {
        let (rig, _orb) = after_a_week("", 2, false);
        let began = rig.clock.now().start_of_day().unwrap().timestamp();
        while began.duration_until(rig.clock.now().timestamp()).as_hours() < 34 {
            rig.report(Observation::default(), 5).await;
            if let [Suggestion { id, standing: Standing::Waiting, .. }, ..] =
                rig.assistant.suggestions().unwrap()[..]
            {
                rig.assistant.set_standing(id, answer).unwrap();
            }
            rig.suspend(10).await;
        }
        let hours: Vec<_> = rig
            .assistant
            .suggestions()
            .unwrap()
            .iter()
            .rev()
            .map(|own| began.duration_until(own.at).as_hours())
            .collect();
        assert_eq!(hours, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_whenever_fires_once_a_sighting_and_only_while_lit() {
    let (rig, _scheduler) = Rig::new("").keeping_time();
    rig.assistant.set_has_light(true);
    rig.expect(&[
        ("Whenever I open Figma, remind me to check the design tokens.", "A reminder whenever you open Figma: check the design tokens. Shall I keep it?"),
        ("Yes.", "Kept. I see your apps only while my light is on, and it is off. Shall I start watching?"),
        ("Yes.", "My light is on."),
    ])
    .await;
    assert!(
        rig.say("t", "When I'm on github.com, say sit up.")
            .await
            .reply
            .starts_with("I see only a page's title")
    );
    rig.say("t", "Yes.").await;
    rig.add(json!({ "sentence": "Remind me to breathe next time I open Slack" }));
    let mut orb = rig.dialogue("t");
    let tokens = Some("Reminder: check the design tokens.");
    for (app, title, minutes, expected) in [
        ("Figma", "One", 40, tokens),
        ("Figma", "Two", 1, None),
        ("Slack", "figma", 20, Some("Reminder: breathe.")),
        ("Figma", "One", 1, None),
        ("firefox", "Issues · a/b · GitHub — Mozilla Firefox", 31, Some("sit up.")),
        ("Figma", "One", 1, tokens),
        ("Slack", "figma", 1, None),
    ] {
        rig.show(app, title, 5).await;
        assert_eq!(listen(&mut orb, 5).await.as_deref(), expected, "{app} {title}");
        rig.show(app, title, 60 * minutes).await;
    }
    assert_eq!(rig.assistant.routines(None).unwrap().len(), 2);
    rig.expect(&[(
        "Cancel my design tokens reminder.",
        "That is your reminder “check the design tokens”, whenever you open Figma. Shall I cancel?",
    )])
    .await;
}

#[tokio::test(start_paused = true)]
async fn in_a_call_a_reminder_waits_and_shows_silently() {
    let (rig, _scheduler) = Rig::new("").lit().keeping_time();
    let mut orb = rig.dialogue("t");
    rig.add(json!({ "sentence": "Remind me in one minute to stretch" }));
    rig.report(in_a_call(), 240).await;
    assert_eq!((listen(&mut orb, 5).await, crate::locked(&rig.screen.0).len()), (None, 1));
    rig.show("Figma", "", 5).await;
    assert!(listen(&mut orb, 5).await.unwrap().contains("stretch"));
}
