//! Windows: a pop-up tool window with a region.

#![expect(unsafe_code, reason = "Win32 has no safe interface")]

use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HWND, LPARAM, POINT, RECT};
use windows_sys::Win32::Graphics::Gdi::{
    CombineRgn, CreateRectRgn, DeleteObject, EnumDisplayMonitors, HDC, HMONITOR, RGN_OR,
    SetWindowRgn,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{
    FindWindowW, GWL_EXSTYLE, GWL_STYLE, GetCursorPos, HWND_TOPMOST, PostMessageW, SW_HIDE,
    SWP_FRAMECHANGED, SWP_NOACTIVATE, SWP_SHOWWINDOW, SetWindowLongPtrW, SetWindowPos,
    SetWindowTextW, ShowWindow, WM_KEYDOWN, WS_EX_NOACTIVATE, WS_EX_TOOLWINDOW, WS_EX_TOPMOST,
    WS_POPUP,
};

use crate::{Area, Error};

/// The window's handle, as a number so that it can cross threads.
#[derive(Clone)]
pub struct Waker(usize);

pub struct Window(HWND, Area);

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

fn succeeded(result: i32) -> Result<(), Error> {
    if result == 0 { Err(std::io::Error::last_os_error().into()) } else { Ok(()) }
}

impl Waker {
    /// macroquad draws for a key press, and no key has this code.
    pub fn wake(&self) {
        // SAFETY: any thread may post to a window, and a stale handle only fails.
        unsafe { PostMessageW(self.0 as HWND, WM_KEYDOWN, 0, 0) };
    }
}

impl Window {
    pub fn adopt(title: &str, name: &str) -> Result<Self, Error> {
        // SAFETY: both texts end in a zero and outlive the calls, and the handle is checked.
        unsafe {
            let window = Some(FindWindowW(null(), wide(title).as_ptr()))
                .filter(|own| !own.is_null())
                .ok_or("its window was not found")?;
            ShowWindow(window, SW_HIDE);
            SetWindowLongPtrW(window, GWL_STYLE, WS_POPUP as isize);
            SetWindowLongPtrW(
                window,
                GWL_EXSTYLE,
                (WS_EX_TOOLWINDOW | WS_EX_TOPMOST | WS_EX_NOACTIVATE) as isize,
            );
            SetWindowTextW(window, wide(name).as_ptr());
            Ok(Self(window, Area::default()))
        }
    }

    pub fn waker(&self) -> Waker {
        Waker(self.0 as usize)
    }

    pub fn place(&mut self, area @ Area { x, y, width, height }: Area) -> Result<(), Error> {
        if std::mem::replace(&mut self.1, area) == area {
            return Ok(());
        }
        // SAFETY: the handle is this process's window.
        succeeded(unsafe {
            SetWindowPos(
                self.0,
                HWND_TOPMOST,
                x,
                y,
                width,
                height,
                SWP_NOACTIVATE | SWP_SHOWWINDOW | SWP_FRAMECHANGED,
            )
        })
    }

    pub fn cut_to(&mut self, parts: &[Area]) -> Result<(), Error> {
        // SAFETY: each part is deleted once, and the system takes the whole.
        unsafe {
            let whole = CreateRectRgn(0, 0, 0, 0);
            for Area { x, y, width, height } in parts {
                let part = CreateRectRgn(*x, *y, x + width, y + height);
                CombineRgn(whole, whole, part, RGN_OR);
                DeleteObject(part);
            }
            succeeded(SetWindowRgn(self.0, whole, 0))
        }
    }

    /// None: the events are relied on.
    pub fn is_button_down(&self) -> Option<bool> {
        None
    }

    pub fn pointer(&self) -> Option<(i32, i32)> {
        let mut point = POINT { x: 0, y: 0 };
        // SAFETY: the point outlives the call.
        succeeded(unsafe { GetCursorPos(&mut point) }).ok().map(|()| (point.x, point.y))
    }

    pub fn monitors(&self) -> Result<Vec<Area>, Error> {
        unsafe extern "system" fn add(_: HMONITOR, _: HDC, bounds: *mut RECT, list: LPARAM) -> i32 {
            // SAFETY: the system gives a valid rectangle, and `list` is the vector below.
            let (RECT { left, top, right, bottom }, list) =
                unsafe { (*bounds, &mut *(list as *mut Vec<Area>)) };
            list.push(Area { x: left, y: top, width: right - left, height: bottom - top });
            1
        }
        let mut monitors = Vec::<Area>::new();
        // SAFETY: the callback runs only during this call.
        succeeded(unsafe {
            EnumDisplayMonitors(null_mut(), null(), Some(add), &raw mut monitors as LPARAM)
        })?;
        monitors.sort_by_key(|monitor| (monitor.x, monitor.y) != (0, 0));
        Ok(monitors)
    }
}
