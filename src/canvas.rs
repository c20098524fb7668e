//! Pictures in the caller's memory, whose rows may have gaps between them.

use std::borrow::Cow;
use std::fmt;

use percell_core::data::{Shape, zeros};
use percell_core::{Error, ErrorKind, Result};

use crate::Buffer;

/// Where a picture's rows lie in some bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows {
    pub width: usize,
    pub height: usize,
    /// The bytes from the start of one row to the start of the next; `None` if the rows are all
    /// that there is.
    pub stride: Option<usize>,
}

impl Rows {
    fn row_bytes(self) -> usize {
        self.width.saturating_mul(4)
    }

    fn step(self) -> usize {
        self.stride.unwrap_or(self.row_bytes())
    }

    fn has_gaps(self) -> bool {
        self.height > 1 && self.row_bytes() > 0 && self.step() != self.row_bytes()
    }

    /// How many of `length` bytes the rows span, or what is wrong, as the end of a sentence.
    fn span(self, length: usize) -> Result<usize, String> {
        let (Self { width, height, stride }, step) = (self, self.step());
        if step < self.row_bytes() {
            return Err(format!("has a stride of {step} bytes, too few for {width} pixels"));
        }
        let needed = match width == 0 || height == 0 {
            true => 0,
            false => (height - 1).saturating_mul(step).saturating_add(self.row_bytes()),
        };
        if length < needed || (stride.is_none() && length != needed) {
            return Err(format!(
                "has {length} bytes, but {width} x {height} pixels with a stride of {step} need {needed}"
            ));
        }
        Ok(needed)
    }

    /// The rows side by side, which is a copy only if they have gaps.
    pub fn packed(self, bytes: &[u8]) -> Result<Cow<'_, [u8]>, String> {
        let bytes = &bytes[..self.span(bytes.len())?];
        if !self.has_gaps() {
            return Ok(bytes.into());
        }
        let row_bytes = self.row_bytes();
        let mut packed = zeros(row_bytes * self.height).map_err(|_| "doesn't fit in memory")?;
        for (to, from) in packed.chunks_exact_mut(row_bytes).zip(bytes.chunks(self.step())) {
            to.copy_from_slice(&from[..row_bytes]);
        }
        Ok(packed.into())
    }
}

/// Memory that receives a picture as RGBA bytes, top row first, such as a bitmap's pixels.
///
/// A size that doesn't fit the bytes or the picture is reported by the call that it is passed to.
pub struct Canvas<'a> {
    bytes: &'a mut [u8],
    rows: Rows,
}

impl<'a> Canvas<'a> {
    /// Exactly the pixels, row after row.
    pub fn new(rgba: &'a mut [u8], width: usize, height: usize) -> Self {
        Self { bytes: rgba, rows: Rows { width, height, stride: None } }
    }

    /// Rows that start `stride` bytes apart. The bytes between and after them are left alone.
    pub fn with_stride(rgba: &'a mut [u8], width: usize, height: usize, stride: usize) -> Self {
        Self { bytes: rgba, rows: Rows { width, height, stride: Some(stride) } }
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.rows.has_gaps()
    }

    /// Its bytes from the first pixel to the last, if it fits a result.
    pub(crate) fn fit(&mut self, is_picture: bool, shape: Shape) -> Result<&mut [u8]> {
        check_picture(is_picture)?;
        let misfit = |why| Error::new(ErrorKind::Output, format!("the canvas {why}"));
        let (span, Rows { width, height, .. }) =
            (self.rows.span(self.bytes.len()).map_err(misfit)?, self.rows);
        if shape[..2] != [height, width] {
            let picture = format!("{} x {}", shape[1], shape[0]);
            return Err(misfit(format!("is {width} x {height}, but the picture is {picture}")));
        }
        Ok(&mut self.bytes[..span])
    }
}

impl fmt::Debug for Canvas<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Canvas").field(&self.rows).finish()
    }
}

pub(crate) fn check_picture(is_picture: bool) -> Result<()> {
    if !is_picture {
        return Err(Error::new(ErrorKind::Output, "the kernel gives numbers, not a picture")
            .with_help("draw with `this.color(r, g, b)`"));
    }
    Ok(())
}

impl Buffer {
    /// Copies its picture to a canvas of the same size.
    pub fn read_picture_into(&self, mut canvas: Canvas<'_>) -> Result<()> {
        let rows = canvas.rows;
        let bytes = canvas.fit(self.is_picture(), self.0.shape)?;
        if !rows.has_gaps() {
            return self.read_pixels_into(bytes);
        }
        self.with_elements(|pixels| {
            let top_first = pixels.bytes().rchunks_exact(rows.row_bytes());
            for (to, from) in bytes.chunks_mut(rows.step()).zip(top_first) {
                to[..from.len()].copy_from_slice(from);
            }
        })
    }
}
