//! What the microphone and the speaker have in common.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use cpal::ErrorKind;
use cpal::traits::{DeviceTrait, HostTrait};

#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error(
        "No microphone is working ({0}); connect one and allow access to it, or type with `lantern chat`."
    )]
    Microphone(String),
    #[error("No speaker is working ({0}); connect one, or write a file with --out.")]
    Speaker(String),
}

/// An open stream. Closing one waits for its thread, which PulseAudio's library can keep for ever
/// once its server has died, so the wait is bounded.
pub(crate) struct Open(Option<Box<dyn Send>>);

impl Open {
    const CLOSING: Duration = Duration::from_millis(500);

    pub fn new(stream: impl Send + 'static) -> Self {
        Self(Some(Box::new(stream)))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let (stream, (closing, closed)) = (self.0.take(), std::sync::mpsc::channel::<()>());
        std::thread::spawn(move || drop((stream, closing)));
        closed.recv_timeout(Self::CLOSING).ok();
    }
}

/// The first lasting failure that a stream reported.
#[derive(Clone, Default)]
pub(crate) struct Fault(Arc<OnceLock<String>>);

impl Fault {
    pub fn reporter(&self) -> impl FnMut(cpal::Error) + Clone + Send + 'static {
        let fault = self.clone();
        let mut streak = Streak::default();
        move |error| {
            if streak.is_lasting(error.kind(), Instant::now()) {
                fault.0.get_or_init(|| brief(error));
            }
        }
    }

    pub fn check(&self) -> Result<(), String> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }
}

/// When the current run of errors began, and when its latest came. A stream outlives most errors:
/// PulseAudio's ALSA plug-in often reports a few as it starts.
#[derive(Clone, Default)]
struct Streak(Option<(Instant, Instant)>);

impl Streak {
    const GAP: Duration = Duration::from_millis(250);
    const LASTING: Duration = Duration::from_secs(2);

    fn is_lasting(&mut self, kind: ErrorKind, now: Instant) -> bool {
        match kind {
            ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated => true,
            ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => false,
            _ => {
                let going = self.0.filter(|&(_, latest)| now - latest < Self::GAP);
                let began = going.map_or(now, |(began, _)| began);
                self.0 = Some((began, now));
                now - began > Self::LASTING
            }
        }
    }
}

/// The first clause of a library's error, to sit inside a sentence.
pub(crate) fn brief(error: impl ToString) -> String {
    error.to_string().split(['.', '\n']).next().unwrap_or_default().to_owned()
}

/// The one with this in its name, or else the default, and its whole name.
pub(crate) fn choose(
    is_input: bool,
    wanted: Option<&str>,
) -> Result<(cpal::Device, String), String> {
    let host = quiet_host();
    let device = match wanted {
        None if is_input => host.default_input_device().ok_or("none was found")?,
        None => host.default_output_device().ok_or("none was found")?,
        Some(wanted) => {
            let is_it = |device: &cpal::Device| {
                name_of(device).to_lowercase().contains(&wanted.to_lowercase())
            };
            all(is_input).find(is_it).ok_or_else(|| format!("none is named {wanted:?}"))?
        }
    };
    let name = name_of(&device);
    Ok((device, name))
}

pub fn device_names(is_input: bool) -> Vec<String> {
    let mut names: Vec<_> = all(is_input).map(|device| name_of(&device)).collect();
    names.dedup();
    names
}

fn all(is_input: bool) -> impl Iterator<Item = cpal::Device> {
    let host = quiet_host();
    if is_input { host.input_devices() } else { host.output_devices() }.into_iter().flatten()
}

fn name_of(device: &cpal::Device) -> String {
    device.description().map(|own| own.name().into()).unwrap_or_default()
}

/// ALSA prints a page of its own for every device that it cannot open.
fn quiet_host() -> cpal::Host {
    #[cfg(target_os = "linux")]
    alsa::Output::local_error_handler().ok();
    cpal::default_host()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_closed_at_once_unless_it_is_stuck() {
        struct Stream(Arc<std::sync::Mutex<bool>>);
        impl Drop for Stream {
            fn drop(&mut self) {
                *self.0.lock().unwrap() = true;
            }
        }
        let is_closed = Arc::default();
        drop(Open::new(Stream(Arc::clone(&is_closed))));
        let held = is_closed.lock().unwrap();
        assert!(*held);
        drop(Open::new(Stream(Arc::clone(&is_closed))));
    }

    #[test]
    fn a_device_is_given_up_only_when_it_is_gone_or_keeps_failing() {
        let start = Instant::now();
        let fails = |kind, every: u64, times: u64| {
            let mut streak = Streak::default();
            (0..times).any(|n| streak.is_lasting(kind, start + Duration::from_millis(n * every)))
        };
        assert!(!fails(ErrorKind::BackendError, 1, 100) && !fails(ErrorKind::BackendError, 900, 9));
        assert!(
            fails(ErrorKind::BackendError, 10, 300) && fails(ErrorKind::DeviceNotAvailable, 0, 1)
        );
    }
}
