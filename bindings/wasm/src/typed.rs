//! Copies a typed array's elements to and from the module's memory.

use percell::{Element, ResultType};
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
    fn copy_from(array: &Typed, to: &mut [u8]);

    #[wasm_bindgen(js_name = copyTo)]
    fn copy_to(array: &Typed, from: &[u8]);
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

    /// As many zeros as it has elements.
    pub fn zeros<T: Element>(&self) -> Result<Vec<T>> {
        Ok(percell_core::data::zeros(self.length() as usize)?)
    }

    /// Its elements, which must be `T`s.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let mut elements = self.zeros()?;
        copy_from(self, bytemuck::cast_slice_mut(&mut elements));
        Ok(elements)
    }

    /// Overwrites its elements, which must be as many `T`s.
    pub fn fill<T: Element>(&self, elements: &[T]) {
        copy_to(self, bytemuck::cast_slice(elements));
    }
}
