use std::path::PathBuf;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Wake {
    /// Keep the microphone open, and wake at the phrase
    On {
        /// A new phrase
        phrase: Vec<String>,
    },
    /// Close the microphone
    Off,
    /// Learn how you say a phrase, so that other speech costs less to pass over
    Enroll {
        phrase: String,
        /// Three or more recordings of the phrase alone. With none, it records five
        files: Vec<PathBuf>,
    },
    /// Delete what `enroll` learned
    Forget,
    /// Print "wake" or "-" for each audio file
    Test {
        #[arg(long)]
        phrase: Option<String>,
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
}
