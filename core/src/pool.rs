//! Freed memory, kept for later runs: on the host, and on each kind of GPU.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{ErrorKind, Result};

const MAX_BYTES: usize = 256 << 20;

/// Spare blocks of type `T`. A block serves any request with an equal key.
#[derive(Debug)]
pub struct Pool<K, T> {
    /// Each with its size in bytes; oldest first.
    spares: Mutex<VecDeque<(K, usize, T)>>,
    max_spares: usize,
}

impl<K: PartialEq, T> Pool<K, T> {
    /// An empty pool that keeps at most this many blocks.
    pub fn new(max_spares: usize) -> Self {
        Self { spares: Mutex::default(), max_spares }
    }

    /// A spare block, or else a new one. If `allocate` runs out of memory, the spares are freed and
    /// it is called again, with `true`.
    pub fn take(&self, key: &K, mut allocate: impl FnMut(bool) -> Result<T>) -> Result<T> {
        let mut spares = self.spares();
        let found = spares.iter().rposition(|it| it.0 == *key).and_then(|at| spares.remove(at));
        drop(spares);
        match found.map_or_else(|| allocate(false), |it| Ok(it.2)) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.clear();
                allocate(true)
            }
            outcome => outcome,
        }
    }

    /// Keeps a block, and frees the oldest ones that no longer fit.
    pub fn give(&self, key: K, bytes: usize, block: T) {
        if bytes > MAX_BYTES {
            return;
        }
        let mut spares = self.spares();
        spares.push_back((key, bytes, block));
        let mut total: usize = spares.iter().map(|it| it.1).sum();
        while total > MAX_BYTES || spares.len() > self.max_spares {
            total -= spares.pop_front().map_or(0, |it| it.1);
        }
    }

    /// Frees every spare block.
    pub fn clear(&self) {
        self.spares().clear();
    }

    fn spares(&self) -> MutexGuard<'_, VecDeque<(K, usize, T)>> {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
