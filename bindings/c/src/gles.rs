//! Living in an app's OpenGL ES context. Every build has these functions, so that one header serves.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use crate::buffer::percell_buffer;
use crate::device::percell_device;
use crate::memory::{Growing, claimed_size, read, required, text};
use crate::status::{give_handle, guard, percell_status};

/// What a texture's texels hold: one of the PERCELL_TEXTURE_ formats.
pub type percell_texture_format = i32;

/// RGBA8: a pixel. It can be imported, as can the next two.
pub const PERCELL_TEXTURE_RGBA8: percell_texture_format = 1;
/// R32F, or LUMINANCE of type FLOAT: a float.
pub const PERCELL_TEXTURE_R32F: percell_texture_format = 2;
/// RGBA32F: up to four floats.
pub const PERCELL_TEXTURE_RGBA32F: percell_texture_format = 3;
/// R32UI: a float's bits, for uintBitsToFloat.
pub const PERCELL_TEXTURE_R32UI: percell_texture_format = 4;
/// RG32UI: the bits of two.
pub const PERCELL_TEXTURE_RG32UI: percell_texture_format = 5;
/// RGBA32UI: the bits of three or four.
pub const PERCELL_TEXTURE_RGBA32UI: percell_texture_format = 6;
/// RGBA8: a float's four bytes, with the least significant in red.
pub const PERCELL_TEXTURE_PACKED_RGBA8: percell_texture_format = 7;

/// Level 0 of a GL_TEXTURE_2D. Row 0 is a picture's bottom row.
#[repr(C)]
pub struct percell_texture {
    /// `sizeof(percell_texture)`, which you set for percell_device_export too.
    pub struct_size: usize,
    /// Its name in OpenGL ES.
    pub name: u32,
    /// Its width in texels.
    pub width: u32,
    /// Its height in texels.
    pub height: u32,
    /// What they hold.
    pub format: percell_texture_format,
}

// SAFETY: it starts with its size, and holds only numbers.
unsafe impl Growing for percell_texture {
    const FIRST_SIZE: usize = std::mem::offset_of!(Self, format) + size_of::<i32>();
}

/// Gives the address of a GL function such as "glDrawArrays", or null.
pub type percell_gl_loader =
    Option<unsafe extern "C" fn(name: *const c_char, context: *mut c_void) -> *mut c_void>;

/// Opens a device on the GL context that is current on this thread. `backend` is "gles", or a tier
/// such as "gles3". A null `loader` means that the context is the system EGL's; otherwise it is
/// called with `context` during this call, and its functions must outlive all the device's handles.
///
/// Every call puts the context's state back. While the context is not current, or once it is lost,
/// calls fail with PERCELL_ERROR_DEVICE_LOST. Its tasks advance only when its thread asks about them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_adopt(
    backend: *const c_char,
    loader: percell_gl_loader,
    context: *mut c_void,
    device: Option<&mut MaybeUninit<*mut percell_device>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    give_handle(device, "device", || unsafe {
        backend::adopt(text(backend, "backend")?, loader, context)
    })
}

/// Makes a buffer of your texture on an adopted device, without a copy. The texture stays yours,
/// and must outlive the buffer. Each run reads what it holds then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_import(
    device: Option<&percell_device>,
    texture: *const percell_texture,
    buffer: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    give_handle(buffer, "buffer", || {
        // SAFETY: the caller's promise.
        let texture = unsafe { read(texture, "texture") }?;
        backend::import(required(device, "device")?, &texture)
    })
}

/// Describes the texture that holds a result, once that is known to be whole. You may sample it
/// until the buffer is freed, and must not change or delete it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_export(
    device: Option<&percell_device>,
    buffer: Option<&percell_buffer>,
    texture: *mut percell_texture,
) -> percell_status {
    // SAFETY: the caller's promise, and no more is written than the struct claims to have.
    guard(|| unsafe {
        let struct_size = claimed_size(texture, "texture")?;
        let found = backend::export(required(device, "device")?, required(buffer, "buffer")?)?;
        let (found, known) = (
            percell_texture { struct_size, ..found },
            struct_size.min(size_of::<percell_texture>()),
        );
        texture.cast::<u8>().write_bytes(0, struct_size);
        texture.cast::<u8>().copy_from_nonoverlapping((&raw const found).cast(), known);
        Ok(())
    })
}

