//! Arithmetic and unit conversion, with fend.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use lantern_protocol::{Code, Problem, Risk, Scope};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Entry, Job, Reach, Refusal, Scene, Tool, entry, quoted};
use crate::text::{clipped, pattern};

const EXPRESSION_CHARS: usize = 300;
const PATIENCE: Duration = Duration::from_secs(2);
/// fend recurses once for each bracket.
const STACK: usize = 64 << 20;

/// What models write and fend does not read.
static SPELLINGS: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
    [
        (r"(?i)(degrees? )?\b(fahrenheit)\b|(?i)degrees? f\b", "°F"),
        (r"(?i)(degrees? )?\b(celsius|centigrade)\b|(?i)degrees? c\b", "°C"),
        (r" (x|times) ", " * "),
        (r" plus ", " + "),
        (r" minus ", " - "),
        (r" divided by ", " / "),
        (r" ?percent of ", "% of "),
        (r"^([^%]+?) ?([+-]) ?([0-9.]+) ?(%|percent)$", "($1) * (100 $2 $3) / 100"),
    ]
    .map(|(written, read)| (pattern(written), read))
});

pub fn tools() -> Vec<Entry> {
    vec![entry::<Calculate>()]
}

/// Works out arithmetic exactly, and converts units. It knows no exchange rates.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Calculate {
    /// Such as `(12.5 + 3) * 4^2`, `15% of 80`, `sqrt(2)` or `5 miles to km`.
    expression: String,
}

impl Tool for Calculate {
    const NAME: &str = "calculate";
    const RISK: Risk = Risk::Safe;
    const REACH: Reach = Reach::Nothing;
    const NEEDS: Scope = Scope::Talk;

    fn prepare(self, _: &Scene) -> Result<Job, Refusal> {
        // Functions and variables would allow endless recursion.
        if self.expression.chars().count() > EXPRESSION_CHARS
            || self.expression.contains([':', '\\', 'λ', '=', ';'])
        {
            return Err(format!("Give one expression of at most {EXPRESSION_CHARS} characters, with no = or variables.").into());
        }
        Ok(Self::blocking_job(format!("work out {}", quoted(&self.expression)), move || {
            let thread = std::thread::Builder::new()
                .stack_size(STACK)
                .spawn(move || evaluate(&self.expression));
            let result = thread
                .ok()
                .and_then(|thread| thread.join().ok())
                .unwrap_or(Err("it crashed".into()));
            result.map_err(|cause| {
                Problem::new(Code::BadRequest, format!("That cannot be worked out: {cause}."))
            })
        }))
    }
}

struct Deadline(Instant);

impl fend_core::Interrupt for Deadline {
    fn should_interrupt(&self) -> bool {
        Instant::now() > self.0
    }
}

fn evaluate(expression: &str) -> Result<String, String> {
    let rewrite =
        |text: String, (written, read): &(Regex, &str)| written.replace_all(&text, *read).into();
    let expression = SPELLINGS.iter().fold(expression.into(), rewrite);
    let (mut context, deadline) = (fend_core::Context::new(), Deadline(Instant::now() + PATIENCE));
    let result = fend_core::evaluate_with_interrupt(&expression, &mut context, &deadline)?;
    match result.get_main_result() {
        "" => Err("it is empty".into()),
        // A figure that is cut short would be a wrong one.
        long if long.len() > 2_000 => {
            Err(format!("the result has {} digits, and begins {}", long.len(), clipped(long, 20)))
        }
        result => Ok(result.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_and_units_come_out_right() {
        for (expression, expected) in [
            ("0.1 + 0.2", "0.3"),
            ("37 x 91", "3367"),
            ("15 percent of 1,240", "186"),
            ("80 plus 15 percent", "92"),
            ("5 miles to km", "8.04672 km"),
            ("212 degrees Fahrenheit to Celsius", "100 °C"),
            ("2^64", "18446744073709551616"),
        ] {
            assert_eq!(evaluate(expression).as_deref(), Ok(expected));
        }
        assert!(
            ["1 / 0", "5 kg to metres", "", "10^5000"].iter().all(|wrong| evaluate(wrong).is_err())
        );
    }
}
