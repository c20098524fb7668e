//! Conversions for the `image` crate.

use image::{DynamicImage, RgbaImage};
use percell_core::{Error, ErrorKind, Result};

use crate::{Argument, Buffer, Image};

impl<'a> From<&'a RgbaImage> for Argument<'a> {
    fn from(image: &'a RgbaImage) -> Self {
        let (width, height) = (image.width() as usize, image.height() as usize);
        // Its container may be longer than its pixels.
        Image::new(&image.as_raw()[..width * height * 4], width, height).into()
    }
}

/// Borrows 8-bit RGBA, and converts any other format to that.
impl<'a> From<&'a DynamicImage> for Argument<'a> {
    fn from(image: &'a DynamicImage) -> Self {
        let (width, height) = (image.width() as usize, image.height() as usize);
        match image.as_rgba8() {
            Some(rgba) => rgba.into(),
            None => Image::from_vec(image.to_rgba8().into_raw(), width, height).into(),
        }
    }
}

impl Buffer {
    /// Its picture.
    pub fn to_image(&self) -> Result<RgbaImage> {
        let pixels = self.to_pixels()?;
        RgbaImage::from_raw(self.shape()[1] as u32, self.shape()[0] as u32, pixels)
            .ok_or_else(|| Error::new(ErrorKind::Internal, "a picture has too few pixels"))
    }
}
