//! What X11 and logind tell that the portable libraries do not.

use active_win_pos_rs::ActiveWindow;
use lantern_config::desktop::DESKTOP;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, GetPropertyReply, MapState, WindowClass};
use x11rb::rust_connection::RustConnection;
use zbus::blocking::Proxy;
use zbus::zvariant::OwnedValue;

use crate::pictures::Part;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        _NET_WM_STATE,
        _NET_WM_STATE_FULLSCREEN,
    }
}

pub struct Platform {
    connection: RustConnection,
    root: u32,
    atoms: Atoms,
    session: Option<Proxy<'static>>,
}

/// A window that is showing, directly under the root.
struct Layer {
    id: u32,
    area: Part,
    is_unmanaged: bool,
}

impl Platform {
    pub fn connect() -> Option<Self> {
        let (connection, screen) = x11rb::connect(None).ok()?;
        let (root, atoms) =
            (connection.setup().roots[screen].root, Atoms::new(&connection).ok()?.reply().ok()?);
        let session = zbus::blocking::Connection::system().and_then(|bus| {
            Proxy::new(
                &bus,
                "org.freedesktop.login1",
                "/org/freedesktop/login1/session/auto",
                "org.freedesktop.DBus.Properties",
            )
        });
        Some(Self { connection, root, atoms, session: session.ok() })
    }

    pub fn limit(_: Option<&ActiveWindow>) -> Option<&'static str> {
        std::env::var_os("WAYLAND_DISPLAY")
            .filter(|name| !name.is_empty())
            .map(|_| DESKTOP.notes.wayland.as_str())
    }

    /// The library misses a title that is only in the older property, as xterm's is.
    pub fn active_window(&self) -> Option<ActiveWindow> {
        let mut window =
            active_win_pos_rs::get_active_window().ok().filter(|own| !own.app_name.is_empty())?;
        if window.title.is_empty() {
            window.title =
                String::from_utf8_lossy(&self.property(&window, AtomEnum::WM_NAME.into())?.value)
                    .into();
        }
        Some(window)
    }

    pub fn capturable(&self, window: &ActiveWindow) -> Option<xcap::Window> {
        xcap::Window::all().ok()?.into_iter().find(|own| own.id().ok() == id_of(window))
    }

    pub fn is_full_screen(&self, window: &ActiveWindow) -> bool {
        let state = self.property(window, self.atoms._NET_WM_STATE);
        state
            .iter()
            .filter_map(GetPropertyReply::value32)
            .flatten()
            .any(|own| own == self.atoms._NET_WM_STATE_FULLSCREEN)
    }

    /// A plain locker tells logind nothing, and covers the screen with a window of its own.
    pub fn is_locked(&self) -> bool {
        let hint = |session: &Proxy| {
            session
                .call::<_, _, OwnedValue>("Get", &("org.freedesktop.login1.Session", "LockedHint"))
                .ok()
        };
        let is_covered = || {
            let (screen, top) =
                (self.connection.get_geometry(self.root).ok()?.reply().ok()?, self.layers()?);
            let fills = |(columns, rows): &Part| {
                columns.len() >= screen.width.into() && rows.len() >= screen.height.into()
            };
            Some(
                top.iter()
                    .rev()
                    .take_while(|layer| layer.is_unmanaged)
                    .any(|layer| fills(&layer.area)),
            )
        };
        self.session.as_ref().and_then(hint) == Some(true.into()) || is_covered() == Some(true)
    }

    /// With no compositor, a window's picture holds whatever lies on top of it.
    pub fn covered_parts(&self, window: &ActiveWindow) -> Option<Vec<Part>> {
        let parent = |id: &u32| {
            Some(self.connection.query_tree(*id).ok()?.reply().ok()?.parent)
                .filter(|own| *own != self.root)
        };
        let frame = std::iter::successors(id_of(window), parent).last()?;
        let corner = self
            .connection
            .translate_coordinates(id_of(window)?, self.root, 0, 0)
            .ok()?
            .reply()
            .ok()?;
        let (x, y, layers) = (i32::from(corner.dst_x), i32::from(corner.dst_y), self.layers()?);
        let above = &layers[layers.iter().position(|layer| layer.id == frame)? + 1..];
        Some(
            above
                .iter()
                .map(|Layer { area: (columns, rows), .. }| {
                    (columns.start - x..columns.end - x, rows.start - y..rows.end - y)
                })
                .collect(),
        )
    }

    /// From the bottom up.
    fn layers(&self) -> Option<Vec<Layer>> {
        let children = self.connection.query_tree(self.root).ok()?.reply().ok()?.children;
        let ask = |id: u32| {
            Some((
                id,
                self.connection.get_window_attributes(id).ok()?,
                self.connection.get_geometry(id).ok()?,
            ))
        };
        let asked = children.into_iter().map(ask).collect::<Option<Vec<_>>>()?;
        let layers = asked.into_iter().filter_map(|(id, attributes, geometry)| {
            let (attributes, geometry) = (attributes.reply().ok()?, geometry.reply().ok()?);
            let side = |start: i16, length: u16| {
                i32::from(start)
                    ..i32::from(start) + i32::from(length) + 2 * i32::from(geometry.border_width)
            };
            let area = (side(geometry.x, geometry.width), side(geometry.y, geometry.height));
            let is_showing = attributes.map_state == MapState::VIEWABLE
                && attributes.class == WindowClass::INPUT_OUTPUT;
            is_showing.then_some(Layer { id, area, is_unmanaged: attributes.override_redirect })
        });
        Some(layers.collect())
    }

    fn property(&self, window: &ActiveWindow, name: u32) -> Option<GetPropertyReply> {
        self.connection
            .get_property(false, id_of(window)?, name, AtomEnum::ANY, 0, 1_024)
            .ok()?
            .reply()
            .ok()
    }
}

fn id_of(window: &ActiveWindow) -> Option<u32> {
    window.window_id.parse().ok()
}
