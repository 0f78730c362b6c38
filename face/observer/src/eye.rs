//! One look at the desktop: what is in front, and a picture of it if the gate allows.

use std::collections::HashSet;
use std::time::Duration;

use image::RgbImage;
use lantern_config::Watching;
use lantern_config::desktop::DESKTOP;
use lantern_protocol::{Observation, Sight};
use regex::RegexSet;

use crate::gate::{Gate, Pass, Verdict, any_of};
use crate::pictures;
use crate::platform::Platform;

/// Pixels on the longer side: of a still, and of a picture whose text a model has to read.
const STILL: u32 = 640;
const PICTURE: u32 = 1_568;

pub struct Eye {
    gate: Gate,
    platform: Option<Platform>,
    calls: RegexSet,
    lock_screens: RegexSet,
    settings: Watching,
    is_unsettled: bool,
    is_in_call: bool,
    /// The window that the last observation gave whole.
    passed: Option<Pass>,
    last_still: Option<RgbImage>,
    told: HashSet<&'static str>,
}

impl Eye {
    pub fn new(settings: &Watching) -> Self {
        Self {
            gate: Gate::new(settings),
            platform: None,
            calls: any_of(&DESKTOP.calls, &[]),
            lock_screens: any_of(&DESKTOP.lock_screens, &[]),
            settings: settings.clone(),
            is_unsettled: false,
            is_in_call: false,
            passed: None,
            last_still: None,
            told: HashSet::new(),
        }
    }

    /// With settings that cannot be read, what they exclude is not known, so nothing passes.
    pub fn follow(&mut self, settings: Option<Watching>) {
        self.is_unsettled = settings.is_none();
        if let Some(settings) = settings.filter(|new| *new != self.settings) {
            self.gate.follow(&settings);
            self.settings = settings;
        }
    }

    /// Also gives its limit, if the user has not been told of that.
    pub fn observe(&mut self, looks_for_calls: bool) -> (Observation, Option<String>) {
        self.platform = self.platform.take().or_else(Platform::connect);
        let window = self.platform.as_ref().and_then(Platform::active_window);
        let on_platform = |ask: fn(&Platform, &_) -> bool| {
            self.platform
                .as_ref()
                .zip(window.as_ref())
                .is_some_and(|(platform, window)| ask(platform, window))
        };
        if looks_for_calls {
            let is_call = |window: &xcap::Window| {
                window.title().is_ok_and(|title| self.calls.is_match(&title))
            };
            self.is_in_call = xcap::Window::all().unwrap_or_default().iter().any(is_call);
        }
        let is_busy = self.is_in_call
            || on_platform(Platform::is_full_screen)
            || window.as_ref().is_some_and(|own| self.calls.is_match(&own.title));
        let mut limit = Platform::limit(window.as_ref());
        let longest_rest = Duration::from_secs(self.settings.idle_seconds.get().into());
        self.passed = None;
        let sight = match window {
            _ if self.is_locked(window.as_ref().map(|own| own.app_name.as_str())) => {
                Some(Sight::Locked)
            }
            _ if !is_busy
                && system_idle_time::get_idle_time().is_ok_and(|rest| rest >= longest_rest) =>
            {
                Some(Sight::Idle)
            }
            _ if self.is_unsettled => {
                limit = Some(&DESKTOP.notes.bad_settings);
                Some(Sight::Unavailable)
            }
            None => Some(Sight::Unavailable),
            Some(window) => match self.gate.judge(window) {
                Verdict::Open(pass) => {
                    let window = self.passed.insert(pass).window();
                    Some(Sight::Window {
                        app: window.app_name.clone(),
                        title: window.title.clone(),
                    })
                }
                Verdict::Unsure(app) => {
                    limit = Some(&DESKTOP.notes.unsure_browser);
                    Some(Sight::Window { app, title: String::new() })
                }
                Verdict::Excluded => None,
            },
        };
        let news = limit.filter(|limit| self.told.insert(limit));
        (Observation { sight, is_busy, limit: limit.map(Into::into) }, news.map(Into::into))
    }

    /// Of the window that was last observed, unless it looks as it did.
    pub fn still(&mut self) -> Option<Vec<u8>> {
        let pass = self.passed.take().filter(|_| self.settings.stills)?;
        let still = self.capture(&pass, STILL)?;
        if self.last_still.as_ref().is_some_and(|last| pictures::are_alike(last, &still)) {
            return None;
        }
        pictures::jpeg(self.last_still.insert(still))
    }

    /// Or why there is none.
    pub fn picture(&mut self) -> Result<Vec<u8>, &'static str> {
        let (notes, platform) = (&DESKTOP.notes, self.platform.as_ref());
        let window = platform
            .and_then(Platform::active_window)
            .filter(|window| !self.is_locked(Some(&window.app_name)));
        match self.gate.judge(window.ok_or(notes.no_window.as_str())?) {
            _ if self.is_unsettled => Err(&notes.bad_settings),
            Verdict::Open(pass) => self
                .capture(&pass, PICTURE)
                .as_ref()
                .and_then(pictures::jpeg)
                .ok_or(&notes.no_picture),
            Verdict::Unsure(_) => Err(&notes.unsure_browser),
            Verdict::Excluded => Err(&notes.excluded),
        }
    }

    fn is_locked(&self, app: Option<&str>) -> bool {
        app.is_some_and(|app| self.lock_screens.is_match(app))
            || self.platform.as_ref().is_some_and(Platform::is_locked)
    }

    /// Nothing, if anything else came to the front meanwhile.
    fn capture(&self, pass: &Pass, longest_side: u32) -> Option<RgbImage> {
        let (platform, window) = (self.platform.as_ref()?, pass.window());
        let mut covered = platform.covered_parts(window)?;
        let pixels = platform.capturable(window)?.capture_image().ok()?;
        covered.extend(platform.covered_parts(window)?);
        platform.active_window().filter(|now| now == window && now.title == window.title)?;
        Some(pictures::shrunk(pixels, &covered, longest_side))
    }
}
