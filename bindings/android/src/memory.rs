//! Borrows the JVM's arrays for the length of a call.
//!
//! A pinned array costs no copy, but may hold the garbage collector up. Android never moves an array
//! of 12 KB or more, so pinning one is free there; smaller ones are copied, which is nearly free.

use std::ops::Range;

use jni::Env;
use jni::objects::JObject;
use jni::sys::{JNI_ABORT, JNIEnv, jobject};
use percell::{Error, ErrorKind, Result};

const MIN_PINNED_BYTES: usize = 16 << 10;

/// An array that stays where it is. No other JNI call may be made until this is dropped.
struct Pinned {
    env: *mut JNIEnv,
    array: jobject,
    start: *mut u8,
    written: bool,
}

impl Pinned {
    fn new(env: *mut JNIEnv, array: jobject, written: bool) -> Result<Self> {
        // SAFETY: Kotlin passes only a primitive array as one, and pins may nest.
        let start =
            unsafe { ((**env).v1_2.GetPrimitiveArrayCritical)(env, array, std::ptr::null_mut()) };
        if start.is_null() {
            return Err(Error::new(ErrorKind::OutOfMemory, "the JVM can't lend an array"));
        }
        Ok(Self { env, array, start: start.cast(), written })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // The mode matters only if the JVM lent a copy after all.
        let mode = if self.written { 0 } else { JNI_ABORT };
        // SAFETY: these are what it was pinned with, in this native call.
        unsafe {
            let release = (**self.env).v1_2.ReleasePrimitiveArrayCritical;
            release(self.env, self.array, self.start.cast(), mode);
        }
    }
}

/// Some bytes of a primitive array. Until it is dropped, the only JNI calls allowed are its own.
pub struct Loan {
    env: *mut JNIEnv,
    array: jobject,
    bytes: Range<usize>,
    state: State,
}

enum State {
    Pinned(Pinned),
    /// In words, so that any element is aligned. A result also has what it began as.
    Copied {
        words: Vec<u64>,
        before: Option<Vec<u64>>,
    },
}

impl Loan {
    /// `bytes` must be within the array.
    pub unsafe fn new(
        env: &Env<'_>,
        array: &JObject<'_>,
        bytes: Range<usize>,
        written: bool,
    ) -> Result<Self> {
        let (env, array, pins) = (env.get_raw(), array.as_raw(), bytes.len() >= MIN_PINNED_BYTES);
        let pinned = Pinned::new(env, array, written && pins)?;
        if pins {
            return Ok(Self { env, array, bytes, state: State::Pinned(pinned) });
        }
        let mut words = vec![0u64; bytes.len().div_ceil(8)];
        // SAFETY: the caller's promise, and `words` is long enough.
        unsafe { pinned.start.add(bytes.start).copy_to(words.as_mut_ptr().cast(), bytes.len()) };
        let state = State::Copied { before: written.then(|| words.clone()), words };
        Ok(Self { env, array, bytes, state })
    }

    pub fn start(&mut self) -> *mut u8 {
        match &mut self.state {
            State::Pinned(pinned) => pinned.start.wrapping_add(self.bytes.start),
            State::Copied { words, .. } => words.as_mut_ptr().cast(),
        }
    }

    /// Puts back what was written to a copy. Only that, as another thread may be drawing in the
    /// gaps between a picture's rows.
    pub fn finish(self) -> Result<()> {
        let State::Copied { words, before: Some(before) } = self.state else { return Ok(()) };
        let pinned = Pinned::new(self.env, self.array, true)?;
        let bytes = |words: Vec<u64>| words.into_iter().flat_map(u64::to_ne_bytes);
        for (at, (now, before)) in self.bytes.zip(bytes(words).zip(bytes(before))) {
            if now != before {
                // SAFETY: `at` is within the array, as `new` was promised.
                unsafe { pinned.start.add(at).write(now) };
            }
        }
        Ok(())
    }
}
