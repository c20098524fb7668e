//! Status codes, the last error, and the wall that no panic passes.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use percell::{Error, ErrorKind, Result};

use crate::memory::{c_string, required};

/// PERCELL_OK, or one of the PERCELL_ERROR_ codes.
pub type percell_status = i32;

/// The call succeeded.
pub const PERCELL_OK: percell_status = 0;
/// The source is not valid JavaScript.
pub const PERCELL_ERROR_SYNTAX: percell_status = 1;
/// The source is JavaScript that a kernel can't contain, or doesn't fit its arguments.
pub const PERCELL_ERROR_KERNEL: percell_status = 2;
/// An argument, of the kernel or of the C function, is missing, extra or malformed.
pub const PERCELL_ERROR_ARGUMENT: percell_status = 3;
/// The output size is empty or too large, or a result was read as the wrong thing.
pub const PERCELL_ERROR_OUTPUT: percell_status = 4;
/// A cell ran more loop iterations than the limit, or than the driver allows.
pub const PERCELL_ERROR_LOOP_LIMIT: percell_status = 5;
/// In checked mode, a cell did something for which JavaScript gives another result.
pub const PERCELL_ERROR_CHECK: percell_status = 6;
/// The kernel or its data is larger than percell or the device can handle.
pub const PERCELL_ERROR_LIMIT: percell_status = 7;
/// The backend is unknown, is not in this build, or found no device that works.
pub const PERCELL_ERROR_UNAVAILABLE: percell_status = 8;
/// This backend or this version can't do what was asked, though another may.
pub const PERCELL_ERROR_UNSUPPORTED: percell_status = 9;
/// The host or the device ran out of memory.
pub const PERCELL_ERROR_OUT_OF_MEMORY: percell_status = 10;
/// The driver rejected a program or dropped work.
pub const PERCELL_ERROR_DEVICE: percell_status = 11;
/// The device was lost, along with its buffers. Opening it again may succeed.
pub const PERCELL_ERROR_DEVICE_LOST: percell_status = 12;
/// The run was cancelled.
pub const PERCELL_ERROR_CANCELLED: percell_status = 13;
/// A fault in percell itself.
pub const PERCELL_ERROR_INTERNAL: percell_status = 14;

/// A failure. Its status is stable, and its wording is not.
#[repr(C)]
pub struct percell_error {
    /// The size of this struct in the library's version.
    pub struct_size: usize,
    /// What went wrong.
    pub status: percell_status,
    /// The cause, in one line.
    pub message: *const c_char,
    /// The cause, with the marked line of source and a way out where it has them.
    pub text: *const c_char,
    /// The line in the kernel's source, from 1, or else 0.
    pub line: usize,
    /// The column in characters, likewise.
    pub column: usize,
}

thread_local! {
    /// With the strings that it points to.
    static LAST: RefCell<Option<(percell_error, [CString; 2])>> = const { RefCell::new(None) };
}

/// The last failure on this thread, or null. It stays valid until the next one.
#[unsafe(no_mangle)]
pub extern "C" fn percell_last_error() -> *const percell_error {
    let last = LAST.try_with(|it| it.borrow().as_ref().map(|(error, _)| &raw const *error));
    last.ok().flatten().unwrap_or_default()
}

/// Makes `error` this thread's last.
pub(crate) fn record(error: &Error) -> percell_status {
    let strings = [c_string(error.message()), c_string(&error.to_string())];
    let (line, column) = error.location().map_or((0, 0), |it| (it.line, it.column));
    let status = status_of(error.kind());
    let described = percell_error {
        struct_size: size_of::<percell_error>(),
        status,
        message: strings[0].as_ptr(),
        text: strings[1].as_ptr(),
        line,
        column,
    };
    // A thread that is ending may have no room for it any more.
    let _ = LAST.try_with(|it| it.replace(Some((described, strings))));
    status
}

fn status_of(kind: ErrorKind) -> percell_status {
    match kind {
        ErrorKind::Syntax => PERCELL_ERROR_SYNTAX,
        ErrorKind::Kernel => PERCELL_ERROR_KERNEL,
        ErrorKind::Argument => PERCELL_ERROR_ARGUMENT,
        ErrorKind::Output => PERCELL_ERROR_OUTPUT,
        ErrorKind::LoopLimit => PERCELL_ERROR_LOOP_LIMIT,
        ErrorKind::Check => PERCELL_ERROR_CHECK,
        ErrorKind::Limit => PERCELL_ERROR_LIMIT,
        ErrorKind::Unavailable => PERCELL_ERROR_UNAVAILABLE,
        ErrorKind::Unsupported => PERCELL_ERROR_UNSUPPORTED,
        ErrorKind::OutOfMemory => PERCELL_ERROR_OUT_OF_MEMORY,
        ErrorKind::Device => PERCELL_ERROR_DEVICE,
        ErrorKind::DeviceLost => PERCELL_ERROR_DEVICE_LOST,
        ErrorKind::Cancelled => PERCELL_ERROR_CANCELLED,
        _ => PERCELL_ERROR_INTERNAL,
    }
}

/// The body of every function that can fail.
pub(crate) fn guard(work: impl FnOnce() -> Result<()>) -> percell_status {
    let work = || work().map_or_else(|error| record(&error), |()| PERCELL_OK);
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str);
        let words = words.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        record(&Error::new(ErrorKind::Internal, format!("percell panicked: {words}")))
    })
}

/// The body of a function that gives a value through the parameter `name`.
pub(crate) fn give<T>(
    out: Option<&mut MaybeUninit<T>>,
    name: &str,
    work: impl FnOnce() -> Result<T>,
) -> percell_status {
    guard(|| {
        required(out, name)?.write(work()?);
        Ok(())
    })
}

/// Likewise for a new handle, which is null after a failure.
pub(crate) fn give_handle<T>(
    mut out: Option<&mut MaybeUninit<*mut T>>,
    name: &str,
    work: impl FnOnce() -> Result<T>,
) -> percell_status {
    let status = give(out.as_deref_mut(), name, || Ok(Box::into_raw(Box::new(work()?))));
    if let Some(out) = out.filter(|_| status != PERCELL_OK) {
        out.write(null_mut());
    }
    status
}

/// The body of a `_free`.
pub(crate) fn free<T>(handle: Option<Box<T>>) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_null_handle() {
        let mut handle = MaybeUninit::new(std::ptr::dangling_mut::<u8>());
        let status = give_handle(Some(&mut handle), "handle", || panic!("{} went\0wrong", 1));
        assert_eq!(status, PERCELL_ERROR_INTERNAL);
        // SAFETY: the handle began initialised, and the error is this thread's last.
        unsafe {
            assert!(handle.assume_init().is_null());
            let message = CStr::from_ptr((*percell_last_error()).message);
            assert_eq!(message, c"percell panicked: 1 went\\0wrong");
        }
    }
}
