//! Reading a public web page.

use lantern_protocol::Risk;
use schemars::JsonSchema;
use serde::Deserialize;
use url::{Position, Url};

use super::{Entry, Job, Reach, Refusal, Scene, Tool, entry};
use crate::Caller;
use crate::text::{clipped, count};

const PAGE_CHARS: usize = 16_000;
const URL_CHARS: usize = 2_000;
/// How far back an address counts as the owner's.
const TURNS: u32 = 10;

pub fn tools() -> Vec<Entry> {
    vec![entry::<FetchPage>()]
}

/// Fetches a public web page as text.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FetchPage {
    url: String,
}

impl Tool for FetchPage {
    const NAME: &str = "fetch_page";
    const RISK: Risk = Risk::Sensitive;
    const REACH: Reach = Reach::SendsOut;

    fn prepare(self, Scene { assistant, thread, caller, .. }: &Scene) -> Result<Job, Refusal> {
        let url = address(&self.url)
            .ok_or("That is not an http or https address with no password in it.")?;
        let turns = assistant.store.turns(Some(thread), None, TURNS)?;
        let is_dictated = !matches!(caller, Caller::Routine { is_dictated: false });
        let from_owner = is_dictated && turns.iter().any(|turn| names(&turn.said, &url));
        // An address is not read aloud, and it is how a note's text would leave.
        let rest = url[Position::BeforePath..].trim_start_matches('/').chars().count();
        let mut intent = format!("fetch a page from {}", url.host_str().unwrap_or_default());
        if rest > 0 && !from_owner {
            intent += &format!(
                ", sending it an address of {} that you did not give me",
                count(rest, "character")
            );
        }
        let page = assistant.web.fetch(url);
        let work = async { Ok(clipped(&page.await?, PAGE_CHARS)) };
        let risk = if from_owner { Risk::Safe } else { Self::RISK };
        Ok(Job { risk, from_owner, ..Self::job(intent, work) })
    }
}

fn address(text: &str) -> Option<Url> {
    let text = Some(text.trim()).filter(|text| text.len() <= URL_CHARS)?;
    let mut url =
        Url::parse(&if text.contains("://") { text.into() } else { format!("https://{text}") })
            .ok()?;
    url.set_fragment(None);
    let is_plain = matches!(url.scheme(), "http" | "https")
        && url.username().is_empty()
        && url.password().is_none();
    is_plain.then_some(url)
}

/// Whether the text holds this very address. One that only begins with it does not count.
fn names(text: &str, url: &Url) -> bool {
    let words = text
        .split(|c: char| c.is_whitespace() || "<>\"`“”".contains(c))
        .filter(|word| word.contains('.'));
    let trimmed = words.flat_map(|word| [word, word.trim_matches(|c| ".,;:!?()[]'".contains(c))]);
    trimmed.filter_map(address).any(|given| given == *url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_very_address_counts_as_given() {
        let said = "Read (https://a.example/x?q=1), then b.example.";
        let given = |url| names(said, &address(url).unwrap());
        assert!(given("https://a.example/x?q=1#top") && given("https://B.example/"));
        for other in
            ["a.example/x?q=1&n=secret", "a.example/x", "b.example/secret", "secret.b.example"]
        {
            assert!(!given(other), "{other}");
        }
        assert!(
            address("file:///etc/passwd").is_none()
                && address("https://secret@a.example").is_none()
        );
    }
}
