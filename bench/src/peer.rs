//! GPU.js, which runs in a fresh Node.js process for each timing.

use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::node;
use crate::timing::Timed;

/// A way to run GPU.js.
#[derive(Clone, Copy)]
pub struct Mode {
    name: &'static str,
    /// `asyncMode` is what lets `webasm` use threads.
    asynchronous: bool,
    /// Whether it needs an X server of its own.
    xvfb: bool,
}

/// Installs GPU.js if need be, and returns the modes that it has here.
pub fn modes() -> Result<Vec<Mode>> {
    if !Path::new(node::HOME).join("node_modules/gpu.js").exists() {
        eprintln!("installing GPU.js");
        node::output(&mut node::command(&["npm", "install", "--ignore-scripts"]))
            .context("can't install GPU.js")?;
    }
    let mode = |name, asynchronous| Mode { name, asynchronous, xvfb: false };
    let mut modes = vec![mode("cpu", false), mode("webasm", false), mode("webasm", true)];
    let choices = [false, true].map(|xvfb| Mode { xvfb, ..mode("headlessgl", false) });
    match choices.into_iter().find(|it| node::answer(&mut it.command()).unwrap_or(false)) {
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
    pub fn time(&self, workload: &str, folder: &Path) -> Result<Timed> {
        let (style, file) =
            (if self.asynchronous { "async" } else { "sync" }, folder.join("result"));
        let milliseconds = node::answer(self.command().args([style, workload]).arg(&file))?;
        Ok(Timed { milliseconds, result: node::read(&file)? })
    }

    fn command(&self) -> Command {
        let wrapper: &[_] = if self.xvfb { &["xvfb-run", "-a"] } else { &[] };
        node::command(&[wrapper, &["node", "js/peer.js", self.name]].concat())
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GPU.js {}{}", self.name, if self.asynchronous { " async" } else { "" })
    }
}
