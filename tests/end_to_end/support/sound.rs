//! A microphone and a speaker, on PulseAudio's null sinks.

use std::fs;

use lantern_protocol::pcm;
use tokio::process::Child;

use super::{Home, eventually};

/// ALSA reads only this file, so the test never meets the machine's own devices.
pub fn with_alsa(home: Home, configuration: &str) -> Home {
    let path = home.path("alsa.conf");
    fs::write(&path, configuration).unwrap();
    home.with("ALSA_CONFIG_PATH", path.to_str().unwrap())
}

/// What is played into `mouth` reaches Lantern's microphone. Lantern plays into `room`.
pub async fn with_devices(home: Home) -> (Home, Child) {
    let folder = home.path("").display().to_string();
    let home = with_alsa(home, "pcm.default { type pulse }")
        .with("PULSE_SERVER", &format!("unix:{folder}/pulse.socket"))
        .with("PULSE_RUNTIME_PATH", &folder)
        .with("PULSE_STATE_PATH", &folder)
        .with("PULSE_SOURCE", "mouth.monitor")
        .with("PULSE_SINK", "room");
    let socket =
        format!("module-native-protocol-unix auth-anonymous=1 socket={folder}/pulse.socket");
    let sink = |name| format!("module-null-sink sink_name={name} norewinds=1");
    let arguments =
        ["-n", "--exit-idle-time=-1", "-L", &sink("mouth"), "-L", &sink("room"), "-L", &socket];
    let server = home.program("pulseaudio", &arguments).spawn().unwrap();
    eventually("PulseAudio starts", async || home.path("pulse.socket").exists()).await;
    (home, server)
}

pub async fn microphones_open(home: &Home) -> usize {
    home.tool("pactl", "list source-outputs").await.matches("ALSA Capture").count()
}

/// Records what Lantern plays, for as long as the result lives.
pub fn record_room(home: &Home) -> Child {
    let arguments =
        ["-d", "room.monitor", "--raw", "--rate=16000", "--channels=1", "--latency-msec=20"];
    home.program("parec", &arguments)
        .stdout(fs::File::create(home.path("room.raw")).unwrap())
        .spawn()
        .unwrap()
}

pub fn recorded(home: &Home) -> Vec<f32> {
    pcm::Decoder::default().decode(&fs::read(home.path("room.raw")).unwrap())
}
