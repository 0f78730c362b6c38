//! Tokens and waits, for a month.

use std::collections::BTreeMap;

use jiff::ToSpan;
use lantern_core::store::Spending;
use maud::html;

use crate::parts::empty;
use crate::{Shown, Window, charts};

const DAYS: usize = 30;

fn tokens(row: &Spending) -> i64 {
    row.input + row.cache_read + row.cache_write + row.output
}

pub fn section(window: &Window) -> Shown {
    let (store, first) =
        (&window.assistant.store, window.now.date().saturating_sub((DAYS as i64 - 1).days()));
    let (days, rows): (Vec<_>, _) =
        (first.series(1.day()).take(DAYS).collect(), store.spending_since(first)?);
    let labels: Vec<_> = days.iter().map(|day| day.strftime("%-d %b").to_string()).collect();
    let (mut spent, mut waits, mut by_model) =
        (Vec::new(), Vec::new(), BTreeMap::<_, [i64; 3]>::new());
    for day in days {
        spent
            .push(rows.iter().filter(|row| row.day == day.to_string()).map(tokens).sum::<i64>()
                as f64);
        waits.push(store.median_wait(day)?.unwrap_or_default() as f64);
    }
    for row in &rows {
        let [calls, read, written] = by_model.entry(&row.model).or_default();
        (*calls, *read, *written) =
            (*calls + row.calls, *read + tokens(row) - row.output, *written + row.output);
    }
    let most = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    Ok(html! {
        section #spent {
            div.heading { h2 { "Tokens a day" } @if !rows.is_empty() { span.muted { "At most " (most(&spent)) } } }
            div.card.stack {
                @if rows.is_empty() { (empty("No model has been asked", "Ask something, and its tokens are counted here.")) } @else {
                    (charts::series("Tokens", &spent, &labels, false, |own| format!("{own} tokens")))
                    table {
                        thead { tr { th { "Model" } th.number { "Calls" } th.number { "In" } th.number { "Out" } } }
                        tbody { @for (model, figures) in by_model { tr { td { (model) } @for own in figures { td.number { (own) } } } } }
                    }
                }
            }
        }
        section #waits {
            div.heading { h2 { "Wait for a spoken reply" } @if most(&waits) > 0.0 { span.muted { "Each day's median; at most " (most(&waits)) " ms" } } }
            div.card {
                @if most(&waits) > 0.0 { (charts::series("Median wait", &waits, &labels, false, |own| format!("{own} ms"))) }
                @else { (empty("Nothing has been said aloud", "Speak to it, and the time from your last word to its first shows here.")) }
            }
        }
    })
}
