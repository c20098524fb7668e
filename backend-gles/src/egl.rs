//! Headless contexts from the system's EGL, which is loaded when first needed.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use khronos_egl as egl;
use percell_core::host::claim_gpu_drivers;
use percell_core::{Error, Result};
use percell_gpu::unavailable;

const PLATFORM_DEVICE: u32 = 0x313F;
const PLATFORM_SURFACELESS: u32 = 0x31DD;
const RESET_NOTIFICATION_STRATEGY: egl::Int = 0x3138;

/// What an operating system calls the libraries, and what to tell a user who lacks them.
struct System {
    egl: &'static [&'static str],
    gles: &'static [&'static str],
    advice: &'static str,
}

/// Windows and macOS have no OpenGL ES of their own, so the names there are ANGLE's.
const SYSTEM: System = if cfg!(windows) {
    System {
        egl: &["libEGL.dll"],
        gles: &["libGLESv2.dll"],
        advice: "use `wgpu`, or put ANGLE's libEGL.dll and libGLESv2.dll beside the program or on the PATH",
    }
} else if cfg!(target_vendor = "apple") {
    System {
        egl: &["libEGL.dylib"],
        gles: &["libGLESv2.dylib"],
        advice: "use `wgpu`, or put ANGLE's libEGL.dylib and libGLESv2.dylib on the DYLD_LIBRARY_PATH",
    }
} else if cfg!(target_os = "android") {
    System {
        egl: &["libEGL.so"],
        gles: &["libGLESv2.so"],
        advice: "use a CPU backend, such as `simd`",
    }
} else {
    System {
        egl: &["libEGL.so.1", "libEGL.so"],
        gles: &["libGLESv2.so.2", "libGLESv2.so"],
        advice: "install your GPU's OpenGL ES driver, or Mesa \
                 (on Debian: apt install libegl1 libgles2 libegl-mesa0 libgl1-mesa-dri)",
    }
};

type Egl = egl::DynamicInstance<egl::EGL1_4>;

type GetProcAddress = unsafe extern "system" fn(*const c_char) -> *const c_void;

struct Library {
    egl: Egl,
    /// khronos-egl declares that this never gives null, so the optimiser would drop every test for it.
    get_proc_address: GetProcAddress,
    /// Before EGL 1.5, `eglGetProcAddress` need only find the functions of extensions.
    gles: OnceLock<Option<libloading::Library>>,
}

/// An error for a machine on which OpenGL ES doesn't work.
pub fn no_driver(message: impl Into<String>) -> Error {
    unavailable(message).with_help(SYSTEM.advice)
}

/// The first of some libraries that loads, or else why the first doesn't.
fn load_any<T, E>(names: &[&str], load: impl Fn(&str) -> Result<T, E>) -> Result<T, E> {
    load(names[0]).or_else(|error| names[1..].iter().find_map(|it| load(it).ok()).ok_or(error))
}

fn library() -> Result<&'static Library> {
    static LIBRARY: OnceLock<Result<Library>> = OnceLock::new();
    claim_gpu_drivers()?;
    let load = || {
        let library = load_any(SYSTEM.egl, Library::load);
        library.map_err(|error| no_driver(format!("libEGL can't be loaded: {error}")))
    };
    LIBRARY.get_or_init(load).as_ref().map_err(Error::clone)
}

impl Library {
    fn load(name: &str) -> Result<Self, Box<dyn std::error::Error>> {
        // SAFETY: a library of that name is trusted to be EGL, as it would be if it were linked.
        unsafe {
            let file = libloading::Library::new(name)?;
            let get_proc_address = *file.get(b"eglGetProcAddress\0")?;
            let egl = Egl::load_required_from(file)?;
            Ok(Self { egl, get_proc_address, gles: OnceLock::new() })
        }
    }

