//! Blanks, shrinks, compares and encodes.

use std::ops::Range;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, RgbImage, Rgba, RgbaImage, imageops};

const QUALITY: u8 = 70;
/// A caret or a clock changes fewer than one value in so many by more than this.
const CHANGE: (usize, u8) = (1_000, 16);

/// Columns and rows, from the window's corner.
pub type Part = (Range<i32>, Range<i32>);

pub fn shrunk(mut pixels: RgbaImage, covered: &[Part], longest_side: u32) -> RgbImage {
    let (width, height) = pixels.dimensions();
    let inside = |range: &Range<i32>, size: u32| {
        range.start.max(0) as u32..size.min(range.end.max(0) as u32)
    };
    for (columns, rows) in covered {
        for y in inside(rows, height) {
            inside(columns, width).for_each(|x| pixels.put_pixel(x, y, Rgba([128, 128, 128, 255])));
        }
    }
    let longest = width.max(height);
    if longest > longest_side {
        let scaled = |side: u32| (side * longest_side / longest).max(1);
        pixels = imageops::thumbnail(&pixels, scaled(width), scaled(height));
    }
    DynamicImage::from(pixels).into_rgb8()
}

pub fn are_alike(a: &RgbImage, b: &RgbImage) -> bool {
    let changed = a.iter().zip(b.iter()).filter(|(a, b)| a.abs_diff(**b) > CHANGE.1);
    a.dimensions() == b.dimensions() && changed.count() * CHANGE.0 < a.len()
}

pub fn jpeg(pixels: &RgbImage) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, QUALITY).encode_image(pixels).ok()?;
    Some(bytes)
}
