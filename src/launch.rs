//! Takes one call from its arguments to its results, on the backend or on `auto`'s fallback.

use std::sync::atomic::Ordering::Relaxed;

use percell_core::backend::{self, Backend, Data, DeviceKind, Launch, Program, Storage, Target};
use percell_core::data::{ElementVec, Shape};
use percell_core::host::DefaultFloats;
use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{ArrayKind, Descriptor, Forecast, InputSource, RandomKey, Survey};
use smallvec::SmallVec;

use crate::argument::Passed;
use crate::binding::{Binding, Grid};
use crate::buffer::Contents;
use crate::programs::{Outcome, Programs};
use crate::read::{check_floats, flip_rows};
use crate::sources::Lineage;
use crate::task::Progress;
use crate::{Argument, Buffer, Canvas, Kernel, Precision, lock, upload};

/// With fewer cells, looking at a result on the host is quicker than working out what it can hold.
const WORTH_A_FORECAST: usize = 1 << 16;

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
    outcomes: &'a [Outcome],
    forecast: &'a Forecast,
    arrays: &'a dyn Survey,
    grid: Grid,
    on_host: bool,
}

/// The elements of one of a program's inputs.
enum Source<'a> {
    InPlace(Data<'a>),
    Copy(ElementVec),
}

impl Binding<'_> {
    fn source(
        &self,
        InputSource { position, term }: InputSource,
        backend: &dyn Backend,
    ) -> Result<(Shape, Source<'_>)> {
        let (argument, Descriptor::Array(_, shape)) =
            (self.arrays.get(position), self.values[position])
        else {
            unreachable!("an input is an array")
        };
        let source = match (&argument.0, argument.buffer(), term) {
            (Passed::Host(.., held), _, None) => Source::InPlace(Data::Host(held.elements())),
            (Passed::Host(.., held), _, Some(term)) => {
                Source::Copy(upload::term(held.elements(), term)?)
            }
            (_, Some(buffer), _) => {
                let buffer = if let Some(term) = term { &buffer.terms()?[term] } else { buffer };
                match buffer.data(backend) {
                    Some(data) => Source::InPlace(data),
                    None => Source::Copy(buffer.on_host()?),
                }
            }
            _ => unreachable!("an array is on the host or in a buffer"),
        };
        Ok((shape, source))
    }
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
        self.launch(arguments, run, |ready| self.run_to_buffers(&ready, arguments, run))
    }

    fn run_to_buffers(
        &self,
        ready: &Ready<'_>,
        arguments: &[Argument<'_>],
        run: Run<'_>,
    ) -> Result<SmallVec<[Buffer; 1]>> {
        let (storage, lineage) = match ready.on_host {
            true => (self.run_in_pool(ready)?, Lineage::default()),
            false => (ready.program.run(&ready.launch)?.into(), self.lineage(arguments)),
        };
        let (mut storage, interface) = (storage.into_iter(), self.code.interface());
        let contents = |output, storage| {
            let kind = interface.result_kind.unwrap_or(ArrayKind::Plain);
            let mut contents = Contents::result(&self.device, ready.grid, output, kind)?;
            (contents.storage, contents.lineage) = (storage, lineage.clone());
            Ok(contents)
        };
        let mut stored = |output| match storage.next() {
            Some(storage) => contents(output, Some(storage)),
            None => Err(Error::new(ErrorKind::Internal, "the backend gave too few results")),
        };
        let result = |(outcome, &bound): (&Outcome, _)| {
            let mut whole = match outcome.terms {
                None => stored(outcome.output)?,
                Some(_) => {
                    let terms = outcome.stored().map(|it| stored(it).map(Buffer::new));
                    let mut whole = contents(outcome.output, None)?;
                    (whole.ty.is_expansion, whole.terms) =
                        (true, terms.collect::<Result<Vec<_>>>()?.into());
                    whole
                }
            };
            whole.bound = bound;
            whole.precision = Precision::of(interface, outcome.output);
            let buffer = Buffer::new(whole);
            if run.waits { buffer.wait().map(|()| buffer) } else { Ok(buffer) }
        };
        let is_cheap_to_measure = ready.on_host && ready.grid.cells() < WORTH_A_FORECAST;
        let tighter =
            (!is_cheap_to_measure).then(|| ready.forecast.for_call(ready.arrays)).flatten();
        let bounds = tighter.as_deref().unwrap_or(ready.forecast.for_any_call());
        ready.outcomes.iter().zip(bounds).map(result).collect()
    }

    fn run_in_pool(&self, ready: &Ready<'_>) -> Result<SmallVec<[Storage; 1]>> {
        let outputs = ready.outcomes.iter().flat_map(|it| it.stored());
        let storage = outputs.map(|it| self.device.0.pool.take(it, ready.grid.cells()));
        let mut storage = storage.collect::<Result<SmallVec<_>>>()?;
        let mut targets: SmallVec<[_; 2]> =
            storage.iter_mut().filter_map(Storage::target).collect();
        ready.program.run_into(&ready.launch, &mut targets)?;
        drop(targets);
        Ok(storage)
    }

    /// Computes the kernel's result straight into `floats` if it is nothing but `f32`s, and else gives it.
    pub(crate) fn result_into(
        &self,
        arguments: &[Argument<'_>],
        run: Run<'_>,
        floats: &mut [f32],
    ) -> Result<Option<Buffer>> {
        self.launch(arguments, run, |ready| {
            let output = ready.outcomes[0].output;
            check_floats(output == Output::Pixel, ready.grid.shape(output)?, floats.len())?;
            if ready.outcomes.len() > 1 || output != Output::floats(output.components() as u8) {
                let run = Run { waits: true, ..run };
                return Ok(Some(self.run_to_buffers(&ready, arguments, run)?.swap_remove(0)));
            }
            ready.program.run_into(&ready.launch, &mut [Target::new(floats)]).map(|()| None)
        })
    }

    pub(crate) fn picture_into(
        &self,
        arguments: &[Argument<'_>],
        run: Run<'_>,
        mut canvas: Canvas<'_>,
    ) -> Result<()> {
        if !self.code.interface().mapped.is_empty() || canvas.has_gaps() {
            return self.results(arguments, run)?[0].read_picture_into(canvas);
        }
        self.launch(arguments, run, |Ready { program, launch, outcomes, grid, .. }| {
            let shape = grid.shape(outcomes[0].output)?;
            let bytes = canvas.fit(outcomes[0].output == Output::Pixel, shape)?;
            program.run_into(&launch, &mut [Target::new(bytes)])?;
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
        let _floats = DefaultFloats::enter();
        self.device.check_open("the kernel")?;
        self.buffers(arguments).try_for_each(Buffer::check_open)?;
        let binding = self.bind(arguments)?;
        let mut on = |programs| {
            let result = self.launch_on(programs, &binding, run, &mut start);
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
        binding: &Binding<'_>,
        run: Run<'_>,
        start: &mut impl FnMut(Ready<'_>) -> Result<T>,
    ) -> Result<T> {
        let (backend, grid) = (&*programs.backend, binding.grid());
        let (compiled, scalars) = programs.get(&self.code, binding.call())?;
        let program = compiled.program.as_deref().map_err(Error::clone)?;
        compiled.outcomes.iter().try_for_each(|it| grid.shape(it.output).map(drop))?;

        let mut sources = SmallVec::<[_; 6]>::new();
        for &input in compiled.signature.inputs() {
            sources.push(binding.source(input, backend)?);
        }
        let inputs = sources.iter().map(|(shape, source)| match source {
            Source::InPlace(data) => backend::Array::new(*shape, *data),
            Source::Copy(copy) => backend::Array::new(*shape, Data::Host(copy.elements())),
        });
        let inputs: SmallVec<[_; 6]> = inputs.collect();
        let uniforms = compiled.signature.uniforms(binding.call(), &scalars, run.random);
        let uniforms: SmallVec<[_; 8]> =
            uniforms.chain(compiled.lifted_constants.iter().copied()).collect();

        let mut launch = Launch::new(grid.size, &uniforms, &inputs);
        launch.origin = binding.call().origin.unwrap_or_default();
        launch.monitor = run.progress.map(|it| it.follow(grid.cells()));
        launch.proceed()?;
        let on_host = backend.report().kind == DeviceKind::Cpu;
        let (outcomes, forecast, arrays) =
            (&compiled.outcomes, &compiled.forecast, &binding.arrays);
        start(Ready { program, launch, outcomes, forecast, arrays, grid, on_host })
    }

    fn buffers<'a>(&'a self, arguments: &'a [Argument<'_>]) -> impl Iterator<Item = &'a Buffer> {
        let constants = self.constants.iter().filter_map(Argument::buffer);
        constants.chain(arguments.iter().filter_map(Argument::buffer))
    }

    fn lineage(&self, arguments: &[Argument<'_>]) -> Lineage {
        Lineage::new(&self.code.sources, self.buffers(arguments).map(|it| &it.0.lineage))
    }
}
