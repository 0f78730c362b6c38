//! What the command palette offers for some words.

use lantern_core::library::{folder_of, title_of};
use maud::html;
use serde_json::json;

use super::{conversations, settings};
use crate::layout::SECTIONS;
use crate::parts::{capitalised, encoded, file_link, thread_link};
use crate::{Shown, Window};

const FEW: usize = 5;

pub fn choices(window: &Window, words: &str) -> Shown {
    let (words, lower) = (words.trim(), words.to_lowercase());
    let fits =
        |label: &str| lower.split_whitespace().all(|word| label.to_lowercase().contains(word));
    let others = [
        ("New conversation", "conversations?section=new"),
        ("New routine", "routine"),
        ("Chat panel", "chat"),
        ("Trash", "trash"),
    ];
    let mut links: Vec<(String, String, String)> = Vec::new();
    links.extend(SECTIONS.map(|name| (capitalised(name), format!("/ui/{name}"), "Page".into())));
    links.extend(others.map(|(label, page)| (label.into(), format!("/ui/{page}"), "Page".into())));
    links.extend(
        settings::SECTIONS
            .map(|(name, label)| (label.into(), settings::link(name), "Settings".into())),
    );
    links.retain(|link| fits(&link.0));
    let mut found = Vec::new();
    if !words.is_empty() {
        let names = window.assistant.library().names();
        found.extend(
            names
                .matching(words, FEW)
                .into_iter()
                .map(|path| (title_of(path).into(), file_link(path), folder_of(path).into())),
        );
        let threads = conversations::search(window, words, FEW)?.into_iter();
        found.extend(threads.map(|(own, _)| {
            (conversations::title(&own).into(), thread_link(&own.id), "Conversation".into())
        }));
        found.push((
            format!("Search memory for “{words}”"),
            format!("/ui/memory?q={}", encoded(words)),
            String::new(),
        ));
        found.push((
            format!("New note “{words}”"),
            format!("/ui/notes?path=kb/&id={}", encoded(words)),
            String::new(),
        ));
    }
    let listed = |links: Vec<(String, String, String)>| {
        html! {
            @for (label, address, kind) in links { a role="option" tabindex="-1" href=(address) { span { (label) } small { (kind) } } }
        }
    };
    Ok(html! {
        (listed(links))
        @for (label, change) in window.presence_changes().iter().filter(|own| fits(own.0)) {
            button role="option" tabindex="-1" type="button" data-send="POST /presence" data-body=(json!({ "change": change })) data-say="{text}" { span { (label) } small { "Command" } }
        }
        (listed(found))
    })
}
