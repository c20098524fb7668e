//! A bounded cache whose entries are found by asking each one, as a signature has no hash.

use std::num::NonZeroUsize;
use std::sync::{Arc, PoisonError, RwLock};

use lru::LruCache;

/// Keeps the entries that were used most recently. Each is keyed by its own address.
pub(crate) struct Cache<T>(RwLock<LruCache<usize, Arc<T>>>);

fn key<T>(entry: &Arc<T>) -> usize {
    Arc::as_ptr(entry).addr()
}

impl<T> Cache<T> {
    pub fn new(capacity: usize) -> Self {
        let capacity = NonZeroUsize::new(capacity).expect("a cache has room for an entry");
        Self(RwLock::new(LruCache::sparse(capacity)))
    }

    /// The most recently used entry for which `ask` has an answer, and that answer.
    pub fn find<A>(&self, mut ask: impl FnMut(&T) -> Option<A>) -> Option<(Arc<T>, A)> {
        let (age, entry, answer) = {
            // `ask` may scan a large array, so threads must be able to search at the same time.
            let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
            let mut entries = entries.iter().map(|(_, entry)| entry).enumerate();
            entries.find_map(|(age, entry)| ask(entry).map(|it| (age, entry.clone(), it)))?
        };
        // The order is only a hint, so it isn't worth waiting for another thread's search.
        if age > 0
            && let Ok(mut entries) = self.0.try_write()
        {
            entries.promote(&key(&entry));
        }
        Some((entry, answer))
    }

    /// Adds an entry. If the cache is full, the one that was used longest ago goes.
    pub fn insert(&self, entry: Arc<T>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).put(key(&entry), entry);
    }

    pub fn remove(&self, entry: &Arc<T>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).pop(&key(entry));
    }
}

#[test]
fn the_entry_that_was_used_longest_ago_goes() {
    let cache = Cache::new(2);
    let has = |number| cache.find(|&it| (it == number).then_some(())).is_some();
    cache.insert(Arc::new(1));
    cache.insert(Arc::new(2));
    assert!(has(1));
    cache.insert(Arc::new(3));
    assert_eq!([1, 2, 3].map(has), [true, false, true]);
}
