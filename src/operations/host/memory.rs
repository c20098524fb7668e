//! Where a result is written: in memory of its own, or straight into the caller's.

use bytemuck::Zeroable;
use percell_core::Result;
use percell_core::backend::Target;
use percell_core::data::{Element, ElementVec, Number, zeros};
use percell_core::host::expect_writes;

/// Gives the caller's memory for the whole result, or none. It is asked only for the type that a buffer
/// of that result would be [read as](crate::Buffer::exact_type).
pub type Allocate<'c, 'm> = dyn FnMut(Element) -> Option<Target<'m>> + 'c;

/// A result's elements, unless they went to the caller's memory.
pub type Written = Option<ElementVec>;

/// Memory that is about to be written in full.
pub fn unwritten<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    let mut memory = zeros(count)?;
    expect_writes(&mut memory);
    Ok(memory)
}

/// The caller's memory for so many numbers, if it gives any.
pub fn callers<'m, T: Number>(
    allocate: &mut Allocate<'_, 'm>,
    count: usize,
) -> Result<Option<&'m mut [T]>> {
    let bytes = allocate(T::ELEMENT).map(|it| it.bytes_for(T::ELEMENT, count)).transpose()?;
    Ok(bytes.map(bytemuck::cast_slice_mut))
}
