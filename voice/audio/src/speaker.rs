use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lantern_protocol::SampleRate;
use rodio::{ChannelCount, DeviceSinkBuilder, Source};
use rtrb::{Consumer, Producer, RingBuffer};

use crate::Resampler;
use crate::device::{DeviceError, Fault, Open, brief, choose};

/// How much sound can wait to be played.
const BACKLOG: Duration = Duration::from_secs(10);

/// A speaker. It plays what it is given, and silence in between.
pub struct Speaker {
    pub name: String,
    _sink: Open,
    queue: Producer<f32>,
    /// Played over the rest, and never cleared.
    tones: Producer<f32>,
    played: Consumer<f32>,
    to_hearing: Resampler,
    resampler: Resampler,
    rate: SampleRate,
    own_rate: SampleRate,
    queued: usize,
    /// The feed drops every sample before this one.
    resume_at: Arc<AtomicUsize>,
    fault: Fault,
}

impl Speaker {
    pub fn open(rate: SampleRate, name: Option<&str>) -> Result<Self, DeviceError> {
        Self::start(rate, name).map_err(DeviceError::Speaker)
    }

    fn start(rate: SampleRate, name: Option<&str>) -> Result<Self, String> {
        let (device, name) = choose(false, name)?;
        let fault = Fault::default();
        let builder = DeviceSinkBuilder::from_device(device).map_err(brief)?;
        let sink = builder.with_error_callback(fault.reporter()).open_sink_or_fallback();
        let mut sink = sink.map_err(brief)?;
        sink.log_on_drop(false);
        let own_rate = SampleRate(sink.config().sample_rate());
        let (queue, waiting) = RingBuffer::new(own_rate.samples_in(BACKLOG));
        let resume_at = Arc::new(AtomicUsize::new(0));
        let ((tones, waiting_tones), (copy, played)) = (
            RingBuffer::new(own_rate.samples_in(BACKLOG)),
            RingBuffer::new(own_rate.samples_in(BACKLOG)),
        );
        sink.mixer().add(Feed {
            waiting,
            tones: waiting_tones,
            copy,
            taken: 0,
            resume_at: resume_at.clone(),
            rate: own_rate,
        });
        let resampler = Resampler::new(rate, own_rate);
        let to_hearing = Resampler::new(own_rate, SampleRate::HEARING);
        Ok(Self {
            name,
            _sink: Open::new(sink),
            queue,
            tones,
            played,
            to_hearing,
            resampler,
            rate,
            own_rate,
            queued: 0,
            resume_at,
            fault,
        })
    }

    /// The caller keeps `waiting` to a few seconds.
    pub fn play(&mut self, sound: &[f32]) -> Result<(), DeviceError> {
        self.fault.check().map_err(DeviceError::Speaker)?;
        for sample in self.resampler.process(sound) {
            self.queue
                .push(sample)
                .map_err(|_| DeviceError::Speaker("it has stopped playing".into()))?;
            self.queued += 1;
        }
        Ok(())
    }

    pub fn chime(&mut self, tone: fn(SampleRate) -> Vec<f32>) {
        tone(self.own_rate).into_iter().try_for_each(|sample| self.tones.push(sample)).ok();
    }

    /// All that the device has taken since the last call, silence too, at `SampleRate::HEARING`.
    pub fn played(&mut self) -> Result<Vec<f32>, DeviceError> {
        self.fault.check().map_err(DeviceError::Speaker)?;
        Ok(self
            .to_hearing
            .process(&std::iter::from_fn(|| self.played.pop().ok()).collect::<Vec<_>>()))
    }

    /// Drops what has not been played.
    pub fn clear(&mut self) {
        self.resume_at.store(self.queued, Ordering::Relaxed);
        self.resampler = Resampler::new(self.rate, self.own_rate);
    }

    /// How long until it falls silent.
    pub fn waiting(&self) -> Duration {
        self.own_rate.duration_of(self.queue.buffer().capacity() - self.queue.slots())
    }
}

/// Runs in the audio callback, so it neither locks nor allocates.
struct Feed {
    waiting: Consumer<f32>,
    tones: Consumer<f32>,
    copy: Producer<f32>,
    taken: usize,
    resume_at: Arc<AtomicUsize>,
    rate: SampleRate,
}

impl Iterator for Feed {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        let speech = loop {
            let Ok(sample) = self.waiting.pop() else { break 0.0 };
            self.taken += 1;
            if self.taken > self.resume_at.load(Ordering::Relaxed) {
                break sample;
            }
        };
        let sample = (speech + self.tones.pop().unwrap_or_default()).clamp(-1.0, 1.0);
        self.copy.push(sample).ok();
        Some(sample)
    }
}

impl Source for Feed {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> ChannelCount {
        ChannelCount::MIN
    }

    fn sample_rate(&self) -> rodio::SampleRate {
        self.rate.0
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}
