//! Charts, as SVG that stretches to its place. Their words are HTML, so that they keep their shape.

use std::ops::Range;

use maud::{Markup, html};

/// A label for each value. Only a few are written under it.
pub fn series(
    name: &str,
    values: &[f64],
    labels: &[String],
    is_line: bool,
    words: impl Fn(f64) -> String,
) -> Markup {
    let (least, most) = values
        .iter()
        .fold((f64::MAX, f64::MIN), |(least, most), own| (least.min(*own), most.max(*own)));
    let (floor, top) = if is_line { (least, most) } else { (least.min(0.0), most.max(0.0)) };
    let y = |value: f64| 97.0 - 94.0 * (value - floor) / (top - floor).max(f64::MIN_POSITIVE);
    let told = |place: usize| {
        format!("{} {}", labels.get(place).map_or("", String::as_str), words(values[place]))
    };
    let points: String = values
        .iter()
        .enumerate()
        .map(|(place, own)| format!("{place}.5,{:.1} ", y(*own)))
        .collect();
    let are_all_labelled = labels.len() <= 8;
    let shown = labels.iter().enumerate().filter(|(place, _)| {
        are_all_labelled || [0, labels.len() / 2, labels.len() - 1].contains(place)
    });
    html! {
        figure.chart {
            svg viewBox={ "0 0 " (values.len().max(1)) " 100" } preserveAspectRatio="none" role="img"
                aria-label={ (name) ": " ((0..values.len()).map(told).collect::<Vec<_>>().join(", ")) } {
                @if is_line { polyline points=(points) {} } @else {
                    @for (place, value) in values.iter().enumerate() {
                        rect x={ (place) ".15" } width="0.7" y=(format!("{:.1}", y(value.max(0.0))))
                            height=(format!("{:.1}", (y(0.0) - y(*value)).abs().max(0.8))) { title { (told(place)) } }
                    }
                }
            }
            figcaption.axis.even[are_all_labelled] aria-hidden="true" { @for (_, label) in shown { span { (label) } } }
        }
    }
}

/// `share` is from 0 to 1.
pub fn ring(share: f64) -> Markup {
    html! {
        svg viewBox="0 0 36 36" aria-hidden="true" {
            circle.track cx="18" cy="18" r="15" {}
            @if share > 0.0 {
                circle cx="18" cy="18" r="15" pathLength="1" stroke-dasharray=(format!("{share:.3} 2")) transform="rotate(-90 18 18)" {}
            }
        }
    }
}

/// Stretches of time within the whole, in seconds.
pub fn lane(stretches: impl Iterator<Item = Range<i64>>, whole: &Range<i64>) -> Markup {
    let (length, mut joined) = (whole.end - whole.start, Vec::<Range<i64>>::new());
    // What is finer than this cannot be seen.
    let grain = length / 800;
    for stretch in stretches {
        match joined.last_mut() {
            Some(last) if stretch.start <= last.end + grain => last.end = stretch.end,
            _ => joined.push(stretch),
        }
    }
    let path: String = joined
        .iter()
        .map(|own| format!("M{} 1h{}", own.start - whole.start, (own.end - own.start).max(grain)))
        .collect();
    html! { svg.lane viewBox={ "0 0 " (length) " 2" } preserveAspectRatio="none" aria-hidden="true" { path d=(path) {} } }
}
