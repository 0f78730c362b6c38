//! The conversations beside the one that is open, and the chat panel.

use lantern_core::ThreadId;
use lantern_core::store::{Ending, Thread, Turn};
use lantern_core::text::one_line;
use lantern_protocol::{CallStatus, ThreadOptions};
use maud::{Markup, html};
use regex::RegexBuilder;
use serde_json::json;

use crate::parts::{
    badge, current, empty, encoded, icon_for, name_of, options, search_box, thread_link,
};
use crate::{Asked, Page, Shown, Window, chat};

const LISTED: usize = 40;
const BACKGROUND: u32 = 5;
const WORDS: usize = 8;

pub fn title(thread: &Thread) -> &str {
    if thread.title.is_empty() { "New conversation" } else { &thread.title }
}

pub fn panel(window: &Window, asked: &Asked) -> Shown<Page> {
    let id = ThreadId::named_or_new(asked.id.clone())?;
    let body = html! {
        div.panel {
            header.bar {
                span.orb {}
                h1 { "Lantern" }
                a.button.plain href="/ui/chat" title="New conversation" { (icon_for("plus", "New conversation")) }
                a.button.plain href=(thread_link(id.as_str())) title="Open the full window" { (icon_for("expand", "Open the full window")) }
            }
            (chat::view(window, &id, None, None)?)
        }
    };
    Ok(Page {
        address: Some(format!("/ui/chat?id={}", encoded(id.as_str()))),
        ..Page::new("Chat", body)
    })
}

pub fn page(window: &Window, asked: &Asked) -> Shown<Page> {
    let id = ThreadId::named_or_new(asked.id.clone())?;
    let thread = window.assistant.store.thread(&id)?.unwrap_or_default();
    // A narrow window shows the list or the conversation.
    let is_open = match asked.section.as_deref() {
        Some(section) => section == "new",
        None => asked.id.is_some(),
    };
    let body = html! {
        div.split.open[is_open] {
            aside #list aria-label="Conversations" {
                div.heading {
                    h2 { "Conversations" }
                    a.button.plain href="/ui/conversations?section=new" title="New conversation" { (icon_for("plus", "New conversation")) }
                }
                (search_box("conversations", "Search conversations", &asked.q, html! {}))
                @if asked.q.trim().is_empty() { (groups(window, asked, &id)?) } @else { (found(window, &asked.q)?) }
            }
            div.detail #detail { (header(&id, &thread)) (chat::view(window, &id, asked.before, None)?) }
        }
    };
    let list = if is_open {
        String::new()
    } else {
        format!("&section=list&q={}&skip={}", encoded(&asked.q), asked.skip)
    };
    let address = asked.id.is_none().then(|| thread_link(id.as_str()) + &list);
    Ok(Page { address, ..Page::new(title(&thread), body) })
}

fn header(id: &ThreadId, thread: &Thread) -> Markup {
    let (route, ThreadOptions { tier, model, plan, pinned, .. }) =
        (format!("/threads/{}", encoded(id.as_str())), &thread.options);
    let tiers = [("", "Automatic"), ("fast", "Fast"), ("default", "Default"), ("hard", "Hard")];
    html! {
        header.bar {
            a.button.plain.back href="/ui/conversations" { (icon_for("left", "All conversations")) }
            h1 { (title(thread)) }
            button type="button" popovertarget="options" { (model.clone().or(tier.map(crate::parts::label_of)).unwrap_or("Model".into())) }
            button type="button" aria-pressed=(plan) title="It asks you to approve a plan before it acts"
                data-send={ "PATCH " (route) } data-body=(json!({ "plan": !plan })) { "Plan" }
            @if thread.last_turn > 0 {
                button.plain type="button" title="Pin" aria-pressed=(pinned) data-send={ "PATCH " (route) }
                    data-body=(json!({ "pinned": !pinned })) { (icon_for("pin", "Pin")) }
                button.plain type="button" title="Delete" data-send={ "DELETE " (route) } data-then="/ui/conversations"
                    data-confirm="Delete this conversation for good, with what was remembered in it?" { (icon_for("trash", "Delete")) }
            }
            form.stack #options popover data-send={ "PATCH " (route) } {
                label { "Tier" select name="tier" { (options(tiers, &name_of(tier))) } }
                label { "Or one model" input name="model" value=[model] placeholder="provider:name"; }
                button.primary { "Use for this conversation" }
            }
        }
    }
}

