//! Operations on whole arrays. Each takes arrays or buffers, and leaves its result on the device.

use std::mem::MaybeUninit;

use percell::{Combine, Operation, Result};

use crate::buffer::{percell_buffer, percell_reduction, reduction_of};
use crate::device::percell_device;
use crate::memory::{misuse, required};
use crate::status::{give_handle, percell_status};
use crate::value::percell_value;

/// An option of a scan: each element is left out of its own sum.
pub const PERCELL_EXCLUSIVE: u32 = 1;
/// An option of a sort: the order is reversed. Equal keys still keep theirs.
pub const PERCELL_DESCENDING: u32 = 2;
/// An option of a reduction or a scan: the last dimension is components, each with an answer of its own.
pub const PERCELL_BY_COMPONENT: u32 = 4;

/// What a scatter makes of the values that go to one place: one of the PERCELL_COMBINE_ codes.
pub type percell_combine = i32;

/// Their sum.
pub const PERCELL_COMBINE_SUM: percell_combine = 1;
/// The least; NaN if there is one.
pub const PERCELL_COMBINE_MIN: percell_combine = 2;
/// The greatest, likewise.
pub const PERCELL_COMBINE_MAX: percell_combine = 3;
/// The one that comes last.
pub const PERCELL_COMBINE_LAST: percell_combine = 4;

/// Each operand's pointer must be null or good.
unsafe fn apply(
    device: Option<&percell_device>,
    operation: impl FnOnce() -> Result<Operation>,
    options: u32,
    operands: &[*const percell_value],
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    give_handle(result, "result", || {
        type Setting = fn(Operation) -> Operation;
        let known: [(_, Setting); 3] = [
            (PERCELL_EXCLUSIVE, Operation::exclusive),
            (PERCELL_DESCENDING, Operation::descending),
            (PERCELL_BY_COMPONENT, Operation::by_component),
        ];
        if known.iter().fold(options, |left, it| left & !it.0) != 0 {
            return Err(misuse(format!(
                "`options` has bits that this version doesn't know: {options:#x}"
            )));
        }
        let operation =
            known.iter().filter(|it| options & it.0 != 0).fold(operation()?, |all, it| it.1(all));
        // SAFETY: the caller's promise.
        let operands = operands.iter().map(|&it| unsafe { percell_value::at(it) });
        required(device, "device")?
            .device
            .apply(operation, operands.collect::<Result<Vec<_>>>()?)
            .map(Into::into)
    })
}

/// Reduces all of an array to one number, or to one for each component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_reduce(
    device: Option<&percell_device>,
    values: *const percell_value,
    reduction: percell_reduction,
    options: u32,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    unsafe {
        apply(device, || reduction_of(reduction).map(Operation::reduce), options, &[values], result)
    }
}

/// Reduces each row, likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_reduce_rows(
    device: Option<&percell_device>,
    values: *const percell_value,
    reduction: percell_reduction,
    options: u32,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    unsafe {
        apply(
            device,
            || reduction_of(reduction).map(Operation::reduce_rows),
            options,
            &[values],
            result,
        )
    }
}

/// Gives the running sums along each row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_scan(
    device: Option<&percell_device>,
    values: *const percell_value,
    options: u32,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    unsafe { apply(device, || Ok(Operation::scan()), options, &[values], result) }
}

/// Sorts each row: ascending, with -0 before 0 and NaN last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_sort(
    device: Option<&percell_device>,
    keys: *const percell_value,
    options: u32,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    unsafe { apply(device, || Ok(Operation::sort()), options, &[keys], result) }
}

/// Gives the indices that would sort each row. Equal keys keep their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_argsort(
    device: Option<&percell_device>,
    keys: *const percell_value,
    options: u32,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    unsafe { apply(device, || Ok(Operation::argsort()), options, &[keys], result) }
}

/// Gives the values whose mask is neither 0 nor NaN, in order. There may be none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_filter(
    device: Option<&percell_device>,
    values: *const percell_value,
    mask: *const percell_value,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    unsafe { apply(device, || Ok(Operation::filter()), 0, &[values, mask], result) }
}

/// Counts how often each index below `bins` occurs. Any other is dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_histogram(
    device: Option<&percell_device>,
    indices: *const percell_value,
    bins: usize,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    unsafe { apply(device, || Ok(Operation::histogram(bins)), 0, &[indices], result) }
}

/// Combines the values of each index below `size`. A place that gets none holds 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_device_scatter(
    device: Option<&percell_device>,
    indices: *const percell_value,
    values: *const percell_value,
    size: usize,
    combine: percell_combine,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    let operation = || {
        Ok(Operation::scatter(
            size,
            match combine {
                PERCELL_COMBINE_SUM => Combine::Sum,
                PERCELL_COMBINE_MIN => Combine::Min,
                PERCELL_COMBINE_MAX => Combine::Max,
                PERCELL_COMBINE_LAST => Combine::Last,
                _ => return Err(misuse(format!("there is no `combine` {combine}"))),
            },
        ))
    };
    // SAFETY: the caller's promise.
    unsafe { apply(device, operation, 0, &[indices, values], result) }
}
