//! Tells what is left of Lantern's own voice from a person's, and gives up cutting in if it must.

use std::time::{Duration, Instant};

use super::Words;
use super::utterance::Utterance;
use crate::bare_words;

/// A sound that begins this long after the reply has played is not part of it.
const DELAY: Duration = Duration::from_millis(300);
/// An echo ends this soon after the reply is held. A person goes on.
const DIES_AWAY: Duration = Duration::from_millis(450);
/// Over a slow link it may last this long, and is then known by its words.
const LONGEST_ECHO: Duration = Duration::from_secs(1);
/// Words count as two, and a sound with none as one, since that may be a cough.
const STRIKES: usize = 5;
const TAKING_TURNS: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct OwnVoice {
    pub is_replying: bool,
    /// Of the latest reply to have sounded.
    text: String,
    sounds_until: Option<Instant>,
    strikes: usize,
    takes_turns_until: Option<Instant>,
}

impl OwnVoice {
    pub fn says(&mut self, text: String, until: Instant) {
        (self.text, self.sounds_until) = (text, Some(until));
    }

    pub fn falls_silent(&mut self, now: Instant) {
        self.sounds_until = self.sounds_until.map(|until| until.min(now));
    }

    pub fn is_in_the_air(&self, now: Instant) -> bool {
        self.has_spoken_within(DELAY, now)
    }

    pub fn has_spoken_within(&self, time: Duration, now: Instant) -> bool {
        self.sounds_until.is_some_and(|until| now < until + time)
    }

    pub fn has_the_floor(&self, now: Instant) -> bool {
        self.is_in_the_air(now) && self.takes_turns_until.is_some_and(|until| now < until)
    }

    pub fn said_wake_word(&self, utterance: &Utterance, words: &dyn Words) -> bool {
        utterance.overlaps && words.holds_wake_word(&self.text)
    }

    pub fn is_echo(&self, utterance: &Utterance, text: &str, words: &dyn Words) -> bool {
        let (heard, length) = (bare_words(text), utterance.ended - utterance.began);
        let repeats = || {
            heard.len() > 1 && bare_words(&self.text).windows(heard.len()).any(|run| run == heard)
        };
        let is_meant =
            || words.asks_for_silence(text) || words.is_yes_or_no(text) || words.is_command(text);
        utterance.may_be_echo
            && ((length <= DIES_AWAY && !is_meant()) || (length <= LONGEST_ECHO && repeats()))
    }

    /// True if that was one too many.
    pub fn strike(&mut self, now: Instant, had_words: bool) -> bool {
        self.strikes += 1 + usize::from(had_words);
        let has_lost = self.strikes >= STRIKES;
        if has_lost {
            (self.strikes, self.takes_turns_until) = (0, Some(now + TAKING_TURNS));
        }
        has_lost
    }

    pub fn finished_a_reply(&mut self) {
        self.strikes = self.strikes.saturating_sub(1);
    }
}
