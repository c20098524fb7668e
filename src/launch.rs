//! Takes one call from its arguments to its results.

use std::sync::Arc;

use percell_core::backend::{self, Backend, Data, DeviceKind, Launch, Program, Storage, Target};
use percell_core::data::{ElementVec, Shape};
use percell_core::future::may_block;
use percell_core::ir::{Output, Scalar};
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{ArrayKind, Descriptor, InputSource, RandomKey, Values, View};
use smallvec::SmallVec;

use crate::argument::{Passed, value_at};
use crate::binding::{Grid, describe};
use crate::buffer::Contents;
use crate::download::HostCopies;
use crate::programs::{Compiled, Programs, ResultLayout};
use crate::read::flip_rows;
use crate::sources::Lineage;
use crate::survey::Provenance;
use crate::task::Progress;
use crate::{Argument, Buffer, Canvas, Device, Kernel, Precision, upload};

/// With fewer cells, looking at a result on the host is quicker than working out what it can hold.
const WORTH_A_FORECAST: usize = 1 << 16;

/// A kernel's own result, and then each mapped function's.
pub(crate) type Results = SmallVec<[Buffer; 1]>;

/// A program's outputs, which may be only parts of the results.
pub(crate) struct Launched {
    pub results: Results,
    pub compiled: Arc<Compiled>,
    /// The whole output, and the part of it that was computed.
    pub grids: [Grid; 2],
    origin: [u32; 3],
}

/// What tells one call from another with the same arguments.
#[derive(Clone, Copy)]
pub(crate) struct CallOptions<'a> {
    pub random: RandomKey,
    pub progress: Option<&'a Progress>,
    /// Whether to wait for a GPU's results, so that no fault is left to surface later.
    pub waits: bool,
}

/// Where a call's result goes. One that is written to the caller's memory leaves no [`Results`].
pub(crate) enum Destination<'a> {
    Buffers,
    /// These floats, if the result is just so many `f32`s, and else buffers.
    Floats(&'a mut [f32]),
    /// A canvas without gaps, for a kernel that has no other result.
    Canvas(Canvas<'a>),
}

/// What a backend made, for each output that it writes.
pub(crate) type Stored = SmallVec<[Storage; 1]>;

/// A call that has its program, and knows what its results will be like.
pub(crate) struct Prepared {
    pub compiled: Arc<Compiled>,
    pub uniforms: SmallVec<[Scalar; 8]>,
    pub grid: Grid,
    pub whole: Grid,
    pub origin: [u32; 3],
    /// Bounds on its results, if it has tighter ones than its program's.
    bounds: Option<Vec<Option<Values>>>,
    follows_measured_fractions: bool,
}

/// One of a program's inputs.
pub(crate) struct Input<'a> {
    shape: Shape,
    data: InputData<'a>,
}

enum InputData<'a> {
    InPlace(Data<'a>),
    Copy(ElementVec),
}

impl Input<'_> {
    pub fn array(&self) -> backend::Array<'_> {
        match &self.data {
            InputData::InPlace(data) => backend::Array::new(self.shape, *data),
            InputData::Copy(copy) => backend::Array::new(self.shape, Data::Host(copy.elements())),
        }
    }
}

/// A program with its arguments.
pub(crate) struct Run<'a> {
    pub device: &'a Device,
    pub backend: &'a dyn Backend,
    pub program: &'a dyn Program,
    pub uniforms: &'a [Scalar],
    pub inputs: &'a [Input<'a>],
    pub progress: Option<&'a Progress>,
}

impl Kernel {
    pub(crate) async fn launch(
        &self,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
        destination: Destination<'_>,
    ) -> Result<Results> {
        let launched = self.run_program(arguments, call, destination).await;
        if launched.as_ref().is_err_and(|it| it.kind() != ErrorKind::Cancelled)
            && self.code.programs.may_log()
        {
            // The call's own error is the one to report.
            Box::pin(self.print_failure(arguments, call)).await.ok();
        }
        let Launched { results, compiled, grids, origin } = launched?;
        if compiled.returns.formatter.is_some() {
            Box::pin(self.print_log(arguments, call, grids, origin)).await?;
        }
        match &compiled.returns.cells[..] {
            [] => Ok(results),
            cells => Box::pin(self.assemble(cells, grids[1], results)).await,
        }
    }

