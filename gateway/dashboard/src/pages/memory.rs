//! The persona and the memory files as they are written, and the index that is made of everything.

use lantern_config::data::PERSONA;
use lantern_core::memory::{Browsing, Chunk};
use lantern_core::text::count;
use lantern_protocol::Category;
use maud::{Markup, html};
use serde_json::json;

use crate::markdown::Renderer;
use crate::parts::{
    current, empty, encoded, file_link, icon, icon_for, label_of, name_of, pager, search_box,
    thread_link,
};
use crate::{Asked, Page, Shown, Window, editor};

const LISTED: usize = 50;
const DAYS: usize = 7;
const CATEGORIES: [Category; 6] = [
    Category::Note,
    Category::Conversation,
    Category::Learnings,
    Category::Decisions,
    Category::Context,
    Category::Daily,
];

pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let (library, open) = (window.assistant.library(), asked.path.as_deref());
    let files = |folder| -> Shown<Vec<_>> {
        Ok(library
            .list(folder)?
            .into_iter()
            .filter(|own| !own.is_folder)
            .map(|own| own.path)
            .collect())
    };
    let groups: [(_, Vec<_>); 3] = [
        ("Persona", PERSONA.iter().map(|own| format!("persona/{}", own.0)).collect()),
        ("Memory", files("memory")?.into_iter().take(LISTED).collect()),
        ("Latest daily logs", files("memory/daily")?.into_iter().rev().take(DAYS).collect()),
    ];
    let is_open =
        open.is_some() || asked.section.is_some() || !asked.q.is_empty() || asked.only.is_some();
    let back =
        html! { a.button.plain.back href="/ui/memory" { (icon_for("left", "All of memory")) } };
    let body = html! {
        div.split.open[is_open] {
            aside #list aria-label="Memory" {
                div.heading {
                    h2 { "Memory" }
                    @if window.is_here { button.plain type="button" title="Open the folder" data-send="POST /ui/folder" { (icon_for("folder", "Open the folder")) } }
                }
                a.item href="/ui/memory?section=index" aria-current=[current(open.is_none())] { (icon("search")) span { "Index" } }
                @for (name, paths) in groups.iter().filter(|group| !group.1.is_empty()) {
                    h3 { (name) }
                    @for path in paths {
                        a.item href=(file_link(path)) aria-current=[current(open == Some(path))] { (icon("notes")) span { (path.rsplit('/').next().unwrap_or_default()) } }
                    }
                }
            }
            div.detail #detail {
                header.bar { (back) h1 { (open.unwrap_or("Index")) } }
                @match open.map(|path| library.read(path)) {
                    Some(Ok(file)) => (editor::view(&Renderer::of_note(window.assistant, &file.path), &file)),
                    Some(Err(problem)) => (empty("This file cannot be opened", &problem.message)),
                    None => (index(window, asked)?),
                }
            }
        }
    };
    Ok(Page::new(open.unwrap_or("Memory"), body))
}

fn index(window: &Window, &Asked { ref q, only, by_use, skip, .. }: &Asked) -> Shown {
    let memory = &window.assistant.memory;
    let chunks = memory.browse(&Browsing {
        words: q,
        only,
        most_used_first: by_use,
        skip: skip as usize,
        take: LISTED + 1,
    })?;
    let status = memory.status_now()?;
    let address = |only: Option<Category>, by_use: bool| {
        let only = only.map(|only| format!("&only={}", name_of(only))).unwrap_or_default();
        format!("/ui/memory?section=index&q={}&by_use={by_use}{only}", encoded(q))
    };
    let kept = html! {
        input type="hidden" name="section" value="index";
        input type="hidden" name="by_use" value=(by_use);
        @if let Some(only) = only { input type="hidden" name="only" value=(name_of(only)); }
    };
    Ok(html! {
        div.page.scrolls #index {
            (search_box("memory", "Search all that Lantern knows", q, kept))
            div.row {
                a.chip href=(address(None, by_use)) aria-current=[current(only.is_none())] { "All" }
                @for own in CATEGORIES { a.chip href=(address(Some(own), by_use)) aria-current=[current(only == Some(own))] { (label_of(own)) } }
                span.spacer {}
                a.chip href=(address(only, !by_use)) aria-current=[current(by_use)] { "Most used first" }
            }
            @for problem in status.unreadable.iter().take(DAYS) { p.notice { (problem) } }
            div.card.entries {
                @if chunks.is_empty() { (empty("Nothing here", "Try other words or another kind, or tell Lantern “remember that…”.")) }
                @for own in chunks.iter().take(LISTED) { (chunk(own)) }
            }
            (pager(&address(only, by_use), skip, LISTED, chunks.len() > LISTED))
            small { (count(status.passages, "passage")) " in all." @if !status.by_meaning { " Only exact words are found for now." } }
        }
    })
}

fn chunk(Chunk { id, path, date, text, used, .. }: &Chunk) -> Markup {
    let (link, place, question) = match path.strip_prefix("threads/") {
        Some(thread) => {
            (thread_link(thread), "A conversation", "Delete this message and its answer for good?")
        }
        None => (file_link(path), path.as_str(), "Delete this passage from its file for good?"),
    };
    html! {
        div.line id={ "chunk-" (id) } {
            div.entry {
                p dir="auto" { (text) }
                small { a href=(link) { (place) } " · " (date) " · used " (count(*used as usize, "time")) }
            }
            button.plain type="button" title="Delete" data-send={ "DELETE /ui/passages/" (id) } data-body=(json!({ "text": text }))
                data-confirm=(question) { (icon_for("trash", "Delete")) }
        }
    }
}
