//! Sound in scored frames, and where in it the speech is.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use lantern_protocol::SampleRate;

/// Samples in a frame: 32 ms.
pub const FRAME: usize = 512;
pub const FRAME_TIME: Duration = Duration::from_millis(32);

/// Kept before the voice is noticed, so that no first syllable is lost.
pub const PRE_ROLL: usize = frames_in(800);
/// Whisper is shown only this much of it, unless Silero was late.
const LEAD: usize = frames_in(400);
/// A frame with this share of the voice's power may be a part of it.
const MURMUR: f32 = 0.02;
const TRAIL: usize = frames_in(200);
/// Whisper's positions from 20 seconds on are kept for its anchors.
const LONGEST_PASSAGE: usize = frames_in(17_000);
/// Whisper tends to stop at a silence this long, so it is never shown one.
const LONGEST_GAP: usize = frames_in(1_200);

/// Speech begins with this many likely frames in a row, and ends at an unlikely one.
const ONSET_FRAMES: usize = 2;
/// What is left of an echo comes in short bursts.
const ONSET_OVER_ECHO: usize = 4;
const LIKELY: f32 = 0.5;
const UNLIKELY: f32 = 0.35;

pub const fn frames_in(milliseconds: u64) -> usize {
    SampleRate::HEARING.samples_in(Duration::from_millis(milliseconds)) / FRAME
}

#[derive(Clone)]
pub struct Frame {
    pub samples: Arc<[f32]>,
    /// The chance that this is speech.
    pub speech: f32,
    /// Some of Lantern's own voice may be left in it.
    pub may_echo: bool,
}

/// Steadies the scores into voice or no voice.
#[derive(Default)]
pub struct Gate {
    likely_run: usize,
    is_open: bool,
}

impl Gate {
    pub fn is_voiced(&mut self, frame: &Frame) -> bool {
        let bar = if self.is_open { UNLIKELY } else { LIKELY };
        self.likely_run = if frame.speech >= bar { self.likely_run + 1 } else { 0 };
        let onset = if frame.may_echo && !self.is_open { ONSET_OVER_ECHO } else { ONSET_FRAMES };
        self.is_open = self.likely_run >= onset;
        self.is_open
    }
}

/// A stretch that Whisper can read at once.
pub struct Passage {
    pub samples: Vec<f32>,
    /// When the voice begins and ends.
    pub voice: Range<Duration>,
    /// The mean chance of speech, over the frames that may be speech.
    pub speech: f32,
}

impl Passage {
    pub fn voiced(&self) -> &[f32] {
        let [start, end] =
            [self.voice.start, self.voice.end].map(|at| SampleRate::HEARING.samples_in(at));
        &self.samples[start.saturating_sub(ONSET_FRAMES * FRAME)..end]
    }
}

/// The speech in `frames`, with none of the silence or noise around it.
pub fn passages(frames: &[Frame]) -> impl Iterator<Item = Passage> {
    let spans = speech_spans(frames);
    (0..spans.len()).map(move |index| {
        let span = &spans[index];
        let floor = index.checked_sub(1).map_or(0, |before| spans[before].end);
        let ceiling = spans.get(index + 1).map_or(frames.len(), |after| after.start);
        let start = lead_in(frames, span).max(floor);
        let padded = &frames[start..(span.end + TRAIL).min(ceiling)];
        let time_of = |frame: usize| FRAME_TIME * (frame - start) as u32;
        let chances = frames[span.clone()].iter().map(|frame| frame.speech);
        let chances: Vec<f32> = chances.filter(|&chance| chance >= UNLIKELY).collect();
        Passage {
            speech: chances.iter().sum::<f32>() / chances.len().max(1) as f32,
            samples: padded.iter().flat_map(|frame| frame.samples.iter().copied()).collect(),
            voice: time_of(span.start)..time_of(span.end),
        }
    })
}

