//! Runs that don't block their caller.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::time::Duration;

use percell::{Outputs, Task};

use crate::buffer::percell_buffer;
use crate::kernel::{percell_kernel, snapshot};
use crate::memory::{misuse, required};
use crate::status::{free, give, give_handle, guard, percell_status};
use crate::value::percell_value;

/// A run in progress. A device runs its tasks in order. On an adopted context they advance only while
/// its thread calls percell_task_wait, percell_task_progress or percell_task_result.
pub struct percell_task(Task<Outputs>);

/// Told that a task has ended. It must not throw, or wait for another task of the device.
pub type percell_listener = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// Starts percell_kernel_run and returns at once. Arrays and pictures are copied first, so they
/// needn't outlive this call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_start(
    kernel: Option<&percell_kernel>,
    arguments: *const percell_value,
    argument_count: usize,
    task: Option<&mut MaybeUninit<*mut percell_task>>,
) -> percell_status {
    give_handle(task, "task", || {
        // SAFETY: the caller's promise.
        let arguments = unsafe { percell_value::all(arguments, argument_count, "arguments") }?;
        Ok(percell_task(snapshot(kernel)?.start_map(arguments)))
    })
}

/// Blocks until the run ends, and gives its result or its error. Each call gives a new handle.
#[unsafe(no_mangle)]
pub extern "C" fn percell_task_result(
    task: Option<&percell_task>,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    give_handle(result, "result", || required(task, "task")?.0.result().map(Into::into))
}

/// Blocks for at most so many seconds, which may be 0, and says whether the run has ended.
#[unsafe(no_mangle)]
pub extern "C" fn percell_task_wait(
    task: Option<&percell_task>,
    seconds: f64,
    finished: Option<&mut MaybeUninit<bool>>,
) -> percell_status {
    give(finished, "finished", || {
        if seconds.is_nan() || seconds < 0.0 {
            return Err(misuse(format!("can't wait for {seconds} `seconds`")));
        }
        let time = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        Ok(required(task, "task")?.0.wait_timeout(time))
    })
}

/// Gives how much of the run is done, from 0 to 1. It never falls, and is 1 after a success.
#[unsafe(no_mangle)]
pub extern "C" fn percell_task_progress(
    task: Option<&percell_task>,
    progress: Option<&mut MaybeUninit<f64>>,
) -> percell_status {
    give(progress, "progress", || Ok(required(task, "task")?.0.progress()))
}

/// Asks the run to stop soon, with PERCELL_ERROR_CANCELLED. One that is nearly done may still give
/// its whole result.
#[unsafe(no_mangle)]
pub extern "C" fn percell_task_cancel(task: Option<&percell_task>) -> percell_status {
    guard(|| required(task, "task").map(|it| it.0.cancel()))
}

/// Calls `listener(context)` exactly once when the run has ended in any way, even if the task was
/// freed: on the thread that ends it, or at once if it already has. `context` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_task_on_finish(
    task: Option<&percell_task>,
    listener: percell_listener,
    context: *mut c_void,
) -> percell_status {
    guard(|| {
        let (listener, context) = (required(listener, "listener")?, context.expose_provenance());
        // SAFETY: the caller gave the two to be called like this, on any thread.
        let call = move || unsafe { listener(std::ptr::with_exposed_provenance_mut(context)) };
        required(task, "task").map(|it| it.0.on_finish(call))
    })
}

/// Frees the handle, which may be null, and cancels the run without waiting for it.
#[unsafe(no_mangle)]
pub extern "C" fn percell_task_free(task: Option<Box<percell_task>>) {
    free(task);
}
