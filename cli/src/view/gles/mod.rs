//! A window on X11 or Wayland. Kernels run in its own OpenGL ES context, so no picture is read back.

mod painter;
mod window;

use anyhow::Result;
use percell::gles::{GlesDevice, Options};
use percell::{Buffer, Device, Precision};
use winit::event_loop::ActiveEventLoop;
use winit::window::WindowAttributes;

use super::banner::Banner;
use super::layout::Rectangle;
use super::wrong_call;
use crate::call::Call;
use painter::{Painter, Slot};
use window::Window;

/// Says what the display lacks, where winit would panic.
pub fn check_display() -> Result<(), &'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|it| !it.is_empty());
    let is_x11 = !(is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET")) && is_set("DISPLAY");
    if is_x11 && xkbcommon_dl::x11::xkbcommon_x11_option().is_none() {
        return Err("X11 needs libxkbcommon-x11, which is not installed");
    }
    Ok(())
}

/// What is to run the kernel.
pub enum Runner {
    Window(Options),
    Other(Device),
}

impl Runner {
    pub fn new(call: &Call) -> Result<Self> {
        if call.gles.gpu.is_some() {
            return Err(wrong_call("a window draws on its display's GPU, so it takes no --gpu"));
        }
        let needs_cpu = call.checked || call.precision == Precision::Double;
        let options = match call.backend.as_str() {
            "auto" => (!needs_cpu).then(Options::default),
            name => Options::named(name).ok(),
        };
        Ok(match options {
            Some(options) => Self::Window(options.packed(call.gles.packed)),
            None => Self::Other(call.gles.open(&call.backend, true)?),
        })
    }
}

/// A frame that is ready to be shown.
pub struct Picture {
    texture: u32,
    size: [u32; 2],
    /// Owns the texture, if the window's GPU drew it.
    _buffer: Buffer,
}

pub struct Screen {
    /// The device, if it lives in the window's context.
    gpu: Option<GlesDevice>,
    painter: Painter,
    /// Last, because all else needs its context while it is dropped.
    window: Window,
}

impl Screen {
    /// Opens a window, and gives the device whose pictures it shows.
    pub fn open(
        events: &ActiveEventLoop,
        attributes: WindowAttributes,
        runner: Runner,
    ) -> Result<(Self, Device)> {
        let window = Window::open(events, attributes)?;
        let painter = Painter::new(&window)?;
        let (device, gpu) = match runner {
            Runner::Other(device) => (device, None),
            Runner::Window(options) => {
                let gpu = window.adopt(&options)?;
                (gpu.clone().into(), Some(gpu))
            }
        };
        Ok((Self { gpu, painter, window }, device))
    }

    pub fn window(&self) -> &winit::window::Window {
        &self.window.handle
    }

    /// Follows the window's size, and gives it in pixels.
    pub fn fit(&mut self) -> Result<[u32; 2]> {
        Ok(self.window.fit_surface())
    }

    pub fn picture(&self, buffer: &Buffer, size: [u32; 2]) -> Result<Picture> {
        let texture = match &self.gpu {
            Some(gpu) => gpu.export(buffer)?.name,
            None => {
                let pixels = buffer.to_pixels()?;
                let rows: Vec<_> = pixels.chunks_exact(size[0] as usize * 4).rev().collect();
                self.painter.upload(Slot::Picture, size, &rows.concat())?
            }
        };
        Ok(Picture { texture, size, _buffer: buffer.clone() })
    }

    pub fn show(
        &mut self,
        picture: Option<&Picture>,
        banner: Option<Banner>,
        window: [u32; 2],
    ) -> Result<()> {
        let picture = picture.map(|it| (it.texture, Rectangle::fitted(it.size, window)));
        let banner = banner.map(|Banner { size, pixels }| {
            anyhow::Ok((
                self.painter.upload(Slot::Banner, size, &pixels)?,
                Rectangle::atop(size, window),
            ))
        });
        self.painter.paint(picture.into_iter().chain(banner.transpose()?));
        self.window.present()
    }
}
