//! Makes a model for each back end that the configuration names.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lantern_config::Config;
use lantern_config::backend::{Backend, Backends};
use lantern_core::Lineup;
use lantern_core::model::{LanguageModel, Model};
use lantern_net::Net;
use lantern_protocol::{Code, Problem};
use lantern_providers::{EmbeddedModel, RemoteModel};

pub fn patience(config: &Config) -> Duration {
    Duration::from_secs(config.settings.model.timeout_seconds.get().into())
}

pub fn lineup(
    config: &Config,
    backends: Backends,
    net: Net,
    embedded: Arc<EmbeddedModel>,
) -> Lineup {
    let (patience, environment) = (patience(config), config.environment.clone());
    // One for each, since a model learns what its server refuses.
    let made = Mutex::new(Vec::<(String, Model)>::new());
    let make = move |backend: &Backend| -> Model {
        let Backend::Remote(remote) = backend else { return embedded.clone() };
        let model = RemoteModel::new(*remote.clone(), net.clone(), patience);
        let name = format!("{} {}", remote.url, model.describe());
        let mut made = made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = made.iter().find(|(other, _)| *other == name) {
            return known.clone();
        }
        let model: Model = Arc::new(model);
        made.push((name, model.clone()));
        model
    };
    Lineup {
        fast: make(&backends.fast),
        default: make(&backends.default),
        hard: make(&backends.hard),
        vision: backends.vision.as_ref().map(&make),
        fallbacks: backends.fallbacks.iter().map(&make).collect(),
        named: Box::new(move |name| {
            let backend = backends.named(name, &environment);
            Ok(make(&backend.map_err(|error| Problem::new(Code::BadRequest, error))?))
        }),
    }
}
