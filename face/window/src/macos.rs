//! macOS: a clear floating window whose view has a mask. AppKit counts up from the main screen's foot.

#![expect(unsafe_code, reason = "these are calls into AppKit")]

use std::ffi::c_void;
use std::ptr::null;

use macroquad::miniquad::window::{apple_view, schedule_update};
use objc2::encode::{Encoding, RefEncode};
use objc2::runtime::AnyObject;
use objc2::{class, msg_send};
use objc2_foundation::{NSPoint, NSRect, NSSize};

use crate::{Area, Error};

const BORDERLESS: usize = 0;
const FLOATING_LEVEL: isize = 3;
const ON_ALL_SPACES_AND_STATIONARY: usize = 1 | 1 << 4;
const NOT_IN_THE_DOCK: isize = 1;

type Object = *mut AnyObject;

#[repr(C)]
struct CGPath([u8; 0]);

// SAFETY: this is how Objective-C encodes a `CGPathRef`.
unsafe impl RefEncode for CGPath {
    const ENCODING_REF: Encoding = Encoding::Pointer(&Encoding::Struct("CGPath", &[]));
}

#[link(name = "QuartzCore", kind = "framework")]
unsafe extern "C" {}

#[link(name = "CoreGraphics", kind = "framework")]
unsafe extern "C" {
    fn CGPathCreateMutable() -> *mut CGPath;
    fn CGPathAddRect(path: *mut CGPath, transform: *const c_void, rectangle: NSRect);
    fn CGPathRelease(path: *mut CGPath);
}

#[derive(Clone)]
pub struct Waker;

/// Made and used on the main thread, where macroquad runs.
pub struct Window {
    view: Object,
    window: Object,
    area: Area,
    outline: Vec<Area>,
}

impl Waker {
    pub fn wake(&self) {
        schedule_update();
    }
}

/// `above` is the height that the area's top is counted down from.
fn flipped(Area { x, y, width, height }: Area, above: i32) -> NSRect {
    NSRect::new(
        NSPoint::new(x.into(), (above - y - height).into()),
        NSSize::new(width.into(), height.into()),
    )
}

fn screens() -> Vec<NSRect> {
    // SAFETY: `screens` is an array of NSScreen, and each index is below its count.
    unsafe {
        let screens: Object = msg_send![class!(NSScreen), screens];
        let count: usize = msg_send![screens, count];
        let frame = |index: usize| {
            let screen: Object = msg_send![screens, objectAtIndex: index];
            msg_send![screen, frame]
        };
        (0..count).map(frame).collect()
    }
}

fn main_height() -> i32 {
    screens().first().map_or(0, |main| main.size.height as i32)
}

impl Window {
    pub fn adopt(_title: &str, _name: &str) -> Result<Self, Error> {
        let view: Object = apple_view().cast();
        // SAFETY: the view is macroquad's NSView, and each message has AppKit's own types.
        unsafe {
            let window: Object = msg_send![view, window];
            let application: Object = msg_send![class!(NSApplication), sharedApplication];
            let clear: Object = msg_send![class!(NSColor), clearColor];
            let _: bool = msg_send![application, setActivationPolicy: NOT_IN_THE_DOCK];
            let () = msg_send![window, setStyleMask: BORDERLESS];
            let () = msg_send![window, setLevel: FLOATING_LEVEL];
            let () = msg_send![window, setCollectionBehavior: ON_ALL_SPACES_AND_STATIONARY];
            let () = msg_send![window, setOpaque: false];
            let () = msg_send![window, setHasShadow: false];
            let () = msg_send![window, setBackgroundColor: clear];
            let () = msg_send![view, setWantsLayer: true];
            let () = msg_send![application, deactivate];
            Ok(Self { view, window, area: Area::default(), outline: Vec::new() })
        }
    }

    pub fn waker(&self) -> Waker {
        Waker
    }

    pub fn place(&mut self, area: Area) -> Result<(), Error> {
        if std::mem::replace(&mut self.area, area) == area {
            return Ok(());
        }
        // SAFETY: the window lives as long as the program.
        let () = unsafe {
            msg_send![self.window, setFrame: flipped(area, main_height()), display: false]
        };
        // The mask is counted from the foot too.
        self.cut_to(&self.outline.clone())
    }

    pub fn cut_to(&mut self, parts: &[Area]) -> Result<(), Error> {
        self.outline = parts.into();
        // SAFETY: the mask copies the path before it is released, and the layer keeps the mask.
        unsafe {
            let path = CGPathCreateMutable();
            parts
                .iter()
                .for_each(|part| CGPathAddRect(path, null(), flipped(*part, self.area.height)));
            let (mask, layer): (Object, Object) =
                (msg_send![class!(CAShapeLayer), layer], msg_send![self.view, layer]);
            let () = msg_send![mask, setPath: path];
            let () = msg_send![layer, setMask: mask];
            CGPathRelease(path);
        }
        Ok(())
    }

    /// None: the events are relied on.
    pub fn is_button_down(&self) -> Option<bool> {
        None
    }

    pub fn pointer(&self) -> Option<(i32, i32)> {
        // SAFETY: a class method with no arguments.
        let point: NSPoint = unsafe { msg_send![class!(NSEvent), mouseLocation] };
        Some((point.x as i32, main_height() - point.y as i32))
    }

    pub fn monitors(&self) -> Result<Vec<Area>, Error> {
        let area = |NSRect { origin, size }: NSRect| Area {
            x: origin.x as i32,
            y: main_height() - (origin.y + size.height) as i32,
            width: size.width as i32,
            height: size.height as i32,
        };
        Ok(screens().into_iter().map(area).collect())
    }
}
