//! Operations on whole arrays.

use jni::EnvUnowned;
use jni::objects::JObject;
use jni::sys::{jint, jlong};
use percell::{Combine, Operation};

use crate::buffer::{HeldBuffer, REDUCTIONS};
use crate::device::HeldDevice;
use crate::failure::enter;
use crate::handles::Held;
use crate::values::Values;

/// By the `code` of Kotlin's `Combine`.
const COMBINATIONS: [Combine; 4] = [Combine::Sum, Combine::Min, Combine::Max, Combine::Last];

/// By their bit in `options`.
const OPTIONS: [fn(Operation) -> Operation; 3] =
    [Operation::exclusive, Operation::descending, Operation::by_component];

/// `kind` is the ordinal of Kotlin's `Operation`, and `how` the code of a reduction or a combination.
#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_applyOperation(
    env: EnvUnowned,
    _: JObject,
    device: JObject,
    kind: jint,
    how: jint,
    size: jint,
    options: jint,
    operands: JObject,
) -> jlong {
    enter(env, |env| {
        let (held, how, size) = (HeldDevice::of(env, &device)?, how as usize, size as usize);
        let operation = match kind {
            0 => Operation::reduce(REDUCTIONS[how]),
            1 => Operation::reduce_rows(REDUCTIONS[how]),
            2 => Operation::scan(),
            3 => Operation::sort(),
            4 => Operation::argsort(),
            5 => Operation::filter(),
            6 => Operation::histogram(size),
            _ => Operation::scatter(size, COMBINATIONS[how]),
        };
        let set = OPTIONS.iter().enumerate().filter(|(bit, _)| options >> bit & 1 != 0);
        let operation = set.fold(operation, |operation, (_, option)| option(operation));
        let result =
            Values::read(env, &operands)?.lend(env, |it| held.device.apply(operation, it))?;
        Ok(HeldBuffer::from(result).keep())
    })
}
