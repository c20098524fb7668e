//! An error's text as pixels.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

const PAPER: [u8; 3] = [48, 8, 16];
const INK: [u8; 3] = [255, 240, 235];

/// A band across the window: RGBA, bottom row first.
pub struct Banner {
    pub size: [u32; 2],
    pub pixels: Vec<u8>,
}

impl Banner {
    /// As much of the text as fits in the window. `scale` is its pixels to a point.
    pub fn new(text: &str, window: [u32; 2], scale: f64) -> Self {
        let font = if scale < 1.5 { RasterHeight::Size16 } else { RasterHeight::Size32 };
        let (advance, leading) = (get_raster_width(FontWeight::Regular, font), font.val());
        let (margin, width) = (leading / 2, window[0] as usize);
        let lines = wrap(text, (width.saturating_sub(2 * margin) / advance).max(1));
        let height = (lines.len() * leading + 2 * margin).min(window[1] as usize);

        let mut coverage = vec![0; width * height];
        for (row, line) in lines.iter().enumerate() {
            for (column, &character) in line.iter().enumerate() {
                let raster = |it| get_raster(it, FontWeight::Regular, font);
                let glyph = raster(character).or(raster(char::REPLACEMENT_CHARACTER));
                let rows = coverage.chunks_exact_mut(width).rev().skip(margin + row * leading);
                for (to, from) in rows.zip(glyph.iter().flat_map(|it| it.rows())) {
                    let to = to.iter_mut().skip(margin + column * advance);
                    to.zip(from).for_each(|(to, from)| *to = *from);
                }
            }
        }
        Self {
            size: [window[0], height as u32],
            pixels: coverage.into_iter().flat_map(mix).collect(),
        }
    }
}

fn mix(coverage: u8) -> [u8; 4] {
    let [r, g, b] = [0, 1, 2].map(|channel| {
        let range = u16::from(INK[channel] - PAPER[channel]);
        PAPER[channel] + (range * u16::from(coverage) / 255) as u8
    });
    [r, g, b, 255]
}

/// Breaks long lines, at a space where there is one.
fn wrap(text: &str, columns: usize) -> Vec<Vec<char>> {
    let mut lines = Vec::new();
    for line in text.lines() {
        let mut rest: Vec<char> = line.chars().collect();
        while rest.len() > columns {
            let space = rest[..columns].iter().rposition(|&it| it == ' ');
            let end = space.filter(|&at| at > columns / 2).map_or(columns, |at| at + 1);
            lines.push(rest.drain(..end).collect());
        }
        lines.push(rest);
    }
    lines
}
