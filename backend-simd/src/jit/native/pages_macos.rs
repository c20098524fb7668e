//! Executable memory on macOS.
//!
//! In a hardened app `mprotect` can make ordinary pages executable, and the system then kills the app
//! when it runs them. A mapping with `MAP_JIT` fails instead, unless the app has the entitlement
//! `com.apple.security.cs.allow-jit`.

use std::io;
use std::ptr::null_mut;

use libc::{MAP_ANON, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE, c_void};

pub struct Pages {
    start: *mut c_void,
    length: usize,
}

// SAFETY: It owns its mapping, which nothing writes once it is made.
unsafe impl Send for Pages {}

// SAFETY: Likewise.
unsafe impl Sync for Pages {}

impl Pages {
    pub fn with_code(bytes: &[u8]) -> io::Result<Self> {
        let (length, access) = (bytes.len(), PROT_READ | PROT_WRITE | PROT_EXEC);
        // SAFETY: This maps new memory.
        let start = unsafe {
            libc::mmap(null_mut(), length, access, MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0)
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let pages = Self { start, length };
        pages.fill(bytes)?;
        Ok(pages)
    }

    /// On Apple's processors each thread sees such pages as either writable or executable.
    #[cfg(target_arch = "aarch64")]
    fn fill(&self, bytes: &[u8]) -> io::Result<()> {
        unsafe extern "C" {
            fn sys_icache_invalidate(start: *mut c_void, length: usize);
        }
        // SAFETY: The mapping is as long as `bytes`, and this thread runs no generated code meanwhile.
        unsafe {
            libc::pthread_jit_write_protect_np(0);
            self.start.copy_from_nonoverlapping(bytes.as_ptr().cast(), self.length);
            libc::pthread_jit_write_protect_np(1);
            sys_icache_invalidate(self.start, self.length);
        }
        Ok(())
    }

    #[cfg(target_arch = "x86_64")]
    fn fill(&self, bytes: &[u8]) -> io::Result<()> {
        // SAFETY: The mapping is as long as `bytes`, and is still writable.
        let status = unsafe {
            self.start.copy_from_nonoverlapping(bytes.as_ptr().cast(), self.length);
            libc::mprotect(self.start, self.length, PROT_READ | PROT_EXEC)
        };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    pub fn start(&self) -> *const u8 {
        self.start.cast()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: Nothing runs the code any more.
        unsafe { libc::munmap(self.start, self.length) };
    }
}
