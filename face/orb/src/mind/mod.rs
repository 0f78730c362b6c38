//! What the orb does about each click and each event. It has no window, device, socket or clock.

mod menu;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use lantern_config::FollowUp;
use lantern_config::data::DEVICE_NOTES;
use lantern_config::desktop::DESKTOP;
use lantern_face::devices::Need;
use lantern_protocol::{
    ClientEvent, Code, Mode, Outcome, Presence, PresenceChange, ServerEvent, State, is_question,
};

use crate::DATA;
use crate::view::{Caption, Chip, Choice, Expression, View};

const FOLLOW_UP: Duration = Duration::from_secs(6);
const MOOD: Duration = Duration::from_millis(2_500);
const MENU: Duration = Duration::from_secs(8);
/// A caption stays for long enough to be read, since the machine may be muted.
const CAPTION: Duration = Duration::from_secs(4);
const CAPTION_A_CHARACTER: Duration = Duration::from_millis(45);
const LONGEST_CAPTION: Duration = Duration::from_secs(25);
const WITH_CHIPS: Duration = Duration::from_secs(45);

pub enum Input {
    Click,
    RightClick,
    Chose(Choice),
    Server(ServerEvent),
    Disconnected,
    /// The microphone could not be opened, or has failed for good.
    Deaf(String),
    Note(String),
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Send(ClientEvent),
    Presence(PresenceChange),
    ClearSound,
    Chime,
    MarkTurn {
        is_listening: bool,
    },
    NeverOfferWatching,
    /// One picture, for the request with this ID.
    Look(String),
    Open {
        is_chat: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Ear {
    Closed,
    /// A turn was begun by a click, and the gateway has not yet said that it is listening.
    Starting,
    /// Through a spoken turn and its reply.
    Open,
    /// For an answer, until then.
    Waiting(Instant),
}

pub struct Mind {
    follow_up: FollowUp,
    /// None while there is no gateway.
    presence: Option<Presence>,
    has_connected: bool,
    state: State,
    ear: Ear,
    /// The wake word is on.
    is_armed: bool,
    caption: Caption,
    caption_until: Option<Instant>,
    /// The next words begin a new caption.
    is_caption_old: bool,
    /// Shown once the reply has been said.
    choices: Vec<String>,
    is_answering: bool,
    /// Lantern was paused, or told to stop listening, during this turn.
    is_question_dropped: bool,
    mood: Option<(Expression, Instant)>,
    menu_until: Option<Instant>,
    offers_watching: bool,
    /// Only the hub's desktop is watched.
    is_satellite: bool,
    is_revoked: bool,
    /// A suggestion waits to be asked for.
    has_noticed: bool,
    is_quitting: bool,
    actions: Vec<Action>,
}

/// Such a note explains the reply that follows it.
fn is_about_silence(note: &str) -> bool {
    [&DEVICE_NOTES.no_speaker, &DEVICE_NOTES.speaker_muted].iter().any(|own| note.starts_with(*own))
}

fn chip(label: &str, choice: Choice) -> Chip {
    Chip { label: label.into(), choice }
}

fn asking_what_it_noticed() -> Chip {
    chip(&DATA.words.what_noticed, Choice::Say(DATA.words.what_noticed.clone()))
}

impl Mind {
    pub fn new(follow_up: FollowUp, offers_watching: bool, is_satellite: bool) -> Self {
        Self {
            follow_up,
            presence: None,
            has_connected: false,
            state: State::Idle,
            ear: Ear::Closed,
            is_armed: false,
            caption: Caption { note: DATA.words.starting.clone(), ..Caption::default() },
            caption_until: None,
            is_caption_old: true,
            choices: Vec::new(),
            is_answering: false,
            is_question_dropped: false,
            mood: None,
            menu_until: None,
            offers_watching: offers_watching && !is_satellite,
            is_satellite,
            is_revoked: false,
            has_noticed: false,
            is_quitting: false,
            actions: Vec::new(),
        }
    }

    pub fn handle(&mut self, now: Instant, input: Input) -> Vec<Action> {
        match input {
            Input::Click if self.menu_until.take().is_some() => {}
            Input::Click => self.click(now),
            Input::RightClick => self.menu_until = self.menu_until.xor(Some(now + MENU)),
            Input::Chose(choice) => self.choose(choice),
            Input::Server(event) => self.receive(now, event),
            Input::Disconnected if self.presence.take().is_some() => {
                (self.state, self.ear, self.choices) = (State::Idle, Ear::Closed, Vec::new());
                (self.caption, self.is_armed, self.has_noticed) =
                    (Caption::default(), false, false);
                self.actions.push(Action::ClearSound);
                self.note(now, self.why_alone().into());
            }
            Input::Disconnected => {}
            Input::Deaf(reason) => {
                self.close_ear();
                self.mood = Some((Expression::Trouble, now + 2 * MOOD));
                self.note(now, reason);
            }
            Input::Note(note) => self.note(now, note),
        }
        std::mem::take(&mut self.actions)
    }

    /// Ends whatever was to last until now.
    pub fn expire(&mut self, now: Instant) {
        self.mood.take_if(|mood| mood.1 <= now);
        self.menu_until.take_if(|until| *until <= now);
        if self.state == State::Idle && matches!(self.ear, Ear::Waiting(until) if until <= now) {
            self.ear = Ear::Closed;
        }
        if self.is_at_rest() && self.caption_until.take_if(|until| *until <= now).is_some() {
            self.caption = Caption::default();
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        let waiting = if let (Ear::Waiting(until), State::Idle) = (self.ear, self.state) {
            Some(until)
        } else {
            None
        };
        let caption = self.caption_until.filter(|_| self.is_at_rest());
        [waiting, caption, self.mood.map(|mood| mood.1), self.menu_until]
            .into_iter()
            .flatten()
            .min()
    }

    pub fn need(&self) -> Need {
        match self.ear {
            Ear::Closed if self.is_armed => Need::Standing,
            Ear::Closed => Need::None,
            _ => Need::Turn,
        }
    }

    /// None while the microphone is closed.
    pub fn mode(&self) -> Option<Mode> {
        match self.need() {
            Need::None => None,
            Need::Turn => Some(Mode::Open),
            Need::Standing => Some(Mode::Wake),
        }
    }

    /// Without the ring and the levels, which only the devices know.
    pub fn view(&self) -> View {
        let expression = match (self.presence, self.state, self.mood) {
            (None, ..) if self.has_connected => Expression::Trouble,
            (None, ..) => Expression::Asleep,
            _ if self.ear == Ear::Starting => Expression::Listening,
            (_, State::Listening, _) => Expression::Listening,
            (.., Some((Expression::Trouble, _))) => Expression::Trouble,
            (_, State::Thinking, _) => Expression::Thinking,
            (_, State::Speaking, _) => Expression::Talking,
            (.., Some((mood, _))) => mood,
            _ if self.ear != Ear::Closed => Expression::Listening,
            _ if self.has_noticed || !self.caption.chips.is_empty() => {
                Expression::HasSomethingToSay
            }
            (Some(Presence::Watching), ..) => Expression::Watching,
            (Some(Presence::Resting), ..) => Expression::Calm,
            (Some(Presence::Paused), ..) => Expression::Asleep,
        };
        let caption = self.menu_until.map_or_else(|| self.caption.clone(), |_| self.menu());
        View {
            expression,
            is_lit: self.is_lit(),
            caption,
            is_quitting: self.is_quitting,
            ..View::default()
        }
    }

    pub fn is_lit(&self) -> bool {
        self.presence == Some(Presence::Watching)
    }

    fn why_alone(&self) -> &'static str {
        match self {
            Self { is_revoked: true, .. } => &DATA.words.revoked,
            Self { has_connected: true, .. } => &DATA.words.lost,
            _ => &DATA.words.starting,
        }
    }

    fn is_at_rest(&self) -> bool {
        self.state == State::Idle && self.ear == Ear::Closed
    }

    fn click(&mut self, now: Instant) {
        if self.presence.is_none() {
            return self.note(now, self.why_alone().into());
        }
        if self.ear == Ear::Starting
            || (self.state == State::Listening && self.need() != Need::None)
        {
            return self.actions.push(Action::Send(ClientEvent::Stop));
        }
        if self.state != State::Idle {
            self.actions.extend([Action::ClearSound, Action::Send(ClientEvent::Interrupt)]);
        }
        self.actions.push(Action::Send(ClientEvent::Start));
        // A gateway that is listening already will not say so again.
        self.ear = if self.state == State::Listening { Ear::Open } else { Ear::Starting };
        (self.mood, self.is_caption_old) = (None, true);
        self.caption.note.clear();
        if std::mem::take(&mut self.offers_watching) && self.presence == Some(Presence::Resting) {
            let words = &DATA.words;
            let chips = vec![
                chip(&words.watch, Choice::Presence(PresenceChange::Watch)),
                chip(&words.never_ask, Choice::NeverOfferWatching),
            ];
            self.caption =
                Caption { note: words.not_watching.clone(), chips, ..Caption::default() };
        } else if self.has_noticed {
            let (note, chips) = (DATA.words.noticed.clone(), vec![asking_what_it_noticed()]);
            self.caption = Caption { note, chips, ..Caption::default() };
        }
    }

    fn close_ear(&mut self) {
        if std::mem::replace(&mut self.ear, Ear::Closed) == Ear::Starting
            || self.state == State::Listening
        {
            self.actions.push(Action::Send(ClientEvent::Stop));
        }
    }

    fn choose(&mut self, choice: Choice) {
        if self.menu_until.take().is_none() {
            self.caption.chips.clear();
            self.caption.note.clear();
        }
        match choice {
            Choice::Say(text) => {
                self.begin_caption();
                self.close_ear();
                self.caption.heard = text.clone();
                self.actions.push(Action::Send(ClientEvent::Text { text }));
            }
            Choice::Presence(change) => self.actions.push(Action::Presence(change)),
            Choice::NeverOfferWatching => self.actions.push(Action::NeverOfferWatching),
            Choice::Open { is_chat } => self.actions.push(Action::Open { is_chat }),
            Choice::Quit => self.is_quitting = true,
        }
    }

    fn receive(&mut self, now: Instant, event: ServerEvent) {
        match event {
            ServerEvent::Ready { .. } => {
                (self.has_connected, self.caption) = (true, Caption::default())
            }
            ServerEvent::Presence { presence } => self.take_presence(presence),
            ServerEvent::WakeWord(wake_word) => {
                self.is_armed = wake_word.on;
                if !wake_word.on {
                    self.is_question_dropped = self.state != State::Idle;
                    self.close_ear();
                }
            }
            ServerEvent::State { state } => {
                let is_listening = state == State::Listening;
                if self.is_armed && is_listening != (self.state == State::Listening) {
                    self.actions.push(Action::MarkTurn { is_listening });
                }
                self.state = state;
                self.ear = match (self.ear, state) {
                    (Ear::Starting, State::Listening) | (Ear::Waiting(_), State::Speaking) => {
                        Ear::Open
                    }
                    (Ear::Open, State::Idle) => Ear::Closed,
                    (ear, _) => ear,
                };
                self.keep_caption(now);
            }
            ServerEvent::Transcript { text, is_final } => {
                // Words over a reply may yet turn out to be a noise.
                if is_final || self.is_caption_old {
                    self.is_caption_old = true;
                    self.begin_caption();
                    (self.caption.heard, self.is_caption_old) = (text, !is_final);
                }
            }
            ServerEvent::Reply { text } => {
                self.begin_caption();
                self.caption.reply += &text;
            }
            ServerEvent::Due { rings } => self.actions.extend(rings.then_some(Action::Chime)),
            ServerEvent::Choices { choices } => {
                // A chip that is meant for this question must not land on the offer to watch.
                if !std::mem::take(&mut self.caption.chips).is_empty() {
                    self.caption.note.clear();
                }
                self.choices = choices
            }
            // A chip is sent as words, and those cannot open a way in.
            ServerEvent::Approval(approval) if approval.guarded => {
                self.choices = vec![DATA.words.no.clone()]
            }
            ServerEvent::Approval(_) => {
                self.choices = vec![DATA.words.yes.clone(), DATA.words.no.clone()]
            }
            ServerEvent::Clear => self.actions.push(Action::ClearSound),
            ServerEvent::Done { outcome, .. } => self.end_turn(now, outcome),
            ServerEvent::Error(problem) => {
                self.is_revoked = problem.code == Code::Unauthorized;
                self.mood = Some((Expression::Trouble, now + 2 * MOOD));
                self.note(now, problem.message);
            }
            ServerEvent::Listen => self.click(now),
            ServerEvent::Noticed { is_waiting } => self.has_noticed = is_waiting,
            ServerEvent::Look { id } => {
                self.note(now, DESKTOP.notes.looking.clone());
                self.actions.extend([Action::Chime, Action::Look(id)]);
            }
        }
    }

    fn take_presence(&mut self, presence: Presence) {
        let was_going =
            self.presence.replace(presence).is_some_and(|last| last != Presence::Paused);
        self.offers_watching &= presence != Presence::Watching;
        if presence == Presence::Paused && was_going {
            // A pause ends the interview, and any wait for an answer.
            self.caption.chips.clear();
            self.is_question_dropped = self.state != State::Idle;
            self.close_ear();
        }
    }

    fn end_turn(&mut self, now: Instant, outcome: Outcome) {
        let choices = std::mem::take(&mut self.choices);
        let is_dropped = std::mem::take(&mut self.is_question_dropped);
        self.is_caption_old = true;
        match outcome {
            Outcome::Completed if is_dropped => {}
            Outcome::Completed => {
                let asks = is_question(&self.caption.reply) || !choices.is_empty();
                if std::mem::replace(&mut self.is_answering, !choices.is_empty()) && !asks {
                    self.mood = Some((Expression::Glad, now + MOOD));
                }
                let listens = match self.follow_up {
                    FollowUp::Never => false,
                    FollowUp::Questions => asks,
                    FollowUp::Always => {
                        asks || (self.ear == Ear::Open && !self.caption.reply.is_empty())
                    }
                };
                self.ear = match self.ear {
                    Ear::Starting => Ear::Starting,
                    _ if listens => Ear::Waiting(now + FOLLOW_UP),
                    Ear::Waiting(_) => Ear::Open,
                    ear => ear,
                };
                if !choices.is_empty() {
                    if !is_about_silence(&self.caption.note) {
                        self.caption.note.clear();
                    }
                    self.caption.chips = choices
                        .iter()
                        .map(|words| chip(words, Choice::Say(words.clone())))
                        .collect();
                }
            }
            Outcome::Empty if self.ear == Ear::Open => {
                self.mood = Some((Expression::Puzzled, now + MOOD));
                self.caption.note = if self.caption.note.is_empty() {
                    &DATA.words.nothing_heard
                } else {
                    &self.caption.note
                }
                .clone();
            }
            _ => {}
        }
        self.keep_caption(now);
    }

    /// The offer to watch outlasts the turn that it came with.
    fn begin_caption(&mut self) {
        if std::mem::take(&mut self.is_caption_old) {
            let Caption { heard, reply, note, chips, .. } = &mut self.caption;
            chips.retain(|chip| !matches!(chip.choice, Choice::Say(_)));
            (*heard, *reply) = Default::default();
            if chips.is_empty() && !is_about_silence(note) {
                note.clear();
            }
        }
    }

    fn note(&mut self, now: Instant, note: String) {
        self.caption.note = note;
        self.keep_caption(now);
    }

    fn keep_caption(&mut self, now: Instant) {
        let reading = CAPTION_A_CHARACTER
            * (self.caption.reply.chars().count() + self.caption.note.chars().count()) as u32;
        let has_answers =
            self.caption.chips.iter().any(|chip| matches!(chip.choice, Choice::Say(_)));
        self.caption_until = Some(
            now + if has_answers { WITH_CHIPS } else { LONGEST_CAPTION.min(CAPTION + reading) },
        );
    }
}
