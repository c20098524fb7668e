//! Counts the instructions of a call, under the emulator that scripts/count-arm64 sets up.

use std::path::Path;

use anyhow::{Result, ensure};
use percell::Device;

use crate::workload::Workload;

/// The calls after which `simd` has compiled its interior, and tried each schedule.
const WARMING_CALLS: usize = 7;

/// The instructions that this thread has run, which qemu/count.c writes to a file when it is asked so.
fn so_far(file: &Path) -> Result<f64> {
    #[cfg(unix)]
    let _ = std::os::unix::process::parent_id();
    Ok(std::fs::read_to_string(file)?.parse()?)
}

fn of_a_call(workload: &Workload, backend: &str, warming_calls: usize, file: &Path) -> Result<f64> {
    let (mut call, mut result) =
        (workload.call_into(&Device::open(backend)?)?, vec![0.0; workload.numbers()]);
    (0..warming_calls).try_for_each(|_| call(&mut result))?;
    let before = so_far(file)?;
    call(&mut result)?;
    let count = so_far(file)? - before;
    ensure!(workload.accepts(&result), "`{backend}` gave a wrong result");
    Ok(count)
}

/// Prints a table of generated code against the portable tier.
pub fn print(names: &[String], file: &Path) -> Result<()> {
    let (folder, mut logarithms) = (tempfile::tempdir()?, 0.0);
    println!(
        "| Millions of instructions | simd | simd-portable | Ratio |\n| --- | --- | --- | --- |"
    );
    for name in names {
        let workload = Workload::load(name, folder.path())?;
        let generated = of_a_call(&workload, "simd", WARMING_CALLS, file)? / 1e6;
        let portable = of_a_call(&workload, "simd-portable", 1, file)? / 1e6;
        logarithms += (generated / portable).ln();
        println!("| {name} | {generated:.1} | {portable:.1} | {:.2} |", generated / portable);
    }
    println!("| **geometric mean** | | | **{:.2}** |", (logarithms / names.len() as f64).exp());
    Ok(())
}
