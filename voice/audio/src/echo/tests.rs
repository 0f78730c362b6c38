use std::f32::consts::TAU;
use std::time::{Duration, Instant};

use super::*;

const SECOND: usize = 16_000;

/// Syllables of a buzz whose pitch wanders.
fn voice(seconds: usize, pitch: f32) -> Vec<f32> {
    let sample = |time: f32| {
        let phase = TAU * (pitch * time + 9.0 * (2.3 * time).sin());
        let buzz: f32 = (1..20).map(|n| (n as f32 * phase).sin() / n as f32).sum();
        0.2 * buzz * (TAU * 2.0 * time).sin().abs()
    };
    (0..seconds * SECOND).map(|n| sample(n as f32 / SECOND as f32)).collect()
}

#[test]
fn an_echo_is_taken_out() {
    let played = voice(8, 190.0);
    let late = |n: usize, by: usize| n.checked_sub(by).map_or(0.0, |n| played[n]);
    let heard: Vec<f32> =
        (0..played.len()).map(|n| 0.3 * late(n, 1_200) - 0.15 * late(n, 2_900)).collect();
    let mut echo = EchoCanceller::default();
    assert!(power(&echo.clean(&played, &heard)) < power(&heard) / 20.0 && echo.may_echo());
}

#[test]
fn a_reply_that_starts_later_than_the_last_is_guarded_until_it_is_cancelled_again() {
    let mut echo = EchoCanceller::default();
    let mut is_guarded_after = |seconds, late: usize| {
        echo.clean(&[0.0; SECOND], &[0.0; SECOND]);
        let played = voice(seconds, 190.0);
        let heard = std::iter::repeat_n(0.0, late).chain(played.iter().map(|own| 0.3 * own));
        echo.clean(&played, &heard.take(played.len()).collect::<Vec<_>>());
        echo.path.may_leak()
    };
    assert!(!is_guarded_after(12, 1_200));
    assert!(!is_guarded_after(1, 1_200));
    assert!(is_guarded_after(1, 1_520));
}

#[test]
fn with_headphones_a_voice_over_the_reply_is_untouched_until_that_is_in_doubt() {
    let (played, person, silence) = (voice(1, 190.0), voice(1, 110.0), vec![0.0; SECOND]);
    let mut echo = EchoCanceller::default();
    assert_eq!(echo.clean(&silence, &person), person);
    echo.clean(&silence, &silence);
    echo.clean(&played, &silence);
    assert_eq!(echo.clean(&played, &person), person);
    echo.clean(&silence, &silence);
    echo.clean(&played[..SECOND / 8], &silence[..SECOND / 8]);
    assert!(echo.may_echo(), "that voice may have been the headphones coming out");
}

#[test]
fn the_reference_keeps_time_only_with_a_microphone_that_was_open() {
    let (mut reference, now) = (Reference::new(SampleRate::HEARING), Instant::now());
    reference.sent(now, &[1.0; 4]);
    assert_eq!(reference.during(now, 2), [0.0; 2]);
    let later = now + Duration::from_secs(5);
    reference.during(later, 2);
    reference.sent(later, &[1.0, 2.0, 3.0]);
    assert_eq!(reference.during(later, 2), [1.0, 2.0]);
    reference.clear();
    assert_eq!(reference.during(later, 2), [0.0; 2]);
    reference.sent(later, &[1.0; SECOND]);
    assert_eq!(reference.during(later + Duration::from_secs(1), 2), [0.0; 2]);
}

#[test]
fn words_spoken_over_the_opening_tone_are_kept() {
    let (person, mut echo) = (voice(2, 110.0), EchoCanceller::default());
    let mut tone = crate::tone::rising(SampleRate::HEARING);
    tone.resize(person.len(), 0.0);
    echo.plays_only_tones = true;
    for _ in 0..3 {
        let clean = echo.clean(&tone, &person);
        let damage: Vec<f32> = clean.iter().zip(&person).map(|(clean, own)| clean - own).collect();
        assert!(power(&damage) < power(&person) / 100.0);
    }
}
