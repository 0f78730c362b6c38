//! A widget's tree, drawn.

use lantern_core::Assistant;
use lantern_core::routines::{Kind, Routine};
use lantern_core::widgets::{Measure, Node, Widget};
use lantern_protocol::Problem;
use maud::{Markup, html};

use crate::charts;
use crate::parts::{encoded, image_link, name_of};

/// `controls` go beside its title.
pub fn card(assistant: &Assistant, widget: &Result<Widget, Problem>, controls: Markup) -> Markup {
    html! {
        @match widget {
            Ok(widget) => div.card.widget data-size=(name_of(widget.size)) {
                div.heading { strong { (widget.title) } (controls) }
                (node(assistant, widget, &widget.root))
            }
            Err(problem) => div.card.widget { div.heading { strong { "Cannot be shown" } (controls) } p.muted { (problem.message) } }
        }
    }
}

/// Its value, and that as a share of its most.
fn reading(widget: &Widget, Measure { value, max, .. }: &Measure) -> (f64, f64) {
    let (value, most) =
        (widget.number(value).unwrap_or_default(), max.as_ref().and_then(|max| widget.number(max)));
    (value, (value / most.unwrap_or(100.0).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0))
}

fn routine_called(assistant: &Assistant, name: &str) -> Option<Routine> {
    let is_it = |own: &Routine| own.name.to_lowercase() == name.to_lowercase();
    assistant
        .routine(name)
        .ok()
        .or_else(|| assistant.routines(Some(Kind::Routine)).ok()?.into_iter().find(is_it))
}

fn node(assistant: &Assistant, widget: &Widget, own: &Node) -> Markup {
    html! {
        @match own {
            Node::Vstack { children } => div.vstack { @for child in children { (node(assistant, widget, child)) } }
            Node::Hstack { children } => div.hstack { @for child in children { (node(assistant, widget, child)) } }
            Node::Text { text, style } => div data-style=(name_of(style)) { (widget.filled(text)) }
            Node::Gauge(measure) => div.gauge {
                @let (value, share) = reading(widget, measure);
                div.row { span { (widget.filled(&measure.label)) } strong { (value) } }
                progress value=(share) aria-label=(measure.label) {}
            }
            Node::Ring(measure) => div.ring {
                @let (value, share) = reading(widget, measure);
                (charts::ring(share)) strong { (value) } small { (widget.filled(&measure.label)) }
            }
            Node::Chart { values, labels, line } => {
                (charts::series(&widget.title, widget.series(values).unwrap_or_default(), labels, *line, |own| own.to_string()))
            }
            Node::Image { path, alt } => { img src=(image_link(path)) alt=(alt); }
            // A model chose the label, so what the button really does is said too.
            Node::Action { label, routine } => div.action {
                @if let Some(routine) = routine_called(assistant, routine) {
                    button type="button" data-send={ "POST /routines/" (encoded(&routine.id)) "/run" } data-say="{output}{error}" { (label) }
                    small { "Runs your " (routine.title()) }
                } @else {
                    button type="button" disabled { (label) }
                    small { "There is no routine called “" (routine) "”." }
                }
            }
            Node::Spacer => div.spacer {}
            Node::Divider => { hr; }
        }
    }
}
