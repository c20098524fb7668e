//! Reading and reducing buffers.

use jni::EnvUnowned;
use jni::objects::{JIntArray, JObject, JString};
use jni::sys::{jboolean, jdouble, jint, jlong};
use percell::{Buffer, Error, ErrorKind, Outputs, Reduction};

use crate::failure::enter;
use crate::handles::Held;
use crate::values::Values;
use crate::{new_ints, string};

/// By the `code` of Kotlin's `Reduction`.
pub const REDUCTIONS: [Reduction; 6] = {
    use Reduction::*;
    [Sum, Min, Max, ArgMin, ArgMax, Mean]
};

pub struct HeldBuffer {
    pub buffer: Buffer,
    /// All that came of the call, if it is a kernel's result.
    outputs: Option<Outputs>,
}

impl Held for HeldBuffer {
    const NAME: &str = "buffer";
}

impl From<Buffer> for HeldBuffer {
    fn from(buffer: Buffer) -> Self {
        Self { buffer, outputs: None }
    }
}

impl From<Outputs> for HeldBuffer {
    fn from(outputs: Outputs) -> Self {
        Self { buffer: outputs.result().clone(), outputs: Some(outputs) }
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_describe<'local>(
    env: EnvUnowned<'local>,
    _: JObject,
    buffer: JObject,
) -> JIntArray<'local> {
    enter(env, |env| {
        let buffer = &HeldBuffer::of(env, &buffer)?.buffer;
        let shape = buffer.shape().iter().map(|&it| it as i32);
        new_ints(env, &[buffer.is_picture().into()].into_iter().chain(shape).collect::<Vec<_>>())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_awaitBuffer(env: EnvUnowned, _: JObject, buffer: JObject) {
    enter(env, |env| Ok(HeldBuffer::of(env, &buffer)?.buffer.wait()?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_resultType<'local>(
    env: EnvUnowned<'local>,
    _: JObject,
    buffer: JObject,
    exact: jboolean,
) -> JString<'local> {
    enter(env, |env| {
        let buffer = &HeldBuffer::of(env, &buffer)?.buffer;
        let ty = if exact { buffer.exact_type()? } else { buffer.result_type() };
        Ok(env.new_string(ty.to_string())?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_readNumbers(
    env: EnvUnowned,
    _: JObject,
    buffer: JObject,
    result: JObject,
) {
    enter(env, |env| {
        let buffer = &HeldBuffer::of(env, &buffer)?.buffer;
        Values::read(env, &result)?.fill(env, |_, result| result.copy_from(buffer))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_readPicture(
    env: EnvUnowned,
    _: JObject,
    buffer: JObject,
    result: JObject,
) {
    enter(env, |env| {
        let buffer = &HeldBuffer::of(env, &buffer)?.buffer;
        Values::read(env, &result)?.fill(env, |_, it| buffer.read_picture_into(it.canvas()?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_mapped(
    env: EnvUnowned,
    _: JObject,
    buffer: JObject,
    function: JString,
) -> jlong {
    enter(env, |env| {
        let (held, function) = (HeldBuffer::of(env, &buffer)?, string(env, &function)?);
        let mapped = held.outputs.as_ref().and_then(|it| it.get(&function)).ok_or_else(|| {
            let message =
                format!("the buffer is not the result of a kernel that maps `{function}`");
            Error::new(ErrorKind::Output, message)
        })?;
        Ok(HeldBuffer::from(mapped.clone()).keep())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_reduce(
    env: EnvUnowned,
    _: JObject,
    buffer: JObject,
    reduction: jint,
) -> jdouble {
    enter(env, |env| {
        Ok(HeldBuffer::of(env, &buffer)?.buffer.reduce(REDUCTIONS[reduction as usize])?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_reduceRows(
    env: EnvUnowned,
    _: JObject,
    buffer: JObject,
    reduction: jint,
) -> jlong {
    enter(env, |env| {
        let rows =
            HeldBuffer::of(env, &buffer)?.buffer.reduce_rows(REDUCTIONS[reduction as usize])?;
        Ok(HeldBuffer::from(rows).keep())
    })
}
