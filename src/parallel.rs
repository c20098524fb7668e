//! Shares the host's own work among the threads that backend `simd` has.

use std::sync::Mutex;

use percell_core::host::DefaultFloats;

use crate::lock;

/// A pass over this much memory takes longer than waking a thread.
pub const PART_BYTES: usize = 512 << 10;

pub use pool::threads;

/// Calls `work` on as many threads as there are parts for. All take from the same parts, in order.
pub fn share<T>(
    parts: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(&mut dyn Iterator<Item = T>) + Sync,
) {
    let (wanted, parts) = (parts.len(), Mutex::new(parts));
    pool::run(wanted, &|| {
        // A thread of the pool may have inherited the host's setting.
        let _floats = DefaultFloats::enter();
        work(&mut std::iter::from_fn(|| lock(&parts).next()));
    });
}

pub fn for_each<T>(parts: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    share(parts, |parts| parts.for_each(&work));
}

/// What `work` gives for each part, in order.
pub fn map<T, Answer: Send>(
    parts: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> Answer + Sync,
) -> Vec<Answer> {
    let mut answers: Vec<_> = (0..parts.len()).map(|_| None).collect();
    for_each(parts.zip(&mut answers), |(part, answer)| *answer = Some(work(part)));
    answers.into_iter().flatten().collect()
}

#[cfg(all(feature = "simd", not(target_arch = "wasm32")))]
mod pool {
    pub fn threads() -> usize {
        if percell_core::host::has_thread_pool() { rayon::current_num_threads() } else { 1 }
    }

    pub fn run(wanted: usize, work: &(dyn Fn() + Sync)) {
        if wanted < 2 || threads() < 2 {
            return work();
        }
        rayon::in_place_scope(|scope| {
            (1..wanted.min(threads())).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
}

#[cfg(any(not(feature = "simd"), target_arch = "wasm32"))]
mod pool {
    pub fn threads() -> usize {
        1
    }

    pub fn run(_: usize, work: &(dyn Fn() + Sync)) {
        work();
    }
}
