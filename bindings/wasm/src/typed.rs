//! Copies a typed array's elements to and from the module's memory.

use std::cell::Cell;
use std::mem::MaybeUninit;

use percell::{Element, ResultType};
use percell_core::data::{with_capacity, zeros};
use wasm_bindgen::prelude::*;

use crate::error::Result;

#[wasm_bindgen(raw_module = "percell:imports")]
extern "C" {
    pub type Typed;

    #[wasm_bindgen(method, getter)]
    pub fn length(this: &Typed) -> f64;

    /// An index into `TYPES`, or -1 for another type, or -2 if its buffer is detached.
    #[wasm_bindgen(js_name = typeIndex)]
    fn type_index(array: &Typed) -> i32;

    #[wasm_bindgen(js_name = copyFrom)]
    fn copy_from(array: &Typed, to: &mut [MaybeUninit<u8>]);

    #[wasm_bindgen(js_name = copyTo)]
    fn copy_to(array: &Typed, from: &[u8]);

    #[wasm_bindgen(js_name = copyFlippedTo)]
    fn copy_flipped_to(array: &Typed, from: &[u8], row_bytes: usize);
}

/// More floats than this aren't kept from one result for the next.
const MAX_SPARE_FLOATS: usize = 8 << 20;

thread_local! {
    /// New memory would have to be zeroed, which takes as long as a simple kernel does.
    static SPARE_FLOATS: Cell<Vec<f32>> = const { Cell::new(Vec::new()) };
}

/// In the order of `RESULT_TYPES` in `result.ts`.
const TYPES: [ResultType; 9] = {
    use ResultType::*;
    [I8, U8, ClampedU8, I16, U16, I32, U32, F32, F64]
};

/// Evaluates `$body` with `$number` as the Rust type of a typed array's elements.
macro_rules! with_element {
    ($array:expr, $number:ident => $body:expr) => {
        with_element!(@ $array.result_type()?, $number, $body;
            I8 => i8, U8 | ClampedU8 => u8, I16 => i16, U16 => u16, I32 => i32, U32 => u32, F32 => f32, F64 => f64)
    };
    (@ $type:expr, $number:ident, $body:expr; $($($name:ident)|+ => $rust:ty),*) => {
        match $type {
            $($(percell::ResultType::$name)|+ => {
                type $number = $rust;
                $body
            })*
            _ => Err(percell_js::unknown_array().into()),
        }
    };
}
pub(crate) use with_element;

impl Typed {
    pub fn result_type(&self) -> Result<ResultType> {
        match type_index(self) {
            -2 => Err(percell_js::detached().into()),
            -1 => Err(percell_js::unknown_array().into()),
            index => Ok(TYPES[index as usize]),
        }
    }

    /// Lends `compute` a float for each element, with any contents.
    pub fn with_floats<T>(&self, compute: impl FnOnce(&mut [f32]) -> Result<T>) -> Result<T> {
        let count = self.length() as usize;
        let spare = Some(SPARE_FLOATS.take()).filter(|it| it.len() >= count);
        let mut floats = spare.map_or_else(|| zeros(count), Ok)?;
        let outcome = compute(&mut floats[..count]);
        if floats.len() <= MAX_SPARE_FLOATS {
            SPARE_FLOATS.set(floats);
        }
        outcome
    }

    /// Its elements, which must be `T`s.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let count = self.length() as usize;
        let mut elements = with_capacity::<T>(count)?;
        // SAFETY: The vector has room for these bytes. JavaScript writes all of them or throws, and any
        // bits are a `T`.
        unsafe {
            let bytes = count * size_of::<T>();
            copy_from(self, std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), bytes));
            elements.set_len(count);
        }
        Ok(elements)
    }

    /// Overwrites its elements, which must take as many bytes.
    pub fn fill(&self, bytes: &[u8]) {
        copy_to(self, bytes);
    }

    /// Overwrites its bytes with those of an RGBA picture, upside down.
    pub fn fill_flipped(&self, bytes: &[u8], width: usize) {
        copy_flipped_to(self, bytes, 4 * width);
    }
}
