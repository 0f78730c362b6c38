//! One file's text beside its preview.

use lantern_core::library::Document;
use maud::{Markup, html};

use crate::markdown::Renderer;
use crate::parts::icon_for;

/// Each is a name that `formatting.js` knows, and a label.
const TOOLS: [(&str, &str); 9] = [
    ("heading", "Heading"),
    ("bold", "Bold"),
    ("italic", "Italic"),
    ("list", "List"),
    ("task", "Task"),
    ("quote", "Quote"),
    ("code", "Code"),
    ("link", "Link to a note"),
    ("table", "Table"),
];

pub fn view(renderer: &Renderer, Document { path, text, version }: &Document) -> Markup {
    html! {
        section.editor #editor data-own data-path=(path) data-version=[version] aria-label="Editor" {
            div.toolbar.row {
                @for (name, label) in TOOLS { button.plain type="button" data-format=(name) title=(label) { (icon_for(name, label)) } }
                span.spacer {}
                small #saved role="status" { @if version.is_some() { "Saved" } @else { "Not made yet" } }
                button #flip type="button" aria-pressed="false" { "Preview" }
            }
            div.notice.row #conflict role="alert" hidden {
                span { "This file was changed elsewhere. The version that you leave goes to the trash." }
                div.row { button #reload type="button" { "Reload" } button #keep type="button" { "Keep mine" } }
            }
            div.panes {
                // A browser drops its first line break. With autocomplete, Back would bring old words over new ones.
                textarea aria-label="Markdown" autocomplete="off" dir="auto" aria-autocomplete="list" aria-controls="completions"
                    placeholder="Write here. / inserts a block, and [[ links a note." { "\n" (text) }
                div.prose #preview tabindex="0" role="group" aria-label="Preview" dir="auto" { (renderer.render(text)) }
                div.choices #completions role="listbox" aria-label="Completions" hidden {}
            }
        }
    }
}