/// Silero can miss the whole of a soft first word, so a lead that would begin in a sound is longer.
fn lead_in(frames: &[Frame], span: &Range<usize>) -> usize {
    let voice = frames[span.clone()].iter().map(energy).sum::<f32>() / span.len() as f32;
    let start = span.start.saturating_sub(LEAD);
    let is_cut = frames[start..span.start]
        .iter()
        .take(ONSET_FRAMES * 2)
        .any(|frame| energy(frame) > MURMUR * voice);
    if is_cut { span.start.saturating_sub(PRE_ROLL) } else { start }
}

fn energy(frame: &Frame) -> f32 {
    frame.samples.iter().map(|sample| sample * sample).sum()
}

fn speech_spans(frames: &[Frame]) -> Vec<Range<usize>> {
    let mut gate = Gate::default();
    let mut spans: Vec<Range<usize>> = Vec::new();
    for index in (0..frames.len()).filter(|&index| gate.is_voiced(&frames[index])) {
        match spans.last_mut() {
            Some(span) if index - span.end < LONGEST_GAP => span.end = index + 1,
            _ => spans.push(index..index + 1),
        }
    }
    let mut cut = Vec::new();
    for mut span in spans {
        while span.len() > LONGEST_PASSAGE {
            let at =
                quietest(frames, span.start + LONGEST_PASSAGE / 2..span.start + LONGEST_PASSAGE);
            cut.push(span.start..at);
            span.start = at;
        }
        cut.push(span);
    }
    cut
}

/// The middle of the best pause to cut at.
fn quietest(frames: &[Frame], within: Range<usize>) -> usize {
    const PAUSE: usize = frames_in(250);
    let loudness: Vec<f32> = frames[within.clone()].iter().map(|f| f.speech * energy(f)).collect();
    let pauses = loudness.windows(PAUSE).map(|pause| pause.iter().sum::<f32>()).enumerate();
    within.start + pauses.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at) + PAUSE / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each frame's samples hold its number, so a passage shows which frames it kept.
    fn kept(runs: &[(f32, usize)]) -> Vec<Range<usize>> {
        let scores = runs.iter().flat_map(|&(speech, count)| vec![speech; count]).enumerate();
        let frames: Vec<Frame> = scores
            .map(|(n, speech)| Frame { samples: [n as f32; FRAME].into(), speech, may_echo: false })
            .collect();
        let range = |samples: &[f32]| samples[0] as usize..samples[samples.len() - 1] as usize + 1;
        passages(&frames).map(|passage| range(&passage.samples)).collect()
    }

    #[test]
    fn silence_and_a_single_blip_give_whisper_nothing() {
        assert!(kept(&[(0.0, 50), (0.9, 1), (0.4, 50)]).is_empty());
    }

    #[test]
    fn speech_keeps_a_margin_and_a_long_silence_parts_it() {
        let runs = [(0.0, 100), (0.9, 10), (0.0, 10), (0.9, 10), (0.0, 100), (0.9, 10)];
        assert_eq!(kept(&runs), [101 - PRE_ROLL..130 + TRAIL, 231 - PRE_ROLL..240]);
    }

    #[test]
    fn the_lead_is_short_unless_it_would_cut_a_word_that_silero_missed() {
        let lead = |missed: usize| {
            let runs = [(0.0, 0.0, 60 - missed), (0.2, 0.0, missed), (0.5, 0.9, 20)];
            let frames = runs.into_iter().flat_map(|(level, speech, count)| {
                vec![Frame { samples: [level; FRAME].into(), speech, may_echo: false }; count]
            });
            passages(&frames.collect::<Vec<_>>()).next().unwrap().voice.start
        };
        assert_eq!([lead(2), lead(14)], [LEAD, PRE_ROLL].map(|lead| FRAME_TIME * lead as u32));
    }

    #[test]
    fn long_speech_is_cut_at_a_pause_with_no_frame_lost_or_doubled() {
        let passages = kept(&[(0.9, 400), (0.0, 8), (0.9, 2_200)]);
        assert!((400..408).contains(&passages[0].end));
        assert!(passages.iter().all(|passage| passage.len() <= frames_in(18_000)));
        assert!(passages.into_iter().flatten().eq(0..2_608));
    }
}
