//! The arguments of the commands that keep time.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

#[derive(Args)]
pub struct Understand {
    /// A sentence, or - for one on each line of standard input
    #[arg(required = true)]
    pub text: Vec<String>,
    /// Read it as at this time, such as 2027-03-05T09:30
    #[arg(long, value_name = "ISO")]
    pub now: Option<String>,
    /// Read it against the house that this JSON file describes, and not the connected one
    #[arg(long, value_name = "FILE")]
    pub house: Option<std::path::PathBuf>,
}

#[derive(Subcommand)]
pub enum Routines {
    /// All that is set, soonest first
    List,
    /// Set one, with no question first
    Add(Details),
    /// Change what is given, and leave the rest
    Edit {
        id: String,
        #[command(flatten)]
        details: Details,
    },
    /// Run one now
    Run {
        id: String,
    },
    Pause {
        id: String,
    },
    Resume {
        id: String,
    },
    /// Delete one, with its history
    Remove {
        id: String,
    },
    /// The latest runs, of one or of all
    History {
        id: Option<String>,
    },
    /// The ready-made routines
    Presets,
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct Details {
    /// As you would say it: "every weekday at nine, tell me what's coming up"
    pub sentence: Vec<String>,
    /// In words, as ISO 8601, or as a cron line
    #[arg(long)]
    pub when: Option<String>,
    /// What to ask or do each time
    #[arg(long, value_name = "TEXT", conflicts_with = "remind")]
    pub prompt: Option<String>,
    /// What to be reminded of
    #[arg(long, value_name = "TEXT")]
    pub remind: Option<String>,
    #[arg(long)]
    pub name: Option<String>,
    /// An IANA zone, if not your own
    #[arg(long)]
    pub zone: Option<String>,
    #[arg(long)]
    pub preset: Option<String>,
    /// A TOML file with any of name, when, zone and steps
    #[arg(long)]
    pub file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Heartbeat {
    #[arg(value_enum)]
    pub action: Option<HeartbeatAction>,
    /// 15, 30, 60 or 120
    #[arg(long, value_name = "MINUTES")]
    pub every: Option<u32>,
    /// The active hours, such as 8-22
    #[arg(long, value_parser = hours)]
    pub hours: Option<(u32, u32)>,
    /// What it is told to look for. An empty one brings the usual one back
    #[arg(long, value_name = "TEXT")]
    pub prompt: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum HeartbeatAction {
    On,
    Off,
    /// Run it now
    Fire,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

fn hours(text: &str) -> Result<(u32, u32), &'static str> {
    let hour = |text: &str| text.trim().trim_end_matches(":00").parse().ok();
    text.split_once('-')
        .and_then(|(first, end)| hour(first).zip(hour(end)))
        .ok_or("expected whole hours, such as 8-22")
}
