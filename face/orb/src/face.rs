//! The face as numbers, easing from one expression to the next.

use std::f32::consts::TAU;

use serde::Deserialize;

use crate::DATA;
use crate::view::{Expression, View};

/// Seconds to come most of the way.
const EASE: f32 = 0.09;
const LIGHT_EASE: f32 = 0.05;
const LEVEL_EASE: f32 = 0.035;
const BREATH: f32 = 4.4;
const BLINK_EVERY: f32 = 4.7;
const BLINK: f32 = 0.16;
const RING_PULSE: f32 = 1.3;
/// Left alone for this long, it rests as long between breaths, since drawing costs more than watching.
const REST: f32 = 30.0;
/// Nearer than this, a number has arrived.
const ARRIVED: f32 = 0.004;

/// A row of `orb.toml`, which says what the numbers are.
#[derive(Clone, Copy, Deserialize)]
pub struct Face {
    pub glow: [f32; 3],
    pub shell: [f32; 3],
    pub eyes: [f32; 4],
    pub brows: [f32; 4],
    pub mouth: [f32; 4],
    pub marks: [f32; 4],
}

/// One frame. All but the size run from 0 to 1.
pub struct Pose {
    pub face: Face,
    pub light: f32,
    pub eyes_open: f32,
    pub breath: f32,
    pub heard: f32,
    pub said: f32,
    /// None with the microphone closed.
    pub ring: Option<f32>,
    /// Where the dots are in their round.
    pub phase: f32,
    /// Of the sphere, against its size at rest.
    pub swell: f32,
}

pub struct Animation {
    face: Face,
    light: f32,
    heard: f32,
    said: f32,
    time: f32,
    until_rest: f32,
    is_reduced: bool,
}

impl Face {
    fn numbers(&mut self) -> impl Iterator<Item = &mut f32> {
        let colours = [&mut self.glow, &mut self.shell].into_iter().flatten();
        colours.chain(
            [&mut self.eyes, &mut self.brows, &mut self.mouth, &mut self.marks]
                .into_iter()
                .flatten(),
        )
    }
}

impl Animation {
    pub fn new(is_reduced: bool) -> Self {
        Self {
            face: DATA.faces[&Expression::Asleep],
            light: 0.0,
            heard: 0.0,
            said: 0.0,
            time: 0.0,
            until_rest: REST,
            is_reduced,
        }
    }

    /// Also gives the seconds until the next frame, if it needs one.
    pub fn advance(&mut self, view: &View, seconds: f32) -> (Pose, Option<f32>) {
        self.time = (self.time + seconds) % (100.0 * BLINK_EVERY);
        let (mut is_easing, is_reduced) = (false, self.is_reduced);
        let mut ease = |value: &mut f32, target: f32, time: f32| {
            *value += (target - *value) * (1.0 - (-seconds / time).exp());
            if is_reduced || (target - *value).abs() < ARRIVED {
                *value = target;
            }
            is_easing |= *value != target;
        };
        let mut target = DATA.faces[&view.expression];
        self.face
            .numbers()
            .zip(target.numbers())
            .for_each(|(value, target)| ease(value, *target, EASE));
        ease(&mut self.light, view.is_lit.into(), LIGHT_EASE);
        let level_if = |expression, level| if view.expression == expression { level } else { 0.0 };
        ease(&mut self.heard, level_if(Expression::Listening, view.heard_level), LEVEL_EASE);
        ease(&mut self.said, level_if(Expression::Talking, view.said_level), LEVEL_EASE);

        let moving = if is_reduced { 0.0 } else { 1.0 };
        let wave = |period: f32| 0.5 + 0.5 * moving * (TAU * self.time / period).sin();
        let blink = moving * (1.0 - (2.0 * (self.time % BLINK_EVERY) / BLINK - 1.0).abs()).max(0.0);
        let pose = Pose {
            face: self.face,
            light: self.light,
            eyes_open: self.light * (1.0 - blink),
            breath: wave(BREATH) * self.light,
            heard: self.heard,
            said: self.said,
            ring: view.has_ring.then(|| wave(RING_PULSE)),
            phase: moving * self.time,
            swell: 1.0 + moving * 0.055 * self.heard,
        };
        let is_lively =
            view.has_ring || matches!(view.expression, Expression::Talking | Expression::Thinking);
        let until_blink = BLINK_EVERY - self.time % BLINK_EVERY;
        self.until_rest = if is_easing || is_lively { REST } else { self.until_rest - seconds };
        let wait = match () {
            _ if is_easing
                || is_lively
                || (view.is_lit && moving > 0.0 && self.time % BLINK_EVERY < BLINK) =>
            {
                Some(1.0 / 40.0)
            }
            _ if view.is_lit && !is_reduced && self.until_rest < 0.0 => {
                self.until_rest = BLINK_EVERY;
                Some(REST)
            }
            _ if view.is_lit && !is_reduced => Some(until_blink.min(1.0 / 12.0)),
            _ => None,
        };
        (pose, wait)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn left_alone_and_lit_it_draws_few_frames_and_rests_with_open_eyes() {
        let (mut animation, mut seconds, mut wait) = (Animation::new(false), 0.0, 0.0_f32);
        let view = View { expression: Expression::Watching, is_lit: true, ..View::default() };
        for _ in 0..2_000 {
            let (pose, next) = animation.advance(&view, wait.clamp(0.001, 0.1));
            wait = next.unwrap();
            seconds += wait;
            assert!(wait < 1.0 || pose.eyes_open == 1.0);
        }
        assert!(seconds > 800.0, "{seconds}");
    }

    #[test]
    fn every_face_is_closed_eyed_when_dark_and_comes_to_rest_unless_it_is_at_work() {
        assert_eq!(DATA.faces.len(), 10);
        for expression in DATA.faces.keys().copied() {
            let mut animation = Animation::new(false);
            let mut settle = |is_lit| {
                (0..60)
                    .map(|_| {
                        animation.advance(&View { expression, is_lit, ..View::default() }, 0.025)
                    })
                    .last()
                    .unwrap()
            };
            assert_eq!(settle(true).0.eyes_open, 1.0);
            let (pose, wait) = settle(false);
            assert_eq!((pose.light, pose.eyes_open), (0.0, 0.0));
            assert_eq!(
                wait.is_some(),
                matches!(expression, Expression::Talking | Expression::Thinking)
            );
        }
    }
}