fn groups(window: &Window, asked: &Asked, open: &ThreadId) -> Shown {
    let store = &window.assistant.store;
    let recent =
        store.threads(Some(asked.skip.into()).filter(|before| *before > 0), LISTED as u32)?;
    let older = recent.get(LISTED - 1).map(|last| last.last_turn);
    let unpinned = |mut threads: Vec<Thread>| {
        threads.extract_if(.., |own| !own.options.pinned).collect::<Vec<_>>()
    };
    let groups = [
        ("Pinned", store.pinned_threads()?),
        ("Background", unpinned(store.background_threads(BACKGROUND)?)),
        ("Recent", unpinned(recent)),
    ];
    Ok(html! {
        @if groups.iter().all(|group| group.1.is_empty()) { (empty("No conversations yet", "Begin one with +, or click the orb and speak.")) }
        @for (name, threads) in groups.iter().filter(|group| !group.1.is_empty()) {
            section id={ "group-" (name) } {
                h3 { (name) }
                @for thread in threads { (entry(window, thread, None, thread.id == open.as_str())?) }
            }
        }
        @if let Some(older) = older { p.pager { a href={ "/ui/conversations?skip=" (older) } { "Older" } } }
    })
}

/// Each with its latest turn that holds every word.
pub fn search(window: &Window, words: &str, most: usize) -> Shown<Vec<(Thread, Turn)>> {
    let pattern =
        |word| RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build().ok();
    let patterns: Option<Vec<_>> = words.split_whitespace().take(WORDS).map(pattern).collect();
    let (store, mut found) = (&window.assistant.store, Vec::new());
    for turn in
        patterns.map(|all| store.turns_matching(&all, most)).transpose()?.unwrap_or_default()
    {
        found.extend(
            store
                .thread(&ThreadId::named_or_new(Some(turn.thread.clone()))?)?
                .map(|thread| (thread, turn)),
        );
    }
    Ok(found)
}

fn found(window: &Window, words: &str) -> Shown {
    let found = search(window, words, LISTED)?;
    Ok(html! {
        @if found.is_empty() { (empty("Nothing holds those words", "Try fewer, or search by meaning under Memory.")) }
        @for (thread, turn) in found { (entry(window, &thread, Some(turn), false)?) }
    })
}

/// It tells of its latest turn, unless it is given another, and then leads to that.
pub fn entry(window: &Window, thread: &Thread, turn: Option<Turn>, is_open: bool) -> Shown {
    let earlier = turn
        .as_ref()
        .filter(|turn| turn.id < thread.last_turn)
        .map(|turn| format!("&before={}", turn.id + 1));
    let turn = turn
        .map_or_else(|| window.assistant.store.turn(thread.last_turn), |turn| Ok(Some(turn)))?
        .unwrap_or_default();
    let question =
        window.assistant.approvals.list().into_iter().find(|own| own.thread == thread.id);
    let running = turn
        .calls
        .iter()
        .rfind(|own| own.report.status == CallStatus::Unknown && turn.outcome.is_none());
    let status = match turn.outcome {
        _ if question.is_some() => Some("waiting".into()),
        None => (turn.id > 0).then(|| "running".into()),
        Some(ending) => (ending != Ending::Completed).then(|| name_of(ending)),
    };
    let intent = match (question, running) {
        (Some(approval), _) => approval.question,
        (_, Some(call)) => format!("Using {}", call.report.name.replace('_', " ")),
        _ if one_line(&turn.said, 80) == thread.title => turn.reply,
        _ => turn.said,
    };
    Ok(html! {
        a.entry href={ (thread_link(&thread.id)) (earlier.unwrap_or_default()) } aria-current=[current(is_open)] {
            span.row { strong { (title(thread)) } small { (window.stamp(&turn.at)) } }
            small.row { @if let Some(status) = status { (badge(&status)) } span { (one_line(&intent, 120)) } }
        }
    })
}
