//! Memory that is first writable and then executable, never both.

use std::io;

use memmap2::{Mmap, MmapMut};

pub struct Executable(Mmap);

impl Executable {
    /// Why the system runs no generated code, if it doesn't.
    pub fn check() -> Result<(), String> {
        map(&[0])
            .map(drop)
            .map_err(|error| format!("the system refuses executable memory: {error}"))
    }

    /// A copy of `bytes` that can be run, unless the system refuses.
    pub fn new(bytes: Vec<u8>) -> Option<Self> {
        map(&bytes).ok().map(Self)
    }

    pub fn entry(&self) -> *const u8 {
        self.0.as_ptr()
    }
}

fn map(bytes: &[u8]) -> io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    pages.make_exec()
}
