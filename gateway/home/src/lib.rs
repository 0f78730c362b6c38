//! The providers of the home. Each keeps its own connection, and feeds `core`'s house.

mod home_assistant;
mod mqtt;
mod webhooks;

use std::time::Duration;

pub use home_assistant::{Visit, visit};
use lantern_config::Config;
use lantern_core::house::{Feed, House};
use lantern_identity::keys;
use lantern_net::Net;
use tokio::task::JoinSet;

const RETRY: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(10));
/// A hub that takes longer to show that it is there is sent no command.
const ALIVE: Duration = Duration::from_secs(3);

/// Why a connection has ended, in words for the user.
enum Ended {
    Lost(String),
    /// Trying again would only get this machine banned.
    Refused(String),
}

/// Dropping the result ends the connections. `config` has its keys filled in.
pub fn connect(config: &Config, house: &House, net: &Net) -> JoinSet<()> {
    let (home, mut tasks) = (&config.settings.home, JoinSet::new());
    let wanted = [
        ("Home Assistant", home.home_assistant.is_some()),
        ("MQTT", home.mqtt.is_some()),
        ("Webhooks", !home.webhook.is_empty()),
    ];
    let names: Vec<_> = wanted.iter().filter(|own| own.1).map(|own| own.0).collect();
    let mut feeds = house.connect(home, &names).into_iter();
    let secret = |name| config.environment.get(name).map(Into::into);
    if let Some((url, feed)) =
        home.home_assistant.clone().and_then(|url| Some((url, feeds.next()?)))
    {
        let (net, token) = (net.clone(), secret(keys::HOME_ASSISTANT));
        tasks.spawn(keep_up(feed, move |feed| {
            home_assistant::follow(net.clone(), url.clone(), token.clone(), feed)
        }));
    }
    if let Some((broker, feed)) = home.mqtt.clone().and_then(|broker| Some((broker, feeds.next()?)))
    {
        let (net, password) = (net.clone(), secret(keys::MQTT));
        tasks.spawn(keep_up(feed, move |feed| {
            mqtt::follow(net.clone(), broker.clone(), password.clone(), feed)
        }));
    }
    feeds.for_each(|feed| webhooks::declare(net.clone(), &home.webhook, feed));
    tasks
}

async fn keep_up<F: Future<Output = Ended>>(feed: Feed, follow: impl Fn(Feed) -> F) {
    let mut wait = RETRY.0;
    loop {
        let began = tokio::time::Instant::now();
        match follow(feed.clone()).await {
            Ended::Refused(trouble) => return feed.lose(trouble),
            Ended::Lost(trouble) => feed.lose(trouble),
        }
        wait = if began.elapsed() > RETRY.1 { RETRY.0 } else { RETRY.1.min(2 * wait) };
        tokio::time::sleep(wait).await;
    }
}

fn percent(share: f64) -> u8 {
    (100.0 * share).round().clamp(0.0, 100.0) as u8
}
