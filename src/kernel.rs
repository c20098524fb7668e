//! Running a kernel.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use percell_core::backend::{self, Data, Launch, Program, Storage, Target};
use percell_core::data::Shape;
use percell_core::ir::Output;
use percell_core::passes::Options;
use percell_core::{Error, ErrorKind, Result, SourceFile};
use percell_frontend_js::{RandomKey, Source};
use smallvec::SmallVec;

use crate::argument::Passed;
use crate::binding::{Binding, Grid};
use crate::buffer::{check_floats, locate};
use crate::programs::Programs;
use crate::{Argument, Arguments, Buffer};

/// A JavaScript function that is ready to run over a grid.
///
/// Each call may bring other lengths, element types and ranks. The kernel compiles a program for
/// each kind of call and keeps the recent ones; no call changes another's result.
pub struct Kernel {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) source: Source,
    pub(crate) grid: Option<Grid>,
    pub(crate) constant_names: Vec<String>,
    pub(crate) constants: Vec<Argument<'static>>,
    pub(crate) options: Options,
    pub(crate) seed: u64,
    pub(crate) runs: AtomicU32,
    pub(crate) programs: Programs,
    pub(crate) fallback: Option<Programs>,
    pub(crate) fallback_reason: Mutex<Option<Error>>,
}

/// A call that is ready to start.
struct Ready<'a> {
    program: &'a dyn Program,
    launch: Launch<'a>,
    output: Output,
    shape: Shape,
}

/// How many kernels back a buffer can still name the place of a fault.
const MAX_SOURCES: usize = 64;

impl Kernel {
    /// The names of its parameters, each with whether it has a default.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = (&str, bool)> {
        self.source.parameters().iter().map(|it| (it.name.as_str(), it.optional))
    }

    /// Computes every cell.
    pub fn run<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Buffer> {
        let arguments = arguments.into().0;
        let binding = self.bind(&arguments)?;
        let (storage, output) = self.launch(&arguments, &binding, |ready| {
            let none = || Error::new(ErrorKind::Internal, "the backend gave no result");
            Ok((ready.program.run(&ready.launch)?.pop().ok_or_else(none)?, ready.output))
        })?;
        let pending = matches!(storage, Storage::Device(_));
        Buffer::new(
            storage,
            binding.grid,
            output,
            if pending { self.sources(&arguments) } else { Vec::new() },
        )
    }

    /// Computes every cell straight into a slice, laid out as [`Buffer::to_vec`] is. After an error
    /// its contents are unspecified.
    pub fn run_into<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        result: &mut [f32],
    ) -> Result<()> {
        let arguments = arguments.into().0;
        self.launch(&arguments, &self.bind(&arguments)?, |ready| {
            check_floats(ready.output, ready.shape, result.len())?;
            ready.program.run_into(&ready.launch, &mut [Target::Floats(result)])
        })
    }

    /// Why `auto` last moved a call of this kernel from its GPU to the CPU, if it ever did.
    pub fn fallback_reason(&self) -> Option<Error> {
        self.fallback_reason.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn launch<T>(
        &self,
        arguments: &[Argument<'_>],
        binding: &Binding<'_>,
        mut start: impl FnMut(Ready<'_>) -> Result<T>,
    ) -> Result<T> {
        use ErrorKind::*;
        let random = RandomKey { seed: self.seed, run: self.runs.fetch_add(1, Relaxed) };
        let mut on = |programs| {
            let result = self.launch_on(programs, arguments, binding, random, &mut start);
            result.map_err(|error| locate(error, &self.sources(arguments)))
        };
        match (on(&self.programs), &self.fallback) {
            (Err(reason), Some(cpu))
                if matches!(
                    reason.kind(),
                    Unsupported | Limit | LoopLimit | OutOfMemory | Device | DeviceLost
                ) =>
            {
                log::warn!("{} runs on the CPU: {}", self.file.name(), reason.message());
                *self.fallback_reason.lock().unwrap_or_else(PoisonError::into_inner) = Some(reason);
                on(cpu)
            }
            (result, _) => result,
        }
    }

    fn launch_on<T>(
        &self,
        programs: &Programs,
        arguments: &[Argument<'_>],
        binding: &Binding<'_>,
        random: RandomKey,
        start: &mut impl FnMut(Ready<'_>) -> Result<T>,
    ) -> Result<T> {
        let compiled = programs.get(self, binding.call())?;
        let program = compiled.program.as_deref().map_err(Error::clone)?;
        let shape = binding.grid.shape(compiled.output)?;

        let values =
            || self.constants.iter().map(|it| &it.0).chain(arguments.iter().map(|it| &it.0));
        let foreign = |buffer: &Buffer| matches!(buffer.storage.data(), Data::Device(it) if !programs.backend.owns(it));
        let copies = self.buffers(arguments).filter(|it| foreign(it)).map(Buffer::on_host);
        let copies = copies.collect::<Result<Vec<_>>>()?;
        let mut copies = copies.iter();
        let inputs: SmallVec<[_; 6]> = values()
            .filter_map(|value| {
                let (shape, data) = match value {
                    Passed::Host(_, shape, held) => (*shape, Data::Host(held.elements())),
                    Passed::Buffer(it) if foreign(it) => (it.as_array().1, copies.next()?.data()),
                    Passed::Buffer(it) => (it.as_array().1, it.storage.data()),
                    _ => return None,
                };
                Some(backend::Array { shape, data })
            })
            .collect();
        let uniforms: SmallVec<[_; 8]> =
            compiled.signature.uniforms(&binding.values, random).collect();
        let launch = Launch::new(binding.grid.size, &uniforms, &inputs);
        start(Ready { program, launch, output: compiled.output, shape })
    }

    fn buffers<'a>(&'a self, arguments: &'a [Argument<'a>]) -> impl Iterator<Item = &'a Buffer> {
        self.constants.iter().map(|it| &it.0).chain(arguments.iter().map(|it| &it.0)).filter_map(
            |it| match it {
                Passed::Buffer(buffer) => Some(buffer.as_ref()),
                _ => None,
            },
        )
    }

    /// This kernel's source, and those that its arguments' faults may come from.
    fn sources(&self, arguments: &[Argument<'_>]) -> Vec<Arc<SourceFile>> {
        let mut sources = vec![self.file.clone()];
        for source in self.buffers(arguments).flat_map(|it| &it.sources) {
            if sources.len() < MAX_SOURCES && !sources.iter().any(|it| Arc::ptr_eq(it, source)) {
                sources.push(source.clone());
            }
        }
        sources
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let backend = &self.programs.backend.report().backend;
        f.debug_struct("Kernel").field("name", &self.file.name()).field("backend", backend).finish()
    }
}
