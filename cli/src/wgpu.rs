//! The flags and listings that concern only the `wgpu` backend.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use percell::Device;
use percell::wgpu::{self, Options, WgpuDevice};

use crate::call::{Call, Missing};
use crate::devices::{Choice, numbered};

pub const NAME: &str = "wgpu";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Wgsl,
    Msl,
    Spirv,
}

/// `percell emit --language`.
pub fn emit(call: &Call, language: Language, stdout: &mut impl Write) -> Result<()> {
    if !["auto", NAME].contains(&&*call.backend) {
        let message = format!("--language needs `{NAME}`, not `{}`\n", call.backend);
        Err(clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message))?;
    }
    let device = wgpu::offline(match language {
        Language::Wgsl => wgpu::Language::Wgsl,
        Language::Msl => wgpu::Language::Msl,
        Language::Spirv => wgpu::Language::SpirV,
    });
    let (kernel, arguments) = call.prepare_on(|| Ok(device), Missing::Guess)?;
    let bytes = match kernel.binary(&arguments)? {
        Some(_) if io::stdout().is_terminal() => {
            bail!("SPIR-V is binary: send it to a file, or pipe it to `spirv-dis`")
        }
        Some(binary) => binary,
        None => kernel.code(&arguments)?.unwrap_or_default().into_bytes(),
    };
    Ok(stdout.write_all(&bytes)?)
}

/// Opens the backend. A kernel that won't run needs no driver, unless a GPU is named.
pub fn open(gpu: Option<usize>, will_run: bool) -> Result<Device> {
    if gpu.is_none() && !will_run {
        return Ok(wgpu::offline(wgpu::Language::Wgsl));
    }
    Ok(WgpuDevice::open(&gpu.into_iter().fold(Options::default(), Options::gpu))?.into())
}

/// Where there is a choice, each GPU that `--gpu` can pick.
pub fn gpus() -> Vec<Choice> {
    let open = |index| WgpuDevice::open(&Options::default().gpu(index)).map(Device::from);
    numbered(NAME, wgpu::gpus().len(), open)
}
