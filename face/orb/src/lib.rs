//! The orb: a client of the gateway's audio socket, with a face.
//!
//! `mind` decides and `link` carries it out, on a thread that holds the socket and the devices.
//! `screen` has the main thread, and draws the `View` that the mind last gave.

mod bubble;
mod face;
mod gestures;
mod layout;
mod link;
mod mind;
mod painter;
mod screen;
mod view;

use std::sync::LazyLock;

use lantern_config::Config;
use lantern_face::Client;
use macroquad::miniquad::conf::Platform;
use serde::Deserialize;

#[derive(Deserialize)]
struct Data {
    faces: std::collections::HashMap<view::Expression, face::Face>,
    words: view::Words,
}

static DATA: LazyLock<Data> = LazyLock::new(lantern_config::data::orb);

/// Takes the main thread until the orb is quit. `find` gives a client of the gateway, if one is
/// running, and `opened` is called once the window is there. A satellite's desktop is not watched.
/// With no display or GL, macroquad
/// panics, so this wants a process of its own.
pub fn run(
    config: Config,
    is_satellite: bool,
    find: impl AsyncFn() -> Option<Client> + Send + 'static,
    opened: fn(),
) {
    // The title tells the window from every other, until it has been found.
    let title = format!("Lantern {}", std::process::id());
    let platform = Platform {
        blocking_event_loop: true,
        swap_interval: Some(0),
        linux_wm_class: "lantern",
        ..Platform::default()
    };
    let window = macroquad::window::Conf {
        window_title: title.clone(),
        window_width: 1,
        window_height: 1,
        high_dpi: true,
        icon: None,
        platform,
        ..Default::default()
    };
    let triggers = macroquad::conf::UpdateTrigger {
        key_down: true,
        mouse_down: true,
        mouse_up: true,
        mouse_motion: true,
        mouse_wheel: true,
        ..Default::default()
    };
    let settings = macroquad::conf::Conf {
        miniquad_conf: window,
        update_on: Some(triggers),
        ..Default::default()
    };
    macroquad::Window::from_config(settings, async move {
        if let Err(error) = screen::show(&title, config, is_satellite, find, opened).await {
            eprintln!("{error}");
            std::process::exit(1);
        }
    });
}
