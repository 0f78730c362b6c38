//! What an app or a site is called, and whether that is the one that a person means.

use jiff::SignedDuration;
use lantern_config::desktop::{DESKTOP, is_browser, split_last};

use super::{Span, Total};
use crate::text::clipped;
use crate::wording::say;
use crate::words::words;

/// A longer ending is more of the page's own title.
const SITE_WORDS: usize = 3;
const SHOWN_CHARS: usize = 100;
const PADDING: [&str; 17] = [
    "the", "my", "www", "dot", "app", "site", "website", "com", "org", "net", "io", "ai", "dev",
    "edu", "gov", "co", "uk",
];

/// `org.gnome.Nautilus` is Nautilus, and `google-chrome` Google Chrome.
pub fn app_name(reported: &str) -> String {
    let name = reported.trim_end_matches(".exe");
    let name = name.splitn(3, '.').nth(2).unwrap_or(name);
    let capital = |word: &str| {
        word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
    };
    name.split(['-', '_', ' ']).map(capital).collect::<Vec<String>>().join(" ")
}

/// Without the app's own name at its end.
fn heading<'a>(app: &str, title: &'a str) -> &'a str {
    let is_apps = |last: &str| {
        (is_browser(app) && is_browser(last))
            || words(app).iter().any(|word| words(last).contains(word))
    };
    split_last(title).filter(|(_, last)| is_apps(last)).map_or(title, |(rest, _)| rest)
}

/// Empty if the title names none.
pub fn site_in(app: &str, title: &str) -> String {
    let page = if is_browser(app) { heading(app, title) } else { "" };
    let last = split_last(page).map(|(_, last)| last);
    let first = std::iter::successors(Some(page), |rest| Some(split_last(rest)?.0)).last();
    let is_known = |part: &&str| DESKTOP.sites.contains(&part.to_lowercase());
    let is_short = |part: &&str| (1..=SITE_WORDS).contains(&words(part).len());
    last.filter(is_known)
        .or(first.filter(is_known))
        .or(last.filter(is_short))
        .unwrap_or_default()
        .into()
}

fn is_meant(asked: &str, app: &str, site: &str) -> bool {
    let mut asked = words(asked);
    asked.retain(|word| !PADDING.contains(&word.as_str()));
    let joined = asked.concat();
    let aliases = DESKTOP.aliases.get(&joined).map_or(&[][..], Vec::as_slice);
    let fits = |name: Vec<String>| {
        name.windows(asked.len()).any(|part| part == asked)
            || name.concat() == joined
            || aliases.contains(&name.concat())
    };
    !asked.is_empty()
        && (fits(words(app)) || fits(words(site)) || (joined == "browser" && is_browser(app)))
}

/// Surely an app or a site, whether or not it has been seen.
pub fn is_well_known(asked: &str) -> bool {
    let mut names = DESKTOP.sites.iter().chain(&DESKTOP.apps).chain(DESKTOP.aliases.keys());
    is_browser(asked)
        || words(asked).last().is_some_and(|last| PADDING.contains(&last.as_str()))
        || names.any(|name| is_meant(asked, name, ""))
}

fn place<'a>(app: &'a str, site: &'a str) -> &'a str {
    if site.is_empty() { app } else { site }
}

impl Span {
    /// Its site, or else its app.
    pub fn place(&self) -> &str {
        place(&self.app, &self.site)
    }

    /// Its title, without the app's name or the site's.
    pub(crate) fn subject(&self) -> &str {
        let heading = heading(&self.app, &self.title);
        split_last(heading).filter(|(_, last)| *last == self.site).map_or(heading, |(rest, _)| rest)
    }

    pub(crate) fn is_in(&self, asked: &str) -> bool {
        let is_address = asked.contains('.') && is_browser(&self.app);
        is_meant(asked, &self.app, &self.site)
            || (is_address && self.title.to_lowercase().contains(&asked.to_lowercase()))
    }

    pub(crate) fn length(&self) -> SignedDuration {
        self.start.duration_until(self.end)
    }

    /// "“Checkout” in Figma".
    pub(crate) fn in_words(&self) -> String {
        match self.subject() {
            subject if subject.is_empty() || subject.eq_ignore_ascii_case(self.place()) => {
                self.place().into()
            }
            subject => say!(
                saw_window,
                title = clipped(&subject.replace(['“', '”'], "\""), SHOWN_CHARS),
                name = self.place()
            ),
        }
    }
}

impl Total {
    pub fn place(&self) -> &str {
        place(&self.app, &self.site)
    }

    pub(crate) fn is_in(&self, asked: &str) -> bool {
        is_meant(asked, &self.app, &self.site)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_finds_its_app_or_site_and_not_a_page_that_mentions_it() {
        for (asked, app, title, expected) in [
            ("Figma", "figma-linux", "Checkout", true),
            ("figma", "firefox", "Checkout – Figma — Mozilla Firefox", true),
            ("github.com", "Google-chrome", "GitHub - a/b: Some tool - Google Chrome", true),
            ("git hub dot com", "firefox", "Issues · a/b · GitHub — Mozilla Firefox", true),
            ("VS Code", "code", "main.rs - Visual Studio Code", true),
            ("the terminal", "org.kde.konsole", "~", true),
            ("Chrome", "Google-chrome", "", true),
            ("Figma", "firefox", "figma prices - Google Search — Mozilla Firefox", false),
            ("Figma", "Slack", "figma - Slack", false),
            ("Word", "firefox", "A post - WordPress — Mozilla Firefox", false),
            ("the app", "Slack", "", false),
        ] {
            let app = app_name(app);
            assert_eq!(is_meant(asked, &app, &site_in(&app, title)), expected, "{asked} {title}");
        }
    }
}
