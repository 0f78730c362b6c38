//! X11, and Wayland through XWayland.

use std::iter::repeat_n;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::properties::{WmHints, WmSizeHints, WmSizeHintsSpecification};
use x11rb::protocol::Event;
use x11rb::protocol::randr::{ConnectionExt as _, NotifyMask};
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClipOrdering, ConfigureWindowAux, ConnectionExt as _,
    EventMask, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, KeyButMask, KeyPressEvent, PropMode,
    QueryPointerReply, Rectangle,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use crate::{Area, Error};

/// How long a window manager gets to take the window, and to let go of it.
const PATIENCE: Duration = Duration::from_secs(2);
/// How many nudges, and how far apart. The slow ones outlast a frame that compiles a shader.
const NUDGES: [(usize, Duration); 2] =
    [(30, Duration::from_millis(5)), (100, Duration::from_millis(100))];

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        UTF8_STRING,
        WM_STATE,
        _MOTIF_WM_HINTS,
        _NET_SUPPORTING_WM_CHECK,
        _NET_WM_DESKTOP,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_STATE,
        _NET_WM_STATE_ABOVE,
        _NET_WM_STATE_SKIP_PAGER,
        _NET_WM_STATE_SKIP_TASKBAR,
        _NET_WM_STATE_STICKY,
        _NET_WM_USER_TIME,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DOCK,
    }
}

#[derive(Clone)]
pub struct Waker {
    connection: Arc<RustConnection>,
    id: u32,
    nudges: Sender<()>,
}

pub struct Window {
    own: Waker,
    root: u32,
    /// None until it is shown.
    area: Option<Area>,
}

impl Waker {
    /// macroquad draws for a key press.
    pub fn wake(&self) {
        self.send_key(KEY_PRESS_EVENT);
        self.nudges.send(()).ok();
    }

    /// No key has this code.
    fn send_key(&self, response_type: u8) {
        let event =
            KeyPressEvent { response_type, detail: 8, event: self.id, ..KeyPressEvent::default() };
        self.connection.send_event(false, self.id, EventMask::KEY_PRESS, event).ok();
        self.connection.flush().ok();
    }

