//! Tells a click from a drag, by distance and never by time.

use macroquad::miniquad::{EventHandler, MouseButton};

/// In points.
const DRAG: f32 = 6.0;

/// Places are in pixels on the desktop.
#[derive(Debug, PartialEq)]
pub enum Gesture {
    Press(f32, f32),
    Click(f32, f32),
    RightClick,
    /// The pointer is now far from the last press.
    Carry,
    Drop,
    Scroll(f32),
}

#[derive(Default)]
pub struct Gestures {
    pixels_a_point: f32,
    /// Of the window, which may grow while the button is down.
    pub corner: (f32, f32),
    /// The left button is still down, whatever the events say.
    pub is_held: bool,
    pub done: Vec<Gesture>,
    pub pointer: Option<(f32, f32)>,
    pressed_at: Option<(f32, f32)>,
    is_carrying: bool,
}

impl Gestures {
    pub fn is_pressed(&self) -> bool {
        self.pressed_at.is_some()
    }

    /// Takes the state of the button and the pointer from the desktop, in case their events were lost.
    pub fn catch_up(&mut self, is_down: bool, (x, y): (f32, f32)) {
        if is_down || self.is_carrying {
            self.mouse_motion_event(x - self.corner.0, y - self.corner.1);
        }
        if !is_down && !self.done.iter().any(|gesture| matches!(gesture, Gesture::Press(..))) {
            self.mouse_button_up_event(MouseButton::Left, x, y);
        }
    }

    pub fn new(pixels_a_point: f32) -> Self {
        Self { pixels_a_point, ..Self::default() }
    }
}

impl EventHandler for Gestures {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        let (x, y) = (x + self.corner.0, y + self.corner.1);
        self.pointer = Some((x, y));
        self.is_carrying |= self
            .pressed_at
            .is_some_and(|from| (x - from.0).hypot(y - from.1) > DRAG * self.pixels_a_point);
        self.done.extend(self.is_carrying.then_some(Gesture::Carry));
    }

    fn mouse_wheel_event(&mut self, _: f32, y: f32) {
        self.done.extend((y != 0.0).then(|| Gesture::Scroll(y.signum())));
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        if button == MouseButton::Left {
            let (x, y) = (x + self.corner.0, y + self.corner.1);
            (self.pressed_at, self.is_carrying) = (Some((x, y)), false);
            self.done.push(Gesture::Press(x, y));
        }
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, _: f32, _: f32) {
        if button == MouseButton::Right {
            self.done.push(Gesture::RightClick);
        } else if let Some(from) =
            self.pressed_at.take_if(|_| button == MouseButton::Left && !self.is_held)
        {
            self.done.push(if std::mem::take(&mut self.is_carrying) {
                Gesture::Drop
            } else {
                Gesture::Click(from.0, from.1)
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tremor_is_a_click_and_a_drag_that_comes_back_is_not() {
        for (distance, last) in [(10.0, Gesture::Click(0.0, 0.0)), (13.0, Gesture::Drop)] {
            let mut gestures = Gestures::new(2.0);
            gestures.mouse_button_down_event(MouseButton::Left, 0.0, 0.0);
            gestures.mouse_motion_event(distance, 0.0);
            gestures.mouse_motion_event(0.0, 0.0);
            gestures.mouse_button_up_event(MouseButton::Left, 0.0, 0.0);
            assert_eq!(gestures.done.last(), Some(&last));
        }
    }
}
