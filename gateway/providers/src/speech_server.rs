//! A Wyoming or OpenAI-compatible server that hears or speaks in this machine's place.

use std::io;
use std::time::Duration;

use lantern_audio::{Resampler, file};
use lantern_config::{Config, SpeechServer};
use lantern_net::multipart::{Form, Part};
use lantern_net::wyoming::{Connection, Event};
use lantern_net::{Method, Net, Purpose, RequestBuilder, Response, join};
use lantern_protocol::{Problem, SampleRate, Transcription, pcm};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use tokio::time::timeout;

use crate::trouble::{Advice, Trouble};

const KEY_VARIABLE: &str = "LANTERN_SPEECH_KEY";
/// For one passage or one clause.
const PATIENCE: Duration = Duration::from_secs(20);
const CHUNK_BYTES: usize = 2_048;

pub struct RemoteSpeech {
    pub server: SpeechServer,
    net: Net,
    key: Option<SecretString>,
    language: String,
}

impl RemoteSpeech {
    pub fn if_named(
        server: &Option<SpeechServer>,
        config: &Config,
        net: &Net,
    ) -> Result<Option<Self>, lantern_config::Error> {
        let (key, language) =
            (config.environment.secret(KEY_VARIABLE)?, config.settings.language.code.clone());
        Ok(server.clone().map(|server| Self { server, net: net.clone(), key, language }))
    }

    /// `sound` is at `SampleRate::HEARING`.
    pub async fn hear(&self, sound: &[f32]) -> Result<String, Problem> {
        let text = match self.server.is_wyoming() {
            true => self.explained(self.hear_by_wyoming(sound)).await?,
            false => self.explained(self.hear_by_http(sound)).await?,
        };
        Ok(text.trim().into())
    }

    pub async fn speak(
        &self,
        text: &str,
        speed: f32,
        rate: SampleRate,
    ) -> Result<Vec<f32>, Problem> {
        match self.server.is_wyoming() {
            true => self.explained(self.speak_by_wyoming(text, rate)).await,
            false => self.explained(self.speak_by_http(text, speed, rate)).await,
        }
    }

    async fn explained<T>(
        &self,
        work: impl Future<Output = Result<T, Trouble>>,
    ) -> Result<T, Problem> {
        let advice = Advice {
            who: "The speech server",
            key_variable: KEY_VARIABLE,
            when_not_found: "check its url and model in config.toml",
            when_stalled: "check that it is running",
        };
        let result = timeout(PATIENCE, work).await.unwrap_or(Err(Trouble::Stalled(PATIENCE)));
        result.map_err(|trouble| trouble.explain(advice, self.key.as_ref()))
    }

    async fn hear_by_wyoming(&self, sound: &[f32]) -> Result<String, Trouble> {
        let (mut server, rate) = (
            self.net
                .wyoming(Purpose::Hearing, &self.server.url, sound.len() * size_of::<i16>())
                .await?,
            SampleRate::HEARING.hertz(),
        );
        server
            .write("transcribe", json!({ "name": self.server.model, "language": self.language }))
            .await?;
        server.write_sound("audio-start", rate, &[]).await?;
        for chunk in pcm::encode(sound).chunks(CHUNK_BYTES) {
            server.write_sound("audio-chunk", rate, chunk).await?;
        }
        server.write("audio-stop", json!({})).await?;
        Ok(next_of(&mut server, &["transcript"]).await?.text().into())
    }

    async fn speak_by_wyoming(&self, text: &str, rate: SampleRate) -> Result<Vec<f32>, Trouble> {
        let (mut server, mut request) = (
            self.net.wyoming(Purpose::Voice, &self.server.url, text.len()).await?,
            json!({ "text": text }),
        );
        self.server.voice.iter().for_each(|name| request["voice"] = json!({ "name": name }));
        server.write("synthesize", request).await?;
        let (mut sound, mut resampler) = (Vec::new(), None::<Resampler>);
        loop {
            let event = next_of(&mut server, &["audio-chunk", "audio-stop"]).await?;
            if event.kind == "audio-stop" {
                sound.extend(resampler.ok_or(Trouble::Broken)?.finish());
                return Ok(sound);
            }
            let (own_rate, bytes) = event.sound()?;
            let own_rate = SampleRate::new(own_rate)
                .filter(|own| file::RATES.contains(&own.hertz()))
                .ok_or(Trouble::Broken)?;
            let resampler = resampler.get_or_insert_with(|| Resampler::new(own_rate, rate));
            sound.extend(resampler.process(&pcm::Decoder::default().decode(&bytes)));
        }
    }

    async fn hear_by_http(&self, sound: &[f32]) -> Result<String, Trouble> {
        let form = Form::new()
            .text("model", self.server.model.clone().unwrap_or_else(|| "whisper-1".into()))
            .text("language", self.language.clone())
            .part(
                "file",
                Part::bytes(file::wav(sound, SampleRate::HEARING)?).file_name("speech.wav"),
            );
        let response = self
            .post(Purpose::Hearing, "transcriptions", |request| request.multipart(form))
            .await?;
        Ok(response.json::<Transcription>().await.map_err(|_| Trouble::NotAnApi)?.text)
    }

    async fn speak_by_http(
        &self,
        text: &str,
        speed: f32,
        rate: SampleRate,
    ) -> Result<Vec<f32>, Trouble> {
        let SpeechServer { model, voice, .. } = &self.server;
        let (model, voice) =
            (model.as_deref().unwrap_or("tts-1"), voice.as_deref().unwrap_or("alloy"));
        let body = json!({ "input": text, "model": model, "voice": voice, "speed": speed, "response_format": "wav" });
        let response = self.post(Purpose::Voice, "speech", |request| request.json(&body)).await?;
        let bytes = response.bytes().await.map_err(|_| Trouble::Broken)?;
        file::read_bytes(bytes.into(), "its reply", rate).map_err(|_| Trouble::NotAnApi)
    }

    async fn post(
        &self,
        purpose: Purpose,
        route: &str,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Trouble> {
        let request = self.net.send(
            purpose,
            Method::POST,
            join(&self.server.url, ["audio", route]),
            |request| {
                self.key
                    .iter()
                    .fold(fill(request), |request, key| request.bearer_auth(key.expose_secret()))
            },
        );
        Trouble::check(request.await.map_err(Trouble::Unreachable)?).await
    }
}

/// The protocol has each side pass over events that it does not know.
async fn next_of(server: &mut Connection, kinds: &[&str]) -> Result<Event, Trouble> {
    loop {
        match server.read().await?.ok_or(Trouble::Broken)? {
            event if event.kind == "error" => return Err(Trouble::Failing(event.text().into())),
            event if kinds.contains(&event.kind.as_str()) => return Ok(event),
            _ => {}
        }
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error.into())
    }
}
