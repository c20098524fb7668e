//! Arrays on a device: uploading, reading and reducing them.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use percell::{Buffer, Element, Error, ErrorKind, Outputs, Reduction, Result, ResultType};

use crate::device::percell_device;
use crate::element::{count_of, element_of, percell_element, result_type_of};
use crate::memory::{misuse, read, required, slice_mut, text};
use crate::status::{free, give, give_handle, guard, percell_status};
use crate::value::{percell_canvas, percell_value};

/// A way to make one number of many: one of the PERCELL_REDUCE_ codes.
pub type percell_reduction = i32;

/// Their sum, added pairwise in an order that depends only on the shape.
pub const PERCELL_REDUCE_SUM: percell_reduction = 1;
/// The least; NaN if there is one.
pub const PERCELL_REDUCE_MIN: percell_reduction = 2;
/// The greatest, likewise.
pub const PERCELL_REDUCE_MAX: percell_reduction = 3;
/// The index of the first element that is the least, or of the first NaN.
pub const PERCELL_REDUCE_ARG_MIN: percell_reduction = 4;
/// The index of the first element that is the greatest, or of the first NaN.
pub const PERCELL_REDUCE_ARG_MAX: percell_reduction = 5;
/// Their sum over their count.
pub const PERCELL_REDUCE_MEAN: percell_reduction = 6;

/// A result or an upload, on its device. Its contents never change. A fault on a GPU may surface
/// only when it is read or waited for.
pub struct percell_buffer {
    pub(crate) buffer: Buffer,
    /// All that came of the call, if it is a kernel's result.
    outputs: Option<Outputs>,
    info: percell_buffer_info,
}

/// What a buffer holds.
#[repr(C)]
pub struct percell_buffer_info {
    /// The size of this struct in the library's version.
    pub struct_size: usize,
    /// How many lengths it has.
    pub rank: usize,
    /// Its depth, height, width and components, as far as it has them.
    pub shape: [usize; 4],
    /// Their product: how many numbers it has, or bytes if it is a picture.
    pub count: usize,
    /// Whether it was drawn with `this.color`, or uploaded as a picture.
    pub is_picture: bool,
}

impl From<Buffer> for percell_buffer {
    fn from(buffer: Buffer) -> Self {
        let shape = buffer.shape();
        let info = percell_buffer_info {
            struct_size: size_of::<percell_buffer_info>(),
            rank: shape.len(),
            shape: std::array::from_fn(|axis| *shape.get(axis).unwrap_or(&0)),
            count: shape.iter().product(),
            is_picture: buffer.is_picture(),
        };
        Self { buffer, outputs: None, info }
    }
}

impl From<Outputs> for percell_buffer {
    fn from(outputs: Outputs) -> Self {
        let result = outputs.result().clone();
        Self { outputs: Some(outputs), ..result.into() }
    }
}

fn contents(buffer: Option<&percell_buffer>) -> Result<&Buffer> {
    Ok(&required(buffer, "buffer")?.buffer)
}

pub(crate) fn reduction_of(code: percell_reduction) -> Result<Reduction> {
    Ok(match code {
        PERCELL_REDUCE_SUM => Reduction::Sum,
        PERCELL_REDUCE_MIN => Reduction::Min,
        PERCELL_REDUCE_MAX => Reduction::Max,
        PERCELL_REDUCE_ARG_MIN => Reduction::ArgMin,
        PERCELL_REDUCE_ARG_MAX => Reduction::ArgMax,
        PERCELL_REDUCE_MEAN => Reduction::Mean,
        _ => return Err(misuse(format!("there is no `reduction` {code}"))),
    })
}

/// Copies an array, a picture or another device's buffer to the device, so that calls needn't.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_upload(
    device: Option<&percell_device>,
    value: *const percell_value,
    buffer: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    give_handle(buffer, "buffer", || {
        // SAFETY: the caller's promise.
        let value = unsafe { percell_value::at(value) }?;
        required(device, "device")?.device.upload(value).map(Into::into)
    })
}

/// Gives the buffer's description, which lasts as long as the handle.
#[unsafe(no_mangle)]
pub extern "C" fn percell_buffer_describe(
    buffer: Option<&percell_buffer>,
    info: Option<&mut MaybeUninit<*const percell_buffer_info>>,
) -> percell_status {
    give(info, "info", || Ok(&raw const required(buffer, "buffer")?.info))
}

/// Gives a type that holds each of its numbers, without looking at them: the settings'
/// `result_type`, or else what it was computed or uploaded as.
#[unsafe(no_mangle)]
pub extern "C" fn percell_buffer_result_type(
    buffer: Option<&percell_buffer>,
    element: Option<&mut MaybeUninit<percell_element>>,
) -> percell_status {
    give(element, "element", || element_of(contents(buffer)?.result_type()))
}

