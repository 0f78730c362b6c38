//! Markdown as HTML. Markup in it stays text, and only an image among the notes is loaded.

use std::cell::OnceCell;
use std::sync::LazyLock;

use comrak::nodes::{NodeLink, NodeValue};
use comrak::{Arena, Node, Options};
use lantern_core::Assistant;
use lantern_core::library::{Names, folder_of};
use lantern_core::text::pattern;
use math_core::{LatexToMathML, MathDisplay};
use maud::{Markup, PreEscaped, html};
use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::parts::{file_link, image_link};
use crate::widget;

/// Bytes that are shown of one text, and of one formula.
const SHOWN: usize = 500_000;
const FORMULA: usize = 2_000;

static ELSEWHERE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[A-Za-z][A-Za-z0-9+.-]*:|[/\\]{2})"));
/// The page's policy forbids these, and a formula reads well enough without.
static STYLE: LazyLock<Regex> = LazyLock::new(|| pattern(r#" style="[^"<>]*""#));
/// The converter lets some markup through, so a formula is used only if these are all its tags.
static MATHML: LazyLock<Regex> = LazyLock::new(|| {
    let names = "math|mi|mn|mo|mtext|mspace|mrow|mfrac|msqrt|mroot|msub|msup|msubsup|munder|mover|munderover|mmultiscripts|mprescripts|mtable|mtr|mtd|mstyle|mpadded|mphantom|menclose";
    let attributes = "display|displaystyle|scriptlevel|mathvariant|lspace|rspace|stretchy|symmetric|largeop|movablelimits|form|accent|accentunder|minsize|maxsize|linethickness|width|height|depth|voffset|notation|columnspan";
    pattern(&format!(r#"</?(?:{names})(?: (?:{attributes})="[\w.%-]*")*/?>"#))
});
static MATHS: LazyLock<LatexToMathML> = LazyLock::new(LatexToMathML::default);

pub struct Renderer<'a> {
    assistant: &'a Assistant,
    /// None for a reply, which can embed nothing.
    note: Option<&'a str>,
    names: OnceCell<Names>,
}

impl<'a> Renderer<'a> {
    pub fn of_note(assistant: &'a Assistant, path: &'a str) -> Self {
        Self { assistant, note: Some(path), names: OnceCell::new() }
    }

    pub fn of_replies(assistant: &'a Assistant) -> Self {
        Self { assistant, note: None, names: OnceCell::new() }
    }

    pub fn names(&self) -> &Names {
        self.names.get_or_init(|| self.assistant.library().names())
    }

    pub fn render(&self, text: &str) -> Markup {
        let (arena, options, mut html) = (Arena::new(), self.options(), String::new());
        let shown = text.get(..text.floor_char_boundary(SHOWN)).unwrap_or_default();
        let root = comrak::parse_document(&arena, shown, &options);
        for node in root.descendants().collect::<Vec<_>>() {
            if let Some(value) = self.replacement(node) {
                if matches!(value, NodeValue::Raw(_)) {
                    node.children().collect::<Vec<_>>().iter().for_each(|child| child.detach());
                }
                node.data_mut().value = value;
            }
        }
        comrak::format_html(root, &options, &mut html).ok();
        let mut html = html
            .replace("<input type=\"checkbox\"", "<input type=\"checkbox\" aria-label=\"Done\"");
        if self.note.is_some() {
            html = html.replace(" disabled=\"\" />", " />");
        }
        html! { (PreEscaped(html)) @if shown.len() < text.len() { p.muted { "The rest is too long to show here." } } }
    }

    fn options(&self) -> Options<'static> {
        let mut options = Options::default();
        let (extension, is_note) = (&mut options.extension, self.note.is_some());
        (extension.table, extension.tasklist, extension.strikethrough, extension.autolink) =
            (true, true, true, true);
        (extension.math_dollars, extension.wikilinks_title_after_pipe, extension.footnotes) =
            (true, true, is_note);
        extension.front_matter_delimiter = is_note.then(|| "---".into());
        (options.render.escape, options.render.hardbreaks, options.render.sourcepos) =
            (true, !is_note, is_note);
        options
    }

    fn replacement(&self, node: Node) -> Option<NodeValue> {
        let raw = |markup: Markup| NodeValue::Raw(markup.into_string());
        let to = |url: String, link: &NodeLink| {
            let mut link = Box::new(link.clone());
            link.url = url;
            link
        };
        Some(match &node.data().value {
            NodeValue::Image(image) => match self.path_of(&image.url) {
                Some(path) => NodeValue::Image(to(image_link(&path), image)),
                None if comrak::html::dangerous_url(&image.url) => {
                    raw(html! { (node.collect_text()) })
                }
                None => raw(
                    html! { a href=(image.url) { (node.collect_text()) " (an image elsewhere)" } },
                ),
            },
            NodeValue::Link(link) if comrak::html::dangerous_url(&link.url) => {
                raw(html! { (node.collect_text()) })
            }
            NodeValue::Link(link) => {
                NodeValue::Link(to(file_link(&self.path_of(&link.url)?), link))
            }
            NodeValue::WikiLink(link) => {
                let target = self.names().resolve(&link.url, self.note.unwrap_or("kb/"));
                let (Ok(path) | Err(path)) = &target;
                raw(match link.embed && target.is_err() {
                    true => {
                        html! { img src=(image_link(&self.path_of(&link.url)?)) alt=(link.url); }
                    }
                    false => {
                        html! { a.missing[target.is_err()] href=(file_link(path)) { (node.collect_text()) } }
                    }
                })
            }
            NodeValue::HtmlBlock(block) => raw(html! { p.markup { (block.literal.trim_end()) } }),
            NodeValue::Math(maths) => raw(formula(&maths.literal, maths.display_math)),
            NodeValue::CodeBlock(block) if block.info == "math" => {
                raw(formula(&block.literal, true))
            }
            NodeValue::CodeBlock(block) if block.info == "widget" && self.note.is_some() => {
                raw(widget::card(
                    self.assistant,
                    &self.assistant.widget(block.literal.trim()),
                    html! {},
                ))
            }
            _ => return None,
        })
    }

    /// From the home, of an address that is relative to the note.
    fn path_of(&self, address: &str) -> Option<String> {
        let address =
            address.split('#').next().filter(|own| !own.is_empty() && !ELSEWHERE.is_match(own))?;
        let start = self.note.filter(|_| !address.starts_with('/')).map_or("kb", folder_of);
        let (address, mut parts) =
            (percent_decode_str(address).decode_utf8_lossy(), start.split('/').collect::<Vec<_>>());
        for part in address.split('/') {
            match part {
                "" | "." => {}
                ".." => parts.truncate(parts.len().max(2) - 1),
                name => parts.push(name),
            }
        }
        Some(parts.join("/"))
    }
}

fn formula(latex: &str, is_apart: bool) -> Markup {
    let display = if is_apart { MathDisplay::Block } else { MathDisplay::Inline };
    let converted =
        (latex.len() <= FORMULA).then(|| MATHS.convert_with_local_state(latex, display));
    let mathml =
        converted.and_then(Result::ok).map(|own| STYLE.replace_all(&own.mathml, "").into_owned());
    let mathml = mathml.filter(|own| !MATHML.replace_all(own, "").contains('<'));
    mathml.map_or_else(|| html! { code { (latex) } }, PreEscaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_formula_stays_text() {
        let carriers = [
            r"\text{@}",
            r"\operatorname{@}",
            r"\mathrm{@}",
            r"\color{@}x",
            r"\begin{align}x\tag{@}\label{@}\end{align}",
            r"\eqref{@}",
            "@",
        ];
        for (carrier, markup) in
            carriers.iter().flat_map(|own| [(own, "<img src=x>"), (own, "\"><img")])
        {
            let shown = formula(&carrier.replace('@', markup), true).into_string();
            assert!(!shown.contains("<img") && !shown.contains(" style="), "{shown}");
        }
        for usual in [
            r"a < \frac12 \text{ if } \sqrt[3]{\hat x}",
            r"\sum_{i=1}^n \left( \binom{n}{i} \right) \int_0^1 \mathbf{v}\,dx",
            r"\begin{cases} 1 & x \\ 0 & y \end{cases}",
            r"\begin{aligned} a &= \lim_{x \to 0} \sin x \end{aligned}",
        ] {
            assert!(formula(usual, true).into_string().starts_with("<math"), "{usual}");
        }
    }

    #[test]
    fn the_deepest_formula_fits_the_stack() {
        let depth = FORMULA / 2 - 1;
        assert!(
            !formula(&format!("{}x{}", "{".repeat(depth), "}".repeat(depth)), false).0.is_empty()
        );
    }
}
