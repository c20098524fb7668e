//! `percell run`.

mod compare;
mod difference;
mod progress;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use percell::{Argument, Kernel};

use crate::call::{self, Call, Missing};
use crate::files;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    call: Call,
    /// Compute only a box of the output, from its first cell and its size
    #[arg(long, value_name = "X[,Y[,Z]]:W[,H[,D]]", value_parser = region)]
    region: Option<Region>,
    /// Run on every backend, or on the one named, and show where each differs from `cpu`
    #[arg(long)]
    compare: bool,
    /// Save the result to a .npy, .json, .csv or .png file
    #[arg(long, value_name = "FILE", value_parser = files::result_path)]
    out: Option<PathBuf>,
}

#[derive(Clone)]
struct Region {
    origin: Vec<usize>,
    size: Vec<usize>,
}

fn region(text: &str) -> Result<Region, &'static str> {
    let halves = text.split_once(':').map(|(origin, size)| (call::size(origin), call::size(size)));
    match halves {
        Some((Ok(origin), Ok(size))) if origin.0.len() == size.0.len() => {
            Ok(Region { origin: origin.0, size: size.0 })
        }
        _ => {
            Err("a region is its first cell and its size, with as many axes, such as 0,240:640,240")
        }
    }
}

impl Run {
    pub fn execute(&self, stdout: &mut impl Write) -> Result<()> {
        self.out.iter().try_for_each(|out| files::check_files(out, &self.call.mapped()))?;
        if self.compare {
            return self.compare(stdout);
        }
        let (kernel, arguments) = self.call.prepare(Missing::Refuse)?;
        let kernel = self.narrowed(kernel);
        self.check_format(&kernel, &arguments)?;
        let outputs = progress::run(&kernel, &arguments, "")?;
        if let Some(reason) = kernel.fallback_reason() {
            eprintln!("note: the kernel ran on the CPU, because {}", reason.message());
        }
        match &self.out {
            Some(path) => files::save(&outputs, path),
            None => files::print(&outputs, stdout),
        }
    }

    fn check_format(&self, kernel: &Kernel, arguments: &[Argument<'_>]) -> Result<()> {
        let check = |out| files::check_format(out, &self.call.mapped(), kernel, arguments);
        self.out.as_deref().map_or(Ok(()), check)
    }

    fn narrowed(&self, kernel: Kernel) -> Kernel {
        match &self.region {
            Some(Region { origin, size }) => kernel.region(origin, size),
            None => kernel,
        }
    }
}
