//! The tree of notes beside the one that is open.

use lantern_core::ThreadId;
use lantern_core::library::{Document, Listed, as_note, folder_of, title_of};
use lantern_core::text::{fingerprint, one_line};
use maud::{Markup, html};
use serde_json::json;

use crate::markdown::Renderer;
use crate::parts::{current, empty, encoded, file_link, icon, icon_for, pager, search_box};
use crate::{Asked, Page, Shown, Window, chat, editor};

/// In one folder.
const LISTED: usize = 200;
const BACKLINKS: usize = 50;

pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let (library, named) = (window.assistant.library(), asked.path.as_deref().unwrap_or("kb/"));
    // A folder's address ends in a slash, and the form for a new note gives the name apart.
    let path = match (&asked.id, named.ends_with('/')) {
        (Some(name), _) => as_note(&format!("{named}{}", name.trim())),
        (None, true) => named.into(),
        (None, false) => as_note(named),
    };
    let (note, folder) = ((!path.ends_with('/')).then(|| library.read(&path)), folder_of(&path));
    let renderer = Renderer::of_note(window.assistant, &path);
    let body = html! {
        div.split.open[note.is_some()] {
            aside #list aria-label="Notes" {
                div.heading {
                    h2 { "Notes" }
                    @if note.is_none() && folder != "kb" { (file_actions(folder)) }
                    button.plain type="button" popovertarget="new" title="New note" { (icon_for("plus", "New note")) }
                }
                (search_box("notes", "Find a note by name", &asked.q, html! {}))
                @if asked.q.trim().is_empty() { (tree(window, "kb", &path, asked.skip)?) } @else { (found(&renderer, &asked.q)) }
                a.item.last href="/ui/trash" { (icon("trash")) span { "Trash" } }
            }
            div.detail #detail { @match &note {
                Some(Ok(note)) => (open_note(window, &renderer, note)?),
                Some(Err(problem)) => { (header(&path, true)) (empty("This note cannot be opened", &problem.message)) }
                None => { h1.unseen { "Notes" } (empty("No note is open", "Choose one, or make one with +. They are plain Markdown files in kb/.")) }
            } }
            form.stack #new popover action="/ui/notes" {
                input type="hidden" name="path" value={ (folder) "/" };
                label { "Name of the new note in " (folder) "/" input name="id" required autofocus autocomplete="off" placeholder="Ideas, or Recipes/Bread"; }
                button.primary { "Create" }
            }
        }
    };
    let title = if note.is_some() { title_of(&path) } else { "Notes" };
    Ok(Page { address: asked.id.is_some().then(|| file_link(&path)), ..Page::new(title, body) })
}

/// Only the folders on the way to `open` are unfolded. A long one shows the part that holds it.
fn tree(window: &Window, folder: &str, open: &str, asked_skip: u32) -> Shown {
    let all = window.assistant.library().list(folder)?;
    let leads_there = |own: &Listed| {
        open.strip_prefix(&own.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let skip = all
        .iter()
        .position(leads_there)
        .map_or(asked_skip, |place| (place / LISTED * LISTED) as u32);
    Ok(html! {
        @if all.is_empty() { p.muted.item { "No notes here yet. Make one with +." } }
        ul.tree { @for own in all.iter().skip(skip as usize).take(LISTED) { li {
            @if !own.is_folder {
                a.item href=(file_link(&own.path)) aria-current=[current(own.path == open)] { (icon("notes")) span { (title_of(&own.path)) } }
            } @else {
                @let (inside, is_unfolded) = (format!("{}/", own.path), leads_there(own));
                a.item href=(file_link(&if inside == open { format!("{folder}/") } else { inside.clone() })) aria-current=[current(inside == open)] {
                    (icon(if is_unfolded { "down" } else { "right" })) span { (own.path.rsplit('/').next().unwrap_or_default()) }
                }
                @if is_unfolded { (tree(window, &own.path, open, asked_skip)?) }
            }
        } } }
        (pager(&file_link(&format!("{folder}/")), skip, LISTED, all.len() > skip as usize + LISTED))
    })
}

fn found(renderer: &Renderer, words: &str) -> Markup {
    let found = renderer.names().matching(words, LISTED);
    html! {
        @for path in &found { a.entry href=(file_link(path)) { strong { (title_of(path)) } small { (folder_of(path)) } } }
        p.item { @if found.is_empty() { "No name fits. " } a href={ "/ui/memory?only=note&q=" (encoded(words)) } { "Search their text" } }
    }
}

/// Of a note or a folder.
fn file_actions(path: &str) -> Markup {
    let is_note = as_note(path) == path;
    html! {
        button.plain type="button" popovertarget="rename" title="Rename or move" { (icon_for("pencil", "Rename or move")) }
        button.plain type="button" title="Move to the trash" data-send="DELETE /files" data-body=(json!({ "path": path }))
            data-confirm=[(!is_note).then(|| format!("Move {path} and all that it holds to the trash?"))]
            data-then="/ui/notes" { (icon_for("trash", "Move to the trash")) }
        form.stack #rename popover data-send="PATCH /files" data-body=(json!({ "from": path }))
            data-then={ "/ui/notes?path={path}" @if !is_note { "/" } } {
            label { "New name or place" input name="to" required autofocus data-prefix="kb/" value=(path.strip_prefix("kb/").unwrap_or(path)); }
            button.primary { "Rename" }
        }
    }
}

fn header(path: &str, exists: bool) -> Markup {
    html! {
        header.bar {
            a.button.plain.back href=(file_link(&format!("{}/", folder_of(path)))) { (icon_for("left", "All notes")) }
            h1 { (title_of(path)) }
            button #discuss type="button" aria-controls="drawer" title="Ctrl J" { (icon("conversations")) "Chat" }
            @if exists { (file_actions(path)) }
        }
    }
}

fn open_note(window: &Window, renderer: &Renderer, note: &Document) -> Shown {
    let backlinks = window.assistant.library().backlinks(&note.path, renderer.names())?;
    let thread = ThreadId::named_or_new(Some(format!("note-{:x}", fingerprint(&note.path))))?;
    Ok(html! {
        (header(&note.path, note.version.is_some()))
        div.beside #work {
            div.sheet #sheet {
                (editor::view(renderer, note))
                details #backlinks {
                    summary { "Linked from " (lantern_core::text::count(backlinks.len(), "note")) }
                    @if backlinks.is_empty() { p.muted { "Write [[" (title_of(&note.path)) "]] in another note to link here." } }
                    @for link in backlinks.iter().take(BACKLINKS) {
                        a.entry href=(file_link(&link.path)) { strong { (title_of(&link.path)) } small { (one_line(&link.text, 160)) } }
                    }
                }
            }
            div #drawer { (chat::view(window, &thread, None, Some(&note.path))?) }
        }
    })
}
