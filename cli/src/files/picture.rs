//! PNG and JPEG files.

use std::io::{Cursor, Write};

use anyhow::{Context, Result, bail, ensure};
use image::codecs::png::{PngDecoder, PngEncoder};
use image::metadata::Orientation;
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, Limits, RgbImage,
    RgbaImage,
};
use percell::{Argument, Buffer, Image};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// A few bytes can stand for a picture of any size. One of this size is read in less than 2 GB.
const MOST_PIXELS: u64 = 1 << 27;

/// A picture as a viewer shows it: turned as its EXIF data says.
pub fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    let (picture, orientation) = match image::guess_format(bytes) {
        Ok(ImageFormat::Png) => png(bytes)?,
        Ok(ImageFormat::Jpeg) => jpeg(bytes)?,
        Ok(other) => bail!("it is a {other:?} picture: save it as PNG or JPEG"),
        Err(_) => bail!("it is not a PNG or JPEG picture"),
    };
    let mut picture = DynamicImage::from(picture.into_rgba8());
    picture.apply_orientation(orientation);
    Ok(picture.into_rgba8())
}

/// Checks what a header says before any memory is taken for it.
fn check_size((width, height): (u32, u32), file_length: usize) -> Result<()> {
    /// PNG's best is 1,032 bytes of eight pixels in one, and JPEG's a bit for 32 by 8 of them.
    const MOST_PIXELS_IN_A_BYTE: u64 = 8 * 1032;
    let pixels = u64::from(width) * u64::from(height);
    ensure!(
        pixels <= file_length as u64 * MOST_PIXELS_IN_A_BYTE,
        "its header gives the size {width} x {height}, which its {file_length} bytes can't hold"
    );
    ensure!(
        pixels <= MOST_PIXELS,
        "its size, {width} x {height}, is more than {MOST_PIXELS} pixels"
    );
    Ok(())
}

fn png(bytes: &[u8]) -> Result<(DynamicImage, Orientation)> {
    const DAMAGED: &str = "the PNG is damaged or cut short";
    let mut decoder =
        PngDecoder::with_limits(Cursor::new(bytes), Limits::default()).context(DAMAGED)?;
    check_size(decoder.dimensions(), bytes.len())?;
    let orientation = decoder.orientation().context(DAMAGED)?;
    Ok((DynamicImage::from_decoder(decoder).context(DAMAGED)?, orientation))
}

/// `image` has the same decoder, but lets it paint grey what a file lacks.
fn jpeg(bytes: &[u8]) -> Result<(DynamicImage, Orientation)> {
    const DAMAGED: &str = "the JPEG is damaged, cut short or of a rare kind";
    let options = (DecoderOptions::default().set_strict_mode(true))
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().context(DAMAGED)?;
    let (width, height) = decoder.dimensions().context(DAMAGED)?;
    let (width, height) = (width as u32, height as u32);
    ensure!(height > 0, "{DAMAGED}: its header gives no height");
    check_size((width, height), bytes.len())?;
    let orientation = decoder.exif().and_then(|it| Orientation::from_exif_chunk(it));
    let picture = RgbImage::from_raw(width, height, decoder.decode().context(DAMAGED)?);
    Ok((picture.context(DAMAGED)?.into(), orientation.unwrap_or(Orientation::NoTransforms)))
}

/// A picture in 8-bit RGBA.
pub fn read(bytes: &[u8]) -> Result<Argument<'static>> {
    let picture = decode(bytes)?;
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    Ok(Image::from_vec(picture.into_raw(), width, height).into())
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
