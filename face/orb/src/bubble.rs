//! The caption as a picture: text in any script, and chips.

use cosmic_text::{Attrs, Buffer, Color, Family, FontSystem, Metrics, Shaping, SwashCache};
use lantern_window::Area;

use crate::layout::CORNER;
use crate::view::Caption;

type Rgb = [u8; 3];

const PAPER: Rgb = [33, 29, 42];
const EDGE: Rgb = [92, 84, 108];
const REPLY: Rgb = [255, 246, 230];
const HEARD: Rgb = [174, 166, 190];
const NOTE: Rgb = [255, 205, 150];
const AMBER: Rgb = [255, 190, 92];
const QUIET_CHIP: Rgb = [64, 57, 80];

/// In points.
const WIDEST: f32 = 280.0;
const MARGIN: f32 = 14.0;
const GAP: f32 = 7.0;
const CHIP: f32 = 28.0;
/// Only the end of a long text is laid out.
const LAST_CHARACTERS: usize = 700;
const FAMILIES: [&str; 8] = [
    "Inter",
    "Segoe UI",
    "Helvetica Neue",
    "Noto Sans",
    "Cantarell",
    "Ubuntu",
    "Open Sans",
    "DejaVu Sans",
];

pub struct Picture {
    pub width: i32,
    pub height: i32,
    pub pixels: Vec<u8>,
    /// In the order of the caption's.
    pub chips: Vec<Area>,
}

pub struct Typesetter {
    fonts: FontSystem,
    glyphs: SwashCache,
    /// Pixels to a point.
    scale: f32,
}

struct Text {
    buffer: Buffer,
    width: i32,
    height: i32,
    /// Of the lines that have scrolled off its top.
    hidden: i32,
}

