//! Takes one call from its arguments to its results, on the backend or on `auto`'s fallback.

use std::sync::atomic::Ordering::Relaxed;

use percell_core::backend::{self, Data, DeviceKind, Launch, Program, Storage, Target};
use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result};
use percell_frontend_js::RandomKey;
use smallvec::SmallVec;

use crate::argument::Passed;
use crate::binding::{Binding, Grid};
use crate::buffer::{check_floats, flip_rows};
use crate::programs::Programs;
use crate::sources::Lineage;
use crate::task::Progress;
use crate::{Argument, Buffer, Canvas, Kernel, lock};

/// What tells one call from another with the same arguments.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub random: RandomKey,
    pub progress: Option<&'a Progress>,
    /// Whether to wait for a GPU's results, so that no fault is left to surface later.
    pub waits: bool,
}

/// A call that is ready to start.
struct Ready<'a> {
    program: &'a dyn Program,
    launch: Launch<'a>,
    outputs: &'a [Output],
    grid: Grid,
    on_host: bool,
}

/// Whether a CPU may succeed where a GPU failed like this.
pub(crate) fn suits_fallback(error: &Error) -> bool {
    use ErrorKind::*;
    matches!(error.kind(), Unsupported | Limit | LoopLimit | OutOfMemory | Device | DeviceLost)
}

impl Kernel {
    /// The kernel's own result, and then each mapped function's.
    pub(crate) fn results(
        &self,
        arguments: &[Argument<'_>],
        run: Run<'_>,
    ) -> Result<SmallVec<[Buffer; 1]>> {
        self.launch(arguments, run, |ready| {
            let (storage, lineage) = match ready.on_host {
                true => (self.run_in_pool(&ready)?, Lineage::default()),
                false => (ready.program.run(&ready.launch)?.into(), self.lineage(arguments)),
            };
            if storage.len() != ready.outputs.len() {
                return Err(Error::new(ErrorKind::Internal, "the backend gave too few results"));
            }
            let result = |(storage, &output)| {
                let buffer =
                    Buffer::result(&self.device, storage, ready.grid, output, lineage.clone())?;
                if run.waits { buffer.wait().map(|()| buffer) } else { Ok(buffer) }
            };
            storage.into_iter().zip(ready.outputs).map(result).collect()
        })
    }

    fn run_in_pool(&self, ready: &Ready<'_>) -> Result<SmallVec<[Storage; 1]>> {
        let storage =
            ready.outputs.iter().map(|&it| self.device.0.pool.take(it, ready.grid.cells()));
        let mut storage = storage.collect::<Result<SmallVec<_>>>()?;
        let mut targets: SmallVec<[_; 2]> =
            storage.iter_mut().filter_map(Storage::target).collect();
        ready.program.run_into(&ready.launch, &mut targets)?;
        drop(targets);
        Ok(storage)
    }

    pub(crate) fn result_into(
        &self,
        arguments: &[Argument<'_>],
        run: Run<'_>,
        result: &mut [f32],
    ) -> Result<()> {
        if !self.code.source.mapped().is_empty() || self.code.source.settings().double {
            return self.results(arguments, run)?[0].read_into(result);
        }
        self.launch(arguments, run, |Ready { program, launch, outputs, grid, .. }| {
            check_floats(outputs[0] == Output::Pixel, grid.shape(outputs[0])?, result.len())?;
            program.run_into(&launch, &mut [Target::Floats(result)])
        })
    }

    pub(crate) fn picture_into(
        &self,
        arguments: &[Argument<'_>],
        run: Run<'_>,
        mut canvas: Canvas<'_>,
    ) -> Result<()> {
        if !self.code.source.mapped().is_empty() || canvas.has_gaps() {
            return self.results(arguments, run)?[0].read_picture_into(canvas);
        }
        self.launch(arguments, run, |Ready { program, launch, outputs, grid, .. }| {
            let shape = grid.shape(outputs[0])?;
            let bytes = canvas.fit(outputs[0] == Output::Pixel, shape)?;
            program.run_into(&launch, &mut [Target::Bytes(bytes)])?;
            flip_rows(bytes, shape[1]);
            Ok(())
        })
    }

    fn launch<T>(
        &self,
        arguments: &[Argument<'_>],
        run: Run<'_>,
        mut start: impl FnMut(Ready<'_>) -> Result<T>,
    ) -> Result<T> {
        self.device.check_open("the kernel")?;
        self.buffers(arguments).try_for_each(Buffer::check_open)?;
        let binding = self.bind(arguments)?;
        let mut on = |programs| {
            let result = self.launch_on(programs, arguments, &binding, run, &mut start);
            result.map_err(|error| self.lineage(arguments).locate(error))
        };
        match (on(&self.code.programs), &self.code.fallback) {
            (Err(reason), Some(cpu)) if suits_fallback(&reason) => {
                log::warn!("{} runs on the CPU: {}", self.code.name(), reason.message());
                *lock(&self.code.fallback_reason) = Some(reason);
                self.code.fell_back.store(true, Relaxed);
                on(cpu)
            }
            (result, _) => {
                self.code.fell_back.store(false, Relaxed);
                result
            }
        }
    }

    fn launch_on<T>(
        &self,
        programs: &Programs,
        arguments: &[Argument<'_>],
        binding: &Binding<'_>,
        run: Run<'_>,
        start: &mut impl FnMut(Ready<'_>) -> Result<T>,
    ) -> Result<T> {
        let (backend, grid) = (&*programs.backend, binding.grid());
        let compiled = programs.get(&self.code, binding.call())?;
        let program = compiled.program.as_deref().map_err(Error::clone)?;
        compiled.outputs.iter().try_for_each(|&it| grid.shape(it).map(drop))?;

        let foreign = self.buffers(arguments).filter(|it| it.data(backend).is_none());
        let copies = foreign.map(Buffer::on_host).collect::<Result<Vec<_>>>()?;
        let mut copies = copies.iter().map(Storage::data);
        let array = |value| {
            let (shape, data) = match value {
                &Passed::Host(_, shape, ref held) => (shape, Data::Host(held.elements())),
                Passed::Buffer(it) => (it.0.shape, it.data(backend).or_else(|| copies.next())?),
                Passed::Squeezed(it, shape) => {
                    (*shape, it.data(backend).or_else(|| copies.next())?)
                }
                _ => return None,
            };
            Some(backend::Array::new(shape, data))
        };
        let values = self.constants.iter().map(|it| &it.0).chain(arguments.iter().map(|it| &it.0));
        let inputs: SmallVec<[_; 6]> = values.filter_map(array).collect();
        let uniforms = compiled.signature.uniforms(binding.call(), run.random);
        let uniforms: SmallVec<[_; 8]> = uniforms.chain(compiled.filling.iter().copied()).collect();

        let mut launch = Launch::new(grid.size, &uniforms, &inputs);
        launch.origin = binding.call().origin.unwrap_or_default();
        launch.monitor = run.progress.map(|it| it.follow(grid.cells()));
        launch.proceed()?;
        let on_host = backend.report().kind == DeviceKind::Cpu;
        start(Ready { program, launch, outputs: &compiled.outputs, grid, on_host })
    }

    fn buffers<'a>(&'a self, arguments: &'a [Argument<'_>]) -> impl Iterator<Item = &'a Buffer> {
        let constants = self.constants.iter().filter_map(Argument::buffer);
        constants.chain(arguments.iter().filter_map(Argument::buffer))
    }

    fn lineage(&self, arguments: &[Argument<'_>]) -> Lineage {
        Lineage::new(&self.code.sources, self.buffers(arguments).map(|it| &it.0.lineage))
    }
}
