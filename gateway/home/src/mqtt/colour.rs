//! Between sRGB and the CIE xy that Zigbee lights use.

use csscolorparser::Color;

const TO_XYZ: [[f64; 3]; 3] =
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]];
const FROM_XYZ: [[f64; 3]; 3] =
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]];

fn times(matrix: [[f64; 3]; 3], column: [f64; 3]) -> [f64; 3] {
    matrix.map(|row| row.iter().zip(column).map(|(a, b)| a * b).sum())
}

pub fn of([red, green, blue]: [u8; 3]) -> Color {
    Color::from_rgba8(red, green, blue, 255)
}

pub fn rgb(colour: Color) -> [u8; 3] {
    let [red, green, blue, _] = colour.to_rgba8();
    [red, green, blue]
}

pub fn to_xy(colour: [u8; 3]) -> [f64; 2] {
    let [red, green, blue, _] = of(colour).to_linear_rgba().map(f64::from);
    let [x, y, z] = times(TO_XYZ, [red, green, blue]);
    [x, y].map(|own| (1e4 * own / (x + y + z).max(1e-9)).round() / 1e4)
}

/// At full brightness.
pub fn from_xy(x: f64, y: f64) -> [u8; 3] {
    let linear = times(FROM_XYZ, [x, y, 1.0 - x - y]);
    let most = linear.into_iter().fold(1e-9, f64::max);
    let [red, green, blue] = linear.map(|own| (own / most).max(0.0) as f32);
    rgb(Color::from_linear_rgba(red, green, blue, 1.0))
}
