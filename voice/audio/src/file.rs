//! Reads the common audio formats, and writes WAV and MP3.

use std::fs::{self, File};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use lantern_protocol::limits::AUDIO_FILE;
use lantern_protocol::{SampleRate, pcm};
use rusty_mp3::{Mp3Encoder, Mp3EncoderConfig};
use symphonia::core::codecs::registry::CodecRegistry;
use symphonia::core::errors::Error as Decoding;
use symphonia::core::formats::TrackType;
use symphonia::core::formats::probe::Hint;
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia_adapter_libopus::OpusDecoder;

use crate::Resampler;

pub const RATES: std::ops::RangeInclusive<u32> = 1_000..=768_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cannot read {} ({}); check the path.", .0.display(), .1)]
    Read(PathBuf, io::Error),
    #[error("{} is not audio that Lantern can read ({}); use WAV, FLAC, MP3, Ogg or M4A.", .0.display(), .1)]
    Format(PathBuf, String),
    #[error("{} is over {} hours long; split it.", .0.display(), AUDIO_FILE.as_secs() / 3600)]
    TooLong(PathBuf),
    #[error("Cannot write {} ({}); check the path and the disk's free space.", .0.display(), .1)]
    Write(PathBuf, io::Error),
}

/// The file's sound in mono at `rate`. Its kind is told from its content, not its name.
pub fn read(path: &Path, rate: SampleRate) -> Result<Vec<f32>, Error> {
    decode(File::open(path).map_err(|error| Error::Read(path.into(), error))?, path, rate)
}

/// The same for a file that has been sent. `name` is for errors.
pub fn read_bytes(bytes: Vec<u8>, name: &str, rate: SampleRate) -> Result<Vec<f32>, Error> {
    decode(Cursor::new(bytes), name.as_ref(), rate)
}

fn decode(
    file: impl MediaSource + 'static,
    path: &Path,
    rate: SampleRate,
) -> Result<Vec<f32>, Error> {
    let unreadable = |cause: &dyn ToString| Error::Format(path.into(), cause.to_string());
    let source = MediaSourceStream::new(Box::new(file), Default::default());
    let mut reader = symphonia::default::get_probe()
        .probe(&Hint::new(), source, Default::default(), Default::default())
        .map_err(|error| unreadable(&error))?;
    let track = reader.default_track(TrackType::Audio).ok_or_else(|| unreadable(&"no sound"))?;
    let parameters = track.codec_params.as_ref().and_then(|codec| codec.audio());
    let parameters = parameters.ok_or_else(|| unreadable(&"no sound"))?;
    let mut codecs = CodecRegistry::new();
    symphonia::default::register_enabled_codecs(&mut codecs);
    codecs.register_audio_decoder::<OpusDecoder>();
    let decoder = codecs.make_audio_decoder(parameters, &Default::default());
    let (mut decoder, track) = (decoder.map_err(|error| unreadable(&error))?, track.id);

    let (mut sound, mut interleaved, mut resampler) = (Vec::new(), Vec::<f32>::new(), None);
    loop {
        let packet = match reader.next_packet() {
            Ok(Some(packet)) if packet.track_id == track => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            // A recorder that was stopped, or wrote to a pipe, leaves a wrong length in the header.
            Err(Decoding::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => break,
            Err(error) => return Err(unreadable(&error)),
        };
        let decoded = match decoder.decode(&packet) {
            Ok(decoded) => decoded,
            // Players skip a bad frame too.
            Err(Decoding::DecodeError(_) | Decoding::IoError(_)) => continue,
            Err(error) => return Err(unreadable(&error)),
        };
        let own_rate =
            SampleRate::new(decoded.spec().rate()).filter(|r| RATES.contains(&r.hertz()));
        let own_rate = own_rate.ok_or_else(|| unreadable(&"an impossible sample rate"))?;
        decoded.copy_to_vec_interleaved(&mut interleaved);
        let mono: Vec<f32> = interleaved.chunks(decoded.num_planes().max(1)).map(mean).collect();
        sound
            .extend(resampler.get_or_insert_with(|| Resampler::new(own_rate, rate)).process(&mono));
        if sound.len() > rate.samples_in(AUDIO_FILE) {
            return Err(Error::TooLong(path.into()));
        }
    }
    sound.extend(resampler.ok_or_else(|| unreadable(&"it holds no sound"))?.finish());
    Ok(sound)
}

fn mean(channels: &[f32]) -> f32 {
    channels.iter().filter(|sample| sample.is_finite()).sum::<f32>() / channels.len() as f32
}

pub fn write_wav(path: &Path, sound: &[f32], rate: SampleRate) -> Result<(), Error> {
    let written = wav(sound, rate).and_then(|bytes| fs::write(path, bytes));
    written.map_err(|error| Error::Write(path.into(), error))
}

pub fn wav(sound: &[f32], rate: SampleRate) -> io::Result<Vec<u8>> {
    let format = hound::WavSpec {
        channels: 1,
        sample_rate: rate.hertz(),
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = Cursor::new(Vec::new());
    let encoded = hound::WavWriter::new(&mut bytes, format).and_then(|mut writer| {
        sound.iter().try_for_each(|&sample| writer.write_sample(pcm::to_i16(sample)))?;
        writer.finalize()
    });
    encoded.map(|()| bytes.into_inner()).map_err(io::Error::other)
}

pub fn mp3(sound: &[f32], rate: SampleRate) -> io::Result<Vec<u8>> {
    let mut encoder = Mp3Encoder::new(Mp3EncoderConfig { bitrate_kbps: 64, vbr_quality: None });
    encoder.push_pcm_f32(sound, 1, rate.hertz()).map_err(io::Error::other)?;
    encoder.finish();
    Ok(std::iter::from_fn(|| encoder.next_packet().ok()).flatten().collect())
}
