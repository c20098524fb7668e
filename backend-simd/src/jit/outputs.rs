//! The memory that generated code fills.

use std::marker::PhantomData;

use percell_core::backend::Target;
use percell_core::ir::Output;
use smallvec::SmallVec;

/// One output's memory, which several threads may write at once.
pub struct OutputSlice<'a> {
    pub start: *mut u8,
    pub bytes: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: It is an exclusive borrow, and `Frame::compute` requires that threads write apart.
unsafe impl Sync for OutputSlice<'_> {}

// SAFETY: Likewise.
unsafe impl Send for OutputSlice<'_> {}

impl<'a> OutputSlice<'a> {
    pub fn each_of(targets: &'a mut [Target<'_>]) -> SmallVec<[Self; 2]> {
        let of = |memory: &mut [u8]| Self {
            start: memory.as_mut_ptr(),
            bytes: memory.len(),
            borrow: PhantomData,
        };
        targets.iter_mut().map(Target::bytes).map(of).collect()
    }

    pub fn holds(&self, output: Output, cells: usize) -> bool {
        cells.checked_mul(output.element().size() * output.components()) == Some(self.bytes)
    }

    pub fn address(&self) -> usize {
        self.start.expose_provenance()
    }
}
