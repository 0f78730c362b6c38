//! The main thread: it turns gestures into inputs, and draws a frame only when something has changed.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use global_hotkey::hotkey::HotKey;
use global_hotkey::{GlobalHotKeyEvent, GlobalHotKeyManager, HotKeyState};
use lantern_config::{Config, Paths};
use lantern_face::Client;
use lantern_window::{Area, COUNTS_PIXELS, Error, Waker, Window};
use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::window::{next_frame, screen_dpi_scale};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::watch;

use crate::bubble::{Picture, Typesetter};
use crate::face::Animation;
use crate::gestures::{Gesture, Gestures};
use crate::layout::{Layout, Saved};
use crate::link::Link;
use crate::mind::Input;
use crate::painter::Painter;
use crate::view::{Caption, View};

const WHILE_PRESSED: Duration = Duration::from_millis(20);
const SCROLL_STEP: f32 = 1.08;
/// After a rest, the first frame moves only this far.
const LONGEST_FRAME: f32 = 0.1;

struct Screen {
    paths: Paths,
    window: Window,
    painter: Painter,
    typesetter: Typesetter,
    gestures: Gestures,
    inputs: UnboundedSender<Input>,
    saved: Saved,
    /// Pixels to one of the desktop's units.
    density: f32,
    layout: Layout,
    outline: Vec<Area>,
    /// With the chip under the pointer.
    caption: (Caption, Option<usize>),
    picture: Option<Picture>,
    /// From the pointer to the centre, while the orb itself is pressed.
    grip: Option<(i32, i32)>,
}

pub async fn show(
    title: &str,
    config: Config,
    is_satellite: bool,
    find: impl AsyncFn() -> Option<Client> + Send + 'static,
    opened: fn(),
) -> Result<(), Error> {
    let (window, dpi, saved) =
        (Window::adopt(title, "Lantern")?, screen_dpi_scale(), Saved::load(&config.paths));
    let ((inputs, taken), (views, view)) = (unbounded_channel(), watch::channel(View::default()));
    let (scale, pace) = (if COUNTS_PIXELS { dpi } else { 1.0 }, pacer(window.waker()));
    let mut screen = Screen {
        paths: config.paths.clone(),
        painter: Painter::new()?,
        typesetter: Typesetter::new(dpi)?,
        gestures: Gestures::new(dpi),
        density: dpi / scale,
        layout: Layout::new(&saved, scale, &window.monitors()?, None),
        window,
        inputs,
        saved,
        outline: Vec::new(),
        caption: Default::default(),
        picture: None,
        grip: None,
    };
    let _hotkey = hotkey(&config.settings.orb.hotkey, screen.inputs.clone());
    let (mut animation, waker) =
        (Animation::new(config.settings.orb.reduced_motion), screen.window.waker());
    // GL may compile the shader at its first use, which should not happen in view.
    screen.painter.draw(&animation.advance(&View::default(), 0.0).0, &screen.layout);
    waker.wake();
    next_frame().await;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    std::thread::spawn(move || {
        runtime.block_on(
            Link::new(config, is_satellite, views, Box::new(move || waker.wake())).run(find, taken),
        );
    });
    opened();

    let (subscriber, mut last_frame) = (register_input_subscriber(), Instant::now());
    loop {
        // If the link has died, nothing that the orb shows can be trusted.
        view.has_changed()?;
        let view = view.borrow().clone();
        if view.is_quitting {
            return Ok(());
        }
        screen.read_gestures(subscriber);
        let seconds = std::mem::replace(&mut last_frame, Instant::now()).elapsed().as_secs_f32();
        let (pose, wait) = animation.advance(&view, seconds.min(LONGEST_FRAME));
        screen.arrange(view.caption, pose.swell, pose.ring.is_some())?;
        screen.painter.draw(&pose, &screen.layout);
        pace.send(if screen.gestures.is_pressed() {
            Some(WHILE_PRESSED)
        } else {
            wait.map(Duration::from_secs_f32)
        })?;
        next_frame().await;
    }
}

impl Screen {
    fn read_gestures(&mut self, subscriber: usize) {
        let is_down = self.gestures.is_pressed().then(|| self.window.is_button_down()).flatten();
        self.gestures.is_held = is_down == Some(true);
        repeat_all_miniquad_input(&mut self.gestures, subscriber);
        if let Some(is_down) = is_down
            && let Some((x, y)) = self.window.pointer()
        {
            self.gestures.catch_up(is_down, (x as f32 * self.density, y as f32 * self.density));
        }
        std::mem::take(&mut self.gestures.done).into_iter().for_each(|gesture| self.take(gesture));
    }

