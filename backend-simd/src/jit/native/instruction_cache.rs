//! Makes instructions that were written as data visible to every core.

/// x86 keeps its caches coherent.
#[cfg(target_arch = "x86_64")]
pub fn flush(_: &[u8]) {}

/// Windows doesn't let a program read the length of a cache line.
#[cfg(all(target_arch = "aarch64", windows))]
pub fn flush(code: &[u8]) {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentProcess() -> isize;
        fn FlushInstructionCache(process: isize, start: *const u8, length: usize) -> i32;
    }
    // SAFETY: Those bytes are mapped in this process.
    unsafe { FlushInstructionCache(GetCurrentProcess(), code.as_ptr(), code.len()) };
}

/// The C compiler's `__clear_cache` does the same, but Rust doesn't link its library on Android.
#[cfg(all(target_arch = "aarch64", not(windows)))]
pub fn flush(code: &[u8]) {
    use std::arch::asm;

    let cache_type: usize;
    // SAFETY: Linux lets programs read this register, and reports the least line of any core.
    unsafe {
        asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack, preserves_flags))
    };
    // Each field is the logarithm of a line's length in words.
    let lines = |field: u32| {
        let (line, start) = (4 << (cache_type >> field & 15), code.as_ptr().addr());
        (start / line * line..start + code.len()).step_by(line)
    };
    // SAFETY: Each line is in a page of `code`, and these instructions change no data.
    unsafe {
        for line in lines(16) {
            asm!("dc cvau, {}", in(reg) line, options(nostack, preserves_flags));
        }
        asm!("dsb ish", options(nostack, preserves_flags));
        for line in lines(0) {
            asm!("ic ivau, {}", in(reg) line, options(nostack, preserves_flags));
        }
        asm!("dsb ish", options(nostack, preserves_flags));
    }
}
