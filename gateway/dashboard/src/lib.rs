//! The pages of the full window, as functions from what the assistant holds to HTML.
//!
//! A page does its work through the public routes: `data-send` names one on a form or a button.
//! After any change it fetches itself again and is patched, except for what is marked `data-own`.

mod approval;
mod assets;
mod charts;
mod chat;
mod editor;
mod layout;
mod markdown;
mod pages;
mod parts;
mod widget;

use std::collections::BTreeMap;

pub use assets::asset;
use jiff::ZonedDateTime;
use lantern_config::Config;
use lantern_core::Assistant;
use lantern_protocol::{Category, Code, Device, Excerpt, Outbound, Problem};
pub use layout::problem_page;
use maud::Markup;
pub use pages::settings::is_offered;
use serde::Deserialize;

/// What only the gateway knows.
pub trait Host {
    /// For each service, where its key is.
    fn keys(&self) -> Result<BTreeMap<String, Option<String>>, Problem>;
    fn devices(&self) -> Vec<Device>;
    /// The latest, oldest first.
    fn outbound(&self, most: usize) -> Result<Vec<Outbound>, Problem>;
    fn fingerprint(&self) -> String;
    fn addresses(&self) -> Vec<String>;
}

/// A page's query.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asked {
    pub q: String,
    id: Option<String>,
    path: Option<String>,
    before: Option<i64>,
    skip: u32,
    day: Option<jiff::civil::Date>,
    only: Option<Category>,
    by_use: bool,
    section: Option<String>,
}

pub struct Window<'a> {
    assistant: &'a Assistant,
    config: &'a Config,
    host: &'a dyn Host,
    /// The owner is looking, on this machine.
    is_here: bool,
    now: ZonedDateTime,
}

struct Page {
    title: String,
    body: Markup,
    /// Set if fetching the same address again would give another page.
    address: Option<String>,
}

type Shown<T = Markup> = Result<T, Problem>;

impl Page {
    fn new(title: &str, body: Markup) -> Self {
        Self { title: title.into(), body, address: None }
    }
}

impl<'a> Window<'a> {
    pub fn new(
        assistant: &'a Assistant,
        config: &'a Config,
        host: &'a dyn Host,
        is_here: bool,
    ) -> Self {
        Self { assistant, config, host, is_here, now: assistant.clock.now() }
    }

    pub fn page(&self, name: &str, asked: &Asked) -> Result<String, Problem> {
        let (section, page) = match name {
            "home" => (Some(name), pages::home::page(self)),
            "chat" => (None, pages::conversations::panel(self, asked)),
            "conversations" => (Some(name), pages::conversations::page(self, asked)),
            "notes" => (Some(name), pages::notes::page(self, asked)),
            "trash" => (Some("notes"), pages::trash::page(self, asked)),
            "today" => (Some(name), pages::today::page(self, asked)),
            "routines" => (Some(name), pages::routines::page(self, asked)),
            "routine" => (Some("routines"), pages::routine::page(self, asked)),
            "house" => (Some(name), pages::house::page(self, asked)),
            "memory" => (Some(name), pages::memory::page(self, asked)),
            "settings" => (Some(name), pages::settings::page(self, asked)),
            "palette" => return Ok(pages::palette::choices(self, &asked.q)?.into_string()),
            _ => return Err(Problem::new(Code::NotFound, "There is no such page.")),
        };
        Ok(layout::frame(self, section, page?).into_string())
    }
}

/// A note as it is being written.
pub fn preview(assistant: &Assistant, note: &Excerpt) -> String {
    markdown::Renderer::of_note(assistant, &note.path).render(&note.text).into_string()
}
