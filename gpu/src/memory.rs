//! A device's memory, which goes back to a pool when it is dropped.
//!
//! A GPU does its work in order, so memory can be handed out again while a run that reads it waits.

use std::ops::Deref;
use std::sync::Arc;

use percell_core::Result;
use percell_core::pool::Pool;

const MAX_SPARES: usize = 64;

/// Hands out a driver's objects of type `T`. A key says what one can be used for. Clones share
/// their pool.
#[derive(Debug)]
pub struct Allocator<K, T>(Arc<Pool<K, T>>);

/// An object from an [`Allocator`].
#[derive(Debug)]
pub struct Allocation<K: PartialEq, T> {
    /// The key, the size in bytes and the object; absent only while this is being dropped.
    block: Option<(K, usize, T)>,
    pool: Arc<Pool<K, T>>,
}

impl<K: PartialEq, T> Allocator<K, T> {
    /// A spare object with any contents, or one that `create` makes, as for [`Pool::take`].
    pub fn allocate(
        &self,
        key: K,
        bytes: usize,
        create: impl FnMut(bool) -> Result<T>,
    ) -> Result<Allocation<K, T>> {
        let object = self.0.take(&key, create)?;
        Ok(Allocation { block: Some((key, bytes, object)), pool: self.0.clone() })
    }

    /// Drops the spare objects.
    pub fn clear(&self) {
        self.0.clear();
    }
}

impl<K, T> Clone for Allocator<K, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K: PartialEq, T> Default for Allocator<K, T> {
    fn default() -> Self {
        Self(Arc::new(Pool::new(MAX_SPARES)))
    }
}

impl<K: PartialEq, T> Deref for Allocation<K, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.block.as_ref().expect("it has not been dropped").2
    }
}

impl<K: PartialEq, T> Drop for Allocation<K, T> {
    fn drop(&mut self) {
        if let Some((key, bytes, object)) = self.block.take() {
            self.pool.give(key, bytes, object);
        }
    }
}
