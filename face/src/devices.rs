//! The microphone and the speaker: open only while they are used, and opened again if they fail.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use lantern_audio::mixer::{self, Channel, Defaults};
use lantern_audio::{DeviceError, EchoCanceller, Microphone, Speaker, power, tone};
use lantern_config::data::DEVICE_NOTES as NOTES;
use lantern_protocol::SampleRate;

/// How often to call `poll` while they are busy.
pub const POLL: Duration = Duration::from_millis(10);
/// The speaker is let go after this much silence.
const LINGER: Duration = Duration::from_millis(1_500);
/// A device that fails again this soon has not recovered.
const RETRY: Duration = Duration::from_secs(2);
/// A microphone that has given no sound for this long is shown as open all the same.
const SLOW_START: Duration = Duration::from_millis(250);
/// A turn that ends this soon after its first tone gets no second, which would cover the reply.
const ONE_BREATH: Duration = Duration::from_secs(1);

/// Whether the microphone is to be open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Need {
    #[default]
    None,
    /// For a turn, which fails if it cannot be opened.
    Turn,
    /// Until further notice. It is tried until it opens, and only the first failure is reported.
    Standing,
}

#[derive(Default)]
pub struct Devices {
    names: lantern_config::Devices,
    microphone: Slot<Microphone>,
    speaker: Slot<Speaker>,
    need: Need,
    is_deaf: bool,
    has_heard: bool,
    speaker_until: Option<Instant>,
    turn_began: Option<Instant>,
    /// When it was last given speech with the microphone open.
    spoke: Option<Instant>,
    mixer: Option<Receiver<Defaults>>,
    echo: EchoCanceller,
    pub heard_level: f32,
    pub said_level: f32,
    /// What the person should be told.
    pub note: Option<String>,
}

struct Slot<T> {
    device: Option<T>,
    /// When it was last tried.
    tried: Option<Instant>,
    last_name: Option<String>,
    is_default: bool,
    /// What the mixer last had behind it.
    channel: Option<Channel>,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { device: None, tried: None, last_name: None, is_default: true, channel: None }
    }
}

impl<T> Slot<T> {
    /// The named one, or else the default. Gives a note if that is another than last time.
    fn open(
        &mut self,
        wanted: Option<&str>,
        changed: &str,
        open: impl Fn(Option<&str>) -> Result<(String, T), DeviceError>,
    ) -> Result<Option<String>, DeviceError> {
        self.tried = Some(Instant::now());
        let named = wanted.and_then(|_| open(wanted).ok());
        self.is_default = named.is_none();
        let (name, device) = named.map_or_else(|| open(None), Ok)?;
        self.device = Some(device);
        // Each use of a muted device is worth a word.
        self.channel.iter_mut().for_each(|channel| channel.is_muted = false);
        Ok(match (self.last_name.replace(name.clone()), wanted.filter(|_| self.is_default)) {
            (Some(last), _) if last == name => None,
            (_, Some(missing)) => Some(NOTES.missing.replace("{}", missing)),
            (last, None) => last.map(|_| changed.replace("{}", &name)),
        })
    }

    /// Gives a note if the mixer has muted it, or has moved it to another device.
    fn follow(&mut self, now: Channel, muted: &str, changed: &str) -> Option<String> {
        self.device.as_ref().filter(|_| self.is_default)?;
        match self.channel.replace(now.clone()) {
            last if now.is_muted && last.as_ref() != Some(&now) => Some(muted.into()),
            Some(last) if last.name != now.name => Some(changed.replace("{}", &now.name)),
            _ => None,
        }
    }

    fn was_just_tried(&self) -> bool {
        self.tried.is_some_and(|at| at.elapsed() < RETRY)
    }
}

impl Devices {
    pub fn new(names: lantern_config::Devices) -> Self {
        Self { names, ..Self::default() }
    }

    pub fn is_busy(&self) -> bool {
        self.need != Need::None || self.speaker.device.is_some()
    }

    pub fn has_ring(&self) -> bool {
        self.microphone.device.is_some()
            && (self.has_heard || self.microphone.tried.is_some_and(|at| at.elapsed() > SLOW_START))
    }

    pub fn tend_microphone(&mut self, need: Need) -> Result<(), DeviceError> {
        self.need = need;
        if need == Need::None {
            (self.microphone.device, self.heard_level, self.is_deaf) = (None, 0.0, false);
            if std::mem::take(&mut self.has_heard) {
                self.chime(tone::falling);
            }
            return Ok(());
        }
        let is_retry = need == Need::Standing && self.is_deaf;
        if self.microphone.device.is_some() || (is_retry && self.microphone.was_just_tried()) {
            return Ok(());
        }
        let opened = self.open_microphone();
        if is_retry {
            self.tell(opened.is_ok().then(|| NOTES.back.clone()));
            return Ok(());
        }
        opened
    }

