//! Where `--out` saves each result, and what would keep it from that, found before any long run.

use std::iter::once;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use percell::{Argument, Kernel};

use super::draft::{Draft, cant_write};
use super::{extension, picture};

/// `STEM.EXT` for the kernel's own result, and then `STEM.NAME.EXT` for each mapped function's.
pub fn paths<'a>(
    out: &Path,
    mapped: impl IntoIterator<Item = &'a str>,
) -> impl Iterator<Item = PathBuf> {
    let own = out.extension().unwrap_or_default().display();
    let beside = move |name| out.with_extension(format!("{name}.{own}"));
    once(out.to_owned()).chain(mapped.into_iter().map(beside))
}

/// Checks that each file can be written, by making its draft.
pub fn check_files(out: &Path, mapped: &[&str]) -> Result<()> {
    paths(out, mapped.iter().copied()).try_for_each(|path| Draft::new(&path).map(drop))
}

/// Checks that the format can hold each result of a call.
pub fn check_format(
    out: &Path,
    mapped: &[&str],
    kernel: &Kernel,
    arguments: &[Argument<'_>],
) -> Result<()> {
    let format = extension(out);
    if format != "png" && format != "npy" {
        return Ok(());
    }
    for (path, shape) in paths(out, mapped.iter().copied()).zip(kernel.result_shapes(arguments)?) {
        let checked = match shape {
            None => Err(anyhow!("the result holds objects: save it as .json or .csv")),
            Some(shape) if format == "png" => picture::layout(&shape).map(drop),
            Some(_) => Ok(()),
        };
        checked.with_context(|| cant_write(&path))?;
    }
    Ok(())
}
