//! A reply's text and sound, paced by a model of the client's playback.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use lantern_protocol::{Outcome, Problem, SampleRate, ServerEvent, Timings};

use super::utterance::{Utterance, milliseconds};
use super::{Action, Actions, Part};

/// The client is kept between these two amounts ahead of what it has played.
const LEAD: Duration = Duration::from_millis(400);
const LOW_LEAD: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(100);
/// No more is voiced while this much is waiting, since it may never be wanted.
const RESERVE: Duration = Duration::from_secs(4);
/// For judging how long a piece is while it is still being voiced.
const CHARACTER: Duration = Duration::from_millis(60);

pub struct Reply {
    pub committed: bool,
    pub withdrawn: bool,
    pub timings: Timings,
    speech_ended: Instant,
    rate: SampleRate,
    /// The sound from sample `kept_from` on.
    sound: VecDeque<f32>,
    kept_from: usize,
    sent: usize,
    /// When the client will have played all that was sent. None while it holds nothing.
    pub drained_at: Option<Instant>,
    /// Each with the sample at which it begins.
    pieces: Vec<(usize, Result<String, Problem>)>,
    announced: usize,
    ended: bool,
}

impl Reply {
    pub fn new(utterance: &Utterance, rate: SampleRate) -> Self {
        Self {
            committed: false,
            withdrawn: false,
            timings: utterance.timings(),
            speech_ended: utterance.ended,
            rate,
            sound: VecDeque::new(),
            kept_from: 0,
            sent: 0,
            drained_at: None,
            pieces: Vec::new(),
            announced: 0,
            ended: false,
        }
    }

    /// Empties a reply of which nothing has been sent, and whose turn was not stored.
    pub fn start_over(&mut self) {
        self.sound.clear();
        self.pieces.clear();
        (self.committed, self.ended) = (false, false);
    }

    pub fn add(&mut self, now: Instant, part: Part) {
        let elapsed = milliseconds(self.speech_ended, now);
        match part {
            Part::Text(text) => {
                self.timings.first_clause_ms.get_or_insert(elapsed);
                self.pieces.push((self.length(), Ok(text)));
            }
            Part::Problem(problem) => self.pieces.push((self.length(), Err(problem))),
            Part::Sound(sound) => {
                self.timings.voice_ready_ms.get_or_insert(elapsed);
                self.sound.extend(sound);
            }
            Part::End => self.ended = true,
        }
    }

    pub fn pace(&mut self, now: Instant, actions: &mut Actions) {
        let mut lead = self.lead(now);
        let wanted = if lead <= LOW_LEAD { self.rate.samples_in(LEAD - lead) } else { 0 };
        let until = (self.sent + wanted).min(self.length());
        self.announce(actions);
        while self.sent < until {
            let count = self.rate.samples_in(FRAME).min(until - self.sent);
            let frame = self.sound.range(self.sent - self.kept_from..).take(count);
            actions.push(Action::Play(frame.copied().collect()));
            self.sent += count;
            lead += self.rate.duration_of(count);
            self.drained_at = Some(now + lead);
            self.timings.first_sound_ms.get_or_insert(milliseconds(self.speech_ended, now));
            self.announce(actions);
        }
        let played = self.played(now);
        self.sound.drain(..played - self.kept_from);
        self.kept_from = played;
    }

    /// Sends the text of each piece as its sound is reached.
    fn announce(&mut self, actions: &mut Actions) {
        while let Some((_, piece)) =
            self.pieces.get(self.announced).filter(|piece| piece.0 <= self.sent)
        {
            self.announced += 1;
            match piece.clone() {
                Ok(text) if text.is_empty() => {}
                Ok(text) => actions.push(Action::Send(ServerEvent::Reply { text })),
                Err(problem) => actions.push(Action::Send(ServerEvent::Error(problem))),
            }
        }
    }

    /// Silences the client. The next `pace` goes on from where it had got to.
    pub fn hold(&mut self, now: Instant, actions: &mut Actions) {
        if self.drained_at.is_some() && !self.is_played(now) {
            actions.push(Action::Send(ServerEvent::Clear));
        }
        self.sent = self.played(now);
        self.drained_at = None;
    }

    /// The text up to the word at which it was held.
    pub fn heard(&self) -> String {
        let mut heard = String::new();
        for (index, (start, piece)) in self.pieces.iter().enumerate() {
            let Ok(text) = piece else { break };
            let characters = text.chars().count();
            let end = match self.pieces.get(index + 1) {
                Some(&(next, _)) => next,
                None if self.ended || (self.sent == self.length() && self.sent > *start) => {
                    self.length()
                }
                None => self.length().max(start + self.rate.samples_in(CHARACTER) * characters),
            };
            if self.sent < end {
                let count = characters * self.sent.saturating_sub(*start) / (end - start);
                let part: String = text.chars().take(count + usize::from(count > 0)).collect();
                heard.push_str(
                    part.trim_end_matches(|c: char| c.is_alphanumeric() && c < '\u{2e80}'),
                );
                return heard.trim_end().into();
            }
            heard.push_str(text);
        }
        heard
    }

    /// As much as has been sent.
    pub fn text(&self) -> String {
        self.pieces[..self.announced]
            .iter()
            .filter_map(|(_, piece)| piece.as_deref().ok())
            .collect()
    }

    /// When the voice that it answers was last heard, if it answers one.
    pub fn spoken_until(&self) -> Option<Instant> {
        self.timings.end_of_turn_ms.filter(|_| self.committed).map(|_| self.speech_ended)
    }

    pub fn problem(&self) -> Option<Problem> {
        self.pieces.iter().find_map(|(_, piece)| piece.clone().err())
    }

    /// How the turn turns out, if it ends now.
    pub fn outcome(&self, now: Instant) -> Outcome {
        match self.is_played(now) {
            _ if self.pieces[..self.announced].iter().any(|(_, piece)| piece.is_err()) => {
                Outcome::Failed
            }
            true => Outcome::Completed,
            false => Outcome::Interrupted,
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        let drained_at = self.drained_at?;
        if self.sent < self.length() {
            drained_at.checked_sub(LOW_LEAD)
        } else {
            self.ended.then_some(drained_at)
        }
    }

    pub fn wants_more(&self) -> bool {
        !self.ended && self.length() - self.sent < self.rate.samples_in(RESERVE)
    }

    pub fn has_sounded(&self) -> bool {
        self.timings.first_sound_ms.is_some()
    }

    pub fn is_played(&self, now: Instant) -> bool {
        self.ended && self.announced == self.pieces.len() && self.played(now) == self.length()
    }

    fn length(&self) -> usize {
        self.kept_from + self.sound.len()
    }

    fn lead(&self, now: Instant) -> Duration {
        self.drained_at.map_or(Duration::ZERO, |at| at.saturating_duration_since(now))
    }

    fn played(&self, now: Instant) -> usize {
        self.sent.saturating_sub(self.rate.samples_in(self.lead(now))).max(self.kept_from)
    }
}
