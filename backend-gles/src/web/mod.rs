//! A browser's WebGL: devices on a page's context, pictures on its canvas, and its images as arrays.

mod painter;
mod unblocked;

use std::any::Any;
use std::sync::Arc;

use percell_core::backend::{DeviceBuffer, DeviceKind};
use percell_core::data::{Element, Shape};
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::{Buffer, Watch};
use wasm_bindgen::JsValue;

use crate::array::{Backing, GlArray};
use crate::context::{Context, Driver};
use crate::device::GlDevice;
use crate::gl::{Gl, Texels, Texture};
use crate::layout::{Format, Grid, Layout};
use crate::transfer::Pages;
use crate::{Gles, Options, open};
pub use painter::{Alpha, Painter};

/// A WebGL context. Once it is lost, so is all that was made on it; make another of these when it is restored.
#[derive(Clone)]
pub struct WebGl(Arc<Context>);

/// The status of a picture that was shown, which may still turn out to have a fault.
pub struct Frame(Watch<GlDevice>);

impl Frame {
    /// Whether it is known to be sound by now, or its fault. This neither waits nor reads back.
    pub fn peek(&self) -> Result<bool> {
        self.0.peek()
    }

    /// Reads its status back, and reports any fault.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }
}

impl WebGl {
    /// Takes a `WebGLRenderingContext` or a `WebGL2RenderingContext`. If the page draws with it too, it
    /// `is_shared`, and every call puts its state back as it found it.
    pub fn new(context: &JsValue, is_shared: bool) -> Result<Self> {
        Gl::load(context, is_shared).map(|gl| Self(Context::new(gl)))
    }

    /// Whether its driver runs on the CPU, as far as the browser tells.
    pub fn is_software(&self) -> bool {
        self.0.info.kind() == DeviceKind::SoftwareGpu
    }

    /// Opens a device on it, with the best tier that passes the self-test.
    pub fn open(&self, options: &Options) -> Result<Gles> {
        if !options.software && self.is_software() {
            return Err(open::refusal(&self.0.info, "it is a software driver"));
        }
        let device = open::on(self.0.clone(), options, || Ok(self.0.clone()))?;
        device.trim().map(|()| device)
    }

    /// Call this on `webglcontextlost`, since nothing shows it once the context is restored.
    pub fn note_loss(&self) {
        self.0.note_loss();
    }

    /// Draws a picture of this size at the bottom left of the canvas, without waiting for it. It gives `None`
    /// unless the picture is one texture of this context.
    pub fn show(
        &self,
        picture: &dyn DeviceBuffer,
        size: [usize; 2],
        alpha: Alpha,
    ) -> Result<Option<Frame>> {
        let Some((buffer, texture)) = self.texture_of(picture, size) else { return Ok(None) };
        self.0.enter(|| {
            self.0.with(|Driver { gl, painter, .. }| painter.show(gl, texture, alpha))?;
            let frame = Frame(buffer.watch());
            // This puts the question to the GPU. A fault stays with the frame, for the next peek.
            let _ = frame.peek();
            Ok(Some(frame))
        })
    }

    /// Likewise for RGBA bytes, bottom row first.
    pub fn show_pixels(
        &self,
        bytes: &[u8],
        [width, height]: [usize; 2],
        alpha: Alpha,
    ) -> Result<()> {
        let side = self.0.info.limits.side;
        if width.max(height) > side {
            let message = format!("this WebGL context can show at most {side} x {side} pixels");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.0.with(|Driver { gl, painter, .. }| {
            let texture = gl.texture(Format::PIXELS, width, height)?;
            gl.write_texels(&texture, 0, Texels::Host(bytes));
            painter.show(gl, &texture, alpha)
        })
    }

    /// Calls `work`, which may bind and fill a texture on unit 0, in the state that a run has. If `picture`
    /// is one texture of this context, that is the framebuffer, and `work` is told so.
    pub fn lend(
        &self,
        picture: Option<(&dyn DeviceBuffer, [usize; 2])>,
        work: impl FnOnce(bool),
    ) -> Result<()> {
        let texture = picture.and_then(|(picture, size)| self.texture_of(picture, size));
        self.0.enter(|| {
            if let Some((_, texture)) = texture {
                self.0.with(|driver| driver.gl.attach(&[texture]))?;
            }
            work(texture.is_some());
            Ok(())
        })
    }

    fn texture_of<'a>(
        &self,
        picture: &'a dyn DeviceBuffer,
        size: [usize; 2],
    ) -> Option<(&'a Buffer<GlDevice>, &'a Texture)> {
        let buffer = (picture as &dyn Any).downcast_ref::<Buffer<GlDevice>>()?;
        let Backing::Textures(Pages { textures, .. }) = &buffer.array.backing else { return None };
        let [texture] = &textures[..] else { return None };
        let is_here = Arc::ptr_eq(&buffer.device().context, &self.0);
        let fits = texture.format == Format::PIXELS && [texture.width, texture.height] == size;
        (is_here && fits).then_some((buffer, texture))
    }
}

impl Gles {
    /// Bytes whose shape ends with a width and 4, unless one texture can't hold their rows. `fill` puts them
    /// in the bound texture, as `texSubImage2D` does with an image.
    pub fn upload_with(
        &self,
        shape: Shape,
        fill: impl FnOnce(),
    ) -> Result<Option<Box<dyn DeviceBuffer>>> {
        let (GlDevice { context, profile }, count) = (&self.runtime.device, shape.elements());
        let [.., width @ (1..), 4] = *shape else { return Ok(None) };
        let Some(grid) = Grid::exact(width, count / 4 / width, profile) else { return Ok(None) };
        let layout = Layout { format: Format::PIXELS, lanes: 4, quad_row: None, grid };
        let pages = context.enter(|| {
            let pages = context.with(|Driver { gl, .. }| {
                Pages::new(gl, layout).inspect(|it| gl.bind_texture(0, &it.textures[0]))
            })?;
            fill();
            Ok(pages)
        })?;
        let array = Arc::new(GlArray::new(context, Backing::Textures(pages), count));
        Ok(Some(Box::new(Buffer::new(&self.runtime, array, Element::U8, count))))
    }
}
