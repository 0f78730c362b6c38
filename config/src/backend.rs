//! Which language model answers.

use std::sync::LazyLock;

use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

use crate::{Choice, Environment, Error, Model, Provider, data};

#[derive(Clone, Debug)]
pub enum Backend {
    Remote(Box<Remote>),
    Embedded,
}

#[derive(Clone, Debug)]
pub struct Remote {
    pub service: &'static Service,
    pub url: Url,
    pub model: Option<String>,
    pub key: Option<SecretString>,
}

/// A row of `providers.toml`.
#[derive(Debug, Deserialize)]
pub struct Service {
    pub provider: Provider,
    /// Its name in a sentence.
    pub title: String,
    pub key_variable: String,
    pub url: Option<Url>,
    model: Option<String>,
    /// Its model for the hard tier.
    hard: Option<String>,
    /// Its usual model takes no pictures.
    #[serde(default)]
    is_blind: bool,
    /// Added to every request.
    #[serde(default)]
    pub extra: toml::Table,
}

#[derive(Deserialize)]
struct Services {
    service: Vec<Service>,
}

static SERVICES: LazyLock<Services> =
    LazyLock::new(|| data::parse(include_str!("../data/providers.toml")));

/// The variables that hold the services' keys.
pub fn key_variables() -> impl Iterator<Item = (Provider, &'static str)> {
    SERVICES.service.iter().map(|service| (service.provider, service.key_variable.as_str()))
}

/// The one place that maps tiers to providers and models.
#[derive(Clone, Debug)]
pub struct Backends {
    pub fast: Backend,
    pub default: Backend,
    pub hard: Backend,
    /// None if no model is named for pictures, and the default cannot see.
    pub vision: Option<Backend>,
    /// Only those that `config.toml` lists.
    pub fallbacks: Vec<Backend>,
}

impl Backends {
    pub fn choose(settings: &Model, environment: &Environment) -> Result<Self, Error> {
        let default = Backend::choose(settings, environment)?;
        let mut hard = default.other(&settings.hard, environment)?;
        // Someone who names their model has not asked for a dearer one.
        if let Backend::Remote(remote) = &mut hard
            && settings.hard == Choice::default()
            && settings.name.is_none()
        {
            remote.model = remote.service.hard.clone().or(remote.model.take());
        }
        let fallbacks = settings.fallback.iter().map(|choice| default.other(choice, environment));
        let fallbacks = fallbacks.collect::<Result<_, _>>()?;
        let fast = default.other(&settings.fast, environment)?;
        let can_see = |backend: &Backend| match backend {
            Backend::Remote(remote) => !remote.service.is_blind || settings.vision.name.is_some(),
            Backend::Embedded => false,
        };
        let vision = Some(default.other(&settings.vision, environment)?).filter(can_see);
        let mut backends = Self { fast, hard, vision, fallbacks, default };
        backends.keep_key_to_one_server();
        Ok(backends)
    }