/// Waits for an adopted device's runs, and frees the GL memory that it keeps for further ones.
#[unsafe(no_mangle)]
pub extern "C" fn percell_device_trim(device: Option<&percell_device>) -> percell_status {
    guard(|| backend::trim(required(device, "device")?))
}

#[cfg(feature = "gles")]
mod backend {
    use percell::gles::{GlesDevice, Options, Texture, TextureFormat};
    use percell::{Error, ErrorKind, Result};

    use super::*;
    use crate::memory::misuse;

    const FORMATS: [(percell_texture_format, TextureFormat); 7] = [
        (PERCELL_TEXTURE_RGBA8, TextureFormat::Rgba8),
        (PERCELL_TEXTURE_R32F, TextureFormat::R32f),
        (PERCELL_TEXTURE_RGBA32F, TextureFormat::Rgba32f),
        (PERCELL_TEXTURE_R32UI, TextureFormat::R32ui),
        (PERCELL_TEXTURE_RG32UI, TextureFormat::Rg32ui),
        (PERCELL_TEXTURE_RGBA32UI, TextureFormat::Rgba32ui),
        (PERCELL_TEXTURE_PACKED_RGBA8, TextureFormat::PackedRgba8),
    ];

    pub unsafe fn adopt(
        backend: &str,
        loader: percell_gl_loader,
        context: *mut c_void,
    ) -> Result<percell_device> {
        let options = Options::named(backend)?;
        let adopted = match loader {
            None => GlesDevice::adopt_egl(&options),
            // SAFETY: the caller's promise.
            Some(find) => unsafe {
                GlesDevice::adopt(|name| find(name.as_ptr(), context), &options)
            },
        }?;
        let mut device = percell_device::new(adopted.clone().into());
        device.adopted = Some(adopted);
        Ok(device)
    }

    fn adopted(device: &percell_device) -> Result<&GlesDevice> {
        device.adopted.as_ref().ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, "this device didn't adopt the app's GL context")
                .with_help("open it with `percell_device_adopt`")
        })
    }

    pub fn import(device: &percell_device, texture: &percell_texture) -> Result<percell_buffer> {
        let percell_texture { name, width, height, format, .. } = *texture;
        let Some(&(_, format)) = FORMATS.iter().find(|it| it.0 == format) else {
            return Err(misuse(format!("there is no texture `format` {format}")));
        };
        adopted(device)?.import(Texture::new(name, [width, height], format)).map(Into::into)
    }

    pub fn export(device: &percell_device, buffer: &percell_buffer) -> Result<percell_texture> {
        let Texture { name, width, height, format, .. } =
            adopted(device)?.export(&buffer.buffer)?;
        let Some(&(format, _)) = FORMATS.iter().find(|it| it.1 == format) else {
            return Err(Error::new(ErrorKind::Internal, format!("{format:?} has no code in C")));
        };
        Ok(percell_texture { struct_size: 0, name, width, height, format })
    }

    pub fn trim(device: &percell_device) -> Result<()> {
        adopted(device)?.trim()
    }
}

#[cfg(not(feature = "gles"))]
mod backend {
    use percell::{Error, ErrorKind, Result};

    use super::*;

    fn missing<T>() -> Result<T> {
        Err(Error::new(ErrorKind::Unavailable, "this build has no OpenGL ES")
            .with_help("build it with the feature `gles`"))
    }

    pub unsafe fn adopt(_: &str, _: percell_gl_loader, _: *mut c_void) -> Result<percell_device> {
        missing()
    }

    pub fn import(_: &percell_device, _: &percell_texture) -> Result<percell_buffer> {
        missing()
    }

    pub fn export(_: &percell_device, _: &percell_buffer) -> Result<percell_texture> {
        missing()
    }

    pub fn trim(_: &percell_device) -> Result<()> {
        missing()
    }
}
