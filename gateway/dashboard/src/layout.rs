//! What is around every page.

use lantern_protocol::{Code, Problem};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::parts::{capitalised, current, icon, label_of, name_of};
use crate::{Page, Window, approval, assets};

pub const SECTIONS: [&str; 8] =
    ["home", "conversations", "notes", "today", "routines", "house", "memory", "settings"];

fn document(title: &str, head: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content";
                title { (title) " · Lantern" }
                (head)
            }
            (body)
        }
    }
}

/// A page with no section stands alone.
pub fn frame(
    window: &Window,
    section: Option<&str>,
    Page { title, body, address }: Page,
) -> Markup {
    let head = html! {
        link rel="icon" href=(assets::address("icon.svg"));
        link rel="stylesheet" href=(assets::address("all.css"));
        script type="module" src=(assets::address("main.js")) {}
    };
    let body = html! {
        body data-presence=(name_of(window.presence())) data-address=[address] {
            @if let Some(section) = section { (navigation(window, section)) }
            main #main tabindex="-1" { (body) }
            (approval::dialog(window))
            dialog #palette data-own aria-label="Command palette" {
                input type="text" role="combobox" aria-expanded="true" aria-controls="commands" autocomplete="off"
                    aria-label="Find a page, a note or a command" placeholder="Find a page, a note or a command";
                div.choices #commands role="listbox" aria-label="Results" {}
            }
            div #toasts data-own role="status" {}
        }
    };
    document(&title, head, body)
}

fn navigation(window: &Window, section: &str) -> Markup {
    html! {
        nav #sections aria-label="Sections" {
            a.skip href="#main" { "Skip to the page" }
            div.brand { span.orb {} div { strong { "Lantern" } small { (label_of(window.presence())) } } }
            @for name in SECTIONS {
                a href={ "/ui/" (name) } aria-current=[current(name == section)] { (icon(name)) span { (capitalised(name)) } }
            }
            button #find type="button" { (icon("search")) span { "Find" } kbd { "Ctrl K" } }
        }
    }
}

pub fn problem_page(problem: &Problem) -> String {
    let is_signed_out = problem.code == Code::Unauthorized;
    let title = if is_signed_out { "Sign in" } else { "That did not work" };
    let head = html! { link rel="icon" href="data:,"; style { (PreEscaped(assets::STYLES[0].1)) } };
    let body = html! {
        body { main.alone {
            span.orb {}
            h1 { (title) }
            @if !problem.message.starts_with("The token is") { p { (problem.message) } }
            @if is_signed_out {
                p { "On Lantern's own machine, run " code { "lantern open" } "." }
                form method="post" action="/sign-in" {
                    label for="code" { "On another device, enter the code from " code { "lantern pair --scopes admin" } }
                    input #code name="code" required autocomplete="off" autocapitalize="characters";
                    button.primary { "Sign in" }
                }
            }
            p { a href="/" { "Go to the home page" } }
        } }
    };
    document(title, head, body).into_string()
}
