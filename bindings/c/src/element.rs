//! The types of an array's elements, and of a result's numbers.

use percell::{Error, ErrorKind, Result, ResultType};

use crate::memory::misuse;

/// How an array's elements are stored: PERCELL_FLOAT32, or one of those after it.
pub type percell_element = i32;

/// `float`
pub const PERCELL_FLOAT32: percell_element = 1;
/// `double`
pub const PERCELL_FLOAT64: percell_element = 2;
/// `int8_t`
pub const PERCELL_INT8: percell_element = 3;
/// `uint8_t`
pub const PERCELL_UINT8: percell_element = 4;
/// `int16_t`
pub const PERCELL_INT16: percell_element = 5;
/// `uint16_t`
pub const PERCELL_UINT16: percell_element = 6;
/// `int32_t`
pub const PERCELL_INT32: percell_element = 7;
/// `uint32_t`
pub const PERCELL_UINT32: percell_element = 8;
/// `uint8_t`, as in a `Uint8ClampedArray`: a number that is stored becomes the nearest byte.
pub const PERCELL_UINT8_CLAMPED: percell_element = 9;
/// `int64_t`, for a percell_value only. It is copied to a plain array, and refused beyond 2^53.
pub const PERCELL_INT64: percell_element = 10;
/// `uint64_t`, likewise.
pub const PERCELL_UINT64: percell_element = 11;

const RESULT_TYPES: [(percell_element, ResultType); 9] = [
    (PERCELL_FLOAT32, ResultType::F32),
    (PERCELL_FLOAT64, ResultType::F64),
    (PERCELL_INT8, ResultType::I8),
    (PERCELL_UINT8, ResultType::U8),
    (PERCELL_INT16, ResultType::I16),
    (PERCELL_UINT16, ResultType::U16),
    (PERCELL_INT32, ResultType::I32),
    (PERCELL_UINT32, ResultType::U32),
    (PERCELL_UINT8_CLAMPED, ResultType::ClampedU8),
];

/// The type that the field or parameter `name` asks for.
pub(crate) fn result_type_of(code: percell_element, name: &str) -> Result<ResultType> {
    if matches!(code, PERCELL_INT64 | PERCELL_UINT64) {
        return Err(misuse(format!("`{name}` is a 64-bit integer, which no result can be"))
            .with_help("use doubles, which hold every integer that a kernel can give"));
    }
    let found = RESULT_TYPES.iter().find(|it| it.0 == code);
    found.map(|it| it.1).ok_or_else(|| misuse(format!("there is no `{name}` {code}")))
}

pub(crate) fn element_of(ty: ResultType) -> Result<percell_element> {
    let found = RESULT_TYPES.iter().find(|it| it.1 == ty);
    let unknown = || Error::new(ErrorKind::Internal, format!("the type `{ty}` has no code in C"));
    found.map(|it| it.0).ok_or_else(unknown)
}

/// How many elements of `T` fill some bytes.
pub(crate) fn count_of<T>(bytes: usize) -> Result<usize> {
    let size = size_of::<T>();
    if !bytes.is_multiple_of(size) {
        return Err(misuse(format!("{bytes} bytes are no whole number of {size}-byte elements")));
    }
    Ok(bytes / size)
}
