//! The lines of activity in the daily logs. Nothing writes them again, so an edit there is final.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use lantern_config::Paths;
use lantern_protocol::Problem;
use regex::Regex;

use crate::files;
use crate::library::trash;
use crate::text::pattern;

static ENTRY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[-*+]\s+([0-9]{2}:[0-9]{2})[–-]([0-9]{2}:[0-9]{2})\s+Seen:\s"));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\\`*_\[\]<>&$~]"));
static ESCAPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([[:punct:]])"));

pub struct Entry {
    /// To the end of its last minute.
    pub times: Range<Timestamp>,
    pub text: String,
}

pub fn is_entry(line: &str) -> bool {
    ENTRY.is_match(line)
}

impl Entry {
    pub fn read(line: &str, day: Date, zone: &TimeZone) -> Option<Self> {
        let found = ENTRY.captures(line)?;
        let (start, end): (Time, Time) = (found[1].parse().ok()?, found[2].parse().ok()?);
        let last_day = if end < start { day.tomorrow().ok()? } else { day };
        let at = |day: Date, time| zone.to_timestamp(day.to_datetime(time)).ok();
        let times = at(day, start)?..at(last_day, end)? + jiff::SignedDuration::from_mins(1);
        Some(Self {
            times,
            text: ESCAPED.replace_all(line.get(found[0].len()..)?.trim(), "$1").into(),
        })
    }
}

pub fn path_of(paths: &Paths, day: Date) -> Result<PathBuf, Problem> {
    files::inside(paths, &paths.memory(), format!("daily/{day}.md").as_ref())
}

/// A title is a stranger's text, and must not become a link or an image.
pub fn append(
    paths: &Paths,
    times: &Range<Timestamp>,
    zone: &TimeZone,
    text: &str,
) -> Result<(), Problem> {
    let (start, end) = (zone.to_datetime(times.start), zone.to_datetime(times.end));
    let line = format!(
        "- {}–{} Seen: {}",
        start.strftime("%R"),
        end.strftime("%R"),
        MARKUP.replace_all(text, r"\$0")
    );
    files::append(paths, &path_of(paths, start.date())?, &line)
}

/// The logs that may have entries at these times, newest first.
pub fn days(paths: &Paths, times: &Range<Timestamp>, zone: &TimeZone) -> Vec<(Date, PathBuf)> {
    let logs = files::walk(&paths.memory().join("daily"))
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    among(logs.map(walkdir::DirEntry::into_path), times, zone)
}

fn among(
    logs: impl Iterator<Item = PathBuf>,
    times: &Range<Timestamp>,
    zone: &TimeZone,
) -> Vec<(Date, PathBuf)> {
    let (first, last) = (zone.to_datetime(times.start).date(), zone.to_datetime(times.end).date());
    // A copy has more after its date.
    let dated = logs.filter_map(|log| {
        Some((log.file_name()?.to_str()?.strip_suffix(".md")?.get(..10)?.parse().ok()?, log))
    });
    let mut days: Vec<_> = dated
        .filter(|(day, _)| (first.yesterday().unwrap_or(first)..=last).contains(day))
        .collect();
    days.sort_by(|a, b| b.cmp(a));
    days
}

pub fn overlaps(a: &Range<Timestamp>, b: &Range<Timestamp>) -> bool {
    a.start < b.end && b.start < a.end
}

/// What it removes is added to `lost`, even if a later file fails.
pub fn remove(
    paths: &Paths,
    times: &Range<Timestamp>,
    zone: &TimeZone,
    lost: &mut Vec<String>,
) -> Result<(), Problem> {
    let is_log = |copy: &PathBuf| copy.parent().is_some_and(|own| own.ends_with("memory/daily"));
    let discarded = among(trash::all_files(paths).filter(is_log), times, zone);
    for (day, path) in days(paths, times, zone).into_iter().chain(discarded) {
        let mut stays = |line: &&str| {
            let entry = Entry::read(line, day, zone).filter(|entry| overlaps(&entry.times, times));
            entry.map(|entry| lost.push(entry.text)).is_none()
        };
        files::change(paths, &path, |old| {
            Ok(old.unwrap_or_default().split_inclusive('\n').filter(&mut stays).collect())
        })?;
    }
    Ok(())
}