    fn open_microphone(&mut self) -> Result<(), DeviceError> {
        let open = |name: Option<&str>| {
            Microphone::open(SampleRate::HEARING, name).map(|own| (own.name.clone(), own))
        };
        let note =
            self.microphone.open(self.names.microphone.as_deref(), &NOTES.hearing_through, open);
        self.is_deaf = note.is_err();
        self.tell(note?);
        Ok(())
    }

    /// A microphone that stays open makes no tones by opening and closing, so its turns do.
    pub fn mark_turn(&mut self, is_listening: bool) {
        if is_listening {
            self.turn_began = Some(Instant::now());
            self.chime(tone::rising);
        } else if self.turn_began.take().is_some_and(|at| at.elapsed() > ONE_BREATH) {
            self.chime(tone::falling);
        }
    }

    /// What has been heard since the last call, without Lantern's own sound, and whether it is the first.
    pub fn poll(&mut self) -> Result<(Vec<f32>, bool), DeviceError> {
        let played = self.tend_speaker();
        self.follow_mixer();
        let captured = match self.microphone.device.as_mut().map(Microphone::read) {
            None => return Ok((Vec::new(), false)),
            Some(Ok(captured)) => captured,
            Some(Err(error)) => {
                (self.microphone.device, self.is_deaf) = (None, true);
                if !std::mem::take(&mut self.has_heard) && self.microphone.was_just_tried() {
                    return Err(error);
                }
                self.open_microphone()?;
                self.note.get_or_insert_with(|| NOTES.back.clone());
                return Ok((Vec::new(), false));
            }
        };
        let is_first = !captured.is_empty() && !std::mem::replace(&mut self.has_heard, true);
        self.echo.plays_only_tones = self.spoke.is_none_or(|at| at.elapsed() > LINGER);
        let clean = self.echo.clean(&played, &captured);
        self.heard_level = level(&clean).unwrap_or(self.heard_level);
        Ok((clean, is_first))
    }

    /// Gives what it has played since the last call.
    fn tend_speaker(&mut self) -> Vec<f32> {
        let played = self.speaker.device.as_mut().map(Speaker::played).transpose();
        let played = played.unwrap_or_else(|_| self.lose_speaker()).unwrap_or_default();
        self.said_level = level(&played).unwrap_or(self.said_level);
        let is_silent =
            self.speaker.device.as_ref().is_some_and(|speaker| speaker.waiting().is_zero());
        if !is_silent || self.microphone.device.is_some() {
            self.speaker_until = Some(Instant::now() + LINGER);
        } else if self.speaker_until.take_if(|until| *until < Instant::now()).is_some() {
            (self.speaker.device, self.speaker.tried, self.said_level) = (None, None, 0.0);
        }
        played
    }

    fn follow_mixer(&mut self) {
        if !self.is_busy() {
            self.mixer = None;
        } else if let Some(now) = self.mixer.get_or_insert_with(mixer::watch).try_iter().last() {
            let speaker =
                self.speaker.follow(now.speaker, &NOTES.speaker_muted, &NOTES.speaking_through);
            let microphone = self.microphone.follow(
                now.microphone,
                &NOTES.microphone_muted,
                &NOTES.hearing_through,
            );
            self.tell(
                [speaker, microphone].into_iter().flatten().reduce(|one, other| one + " " + &other),
            );
        }
    }

    pub fn play(&mut self, sound: &[f32]) {
        self.spoke = self.microphone.device.as_ref().map(|_| Instant::now());
        if self.speaker().is_some_and(|speaker| speaker.play(sound).is_err()) {
            self.lose_speaker();
        }
    }

    pub fn chime(&mut self, tone: fn(SampleRate) -> Vec<f32>) {
        self.speaker().into_iter().for_each(|speaker| speaker.chime(tone));
    }

    pub fn clear(&mut self) {
        self.speaker.device.iter_mut().for_each(Speaker::clear);
    }

    fn speaker(&mut self) -> Option<&mut Speaker> {
        if self.speaker.device.is_none() && !self.speaker.was_just_tried() {
            let open = |name: Option<&str>| {
                Speaker::open(SampleRate::SPEAKING, name).map(|own| (own.name.clone(), own))
            };
            let opened =
                self.speaker.open(self.names.speaker.as_deref(), &NOTES.speaking_through, open);
            self.tell(opened.unwrap_or_else(|_| Some(NOTES.no_speaker.clone())));
        }
        self.speaker_until = Some(Instant::now() + LINGER);
        self.speaker.device.as_mut()
    }

    fn lose_speaker(&mut self) -> Option<Vec<f32>> {
        (self.speaker.device, self.said_level) = (None, 0.0);
        if !self.speaker.was_just_tried() {
            self.note = Some(NOTES.back.clone());
            self.speaker();
        }
        None
    }

    fn tell(&mut self, note: Option<String>) {
        self.note = note.or(self.note.take());
    }
}

/// From 0 at -50 dB to 1 at -14 dB.
fn level(sound: &[f32]) -> Option<f32> {
    (!sound.is_empty())
        .then(|| ((10.0 * power(sound).max(1e-9).log10() + 50.0) / 36.0).clamp(0.0, 1.0))
}
