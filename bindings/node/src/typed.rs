//! A typed array's memory, borrowed for one call.

use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

use napi::bindgen_prelude::*;
use napi::check_status;
use percell::ResultType;

use crate::error::OrThrow;

pub struct Typed<'call> {
    pub kind: TypedArrayType,
    pub length: usize,
    data: *mut std::ffi::c_void,
    call: PhantomData<Unknown<'call>>,
}

/// A number that some kinds of typed array hold.
pub trait Stored: percell::Element {
    const KINDS: &[TypedArrayType];
}

macro_rules! stored {
    ($($number:ty: $($kind:ident)|+;)*) => {$(
        impl Stored for $number {
            const KINDS: &[TypedArrayType] = &[$(TypedArrayType::$kind),+];
        }
    )*};
}

stored! {
    i8: Int8;
    u8: Uint8 | Uint8Clamped;
    i16: Int16;
    u16: Uint16;
    i32: Int32;
    u32: Uint32;
    f32: Float32;
    f64: Float64;
}

impl<'call> Typed<'call> {
    pub fn new(env: &Env, array: Unknown<'call>) -> Result<Self> {
        // Node doesn't write `kind` for an array that Node-API has no number for, such as a
        // `Float16Array` in Node 24.11. So `kind` starts at -1: 0 would mean `Int8Array`.
        let mut kind = -1;
        let (mut length, mut data, mut buffer) = (0, null_mut(), null_mut());
        // SAFETY: the value is alive in this environment, and each pointer is null or writable.
        check_status!(unsafe {
            sys::napi_get_typedarray_info(
                env.raw(),
                array.raw(),
                &mut kind,
                &mut length,
                &mut data,
                &mut buffer,
                null_mut(),
            )
        })?;
        let mut detached = false;
        // SAFETY: likewise.
        check_status!(unsafe {
            sys::napi_is_detached_arraybuffer(env.raw(), buffer, &mut detached)
        })?;
        if detached {
            return Err(percell_js::detached()).or_throw(env);
        }
        let kind = TypedArrayType::from(kind);
        if kind == TypedArrayType::Unknown {
            return Err(percell_js::unknown_array()).or_throw(env);
        }
        Ok(Self { kind, length, data, call: PhantomData })
    }

    pub fn result_type(&self, env: &Env) -> Result<ResultType> {
        Ok(match self.kind {
            TypedArrayType::Int8 => ResultType::I8,
            TypedArrayType::Uint8 => ResultType::U8,
            TypedArrayType::Uint8Clamped => ResultType::ClampedU8,
            TypedArrayType::Int16 => ResultType::I16,
            TypedArrayType::Uint16 => ResultType::U16,
            TypedArrayType::Int32 => ResultType::I32,
            TypedArrayType::Uint32 => ResultType::U32,
            TypedArrayType::Float32 => ResultType::F32,
            TypedArrayType::Float64 => ResultType::F64,
            _ => return Err(percell_js::unknown_array()).or_throw(env),
        })
    }

    fn start<T: Stored>(&self) -> Option<NonNull<T>> {
        T::KINDS
            .contains(&self.kind)
            .then(|| NonNull::new(self.data.cast()).unwrap_or(NonNull::dangling()))
    }

    /// Its elements, if they are `T`s.
    pub fn elements<T: Stored>(&self) -> Option<&'call [T]> {
        // SAFETY: Node gave this many aligned `T`s. The call's handle keeps them alive, and no
        // JavaScript runs on this thread to detach or change them before the call ends.
        self.start()
            .map(|start| unsafe { NonNull::slice_from_raw_parts(start, self.length).as_ref() })
    }

    /// Its elements, to be overwritten, if they are `T`s.
    ///
    /// # Safety
    ///
    /// Nothing else may refer to its memory, as is so for an array that was just made.
    pub unsafe fn into_target<T: Stored>(self) -> Option<&'call mut [T]> {
        // SAFETY: as for `elements`, and by the caller's promise.
        let target = unsafe { NonNull::slice_from_raw_parts(self.start()?, self.length).as_mut() };
        percell_core::host::expect_writes(target);
        Some(target)
    }
}
