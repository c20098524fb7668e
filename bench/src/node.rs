//! Runs the benchmark's JavaScript, and reads the files that it writes.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

/// The folder with `package.json`.
pub const HOME: &str = env!("CARGO_MANIFEST_DIR");

/// A command that runs in [`HOME`].
pub fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(HOME);
    command
}

/// Runs a command, and returns what it prints.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("can't start `{program}`"))?;
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    if !output.status.success() {
        // xvfb-run merges the two streams.
        bail!("{}", if errors.trim().is_empty() { printed.trim() } else { errors.trim() });
    }
    Ok(printed.into_owned())
}

/// Runs a script whose last line of output is JSON.
pub fn answer<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    let printed = output(command)?;
    Ok(serde_json::from_str(printed.lines().last().unwrap_or_default())?)
}

/// The contents of a typed array that a script saved.
pub fn read<T: bytemuck::Pod>(file: &Path) -> Result<Vec<T>> {
    let bytes = std::fs::read(file).with_context(|| format!("can't read {}", file.display()))?;
    Ok(bytemuck::pod_collect_to_vec(&bytes))
}
