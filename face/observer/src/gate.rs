//! Decides whether a window may be recorded. Nothing is captured without its `Pass`.

use std::collections::HashMap;

use active_win_pos_rs::ActiveWindow;
use lantern_config::Watching;
use lantern_config::desktop::{DESKTOP, is_browser, split_last};
use regex::{RegexSet, RegexSetBuilder};

pub struct Pass(ActiveWindow);

impl Pass {
    pub fn window(&self) -> &ActiveWindow {
        &self.0
    }
}

pub enum Verdict {
    Open(Pass),
    /// A browser's window that may be private. Only the app's name is given.
    Unsure(String),
    Excluded,
}

pub struct Gate {
    apps: RegexSet,
    titles: RegexSet,
    private_new_tab: RegexSet,
    new_tab: RegexSet,
    trusts_browsers: bool,
    /// By process and window, whether a browser's window has shown itself to be private or not.
    is_private: HashMap<(u64, String), bool>,
}

pub fn any_of(patterns: &[String], users: &[String]) -> RegexSet {
    let literal =
        |text: &String| text.trim().split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
    let all =
        patterns.iter().cloned().chain(users.iter().map(literal).filter(|own| !own.is_empty()));
    let set = RegexSetBuilder::new(all)
        .case_insensitive(true)
        .dot_matches_new_line(true)
        .size_limit(usize::MAX)
        .build();
    set.expect("the tests read the built-in patterns, and the user's are escaped")
}

impl Gate {
    pub fn new(settings: &Watching) -> Self {
        // The timeline writes `google-chrome` as Google Chrome, and either may be what the user gives.
        let apps: Vec<_> = settings
            .exclude_apps
            .iter()
            .map(|app| app.trim().replace([' ', '-', '_'], "*"))
            .collect();
        Self {
            apps: any_of(&DESKTOP.private_apps, &apps),
            titles: any_of(&DESKTOP.private_titles, &settings.exclude_titles),
            private_new_tab: any_of(&DESKTOP.private_new_tab, &[]),
            new_tab: any_of(&DESKTOP.ordinary_new_tab, &[]),
            trusts_browsers: settings.trust_browsers,
            is_private: HashMap::new(),
        }
    }

    /// A window that was private stays so.
    pub fn follow(&mut self, settings: &Watching) {
        *self = Self { is_private: std::mem::take(&mut self.is_private), ..Self::new(settings) };
    }

    pub fn judge(&mut self, window: ActiveWindow) -> Verdict {
        let ActiveWindow { app_name: app, title, .. } = &window;
        let program = window.process_path.file_stem().unwrap_or_default().to_string_lossy();
        let (key, is_browser) = (
            (window.process_id, window.window_id.clone()),
            is_browser(app) || is_browser(&program),
        );
        let says_private = self.private_new_tab.is_match(title);
        if is_browser && (says_private || self.new_tab.is_match(title)) {
            *self.is_private.entry(key.clone()).or_default() |= says_private;
        }
        let is_private = self.is_private.get(&key).copied();
        if is_private == Some(true)
            || self.apps.is_match(app)
            || self.apps.is_match(&program)
            || self.titles.is_match(title)
        {
            return Verdict::Excluded;
        }
        let ending = split_last(title).map_or(title.as_str(), |(_, last)| last).to_lowercase();
        let is_ordinary = self.trusts_browsers
            || is_private == Some(false)
            || DESKTOP.sure_endings.contains(&ending);
        if is_browser && !is_ordinary {
            Verdict::Unsure(app.clone())
        } else {
            Verdict::Open(Pass(window))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_window_that_is_known_not_to_be_private_passes() {
        let (exclude_apps, exclude_titles) =
            (vec!["Signal Desktop".into(), " ".into()], vec!["patient*record (".into()]);
        let mut gate = Gate::new(&Watching { exclude_apps, exclude_titles, ..Watching::default() });
        for (id, app, title, expected) in [
            (1, "Figma", "Checkout", "open"),
            (2, "org.keepassxc.KeePassXC", "Main", "excluded"),
            (3, "1Password", "", "excluded"),
            (4, "lantern", "Lantern", "excluded"),
            (5, "signal-desktop", "Ana", "excluded"),
            (6, "Writer", "Patient 7 Record (draft)", "excluded"),
            (7, "firefox-esr", "News — Mozilla Firefox", "open"),
            (7, "firefox-esr", "Vault | Bitwarden Web vault — Mozilla Firefox", "excluded"),
            (7, "firefox-esr", "News — Mozilla Firefox", "open"),
            (8, "firefox-esr", "News — Mozilla Firefox Private Browsing", "excluded"),
            (9, "firefox", "News — Mozilla Firefox Privater Modus", "unsure"),
            (10, "Chromium", "News - Chromium", "unsure"),
            (10, "Chromium", "New Tab - Chromium", "open"),
            (10, "Chromium", "incognito - Google Search - Chromium", "excluded"),
            (10, "Chromium", "News - Chromium", "open"),
            (11, "Chromium", "New Incognito Tab - Chromium", "excluded"),
            (11, "Chromium", "New Tab - Chromium", "excluded"),
            (11, "Chromium", "News - Chromium", "excluded"),
        ] {
            let window = ActiveWindow {
                window_id: id.to_string(),
                app_name: app.into(),
                title: title.into(),
                ..ActiveWindow::default()
            };
            let verdict = match gate.judge(window) {
                Verdict::Open(_) => "open",
                Verdict::Unsure(_) => "unsure",
                Verdict::Excluded => "excluded",
            };
            assert_eq!(verdict, expected, "{app}: {title}");
        }
    }
}
