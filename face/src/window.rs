//! Opens the full window in the desktop's browser.

use lantern_protocol::{LinkRequest, SignInLink};

use crate::{Client, Error, Method, Url};

/// The chat panel, on a conversation if one is named.
pub fn chat_page(thread: Option<&str>) -> String {
    let url = Url::parse_with_params("lantern:/ui/chat", thread.map(|id| ("id", id)))
        .expect("the address is valid");
    url.as_str().trim_start_matches("lantern:").into()
}

pub async fn link(client: &Client, page: Option<String>) -> Result<SignInLink, Error> {
    client.send(Method::POST, &["sign-in", "links"], &LinkRequest { page }).await
}

pub async fn open(client: &Client, page: Option<String>) -> Result<(), Error> {
    lantern_process::show(link(client, page).await?.url).await.then_some(()).ok_or(Error::NoBrowser)
}
