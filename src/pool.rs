//! Host memory that dropped results leave for the next ones.

use std::sync::Mutex;

use percell_core::Result;
use percell_core::backend::{Data, Storage};
use percell_core::ir::Output;

use crate::lock;

/// The allocator reuses smaller blocks well. Larger ones go back to the system, and each of their
/// pages then costs a fault.
const MIN_BYTES: usize = 64 << 10;
const MAX_BYTES: usize = 256 << 20;
const MAX_BLOCKS: usize = 8;

/// Spare blocks, each with the output and the number of cells that it is for; oldest first.
#[derive(Default)]
pub(crate) struct Pool(Mutex<Vec<((Output, usize), Storage)>>);

fn bytes(storage: &Storage) -> usize {
    if let Data::Host(elements) = storage.data() { elements.bytes().len() } else { 0 }
}

impl Pool {
    /// Memory for an output, with any contents.
    pub fn take(&self, output: Output, cells: usize) -> Result<Storage> {
        let mut spare = lock(&self.0);
        match spare.iter().rposition(|(it, _)| *it == (output, cells)) {
            Some(at) => Ok(spare.remove(at).1),
            None => Storage::host(output, cells).or_else(|_| {
                spare.clear();
                Storage::host(output, cells)
            }),
        }
    }

    pub fn give(&self, output: Output, cells: usize, storage: Storage) {
        if !(MIN_BYTES..=MAX_BYTES).contains(&bytes(&storage)) {
            return;
        }
        let mut spare = lock(&self.0);
        spare.push(((output, cells), storage));
        while spare.len() > MAX_BLOCKS
            || spare.iter().map(|it| bytes(&it.1)).sum::<usize>() > MAX_BYTES
        {
            spare.remove(0);
        }
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}
