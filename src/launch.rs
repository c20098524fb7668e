//! Takes one call from its arguments to its results.

use percell_core::backend::{self, Backend, Data, DeviceKind, Launch, Program, Storage, Target};
use percell_core::data::{ElementVec, Shape};
use percell_core::future::may_block;
use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{ArrayKind, Descriptor, InputSource, RandomKey};
use smallvec::SmallVec;

use crate::argument::Passed;
use crate::binding::{Binding, Grid};
use crate::buffer::Contents;
use crate::download::HostCopies;
use crate::programs::{Compiled, Programs, ResultLayout};
use crate::read::{check_floats, flip_rows};
use crate::sources::Lineage;
use crate::survey::Provenance;
use crate::task::Progress;
use crate::{Argument, Buffer, Canvas, Kernel, Precision, upload};

/// With fewer cells, looking at a result on the host is quicker than working out what it can hold.
const WORTH_A_FORECAST: usize = 1 << 16;

/// A kernel's own result, and then each mapped function's.
pub(crate) type Results = SmallVec<[Buffer; 1]>;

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
    /// These floats, if the result is nothing but `f32`s, and else buffers.
    Floats(&'a mut [f32]),
    /// A canvas without gaps, for a kernel that has no other result.
    Canvas(Canvas<'a>),
}

/// The elements of one of a program's inputs.
enum InputData<'a> {
    InPlace(Data<'a>),
    Copy(ElementVec),
}

impl InputData<'_> {
    fn array<'a>((shape, source): &'a (Shape, InputData<'_>)) -> backend::Array<'a> {
        match source {
            InputData::InPlace(data) => backend::Array::new(*shape, *data),
            InputData::Copy(copy) => backend::Array::new(*shape, Data::Host(copy.elements())),
        }
    }
}

impl Binding<'_> {
    fn source(
        &self,
        InputSource { position, term }: InputSource,
        backend: &dyn Backend,
    ) -> Result<(Shape, InputData<'_>)> {
        let (argument, Descriptor::Array(_, shape)) =
            (self.arrays.get(position), self.values[position])
        else {
            unreachable!("an input is an array")
        };
        let source = match (&argument.0, argument.buffer(), term) {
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
        Ok((shape, source))
    }
}

impl Kernel {
    /// Runs a call on the device's backend, or under `auto` on its fallback.
    pub(crate) async fn launch(
        &self,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
        mut destination: Destination<'_>,
    ) -> Result<Results> {
        self.device.check_open("the kernel")?;
        self.buffers(arguments).try_for_each(Buffer::check_open)?;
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

    /// Runs a call on one backend.
    pub(crate) async fn launch_on(
        &self,
        programs: &Programs,
        arguments: &[Argument<'_>],
        call: CallOptions<'_>,
        destination: &mut Destination<'_>,
    ) -> Result<Results> {
        let locate = |error| self.lineage(arguments).locate(error);
        let (backend, mut copies) = (&*programs.backend, HostCopies::default());
        // Binding a call and choosing its program may read its arrays, and can't wait for a GPU.
        let must_prefetch = !may_block().await;
        if must_prefetch {
            for buffer in self
                .constants
                .iter()
                .filter_map(Argument::buffer)
                .filter(|it| it.has_unread_scalars())
            {
                Box::pin(copies.add(buffer)).await?;
            }
        }
        let binding = self.bind(arguments)?;
        if must_prefetch {
            let may_measure = !programs.has(binding.call());
            for buffer in self.buffers(arguments).filter(|it| it.may_be_read(backend, may_measure))
            {
                Box::pin(copies.add(buffer)).await?;
            }
        }
        let found = programs.get(&self.code, binding.call());
        let (compiled, scalars) = binding.arrays.check_reads().and(found).map_err(locate)?;
        let (program, grid) = (compiled.program.as_deref().map_err(Error::clone)?, binding.grid());
        compiled.layouts.iter().try_for_each(|it| grid.shape(it.output).map(drop))?;

        let mut sources = SmallVec::<[_; 6]>::new();
        for &input in compiled.signature.inputs() {
            sources.push(binding.source(input, backend)?);
        }
        let mut inputs = SmallVec::<[_; 6]>::new();
        inputs.extend(sources.iter().map(InputData::array));
        let mut uniforms = SmallVec::<[_; 8]>::new();
        uniforms.extend(compiled.signature.uniforms(binding.call(), &scalars, call.random));
        uniforms.extend_from_slice(&compiled.lifted_constants);
        let mut launch = Launch::new(grid.size, &uniforms, &inputs);
        launch.origin = binding.call().origin.unwrap_or_default();
        launch.monitor = call.progress.map(|it| it.follow(grid.cells()));
        launch.proceed()?;

        if destination.try_run_into(program, &launch, &compiled.layouts, grid).map_err(locate)? {
            return Ok(Results::new());
        }
        if backend.report().kind == DeviceKind::Cpu {
            let storage =
                self.run_on_host(program, &launch, &compiled.layouts).await.map_err(locate)?;
            return self.results(storage, &compiled, &binding, None);
        }
        let storage = program.run_async(&launch).await.map_err(locate)?;
        let results =
            self.results(storage.into(), &compiled, &binding, Some(self.lineage(arguments)))?;
        if call.waits {
            Box::pin(Buffer::settle_all(&results)).await?;
        }
        Ok(results)
    }

    async fn run_on_host(
        &self,
        program: &dyn Program,
        launch: &Launch<'_>,
        layouts: &[ResultLayout],
    ) -> Result<SmallVec<[Storage; 1]>> {
        let (pool, cells) = (&self.device.0.pool, launch.cells());
        let mut storage = SmallVec::new();
        for output in layouts.iter().flat_map(|it| it.stored()) {
            storage.push(pool.take(&(output, cells), |_| Storage::host(output, cells))?);
        }
        let mut targets: SmallVec<[_; 2]> =
            storage.iter_mut().filter_map(Storage::target).collect();
        if may_block().await {
            program.run_into(launch, &mut targets)?;
        } else {
            program.run_into_async(launch, &mut targets).await?;
        }
        drop(targets);
        Ok(storage)
    }

    /// Makes buffers of a backend's outputs. Those of a GPU have a lineage.
    fn results(
        &self,
        storage: SmallVec<[Storage; 1]>,
        Compiled { layouts, forecast, .. }: &Compiled,
        binding: &Binding<'_>,
        lineage: Option<Lineage>,
    ) -> Result<Results> {
        let (mut storage, interface, grid) =
            (storage.into_iter(), self.code.interface(), binding.grid());
        let contents = |output, storage| {
            let kind = interface.result_kind.unwrap_or(ArrayKind::Plain);
            let mut contents = Contents::result(&self.device, grid, output, kind)?;
            (contents.storage, contents.lineage) = (storage, lineage.clone().unwrap_or_default());
            Ok(contents)
        };
        let mut stored = |output| match storage.next() {
            Some(storage) => contents(output, Some(storage)),
            None => Err(Error::new(ErrorKind::Internal, "the backend gave too few results")),
        };
        let follows_measured_fractions = binding.arrays.follows_measured_fractions();
        let result = |(at, (layout, &bound)): (usize, (&ResultLayout, _))| {
            let mut whole = match layout.terms {
                None => stored(layout.output)?,
                Some(_) => {
                    let terms = layout.stored().map(|it| stored(it).map(Buffer::new));
                    let mut whole = contents(layout.output, None)?;
                    (whole.ty.is_expansion, whole.terms) =
                        (true, terms.collect::<Result<Vec<_>>>()?.into());
                    whole
                }
            };
            whole.bound = bound;
            whole.provenance = Provenance {
                follows_measured_fractions,
                whole_components: forecast.whole_components(at),
            };
            whole.precision = Precision::of(interface, layout.output);
            Ok(Buffer::new(whole))
        };
        let is_cheap_to_measure = lineage.is_none() && grid.cells() < WORTH_A_FORECAST;
        let tighter = (!is_cheap_to_measure).then(|| forecast.for_call(&binding.arrays)).flatten();
        let bounds = tighter.as_deref().unwrap_or(forecast.for_any_call());
        layouts.iter().zip(bounds).enumerate().map(result).collect()
    }

    pub(crate) fn buffers<'a>(
        &'a self,
        arguments: &'a [Argument<'_>],
    ) -> impl Iterator<Item = &'a Buffer> {
        let constants = self.constants.iter().filter_map(Argument::buffer);
        constants.chain(arguments.iter().filter_map(Argument::buffer))
    }

    fn lineage(&self, arguments: &[Argument<'_>]) -> Lineage {
        Lineage::new(&self.code.sources, self.buffers(arguments).map(|it| &it.0.lineage))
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
                check_floats(output == Output::Pixel, grid.shape(output)?, floats.len())?;
                if layouts.len() > 1 || output != Output::floats(output.components() as u8) {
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
