//! Every way to read the numbers in a sentence, in figures or in words.

use std::ops::Range;

use lantern_config::data::TIMES;

use super::sentence::Word;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Cardinal,
    /// A cardinal that can be the minutes of a time: "05" or "fifteen", and not "5".
    Minutes,
    Ordinal,
}

pub struct Number {
    pub places: Range<usize>,
    pub value: f64,
    pub form: Form,
}

/// How many words, their value, and whether they are an ordinal.
type Reading = (usize, f64, bool);

pub fn find(words: &[Word]) -> Vec<Number> {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let (mut numbers, mut start) = (Vec::new(), 0);
    while start < texts.len() {
        let rest = &texts[start..];
        let is_figure = is_figure(rest[0]);
        let readings = if is_figure { in_figures(rest) } else { in_words(rest) };
        for &(length, value, is_ordinal) in &readings {
            let is_minutes =
                if is_figure { rest[0].len() == 2 && length == 1 } else { value >= 10.0 };
            let cardinal = if is_minutes { Form::Minutes } else { Form::Cardinal };
            let form = if is_ordinal { Form::Ordinal } else { cardinal };
            numbers.push(Number { places: start..start + length, value, form });
        }
        // The "five" of "twenty five" is no number of its own.
        start += readings.iter().map(|reading| reading.0).min().unwrap_or(1);
    }
    numbers
}

fn is_figure(word: &str) -> bool {
    word.len() <= 9 && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn in_figures(words: &[&str]) -> Vec<Reading> {
    let value = |text: String| text.parse().unwrap_or_default();
    let whole = (1, value(words[0].into()), false);
    match words {
        [_, ending, ..] if TIMES.numbers.ordinal_endings.iter().any(|own| own == ending) => {
            vec![(2, whole.1, true)]
        }
        [left, ".", right, ..] if is_figure(right) => {
            vec![whole, (3, value(format!("{left}.{right}")), false)]
        }
        [left, ",", right, ..] if is_figure(right) && right.len() == 3 => {
            vec![(3, value(format!("{left}{right}")), false)]
        }
        _ => vec![whole],
    }
}

fn in_words(words: &[&str]) -> Vec<Reading> {
    let names = &TIMES.numbers;
    let (mut readings, mut total) = (below_hundred(words), 0.0);
    let article = (words[0] == "a").then_some((1, 1.0, false));
    let mut lead = readings.iter().copied().find(|reading| !reading.2).or(article);
    while let Some((length, value, _)) = lead.take() {
        let word = |offset: usize| words.get(length + offset).copied().unwrap_or_default();
        if let Some((_, scale)) = names.scales.iter().find(|(name, _)| name == word(0)) {
            total += (value - total) * f64::from(*scale);
            let next = length + 1 + usize::from(word(1) == names.joiner);
            readings = below_hundred(words.get(next..).unwrap_or_default());
            readings.iter_mut().for_each(|own| *own = (next + own.0, total + own.1, own.2));
            lead = readings.iter().copied().find(|reading| !reading.2);
            if readings.is_empty() {
                readings.push((length + 1, total, false));
            }
        } else if let Some(tenths) =
            position(&names.cardinals[..10], word(1)).filter(|_| word(0) == names.point)
        {
            readings = vec![(length + 2, value + tenths / 10.0, false)];
        }
    }
    readings
}

fn below_hundred(words: &[&str]) -> Vec<Reading> {
    let names = &TIMES.numbers;
    let word = |index: usize| words.get(index).copied().unwrap_or_default();
    let tens_in = |list| position(list, word(0)).map(|tens| 20.0 + 10.0 * tens);
    let Some(tens) = tens_in(&names.tens) else {
        let cardinal = position(&names.cardinals, word(0)).map(|value| (1, value, false));
        let ordinal = position(&names.ordinals, word(0)).or(tens_in(&names.ordinal_tens));
        return cardinal.or(ordinal.map(|value| (1, value, true))).into_iter().collect();
    };
    match (position(&names.cardinals[1..10], word(1)), position(&names.ordinals[1..10], word(1))) {
        (Some(ones), _) => vec![(2, tens + ones + 1.0, false)],
        // A "thirty second" timer is not the thirty-second.
        (_, Some(1.0)) => vec![(1, tens, false), (2, tens + 2.0, true)],
        (_, Some(ones)) => vec![(2, tens + ones + 1.0, true)],
        _ => vec![(1, tens, false)],
    }
}

fn position(names: &[String], word: &str) -> Option<f64> {
    names.iter().position(|name| name == word).map(|index| index as f64)
}
