//! What the speech models make of real sound.

use std::f32::consts::TAU;
use std::path::Path;

use lantern_audio::Resampler;
use lantern_config::Config;
use lantern_models::Models;
use lantern_protocol::SampleRate;
use lantern_voice::Onnx;
use lantern_voice::piper::{Piper, Sentence};

use crate::support::{Home, assert_says, models_folder, speech, words};

#[tokio::test]
async fn yes_and_no_are_heard_once_with_no_silence_before_them() {
    let home = Home::new().await;
    let server = home.serve().await;
    for said in ["Yes.", "No.", "Stop."] {
        assert_eq!(words(&home.hear(&speech(&server, said, 16_000).await).await), words(said));
    }
    // Whisper cannot count a repeat exactly, but must neither drop it nor loop on it.
    let repeated = words(&home.hear(&speech(&server, "No, no.", 16_000).await).await);
    assert!(["no no", "no no no"].contains(&repeated.as_str()), "{repeated}");
}

#[tokio::test]
async fn silence_and_noise_never_become_words() {
    let home = Home::new().await;
    let mut random = fastrand::Rng::with_seed(1);
    let mut hiss = move || random.f32() - 0.5;
    let bark = |time: f32| {
        let since = time % 0.45;
        let harmonics =
            (1..8).map(|n| (TAU * n as f32 * (520.0 - 500.0 * since) * since).sin() / n as f32);
        0.4 * (-18.0 * since).exp() * harmonics.sum::<f32>()
    };
    let sounds: [&mut dyn FnMut(f32) -> f32; 4] =
        [&mut |_| 0.0, &mut |_| hiss(), &mut |time| (TAU * 440.0 * time).sin() / 2.0, &mut {
            bark
        }];
    for sound in sounds {
        let samples: Vec<f32> = (0..48_000).map(|n| sound(n as f32 / 16_000.0)).collect();
        assert_eq!(home.hear(&samples).await, "");
    }
}

#[tokio::test]
async fn a_long_recording_keeps_every_sentence_in_order() {
    let home = Home::new().await;
    let things = [
        "garden", "window", "mountain", "hospital", "kitchen", "library", "morning", "village",
        "market", "island",
    ];
    let text = things.map(|thing| {
        format!("After that they all talked about the {thing} for a very long time. ")
    });
    let server = home.serve().await;
    let sound = speech(&server, &text.concat(), 16_000).await;
    assert!(sound.len() > 31 * 16_000);
    let heard = words(&home.hear(&sound).await);
    assert_eq!(
        heard.split(' ').filter(|word| things.contains(word)).collect::<Vec<_>>(),
        things,
        "{heard}"
    );
}

#[tokio::test]
async fn markup_is_not_read_out_and_figures_are_said_in_words() {
    let home = Home::new().await;
    let text = "**Dr. Smith** said it is -5°C outside 🥶. See https://example.com/forecast for more.\n```\nprint(banana)\n```";
    let server = home.serve().await;
    let heard = words(&home.hear(&speech(&server, text, 16_000).await).await);
    assert_says(&heard, "smith said it is minus 5 degrees celsius");
    for unwanted in ["asterisk", "face", "example", "slash", "print", "banana"] {
        assert!(!heard.contains(unwanted), "{heard}");
    }
}

#[tokio::test]
async fn sound_made_in_steps_from_a_sentence_in_parts_has_no_seams() {
    let home = Home::new().await;
    let folders = [("LANTERN_HOME", home.path("")), ("LANTERN_MODELS", models_folder())];
    let config =
        Config::load(folders.iter().map(|(name, path)| (*name, path.to_str().unwrap())).collect())
            .unwrap();
    let models = Models::new(&config, Default::default()).unwrap();
    let onnx = Onnx::load(&models.onnxruntime().unwrap().path).unwrap();
    let [network, description] = models.voice().unwrap().map(|file| file.path);
    let mut piper = Piper::load(
        &onnx,
        [&network, &description],
        Path::new("espeak-ng"),
        &config.settings.speaking,
    )
    .unwrap();

    let parts = [
        ("The morning", Some("tr")),
        ("train should be ready at the end of", Some("the")),
        ("the day, as it was last week.", None),
    ];
    let (mut sentence, mut steps) = (Sentence::default(), Vec::new());
    for part in parts {
        piper.add(&mut sentence, part, 1.0).unwrap();
        while sentence.has_more() {
            steps.push(piper.step(&mut sentence).unwrap());
        }
    }
    let (whole, sound) = (piper.whole(&sentence).unwrap(), steps.concat());
    assert!(steps.len() > parts.len() && sound.len() == whole.len());
    assert!(sound.iter().zip(&whole).all(|(step, whole)| (step - whole).abs() < 1e-3));
    let sound = Resampler::new(piper.rate(), SampleRate::HEARING).process(&sound);
    assert_eq!(words(&home.hear(&sound).await), words(&parts.map(|part| part.0).join(" ")));
}

#[tokio::test]
async fn a_language_picks_multilingual_whisper() {
    // espeak-ng stands in for a German speaker; the voice that answers is not under test.
    let home = Home::new().await.online().configured("language = 'de'");
    home.tool("espeak-ng", "-v de -s 130 -w de.wav Guten-Morgen,-ich-habe-eine-Frage.").await;
    assert_says(&home.fetching(&["transcribe", "de.wav"]).await, "guten morgen");

    let mismatched =
        home.configured("language = 'de'\n[hearing]\nmodel = 'openai/whisper-base.en'");
    mismatched.run(&["transcribe", "de.wav"]).await.assert_fails_with("cannot hear the language");
}
