//! Reading kernels and values, and writing results.

mod json;
mod npy;
mod picture;

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use percell::{Argument, Buffer};

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn bytes(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("can't read {}", path.display()))
}

/// A file in UTF-8, or in UTF-16 with its byte order mark.
pub fn text(path: &Path) -> Result<String> {
    let bytes = bytes(path)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        bail!("{} is not text: save it as UTF-8", path.display());
    }
    Ok(text.into_owned())
}

/// The VALUE of `NAME=VALUE`: JSON, or the path of a file.
pub fn value(written: &str) -> Result<Argument<'static>> {
    let path = Path::new(written);
    let read = match extension(path).as_str() {
        "npy" => npy::read(&bytes(path)?),
        "json" => json::read(&text(path)?),
        "png" | "jpg" | "jpeg" => picture::read(&bytes(path)?),
        _ if written.trim_start().starts_with('[') => return json::read(written),
        _ => {
            let expected =
                "a number, true, false, a JSON array, or a .npy, .json, .png or .jpg file";
            return json::read(written)
                .ok()
                .with_context(|| format!("`{written}` is not {expected}"));
        }
    };
    read.with_context(|| format!("can't read {written}"))
}

/// The width and height of a VALUE that is a picture.
#[cfg(feature = "view")]
pub fn picture_size(written: &str) -> Option<[u32; 2]> {
    let picture = picture::decode(&bytes(written.as_ref()).ok()?).ok()?;
    Some([picture.width(), picture.height()])
}

/// Checks the path of `--out` before any work is done.
pub fn result_path(written: &str) -> Result<PathBuf, &'static str> {
    let known = ["npy", "json", "png"].contains(&extension(written.as_ref()).as_str());
    known.then(|| written.into()).ok_or("a result is saved as .npy, .json or .png")
}

/// A result's numbers. A picture's are from 0 to 1 with the bottom row first, as a kernel sees them.
fn numbers(result: &Buffer) -> Result<Vec<f32>> {
    if !result.is_picture() {
        return Ok(result.to_vec()?);
    }
    let pixels = result.to_pixels()?;
    let rows = pixels.chunks_exact(result.shape()[1] * 4).rev();
    Ok(rows.flatten().map(|&byte| f32::from(byte) / 255.0).collect())
}

pub fn print(result: &Buffer, out: &mut impl Write) -> Result<()> {
    Ok(json::write(&numbers(result)?, result.shape(), out)?)
}

/// Replaces the file only once the whole result is written.
pub fn save(result: &Buffer, path: &Path) -> Result<()> {
    let cant_write = || format!("can't write {}", path.display());
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let create = |path: &Path| fs::File::create_new(path);
    let draft = tempfile::Builder::new()
        .prefix(".percell")
        .make_in(folder, create)
        .with_context(cant_write)?;
    let mut out = BufWriter::new(draft.as_file());
    let written = match extension(path).as_str() {
        "npy" => npy::write(&numbers(result)?, result.shape(), &mut out),
        "png" => picture::write(result, &mut out),
        _ => print(result, &mut out),
    };
    written.and_then(|()| Ok(out.flush()?)).with_context(cant_write)?;
    drop(out);
    draft.persist(&target).map(drop).with_context(cant_write)
}
