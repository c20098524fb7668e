//! Room for work that recurses as deep as a kernel nests, since the caller's stack may be small.

/// Does `work` with at least `bytes` of stack, on a new and larger one if need be.
#[cfg(not(target_arch = "wasm32"))]
#[inline]
pub fn with_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(bytes, 2 * bytes, work)
}

/// Does `work`. WebAssembly's stack is the engine's and can't be replaced, so kernels may nest less there.
#[cfg(target_arch = "wasm32")]
#[inline]
pub fn with_stack<T>(_bytes: usize, work: impl FnOnce() -> T) -> T {
    work()
}
