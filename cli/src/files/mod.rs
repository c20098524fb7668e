//! Reading kernels and values, and writing results.

mod json;
mod npy;
mod picture;
mod results;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use percell::{Argument, Precision};

pub use json::spelled;
pub use results::{print, result_path, save};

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
pub fn value(written: &str, precision: Precision) -> Result<Argument<'static>> {
    let path = Path::new(written);
    let read = match extension(path).as_str() {
        "npy" => npy::read(&bytes(path)?),
        "json" => json::read(&text(path)?, precision),
        "png" | "jpg" | "jpeg" => picture::read(&bytes(path)?),
        _ if written.trim_start().starts_with('[') => return json::read(written, precision),
        _ => {
            let expected =
                "a number, true, false, a JSON array, or a .npy, .json, .png or .jpg file";
            return json::read(written, precision)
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
