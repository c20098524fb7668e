//! What is timed through Node.js, in a fresh process each time: GPU.js, plain JavaScript, and percell's
//! own package.

use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::node;
use crate::timing::Timed;

/// A library, and a way to run it.
#[derive(Clone, Copy)]
pub struct Mode {
    title: &'static str,
    library: &'static str,
    /// A kernel's settings and its `mode`, as JSON.
    settings: &'static str,
    /// Whether it needs an X server of its own.
    xvfb: bool,
}

pub const PLAIN: Mode = Mode::new("JavaScript", "plain", "{}");
/// The package as `npm run build` made it.
pub const PACKAGE: [Mode; 2] = [
    Mode::new("simd", "../../bindings/node", r#"{"mode":"simd"}"#),
    Mode::new("simd, fastMath", "../../bindings/node", r#"{"mode":"simd","fastMath":true}"#),
];

/// Installs GPU.js if need be, and returns the modes that it has here.
pub fn modes() -> Result<Vec<Mode>> {
    if !Path::new(node::HOME).join("node_modules/gpu.js").exists() {
        eprintln!("installing GPU.js");
        node::output(&mut node::command(&["npm", "install", "--ignore-scripts"]))
            .context("can't install GPU.js")?;
    }
    let mut modes = vec![
        Mode::new("GPU.js cpu", "gpu.js", r#"{"mode":"cpu"}"#),
        Mode::new("GPU.js webasm", "gpu.js", r#"{"mode":"webasm"}"#),
        // `asyncMode` is what lets `webasm` use threads.
        Mode::new("GPU.js webasm async", "gpu.js", r#"{"mode":"webasm","asyncMode":true}"#),
    ];
    let headless = Mode::new("GPU.js headlessgl", "gpu.js", r#"{"mode":"headlessgl"}"#);
    match [false, true].map(|xvfb| Mode { xvfb, ..headless }).into_iter().find(Mode::is_available) {
        Some(headless) => modes.push(headless),
        None => println!(
            "- GPU.js's `headlessgl` is left out, since it isn't built or has no X server. It is \
             the fastest mode for some workloads, so their ratios are too high. \
             docs/performance.md says how to build it."
        ),
    }
    Ok(modes)
}

impl Mode {
    const fn new(title: &'static str, library: &'static str, settings: &'static str) -> Self {
        Self { title, library, settings, xvfb: false }
    }

    pub fn is_available(&self) -> bool {
        node::answer(&mut self.command()).unwrap_or(false)
    }

    pub fn time(&self, workload: &str, folder: &Path) -> Result<Timed> {
        let file = folder.join("result");
        let milliseconds = node::answer(self.command().arg(workload).arg(&file))?;
        Ok(Timed { milliseconds, result: node::read(&file)? })
    }

    fn command(&self) -> Command {
        let wrapper: &[_] = if self.xvfb { &["xvfb-run", "-a"] } else { &[] };
        node::command(&[wrapper, &["node", "js/time.js", self.library, self.settings]].concat())
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.title)
    }
}