impl Typesetter {
    pub fn new(scale: f32) -> Result<Self, &'static str> {
        let mut fonts = FontSystem::new();
        let families: Vec<String> =
            fonts.db().faces().filter_map(|face| Some(face.families.first()?.0.clone())).collect();
        let family = FAMILIES.into_iter().find(|name| families.iter().any(|own| own == name));
        fonts.db_mut().set_sans_serif_family(
            family.or(families.first().map(String::as_str)).ok_or("no font is installed")?,
        );
        Ok(Self { fonts, glyphs: SwashCache::new(), scale })
    }

    pub fn picture(&mut self, caption: &Caption, hovered: Option<usize>) -> Picture {
        let [widest, margin, gap, chip_height] =
            [WIDEST, MARGIN, GAP, CHIP].map(|points| (points * self.scale).round() as i32);
        let margin = if caption.is_menu { gap } else { margin };
        let parts = [
            (&caption.heard, 12.5, 3, HEARD),
            (&caption.reply, 14.5, 10, REPLY),
            (&caption.note, 12.5, 6, NOTE),
        ];
        let shown = parts.into_iter().filter(|part| !part.0.trim().is_empty());
        let texts: Vec<_> = shown
            .map(|(text, size, lines, colour)| (self.set(text, size, lines), colour))
            .collect();
        let labels: Vec<_> =
            caption.chips.iter().map(|chip| self.set(&chip.label, 13.0, 1)).collect();

        let (mut x, mut y) = (
            0,
            margin - gap / 3 * i32::from(!caption.is_menu)
                + texts.iter().map(|(text, _)| text.height + gap).sum::<i32>(),
        );
        let mut chips: Vec<Area> = Vec::new();
        for label in &labels {
            let width = if caption.is_menu {
                labels.iter().map(|own| own.width).max().unwrap_or_default() + chip_height * 3 / 2
            } else {
                label.width + chip_height
            };
            if x > 0 && (caption.is_menu || x + width > widest) {
                (x, y) = (0, y + chip_height + if caption.is_menu { 0 } else { gap });
            }
            chips.push(Area { x: margin + x, y, width, height: chip_height });
            x += width + gap;
        }
        let widths = texts
            .iter()
            .map(|(text, _)| text.width)
            .chain(chips.iter().map(|chip| chip.x + chip.width - margin));
        let width = widths.max().unwrap_or_default() + 2 * margin;
        let height = margin + if chips.is_empty() { y - gap - gap / 3 } else { y + chip_height };

        let mut picture = Picture {
            width,
            height,
            pixels: [EDGE[0], EDGE[1], EDGE[2], 255].repeat((width * height) as usize),
            chips,
        };
        let line = self.scale.round() as i32;
        picture.fill(
            Area { x: line, y: line, width: width - 2 * line, height: height - 2 * line },
            CORNER * self.scale - line as f32,
            PAPER,
        );
        let mut top = margin - gap / 3;
        for (mut text, colour) in texts {
            self.write(&mut picture, &mut text, (margin, top), colour);
            top += text.height + gap;
        }
        for (index, mut label) in labels.into_iter().enumerate() {
            let (area, is_hovered) = (picture.chips[index], hovered == Some(index));
            let (paper, ink) = match (caption.is_menu, index, is_hovered) {
                (true, _, true) | (false, 0, false) => (AMBER, PAPER),
                (true, _, false) => (PAPER, REPLY),
                (false, 0, true) => (NOTE, PAPER),
                (false, ..) => (if is_hovered { EDGE } else { QUIET_CHIP }, REPLY),
            };
            picture.fill(area, chip_height as f32 / if caption.is_menu { 3.5 } else { 2.0 }, paper);
            let corner = (area.x + chip_height / 2, area.y + (chip_height - label.height) / 2);
            self.write(&mut picture, &mut label, corner, ink);
        }
        picture
    }

    /// Its last `lines`, no wider than they need.
    fn set(&mut self, text: &str, points: f32, lines: usize) -> Text {
        let skipped = text.trim().chars().count().saturating_sub(LAST_CHARACTERS);
        let text: String =
            text.trim().chars().skip(skipped).filter(|c| *c == '\n' || !c.is_control()).collect();
        let line = (points * 1.4 * self.scale).round();
        let mut buffer = Buffer::new(&mut self.fonts, Metrics::new(points * self.scale, line));
        buffer.set_text(
            &text.replace("**", "").replace("\n\n", "\n"),
            &Attrs::new().family(Family::SansSerif),
            Shaping::Advanced,
            None,
        );
        let (mut width, mut count) = (WIDEST * self.scale, 0);
        // The second time, text that runs from the right begins at its own edge.
        for _ in 0..2 {
            buffer.set_size(Some(width), None);
            buffer.shape_until_scroll(&mut self.fonts, false);
            width = buffer.layout_runs().map(|run| run.line_w).fold(0.0, f32::max).ceil() + 1.0;
            count = buffer.layout_runs().count();
        }
        let rows = |count: usize| count as i32 * line as i32;
        Text {
            buffer,
            width: width as i32,
            height: rows(count.min(lines)),
            hidden: rows(count.saturating_sub(lines)),
        }
    }

    fn write(
        &mut self,
        picture: &mut Picture,
        text: &mut Text,
        (left, top): (i32, i32),
        [red, green, blue]: Rgb,
    ) {
        let hidden = text.hidden;
        text.buffer.draw(
            &mut self.fonts,
            &mut self.glyphs,
            Color::rgb(red, green, blue),
            |x, y, _, _, colour| {
                if y >= hidden {
                    picture.blend(
                        left + x,
                        top + y - hidden,
                        [colour.r(), colour.g(), colour.b()],
                        f32::from(colour.a()) / 255.0,
                    );
                }
            },
        );
    }
}

impl Picture {
    fn fill(&mut self, Area { x, y, width, height }: Area, corner: f32, colour: Rgb) {
        let into_corner =
            |at: i32, length: i32| (corner - at.min(length - 1 - at) as f32 - 0.5).max(0.0);
        for (down, across) in
            (0..height).flat_map(|down| (0..width).map(move |across| (down, across)))
        {
            let cover = corner + 0.5 - into_corner(across, width).hypot(into_corner(down, height));
            self.blend(x + across, y + down, colour, cover.clamp(0.0, 1.0));
        }
    }

    fn blend(&mut self, x: i32, y: i32, colour: Rgb, cover: f32) {
        if (0..self.width).contains(&x) && (0..self.height).contains(&y) {
            let pixel = self.pixels[(y * self.width + x) as usize * 4..].iter_mut();
            pixel.zip(colour).for_each(|(old, new)| {
                *old = (f32::from(*old) * (1.0 - cover) + f32::from(new) * cover).round() as u8
            });
        }
    }
}
