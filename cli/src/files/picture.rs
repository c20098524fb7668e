//! PNG and JPEG files.

use std::io::{Cursor, Write};

use anyhow::{Result, bail};
use image::codecs::png::PngEncoder;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageReader, Limits};
use percell::{Argument, Buffer, Image};

/// A picture as a viewer shows it: turned as its EXIF data says.
pub fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// A picture in 8-bit RGBA.
pub fn read(bytes: &[u8]) -> Result<Argument<'static>> {
    let picture = decode(bytes)?;
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    Ok(Image::from_vec(picture.into_rgba8().into_raw(), width, height).into())
}

/// Saves a picture. Numbers are taken as `this.color` would take them: one as grey, three as RGB.
pub fn write(result: &Buffer, out: impl Write) -> Result<()> {
    let (height, width, color) = match *result.shape() {
        [height, width] => (height, width, ExtendedColorType::L8),
        [height, width, 3] => (height, width, ExtendedColorType::Rgb8),
        [height, width, 4] => (height, width, ExtendedColorType::Rgba8),
        ref shape => bail!(
            "a result of shape {shape:?} is no picture: it needs a width, a height and 1, 3 or 4 numbers a cell"
        ),
    };
    let bytes = if result.is_picture() {
        result.to_pixels()?
    } else {
        let levels = result.to_vec()?;
        let rows = levels.chunks_exact(levels.len() / height).rev();
        rows.flatten().map(|level| (level * 255.0).round() as u8).collect()
    };
    Ok(PngEncoder::new(out).write_image(&bytes, width as u32, height as u32, color)?)
}
