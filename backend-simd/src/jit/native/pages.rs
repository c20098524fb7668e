//! Memory that is first writable and then executable, never both.

use std::io;

use memmap2::{Mmap, MmapMut};

use super::instruction_cache;

pub struct Pages(Mmap);

impl Pages {
    pub fn with_code(bytes: &[u8]) -> io::Result<Self> {
        let mut pages = MmapMut::map_anon(bytes.len())?;
        pages.copy_from_slice(bytes);
        let pages = pages.make_exec()?;
        instruction_cache::flush(&pages);
        Ok(Self(pages))
    }

    pub fn start(&self) -> *const u8 {
        self.0.as_ptr()
    }
}
