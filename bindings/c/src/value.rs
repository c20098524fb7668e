//! What goes into a kernel, and the canvas that a picture comes out on.

use std::ffi::c_void;

use percell::{Argument, Array, Canvas, Element, Image, Result};

use crate::buffer::percell_buffer;
use crate::memory::{Growing, misuse, read, read_all, required, slice, slice_mut};

/// One of the PERCELL_VALUE_ kinds.
pub type percell_value_kind = i32;

/// Leaves a parameter to its default, as `undefined` does.
pub const PERCELL_VALUE_OMITTED: percell_value_kind = 0;
/// A `number`.
pub const PERCELL_VALUE_NUMBER: percell_value_kind = 1;
/// True if `number` is not 0.
pub const PERCELL_VALUE_BOOLEAN: percell_value_kind = 2;
/// `data` of some `element` and `shape`. A CPU reads it where it is.
pub const PERCELL_VALUE_ARRAY: percell_value_kind = 3;
/// RGBA `data`, top row first, with a `stride`. Its `shape` starts with the height and the width.
/// The kernel's `image[y][x]` is `[r, g, b, a]` from 0 to 1, with row 0 at the bottom.
pub const PERCELL_VALUE_PICTURE: percell_value_kind = 4;
/// A `buffer` of any device.
pub const PERCELL_VALUE_BUFFER: percell_value_kind = 5;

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

/// An argument, a constant or an upload. The functions at the end of this file make each kind.
#[repr(C)]
pub struct percell_value {
    /// `sizeof(percell_value)`
    pub struct_size: usize,
    /// A result or an upload.
    pub buffer: *const percell_buffer,
    /// Which other fields count.
    pub kind: percell_value_kind,
    /// The type of an array's elements.
    pub element: percell_element,
    /// A number or a boolean.
    pub number: f64,
    /// The elements, with the last index varying fastest, aligned for their type.
    pub data: *const c_void,
    /// The size of `data`. It is checked against the shape.
    pub bytes: usize,
    /// 1 to 3, or 4 if the last length is 2 to 4.
    pub rank: usize,
    /// The lengths, outermost first: with {height, width}, `a[y][x]` is element `y * width + x`.
    pub shape: [usize; 4],
    /// The bytes from the start of one row of a picture to the start of the next.
    pub stride: usize,
}

/// Your memory, to receive a picture as RGBA bytes, top row first.
#[repr(C)]
pub struct percell_canvas {
    /// `sizeof(percell_canvas)`
    pub struct_size: usize,
    /// The first pixel. The bytes between and after the rows are left alone.
    pub data: *mut c_void,
    /// The size of `data`, which must reach the last pixel.
    pub bytes: usize,
    /// The width in pixels, which must be the picture's.
    pub width: usize,
    /// The height, likewise.
    pub height: usize,
    /// The bytes from the start of one row to the start of the next.
    pub stride: usize,
}

// SAFETY: it starts with its size, and holds only numbers and raw pointers.
unsafe impl Growing for percell_value {
    const FIRST_SIZE: usize = std::mem::offset_of!(Self, stride) + size_of::<usize>();
}
// SAFETY: likewise.
unsafe impl Growing for percell_canvas {
    const FIRST_SIZE: usize = std::mem::offset_of!(Self, stride) + size_of::<usize>();
}

impl percell_value {
    /// The value at `pointer`. Like all that follow, it needs the caller's pointers to be good.
    pub(crate) unsafe fn at<'a>(pointer: *const Self) -> Result<Argument<'a>> {
        // SAFETY: the caller's promise.
        unsafe { read(pointer, "value")?.argument() }
    }

