//! A `Bitmap`'s own pixels, from Android's `libjnigraphics.so`. That is loaded when first needed,
//! so the rest of the library runs on any JVM.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use jni::Env;
use jni::objects::JObject;
use jni::sys::{JNIEnv, jobject};
use libloading::Library;
use percell::{Error, ErrorKind, Result};

use crate::failure::misuse;

const RGBA_8888: i32 = 1;

/// The NDK's `AndroidBitmapInfo`.
#[derive(Default)]
#[repr(C)]
pub struct Info {
    pub width: u32,
    pub height: u32,
    pub stride: u32,
    format: i32,
    flags: u32,
}

struct Graphics {
    info: unsafe extern "C" fn(*mut JNIEnv, jobject, *mut Info) -> c_int,
    lock: unsafe extern "C" fn(*mut JNIEnv, jobject, *mut *mut c_void) -> c_int,
    unlock: unsafe extern "C" fn(*mut JNIEnv, jobject) -> c_int,
    _library: Library,
}

static GRAPHICS: LazyLock<Result<Graphics>> = LazyLock::new(|| {
    // SAFETY: a library of that name is trusted to be the NDK's, whose signatures these are.
    let load = || unsafe {
        let library = Library::new("libjnigraphics.so")?;
        Ok(Graphics {
            info: *library.get(b"AndroidBitmap_getInfo\0")?,
            lock: *library.get(b"AndroidBitmap_lockPixels\0")?,
            unlock: *library.get(b"AndroidBitmap_unlockPixels\0")?,
            _library: library,
        })
    };
    load().map_err(|why: libloading::Error| {
        Error::new(ErrorKind::Unavailable, format!("a Bitmap's pixels can't be reached: {why}"))
    })
});

/// Pixels that stay where they are until this is dropped, which must be in the same native call.
pub struct Locked {
    pub info: Info,
    pub pixels: *mut u8,
    graphics: &'static Graphics,
    env: *mut JNIEnv,
    bitmap: jobject,
}

impl Locked {
    pub fn new(env: &Env<'_>, bitmap: &JObject<'_>) -> Result<Self> {
        let graphics = GRAPHICS.as_ref().map_err(Error::clone)?;
        let (env, bitmap) = (env.get_raw(), bitmap.as_raw());
        let (mut info, mut pixels) = (Info::default(), std::ptr::null_mut());
        // SAFETY: Kotlin passes only a Bitmap as one.
        if unsafe { (graphics.info)(env, bitmap, &mut info) } == 0 && info.format != RGBA_8888 {
            return Err(misuse("the Bitmap's config is not ARGB_8888")
                .with_help("convert it with `copy(Bitmap.Config.ARGB_8888, true)`"));
        }
        // SAFETY: likewise.
        if info.format != RGBA_8888 || unsafe { (graphics.lock)(env, bitmap, &mut pixels) } != 0 {
            return Err(misuse("the Bitmap's pixels can't be locked")
                .with_help("it must not be recycled, or have the config HARDWARE"));
        }
        Ok(Self { info, pixels: pixels.cast(), graphics, env, bitmap })
    }

    /// The bytes from the first pixel to the last.
    pub fn length(&self) -> usize {
        let Info { width, height, stride, .. } = self.info;
        height.checked_sub(1).map_or(0, |it| it as usize * stride as usize + width as usize * 4)
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // SAFETY: it was locked in this native call, so the references are still good.
        unsafe { (self.graphics.unlock)(self.env, self.bitmap) };
    }
}