    /// Runs a call on the device's backend, or under `auto` on its fallback.
    pub(crate) async fn run_program(
        &self,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
        mut destination: Destination<'_>,
    ) -> Result<Launched> {
        self.check_open(arguments)?;
        let can_replay = self.code.fallback.is_some() && !self.code.interface().has_natives;
        if self.device.0.fallback.is_some() && !can_replay {
            // The CPU could not mend this call later, so its arguments must be mended first.
            Box::pin(self.settle_arguments(arguments)).await?;
        }
        match &self.code.fallback {
            None => self.launch_on(&self.code.programs, arguments, call, &mut destination).await,
            // Boxing keeps this future small for a CPU, where a call can take a microsecond.
            Some(cpu) => {
                Box::pin(self.launch_or_fall_back(cpu, arguments, call, destination)).await
            }
        }
    }

    pub(crate) fn check_open(&self, arguments: &[Argument<'_>]) -> Result<()> {
        self.device.check_open("the kernel")?;
        self.buffers(arguments).try_for_each(Buffer::check_open)
    }

    /// Runs a call on one backend.
    pub(crate) async fn launch_on(
        &self,
        programs: &Programs,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
        destination: &mut Destination<'_>,
    ) -> Result<Launched> {
        let (backend, mut copies) = (&*programs.backend, HostCopies::default());
        let is_kept = matches!(destination, Destination::Buffers);
        let prepared = self.prepare(programs, arguments, call.random, is_kept, &mut copies).await?;
        let run = self.run_prepared(backend, &prepared, arguments, call.progress, destination);
        let mut results = Results::new();
        if let Some(stored) = run.await? {
            results = self.pending_results(backend, &prepared, arguments)?;
            fill(&results, stored)?;
        }
        if call.waits && backend.report().kind != DeviceKind::Cpu {
            Box::pin(Buffer::settle_all(&results)).await?;
        }
        let Prepared { compiled, whole, grid, origin, .. } = prepared;
        Ok(Launched { results, compiled, grids: [whole, grid], origin })
    }

    /// Binds a call and finds its program. `is_kept` says that another kernel may take its results.
    pub(crate) async fn prepare(
        &self,
        programs: &Programs,
        arguments: &[Argument<'_>],
        random: RandomKey,
        is_kept: bool,
        copies: &mut HostCopies,
    ) -> Result<Prepared> {
        let backend = &*programs.backend;
        // Binding a call and choosing its program may read its arrays, and can't wait for a GPU.
        let must_prefetch = !may_block().await;
        if must_prefetch {
            let scope = arguments.last().filter(|_| self.code.interface().has_scope);
            let constants = self.constants.iter().chain(scope).flat_map(Argument::buffers);
            for buffer in Vec::from_iter(constants.filter(|it| it.has_unread_scalars())) {
                Box::pin(copies.add(buffer)).await?;
            }
        }
        let binding = self.bind(arguments)?;
        if must_prefetch {
            let may_measure = !programs.has(binding.call());
            for buffer in Vec::from_iter(
                self.buffers(arguments).filter(|it| it.may_be_read(backend, may_measure)),
            ) {
                Box::pin(copies.add(buffer)).await?;
            }
        }
        let (call, grid) = (binding.call(), binding.grid());
        let found = programs.get(&self.code, call);
        let (compiled, scalars) =
            binding.arrays.check_reads().and(found).map_err(|it| self.locate(arguments, it))?;
        compiled.program.as_ref().map_err(Error::clone)?;
        compiled.layouts.iter().try_for_each(|it| grid.shape(it.output).map(drop))?;

        let mut uniforms = SmallVec::new();
        uniforms.extend(compiled.signature.uniforms(call, &scalars, random));
        uniforms.extend_from_slice(&compiled.lifted_constants);
        let is_cheap_to_measure =
            backend.report().kind == DeviceKind::Cpu && grid.cells() < WORTH_A_FORECAST;
        let forecast = (is_kept && !is_cheap_to_measure).then_some(&compiled.forecast);
        Ok(Prepared {
            bounds: forecast.and_then(|it| it.for_call(&binding.arrays)),
            follows_measured_fractions: binding.arrays.follows_measured_fractions(),
            origin: call.origin.unwrap_or_default(),
            whole: binding.whole,
            compiled,
            uniforms,
            grid,
        })
    }

    /// Runs a prepared call's own program. It gives nothing if that wrote to the caller's memory.
    pub(crate) async fn run_prepared(
        &self,
        backend: &dyn Backend,
        prepared: &Prepared,
        arguments: &[Argument<'_>],
        progress: Option<&Progress>,
        destination: &mut Destination<'_>,
    ) -> Result<Option<Stored>> {
        let Prepared { compiled, uniforms, .. } = prepared;
        let mut inputs = SmallVec::<[_; 6]>::new();
        for &source in compiled.signature.inputs() {
            inputs.push(self.input(arguments, source, backend)?);
        }
        let (device, program) = (&self.device, compiled.program.as_deref().map_err(Error::clone)?);
        let run = Run { device, backend, program, uniforms, inputs: &inputs, progress };
        run.of(prepared, destination).await.map_err(|it| self.locate(arguments, it))
    }

    /// The constant, argument or leaf at a position in a call.
    pub(crate) fn value<'a>(
        &'a self,
        arguments: &'a [Argument<'a>],
        position: usize,
    ) -> &'a Argument<'a> {
        value_at(&self.constants, arguments, position)
    }

    pub(crate) fn input<'a>(
        &'a self,
        arguments: &'a [Argument<'a>],
        InputSource { position, term }: InputSource,
        backend: &dyn Backend,
    ) -> Result<Input<'a>> {
        let argument = self.value(arguments, position);
        let Ok(Descriptor::Array(_, shape)) = describe(argument) else {
            unreachable!("an input is an array")
        };
        let data = match (&argument.0, argument.buffer(), term) {
            (Passed::Host(.., held), _, None) => InputData::InPlace(Data::Host(held.elements())),
            (Passed::Host(.., held), _, Some(term)) => {
                InputData::Copy(upload::term(held.elements(), term)?)
            }
            (_, Some(buffer), _) => {
                let buffer = if let Some(term) = term { &buffer.terms()?[term] } else { buffer };
                match buffer.data(backend) {
                    Some(data) => InputData::InPlace(data),
                    None => InputData::Copy(buffer.on_host()?),
                }
            }
            _ => unreachable!("an array is on the host or in a buffer"),
        };
        Ok(Input { shape, data })
    }

    /// A call's results, which have yet to be [filled](fill). Those of a GPU have a lineage.
    pub(crate) fn pending_results(
        &self,
        backend: &dyn Backend,
        prepared: &Prepared,
        arguments: &[Argument<'_>],
    ) -> Result<Results> {
        let (Compiled { layouts, forecast, .. }, interface) =
            (&*prepared.compiled, self.code.interface());
        let is_on_gpu = backend.report().kind != DeviceKind::Cpu;
        let lineage = if is_on_gpu { self.lineage(arguments) } else { Lineage::default() };
        let contents = |output: Output| -> Result<Contents> {
            let kind = interface.result_kind.unwrap_or(ArrayKind::Plain);
            let (grid, components) =
                self.vectors.unwrap_or((prepared.grid, output.components() as u8));
            let mut contents = Contents::result(
                &self.device,
                grid,
                Output::new(output.element(), components),
                kind,
            )?;
            contents.made_for = Some((output, prepared.grid.cells()));
            contents.lineage = lineage.clone();
            Ok(contents)
        };
        let result = |(at, (layout, &bound)): (usize, (&ResultLayout, _))| {
            let mut whole = contents(layout.output)?;
            if layout.terms.is_some() {
                let terms = layout.stored().map(|it| contents(it).map(Buffer::new));
                (whole.ty.is_expansion, whole.terms) =
                    (true, terms.collect::<Result<Vec<_>>>()?.into());
            }
            if layout.holds_booleans {
                whole.ty.view = View::Booleans;
            }
            whole.bound = bound;
            whole.provenance = Provenance {
                follows_measured_fractions: prepared.follows_measured_fractions,
                whole_components: forecast.whole_components(at),
            };
            whole.precision = Precision::of(interface, layout.output);
            Ok(Buffer::new(whole))
        };
        let bounds = prepared.bounds.as_deref().unwrap_or(forecast.for_any_call());
        layouts.iter().zip(bounds).enumerate().map(result).collect()
    }

    pub(crate) fn buffers<'a>(
        &'a self,
        arguments: &'a [Argument<'_>],
    ) -> impl Iterator<Item = &'a Buffer> {
        self.constants
            .iter()
            .flat_map(Argument::buffers)
            .chain(arguments.iter().flat_map(Argument::buffers))
    }

    fn lineage(&self, arguments: &[Argument<'_>]) -> Lineage {
        Lineage::new(&self.code.sources, self.buffers(arguments).map(|it| &it.0.lineage))
    }

    fn locate(&self, arguments: &[Argument<'_>], error: Error) -> Error {
        self.lineage(arguments).locate(error)
    }
}

/// Gives pending results what their backend made.
pub(crate) fn fill(results: &[Buffer], stored: Stored) -> Result<()> {
    let mut stored = stored.into_iter();
    let too_few = || Error::new(ErrorKind::Internal, "the backend gave too few results");
    for part in results.iter().flat_map(Buffer::parts) {
        _ = part.0.storage.set(stored.next().ok_or_else(too_few)?);
    }
    Ok(())
}

impl Prepared {
    /// Host memory for its results.
    pub fn host_memory(&self, device: &Device) -> Result<Stored> {
        let (mut stored, cells) = (Stored::new(), self.grid.cells());
        for output in self.compiled.layouts.iter().flat_map(|it| it.stored()) {
            stored.push(device.0.pool.take(&(output, cells), |_| Storage::host(output, cells))?);
        }
        Ok(stored)
    }
}

impl Run<'_> {
    /// Computes a call's results. It gives nothing if they went to the caller's memory.
    pub async fn of(
        &self,
        call: &Prepared,
        destination: &mut Destination<'_>,
    ) -> Result<Option<Stored>> {
        let (program, grid) = (self.program, call.grid);
        let mut inputs = SmallVec::<[_; 6]>::new();
        inputs.extend(self.inputs.iter().map(Input::array));
        let mut launch = Launch::new(grid.size, self.uniforms, &inputs);
        launch.origin = call.origin;
        launch.monitor = self.progress.map(|it| it.follow(grid.cells()));
        launch.proceed()?;

        if call.compiled.returns.cells.is_empty()
            && destination.try_run_into(program, &launch, &call.compiled.layouts, grid)?
        {
            return Ok(None);
        }
        if self.backend.report().kind != DeviceKind::Cpu {
            return Ok(Some(program.run_async(&launch).await?.into()));
        }
        let mut stored = call.host_memory(self.device)?;
        let mut targets: SmallVec<[_; 2]> = stored.iter_mut().filter_map(Storage::target).collect();
        if may_block().await {
            program.run_into(&launch, &mut targets)?;
        } else {
            program.run_into_async(&launch, &mut targets).await?;
        }
        drop(targets);
        Ok(Some(stored))
    }
}

impl Destination<'_> {
    /// Runs a program straight into the caller's memory if it can, and says whether it did.
    fn try_run_into(
        &mut self,
        program: &dyn Program,
        launch: &Launch<'_>,
        layouts: &[ResultLayout],
        grid: Grid,
    ) -> Result<bool> {
        let output = layouts[0].output;
        match self {
            Self::Buffers => return Ok(false),
            Self::Floats(floats) => {
                let fits = grid.shape(output)?.elements() == floats.len();
                if !fits || layouts.len() > 1 || output != Output::floats(output.components() as u8)
                {
                    return Ok(false);
                }
                program.run_into(launch, &mut [Target::new(floats)])?;
            }
            Self::Canvas(canvas) => {
                let shape = grid.shape(output)?;
                let bytes = canvas.fit(output == Output::Pixel, shape)?;
                program.run_into(launch, &mut [Target::new(bytes)])?;
                flip_rows(bytes, shape[1]);
            }
        }
        Ok(true)
    }
}