    /// There is one key for compatible servers, and it belongs to the first that is named.
    fn keep_key_to_one_server(&mut self) {
        let mut owner = None;
        for backend in [&mut self.default, &mut self.fast, &mut self.hard]
            .into_iter()
            .chain(&mut self.fallbacks)
            .chain(&mut self.vision)
        {
            if let Backend::Remote(remote) = backend
                && remote.service.provider == Provider::Compatible
                && *owner.get_or_insert_with(|| remote.url.origin()) != remote.url.origin()
            {
                remote.key = None;
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Backend> {
        [&self.default, &self.fast, &self.hard].into_iter().chain(&self.fallbacks)
    }

    /// `PROVIDER`, `PROVIDER:NAME`, or the name of a model.
    pub fn named(&self, pin: &str, environment: &Environment) -> Result<Backend, Error> {
        let (first, rest) = pin.split_once(':').unwrap_or((pin, ""));
        let provider = toml::Value::from(first).try_into::<Provider>().ok();
        let name =
            Some(if provider.is_some() { rest } else { pin }).filter(|name| !name.is_empty());
        let listed = self.all().find(|backend| match backend {
            Backend::Remote(remote) if provider.is_none() => remote.model.as_deref() == name,
            Backend::Remote(remote) => Some(remote.service.provider) == provider,
            Backend::Embedded => false,
        });
        let provider = provider.filter(|_| listed.is_none());
        let choice = Choice { provider, name: name.map(Into::into), url: None };
        listed.unwrap_or(&self.default).other(&choice, environment)
    }
}

impl Backend {
    fn choose(settings: &Model, environment: &Environment) -> Result<Self, Error> {
        let url_override = environment.url("LANTERN_LLM_URL")?;
        let has_key = |service: &&Service| {
            service.url.is_some() && environment.get(&service.key_variable).is_some()
        };
        let provider = match settings.provider {
            _ if url_override.is_some() => Provider::Compatible,
            Some(provider) => provider,
            // An address alone never attracts a cloud key.
            None if settings.url.is_some() => Provider::Compatible,
            None => {
                SERVICES.service.iter().find(has_key).map_or(Provider::Embedded, |s| s.provider)
            }
        };
        let named =
            environment.get("LANTERN_LLM_MODEL").filter(|_| provider == Provider::Compatible);
        let name = named.map(Into::into).or_else(|| settings.name.clone());
        Self::on(provider, url_override.or_else(|| settings.url.clone()), name, environment)
    }

    fn other(&self, choice: &Choice, environment: &Environment) -> Result<Self, Error> {
        let Choice { provider, name, url } = choice.clone();
        let provider = provider.or(url.as_ref().map(|_| Provider::Compatible));
        match (self, provider) {
            (Self::Remote(own), _)
                if url.is_none() && provider.is_none_or(|other| other == own.service.provider) =>
            {
                let model = name.or_else(|| own.model.clone());
                Ok(Self::Remote(Box::new(Remote { model, ..*own.clone() })))
            }
            (_, Some(provider)) => Self::on(provider, url, name, environment),
            (_, None) if name.is_none() => Ok(Self::Embedded),
            (_, None) => Err(Error::Invalid(format!(
                "The model {:?} needs a provider, since the default is the embedded one; name one.",
                name.unwrap_or_default()
            ))),
        }
    }

    fn on(
        provider: Provider,
        url: Option<Url>,
        name: Option<String>,
        environment: &Environment,
    ) -> Result<Self, Error> {
        let Some(service) = SERVICES.service.iter().find(|s| s.provider == provider) else {
            return Ok(Self::Embedded);
        };
        let key = environment.secret(&service.key_variable)?;
        if key.is_none() && service.url.is_some() {
            return Err(Error::Invalid(format!(
                "{} is chosen, and needs a key; set {}, or run `lantern key set`.",
                service.title, service.key_variable
            )));
        }
        let url = url.or_else(|| service.url.clone()).ok_or_else(|| {
            Error::Invalid("A compatible provider needs url beside it in config.toml.".into())
        })?;
        let model = name.or_else(|| service.model.clone());
        Ok(Self::Remote(Box::new(Remote { service, url, model, key })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(settings: &str, variables: &[(&str, &str)]) -> Result<Option<Remote>, Error> {
        let settings = toml::from_str(settings).unwrap();
        Ok(match Backend::choose(&settings, &variables.iter().copied().collect())? {
            Backend::Remote(remote) => Some(*remote),
            Backend::Embedded => None,
        })
    }

    #[test]
    fn the_address_wins_then_the_file_then_a_key() {
        let url = ("LANTERN_LLM_URL", "http://127.0.0.1:1/v1");
        let (anthropic, openai) = (("ANTHROPIC_API_KEY", "a"), ("OPENAI_API_KEY", "o"));
        for (settings, variables, expected) in [
            ("", &[][..], None),
            ("", &[("OPENAI_API_KEY", " ")], None),
            ("", &[("DEEPSEEK_API_KEY", "d")], Some(Provider::DeepSeek)),
            ("", &[openai, anthropic], Some(Provider::Anthropic)),
            ("provider = 'openai'", &[openai, anthropic], Some(Provider::OpenAi)),
            ("provider = 'embedded'", &[anthropic], None),
            ("provider = 'anthropic'", &[anthropic, url], Some(Provider::Compatible)),
        ] {
            let chosen = choose(settings, variables).unwrap();
            assert_eq!(chosen.map(|remote| remote.service.provider), expected, "{variables:?}");
        }
    }

    #[test]
    fn a_cloud_key_is_not_sent_to_some_other_server() {
        let key = ("OPENAI_API_KEY", "o");
        let by_variable = choose("", &[key, ("LANTERN_LLM_URL", "http://127.0.0.1:1")]);
        let by_file = choose("url = 'http://127.0.0.1:1'", &[key]);
        assert!([by_variable, by_file].into_iter().all(|r| r.unwrap().unwrap().key.is_none()));
    }

    #[test]
    fn tiers_pins_and_fallbacks_are_only_what_was_asked_for() {
        let environment =
            [("ANTHROPIC_API_KEY", "a"), ("OPENAI_API_KEY", "o")].into_iter().collect();
        let choose = |text| Backends::choose(&toml::from_str(text).unwrap(), &environment).unwrap();
        let name = |backend: &Backend| match backend {
            Backend::Remote(remote) => remote.model.clone().unwrap_or_default(),
            Backend::Embedded => "embedded".into(),
        };
        let names = |backends: &Backends| backends.all().map(name).collect::<Vec<_>>().join(" ");
        assert_eq!(names(&choose("")), "claude-haiku-5-5 claude-haiku-5-5 claude-sonnet-5-5");
        assert_eq!(names(&choose("name = 'a'")), "a a a");
        let listed = choose(
            "name = 'a'\nfast.name = 'b'\nhard.provider = 'openai'\n\
             fallback = [{ url = 'http://127.0.0.1:1', name = 'c:8b' }, { provider = 'embedded' }]",
        );
        assert_eq!(names(&listed), "a b gpt-5.4-mini c:8b embedded");
        for (pin, provider, model) in [
            ("c:8b", Provider::Compatible, "c:8b"),
            ("openai:x", Provider::OpenAi, "x"),
            ("compatible", Provider::Compatible, "c:8b"),
            ("y", Provider::Anthropic, "y"),
        ] {
            let Ok(Backend::Remote(pinned)) = listed.named(pin, &environment) else {
                panic!("{pin}")
            };
            assert_eq!((pinned.service.provider, pinned.model.as_deref()), (provider, Some(model)));
        }
    }

    #[test]
    fn the_compatible_key_goes_to_one_server() {
        let settings =
            "fallback = [{ url = 'http://127.0.0.1:1' }, { url = 'http://127.0.0.1:2' }]";
        let environment = [("LANTERN_LLM_KEY", "k")].into_iter().collect();
        let backends = Backends::choose(&toml::from_str(settings).unwrap(), &environment).unwrap();
        let has_key =
            |backend: &Backend| matches!(backend, Backend::Remote(remote) if remote.key.is_some());
        assert!(backends.fallbacks.iter().map(has_key).eq([true, false]));
    }

    #[test]
    fn what_is_missing_is_named() {
        let message = |settings, variables| choose(settings, variables).unwrap_err().to_string();
        assert!(message("provider = 'deepseek'", &[]).contains("set DEEPSEEK_API_KEY"));
        assert!(message("provider = 'compatible'", &[]).contains("needs url"));
        assert!(message("", &[("LANTERN_LLM_URL", "nowhere")]).contains("LANTERN_LLM_URL"));
        assert!(message("", &[("OPENAI_API_KEY", "sk-a b")]).contains("OPENAI_API_KEY holds"));
    }
}
