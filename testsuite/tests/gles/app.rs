//! An app with an OpenGL ES context of its own, for a device to adopt.

use std::ffi::{CStr, c_void};
use std::path::Path;

use khronos_egl as egl;
use percell::gles::{GlesDevice, Options};

use crate::layer;

pub const INSTALL: &str =
    "install Mesa (on Debian: apt install libegl1 libgles2 libegl-mesa0 libgl1-mesa-dri)";

/// The folder with ANGLE's `libEGL.so`, to use it in place of the system's driver.
const ANGLE: &str = "PERCELL_TEST_ANGLE";
/// The major version that ANGLE is asked for: 2 with WebGL 1's rules, or 3 with no extensions.
const ANGLE_VERSION: &str = "PERCELL_TEST_ANGLE_VERSION";

const PLATFORM_SURFACELESS: u32 = 0x31DD;
const PLATFORM_ANGLE: u32 = 0x3202;
/// Vulkan, on SwiftShader, with no window system.
const ANGLE_DISPLAY: [egl::Int; 7] = [0x3203, 0x3450, 0x3209, 0x3487, 0x348F, 0x31DD, egl::NONE];
const BACKWARDS_COMPATIBLE: egl::Int = 0x3483;
const WEBGL_COMPATIBILITY: egl::Int = 0x33AC;
const EXTENSIONS_ENABLED: egl::Int = 0x345F;

/// A context that is current on the thread that made it.
pub struct App {
    pub gl: glow::Context,
    egl: egl::DynamicInstance<egl::EGL1_4>,
    display: egl::Display,
    context: egl::Context,
}

impl App {
    pub fn new() -> Self {
        type Open = unsafe extern "system" fn(u32, *mut c_void, *const egl::Int) -> *mut c_void;
        let angle = std::env::var_os(ANGLE);
        let library =
            angle.as_ref().map_or("libEGL.so.1".into(), |it| Path::new(it).join("libEGL.so"));
        let (platform, display): (_, &[_]) = if angle.is_some() {
            (PLATFORM_ANGLE, &ANGLE_DISPLAY)
        } else {
            (PLATFORM_SURFACELESS, &[egl::NONE])
        };
        let version = egl::CONTEXT_CLIENT_VERSION;
        let attributes: &[_] = match std::env::var(ANGLE_VERSION).as_deref() {
            Ok("2") => &[version, 2, BACKWARDS_COMPATIBLE, 0, WEBGL_COMPATIBILITY, 1, egl::NONE],
            Ok(_) => &[version, 3, BACKWARDS_COMPATIBLE, 0, EXTENSIONS_ENABLED, 0, egl::NONE],
            Err(_) => &[version, 2, egl::NONE],
        };
        // SAFETY: the library is EGL, `Open` is that function's signature, and the context is
        // current when glow loads.
        unsafe {
            let egl = egl::DynamicInstance::<egl::EGL1_4>::load_required_from_filename(library)
                .expect(INSTALL);
            let open = egl.get_proc_address("eglGetPlatformDisplayEXT").expect(INSTALL);
            let open = std::mem::transmute::<extern "system" fn(), Open>(open);
            let display =
                egl::Display::from_ptr(open(platform, std::ptr::null_mut(), display.as_ptr()));
            egl.initialize(display).expect(INSTALL);
            let wanted = [
                egl::RENDERABLE_TYPE,
                egl::OPENGL_ES2_BIT,
                egl::SURFACE_TYPE,
                egl::PBUFFER_BIT,
                egl::NONE,
            ];
            let config = egl.choose_first_config(display, &wanted).unwrap().expect(INSTALL);
            let context = egl.create_context(display, config, None, attributes).expect(INSTALL);
            egl.make_current(display, None, None, Some(context)).unwrap();
            let gl = glow::Context::from_loader_function_cstr(|name| address(&egl, name));
            layer::reset();
            Self { gl, egl, display, context }
        }
    }

    /// A device on this context, with the [`layer`] between it and the driver.
    pub fn adopt(&self, options: &Options) -> percell::Result<GlesDevice> {
        // SAFETY: the layer forwards to this context's functions, and tests keep it current.
        unsafe { GlesDevice::adopt(|name| layer::wrap(name, address(&self.egl, name)), options) }
    }

    pub fn is_current(&self) -> bool {
        self.egl.get_current_context() == Some(self.context)
    }

    pub fn set_current(&self, current: bool) {
        self.egl.make_current(self.display, None, None, current.then_some(self.context)).unwrap();
    }
}

fn address(egl: &egl::DynamicInstance<egl::EGL1_4>, name: &CStr) -> *const c_void {
    egl.get_proc_address(name.to_str().unwrap()).map_or(std::ptr::null(), |it| it as _)
}

impl Drop for App {
    fn drop(&mut self) {
        self.set_current(false);
        self.egl.destroy_context(self.display, self.context).unwrap();
    }
}
