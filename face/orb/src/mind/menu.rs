//! What a right click offers.

use lantern_protocol::{Presence, PresenceChange};

use super::{Mind, asking_what_it_noticed, chip};
use crate::DATA;
use crate::view::{Caption, Choice};

impl Mind {
    pub(super) fn menu(&self) -> Caption {
        let (words, change) = (&DATA.words, |label, change| chip(label, Choice::Presence(change)));
        let mut chips = match self.presence {
            Some(Presence::Watching) => vec![
                change(&words.stop_watching, PresenceChange::StopWatching),
                change(&words.pause, PresenceChange::Pause),
            ],
            Some(Presence::Resting) if self.is_satellite => {
                vec![change(&words.pause, PresenceChange::Pause)]
            }
            Some(Presence::Resting) => vec![
                change(&words.watch, PresenceChange::Watch),
                change(&words.pause, PresenceChange::Pause),
            ],
            Some(Presence::Paused) => vec![change(&words.resume, PresenceChange::Resume)],
            None => Vec::new(),
        };
        if self.presence.is_some() && !self.is_satellite {
            let open = |label, is_chat| chip(label, Choice::Open { is_chat });
            chips.splice(..0, [open(&words.chat, true), open(&words.window, false)]);
        }
        chips.splice(..0, self.has_noticed.then(asking_what_it_noticed));
        chips.push(chip(&words.quit, Choice::Quit));
        Caption { chips, is_menu: true, ..Caption::default() }
    }
}
