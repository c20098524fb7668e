//! How an array lies in textures.
//!
//! Elements are always in the host's order, wrapped at the texture's width, so that uploading and
//! reading back rearrange nothing; at most they pad a row to whole quads. Rows that one texture can't hold go on in further *pages*.

use std::ops::Range;

pub use percell_gpu::quads::QUAD;

use crate::profile::Profile;

/// What a texel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// The four bytes of one number, in RGBA8.
    Packed,
    /// The bits of one to four numbers, in unsigned 32-bit channels.
    Words(u8),
    /// One or four float channels.
    Floats(u8),
    /// One or four normalised bytes, each an element.
    Bytes(u8),
}

impl Format {
    pub const PIXELS: Self = Self::Bytes(4);

    pub fn texel_bytes(self) -> usize {
        match self {
            Self::Packed => 4,
            Self::Words(channels) | Self::Floats(channels) => 4 * usize::from(channels),
            Self::Bytes(channels) => channels.into(),
        }
    }

    pub fn element_bytes(self) -> usize {
        if matches!(self, Self::Bytes(_)) { 1 } else { 4 }
    }

    /// Whether every driver can draw to it, without which it can't be read back.
    pub fn is_always_readable(self) -> bool {
        !matches!(self, Self::Floats(_) | Self::Words(3) | Self::Bytes(1))
    }
}

/// A rectangle of texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

impl Rect {
    /// Its two halves, of which each is a run of texels if it is; or itself, if it is one texel.
    pub fn halves(self) -> Vec<Self> {
        let Self { x, y, width, height } = self;
        match (height / 2, width / 2) {
            (0, 0) => vec![self],
            (0, n) => vec![Self { width: n, ..self }, Self { x: x + n, width: width - n, ..self }],
            (n, _) => {
                vec![Self { height: n, ..self }, Self { y: y + n, height: height - n, ..self }]
            }
        }
    }
}

/// A sequence of texels, wrapped into rows and pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub width: usize,
    pub texels: usize,
    pub page_rows: usize,
}

/// Two numbers below this have a product that a float holds exactly.
pub const MAX_DIGIT: usize = 4096;

/// Keeps a page at 1 GiB or less, which is as much as drivers allocate at once.
const MAX_PAGE_TEXELS: usize = 1 << 26;

/// Narrow rows keep neighbouring texels close in memory; these still span a few of a GPU's tiles.
const PREFERRED_WIDTH: usize = 256;

/// GPUs shade in blocks of rows, so a short sequence is folded into at least this many.
const PREFERRED_ROWS: usize = 8;

impl Grid {
    /// Exactly this size, if one texture can have it.
    pub fn exact(width: usize, height: usize, profile: &Profile) -> Option<Self> {
        let sides = 1..=profile.limits.side;
        let texels = width * height;
        (sides.contains(&width) && sides.contains(&height) && texels <= MAX_PAGE_TEXELS)
            .then_some(Self { width, texels, page_rows: height })
    }

    /// Any number of texels, at a width that is a power of two.
    pub fn wrapped(texels: usize, profile: &Profile) -> Self {
        let side = 1 << profile.limits.side.ilog2();
        let widest = if profile.tier.has_integers() { side } else { MAX_DIGIT.min(side) };
        let folded = texels.div_ceil(PREFERRED_ROWS).min(PREFERRED_WIDTH);
        let width = folded.max(texels.div_ceil(side)).next_power_of_two().min(widest);
        Self { width, texels, page_rows: side.min(MAX_PAGE_TEXELS / width) }
    }

    /// How many rows there are in all; an empty array has one, as a texture must.
    pub fn rows(&self) -> usize {
        self.texels.div_ceil(self.width).max(1)
    }

    /// The rows of each page.
    pub fn pages(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let (rows, step) = (self.rows(), self.page_rows);
        (0..rows).step_by(step).map(move |first| first..rows.min(first + step))
    }

    /// The texels in some rows.
    pub fn span(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.width..self.texels.min(rows.end * self.width)
    }
}

/// The first `texels` of a texture: its full rows, and the rest.
pub fn leading_rects(texels: usize, width: usize) -> impl Iterator<Item = Rect> {
    let full = Rect { x: 0, y: 0, width, height: texels / width };
    let rest = Rect { x: 0, y: full.height, width: texels % width, height: 1 };
    [full, rest].into_iter().filter(|it| it.width > 0 && it.height > 0)
}

/// An array's place in textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub format: Format,
    /// The elements in a texel. If there are several, they are a quad or the array's last dimension.
    pub lanes: usize,
    /// The length of the array's last dimension, if its texels are quads.
    pub quad_row: Option<usize>,
    pub grid: Grid,
}
