//! The flags and listings that concern only the OpenGL ES backends.

use anyhow::Result;
use percell::Device;
use percell::gles::{self, GlesDevice, Options, Tier};

use crate::devices::{Choice, numbered};

/// Where `--help` lists the flags that need a GPU.
pub const HEADING: &str = "GPU options";

#[derive(clap::Args)]
pub struct Flags {
    /// Run on the GPU with this number in `percell devices`: through OpenGL ES, or `--backend wgpu`
    #[arg(long, value_name = "NUMBER", help_heading = HEADING)]
    pub gpu: Option<usize>,
    /// Keep floats in RGBA8 textures, for an OpenGL ES driver whose float textures are faulty
    #[arg(long, help_heading = HEADING)]
    pub packed: bool,
}

fn tier(backend: &str) -> Option<Tier> {
    [Tier::Gles2, Tier::Gles3, Tier::Gles31].into_iter().find(|it| it.name() == backend)
}

impl Flags {
    /// Opens a backend. A kernel that won't run needs no driver, unless a flag asks for one.
    pub fn open(&self, backend: &str, will_run: bool) -> Result<Device> {
        let mut options = Options::default().packed(self.packed);
        match tier(backend) {
            #[cfg(feature = "wgpu")]
            _ if backend == crate::wgpu::NAME && !self.packed => {
                return crate::wgpu::open(self.gpu, will_run);
            }
            Some(tier) if self.is_empty() && !will_run => return Ok(gles::offline(tier)),
            _ if self.is_empty() => return Ok(Device::open(backend)?),
            Some(tier) => options = options.tier(tier),
            None if ["auto", "gles"].contains(&backend) => {}
            None => {
                let need =
                    if self.packed { "--packed needs OpenGL ES" } else { "--gpu needs a GPU" };
                let message = format!("{need}, not `{backend}`\n");
                Err(clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message))?;
            }
        }
        Ok(GlesDevice::open(&self.gpu.into_iter().fold(options, Options::gpu))?.into())
    }

    pub fn is_empty(&self) -> bool {
        self.gpu.is_none() && !self.packed
    }
}

/// Where there is a choice, each GPU that `--gpu` can pick and the best that works on it.
pub fn gpus() -> Vec<Choice> {
    let open = |index| GlesDevice::open(&Options::default().gpu(index)).map(Device::from);
    numbered("gles", gles::gpus().len(), open)
}
