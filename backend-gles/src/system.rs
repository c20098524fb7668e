//! Opens a device on one of the system's GPUs, or in an app's context.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use percell_core::backend::DeviceKind;
use percell_core::host::DefaultFloats;
use percell_core::{Error, Result};
use percell_gpu::unavailable;

use crate::context::Context;
use crate::egl::{self, Gpu};
use crate::open::{on, refusal};
use crate::{Gles, Options};

impl Gles {
    /// Opens a device on a headless context that percell makes. It can be used from any thread, and
    /// leaves the caller's current context alone.
    pub fn open(options: &Options) -> Result<Self> {
        // The driver's threads and the self-test must not get the host's setting.
        let _floats = DefaultFloats::enter();
        best(options)
    }

    /// Opens a device on the context that is current on this thread. `loader` gives the address of
    /// a function such as `glDrawArrays`, or null.
    ///
    /// Every call puts the context's state back as it found it. A call from another thread is an
    /// error, and what is dropped there is freed by the next call on this one.
    ///
    /// # Safety
    ///
    /// `loader` must give that context's functions, which must stay callable for as long as the
    /// device, its programs or its buffers live.
    pub unsafe fn adopt(
        mut loader: impl FnMut(&CStr) -> *const c_void,
        options: &Options,
    ) -> Result<Self> {
        let _floats = DefaultFloats::enter();
        // SAFETY: the caller's promise.
        let context = unsafe { Context::adopt(&mut loader) }?;
        let device = on(context.clone(), options, || Ok(context.clone()))?;
        device.trim().map(|()| device)
    }

    /// [Adopts](Self::adopt) the context that the system's EGL has current on this thread.
    pub fn adopt_egl(options: &Options) -> Result<Self> {
        // SAFETY: that loader gives the current context's functions, and they stay loaded.
        unsafe { Self::adopt(egl::current_loader()?, options) }
    }
}

/// The name of each GPU that [`Options::gpu`] can pick. If one is `unusable`, or there is none,
/// opening a device says why.
pub fn gpus() -> Vec<String> {
    let _floats = DefaultFloats::enter();
    let name = |gpu| Context::create(gpu).map_or("unusable".into(), |it| it.info.renderer.clone());
    egl::gpus().into_iter().flatten().map(name).collect()
}

/// Opens the first real GPU that works, or failing that a software one.
fn best(options: &Options) -> Result<Gles> {
    if !options.software && egl::has_only_software()? {
        return Err(unavailable("EGL has only a software driver"));
    }
    let mut gpus: Vec<_> = egl::gpus()?.into_iter().enumerate().collect();
    if let Some(index) = options.gpu {
        let count = gpus.len();
        gpus.retain(|it| it.0 == index);
        if gpus.is_empty() {
            let message = format!("there is no GPU {index}: EGL lists {count}, numbered from 0");
            return Err(unavailable(message));
        }
    }
    let (mut software, mut refusals) = (Vec::new(), Vec::new());
    let open = |index: usize, gpu: Gpu, context: Arc<Context>| {
        if !options.software && context.info.kind() == DeviceKind::SoftwareGpu {
            return Err(refusal(&context.info, "it is a software driver"));
        }
        // Each trial has a new context if the driver allows, in case failing breaks it.
        let device = on(context, options, || Context::create(gpu));
        device.map(|it| Gles { report: it.report.with("gpu", index), ..it })
    };
    for (index, gpu) in gpus {
        match Context::create(gpu) {
            Ok(context) if context.info.kind() == DeviceKind::SoftwareGpu => {
                software.push((index, gpu, context))
            }
            context => match context.and_then(|context| open(index, gpu, context)) {
                Ok(device) => return Ok(device),
                Err(error) => refusals.push(error),
            },
        }
    }
    for (index, gpu, context) in software {
        match open(index, gpu, context) {
            Ok(device) => return Ok(device),
            Err(error) => refusals.push(error),
        }
    }
    let reasons: Vec<_> = refusals.iter().map(Error::message).collect();
    let summary = unavailable(reasons.join("; "));
    Err(if refusals.len() == 1 { refusals.remove(0) } else { summary })
}
