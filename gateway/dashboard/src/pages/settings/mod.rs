//! The settings, a section at a time.

mod access;
mod form;
mod privacy;
mod usage;

pub use form::is_offered;
use lantern_config::Settings;
use lantern_protocol::{Code, Problem};
use maud::{Markup, html};

use crate::parts::{current, icon_for};
use crate::{Asked, Page, Shown, Window};

pub const SECTIONS: [(&str, &str); 9] = [
    ("general", "General"),
    ("models", "Models and keys"),
    ("voice", "Voice and devices"),
    ("permissions", "Permissions"),
    ("privacy", "Privacy"),
    ("notifications", "Notifications"),
    ("devices", "Paired devices"),
    ("usage", "Usage"),
    ("about", "About"),
];

pub fn link(section: &str) -> String {
    format!("/ui/settings?section={section}")
}

pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let section = asked.section.as_deref().unwrap_or("general");
    let (_, title) = SECTIONS
        .iter()
        .find(|own| own.0 == section)
        .ok_or_else(|| Problem::new(Code::NotFound, "There are no such settings."))?;
    let more = match section {
        "models" => access::keys(window)?,
        "voice" => sound(window),
        "privacy" => privacy::section(window)?,
        "notifications" => manners(window)?,
        "devices" => access::devices(window),
        "usage" => usage::section(window)?,
        "about" => about(window),
        _ => html! {},
    };
    let body = html! {
        div.split.open[asked.section.is_some()] {
            aside #list aria-label="Settings" {
                div.heading { h2 { "Settings" } }
                @for (name, label) in SECTIONS { a.item href=(link(name)) aria-current=[current(name == section)] { span { (label) } } }
            }
            div.detail #detail {
                header.bar { a.button.plain.back href="/ui/settings" { (icon_for("left", "All settings")) } h1 { (title) } }
                div.page.narrow.scrolls #settings tabindex="0" role="group" aria-label=(title) {
                    @match Settings::read(&window.config.paths.config()) {
                        Err(error) => p.notice { (error) }
                        Ok(saved) => {
                            @if needs_restart(&window.config.settings, saved) { p.notice { "The settings are saved. Restart Lantern to use them." } }
                            (form::section(window, section)?)
                        }
                    }
                    (more)
                }
            }
        }
    };
    Ok(Page::new(title, body))
}

/// Exclusions hold as soon as they are saved.
fn needs_restart(running: &Settings, mut saved: Settings) -> bool {
    saved.watching.exclude_apps.clone_from(&running.watching.exclude_apps);
    saved.watching.exclude_titles.clone_from(&running.watching.exclude_titles);
    saved != *running
}

fn sound(window: &Window) -> Markup {
    let wake = window.assistant.controls.wake_word().borrow().clone();
    html! {
        section #try {
            h2 { "Try them" }
            div.card.stack #sound data-own {
                div.row.inline {
                    button #measure type="button" aria-pressed="false" { "Test this browser's microphone" }
                    progress #level value="0" aria-label="Input level" {}
                }
                form.row.inline #hear {
                    input required aria-label="Words to hear" value="Hello. This is how I sound.";
                    button { "Hear the voice in use" }
                }
            }
        }
        section #wake {
            h2 { "Wake word" }
            form.card.stack data-send="POST /wake" data-say="Saved. {warning}" {
                label.check { input type="checkbox" name="on" checked[wake.on]; span { "Listen for it. The microphone stays open, and the orb shows its ring." } }
                div.row.inline { input name="phrase" required aria-label="The phrase" value=(wake.phrase); button { "Set" } }
            }
        }
    }
}

fn manners(window: &Window) -> Shown {
    Ok(html! {
        form.card #manners data-send="PATCH /presence" data-auto data-say="Saved" {
            label.check {
                input type="checkbox" name="speaks_up" checked[window.assistant.speaks_up()?];
                span { "Say suggestions aloud. Otherwise the orb lights up and waits." }
            }
        }
    })
}

fn about(window: &Window) -> Markup {
    let (paths, settings) = (&window.config.paths, &window.config.settings);
    html! {
        dl.card.facts {
            dt { "Version" } dd { (env!("CARGO_PKG_VERSION")) }
            dt { "Fingerprint" } dd { code { (window.host.fingerprint()) } }
            dt { "Answers with" } dd { (window.assistant.default_model().describe()) }
            dt { "Hears with" } dd { @if settings.hearing.server.is_some() { "a speech server" } @else { (settings.whisper_model()) } }
            dt { "Your files" } dd { (paths.home.display()) }
            dt { "Models" } dd { (paths.models.display()) }
            dt { "Licence" } dd { "MIT or Apache-2.0" }
        }
    }
}
