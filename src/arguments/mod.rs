mod activity;
mod home;
mod network;
mod routines;
mod wake;

use std::path::PathBuf;

pub use activity::*;
use clap::{Args, Parser, Subcommand, ValueEnum};
pub use home::*;
use lantern_face::talk::Listening;
use lantern_protocol::{Rule, Tier};
pub use network::*;
pub use routines::*;
use serde::de::DeserializeOwned;
pub use wake::Wake;

/// A voice assistant that lives on your own machine.
///
/// With no command it fetches what is missing, starts the gateway and opens the orb.
#[derive(Parser)]
#[command(name = "lantern", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the gateway alone
    Serve,
    /// Open the orb
    #[cfg(feature = "orb")]
    Orb(Satellite),
    /// The orb's own process
    #[cfg(feature = "orb")]
    #[command(hide = true)]
    OrbWindow {
        #[arg(long)]
        satellite: bool,
    },
    /// Open the full window, signed in
    Open {
        /// Print the link, which works once, and open nothing
        #[arg(long)]
        print: bool,
    },
    /// Do what a click on the orb does
    Listen,
    /// Answer the five questions of the first run again
    Onboard,
    /// Hold a spoken conversation in this terminal
    Talk {
        #[arg(long, value_enum, default_value = "tap")]
        mode: TalkMode,
        #[command(flatten)]
        thread: Thread,
        #[command(flatten)]
        satellite: Satellite,
    },
    /// Ask one question
    Ask(Ask),
    /// Hold a typed conversation
    Chat(Thread),
    /// Print one line of text for each audio file (WAV, FLAC, MP3, Ogg or M4A)
    Transcribe {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Speak a text
    Say {
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Write a WAV file instead of using the speaker
        #[arg(long, value_name = "FILE", value_parser = wav_file)]
        out: Option<PathBuf>,
    },
    /// Show what a sentence means with no model, and do nothing
    Understand(Understand),
    /// List, add or change timers, alarms, reminders and routines
    Routines {
        #[command(subcommand)]
        action: Option<Routines>,
    },
    /// Connect the home, list its devices, or tell them what to do
    Home {
        #[command(subcommand)]
        action: Option<Home>,
    },
    /// Show or set the heartbeat, which looks over context.md now and then
    Heartbeat(Heartbeat),
    /// Show what came due while nobody was listening
    Inbox {
        /// Then empty it
        #[arg(long)]
        clear: bool,
    },
    /// Turn the light on or off
    Watch {
        #[arg(value_enum)]
        switch: Switch,
    },
    /// Show where your time went, find a title, or forget what was seen
    Activity(Activity),
    /// List the patterns that were noticed, with their evidence, or answer one
    Suggestions {
        #[command(subcommand)]
        action: Option<Suggestions>,
    },
    /// Show what has left this machine
    #[command(subcommand)]
    Privacy(Privacy),
    /// Show or set the wake word, try it, or teach it your voice
    Wake {
        #[command(subcommand)]
        action: Option<Wake>,
    },
    /// Silence everything that Lantern does on its own
    Pause,
    /// End a pause
    Resume,
    /// Search what Lantern knows, or remove some of it
    #[command(subcommand)]
    Memory(Memory),
    /// Erase every conversation, memory and note
    Forget {
        #[arg(long, required = true)]
        all: bool,
        /// Leave the notes in kb/
        #[arg(long)]
        keep_notes: bool,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Write everything out as Markdown and JSON
    Export {
        /// A new or empty folder
        #[arg(default_value = "lantern-export")]
        folder: PathBuf,
    },
    /// Copy in an OpenClaw or Froots workspace, or an Obsidian vault
    Import { folder: PathBuf },
    /// List, read, set or delete conversations
    Threads {
        #[command(subcommand)]
        action: Option<Threads>,
    },
    /// List the questions that are waiting, or answer one
    Approvals {
        #[arg(value_enum, requires = "id")]
        answer: Option<Answer>,
        id: Option<String>,
    },
    /// Show the tokens used in the last 30 days
    Usage,
    /// Keep a service's key
    #[command(subcommand)]
    Key(Key),
    /// Fetch the models that are missing, and replace any that are damaged
    Setup {
        /// Leave out the embedded language model, even if it is the one in use
        #[arg(long)]
        speech_only: bool,
    },
    /// Check each part, and name the fix for any that fails
    Doctor,
    /// Time each stage of a spoken turn on this machine
    Bench,
    /// Show, sign or check an identity card
    Identity {
        #[command(subcommand)]
        action: Option<Identity>,
    },
    /// Show a code that lets one device in
    Pair(Pair),
    /// List the paired devices, or revoke one
    Devices {
        #[command(subcommand)]
        action: Option<Devices>,
    },
    /// Print the token that clients need
    Token,
}

#[derive(Args)]
pub struct Ask {
    #[arg(required_unless_present = "audio", conflicts_with = "audio")]
    pub text: Vec<String>,
    /// Take the question from an audio file, and answer aloud
    #[arg(long, value_name = "FILE")]
    pub audio: Option<PathBuf>,
    /// Speak the answer into a WAV file
    #[arg(long, value_name = "FILE", value_parser = wav_file)]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub thread: Thread,
}

#[derive(Args)]
pub struct Thread {
    /// Go on with this conversation, or begin it under this name
    #[arg(long = "thread", value_name = "NAME")]
    pub name: Option<String>,
    #[command(flatten)]
    pub options: Options,
}

/// These stay with the conversation.
#[derive(Args)]
pub struct Options {
    /// Pin a tier: fast, default or hard
    #[arg(long, value_parser = by_name::<Tier>, conflicts_with = "model")]
    pub tier: Option<Tier>,
    /// Pin a model: NAME, PROVIDER or PROVIDER:NAME
    #[arg(long)]
    pub model: Option<String>,
    /// Propose the steps, and wait before acting
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub plan: Option<bool>,
    /// What to do about destructive tools: allow, ask or deny
    #[arg(long, value_parser = by_name::<Rule>)]
    pub dangerous: Option<Rule>,
}

fn wav_file(name: &str) -> Result<PathBuf, &'static str> {
    let is_other = [".mp3", ".flac", ".ogg", ".opus", ".m4a"]
        .iter()
        .any(|end| name.to_lowercase().ends_with(end));
    if is_other { Err("Lantern writes only WAV; end the name in .wav") } else { Ok(name.into()) }
}

