//! All that is set, the heartbeat and the presets.

use lantern_core::routines::{Heartbeat, Kind, Routine, Run};
use lantern_core::text::one_line;
use maud::{Markup, html};
use serde_json::json;

use super::inbox;
use crate::parts::{
    badge, button, capitalised, empty, encoded, file_link, name_of, options, pager, routine_link,
};
use crate::{Asked, Page, Shown, Window};

const LISTED: usize = 50;

pub fn name(routine: &Routine) -> String {
    if routine.name.is_empty() || routine.kind == Kind::Timer {
        routine.title()
    } else {
        one_line(&routine.name, 120)
    }
}

pub fn when(window: &Window, routine: &Routine) -> String {
    capitalised(&routine.standing(&window.now))
}

pub fn result(window: &Window, run: &Run) -> Markup {
    html! { (badge(&name_of(run.status))) (window.time(run.due)) span { (run.error.as_ref().unwrap_or(&run.output)) } }
}

pub fn controls(routine: &Routine) -> Markup {
    let route = format!("/routines/{}", encoded(&routine.id));
    html! {
        button type="button" data-send={ "POST " (route) "/run" } data-say="{output}{error}" { "Run now" }
        (button(if routine.paused { "Resume" } else { "Pause" }, &format!("PATCH {route}"), json!({ "paused": !routine.paused })))
    }
}

pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let (assistant, skip) = (window.assistant, asked.skip as usize);
    let mut all = assistant.routines(None)?;
    all.retain(|own| own.kind != Kind::Heartbeat);
    let body = html! {
        div.page {
            header.heading { h1 { "Routines" } a.button href="/ui/routine" { "Build a flow" } }
            form.row.inline #add data-send="POST /routines" data-say="{text}" {
                input name="sentence" required autocomplete="off" aria-label="A new routine, as you would say it" placeholder="Every weekday at 8, tell me what is coming up";
                button.primary { "Add" }
            }
            (inbox::section(window)?.unwrap_or_default())
            section #set {
                h2 { "Scheduled" }
                div.card.entries {
                    @if all.is_empty() { (empty("Nothing is set", "Type one above as you would say it, or take a preset below.")) }
                    @for own in all.iter().skip(skip).take(LISTED) {
                        div.line id={ "routine-" (own.id) } {
                            a.entry href=(routine_link(&own.id)) {
                                strong { (capitalised(&name(own))) }
                                small { (capitalised(&name_of(own.kind))) " · " (when(window, own)) }
                                @for run in &assistant.runs(Some(&own.id), None, 1).unwrap_or_default() { small.row { (result(window, run)) } }
                            }
                            div.row { (controls(own)) }
                        }
                    }
                }
                (pager("/ui/routines?", asked.skip, LISTED, all.len() > skip + LISTED))
            }
            (heartbeat(window, assistant.heartbeat()?))
            (presets(window))
        }
    };
    Ok(Page::new("Routines", body))
}

fn heartbeat(
    window: &Window,
    Heartbeat { on, every_minutes, hours, prompt, next, last_run, .. }: Heartbeat,
) -> Markup {
    let periods = [("15", "15 minutes"), ("30", "30 minutes"), ("60", "hour"), ("120", "2 hours")];
    html! {
        section #heartbeat {
            h2 { "Heartbeat" }
            form.card.stack data-send="PATCH /heartbeat" data-say="Saved" {
                label.check { input type="checkbox" name="on" checked[on]; span { "Look over " a href=(file_link("memory/context.md")) { "context.md" } " now and then, and speak only if something needs me" } }
                div.row {
                    label { "Every" select name="every_minutes" data-as="number" { (options(periods, &every_minutes.to_string())) } }
                    label { "From hour" input type="number" name="hours[]" required min="0" max="23" value=(hours.0); }
                    label { "To hour" input type="number" name="hours[]" required min="0" max="24" value=(hours.1); }
                }
                details { summary { "Its prompt" } textarea name="prompt" data-as="text" rows="5" aria-label="The heartbeat's prompt" { (prompt) } }
                @if let Some(run) = &last_run { small.row { (result(window, run)) } }
                div.row {
                    button.primary { "Save" }
                    button type="button" data-send="POST /heartbeat/run" data-say="{output}{error}" { "Run it now" }
                    @if let Some(next) = next { small { "Next at " (window.time(next)) } }
                }
            }
        }
    }
}

fn presets(window: &Window) -> Markup {
    html! {
        section #presets {
            h2 { "Presets" }
            div.tiles { @for preset in window.assistant.presets() {
                @let name = capitalised(&preset.name.unwrap_or_else(|| preset.id.replace('-', " ")));
                div.card.line {
                    div.entry {
                        strong { (name) }
                        small { (capitalised(&preset.when)) @for need in &preset.needs { ". Needs " (need) } }
                    }
                    button type="button" disabled[!preset.needs.is_empty()] aria-label={ "Add " (name) } data-send="POST /routines"
                        data-body=(json!({ "preset": preset.id })) data-say="{text}" { "Add" }
                }
            } }
        }
    }
}
