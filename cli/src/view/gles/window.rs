//! A window with an OpenGL ES context.

#![expect(unsafe_code, reason = "EGL takes the window system's raw handles")]

use std::fmt::Display as Printable;
use std::num::NonZeroU32;

use anyhow::{Context, Result, anyhow};
use glutin::api::egl::config::Config;
use glutin::api::egl::context::PossiblyCurrentContext;
use glutin::api::egl::display::Display;
use glutin::api::egl::surface::Surface;
use glutin::config::{Api, ColorBufferType, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
use glutin::display::GetGlDisplay;
use glutin::error::ErrorKind;
use glutin::platform::x11::X11GlConfigExt;
use glutin::prelude::*;
use glutin::surface::{SurfaceAttributesBuilder, SwapInterval, WindowSurface};
use percell::gles::{GlesDevice, Options};
use winit::event_loop::ActiveEventLoop;
use winit::platform::x11::WindowAttributesExtX11;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::WindowAttributes;

use crate::view::open_window;

/// Its context is current on this thread for as long as it lives.
pub struct Window {
    // In the order in which they must be dropped.
    context: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    pub handle: winit::window::Window,
}

fn no_gl(reason: impl Printable) -> anyhow::Error {
    anyhow!(
        "the display has no OpenGL ES: {reason}\n  \
         = help: install a driver; on Debian or Ubuntu, libegl1, libgles2 and libgl1-mesa-dri"
    )
}

/// Eight bits a channel, so that the screen shows a kernel's bytes, and as little else as can be.
fn plainest_config(display: &Display) -> Result<Config> {
    let template = ConfigTemplateBuilder::new().with_api(Api::GLES2).with_alpha_size(0);
    let template = template.with_depth_size(0).with_stencil_size(0).build();
    // SAFETY: the template names no native window.
    let configs = unsafe { display.find_configs(template) }.map_err(no_gl)?;
    let bytes = Some(ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 });
    configs
        .min_by_key(|it| (it.color_buffer_type() != bytes, it.num_samples(), it.alpha_size()))
        .ok_or_else(|| no_gl("EGL can draw to no window"))
}

fn non_zero(length: u32) -> NonZeroU32 {
    NonZeroU32::new(length).unwrap_or(NonZeroU32::MIN)
}

impl Window {
    pub fn open(events: &ActiveEventLoop, mut attributes: WindowAttributes) -> Result<Self> {
        // SAFETY: the handle is the event loop's, and the window is dropped before that ends.
        let display = unsafe { Display::new(events.display_handle()?.as_raw()) };
        let display = display.map_err(|error| match error.error_kind() {
            ErrorKind::NotFound => no_gl("libEGL is not installed"),
            _ => no_gl(format!("EGL found no driver ({error})")),
        })?;
        let config = plainest_config(&display)?;

        if let Some(visual) = config.x11_visual() {
            attributes = attributes.with_x11_visual(visual.visual_id() as u32);
        }
        let handle = open_window(events, attributes)?;
        let (raw, size) = (handle.window_handle()?.as_raw(), handle.inner_size());

        // A driver gives its latest version that can stand in for the one asked for.
        let create = |major| {
            let api = ContextApi::Gles(Some(Version::new(major, 0)));
            let attributes = ContextAttributesBuilder::new().with_context_api(api).build(Some(raw));
            // SAFETY: `raw` is the window's handle, and the window outlives the context.
            unsafe { display.create_context(&config, &attributes) }
        };
        let context = create(3).or_else(|_| create(2)).map_err(no_gl)?;
        let attributes = SurfaceAttributesBuilder::<WindowSurface>::new();
        let attributes = attributes.build(raw, non_zero(size.width), non_zero(size.height));
        // SAFETY: likewise, the window outlives the surface.
        let surface =
            unsafe { display.create_window_surface(&config, &attributes) }.map_err(no_gl)?;
        let context = context.make_current(&surface).map_err(no_gl)?;
        // Where this fails, frames are still paced by the clock.
        let _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));
        Ok(Self { context, surface, handle })
    }

    /// A device whose pictures are textures in this window's context.
    pub fn adopt(&self, options: &Options) -> percell::Result<GlesDevice> {
        let display = self.context.display();
        // SAFETY: these are the current context's functions, and glutin never unloads them.
        unsafe { GlesDevice::adopt(|name| display.get_proc_address(name), options) }
    }

    pub fn gl(&self) -> glow::Context {
        let display = self.context.display();
        // SAFETY: as in `adopt`.
        unsafe { glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)) }
    }

    /// Makes the surface as large as the window now is, and gives that size in pixels.
    pub fn fit_surface(&self) -> [u32; 2] {
        let size = <[u32; 2]>::from(self.handle.inner_size()).map(non_zero);
        self.surface.resize(&self.context, size[0], size[1]);
        size.map(NonZeroU32::get)
    }

    pub fn present(&self) -> Result<()> {
        self.handle.pre_present_notify();
        self.surface.swap_buffers(&self.context).context("can't draw to the window")
    }
}
