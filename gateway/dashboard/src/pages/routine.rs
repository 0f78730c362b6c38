//! One routine: its flow as connected cards, and its history.

use lantern_core::routines::{KEPT_RUNS, Kind, Routine, Step};
use lantern_core::text::fingerprint;
use maud::{Markup, html};
use serde_json::json;

use super::routines::{controls, name, result, when};
use crate::parts::{capitalised, empty, encoded, icon, icon_for, options};
use crate::{Asked, Page, Shown, Window};

const KINDS: [(&str, &str); 6] = [
    ("prompt", "Ask"),
    ("say", "Say"),
    ("action", "Do"),
    ("condition", "Go on only if"),
    ("delay", "Wait, in seconds"),
    ("widget", "Update the widget"),
];

/// With no ID, a new one.
pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let routine = asked.id.as_deref().map(|id| window.assistant.routine(id)).transpose()?;
    let title = routine.as_ref().map_or("New routine".into(), |own| capitalised(&name(own)));
    let body = html! {
        div.page.narrow {
            header.heading {
                a.button.plain href="/ui/routines" { (icon_for("left", "All routines")) }
                h1 { (title) }
                @if let Some(own) = &routine {
                    div.row {
                        (controls(own))
                        button.grave type="button" data-send={ "DELETE /routines/" (encoded(&own.id)) } data-then="/ui/routines"
                            data-confirm="Delete this, with its history?" { "Delete" }
                    }
                }
            }
            @if let Some(own) = &routine { p.muted { (when(window, own)) } }
            (form(window, routine.as_ref()))
            @if let Some(own) = &routine {
                @let runs = window.assistant.runs(Some(&own.id), None, KEPT_RUNS as u32)?;
                section #history {
                    h2 { "History" }
                    div.card.entries {
                        @if runs.is_empty() { (empty("It has not run yet", "Choose Run now to try it.")) }
                        @for run in &runs { div.entry { div.row.run { (result(window, run)) } } }
                    }
                }
            }
        }
    };
    Ok(Page::new(&title, body))
}

fn form(window: &Window, routine: Option<&Routine>) -> Markup {
    let (kind, first) =
        (routine.map_or(Kind::Routine, |own| own.kind), [Step::Prompt(String::new())]);
    let route = routine
        .map_or("POST /routines".into(), |own| format!("PATCH /routines/{}", encoded(&own.id)));
    let phrase =
        routine.map(|own| own.phrase(&window.now).unwrap_or_else(|| own.schedule.words.clone()));
    let version =
        json!(routine.map(|own| (&own.name, &own.schedule.words, &own.steps))).to_string();
    html! {
        // Under a new ID it is replaced, so that old steps are not saved over new ones.
        form.stack id=(format!("flow-{:x}", fingerprint(&version))) data-own data-changed data-send=(route) data-then="/ui/routine?id={id}" {
            label { "Name" input name="name" autocomplete="off" value=[routine.map(|own| &own.name)]; }
            div.flow {
                label.card.step {
                    @if kind == Kind::Timer { "Seconds" input type="number" name="seconds" required min="1" value=[routine.and_then(|own| own.seconds)]; }
                    @else { "When" input name="when" required autocomplete="off" value=[phrase] placeholder="every weekday at 8, or whenever I open Figma"; }
                }
                @if kind == Kind::Routine {
                    ol #steps { @for step in routine.map_or(&first[..], |own| &own.steps) { (card(step)) } }
                    button.step #add-step type="button" { (icon("plus")) "Add a step" }
                    template { (card(&first[0])) }
                    input type="hidden" name="steps" data-as="json";
                }
            }
            div.row { button.primary { "Save" } }
        }
    }
}

fn card(step: &Step) -> Markup {
    let step = json!(step);
    let (kind, value) = step.as_object().and_then(|own| own.iter().next()).unzip();
    let value = value.map(|value| value.as_str().map_or(value.to_string(), Into::into));
    html! {
        li.card.step {
            div.row {
                select aria-label="Kind of step" { (options(KINDS, kind.map_or("", String::as_str))) }
                span.spacer {}
                @for (name, label) in [("up", "Move up"), ("down", "Move down"), ("close", "Remove this step")] {
                    button.plain type="button" data-step=(name) title=(label) { (icon_for(name, label)) }
                }
            }
            input required autocomplete="off" aria-label="The step" value=[value];
        }
    }
}