    fn has(&self, display: Option<egl::Display>, extension: &str) -> bool {
        let list = self.egl.query_string(display, egl::EXTENSIONS);
        list.is_ok_and(|list| list.to_string_lossy().split(' ').any(|it| it == extension))
    }

    fn address(&self, name: &CStr) -> *const c_void {
        // SAFETY: it takes any C string.
        unsafe { (self.get_proc_address)(name.as_ptr()) }
    }

    fn core_address(&self, name: &CStr) -> Option<*const c_void> {
        // SAFETY: a library of these names is trusted to be OpenGL ES, and is never unloaded.
        unsafe {
            let load = || load_any(SYSTEM.gles, |name| libloading::Library::new(name)).ok();
            let gles = self.gles.get_or_init(load);
            gles.as_ref()?.get::<*const c_void>(name.to_bytes_with_nul()).ok().map(|it| *it)
        }
    }

    fn gl_address(&self, name: &CStr) -> *const c_void {
        let found = self.address(name);
        if found.is_null() { self.core_address(name).unwrap_or(found) } else { found }
    }

    /// The devices that EGL lists; none if it can't.
    fn devices(&self) -> Vec<*mut c_void> {
        type List = unsafe extern "system" fn(egl::Int, *mut *mut c_void, *mut egl::Int) -> u32;
        let (mut devices, mut count) = (vec![null_mut(); 32], 0);
        // SAFETY: that is the function's signature, its extension is there, and `devices` is as
        // long as is claimed.
        unsafe {
            let list =
                transmute::<*const c_void, Option<List>>(self.address(c"eglQueryDevicesEXT"));
            if let Some(list) = list.filter(|_| self.has(None, "EGL_EXT_platform_device")) {
                list(devices.len() as egl::Int, devices.as_mut_ptr(), &mut count);
            }
        }
        devices.truncate(count as usize);
        devices
    }

    /// Whether one of [`Self::devices`] says that it runs on the CPU.
    fn is_software(&self, device: *mut c_void) -> bool {
        type Query = unsafe extern "system" fn(*mut c_void, egl::Int) -> *const c_char;
        let query = self.address(c"eglQueryDeviceStringEXT");
        // SAFETY: that is the function's signature, and it gives a C string or null.
        let extensions = unsafe {
            let query = transmute::<*const c_void, Option<Query>>(query);
            query.and_then(|it| it(device, egl::EXTENSIONS).as_ref()).map(|it| CStr::from_ptr(it))
        };
        extensions.is_some_and(|it| it.to_string_lossy().contains("EGL_MESA_device_software"))
    }

    /// The displays of the devices that EGL lists, or else of the one that it chooses.
    fn displays(&self) -> Vec<egl::Display> {
        type Open = unsafe extern "system" fn(u32, *mut c_void, *const egl::Int) -> *mut c_void;
        let works = |display: &egl::Display| self.egl.initialize(*display).is_ok();
        // SAFETY: that is the function's signature, and each platform's extension is there.
        unsafe {
            let open =
                transmute::<*const c_void, Option<Open>>(self.address(c"eglGetPlatformDisplayEXT"));
            let open = |platform, native| {
                let display = open?(platform, native, null());
                (!display.is_null()).then(|| egl::Display::from_ptr(display)).filter(works)
            };
            let devices = self.devices().into_iter();
            let mut displays: Vec<_> = devices.filter_map(|it| open(PLATFORM_DEVICE, it)).collect();
            if displays.is_empty() && self.has(None, "EGL_MESA_platform_surfaceless") {
                displays.extend(open(PLATFORM_SURFACELESS, null_mut()));
            }
            if displays.is_empty() {
                displays.extend(self.egl.get_display(egl::DEFAULT_DISPLAY).filter(works));
            }
            displays
        }
    }
}

/// Whether EGL says that it has no real GPU. Asking is far cheaper than loading a software driver.
pub fn has_only_software() -> Result<bool> {
    let library = library()?;
    let devices = library.devices();
    Ok(!devices.is_empty() && devices.into_iter().all(|it| library.is_software(it)))
}

