//! The oldest question that waits for the owner.

use std::time::Duration;

use lantern_core::widgets::Widget;
use lantern_protocol::Approval;
use maud::{Markup, html};
use similar::{ChangeTag, TextDiff};

use crate::parts::{badge, encoded, name_of, thread_link};
use crate::{Window, widget};

const COMPARING: Duration = Duration::from_millis(30);

pub fn dialog(window: &Window) -> Markup {
    let queue = window.assistant.approvals.list();
    let Some(approval) = queue.first() else { return html! {} };
    let route = format!("POST /approvals/{}", encoded(&approval.id));
    html! {
        dialog.approval id={ "approval-" (approval.id) } aria-labelledby="asks" {
            div.heading {
                h2 #asks tabindex="-1" autofocus { "Lantern asks" }
                (badge(&name_of(approval.risk)))
                span.muted { "1 of " (queue.len()) }
            }
            p { (approval.question) }
            div.changes tabindex="0" role="group" aria-label="What would change" {
                (changes(window, approval))
                details { summary { "Exactly what it asks of " code { (approval.tool) } } pre { (format!("{:#}", approval.arguments)) } }
            }
            div.row {
                a target="_blank" href=(thread_link(&approval.thread)) { "The conversation" }
                span.spacer {}
                button type="button" data-key="Escape" data-send=(route) data-body=r#"{"approve":false}"# { "Deny " kbd { "Esc" } }
                button.primary type="button" data-key="Enter" data-send=(route) data-body=r#"{"approve":true}"# { "Approve " kbd { "Enter" } }
            }
        }
    }
}

fn changes(window: &Window, Approval { arguments, removes, .. }: &Approval) -> Markup {
    let text = |name: &str| arguments[name].as_str();
    if let Some(proposed) = arguments.get("widget") {
        let preview =
            widget::card(window.assistant, &Widget::parse(&proposed.to_string()), html! {});
        return html! { fieldset disabled { (preview) } };
    }
    html! {
        @if let Some(new) = text("content").or(text("new_text")) {
            (diff(removes.first().map(|lost| lost.text.as_str()).or(text("old_text")).unwrap_or_default(), new))
        } @else {
            @for lost in removes { small { (lost.path) } (diff(&lost.text, "")) }
        }
    }
}

fn diff(old: &str, new: &str) -> Markup {
    let [old, new] =
        [old, new].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
    let diff = TextDiff::configure().timeout(COMPARING).diff_lines(&old, &new);
    html! {
        div.diff {
            @for (place, group) in diff.grouped_ops(2).iter().enumerate() {
                @if place > 0 { span { "…" } }
                @for line in group.iter().flat_map(|change| diff.iter_changes(change)) {
                    @match line.tag() {
                        ChangeTag::Delete => del { (line.value()) }
                        ChangeTag::Insert => ins { (line.value()) }
                        ChangeTag::Equal => span { (line.value()) }
                    }
                }
            }
        }
    }
}
