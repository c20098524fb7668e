//! Making kernels, changing them, and calling them.

use std::sync::Mutex;

use jni::objects::{JIntArray, JObject, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned};
use percell::{Kernel, KernelBuilder, Precision};

use crate::buffer::HeldBuffer;
use crate::device::HeldDevice;
use crate::failure::{Result, enter, exception};
use crate::handles::{Held, lock};
use crate::values::Values;
use crate::{sizes, string, strings};

struct HeldKernel(Mutex<Kernel>);

impl Held for HeldKernel {
    const NAME: &str = "kernel";
}

/// The kernel as it is now, so that a long call holds up nobody.
pub fn snapshot(env: &mut Env<'_>, kernel: &JObject<'_>) -> Result<Kernel> {
    Ok(lock(&HeldKernel::of(env, kernel)?.0).clone())
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_newKernel(
    env: EnvUnowned,
    _: JObject,
    device: JObject,
    source: JString,
    name: JString,
    output: JIntArray,
    constant_names: JObjectArray<JString>,
    constant_values: JObject,
    functions: JObjectArray<JString>,
    maps: JObjectArray<JString>,
    loop_limit: jint,
    double: jboolean,
    checked: jboolean,
    fast_math: jboolean,
    result_type: JString,
) -> jlong {
    enter(env, |env| {
        let mut builder = HeldDevice::of(env, &device)?.device.kernel(string(env, &source)?);
        builder = builder.name(string(env, &name)?).checked(checked).fast_math(fast_math);
        builder = builder.precision(if double { Precision::Double } else { Precision::Single });
        if !output.is_null() {
            builder = builder.output(sizes(env, &output)?);
        }
        if !result_type.is_null() {
            builder = builder.result_type(string(env, &result_type)?.parse()?);
        }
        if loop_limit >= 0 {
            builder = builder.loop_limit(loop_limit as u32);
        }
        builder = strings(env, &functions)?.into_iter().fold(builder, KernelBuilder::function);
        builder = strings(env, &maps)?.into_iter().fold(builder, KernelBuilder::map);
        let names = strings(env, &constant_names)?.into_iter();
        let builder = Values::read(env, &constant_values)?.lend(env, |values| {
            Ok(names.zip(values).fold(builder, |it, (name, value)| it.constant(name, value)))
        })?;
        Ok(HeldKernel(builder.build()?.into()).keep())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_run(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    arguments: JObject,
) -> jlong {
    enter(env, |env| {
        let kernel = snapshot(env, &kernel)?;
        let outputs = Values::read(env, &arguments)?.lend(env, |it| kernel.run_map(it))?;
        Ok(HeldBuffer::from(outputs).keep())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_runInto(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    values: JObject,
) {
    enter(env, |env| {
        let kernel = snapshot(env, &kernel)?;
        Values::read(env, &values)?.fill(env, |it, result| kernel.run_into(it, result.numbers()?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_drawInto(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    values: JObject,
) {
    enter(env, |env| {
        let kernel = snapshot(env, &kernel)?;
        Values::read(env, &values)?.fill(env, |it, result| kernel.draw_into(it, result.canvas()?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_check(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    arguments: JObject,
) {
    enter(env, |env| {
        let kernel = snapshot(env, &kernel)?;
        Values::read(env, &arguments)?.lend(env, |it| kernel.check(it))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_setConstant(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    name: JString,
    value: JObject,
) {
    enter(env, |env| {
        let (held, name) = (HeldKernel::of(env, &kernel)?, string(env, &name)?);
        Values::read(env, &value)?.lend(env, |it| lock(&held.0).set_constant(&name, &it[0]))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_setOutput(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    size: JIntArray,
) {
    enter(env, |env| {
        let size = sizes(env, &size)?;
        Ok(lock(&HeldKernel::of(env, &kernel)?.0).set_output(size)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_setSeed(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    seed: jlong,
) {
    enter(env, |env| HeldKernel::of(env, &kernel).map(|it| lock(&it.0).set_seed(seed as u64)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_region(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    origin: JIntArray,
    size: JIntArray,
) -> jlong {
    enter(env, |env| {
        let region = snapshot(env, &kernel)?.region(sizes(env, &origin)?, sizes(env, &size)?);
        Ok(HeldKernel(region.into()).keep())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_fallbackReason<'local>(
    env: EnvUnowned<'local>,
    _: JObject,
    kernel: JObject,
) -> JObject<'local> {
    enter(env, |env| match snapshot(env, &kernel)?.fallback_reason() {
        Some(reason) => Ok(exception(env, &reason)?),
        None => Ok(JObject::null()),
    })
}
