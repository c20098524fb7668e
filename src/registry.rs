//! The backends that this build has, by name.

use std::sync::Arc;

#[cfg(all(feature = "gles", not(target_arch = "wasm32")))]
use percell_backend_gles::{Gles, Options, Tier};
use percell_core::backend::Backend;
use percell_core::{Error, ErrorKind, Result};

type Opened = Result<Arc<dyn Backend>>;

/// A backend's name, and how to open it.
type Entry = (&'static str, fn() -> Opened);

const BACKENDS: &[Entry] = &[
    #[cfg(feature = "cpu")]
    ("cpu", || Ok(Arc::new(percell_backend_cpu::Cpu::default()))),
    #[cfg(feature = "simd")]
    ("simd", || Ok(Arc::new(percell_backend_simd::Simd::fastest()))),
    #[cfg(feature = "simd")]
    ("simd-portable", || Ok(Arc::new(percell_backend_simd::Simd::portable()))),
    #[cfg(all(feature = "gles", not(target_arch = "wasm32")))]
    ("gles", || gles(Options::default())),
    #[cfg(all(feature = "gles", not(target_arch = "wasm32")))]
    ("gles2", || gles(Options::default().tier(Tier::Gles2))),
    #[cfg(all(feature = "gles", not(target_arch = "wasm32")))]
    ("gles3", || gles(Options::default().tier(Tier::Gles3))),
    #[cfg(all(feature = "gles", not(target_arch = "wasm32")))]
    ("gles31", || gles(Options::default().tier(Tier::Gles31))),
    #[cfg(feature = "wgpu")]
    ("wgpu", || wgpu(true)),
];

/// What `auto` tries, in order. Where OpenGL ES is the system's own, it comes first: it reaches
/// older GPUs, and has been run on more drivers.
const REAL_GPUS: &[fn() -> Opened] = &[
    #[cfg(all(feature = "wgpu", any(target_vendor = "apple", windows)))]
    || wgpu(false),
    #[cfg(all(feature = "gles", not(target_arch = "wasm32")))]
    || gles(Options::default().software(false)),
    #[cfg(all(feature = "wgpu", not(any(target_vendor = "apple", windows))))]
    || wgpu(false),
];

#[cfg(all(feature = "gles", not(target_arch = "wasm32")))]
fn gles(options: Options) -> Opened {
    Ok(Arc::new(Gles::open(&options)?))
}

#[cfg(feature = "wgpu")]
fn wgpu(software: bool) -> Opened {
    use percell_backend_wgpu::{Options, Wgpu};
    Ok(Arc::new(Wgpu::open(&Options::default().software(software))?))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    BACKENDS.iter().map(|(name, _)| *name)
}

pub fn open(name: &str) -> Opened {
    let Some((_, open)) = BACKENDS.iter().find(|(it, _)| *it == name) else {
        let known: Vec<_> = ["auto"].into_iter().chain(names()).collect();
        return Err(Error::new(ErrorKind::Unavailable, format!("there is no backend `{name}`"))
            .with_help(format!("this build has {}", known.join(", "))));
    };
    open()
}

/// The fastest backend on the host's processor.
pub fn best_cpu() -> Opened {
    open("simd").or_else(|_| open("cpu"))
}

/// A real GPU that passes its self-test. A software rasteriser is slower than our own CPU code.
pub fn real_gpu() -> Opened {
    let mut refusals = Vec::new();
    for open in REAL_GPUS {
        match open() {
            Ok(gpu) => return Ok(gpu),
            Err(refusal) => refusals.push(refusal),
        }
    }
    let reasons: Vec<_> = refusals.iter().map(Error::message).collect();
    Err(match &refusals[..] {
        [] => Error::new(ErrorKind::Unavailable, "this build has no GPU backend"),
        [only] => only.clone(),
        _ => Error::new(ErrorKind::Unavailable, reasons.join("; ")),
    })
}
