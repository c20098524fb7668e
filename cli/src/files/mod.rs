//! Reading kernels and values, and writing results.

mod csv;
mod data;
mod destination;
mod draft;
mod interrupt;
mod json;
mod npy;
mod picture;
mod results;
mod table;
mod text;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use percell::{Argument, Precision};

pub use destination::{check_files, check_format};
pub use json::spelled;
pub use results::{print, result_path, save};

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A kernel's or a native function's source.
pub fn source(path: &Path) -> Result<String> {
    /// More than the longest kernel takes in UTF-16.
    const MAX_MIB: u64 = 16;
    let read = || {
        let mut bytes = Vec::new();
        let length = File::open(path)?.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)?;
        ensure!(length as u64 <= MAX_MIB << 20, "it is longer than {MAX_MIB} MiB");
        text::decode(&bytes)
    };
    read().with_context(|| format!("can't read {}", path.display()))
}

/// The VALUE of `NAME=VALUE`: JSON, or the path of a file.
pub fn value(written: &str, precision: Precision) -> Result<Argument<'static>> {
    if written.trim_start().starts_with(['[', '{', '"']) && !Path::new(written).exists() {
        return json::read(written, precision);
    }
    let bytes = || fs::read(written).map_err(anyhow::Error::from);
    let read = match extension(written.as_ref()).as_str() {
        "npy" => bytes().and_then(|it| npy::read(&it)),
        "json" => {
            bytes().and_then(|it| text::decode(&it)).and_then(|it| json::read(&it, precision))
        }
        "csv" | "tsv" => bytes().and_then(|it| text::decode(&it)).and_then(|it| csv::read(&it)),
        "png" | "jpg" | "jpeg" => bytes().and_then(|it| picture::read(&it)),
        _ => {
            let expected = "a number, other JSON such as '\"a string\"', or a .npy, .json, .csv, .png or .jpg file";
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
    let picture = picture::decode(&fs::read(written).ok()?).ok()?;
    Some([picture.width(), picture.height()])
}
