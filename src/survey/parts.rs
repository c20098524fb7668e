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
    use fearless_simd::{Level, dispatch};

    use crate::parallel::{PART_BYTES, map};

    let level = Level::new();
    let of = |part| dispatch!(level, _simd => summary.of(part));
    if size_of_val(elements) < 2 * PART_BYTES {
        return of(elements);
    }
    let parts = map(elements.chunks(PART_BYTES / size_of::<T>()), of);
    parts.into_iter().fold(Values::default(), Values::join)
}
