//! Conversions for the `image` crate.

use image::{DynamicImage, ImageBuffer, Pixel, RgbaImage};
use percell_core::data::zeros;
use percell_core::host::DefaultFloats;
use percell_core::{Error, ErrorKind, Result};

use crate::argument::Passed;
use crate::{Argument, Array, Buffer, Image};

impl<'a> From<&'a RgbaImage> for Argument<'a> {
    fn from(image: &'a RgbaImage) -> Self {
        let (width, height) = (image.width() as usize, image.height() as usize);
        // Its container may be longer than its pixels.
        Image::new(&image.as_raw()[..width * height * 4], width, height).into()
    }
}

/// Borrows 8-bit RGBA, and converts any other 8-bit format to that.
///
/// A 16-bit or float picture becomes an `f32` array of shape `[height][width][4]`, so that it keeps its
/// depth. A kernel sees it as any picture: RGBA with 1 for full, and row 0 at the bottom.
impl<'a> From<&'a DynamicImage> for Argument<'a> {
    fn from(image: &'a DynamicImage) -> Self {
        image.as_rgba8().map_or_else(|| converted(image), Into::into)
    }
}

/// Likewise, but keeps the picture.
impl From<DynamicImage> for Argument<'_> {
    fn from(image: DynamicImage) -> Self {
        match image {
            DynamicImage::ImageRgba8(rgba) => of_bytes(rgba),
            other => converted(&other),
        }
    }
}

fn converted(image: &DynamicImage) -> Argument<'static> {
    let _floats = DefaultFloats::enter();
    let level = |it: u16| f32::from(it) / 65535.0;
    match image {
        DynamicImage::ImageLuma16(it) => of_floats(it, |it| it.to_rgba().0.map(level)),
        DynamicImage::ImageLumaA16(it) => of_floats(it, |it| it.to_rgba().0.map(level)),
        DynamicImage::ImageRgb16(it) => of_floats(it, |it| it.to_rgba().0.map(level)),
        DynamicImage::ImageRgba16(it) => of_floats(it, |it| it.0.map(level)),
        DynamicImage::ImageRgb32F(it) => of_floats(it, |it| it.to_rgba().0),
        DynamicImage::ImageRgba32F(it) => of_floats(it, |it| it.0),
        _ => of_bytes(image.to_rgba8()),
    }
}

fn of_bytes(image: RgbaImage) -> Argument<'static> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let mut bytes = image.into_raw();
    bytes.truncate(width * height * 4);
    Image::from_vec(bytes, width, height).into()
}

fn of_floats<P: Pixel>(
    image: &ImageBuffer<P, Vec<P::Subpixel>>,
    rgba: impl Fn(&P) -> [f32; 4],
) -> Argument<'static> {
    let shape = [image.height() as usize, image.width() as usize, 4];
    let Ok(mut floats) = zeros::<f32>(shape.iter().product()) else {
        return Argument(Passed::Malformed(format!(
            "has shape {shape:?}, which memory can't hold"
        )));
    };
    for (to, pixel) in floats.chunks_exact_mut(4).zip(image.rows().rev().flatten()) {
        to.copy_from_slice(&rgba(pixel));
    }
    Array::from_vec(floats, shape).into()
}

impl Buffer {
    /// Its picture.
    pub fn to_image(&self) -> Result<RgbaImage> {
        let pixels = self.to_pixels()?;
        RgbaImage::from_raw(self.shape()[1] as u32, self.shape()[0] as u32, pixels)
            .ok_or_else(|| Error::new(ErrorKind::Internal, "a picture has too few pixels"))
    }
}
