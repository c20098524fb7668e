//! A kernel's compiled programs on one backend: one for each kind of call.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use percell_core::Result;
use percell_core::backend::{Backend, Program};
use percell_core::ir::{Module, Output};
use percell_core::passes::prepare;
use percell_frontend_js::{Call, STACK_BYTES, Signature};

use crate::Kernel;

/// Beyond this many, the one that was used longest ago goes.
const CAPACITY: usize = 32;

/// Parsing and compiling recurse as deep as the kernel nests, and the caller's stack may be small.
pub(crate) fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

pub(crate) struct Compiled {
    pub signature: Signature,
    pub output: Output,
    /// A refusal is kept too, so that a kernel which falls back is not compiled for each call.
    pub program: Result<Box<dyn Program>>,
    last_used: AtomicU64,
}

pub(crate) struct Programs {
    pub backend: Arc<dyn Backend>,
    compiled: RwLock<Vec<Arc<Compiled>>>,
    /// Held while compiling, so that threads with the same call compile it once.
    compiling: Mutex<()>,
    clock: AtomicU64,
}

impl Programs {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self {
            backend,
            compiled: RwLock::default(),
            compiling: Mutex::default(),
            clock: AtomicU64::default(),
        }
    }

    /// The module that the backend would be given for a call.
    pub fn module(&self, kernel: &Kernel, call: Call<'_>) -> Result<(Module, Signature)> {
        let prepared = with_deep_stack(|| {
            let (module, signature) = kernel.source.compile(call, kernel.options.loop_limit)?;
            Ok((prepare(module, &self.backend.capabilities(), kernel.options)?, signature))
        });
        prepared.map_err(|error: percell_core::Error| error.located(&kernel.file))
    }

    fn find(&self, call: Call<'_>) -> Option<Arc<Compiled>> {
        let compiled = self.compiled.read().unwrap_or_else(PoisonError::into_inner);
        let found = compiled.iter().find(|it| it.signature.admits(call.size, call.values))?;
        found.last_used.store(self.clock.fetch_add(1, Relaxed), Relaxed);
        Some(found.clone())
    }

    pub fn get(&self, kernel: &Kernel, call: Call<'_>) -> Result<Arc<Compiled>> {
        if let Some(found) = self.find(call) {
            return Ok(found);
        }
        let _compiling = self.compiling.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = self.find(call) {
            return Ok(found);
        }
        log::debug!("compiling {} for {}", kernel.file.name(), self.backend.report().backend);
        let (module, signature) = self.module(kernel, call)?;
        let output = module.outputs()[0];
        let program = self.backend.compile(module).map_err(|it| it.located(&kernel.file));
        let lasting = program
            .as_ref()
            .err()
            .is_none_or(|it| it.kind() != percell_core::ErrorKind::OutOfMemory);
        let last_used = self.clock.fetch_add(1, Relaxed).into();
        let new = Arc::new(Compiled { signature, output, program, last_used });
        if lasting {
            let mut compiled = self.compiled.write().unwrap_or_else(PoisonError::into_inner);
            compiled.sort_by_cached_key(|it| std::cmp::Reverse(it.last_used.load(Relaxed)));
            compiled.truncate(CAPACITY - 1);
            compiled.insert(0, new.clone());
        }
        Ok(new)
    }
}
