//! The OpenGL ES backends in a browser: devices on a WebGL context, and pictures on its canvas.

use std::sync::Arc;

use percell_backend_gles::{Gles, Options};
use percell_core::backend::{DeviceBuffer, Storage};
use percell_core::data::Shape;
use percell_core::{Error, Result};
use percell_signature::ArrayType;

use crate::buffer::Contents;
use crate::canvas::check_picture;
use crate::fallback::suits_fallback;
use crate::sources::Lineage;
use crate::{Buffer, Device, registry};

pub use percell_backend_gles::{Alpha, WebGl};

/// A [`Device`] that is known to be WebGL. Clones share it.
#[derive(Clone)]
pub struct WebGlDevice {
    /// The device itself.
    pub device: Device,
    backend: Gles,
}

impl WebGlDevice {
    /// Opens a device on a context. It runs each kernel or fails.
    pub fn open(context: &WebGl) -> Result<Self> {
        let backend = context.open(&Options::default())?;
        Ok(Self { device: Device::with_backend(backend.clone()), backend })
    }

    /// Opens `auto` on a context, unless that is no real GPU that passes its self-test.
    pub fn auto(context: &WebGl) -> Result<Self> {
        let backend = context.open(&Options::default().software(false))?;
        let device = Device::auto(Ok(Arc::new(backend.clone())), registry::best_cpu())?;
        Ok(Self { device, backend })
    }

    /// An argument that is a picture of shape `[height, width, 4]`, or an array of them. `fill` puts the rows
    /// in the bound texture, top first. It gives `None` if they have to come through the host instead.
    pub fn upload_with(&self, lengths: &[usize], fill: impl FnOnce()) -> Result<Option<Buffer>> {
        let Some(shape) = Shape::new(lengths).filter(|it| it.len() > 2) else { return Ok(None) };
        let stored = match self.backend.upload_with(shape, fill) {
            Err(error) if self.device.0.fallback.is_some() && suits_fallback(&error) => None,
            stored => stored?,
        };
        Ok(stored.map(|stored| {
            let ty = ArrayType::image(true);
            let mut contents = Contents::new(&self.device, ty, shape, shape.len() - 1);
            contents.storage = Storage::Device(stored).into();
            Buffer::new(contents)
        }))
    }
}

/// Opens `auto` where no context will do, for this reason.
pub fn auto_without_gpu(reason: Error) -> Result<Device> {
    Device::auto(Err(reason), registry::best_cpu())
}

/// A picture that was shown before it was known to be sound.
pub struct Frame(percell_backend_gles::Frame, Lineage);

impl Frame {
    /// Whether it is known to be sound by now, or its fault. This neither waits nor reads back.
    pub fn peek(&self) -> Result<bool> {
        self.0.peek().map_err(|it| self.1.locate(it))
    }

    /// Reads its status back, and reports any fault.
    pub fn wait(&self) -> Result<()> {
        self.0.wait().map_err(|it| self.1.locate(it))
    }
}

impl Buffer {
    /// Draws its picture at the bottom left of a context's canvas. One that was computed in that context is
    /// neither waited for nor read back, so a [`Frame`] tells of its fault.
    pub fn show(&self, context: &WebGl, alpha: Alpha) -> Result<Option<Frame>> {
        check_picture(self.is_picture())?;
        if let Some((picture, size)) = self.picture_on_gpu()
            && let Some(frame) = context.show(picture, size, alpha)?
        {
            return Ok(Some(Frame(frame, self.0.lineage.clone())));
        }
        let size = [self.0.shape[1], self.0.shape[0]];
        self.with_elements(|it| context.show_pixels(it.bytes(), size, alpha))?.map(|()| None)
    }

    /// [`WebGl::lend`], with this buffer if it is a picture.
    pub fn lend(&self, context: &WebGl, work: impl FnOnce(bool)) -> Result<()> {
        context.lend(self.picture_on_gpu(), work)
    }

    /// Its picture and the size of that, unless the CPU has had to compute it again.
    fn picture_on_gpu(&self) -> Option<(&dyn DeviceBuffer, [usize; 2])> {
        let Some(Storage::Device(stored)) = self.0.storage.get() else { return None };
        let is_current = self.is_picture() && self.0.recovery.elements().is_none();
        is_current.then(|| (&**stored, [self.0.shape[1], self.0.shape[0]]))
    }
}
