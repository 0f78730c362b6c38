//! Answers what the turn-taking engine asks about words.

use lantern_config::FollowUp;
use lantern_core::understanding::understand;
use lantern_core::{Assistant, words};
use lantern_protocol::is_question;
use lantern_voice::turn::Words;

pub struct CoreWords {
    pub assistant: Assistant,
    pub follow_up: FollowUp,
}

impl Words for CoreWords {
    fn asks_for_silence(&self, text: &str) -> bool {
        words::asks_for_silence(text)
    }

    fn is_backchannel(&self, text: &str) -> bool {
        words::is_backchannel(text)
    }

    fn is_yes_or_no(&self, text: &str) -> bool {
        words::verdict(text).is_some()
    }

    /// A "yes" may yet get its "but".
    fn is_command(&self, text: &str) -> bool {
        !self.is_yes_or_no(text) && understand(text, &self.assistant.setting()).is_some()
    }

    fn awaits_answer(&self, reply: &str) -> bool {
        self.follow_up != FollowUp::Never && is_question(reply)
    }

    fn hesitates(&self, text: &str) -> bool {
        words::hesitates(text)
    }

    fn holds_wake_word(&self, text: &str) -> bool {
        words::holds(text, &self.assistant.controls.wake_word().borrow().phrase)
    }

    fn sounds_unfinished(&self, text: &str) -> bool {
        words::sounds_unfinished(text)
    }
}
