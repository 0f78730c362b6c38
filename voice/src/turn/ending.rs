//! When an utterance is over, and what it comes to: a turn, the rest of one, or nothing.

use std::time::{Duration, Instant};

use lantern_protocol::{Mode, Outcome, ServerEvent, State};

use super::patience::{MID_SENTENCE, SHORTEST};
use super::reply::Reply;
use super::utterance::{Utterance, milliseconds};
use super::{Action, Engine, Heard, Part};

/// The wake word alone waits this long for a request.
const AFTER_WAKE_WORD: Duration = Duration::from_secs(5);
/// Speech that begins this soon after a turn's last word is the rest of it.
const REOPEN: Duration = Duration::from_secs(2);
/// A reply is begun when the turn may end this soon. Any sooner, and most would be thrown away.
const HEAD_START: Duration = Duration::from_millis(900);
/// What Smart Turn usually says of a finished sentence, until it has said.
const USUAL_TUNE: f32 = 2.0;

impl Engine {
    /// A sound, a murmur over a reply, or an echo: it neither ends a reply nor gets one.
    fn is_passing(&self, utterance: &Utterance, text: &str) -> bool {
        let is_over_reply = !utterance.typed && self.reply.is_some();
        text.trim().is_empty()
            || (is_over_reply && self.words.is_backchannel(text))
            || self.own_voice.is_echo(utterance, text, &*self.words)
    }

    pub(super) fn end_if_finished(&mut self) {
        let Some(utterance) = self.listener.recording.as_ref() else { return };
        let Some(silence) = utterance.silence().filter(|_| self.listener.mode != Mode::Push) else {
            return;
        };
        let needed = match utterance.transcript() {
            // No reply can begin without the words, so waiting for them costs nothing.
            None => MID_SENTENCE,
            Some(Ok(Heard { text, woke: true, .. })) if text.is_empty() => AFTER_WAKE_WORD,
            Some(Ok(heard)) if heard.text.is_empty() && utterance.marked => MID_SENTENCE,
            Some(Ok(heard)) if !self.is_passing(utterance, &heard.text) => {
                self.patience.without_tune(&heard, &*self.words).unwrap_or_else(|| {
                    let tune = self
                        .listener
                        .recording
                        .as_mut()
                        .and_then(|own| own.tune(&mut self.actions));
                    tune.map_or(MID_SENTENCE, |tune| {
                        self.patience.after(&heard, tune, &*self.words)
                    })
                })
            }
            Some(_) => SHORTEST,
        };
        if silence >= needed {
            self.listener.close(&mut self.actions);
        }
    }

    /// Acts on what is known of the oldest utterance. True if that finished it.
    pub(super) fn take_up_oldest(&mut self, now: Instant) -> bool {
        let heard = self.listener.oldest().and_then(|utterance| utterance.transcript());
        let text = heard.as_ref().and_then(|heard| Some(heard.as_ref().ok()?.text.as_str()));
        if self.draft.take_if(|(answers, _)| Some(answers.as_str()) != text).is_some() {
            self.actions.push(Action::CancelReply);
        }
        let passing =
            self.listener.oldest().zip(text).is_some_and(|(own, text)| self.is_passing(own, text));
        let over_reply = self.reply.is_some();
        if heard.is_some() && over_reply && !passing {
            self.cut_in(now);
        }
        let Some((heard, utterance)) =
            heard.clone().and_then(|heard| Some((heard, self.listener.take_finished()?)))
        else {
            if !passing && self.reply.is_none() {
                self.work_ahead(heard.and_then(Result::ok));
            }
            return false;
        };
        match heard {
            Ok(heard) if passing => self.let_pass(now, &utterance, &heard.text),
            Ok(heard) => self.commit(now, &utterance, heard.text),
            Err(problem) => {
                self.reply = Some(Reply::new(&utterance, self.out_rate));
                self.actions.push(Action::Announce(problem));
            }
        }
        true
    }

    fn cut_in(&mut self, now: Instant) {
        let spoken_until = self.reply.as_ref().and_then(Reply::spoken_until);
        if let Some((utterance, until)) = self.listener.oldest_mut().zip(spoken_until)
            && !utterance.marked
            && utterance.began < until + REOPEN
        {
            utterance.continues = true;
            utterance.longest_pause = utterance.longest_pause.max(utterance.began - until);
        }
        self.end_reply(now);
    }

    /// A reply that was held goes on as if nothing had happened.
    fn let_pass(&mut self, now: Instant, utterance: &Utterance, text: &str) {
        let is_murmur = !text.is_empty() && self.words.is_backchannel(text);
        if !is_murmur
            && self.own_voice.is_echo(utterance, text, &*self.words)
            && self.own_voice.strike(now, !text.is_empty())
        {
            self.actions.push(Action::TakeTurns);
        }
        if self.reply.is_none() || utterance.marked {
            self.done(Outcome::Empty, utterance.timings());
        }
    }

    /// The person may be done, so the reply is made ready in case they are.
    fn work_ahead(&mut self, heard: Option<Heard>) {
        if let Some(text) = self.listener.recording.as_mut().and_then(Utterance::news) {
            self.actions.send(ServerEvent::Transcript { text, is_final: false });
        }
        let Some((utterance, heard)) = self.listener.oldest().zip(heard) else { return };
        let is_near =
            |silence| self.patience.after(&heard, USUAL_TUNE, &*self.words) <= silence + HEAD_START;
        if self.draft.is_none()
            && !self.words.asks_for_silence(&heard.text)
            && utterance.silence().is_some_and(is_near)
        {
            self.actions
                .push(Action::Answer { said: heard.text.clone(), continues: utterance.continues });
            self.draft = Some((heard.text, Reply::new(utterance, self.out_rate)));
        }
    }

    fn commit(&mut self, now: Instant, utterance: &Utterance, text: String) {
        let draft = self.draft.take().map(|(_, draft)| draft);
        let drafted = draft.is_some();
        let mut reply = draft.unwrap_or_else(|| Reply::new(utterance, self.out_rate));
        (reply.committed, reply.withdrawn) = (true, utterance.withdrawn);
        if !utterance.typed {
            self.actions.send(ServerEvent::Transcript { text: text.clone(), is_final: true });
            self.patience.note(utterance.longest_pause, utterance.continues);
            // Only once, or a television could keep one wake going.
            self.listener.expects_until = (!utterance.continues).then(|| utterance.ended + REOPEN);
            reply.timings.end_of_turn_ms = Some(milliseconds(utterance.ended, now));
        }
        if self.listener.is_idle() {
            self.show(State::Thinking);
        }
        if self.words.asks_for_silence(&text) {
            reply.add(now, Part::End);
        } else if !drafted && !utterance.withdrawn {
            self.actions
                .push(Action::Answer { said: text.clone(), continues: utterance.continues });
        }
        self.actions.push(Action::Commit(text));
        self.reply = Some(reply);
        if utterance.withdrawn {
            self.end_reply(now);
        }
    }
}
