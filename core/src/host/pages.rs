//! Spares a large new result most of its page faults.
//!
//! The first write to each 4 KB page of new memory faults, which takes longer than a simple kernel
//! takes to fill it. Linux can back 2 MB with one fault, but most systems do so only when asked.

/// Says that all of some new memory is about to be written. It changes none of it.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "Rust has no safe way to give the advice")]
pub fn expect_writes<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (memory.as_mut_ptr().cast::<libc::c_void>(), size_of_val(memory));
    let before = start.addr().wrapping_neg() % HUGE_PAGE;
    let length = bytes.saturating_sub(before) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: These pages are inside `memory`, and the advice leaves their contents alone. A
        // system that can't take it only says so.
        unsafe { libc::madvise(start.wrapping_byte_add(before), length, libc::MADV_HUGEPAGE) };
    }
}

/// Other systems have no such advice.
#[cfg(not(target_os = "linux"))]
pub fn expect_writes<T>(_: &mut [T]) {}
