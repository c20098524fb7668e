//! A device's memory, which goes back to a pool when it is dropped.
//!
//! A GPU does its work in order, so memory can be handed out again while a run that reads it waits.

use std::ops::Deref;
use std::sync::Arc;

use percell_core::Result;
use percell_core::pool::Pool;

/// How many spare objects a device's pool keeps.
pub const MAX_SPARES: usize = 64;

/// A driver's object of type `T`. Its key says what it can be used for.
#[derive(Debug)]
pub struct Allocation<K: PartialEq, T> {
    /// The key, the size in bytes and the object; absent only while this is being dropped.
    block: Option<(K, usize, T)>,
    pool: Arc<Pool<K, T>>,
}

impl<K: PartialEq, T> Allocation<K, T> {
    /// A spare object with any contents, or one that `create` makes, as for [`Pool::take`].
    pub fn new(
        pool: Arc<Pool<K, T>>,
        key: K,
        bytes: usize,
        create: impl FnMut(bool) -> Result<T>,
    ) -> Result<Self> {
        let object = pool.take(&key, create)?;
        Ok(Self { block: Some((key, bytes, object)), pool })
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
