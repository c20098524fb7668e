//! Runs that don't block their caller.

use std::time::Duration;

use jni::EnvUnowned;
use jni::objects::JObject;
use jni::sys::{jboolean, jdouble, jlong};
use percell::{Outputs, Task};

use crate::buffer::HeldBuffer;
use crate::failure::enter;
use crate::handles::Held;
use crate::kernel::snapshot;
use crate::values::Values;

type HeldTask = Task<Outputs>;

impl Held for HeldTask {
    const NAME: &str = "task";
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_start(
    env: EnvUnowned,
    _: JObject,
    kernel: JObject,
    arguments: JObject,
) -> jlong {
    enter(env, |env| {
        let kernel = snapshot(env, &kernel)?;
        Values::read(env, &arguments)?.lend(env, |it| Ok(kernel.start_map(it))).map(Held::keep)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_awaitTask(
    env: EnvUnowned,
    _: JObject,
    task: JObject,
    nanoseconds: jlong,
) -> jboolean {
    let time = Duration::from_nanos(nanoseconds.max(0) as u64);
    enter(env, |env| Ok(HeldTask::of(env, &task)?.wait_timeout(time)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_result(env: EnvUnowned, _: JObject, task: JObject) -> jlong {
    enter(env, |env| Ok(HeldBuffer::from(HeldTask::of(env, &task)?.result()?).keep()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_progress(
    env: EnvUnowned,
    _: JObject,
    task: JObject,
) -> jdouble {
    enter(env, |env| Ok(HeldTask::of(env, &task)?.progress()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_cancel(env: EnvUnowned, _: JObject, task: JObject) {
    enter(env, |env| {
        // Closing it has cancelled it already.
        if let Ok(task) = HeldTask::of(env, &task) {
            task.cancel();
        }
        Ok(())
    })
}