    /// An array of values.
    pub(crate) unsafe fn all<'a>(
        pointer: *const Self,
        count: usize,
        name: &str,
    ) -> Result<Vec<Argument<'a>>> {
        // SAFETY: the caller's promise.
        unsafe { Self::apart_from(pointer, count, name, &[] as &[u8]) }
    }

    /// An array of values, of which none may share memory with a call's `result`.
    pub(crate) unsafe fn apart_from<'a, T>(
        pointer: *const Self,
        count: usize,
        name: &str,
        result: *const [T],
    ) -> Result<Vec<Argument<'a>>> {
        let end = result.addr().saturating_add(result.len().saturating_mul(size_of::<T>()));
        let argument = |(index, value): (usize, &Self)| {
            let (start, has_data) = (value.data.addr(), value.has_data());
            let overlap = start.max(result.addr())..start.saturating_add(value.bytes).min(end);
            if has_data && !overlap.is_empty() {
                return Err(misuse(format!("`{name}[{index}]` shares memory with the result"))
                    .with_help(
                        "a cell may read what another has overwritten, so use other memory",
                    ));
            }
            // SAFETY: the caller's promise.
            unsafe { value.argument() }
                .map_err(|why| misuse(format!("in `{name}[{index}]`, {}", why.message())))
        };
        // SAFETY: the caller's promise.
        unsafe { read_all(pointer, count, name) }?.iter().enumerate().map(argument).collect()
    }

    fn has_data(&self) -> bool {
        matches!(self.kind, PERCELL_VALUE_ARRAY | PERCELL_VALUE_PICTURE)
    }

    unsafe fn argument<'a>(&self) -> Result<Argument<'a>> {
        // SAFETY: the caller's promise.
        unsafe {
            Ok(match (self.kind, self.element) {
                (PERCELL_VALUE_OMITTED, _) => Argument::omitted(),
                (PERCELL_VALUE_NUMBER, _) => self.number.into(),
                (PERCELL_VALUE_BOOLEAN, _) => (self.number != 0.0).into(),
                (PERCELL_VALUE_ARRAY, PERCELL_FLOAT32) => self.array::<f32>()?,
                (PERCELL_VALUE_ARRAY, PERCELL_FLOAT64) => self.array::<f64>()?,
                (PERCELL_VALUE_ARRAY, PERCELL_INT8) => self.array::<i8>()?,
                (PERCELL_VALUE_ARRAY, PERCELL_UINT8) => self.array::<u8>()?,
                (PERCELL_VALUE_ARRAY, PERCELL_INT16) => self.array::<i16>()?,
                (PERCELL_VALUE_ARRAY, PERCELL_UINT16) => self.array::<u16>()?,
                (PERCELL_VALUE_ARRAY, PERCELL_INT32) => self.array::<i32>()?,
                (PERCELL_VALUE_ARRAY, PERCELL_UINT32) => self.array::<u32>()?,
                (PERCELL_VALUE_ARRAY, other) => {
                    return Err(misuse(format!("there is no `element` {other}")));
                }
                (PERCELL_VALUE_PICTURE, _) => {
                    let rgba = slice(self.data.cast(), self.bytes, "data")?;
                    Image::with_stride(rgba, self.shape[1], self.shape[0], self.stride).into()
                }
                (PERCELL_VALUE_BUFFER, _) => {
                    (&required(self.buffer.as_ref(), "buffer")?.buffer).into()
                }
                (other, _) => return Err(misuse(format!("there is no `kind` {other}"))),
            })
        }
    }

    unsafe fn array<'a, T: Element>(&self) -> Result<Argument<'a>> {
        let (Self { bytes, rank, .. }, size) = (self, size_of::<T>());
        let Some(shape) = self.shape.get(..*rank) else {
            return Err(misuse(format!("the `rank` is {rank}, but can be at most 4")));
        };
        if !bytes.is_multiple_of(size) {
            return Err(misuse(format!(
                "{bytes} bytes are no whole number of {size}-byte elements"
            )));
        }
        // SAFETY: the caller's promise.
        let elements = unsafe { slice(self.data.cast::<T>(), bytes / size, "data") }?;
        Ok(Array::new(elements, shape).into())
    }
}

impl percell_canvas {
    pub(crate) fn memory(&self) -> *const [u8] {
        std::ptr::slice_from_raw_parts(self.data.cast(), self.bytes)
    }

    /// Its memory must be there, and used by nothing else.
    pub(crate) unsafe fn canvas<'a>(&self) -> Result<Canvas<'a>> {
        // SAFETY: the caller's promise.
        let rgba = unsafe { slice_mut(self.data.cast(), self.bytes, "canvas->data") }?;
        Ok(Canvas::with_stride(rgba, self.width, self.height, self.stride))
    }
}
