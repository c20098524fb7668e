//! A result in host memory, with nothing rounded.

use anyhow::{Context, Result};
use percell::{Buffer, ResultType};

/// A result's numbers in the order of its cells, in its [exact type](Buffer::exact_type).
pub enum Numbers {
    I8(Vec<i8>),
    U8(Vec<u8>),
    I16(Vec<i16>),
    U16(Vec<u16>),
    I32(Vec<i32>),
    U32(Vec<u32>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

/// The arrays of numbers that a result is made of, each with its path from `name`. A string counts as its
/// position among those that the kernel can give.
pub fn columns(name: &str, result: &Buffer) -> Result<Vec<(String, Buffer)>> {
    let mut all = Vec::new();
    for key in result.field_names() {
        let path = if name.is_empty() { key.into() } else { format!("{name}.{key}") };
        all.extend(columns(&path, &result.field(key)?)?);
    }
    if all.is_empty() {
        all.push((name.into(), result.strings().map_or(result, |it| it.1).clone()));
    }
    Ok(all)
}

/// Evaluates `$body` with `$values` as the vector of whichever type the numbers have.
macro_rules! with_values {
    ($numbers:expr, $values:ident => $body:expr) => {
        match $numbers {
            Numbers::I8($values) => $body,
            Numbers::U8($values) => $body,
            Numbers::I16($values) => $body,
            Numbers::U16($values) => $body,
            Numbers::I32($values) => $body,
            Numbers::U32($values) => $body,
            Numbers::F32($values) => $body,
            Numbers::F64($values) => $body,
        }
    };
}
pub(crate) use with_values;

impl Numbers {
    /// Reads a result. A picture gives its bytes, bottom row first.
    pub fn read(result: Buffer) -> Result<Self> {
        if result.is_picture() {
            let (mut bytes, stride) = (result.to_pixels()?, result.shape()[1] * 4);
            let mut rows = bytes.chunks_exact_mut(stride);
            while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
                top.swap_with_slice(bottom);
            }
            return Ok(Self::U8(bytes));
        }
        Ok(match result.exact_type()? {
            ResultType::I8 => Self::I8(result.to_vec_as()?),
            ResultType::U8 | ResultType::ClampedU8 => Self::U8(result.to_vec_as()?),
            ResultType::I16 => Self::I16(result.to_vec_as()?),
            ResultType::U16 => Self::U16(result.to_vec_as()?),
            ResultType::I32 => Self::I32(result.to_vec_as()?),
            ResultType::U32 => Self::U32(result.to_vec_as()?),
            ResultType::F32 => Self::F32(result.into_vec()?),
            _ => Self::F64(result.to_vec_f64()?),
        })
    }

    /// Likewise, but a picture gives floats from 0 to 1, as a kernel sees them.
    pub fn as_kernels_see(result: &Buffer) -> Result<Self> {
        match Self::read(result.clone())? {
            Self::U8(bytes) if result.is_picture() => {
                let mut floats = Vec::new();
                floats.try_reserve_exact(bytes.len()).ok().context("out of memory")?;
                floats.extend(bytes.iter().map(|&byte| f32::from(byte) / 255.0));
                Ok(Self::F32(floats))
            }
            numbers => Ok(numbers),
        }
    }

    pub fn count(&self) -> usize {
        with_values!(self, values => values.len())
    }

    /// One of them as a double, which holds any of them.
    pub fn get(&self, index: usize) -> f64 {
        fn widen(number: impl Into<f64>) -> f64 {
            number.into()
        }
        with_values!(self, values => widen(values[index]))
    }
}