/// Gives the type in which to hand a result on: the settings' `result_type`, PERCELL_FLOAT64 with
/// PERCELL_FLAG_DOUBLE, and otherwise PERCELL_FLOAT32 unless that would round one of its numbers.
/// It may have to read them.
#[unsafe(no_mangle)]
pub extern "C" fn percell_buffer_exact_type(
    buffer: Option<&percell_buffer>,
    element: Option<&mut MaybeUninit<percell_element>>,
) -> percell_status {
    give(element, "element", || element_of(contents(buffer)?.exact_type()?))
}

/// Waits until it is computed, and reports any fault, without reading it back.
#[unsafe(no_mangle)]
pub extern "C" fn percell_buffer_wait(buffer: Option<&percell_buffer>) -> percell_status {
    guard(|| contents(buffer)?.wait())
}

/// Copies its numbers to exactly `count` floats, with the last length varying fastest. That
/// rounds doubles, and integers past 2^24.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_buffer_read(
    buffer: Option<&percell_buffer>,
    values: *mut f32,
    count: usize,
) -> percell_status {
    // SAFETY: the caller's promise.
    guard(|| contents(buffer)?.read_into(unsafe { slice_mut(values, count, "values") }?))
}

/// Likewise, with nothing rounded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_buffer_read_doubles(
    buffer: Option<&percell_buffer>,
    values: *mut f64,
    count: usize,
) -> percell_status {
    // SAFETY: the caller's promise.
    guard(|| contents(buffer)?.read_f64_into(unsafe { slice_mut(values, count, "values") }?))
}

/// Likewise, to exactly `bytes` of any element but the 64-bit integers, converted as storing into a
/// typed array converts. Only a buffer of PERCELL_UINT8_CLAMPED can be read as that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_buffer_read_as(
    buffer: Option<&percell_buffer>,
    element: percell_element,
    values: *mut c_void,
    bytes: usize,
) -> percell_status {
    unsafe fn copy<T: Element>(buffer: &Buffer, values: *mut c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        buffer.read_as(unsafe { slice_mut(values.cast::<T>(), count_of::<T>(bytes)?, "values") }?)
    }
    guard(|| {
        let buffer = contents(buffer)?;
        let copy = match result_type_of(element, "element")? {
            ResultType::I8 => copy::<i8>,
            ResultType::U8 => copy::<u8>,
            ResultType::I16 => copy::<i16>,
            ResultType::U16 => copy::<u16>,
            ResultType::I32 => copy::<i32>,
            ResultType::U32 => copy::<u32>,
            ResultType::F32 => copy::<f32>,
            ResultType::F64 => copy::<f64>,
            ResultType::ClampedU8 if buffer.result_type() == ResultType::ClampedU8 => copy::<u8>,
            other => {
                return Err(misuse(format!("a read can't convert numbers to `{other}`"))
                    .with_help("make that the kernel's `result_type`"));
            }
        };
        // SAFETY: the caller's promise.
        unsafe { copy(buffer, values, bytes) }
    })
}

/// Copies its picture to a canvas of the same size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_buffer_read_picture(
    buffer: Option<&percell_buffer>,
    canvas: *const percell_canvas,
) -> percell_status {
    // SAFETY: the caller's promise.
    guard(|| contents(buffer)?.read_picture_into(unsafe { read(canvas, "canvas")?.canvas() }?))
}

/// Gives what a mapped function returned, in the call whose result is `buffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_buffer_mapped(
    buffer: Option<&percell_buffer>,
    function: *const c_char,
    mapped: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    give_handle(mapped, "mapped", || {
        // SAFETY: the caller's promise.
        let function = unsafe { text(function, "function") }?;
        let found = required(buffer, "buffer")?.outputs.as_ref().and_then(|it| it.get(function));
        found.map(|it| it.clone().into()).ok_or_else(|| {
            let message =
                format!("the buffer is not the result of a kernel that maps `{function}`");
            Error::new(ErrorKind::Output, message)
        })
    })
}

/// Reduces all its elements on its device, and reads back only the answer.
#[unsafe(no_mangle)]
pub extern "C" fn percell_buffer_reduce(
    buffer: Option<&percell_buffer>,
    reduction: percell_reduction,
    answer: Option<&mut MaybeUninit<f64>>,
) -> percell_status {
    give(answer, "answer", || contents(buffer)?.reduce(reduction_of(reduction)?))
}

/// Reduces each row, which is its last dimension, and leaves the answers on its device.
#[unsafe(no_mangle)]
pub extern "C" fn percell_buffer_reduce_rows(
    buffer: Option<&percell_buffer>,
    reduction: percell_reduction,
    answers: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    give_handle(answers, "answers", || {
        contents(buffer)?.reduce_rows(reduction_of(reduction)?).map(Into::into)
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn percell_buffer_free(buffer: Option<Box<percell_buffer>>) {
    free(buffer);
}
