//! Deleted notes, and versions that gave way to another.

use maud::html;

use crate::parts::{empty, encoded, grave_button, pager};
use crate::{Asked, Page, Shown, Window};

const LISTED: usize = 100;

pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let (all, skip) = (window.assistant.library().trash(), asked.skip as usize);
    let body = html! {
        div.page {
            header.heading {
                h1 { "Trash" }
                @if !all.is_empty() { (grave_button("Empty the trash", "DELETE /trash", "Erase all of this for good?")) }
            }
            div.card.entries {
                @if all.is_empty() { (empty("The trash is empty", "A note that you delete waits here until you restore or erase it.")) }
                @for own in all.iter().skip(skip).take(LISTED) {
                    div.line id={ "trash-" (own.id) } {
                        div.entry {
                            strong { (own.paths[0]) @if own.paths.len() > 1 { " and " (own.paths.len() - 1) " more" } }
                            small { (window.time(own.at)) }
                        }
                        button type="button" data-send={ "POST /trash/" (encoded(&own.id)) "/restore" } data-say="Restored as {path}" { "Restore" }
                    }
                }
            }
            (pager("/ui/trash?", asked.skip, LISTED, all.len() > skip + LISTED))
        }
    };
    Ok(Page::new("Trash", body))
}
