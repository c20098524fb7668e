//! Devices, and textures on an adopted one.

use jni::EnvUnowned;
use jni::objects::{JIntArray, JObject, JObjectArray, JString};
use jni::sys::{jint, jlong};
use percell::gles::{GlesDevice, Options, Texture, TextureFormat};
use percell::{Device, Error, ErrorKind};

use crate::buffer::HeldBuffer;
use crate::failure::{Result, enter};
use crate::handles::Held;
use crate::values::Values;
use crate::{new_ints, new_strings, string};

/// By the `code` of Kotlin's `Texture.Format`.
const FORMATS: [TextureFormat; 7] = {
    use TextureFormat::*;
    [Rgba8, R32f, Rgba32f, R32ui, Rg32ui, Rgba32ui, PackedRgba8]
};

pub struct HeldDevice {
    pub device: Device,
    adopted: Option<GlesDevice>,
}

impl Held for HeldDevice {
    const NAME: &str = "device";
}

impl HeldDevice {
    fn adopted(&self) -> Result<&GlesDevice> {
        let refusal =
            || Error::new(ErrorKind::Unsupported, "this device has no context of the app's");
        Ok(self.adopted.as_ref().ok_or_else(refusal)?)
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_backends<'local>(
    env: EnvUnowned<'local>,
    _: JObject,
) -> JObjectArray<'local, JString<'local>> {
    enter(env, |env| new_strings(env, &Device::backends().collect::<Vec<_>>()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_open(
    env: EnvUnowned,
    _: JObject,
    backend: JString,
) -> jlong {
    enter(env, |env| {
        Ok(HeldDevice { device: Device::open(&string(env, &backend)?)?, adopted: None }.keep())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_adopt(
    env: EnvUnowned,
    _: JObject,
    backend: JString,
) -> jlong {
    enter(env, |env| {
        let adopted = GlesDevice::adopt_egl(&Options::named(&string(env, &backend)?)?)?;
        Ok(HeldDevice { device: adopted.clone().into(), adopted: Some(adopted) }.keep())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_report<'local>(
    env: EnvUnowned<'local>,
    _: JObject,
    device: JObject,
) -> JObjectArray<'local, JString<'local>> {
    enter(env, |env| {
        let held = HeldDevice::of(env, &device)?;
        let report = held.device.report();
        let kind = format!("{:?}", report.kind);
        let details = report.details.iter().flat_map(|(name, value)| [name, value]);
        let all = [&report.backend, &report.device, &kind].into_iter().chain(details);
        new_strings(env, &all.map(String::as_str).collect::<Vec<_>>())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_addFunction(
    env: EnvUnowned,
    _: JObject,
    device: JObject,
    source: JString,
) {
    enter(env, |env| {
        Ok(HeldDevice::of(env, &device)?.device.add_function(string(env, &source)?)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_addNative(
    env: EnvUnowned,
    _: JObject,
    device: JObject,
    name: JString,
    glsl: JString,
) {
    enter(env, |env| {
        let (held, glsl) = (HeldDevice::of(env, &device)?, string(env, &glsl)?);
        match name.is_null() {
            true => held.device.add_native_source(glsl),
            false => held.device.add_native_function(string(env, &name)?, glsl),
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_upload(
    env: EnvUnowned,
    _: JObject,
    device: JObject,
    value: JObject,
) -> jlong {
    enter(env, |env| {
        let held = HeldDevice::of(env, &device)?;
        let buffer = Values::read(env, &value)?.lend(env, |it| held.device.upload(&it[0]))?;
        Ok(HeldBuffer::from(buffer).keep())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_closeDevice(env: EnvUnowned, _: JObject, device: JObject) {
    enter(env, |env| {
        // It is no error to close it twice.
        if let Ok(held) = HeldDevice::of(env, &device) {
            held.device.close();
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_importTexture(
    env: EnvUnowned,
    _: JObject,
    device: JObject,
    name: jint,
    width: jint,
    height: jint,
    format: jint,
) -> jlong {
    enter(env, |env| {
        let size = [width as u32, height as u32];
        let texture = Texture::new(name as u32, size, FORMATS[format as usize]);
        Ok(HeldBuffer::from(HeldDevice::of(env, &device)?.adopted()?.import(texture)?).keep())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_exportTexture<'local>(
    env: EnvUnowned<'local>,
    _: JObject,
    device: JObject,
    buffer: JObject,
) -> JIntArray<'local> {
    enter(env, |env| {
        let (device, buffer) = (HeldDevice::of(env, &device)?, HeldBuffer::of(env, &buffer)?);
        let Texture { name, width, height, format, .. } =
            device.adopted()?.export(&buffer.buffer)?;
        let Some(format) = FORMATS.iter().position(|it| *it == format) else {
            let message = format!("{format:?} has no name in Kotlin");
            return Err(Error::new(ErrorKind::Internal, message).into());
        };
        new_ints(env, &[name as i32, width as i32, height as i32, format as i32])
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_trim(env: EnvUnowned, _: JObject, device: JObject) {
    enter(env, |env| Ok(HeldDevice::of(env, &device)?.adopted()?.trim()?))
}
