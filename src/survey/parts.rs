//! Runs a scan on the threads and the widest vectors that backend `simd` has. Otherwise the scan could
//! take longer than the kernel that waits for it.

use percell_signature::Values;

/// A way to summarise elements. `of` must be inlined to be compiled for each instruction set.
pub trait Summary<T>: Copy + Sync {
    fn of(self, elements: &[T]) -> Values;
}

#[cfg(any(not(feature = "simd"), target_arch = "wasm32"))]
pub fn in_parts<T>(elements: &[T], summary: impl Summary<T>) -> Values {
    summary.of(elements)
}

#[cfg(all(feature = "simd", not(target_arch = "wasm32")))]
pub fn in_parts<T: Sync>(elements: &[T], summary: impl Summary<T>) -> Values {
    use std::sync::{Mutex, PoisonError};

    use fearless_simd::{Level, dispatch};
    use percell_core::host::{DefaultFloats, has_thread_pool};

    use crate::lock;

    const PART_BYTES: usize = 128 << 10;
    /// A thread with fewer parts than this takes longer to wake than it saves.
    const PARTS_PER_THREAD: usize = 4;

    let (level, parts) = (Level::new(), elements.chunks(PART_BYTES / size_of::<T>()));
    let of = |part| dispatch!(level, _simd => summary.of(part));
    let wanted = parts.len() / PARTS_PER_THREAD;
    if wanted < 2 || !has_thread_pool() {
        return of(elements);
    }
    let (parts, all) = (Mutex::new(parts), Mutex::new(Values::default()));
    let work = || {
        let _floats = DefaultFloats::enter();
        let own = std::iter::from_fn(|| lock(&parts).next()).map(of).reduce(Values::join);
        let mut all = lock(&all);
        *all = all.join(own.unwrap_or_default());
    };
    rayon::in_place_scope(|scope| {
        (1..wanted.min(rayon::current_num_threads())).for_each(|_| scope.spawn(|_| work()));
        work();
    });
    all.into_inner().unwrap_or_else(PoisonError::into_inner)
}
