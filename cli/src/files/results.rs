//! Printing and saving what a run gives.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use percell::{Buffer, Outputs};

use super::draft::{Draft, cant_write};
use super::{destination, extension, json, npy, picture, table};
use crate::numbers::{Numbers, with_values};

/// The key of the kernel's own output, among those of its mapped functions.
const RESULT: &str = "result";

/// Checks the path of `--out` before any work is done.
pub fn result_path(written: &str) -> Result<PathBuf, &'static str> {
    let known = ["npy", "json", "csv", "png"].contains(&extension(written.as_ref()).as_str());
    known.then(|| written.into()).ok_or("a result is saved as .npy, .json, .csv or .png")
}

fn write_json(result: &Buffer, indent: usize, out: &mut impl Write) -> Result<()> {
    if result.field_names().len() > 0 {
        return table::write_json(result, indent + 1, out);
    }
    let numbers = Numbers::as_kernels_see(result)?;
    Ok(with_values!(numbers, values => json::write(&values, result.shape(), indent + 1, out))?)
}

/// Prints an array, or for a kernel map an object with one for each output.
pub fn print(outputs: &Outputs, out: &mut impl Write) -> Result<()> {
    if outputs.mapped().len() == 0 {
        write_json(outputs.result(), 0, out)?;
        return Ok(writeln!(out)?);
    }
    ensure!(
        outputs.get(RESULT).is_none(),
        "the kernel's own output is printed as `{RESULT}`: rename that function, or use --out"
    );
    let mut opening = "{\n";
    for (name, result) in [(RESULT, outputs.result())].into_iter().chain(outputs.mapped()) {
        let key = format!("  \"{name}\": ");
        write!(out, "{opening}{key}")?;
        write_json(result, key.chars().count(), out)?;
        opening = ",\n";
    }
    Ok(writeln!(out, "\n}}")?)
}

/// Saves the kernel's own output as `STEM.EXT`, and a mapped function's as `STEM.NAME.EXT`. No file is
/// replaced until all are written.
pub fn save(outputs: &Outputs, path: &Path) -> Result<()> {
    let paths = destination::paths(path, outputs.mapped().map(|(name, _)| name));
    let results = [outputs.result()].into_iter().chain(outputs.mapped().map(|(_, it)| it));
    let mut drafts = Vec::new();
    for (path, result) in paths.zip(results) {
        let draft = Draft::new(&path)?;
        write(result, &extension(&path), draft.file()).with_context(|| cant_write(&path))?;
        drafts.push(draft);
    }
    // The kernel's own is last, so that it stays as it was if any of them can't be replaced.
    Draft::persist_all(drafts.into_iter().rev())
}

fn write(result: &Buffer, format: &str, file: &File) -> Result<()> {
    let mut out = BufWriter::new(file);
    match format {
        "npy" => {
            let numbers = Numbers::as_kernels_see(result)?;
            with_values!(numbers, values => npy::write(&values, result.shape(), &mut out))?
        }
        "csv" => table::write_csv(result, &mut out)?,
        "png" => picture::write(result, &mut out)?,
        _ => {
            write_json(result, 0, &mut out)?;
            writeln!(out)?;
        }
    }
    Ok(out.flush()?)
}