fn by_name<T: DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}

#[derive(Subcommand)]
pub enum Threads {
    /// The latest conversations
    List,
    Show {
        name: String,
    },
    Set {
        name: String,
        #[command(flatten)]
        options: Options,
        /// Let Lantern pick the model again
        #[arg(long, conflicts_with_all = ["tier", "model"])]
        unpin: bool,
    },
    /// Erase a conversation, and the facts that were remembered in it
    Delete {
        name: String,
    },
}

#[derive(Subcommand)]
pub enum Memory {
    /// Find notes, facts and conversations by meaning and by word
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        /// How many hits
        #[arg(short, default_value_t = 10)]
        k: usize,
    },
    /// Erase every passage and exchange that holds these words
    Forget {
        #[arg(required = true)]
        text: Vec<String>,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
    /// Count what is indexed, and name the files that cannot be read
    Status,
    /// Make the index again from the files and the conversations
    Reindex,
    /// Show or set whether notes may go to remote models
    Share {
        #[arg(value_enum)]
        answer: Option<Answer>,
    },
}

#[derive(Subcommand)]
pub enum Key {
    /// Read a key from the terminal or standard input, and keep it in the keychain
    Set {
        /// anthropic, openai, deepseek, compatible or elevenlabs
        service: String,
        /// Keep it in a private file, as is done when there is no keychain
        #[arg(long)]
        file: bool,
    },
    /// Show which keys there are, and where
    List,
    Remove {
        service: String,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Answer {
    Yes,
    No,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TalkMode {
    /// Enter to speak; the turn ends when you finish
    Tap,
    /// Enter to speak, and Enter again to send
    Push,
    /// The microphone stays open
    Open,
}

impl From<TalkMode> for Listening {
    fn from(mode: TalkMode) -> Self {
        match mode {
            TalkMode::Tap => Self::Tap,
            TalkMode::Push => Self::Push,
            TalkMode::Open => Self::Always,
        }
    }
}
