//! The native half of percell's Kotlin API: the functions that `Native.kt` declares.
//!
//! Those are internal, so what they are passed is trusted to be as that file describes it. Nothing
//! that Kotlin's public API allows can crash the process: not a closed handle, and not a race.

#![deny(unsafe_op_in_unsafe_fn)]

mod bitmap;
mod buffer;
mod device;
mod failure;
mod handles;
mod kernel;
mod memory;
mod operation;
mod task;
mod values;

use jni::Env;
use jni::objects::{JIntArray, JObjectArray, JString};

use failure::Result;

fn string(env: &Env<'_>, string: &JString<'_>) -> Result<String> {
    Ok(string.try_to_string(env)?)
}

fn strings(env: &mut Env<'_>, array: &JObjectArray<'_, JString<'_>>) -> Result<Vec<String>> {
    let read = |index| {
        env.with_local_frame(1, |env| {
            let item = array.get_element(env, index)?;
            string(env, &item)
        })
    };
    (0..array.len(env)?).map(read).collect()
}

fn new_strings<'local>(
    env: &mut Env<'local>,
    strings: &[&str],
) -> Result<JObjectArray<'local, JString<'local>>> {
    let array = JObjectArray::<JString>::new(env, strings.len(), JString::null())?;
    for (index, text) in strings.iter().enumerate() {
        let item = env.new_string(text)?;
        array.set_element(env, index, &item)?;
        env.delete_local_ref(item);
    }
    Ok(array)
}

/// Lengths or places, which Kotlin has checked not to be negative.
fn sizes(env: &Env<'_>, array: &JIntArray<'_>) -> Result<Vec<usize>> {
    let mut ints = vec![0; array.len(env)?];
    array.get_region(env, 0, &mut ints)?;
    Ok(ints.into_iter().map(|it| it as usize).collect())
}

fn new_ints<'local>(env: &mut Env<'local>, ints: &[i32]) -> Result<JIntArray<'local>> {
    let array = JIntArray::new(env, ints.len())?;
    array.set_region(env, 0, ints)?;
    Ok(array)
}
