//! What a user can choose when a device opens.

/// How to open a device. The default is the best GPU that works.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) gpu: Option<usize>,
    pub(crate) software: bool,
    pub(crate) guarded: bool,
    pub(crate) tiles: Option<bool>,
    pub(crate) shares: Option<bool>,
}

impl Default for Options {
    fn default() -> Self {
        Self { gpu: None, software: true, guarded: false, tiles: None, shares: None }
    }
}

impl Options {
    /// Uses the GPU with this index in [`gpus`](crate::gpus) or fails.
    #[must_use]
    pub fn gpu(mut self, index: usize) -> Self {
        self.gpu = Some(index);
        self
    }

    /// Whether a driver that runs on the CPU will do when no real GPU works. By default it will.
    #[must_use]
    pub fn software(mut self, allowed: bool) -> Self {
        self.software = allowed;
        self
    }

    /// Guards floats against fast math on lavapipe too. On any other driver they always are.
    #[must_use]
    pub fn guarded(mut self, guarded: bool) -> Self {
        self.guarded = guarded;
        self
    }

    /// Has each invocation of a shader compute a tile of several cells in every run that can, or in
    /// none. By default a run does if it is large and its cells share enough work.
    #[must_use]
    pub fn tiles(mut self, always: bool) -> Self {
        self.tiles = Some(always);
        self
    }

    /// Has the invocations of a compute shader's work group share their loads through its memory in every run
    /// that can, or in none. By default a long run that is repeated is timed both ways.
    #[must_use]
    pub fn work_group_memory(mut self, always: bool) -> Self {
        self.shares = Some(always);
        self
    }
}