    fn take(&mut self, gesture: Gesture) {
        let (centre, mut input) = (self.layout.centre, None);
        match gesture {
            Gesture::Press(x, y) => {
                let grip =
                    (centre.0 - (x / self.density) as i32, centre.1 - (y / self.density) as i32);
                self.grip =
                    Some(grip).filter(|grip| grip.0.abs().max(grip.1.abs()) <= self.layout.reach);
            }
            Gesture::Click(..) if self.grip.is_some() => input = Some(Input::Click),
            Gesture::Click(x, y) => {
                input = self
                    .chip_at((x, y))
                    .map(|index| Input::Chose(self.caption.0.chips[index].choice.clone()))
            }
            Gesture::RightClick => input = Some(Input::RightClick),
            Gesture::Carry => {
                let carried = self
                    .grip
                    .zip(self.window.pointer())
                    .map(|(grip, at)| (at.0 + grip.0, at.1 + grip.1));
                self.saved.centre = carried.or(self.saved.centre);
            }
            Gesture::Drop => self.save(),
            Gesture::Scroll(steps) => {
                self.saved.centre = Some(centre);
                self.saved.resize(SCROLL_STEP.powf(steps));
                self.save();
            }
        }
        input.and_then(|input| self.inputs.send(input).ok());
    }

    fn save(&self) {
        Saved::change(&self.paths, |saved| {
            (saved.centre, saved.diameter) = (self.saved.centre, self.saved.diameter)
        });
    }

    fn chip_at(&self, (x, y): (f32, f32)) -> Option<usize> {
        let (bubble, centre) = (self.layout.bubble?, self.layout.centre);
        let (x, y) = (
            x - (centre.0 + bubble.x) as f32 * self.density,
            y - (centre.1 + bubble.y) as f32 * self.density,
        );
        let holds = |chip: &Area| {
            (chip.x..chip.x + chip.width).contains(&(x as i32))
                && (chip.y..chip.y + chip.height).contains(&(y as i32))
        };
        self.picture.as_ref()?.chips.iter().position(holds)
    }

    fn arrange(&mut self, caption: Caption, swell: f32, has_ring: bool) -> Result<(), Error> {
        let caption = (caption, self.gestures.pointer.and_then(|pointer| self.chip_at(pointer)));
        if caption != self.caption {
            self.picture =
                (!caption.0.is_empty()).then(|| self.typesetter.picture(&caption.0, caption.1));
            self.painter.set_bubble(self.picture.as_ref());
            self.caption = caption;
        }
        let in_units = |pixels: i32| (pixels as f32 / self.density).round() as i32;
        let bubble = self.picture.as_ref().map(|own| (in_units(own.width), in_units(own.height)));
        self.layout = Layout::new(&self.saved, self.layout.scale, &self.window.monitors()?, bubble);
        let (area, outline) = (self.layout.window(), self.layout.outline(swell, has_ring));
        if outline != self.outline {
            self.window.cut_to(&outline)?;
            self.outline = outline;
        }
        self.window.place(area)?;
        self.gestures.corner = (area.x as f32 * self.density, area.y as f32 * self.density);
        Ok(())
    }
}

/// Wakes the window after each wait that it is sent, unless it is sent another first.
fn pacer(waker: Waker) -> mpsc::Sender<Option<Duration>> {
    let (sender, waits) = mpsc::channel();
    std::thread::spawn(move || {
        let mut wait: Option<Duration> = None;
        loop {
            wait = match waits.recv_timeout(wait.unwrap_or(Duration::MAX)) {
                Ok(wait) => wait,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    waker.wake();
                    None
                }
            };
        }
    });
    sender
}

/// It does what a click does, for as long as the result lives.
fn hotkey(keys: &str, inputs: UnboundedSender<Input>) -> Option<GlobalHotKeyManager> {
    let register = |keys: &str| -> Result<_, Error> {
        let (manager, hotkey) = (GlobalHotKeyManager::new()?, keys.parse::<HotKey>()?);
        Ok(manager.register(hotkey).map(|()| manager)?)
    };
    let manager = register(Some(keys).filter(|keys| !keys.is_empty())?);
    GlobalHotKeyEvent::set_event_handler(Some(move |event: GlobalHotKeyEvent| {
        if event.state == HotKeyState::Pressed {
            inputs.send(Input::Click).ok();
        }
    }));
    manager.inspect_err(|error| eprintln!("The hotkey {keys:?} cannot be used ({error}); name another under [orb] in config.toml.")).ok()
}
