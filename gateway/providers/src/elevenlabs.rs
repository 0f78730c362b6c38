//! ElevenLabs' streaming speech.

use std::time::Duration;

use async_stream::try_stream;
use futures_util::{Stream, TryStreamExt};
use lantern_config::Config;
use lantern_net::{Method, Net, Purpose, Response, Url, join};
use lantern_protocol::{Problem, SampleRate, pcm};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::trouble::{Advice, Trouble};

const KEY_VARIABLE: &str = "ELEVENLABS_API_KEY";
const ADVICE: Advice = Advice {
    who: "ElevenLabs",
    key_variable: KEY_VARIABLE,
    when_not_found: "check the voice under [elevenlabs] in config.toml",
    when_stalled: "check the network",
};
/// Short, because the local voice is waiting to take over.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct ElevenLabs {
    net: Net,
    url: Url,
    key: SecretString,
    model: String,
    voice: OnceCell<String>,
}

impl ElevenLabs {
    /// Every plan may ask for this rate.
    pub const RATE: SampleRate = SampleRate::constant(22_050);

    pub fn if_key_is_set(config: &Config, net: Net) -> Result<Option<Self>, lantern_config::Error> {
        let settings = config.settings.elevenlabs.clone();
        let public = || Url::parse("https://api.elevenlabs.io").expect("the address is valid");
        Ok(config.environment.secret(KEY_VARIABLE)?.map(|key| Self {
            net,
            url: settings.url.unwrap_or_else(public),
            key,
            model: settings.model,
            voice: OnceCell::new_with(settings.voice),
        }))
    }

    pub fn speak(&self, text: &str, speed: f32) -> impl Stream<Item = Result<Vec<f32>, Problem>> {
        let mut body = json!({ "text": text, "model_id": self.model });
        if speed != 1.0 {
            body["voice_settings"] = json!({ "speed": f64::from(speed).clamp(0.7, 1.2) });
        }
        let sound = try_stream! {
            let voice = self.voice.get_or_try_init(|| self.first_voice()).await?;
            let mut url = join(&self.url, ["v1", "text-to-speech", voice, "stream"]);
            url.set_query(Some(&format!("output_format=pcm_{}", Self::RATE.hertz())));
            let mut response = self.send(url, Some(&body)).await?;
            let (mut decoder, mut silent) = (pcm::Decoder::default(), true);
            while let Some(chunk) = patiently(response.chunk()).await?.map_err(|_| Trouble::Broken)? {
                silent &= chunk.is_empty();
                yield decoder.decode(&chunk);
            }
            if silent {
                Err(Trouble::Broken)?;
            }
        };
        sound.map_err(|trouble: Trouble| trouble.explain(ADVICE, Some(&self.key)))
    }

    /// Which voices exist depends on the account, so no one ID is a safe default.
    async fn first_voice(&self) -> Result<String, Trouble> {
        let response = self.send(join(&self.url, ["v2", "voices"]), None).await?;
        let listing: Value = patiently(response.json()).await?.map_err(|_| Trouble::Broken)?;
        let voice = listing["voices"][0]["voice_id"].as_str().map(Into::into);
        voice.ok_or_else(|| Trouble::Failing("the account has no voices".into()))
    }

    async fn send(&self, url: Url, body: Option<&Value>) -> Result<Response, Trouble> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let request = self.net.send(Purpose::Voice, method, url, |request| {
            let request = request.header("xi-api-key", self.key.expose_secret());
            body.into_iter().fold(request, |request, body| request.json(body))
        });
        let response = patiently(request).await?.map_err(Trouble::Unreachable)?;
        patiently(Trouble::check(response)).await?
    }
}

async fn patiently<T>(step: impl Future<Output = T>) -> Result<T, Trouble> {
    timeout(PATIENCE, step).await.map_err(|_| Trouble::Stalled(PATIENCE))
}
