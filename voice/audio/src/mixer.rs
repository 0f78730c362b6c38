//! What the desktop's mixer does behind the default devices, which a stream is never told.

use std::sync::mpsc;

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub name: String,
    pub is_muted: bool,
}

pub struct Defaults {
    pub microphone: Channel,
    pub speaker: Channel,
}

/// Reports twice a second until it is dropped. With no PulseAudio or PipeWire it reports nothing.
pub fn watch() -> mpsc::Receiver<Defaults> {
    let (reports, receiver) = mpsc::channel();
    // A sound server that hangs must not hold up the sound.
    std::thread::spawn(move || report(&reports));
    receiver
}

#[cfg(not(target_os = "linux"))]
fn report(_: &mpsc::Sender<Defaults>) {}

#[cfg(target_os = "linux")]
fn report(reports: &mpsc::Sender<Defaults>) -> Option<()> {
    use std::ffi::CString;

    use futures_executor::block_on;
    use pulseaudio::protocol::{ChannelVolume, Volume};

    let channel = |name: CString, is_muted: bool, volume: ChannelVolume| Channel {
        name: name.to_string_lossy().into(),
        is_muted: is_muted || volume.channels().iter().all(|own| *own == Volume::MUTED),
    };
    let server = pulseaudio::Client::from_env(c"Lantern").ok()?;
    loop {
        let source = block_on(server.source_info_by_name(c"@DEFAULT_SOURCE@".into())).ok()?;
        let sink = block_on(server.sink_info_by_name(c"@DEFAULT_SINK@".into())).ok()?;
        let microphone =
            channel(source.description.unwrap_or(source.name), source.muted, source.cvolume);
        let speaker = channel(sink.description.unwrap_or(sink.name), sink.muted, sink.cvolume);
        reports.send(Defaults { microphone, speaker }).ok()?;
        std::thread::sleep(std::time::Duration::from_millis(500));
    }
}
