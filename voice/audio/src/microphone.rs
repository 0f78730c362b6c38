use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, StreamTrait};
use cpal::{BufferSize, FromSample, SampleFormat, SizedSample, StreamConfig, SupportedBufferSize};
use lantern_protocol::SampleRate;
use rtrb::{Consumer, Producer, RingBuffer};

use crate::Resampler;
use crate::device::{DeviceError, Fault, Open, brief, choose};

/// How much sound can wait to be read.
const BACKLOG: Duration = Duration::from_secs(4);
/// Every millisecond that the device holds sound back is added to every reply.
const PERIOD: Duration = Duration::from_millis(20);
/// A device that gives nothing for this long has gone away, whether or not it says so.
const DEAD_AFTER: Duration = Duration::from_secs(5);

/// A microphone, open for exactly as long as this value lives.
pub struct Microphone {
    pub name: String,
    _stream: Open,
    captured: Consumer<f32>,
    resampler: Resampler,
    fault: Fault,
    last_sound: Instant,
}

impl Microphone {
    /// Opens the device in its own format. `read` converts to `rate`.
    pub fn open(rate: SampleRate, name: Option<&str>) -> Result<Self, DeviceError> {
        Self::start(rate, name).map_err(DeviceError::Microphone)
    }

    fn start(rate: SampleRate, name: Option<&str>) -> Result<Self, String> {
        let (device, name) = choose(true, name)?;
        let format = device.default_input_config().map_err(brief)?;
        let own_rate = SampleRate::new(format.sample_rate()).ok_or("it has no sample rate")?;
        let mut config = format.config();
        if let SupportedBufferSize::Range { min, max } = *format.buffer_size() {
            let period = own_rate.samples_in(PERIOD) as u32;
            config.buffer_size = BufferSize::Fixed(period.max(min).min(max));
        }
        let (producer, captured) = RingBuffer::new(own_rate.samples_in(BACKLOG));
        let fault = Fault::default();
        let build = match format.sample_format() {
            SampleFormat::F32 => capture::<f32>,
            SampleFormat::F64 => capture::<f64>,
            SampleFormat::I8 => capture::<i8>,
            SampleFormat::I16 => capture::<i16>,
            SampleFormat::I24 => capture::<cpal::I24>,
            SampleFormat::I32 => capture::<i32>,
            SampleFormat::U8 => capture::<u8>,
            SampleFormat::U16 => capture::<u16>,
            SampleFormat::U32 => capture::<u32>,
            other => return Err(format!("its format is {other}")),
        };
        let stream = build(&device, config, producer, &fault).map_err(brief)?;
        stream.play().map_err(brief)?;
        let resampler = Resampler::new(own_rate, rate);
        Ok(Self {
            name,
            _stream: Open::new(stream),
            captured,
            resampler,
            fault,
            last_sound: Instant::now(),
        })
    }

    /// All that has been captured since the last call.
    pub fn read(&mut self) -> Result<Vec<f32>, DeviceError> {
        self.fault.check().map_err(DeviceError::Microphone)?;
        let sound: Vec<f32> = std::iter::from_fn(|| self.captured.pop().ok()).collect();
        if !sound.is_empty() {
            self.last_sound = Instant::now();
        } else if self.last_sound.elapsed() > DEAD_AFTER {
            return Err(DeviceError::Microphone("it sends no sound".into()));
        }
        Ok(self.resampler.process(&sound))
    }
}

fn capture<T: SizedSample>(
    device: &cpal::Device,
    config: StreamConfig,
    mut producer: Producer<f32>,
    fault: &Fault,
) -> Result<cpal::Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let channels = usize::from(config.channels.max(1));
    let on_sound = move |interleaved: &[T], _: &_| {
        for frame in interleaved.chunks(channels) {
            let sum: f32 = frame.iter().map(|sample| sample.to_sample::<f32>()).sum();
            producer.push(sum / channels as f32).ok();
        }
    };
    device.build_input_stream(config, on_sound, fault.reporter(), None)
}
