//! Whether this is a moment to bring something up. It is given the time and what came before.

use jiff::{SignedDuration, ZonedDateTime};
use lantern_config::Watching;

use super::{Standing, Suggestion};

/// Each dismissal makes the cooldown this many times longer, until a suggestion is accepted.
const BACK_OFF: i32 = 3;
const LONGEST_COOLDOWN: SignedDuration = SignedDuration::from_hours(30 * 24);

pub fn is_quiet_hour(settings: &Watching, now: &ZonedDateTime) -> bool {
    match settings.quiet_hours {
        (first, end) if first <= end => (first..end).contains(&now.hour()),
        (first, end) => now.hour() >= first || now.hour() < end,
    }
}

/// `past` is newest first.
pub fn allows_another(settings: &Watching, past: &[Suggestion], now: &ZonedDateTime) -> bool {
    let since_accepted = past.iter().take_while(|own| own.standing != Standing::Accepted);
    let dismissals =
        since_accepted.filter(|own| own.standing == Standing::Dismissed).count() as u32;
    let cooldown = SignedDuration::from_mins(settings.cooldown_minutes.into());
    let cooldown =
        cooldown.saturating_mul(BACK_OFF.saturating_pow(dismissals)).min(LONGEST_COOLDOWN);
    let today = past.iter().filter(|own| now.time_zone().to_datetime(own.at).date() == now.date());
    let has_cooled = |last: &Suggestion| {
        !last.is_waiting(now) && last.at.duration_until(now.timestamp()) >= cooldown
    };
    !is_quiet_hour(settings, now)
        && today.count() < settings.suggestions_a_day as usize
        && past.first().is_none_or(has_cooled)
}
