//! What goes into a kernel, and the canvas that a picture comes out on.

use std::ffi::c_void;

use percell::{Argument, Array, ArrayKind, Canvas, Element, Error, Image, Result, View};

use crate::buffer::percell_buffer;
use crate::element::{
    PERCELL_FLOAT32, PERCELL_FLOAT64, PERCELL_INT8, PERCELL_INT16, PERCELL_INT32, PERCELL_INT64,
    PERCELL_UINT8, PERCELL_UINT8_CLAMPED, PERCELL_UINT16, PERCELL_UINT32, PERCELL_UINT64, count_of,
    percell_element,
};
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
    /// 1 to 3, or 4 if the last length is 2 to 4. With 0, one 64-bit integer is passed as a number.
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
            unsafe { value.argument() }.map_err(|why| {
                Error::new(why.kind(), format!("in `{name}[{index}]`, {}", why.message()))
            })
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
            Ok(match self.kind {
                PERCELL_VALUE_OMITTED => Argument::omitted(),
                PERCELL_VALUE_NUMBER => self.number.into(),
                PERCELL_VALUE_BOOLEAN => (self.number != 0.0).into(),
                PERCELL_VALUE_ARRAY => self.array()?,
                PERCELL_VALUE_PICTURE => {
                    let rgba = slice(self.data.cast(), self.bytes, "data")?;
                    Image::with_stride(rgba, self.shape[1], self.shape[0], self.stride).into()
                }
                PERCELL_VALUE_BUFFER => (&required(self.buffer.as_ref(), "buffer")?.buffer).into(),
                other => return Err(misuse(format!("there is no `kind` {other}"))),
            })
        }
    }

    unsafe fn array<'a>(&self) -> Result<Argument<'a>> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.element {
                PERCELL_FLOAT32 => self.typed::<f32>(),
                PERCELL_FLOAT64 => self.typed::<f64>(),
                PERCELL_INT8 => self.typed::<i8>(),
                PERCELL_UINT8 => self.typed::<u8>(),
                PERCELL_INT16 => self.typed::<i16>(),
                PERCELL_UINT16 => self.typed::<u16>(),
                PERCELL_INT32 => self.typed::<i32>(),
                PERCELL_UINT32 => self.typed::<u32>(),
                PERCELL_UINT8_CLAMPED => {
                    Ok(self.typed::<u8>()?.seen_as(View::Numbers(ArrayKind::Clamped)))
                }
                PERCELL_INT64 => return self.integers::<i64>(),
                PERCELL_UINT64 => return self.integers::<u64>(),
                other => Err(misuse(format!("there is no `element` {other}"))),
            }
            .map(Into::into)
        }
    }

    unsafe fn typed<'a, T: Element>(&self) -> Result<Array<'a>> {
        // SAFETY: the caller's promise.
        unsafe { self.parts::<T>() }.map(|(elements, shape)| Array::new(elements, shape))
    }

    unsafe fn integers<T: Copy + Into<i128>>(&self) -> Result<Argument<'static>> {
        // SAFETY: the caller's promise.
        match unsafe { self.parts::<T>() }? {
            (&[integer], []) => Argument::from_integer(integer),
            (integers, shape) => Array::from_integers(integers, shape).map(Into::into),
        }
    }

    /// An array's elements and its shape.
    unsafe fn parts<'a, T>(&self) -> Result<(&'a [T], &[usize])> {
        let Some(shape) = self.shape.get(..self.rank) else {
            return Err(misuse(format!("the `rank` is {}, but can be at most 4", self.rank)));
        };
        // SAFETY: the caller's promise.
        Ok((unsafe { slice(self.data.cast(), count_of::<T>(self.bytes)?, "data") }?, shape))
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