/// Finds the functions of the context that is current on this thread. They are never unloaded.
pub fn current_loader() -> Result<impl FnMut(&CStr) -> *const c_void> {
    let library = library()?;
    if library.egl.get_current_context().is_none() {
        let help = "adopt it on the thread that draws, or open a device with its own context";
        return Err(unavailable("no EGL context is current on this thread").with_help(help));
    }
    Ok(|name: &CStr| library.gl_address(name))
}

/// An initialised display. It is never terminated, as the whole process shares it.
#[derive(Clone, Copy)]
pub struct Gpu {
    library: &'static Library,
    display: egl::Display,
}

impl Gpu {
    /// The address of a GL function, or null.
    pub fn address(self, name: &CStr) -> *const c_void {
        self.library.gl_address(name)
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        self.display == other.display
    }
}

// SAFETY: an EGL display may be used from any thread.
unsafe impl Send for Gpu {}

/// Every GPU that EGL can reach without a window system; at least one.
pub fn gpus() -> Result<Vec<Gpu>> {
    let library = library()?;
    let gpus: Vec<_> =
        library.displays().into_iter().map(|display| Gpu { library, display }).collect();
    if gpus.is_empty() { Err(no_driver("EGL found no driver")) } else { Ok(gpus) }
}

/// A context that is current on the thread that made it, until it is dropped.
pub struct Current {
    gpu: Gpu,
    context: egl::Context,
    surface: Option<egl::Surface>,
}

impl Current {
    /// A context of the highest version that the GPU has.
    pub fn new(gpu: Gpu) -> Result<Self> {
        Self::with_version(gpu, 3, egl::OPENGL_ES3_BIT)
            .or_else(|_| Self::with_version(gpu, 2, egl::OPENGL_ES2_BIT))
            .map_err(|error| no_driver(format!("EGL can't make an OpenGL ES context: {error}")))
    }

    fn with_version(gpu: Gpu, version: egl::Int, bit: egl::Int) -> Result<Self, egl::Error> {
        let Gpu { library, display } = gpu;
        let (api, has) = (&library.egl, |extension| library.has(Some(display), extension));
        let surfaceless = has("EGL_KHR_surfaceless_context");
        let surfaces = if surfaceless { 0 } else { egl::PBUFFER_BIT };
        let wanted = [egl::RENDERABLE_TYPE, bit, egl::SURFACE_TYPE, surfaces, egl::NONE];
        let config = api.choose_first_config(display, &wanted)?.ok_or(egl::Error::BadConfig)?;

        api.bind_api(egl::OPENGL_ES_API)?;
        let create = |more: &[egl::Int]| {
            let attributes = [&[egl::CONTEXT_CLIENT_VERSION, version], more, &[egl::NONE]].concat();
            api.create_context(display, config, None, &attributes)
        };
        // Without asking to be told of a reset, a context goes on as if nothing had happened.
        let robust = has("EGL_EXT_create_context_robustness")
            .then(|| create(&[RESET_NOTIFICATION_STRATEGY, egl::LOSE_CONTEXT_ON_RESET]).ok());
        let context = robust.flatten().map_or_else(|| create(&[]), Ok)?;

        let mut current = Self { gpu, context, surface: None };
        if !surfaceless {
            let size = [egl::WIDTH, 1, egl::HEIGHT, 1, egl::NONE];
            current.surface = Some(api.create_pbuffer_surface(display, config, &size)?);
        }
        api.make_current(display, current.surface, current.surface, Some(context))?;
        Ok(current)
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        let (api, display) = (&self.gpu.library.egl, self.gpu.display);
        // These fail only when the context is lost, and then there is nothing left to free.
        let _ = api.make_current(display, None, None, None);
        let _ = self.surface.map(|surface| api.destroy_surface(display, surface));
        let _ = api.destroy_context(display, self.context);
        let _ = api.release_thread();
    }
}