    /// After reading the events that are waiting, miniquad waits for one more before it draws. A key's
    /// release ends that wait and draws nothing, so a few follow anything that happens.
    fn nudge(&self, causes: Receiver<()>) {
        let waits = || NUDGES.into_iter().flat_map(|(times, wait)| repeat_n(wait, times));
        let mut left = waits();
        loop {
            match causes.recv_timeout(left.next().unwrap_or(Duration::MAX)) {
                Ok(()) => left = waits(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            self.send_key(KEY_RELEASE_EVENT);
        }
    }
}

impl Window {
    /// Finds the window of this title, hides it until it is first placed, and gives it its `name`.
    pub fn adopt(title: &str, name: &str) -> Result<Self, Error> {
        let (connection, screen) = x11rb::connect(None)?;
        let (root, atoms) =
            (connection.setup().roots[screen].root, Atoms::new(&connection)?.reply()?);
        let first_value = |window, atom: u32| {
            connection
                .get_property(false, window, atom, AtomEnum::ANY, 0, 1)
                .ok()?
                .reply()
                .ok()?
                .value32()?
                .next()
        };
        let is_managed = first_value(root, atoms._NET_SUPPORTING_WM_CHECK).is_some();
        let id = wait_for(|| find(&connection, root, title)).ok_or("its window was not found")?;
        // A window manager reads most hints only as a window is mapped, which macroquad has done already.
        wait_for(|| first_value(id, atoms.WM_STATE).or((!is_managed).then_some(0)));
        connection.unmap_window(id)?;
        wait_for(|| first_value(id, atoms.WM_STATE).is_none_or(|state| state == 0).then_some(()));
        wait_for(|| {
            connection.query_tree(id).ok()?.reply().ok().filter(|tree| tree.parent == root)
        });

        let states = [
            atoms._NET_WM_STATE_ABOVE,
            atoms._NET_WM_STATE_STICKY,
            atoms._NET_WM_STATE_SKIP_TASKBAR,
            atoms._NET_WM_STATE_SKIP_PAGER,
        ];
        let (atom, number) = (AtomEnum::ATOM.into(), AtomEnum::CARDINAL.into());
        for (property, kind, values) in [
            (atoms._MOTIF_WM_HINTS, atoms._MOTIF_WM_HINTS, &[2, 0, 0, 0, 0][..]),
            // No window manager pushes a dock back from the screen's edge.
            (atoms._NET_WM_WINDOW_TYPE, atom, &[atoms._NET_WM_WINDOW_TYPE_DOCK]),
            (atoms._NET_WM_STATE, atom, &states),
            (atoms._NET_WM_DESKTOP, number, &[u32::MAX]),
            (atoms._NET_WM_USER_TIME, number, &[0]),
            (atoms._NET_WM_PID, number, &[std::process::id()]),
        ] {
            connection.change_property32(PropMode::REPLACE, id, property, kind, values)?;
        }
        for property in [atoms._NET_WM_NAME, AtomEnum::WM_NAME.into()] {
            connection.change_property8(
                PropMode::REPLACE,
                id,
                property,
                atoms.UTF8_STRING,
                name.as_bytes(),
            )?;
        }
        WmHints { input: Some(false), ..WmHints::new() }.set(&connection, id)?;

        let watch = |mask| ChangeWindowAttributesAux::new().event_mask(mask);
        connection.change_window_attributes(
            id,
            &watch(
                EventMask::EXPOSURE
                    | EventMask::ENTER_WINDOW
                    | EventMask::LEAVE_WINDOW
                    | EventMask::POINTER_MOTION,
            ),
        )?;
        connection.randr_select_input(root, NotifyMask::SCREEN_CHANGE | NotifyMask::CRTC_CHANGE)?;
        connection.change_window_attributes(root, &watch(EventMask::STRUCTURE_NOTIFY))?;
        let (nudges, causes) = channel();
        let own = Waker { connection: connection.into(), id, nudges };
        let (waker, nudger) = (own.clone(), own.clone());
        std::thread::spawn(move || nudger.nudge(causes));
        // macroquad does not draw again when it is uncovered, or when the monitors change.
        std::thread::spawn(move || {
            while let Ok(event) = waker.connection.wait_for_event() {
                match event {
                    Event::Error(_) => {}
                    Event::EnterNotify(_) | Event::LeaveNotify(_) | Event::MotionNotify(_) => {
                        waker.nudges.send(()).unwrap_or_default()
                    }
                    _ => waker.wake(),
                }
            }
        });
        Ok(Self { own, root, area: None })
    }

    pub fn waker(&self) -> Waker {
        self.own.clone()
    }

    /// Called for every frame.
    pub fn place(&mut self, area @ Area { x, y, width, height }: Area) -> Result<(), Error> {
        let (Waker { connection, id, nudges }, last) = (&self.own, self.area.replace(area));
        nudges.send(())?;
        if last != Some(area) {
            connection.configure_window(
                *id,
                &ConfigureWindowAux::new().x(x).y(y).width(width as u32).height(height as u32),
            )?;
        }
        if last.is_none() {
            let position = Some((WmSizeHintsSpecification::UserSpecified, x, y));
            WmSizeHints { position, ..WmSizeHints::new() }.set_normal_hints(&**connection, *id)?;
            connection.map_window(*id)?;
        }
        Ok(connection.flush()?)
    }

    /// Only these parts of it are shown, and take clicks.
    pub fn cut_to(&mut self, parts: &[Area]) -> Result<(), Error> {
        let rectangle = |part: &Area| Rectangle {
            x: part.x as i16,
            y: part.y as i16,
            width: part.width as u16,
            height: part.height as u16,
        };
        let parts: Vec<_> = parts.iter().map(rectangle).collect();
        self.own.connection.shape_rectangles(
            SO::SET,
            SK::BOUNDING,
            ClipOrdering::UNSORTED,
            self.own.id,
            0,
            0,
            &parts,
        )?;
        // What is drawn before the cut is made would be lost.
        Ok(self.own.connection.sync()?)
    }

    /// On X11, macroquad reports nothing outside the window, and a release as the pointer comes back.
    pub fn is_button_down(&self) -> Option<bool> {
        Some(self.query_pointer()?.mask.contains(KeyButMask::BUTTON1))
    }

    fn query_pointer(&self) -> Option<QueryPointerReply> {
        self.own.connection.query_pointer(self.root).ok()?.reply().ok()
    }

    pub fn pointer(&self) -> Option<(i32, i32)> {
        let pointer = self.query_pointer()?;
        Some((pointer.root_x.into(), pointer.root_y.into()))
    }

    /// The main one first.
    pub fn monitors(&self) -> Result<Vec<Area>, Error> {
        let connection = &self.own.connection;
        let mut monitors = connection.randr_get_monitors(self.root, true)?.reply()?.monitors;
        monitors.sort_by_key(|monitor| !monitor.primary);
        let (root, area) = (
            connection.get_geometry(self.root)?.reply()?,
            |x: i16, y: i16, width: u16, height: u16| Area {
                x: x.into(),
                y: y.into(),
                width: width.into(),
                height: height.into(),
            },
        );
        let whole = monitors.is_empty().then(|| area(0, 0, root.width, root.height));
        Ok(monitors
            .iter()
            .map(|own| area(own.x, own.y, own.width, own.height))
            .chain(whole)
            .collect())
    }
}

fn find(connection: &RustConnection, window: u32, title: &str) -> Option<u32> {
    let name = connection
        .get_property(false, window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 64)
        .ok()?
        .reply()
        .ok()?;
    if name.value == title.as_bytes() {
        return Some(window);
    }
    connection
        .query_tree(window)
        .ok()?
        .reply()
        .ok()?
        .children
        .into_iter()
        .rev()
        .find_map(|child| find(connection, child, title))
}

fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match look() {
            None if began.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(5)),
            found => return found,
        }
    }
}
