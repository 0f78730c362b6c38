//! Where the orb and its bubble are, and the outline of the two.

use lantern_config::{Paths, write_private};
use lantern_window::Area;
use serde::{Deserialize, Serialize};

/// In points.
const DIAMETERS: (f32, f32) = (48.0, 320.0);
const FROM_CORNER: f32 = 48.0;
const FROM_EDGE: f32 = 8.0;
pub const CORNER: f32 = 14.0;
/// In radii.
const RING: [f32; 2] = [1.105, 1.2];

/// What is remembered from one launch to the next.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub centre: Option<(i32, i32)>,
    /// In points.
    pub diameter: f32,
    pub offers_watching: bool,
}

impl Default for Saved {
    fn default() -> Self {
        Self { centre: None, diameter: 112.0, offers_watching: true }
    }
}

impl Saved {
    /// None of it is worth an error.
    pub fn load(paths: &Paths) -> Self {
        std::fs::read(paths.orb())
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn change(paths: &Paths, change: impl FnOnce(&mut Self)) {
        let mut saved = Self::load(paths);
        change(&mut saved);
        write_private(&paths.orb(), serde_json::json!(saved).to_string()).ok();
    }

    pub fn resize(&mut self, factor: f32) {
        self.diameter = (self.diameter * factor).clamp(DIAMETERS.0, DIAMETERS.1);
    }
}

/// In the desktop's units. The orb is always at the centre of its window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    /// Units to a point.
    pub scale: f32,
    pub centre: (i32, i32),
    pub radius: f32,
    /// From the centre to just past the ring.
    pub reach: i32,
    /// From the centre.
    pub bubble: Option<Area>,
}

impl Layout {
    /// As near to where it was left as it can be while wholly on a monitor.
    pub fn new(saved: &Saved, scale: f32, monitors: &[Area], bubble: Option<(i32, i32)>) -> Self {
        let radius = (saved.diameter.clamp(DIAMETERS.0, DIAMETERS.1) * scale / 2.0).round();
        let (reach, main) =
            ((radius * RING[1]).ceil() as i32 + 1, monitors.first().copied().unwrap_or_default());
        let inset = reach + (FROM_CORNER * scale) as i32;
        let (x, y) =
            saved.centre.unwrap_or((main.x + main.width - inset, main.y + main.height - inset));
        let onto = |own: &Area| {
            (
                within(x, own.x + reach, own.x + own.width - reach),
                within(y, own.y + reach, own.y + own.height - reach),
            )
        };
        let distance =
            |own: &&Area| u64::from(onto(own).0.abs_diff(x)) + u64::from(onto(own).1.abs_diff(y));
        let monitor = monitors.iter().min_by_key(distance).unwrap_or(&main);
        let (centre, gap) = (onto(monitor), (FROM_EDGE * scale) as i32);
        let bubble = bubble.map(|(width, height)| {
            let left = within(
                centre.0 - width / 2,
                monitor.x + gap,
                monitor.x + monitor.width - gap - width,
            );
            let is_above = centre.1 > monitor.y + monitor.height / 2;
            Area {
                x: left - centre.0,
                y: if is_above { -reach - gap / 2 - height } else { reach + gap / 2 },
                width,
                height,
            }
        });
        Self { scale, centre, radius, reach, bubble }
    }

    pub fn ring(&self) -> [f32; 2] {
        RING.map(|edge| edge * self.radius)
    }

    pub fn window(&self) -> Area {
        let Area { x, y, width, height } = self.bubble.unwrap_or_default();
        // In steps, so that the window does not change with each new line of a reply.
        let half = |from: i32, length: i32| match from.abs().max((from + length).abs()) {
            0 => self.reach,
            far => self.reach.max((far as u32).next_multiple_of(128) as i32),
        };
        let (across, down) = (half(x, width), half(y, height));
        Area {
            x: self.centre.0 - across,
            y: self.centre.1 - down,
            width: 2 * across,
            height: 2 * down,
        }
    }

    /// Rows that cover the sphere, the ring and the bubble, from the window's corner.
    pub fn outline(&self, swell: f32, has_ring: bool) -> Vec<Area> {
        let (window, [inner, outer]) = (self.window(), self.ring());
        let row = |from: i32, to: i32, y: i32| Area {
            x: window.width / 2 + from,
            y: window.height / 2 + y,
            width: to - from,
            height: 1,
        };
        let mut rows = Vec::new();
        for y in -self.reach..self.reach {
            let half = |radius: f32| half_chord(radius, y as f32 + 0.5);
            rows.push(row(-half(self.radius * swell), half(self.radius * swell), y));
            rows.extend(
                [row(-half(outer), -half(inner), y), row(half(inner), half(outer), y)]
                    .into_iter()
                    .filter(|_| has_ring),
            );
        }
        if let Some(Area { x, y, width, height }) = self.bubble {
            let corner = (CORNER * self.scale).round();
            rows.extend((0..height).map(|line| {
                let into_corner = (corner - line.min(height - 1 - line) as f32 - 0.5).max(0.0);
                let inset = corner as i32 - half_chord(corner, into_corner);
                row(x + inset, x + width - inset, y + line)
            }));
        }
        rows.retain(|row| row.width > 0);
        rows
    }
}

fn within(value: i32, least: i32, most: i32) -> i32 {
    value.min(most).max(least)
}

fn half_chord(radius: f32, from_centre: f32) -> i32 {
    (radius * radius - from_centre * from_centre).max(0.0).sqrt().round() as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_comes_back_on_screen_when_its_monitor_goes_and_its_bubble_stays_on_too() {
        let [left, right] = [0, 1_000].map(|x| Area { x, y: 0, width: 1_000, height: 800 });
        let saved = Saved { centre: Some((1_900, 100)), ..Saved::default() };
        assert_eq!(Layout::new(&saved, 1.0, &[left, right], None).centre, (1_900, 100));
        let layout = Layout::new(&saved, 2.0, &[left], Some((600, 200)));
        let (window, rows) = (layout.window(), layout.outline(1.05, true));
        assert!(
            rows.iter().all(|row| row.x >= 0
                && row.x + row.width <= window.width
                && row.y < window.height)
        );
        assert!(
            rows.iter().all(|row| window.x + row.x + row.width <= 1_000 && window.y + row.y >= 0)
        );
    }
}
