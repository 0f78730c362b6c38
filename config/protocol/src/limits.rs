//! The limits that the manual states. Each sits well above real use.

use std::ops::RangeInclusive;
use std::time::Duration;

/// Characters in one message, or in one text to speak.
pub const MESSAGE_CHARS: usize = 100_000;
/// Bytes in a JSON request: a longest message with every character escaped.
pub const JSON_BYTES: usize = 2 << 20;
/// Bytes in one socket frame: a longest recording at the highest rate fits.
pub const FRAME_BYTES: usize = 16 << 20;
pub const SOCKET_RATES: RangeInclusive<u32> = 8_000..=48_000;
pub const SOCKETS: usize = 128;
/// For each port, besides the sockets.
pub const CONNECTIONS: usize = 256;
/// Typed turns, transcriptions and texts to speak that are under way or waiting.
pub const TURNS: usize = 64;
/// A device, or an address on the network, may make this many requests at once and then one each interval.
pub const REQUESTS: (u32, Duration) = (600, Duration::from_millis(20));
/// The same for wrong pairing codes.
pub const GUESSES: (u32, Duration) = (5, Duration::from_secs(60));
/// A connection that sends nothing for this long is closed. It is longer than clients keep one in a pool.
pub const IDLE: Duration = Duration::from_secs(120);
pub const DEVICES: usize = 256;
/// Characters in a name, a room or a nonce.
pub const LABEL_CHARS: usize = 256;
pub const UPLOAD_BYTES: usize = 32 << 20;
/// One spoken turn.
pub const RECORDING: Duration = Duration::from_secs(120);
/// One audio file.
pub const AUDIO_FILE: Duration = Duration::from_secs(2 * 60 * 60);
pub const WAKE_PHRASE_CHARS: usize = 60;
/// All the recordings of a wake word together.
pub const ENROLMENT: Duration = Duration::from_secs(300);
pub const THREAD_ID_CHARS: usize = 128;
/// Rows in one page of a list.
pub const PAGE: u32 = 1_000;
/// One note, or any other file that is indexed.
pub const NOTE_BYTES: u64 = 8 << 20;
/// Characters in a search query.
pub const QUERY_CHARS: usize = 2_000;
pub const HITS: usize = 100;
/// One web page.
pub const PAGE_BYTES: usize = 5 << 20;
/// Routines, reminders, alarms and timers that are still to run.
pub const ROUTINES: usize = 50_000;
pub const STEPS: usize = 50;
/// Characters in a routine's name, or in one of its steps.
pub const STEP_CHARS: usize = 4_000;
/// Characters that are kept of a window's title or an app's name.
pub const TITLE_CHARS: usize = 300;
/// Bytes in a note's path, and in each part of it.
pub const PATH_BYTES: (usize, usize) = (1_000, 240);
pub const WIDGET_BYTES: usize = 64 << 10;
pub const IMAGE_BYTES: u64 = 32 << 20;
/// For each provider of the home.
pub const ENTITIES: usize = 50_000;
pub const SCENES: usize = 1_000;
pub const PIN_DIGITS: RangeInclusive<usize> = 4..=12;
