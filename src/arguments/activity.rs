use clap::{Args, Subcommand};

use super::Answer;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Activity {
    #[command(subcommand)]
    pub action: Option<ActivityAction>,
    /// Such as yesterday, this week or 2027-01-05 [default: today]
    pub period: Vec<String>,
    /// Only this app or site
    #[arg(long = "in", value_name = "NAME")]
    pub place: Option<String>,
}

#[derive(Subcommand)]
pub enum ActivityAction {
    /// List the latest windows
    Timeline {
        #[arg(short, default_value_t = 50)]
        n: u32,
    },
    /// Find the titles that hold these words
    Find {
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Erase what was seen in a period, such as the last ten minutes
    Forget {
        #[arg(required = true)]
        period: Vec<String>,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Show or set whether names and titles may go to remote models
    Share {
        #[arg(value_enum)]
        answer: Option<Answer>,
        /// The same for the picture of "look at my screen"
        #[arg(long)]
        screen: bool,
    },
}

#[derive(Subcommand)]
pub enum Suggestions {
    /// Draft its reminder, and keep that if you agree
    Accept {
        id: i64,
        /// Keep it without asking
        #[arg(long, short)]
        yes: bool,
    },
    Dismiss {
        id: i64,
    },
}

#[derive(Subcommand)]
pub enum Privacy {
    /// List every request that Lantern has made: when, where, why and how large
    Log,
}
