//! PNG and JPEG files.

use std::io::{Cursor, Write};

use anyhow::{Context, Result, bail, ensure};
use image::codecs::png::{PngDecoder, PngEncoder};
use image::metadata::Orientation;
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, Limits, RgbImage,
};
use percell::{Argument, Buffer, ResultType};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// A few bytes can stand for a picture of any size. One of this size is read in less than 2 GB.
const MAX_PIXELS: u64 = 1 << 27;
/// Likewise for a 16-bit picture, whose pixels become four floats each.
const MAX_DEEP_PIXELS: u64 = 1 << 26;

/// A picture as a viewer shows it: turned as its EXIF data says.
pub fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    let (mut picture, orientation) = match image::guess_format(bytes) {
        Ok(ImageFormat::Png) => png(bytes)?,
        Ok(ImageFormat::Jpeg) => jpeg(bytes)?,
        Ok(other) => bail!("it is a {other:?} picture: save it as PNG or JPEG"),
        Err(_) => bail!("it is not a PNG or JPEG picture"),
    };
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// Checks what a header says before any memory is taken for it.
fn check_size((width, height): (u32, u32), file_length: usize, most: u64) -> Result<()> {
    /// PNG's best is 1,032 bytes of eight pixels in one, and JPEG's a bit for 32 by 8 of them.
    const MAX_PIXELS_IN_A_BYTE: u64 = 8 * 1032;
    let pixels = u64::from(width) * u64::from(height);
    ensure!(
        pixels <= file_length as u64 * MAX_PIXELS_IN_A_BYTE,
        "its header gives the size {width} x {height}, which its {file_length} bytes can't hold"
    );
    ensure!(pixels <= most, "its size, {width} x {height}, is more than {most} pixels");
    Ok(())
}

fn png(bytes: &[u8]) -> Result<(DynamicImage, Orientation)> {
    const DAMAGED: &str = "the PNG is damaged or cut short";
    let mut decoder =
        PngDecoder::with_limits(Cursor::new(bytes), Limits::default()).context(DAMAGED)?;
    let color = decoder.color_type();
    let is_deep = color.bytes_per_pixel() > color.channel_count();
    let most = if is_deep { MAX_DEEP_PIXELS } else { MAX_PIXELS };
    check_size(decoder.dimensions(), bytes.len(), most)?;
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
    // Strict mode refuses padding between the headers too, which loses nothing of the picture.
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().context(DAMAGED)?;
    decoder.set_options(options);
    let (width, height) = decoder.dimensions().context(DAMAGED)?;
    let (width, height) = (width as u32, height as u32);
    ensure!(height > 0, "{DAMAGED}: its header gives no height");
    check_size((width, height), bytes.len(), MAX_PIXELS)?;
    let orientation = decoder.exif().and_then(|it| Orientation::from_exif_chunk(it));
    let picture = RgbImage::from_raw(width, height, decoder.decode().context(DAMAGED)?);
    Ok((picture.context(DAMAGED)?.into(), orientation.unwrap_or(Orientation::NoTransforms)))
}

/// A picture in 8-bit RGBA, or in floats if it has more bits.
pub fn read(bytes: &[u8]) -> Result<Argument<'static>> {
    decode(bytes).map(Into::into)
}

/// The height, width and channels of the picture that a result of this shape is saved as.
pub fn layout(shape: &[usize]) -> Result<(usize, usize, ExtendedColorType)> {
    Ok(match *shape {
        [height, width] => (height, width, ExtendedColorType::L8),
        [height, width, 3] => (height, width, ExtendedColorType::Rgb8),
        [height, width, 4] => (height, width, ExtendedColorType::Rgba8),
        _ => bail!(
            "a result of shape {shape:?} is no picture: it needs a width, a height and 1, 3 or 4 numbers a cell"
        ),
    })
}

/// Saves a picture. Numbers are taken as `this.color` would take them: one as grey, three as RGB.
/// Bytes, which hold nothing between 0 and 1, are the levels themselves.
pub fn write(result: &Buffer, out: impl Write) -> Result<()> {
    let (height, width, color) = layout(result.shape())?;
    let bytes = if result.is_picture() {
        result.to_pixels()?
    } else {
        let is_bytes = matches!(result.result_type(), ResultType::U8 | ResultType::ClampedU8);
        let (levels, scale) = (result.to_vec()?, if is_bytes { 1.0 } else { 255.0 });
        let rows = levels.chunks_exact(levels.len() / height).rev();
        rows.flatten().map(|level| (level * scale).round() as u8).collect()
    };
    Ok(PngEncoder::new(out).write_image(&bytes, width as u32, height as u32, color)?)
}
