//! A kernel's compiled programs on one backend: one for each kind of call.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use percell_core::backend::{Backend, Program};
use percell_core::ir::{Module, Output, Scalar, Template};
use percell_core::passes::prepare;
use percell_core::{ErrorKind, Result};
use percell_frontend_js::{Call, Forecast, STACK_BYTES, Scalars, Signature, Translation};

use crate::code::Code;
use crate::lock;

/// Beyond this many, the one that was used longest ago goes.
const CAPACITY: usize = 32;
const TEMPLATES: usize = 8;

/// Parsing and compiling recurse as deep as the kernel nests, and the caller's stack may be small.
pub(crate) fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// One result of a program.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub output: Output,
    /// How many of the backend's outputs it takes, if it is an expansion.
    pub terms: Option<usize>,
}

impl Outcome {
    /// The outputs that the backend writes for it.
    pub fn stored(self) -> impl Iterator<Item = Output> {
        let term = Output::floats(self.output.components() as u8);
        std::iter::repeat_n(self.terms.map_or(self.output, |_| term), self.terms.unwrap_or(1))
    }
}

pub(crate) struct Compiled {
    pub signature: Signature,
    pub outcomes: Vec<Outcome>,
    pub forecast: Forecast,
    /// A refusal is kept too, so that a kernel which falls back is not compiled for each call.
    pub program: Result<Arc<dyn Program>>,
    /// The uniforms after the signature's, if the program is a template's.
    pub lifted_constants: Vec<Scalar>,
    last_used: AtomicU64,
}

/// Programs that serve many values of the constants; most recently used first.
type Templates = Vec<(Template, Arc<dyn Program>)>;

pub(crate) struct Programs {
    pub backend: Arc<dyn Backend>,
    compiled: RwLock<Vec<Arc<Compiled>>>,
    /// Held while compiling, so that threads with the same call compile it once.
    templates: Mutex<Templates>,
    clock: AtomicU64,
}

impl Programs {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self {
            backend,
            compiled: RwLock::default(),
            templates: Mutex::default(),
            clock: AtomicU64::default(),
        }
    }

    /// The program for a call, and the call's scalars.
    pub fn get(&self, code: &Code, call: Call<'_>) -> Result<(Arc<Compiled>, Scalars)> {
        if let Some(found) = self.find(call) {
            return Ok(found);
        }
        let mut templates = lock(&self.templates);
        if let Some(found) = self.find(call) {
            return Ok(found);
        }
        let Translation { module, signature, scalars, forecast } = code.translate(call)?;
        let capabilities = self.backend.capabilities();
        let outcome = |&output| Outcome { output, terms: capabilities.terms(&module, output) };
        let outcomes = module.outputs().iter().map(outcome).collect();
        let shared = code.is_volatile().then(|| self.share(code, &module, &mut templates));
        let (program, lifted_constants) = match shared {
            Some(Ok((program, lifted_constants))) => (Ok(program), lifted_constants),
            _ => (self.compile(code, module), Vec::new()),
        };
        let lasting = !program.as_ref().is_err_and(|it| it.kind() == ErrorKind::OutOfMemory);
        let last_used = self.clock.fetch_add(1, Relaxed).into();
        let new = Arc::new(Compiled {
            signature,
            outcomes,
            forecast,
            program,
            lifted_constants,
            last_used,
        });
        if lasting {
            let mut compiled = self.compiled.write().unwrap_or_else(PoisonError::into_inner);
            compiled.sort_by_cached_key(|it| std::cmp::Reverse(it.last_used.load(Relaxed)));
            compiled.truncate(CAPACITY - 1);
            compiled.insert(0, new.clone());
        }
        Ok((new, scalars))
    }

    /// Measuring an array may take a read from a GPU, so bounds are tried first.
    fn find(&self, call: Call<'_>) -> Option<(Arc<Compiled>, Scalars)> {
        let compiled = self.compiled.read().unwrap_or_else(PoisonError::into_inner);
        let search = |measures| {
            compiled.iter().find_map(|it| Some((it, it.signature.admit(call, measures)?)))
        };
        let (found, scalars) = search(false).or_else(|| search(true))?;
        found.last_used.store(self.clock.fetch_add(1, Relaxed), Relaxed);
        Some((found.clone(), scalars))
    }

    /// The module that the backend is given.
    pub fn prepare(&self, code: &Code, module: Module) -> Result<Module> {
        with_deep_stack(|| prepare(module, &self.backend.capabilities(), code.options))
            .map_err(|it| code.sources.locate(it))
    }

    fn compile(&self, code: &Code, module: Module) -> Result<Arc<dyn Program>> {
        log::debug!("compiling {} for {}", code.name(), self.backend.report().backend);
        let program = self.backend.compile(self.prepare(code, module)?);
        program.map(Arc::from).map_err(|it| code.sources.locate(it))
    }

    /// A program that also serves modules with other constants, and its lifted constants for this one.
    fn share(
        &self,
        code: &Code,
        module: &Module,
        templates: &mut Templates,
    ) -> Result<(Arc<dyn Program>, Vec<Scalar>)> {
        let mut kin = templates.iter().enumerate();
        let found =
            with_deep_stack(|| kin.find_map(|(at, (it, _))| Some((at, it.widened(module)?))));
        let (template, program) = match found.map(|(at, wider)| (templates.remove(at), wider)) {
            Some(((template, program), wider)) if template == wider => (template, program),
            other => {
                let template =
                    other.map_or_else(|| Template::of(module.clone()), |(_, wider)| wider);
                let program = self.compile(code, template.module())?;
                (template, program)
            }
        };
        let lifted_constants = template.lifted_constants(module);
        templates.truncate(TEMPLATES - 1);
        templates.insert(0, (template, program.clone()));
        Ok((program, lifted_constants))
    }
}
