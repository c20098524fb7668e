//! A kernel's compiled programs on one backend: one for each kind of call.

use std::sync::{Arc, Mutex, OnceLock};

use percell_core::backend::{Backend, Program};
use percell_core::data::Element;
use percell_core::ir::{Extension, Module, Output, Scalar, Template};
use percell_core::passes::{prepare, prepare_early};
use percell_core::{ErrorKind, Result};
use percell_signature::{Call, Cell, Forecast, Returns, Scalars, Signature, Translation};

use crate::cache::Cache;
use crate::code::Code;
use crate::javascript::with_deep_stack;
use crate::{cells, lock};

const MAX_PROGRAMS: usize = 32;
const MAX_TEMPLATES: usize = 8;
/// A larger module waits for arithmetic and not for memory, so fusing it would gain nothing.
const MAX_FUSED_VALUES: usize = 2048;

/// One result of a program.
#[derive(Clone, Copy)]
pub(crate) struct ResultLayout {
    pub output: Output,
    /// How many of the backend's outputs it takes, if it is an expansion.
    pub terms: Option<usize>,
    pub holds_booleans: bool,
}

impl ResultLayout {
    /// The outputs that the backend writes for it.
    pub fn stored(self) -> impl Iterator<Item = Output> {
        let term = Output::floats(self.output.components() as u8);
        std::iter::repeat_n(self.terms.map_or(self.output, |_| term), self.terms.unwrap_or(1))
    }
}

/// A kernel, compiled for the calls that its signature admits.
pub(crate) struct Compiled {
    pub signature: Signature,
    pub layouts: Vec<ResultLayout>,
    pub forecast: Forecast,
    pub returns: Returns,
    /// A refusal is kept too, so that a kernel which falls back is not compiled for each call.
    pub program: Result<Arc<dyn Program>>,
    /// The uniforms that follow the signature's, if the program is a template's.
    pub lifted_constants: Vec<Scalar>,
    /// The front end's module, if a pipeline may fuse it with others.
    fusable: Option<Module>,
    early: OnceLock<Option<Arc<Module>>>,
}

impl Compiled {
    /// The one output that each result is like. An object's is like a number's.
    pub fn results(&self) -> impl Iterator<Item = Output> {
        let cells = self.returns.cells.iter().chain(std::iter::repeat(&Cell::Output));
        let mut layouts = &self.layouts[..];
        cells.map_while(move |cell| {
            let own = layouts.split_off(..cells::booleans(std::slice::from_ref(cell)).len())?;
            let are_floats = own.iter().all(|it| it.output.element() == Element::F32);
            Some(match *cell {
                Cell::Wide(width) => {
                    Output::new(if are_floats { Element::F32 } else { Element::F64 }, width as u8)
                }
                Cell::Object(_) => Output::floats(1),
                _ => own[0].output,
            })
        })
    }

    /// Its module in the form that [fusion](crate::fusion) takes, if it can be fused.
    pub fn early_module(&self, code: &Code) -> Option<&Arc<Module>> {
        let prepare = || {
            let (module, target) = (self.fusable.clone()?, code.programs.backend.capabilities());
            with_deep_stack(|| prepare_early(module, &target, code.options)).ok().map(Arc::new)
        };
        self.early.get_or_init(prepare).as_ref()
    }
}

/// A kernel whose constants keep changing would be fused anew for each.
fn can_fuse(code: &Code, module: &Module) -> bool {
    let extensions = [Extension::DoublePrecision, Extension::Checks, Extension::Glsl];
    module.values().len() <= MAX_FUSED_VALUES
        && code.options.optimize
        && !code.is_volatile()
        && !extensions.into_iter().any(|it| module.uses(it))
}

/// A program that serves every module which differs from its template only in lifted constants.
struct SharedProgram {
    template: Template,
    program: Arc<dyn Program>,
}

pub(crate) struct Programs {
    pub backend: Arc<dyn Backend>,
    compiled: Cache<Compiled>,
    shared: Cache<SharedProgram>,
    /// Held while compiling, so that threads with the same call compile it once.
    compiling: Mutex<()>,
}

impl Programs {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self {
            backend,
            compiled: Cache::new(MAX_PROGRAMS),
            shared: Cache::new(MAX_TEMPLATES),
            compiling: Mutex::default(),
        }
    }

    /// The program for a call, and the call's scalars.
    pub fn get(&self, code: &Code, call: Call<'_>) -> Result<(Arc<Compiled>, Scalars)> {
        if let Some(found) = self.find(call) {
            return Ok(found);
        }
        let _compiling = lock(&self.compiling);
        if let Some(found) = self.find(call) {
            return Ok(found);
        }
        let Translation { module, signature, scalars, forecast, returns } = code.translate(call)?;
        code.note_scope(call);
        let capabilities = self.backend.capabilities();
        let booleans = cells::booleans(&returns.cells).into_iter().chain(std::iter::repeat(false));
        let layout = |(&output, holds_booleans)| ResultLayout {
            output,
            terms: capabilities.terms(&module, output),
            holds_booleans,
        };
        let layouts = module.outputs().iter().zip(booleans).map(layout).collect();
        let fusable = can_fuse(code, &module).then(|| module.clone());
        let (program, lifted_constants) =
            match code.is_volatile().then(|| self.share(code, &module)) {
                Some(Ok(it)) => (Ok(it.program.clone()), it.template.lifted_constants(&module)),
                _ => (self.compile(code, module), Vec::new()),
            };
        // Memory may be freed before the next call, so running out of it is no lasting refusal.
        let is_lasting = !program.as_ref().is_err_and(|it| it.kind() == ErrorKind::OutOfMemory);
        let new = Arc::new(Compiled {
            signature,
            layouts,
            forecast,
            returns,
            program,
            lifted_constants,
            fusable,
            early: OnceLock::new(),
        });
        if is_lasting {
            self.compiled.insert(new.clone());
        }
        Ok((new, scalars))
    }

    /// Whether [`Self::get`] has a program for a call without measuring any array.
    pub fn has(&self, call: Call<'_>) -> bool {
        self.compiled.find(|it| it.signature.admit(call, false)).is_some()
    }

    /// Whether any of the programs is of a kernel that calls `console.log`.
    pub fn may_log(&self) -> bool {
        self.compiled.find(|it| it.returns.formatter.as_ref().map(drop)).is_some()
    }

    /// Measuring an array may take a read from a GPU, so every signature is first tried without.
    fn find(&self, call: Call<'_>) -> Option<(Arc<Compiled>, Scalars)> {
        let search = |may_measure| self.compiled.find(|it| it.signature.admit(call, may_measure));
        search(false).or_else(|| search(true))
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

    /// A program for `module` that also serves the earlier modules which differ only in constants.
    fn share(&self, code: &Code, module: &Module) -> Result<Arc<SharedProgram>> {
        let template = match with_deep_stack(|| self.shared.find(|it| it.template.widened(module)))
        {
            Some((known, widened)) if widened == known.template => return Ok(known),
            Some((known, widened)) => {
                self.shared.remove(&known);
                widened
            }
            None => Template::of(module.clone()),
        };
        let program = self.compile(code, template.module())?;
        let shared = Arc::new(SharedProgram { template, program });
        self.shared.insert(shared.clone());
        Ok(shared)
    }
}
