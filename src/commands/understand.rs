//! Shows what the grammar makes of a sentence.

use std::fs;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use lantern_config::{AtPath, Config};
use lantern_core::Clock;
use lantern_core::house::described;
use lantern_core::understanding::{Report, Setting, report};
use lantern_gateway::SystemClock;

use super::{keyboard, print};
use crate::arguments::Understand;
use crate::connection::Connection;

pub async fn run(
    config: &Config,
    Understand { text, now, house }: Understand,
    json: bool,
) -> Result<()> {
    let clock = SystemClock::new(config).now();
    let now = match now {
        Some(text) => moment(&text, clock.time_zone())
            .ok_or_else(|| anyhow!("--now is not an ISO 8601 time such as 2027-03-05T09:30."))?,
        None => clock,
    };
    let house = match house {
        Some(path) => {
            Arc::new(described(&fs::read_to_string(&path).at(&path)?).map_err(|cause| {
                anyhow!("{} does not describe a house ({cause}); see docs/home.md.", path.display())
            })?)
        }
        None if config.settings.home.is_connected() => {
            super::home::plan(config, &Connection::brief(config, false).await?.client).await?
        }
        None => Arc::default(),
    };
    let setting = Setting::new(now, &config.settings.language).in_house(house);
    let show = |sentence: &str| {
        let report = report(sentence, &setting);
        print(json, &line(&report), &report)
    };
    if text != ["-"] {
        return show(&text.join(" "));
    }
    let mut keyboard = keyboard();
    while let Some(sentence) = keyboard.line().await {
        show(&sentence)?;
    }
    Ok(())
}

/// In the user's zone, unless it names another or an offset that is not that zone's.
fn moment(text: &str, zone: &TimeZone) -> Option<ZonedDateTime> {
    let pieces = Pieces::parse(text).ok()?;
    let named = pieces.to_time_zone().ok()?;
    let Ok(at) = text.parse::<Timestamp>() else {
        return pieces
            .date()
            .to_datetime(pieces.time().unwrap_or_default())
            .to_zoned_datetime(named.unwrap_or(zone.clone()))
            .ok();
    };
    let other = pieces
        .to_numeric_offset()
        .filter(|offset| *offset != zone.to_offset(at) && !text.ends_with(['Z', 'z']));
    Some(at.to_zoned_datetime(named.or(other.map(TimeZone::fixed)).unwrap_or(zone.clone())))
}

fn line(Report { intent, slots, next, .. }: &Report) -> String {
    let Some(intent) = intent else { return "(for the model)".into() };
    let slots: String = slots.iter().map(|(name, value)| format!("  {name}={value}")).collect();
    let next = next.as_ref().map(|next| {
        if next.is_empty() {
            "  (that has passed)".into()
        } else {
            format!("  next: {}", next.join(", "))
        }
    });
    format!("{intent}{slots}{}", next.unwrap_or_default())
}
