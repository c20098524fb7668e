//! The caller's pointers as Rust's references, with every check that can be made.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use percell::{Error, ErrorKind, Result};

/// No struct will grow this large, so such a size was never set.
const MAX_STRUCT_BYTES: usize = 1024;

pub fn misuse(message: String) -> Error {
    Error::new(ErrorKind::Argument, message)
}

pub fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| misuse(format!("`{name}` is null")))
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// The string at `pointer`, which must be null or end with a zero.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    required(NonNull::new(pointer.cast_mut()), name)?;
    // SAFETY: the caller's promise.
    let bytes = unsafe { CStr::from_ptr(pointer) };
    bytes.to_str().map_err(|why| misuse(format!("`{name}` is not UTF-8: {why}")))
}

/// Each of `count` strings, likewise.
pub unsafe fn texts<'a>(
    pointer: *const *const c_char,
    count: usize,
    name: &str,
) -> Result<Vec<&'a str>> {
    // SAFETY: the caller's promise.
    unsafe {
        let each = slice(pointer, count, name)?.iter().enumerate();
        each.map(|(index, &it)| text(it, &format!("{name}[{index}]"))).collect()
    }
}

fn checked<T>(pointer: *mut T, count: usize, name: &str) -> Result<NonNull<[T]>> {
    if count == 0 {
        return Ok(NonNull::slice_from_raw_parts(NonNull::dangling(), 0));
    }
    let start = required(NonNull::new(pointer), name)?;
    if !start.is_aligned() {
        return Err(misuse(format!("`{name}` is not aligned to {} bytes", align_of::<T>())));
    }
    let bytes = count.checked_mul(size_of::<T>()).filter(|&it| it <= isize::MAX as usize);
    if bytes.and_then(|it| pointer.addr().checked_add(it)).is_none() {
        return Err(misuse(format!("`{name}` can't have {count} elements")));
    }
    Ok(NonNull::slice_from_raw_parts(start, count))
}

/// `count` elements, which must be there and stay unchanged unless `pointer` is null.
pub unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: the caller's promise, and the checks.
    checked(pointer.cast_mut(), count, name).map(|it| unsafe { it.as_ref() })
}

/// Likewise, and nothing else may use them.
pub unsafe fn slice_mut<'a, T>(pointer: *mut T, count: usize, name: &str) -> Result<&'a mut [T]> {
    // SAFETY: the caller's promise, and the checks.
    checked(pointer, count, name).map(|mut it| unsafe { it.as_mut() })
}

/// A struct that starts with its size, from a caller who may know more fields or fewer.
///
/// # Safety
///
/// It must be `repr(C)`, start with a `usize`, and be valid with any bits.
pub unsafe trait Growing: Sized {
    /// Where the last field of its first version ends.
    const FIRST_SIZE: usize;
}

/// The size that the struct at `pointer` claims, which must be readable unless it is null.
pub unsafe fn claimed_size<T: Growing>(pointer: *const T, name: &str) -> Result<usize> {
    // SAFETY: the caller's promise, and every version starts with its size.
    let size = unsafe { slice(pointer.cast::<usize>(), 1, name) }?[0];
    if !(T::FIRST_SIZE..=MAX_STRUCT_BYTES).contains(&size) {
        let message = format!("`{name}` has a `struct_size` of {size}, which no version has");
        return Err(
            misuse(message).with_help("zero the struct, and set that field to its `sizeof`")
        );
    }
    Ok(size)
}

/// A copy of the struct at `pointer`, with zeros for the fields that its caller doesn't know. It
/// must be as large as it claims, unless it is null.
pub unsafe fn read<T: Growing>(pointer: *const T, name: &str) -> Result<T> {
    // SAFETY: the caller's promise, and `T` is valid with any bits. Padding is only ever copied,
    // and the part that is inspected has none, as the header says to zero it.
    unsafe {
        let size = claimed_size(pointer, name)?;
        let (bytes, known) = (pointer.cast::<u8>(), size.min(size_of::<T>()));
        if slice(bytes.add(known), size - known, name)?.iter().any(|&it| it != 0) {
            let message =
                format!("`{name}` sets a field that this version of percell doesn't have");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let mut copy = MaybeUninit::<T>::zeroed();
        bytes.copy_to_nonoverlapping(copy.as_mut_ptr().cast(), known);
        Ok(copy.assume_init())
    }
}

/// Each struct of an array, likewise. The first one's size is the step between them.
pub unsafe fn read_all<T: Growing>(pointer: *const T, count: usize, name: &str) -> Result<Vec<T>> {
    checked(pointer.cast_mut(), count, name)?;
    // SAFETY: the caller's promise.
    let read = |index: usize| unsafe {
        let step = claimed_size(pointer, name)?;
        let item = pointer.byte_add(index * step);
        if claimed_size(item, name)? != step {
            return Err(misuse(format!(
                "`{name}[{index}]` has another `struct_size` than the first"
            )));
        }
        read(item, name)
    };
    (0..count).map(read).collect()
}
