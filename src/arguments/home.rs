use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Home {
    /// Connect to Home Assistant, and say which room this is
    Connect(Connect),
    /// Show the rooms and devices, with their states
    List,
    /// Give one command or ask one question, with no model
    Do {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Set the PIN that confirms unlocking by voice. It is read from the terminal or standard input
    Pin {
        #[arg(long)]
        remove: bool,
    },
}

/// In a terminal it asks for what is left out. Otherwise the token is HOME_ASSISTANT_TOKEN, or standard input.
#[derive(Args)]
pub struct Connect {
    /// Such as http://homeassistant.local:8123
    pub url: Option<String>,
    /// The room that this machine is in
    #[arg(long)]
    pub room: Option<String>,
    /// Such as Europe/Berlin
    #[arg(long)]
    pub zone: Option<String>,
}
