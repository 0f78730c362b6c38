//! The small pieces that many pages share.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::LazyLock;

use jiff::Timestamp;
pub use lantern_core::text::capitalised;
use lantern_protocol::Presence;
use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Window;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

static ICONS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    toml::from_str(include_str!("../assets/icons.toml")).expect("every page reads it")
});

/// For one part of a path, or a value in a query.
pub fn encoded(text: &str) -> impl Display {
    utf8_percent_encode(text, RESERVED)
}

pub fn file_link(path: &str) -> String {
    format!(
        "/ui/{}?path={}",
        if path.starts_with("kb/") { "notes" } else { "memory" },
        encoded(path)
    )
}

pub fn image_link(path: &str) -> String {
    format!("/ui/image?path={}", encoded(path))
}

pub fn thread_link(id: &str) -> String {
    format!("/ui/conversations?id={}", encoded(id))
}

pub fn routine_link(id: &str) -> String {
    format!("/ui/routine?id={}", encoded(id))
}

/// An enum's name in JSON.
pub fn name_of(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}

pub fn label_of(value: impl Serialize) -> String {
    capitalised(&name_of(value).replace('_', " "))
}

pub fn current(is_current: bool) -> Option<&'static str> {
    is_current.then_some("page")
}

pub fn icon(name: &str) -> Markup {
    html! { svg.icon viewBox="0 0 24 24" aria-hidden="true" { path d=[ICONS.get(name)] {} } }
}

/// The whole of a small button.
pub fn icon_for(name: &str, label: &str) -> Markup {
    html! { (icon(name)) span.unseen { (label) } }
}

/// `route` is a method and a path.
pub fn button(label: &str, route: &str, body: Value) -> Markup {
    html! { button type="button" data-send=(route) data-body=(body) { (label) } }
}

/// One that asks first.
pub fn grave_button(label: &str, route: &str, question: &str) -> Markup {
    html! { button.grave type="button" data-send=(route) data-confirm=(question) { (label) } }
}

pub fn empty(what: &str, next_step: &str) -> Markup {
    html! { div.empty { strong { (what) } p { (next_step) } } }
}

/// `.badge` knows the names of outcomes.
pub fn badge(status: &str) -> Markup {
    html! { span.badge data-status=(status) { (capitalised(status)) } }
}

pub fn search_box(page: &str, label: &str, words: &str, more: Markup) -> Markup {
    html! {
        form.search role="search" aria-label=(label) action={ "/ui/" (page) } {
            (icon("search"))
            input type="search" name="q" value=(words) placeholder=(label) aria-label=(label);
            (more)
        }
    }
}

/// `address` has a query already.
pub fn pager(address: &str, skip: u32, size: usize, has_more: bool) -> Markup {
    let skip = skip as usize;
    html! {
        @if skip > 0 || has_more {
            p.row.pager {
                @if skip > 0 { a href={ (address) "&skip=" (skip.saturating_sub(size)) } { "Previous" } }
                @if has_more { a href={ (address) "&skip=" (skip + size) } { "More" } }
            }
        }
    }
}

/// Pairs of a value and its label.
pub fn options<'a>(all: impl IntoIterator<Item = (&'a str, &'a str)>, chosen: &str) -> Markup {
    html! { @for (value, label) in all { option value=(value) selected[value == chosen] { (label) } } }
}

impl Window<'_> {
    /// "14:05" for today, or else "5 Mar, 14:05".
    pub(crate) fn time(&self, at: Timestamp) -> Markup {
        let local = self.now.time_zone().to_datetime(at);
        let form = match local.date() {
            day if day == self.now.date() => "%H:%M",
            day if day.year() == self.now.year() => "%-d %b, %H:%M",
            _ => "%-d %b %Y",
        };
        html! { time datetime={ (format!("{at:.0}")) } { (local.strftime(form)) } }
    }

    pub(crate) fn stamp(&self, at: &str) -> Markup {
        at.parse().map(|at| self.time(at)).unwrap_or_default()
    }

    pub(crate) fn presence(&self) -> Presence {
        *self.assistant.controls.presence().borrow()
    }

    /// Each is a label, and the change that it asks for.
    pub(crate) fn presence_changes(&self) -> &'static [(&'static str, &'static str)] {
        match self.presence() {
            Presence::Watching => &[("Stop watching", "stop_watching"), ("Pause", "pause")],
            Presence::Resting => &[("Start watching", "watch"), ("Pause", "pause")],
            Presence::Paused => &[("Resume", "resume")],
        }
    }
}
