//! The microphone and the speaker: open only while they are used, and opened again if they fail.

use std::time::{Duration, Instant};

use lantern_audio::{DeviceError, EchoCanceller, Microphone, Speaker, tone};
use lantern_protocol::SampleRate;

use crate::DATA;

/// The speaker is let go after this much silence.
const LINGER: Duration = Duration::from_millis(1_500);
/// A device that fails again this soon has not recovered.
const RETRY: Duration = Duration::from_secs(2);
/// A microphone that has given no sound for this long is shown as open all the same.
const SLOW_START: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Devices {
    names: lantern_config::Devices,
    microphone: Slot<Microphone>,
    speaker: Slot<Speaker>,
    has_heard: bool,
    speaker_until: Option<Instant>,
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
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { device: None, tried: None, last_name: None }
    }
}

impl<T> Slot<T> {
    /// The named one, or else the default. Gives a note if that is another than last time.
    fn open(
        &mut self,
        wanted: Option<&str>,
        open: impl Fn(Option<&str>) -> Result<(String, T), DeviceError>,
    ) -> Result<Option<String>, DeviceError> {
        self.tried = Some(Instant::now());
        let named = wanted.and_then(|_| open(wanted).ok());
        let missing = wanted.filter(|_| named.is_none());
        let (name, device) = named.map_or_else(|| open(None), Ok)?;
        self.device = Some(device);
        Ok(match (self.last_name.replace(name.clone()), missing) {
            (Some(last), _) if last == name => None,
            (_, Some(wanted)) => Some(DATA.words.device_missing.replace("{}", wanted)),
            (last, None) => last.map(|_| DATA.words.device_changed.replace("{}", &name)),
        })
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
        self.microphone.device.is_some() || self.speaker.device.is_some()
    }

    pub fn is_open(&self) -> bool {
        self.microphone.device.is_some()
    }

    pub fn has_ring(&self) -> bool {
        self.is_open()
            && (self.has_heard || self.microphone.tried.is_some_and(|at| at.elapsed() > SLOW_START))
    }

    pub fn open_microphone(&mut self) -> Result<(), DeviceError> {
        let open = |name: Option<&str>| {
            Microphone::open(SampleRate::HEARING, name).map(|own| (own.name.clone(), own))
        };
        self.note =
            self.microphone.open(self.names.microphone.as_deref(), open)?.or(self.note.take());
        Ok(())
    }

    pub fn close_microphone(&mut self) {
        (self.microphone.device, self.heard_level) = (None, 0.0);
        if std::mem::take(&mut self.has_heard) {
            self.chime(tone::falling);
        }
    }

    /// What has been heard since the last call, without Lantern's own sound, and whether it is the first.
    pub fn poll(&mut self) -> Result<(Vec<f32>, bool), DeviceError> {
        let played = self.speaker.device.as_mut().map(Speaker::played).transpose();
        let played = played.unwrap_or_else(|_| self.lose_speaker()).unwrap_or_default();
        self.said_level = level(&played).unwrap_or(self.said_level);
        let is_silent =
            self.speaker.device.as_ref().is_some_and(|speaker| speaker.waiting().is_zero());
        if !is_silent || self.is_open() {
            self.speaker_until = Some(Instant::now() + LINGER);
        } else if self.speaker_until.take_if(|until| *until < Instant::now()).is_some() {
            (self.speaker.device, self.speaker.tried, self.said_level) = (None, None, 0.0);
        }
        let captured = match self.microphone.device.as_mut().map(Microphone::read) {
            None => return Ok((Vec::new(), false)),
            Some(Ok(captured)) => captured,
            Some(Err(error)) => {
                self.microphone.device = None;
                if self.microphone.was_just_tried() && !self.has_heard {
                    return Err(error);
                }
                (self.note, self.has_heard) = (Some(DATA.words.device_back.clone()), false);
                return self
                    .open_microphone()
                    .inspect_err(|_| self.note = None)
                    .map(|()| (Vec::new(), false));
            }
        };
        let is_first = !captured.is_empty() && !std::mem::replace(&mut self.has_heard, true);
        let clean = self.echo.clean(&played, &captured);
        self.heard_level = level(&clean).unwrap_or(self.heard_level);
        Ok((clean, is_first))
    }

    pub fn play(&mut self, sound: &[f32]) {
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
            let opened = self.speaker.open(self.names.speaker.as_deref(), open);
            self.note =
                opened.unwrap_or_else(|_| Some(DATA.words.no_speaker.clone())).or(self.note.take());
        }
        self.speaker_until = Some(Instant::now() + LINGER);
        self.speaker.device.as_mut()
    }

    fn lose_speaker(&mut self) -> Option<Vec<f32>> {
        (self.speaker.device, self.said_level) = (None, 0.0);
        if !self.speaker.was_just_tried() {
            self.note = Some(DATA.words.device_back.clone());
            self.speaker();
        }
        None
    }
}

/// From 0 at -50 dB to 1 at -14 dB.
fn level(sound: &[f32]) -> Option<f32> {
    let power = sound.iter().map(|sample| sample * sample).sum::<f32>() / sound.len() as f32;
    (!sound.is_empty()).then(|| ((10.0 * power.max(1e-9).log10() + 50.0) / 36.0).clamp(0.0, 1.0))
}
