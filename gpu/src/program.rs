//! A kernel on a device, and its compiled shaders.
//!
//! A shader depends on a run's schedule and on how its arrays lie, but not on any length. Most kernels
//! need only one or two, so each is compiled when a run first calls for it.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use percell_core::Result;
use percell_core::backend::{Array, Data, Launch, Program, Storage};
use percell_core::data::{ElementVec, Shape};
use percell_core::future::{BoxFuture, block_on};
use percell_core::ir::*;
use percell_core::passes;

use crate::chunks::ChunkSizer;
use crate::device::KeyOf;
use crate::schedule::Scheduler;
use crate::variant::Tiling;
use crate::{
    Buffer, Device, Dispatch, Job, Operand, Planner, Runtime, Settings, Source, Variant,
    Workarounds, lock, offline, run, workarounds,
};

const MAX_SHADERS: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// Passes recurse as deep as a kernel nests, and the caller's stack may be small.
fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, work)
}

/// What can be worked out about a module without a driver.
pub(crate) struct Kernel {
    pub scheduler: Mutex<Scheduler>,
    pub outputs: Vec<Output>,
    /// The kernel's own inputs, each with whether it is loaded from.
    pub inputs: Vec<(Input, bool)>,
    pub uniforms: Vec<Type>,
    /// Whether it reads the cell's coordinate along each axis.
    pub axes: [bool; 3],
    /// The tables that follow those inputs.
    tables: Vec<ElementVec>,
}

impl Kernel {
    pub fn new(mut module: Module, planner: &impl Planner, settings: Settings) -> Result<Self> {
        let mut inputs: Vec<_> = module.inputs().iter().map(|&it| (it, false)).collect();
        let mut axes = [false; 3];
        for value in module.values() {
            match *module.definition(value) {
                Definition::Op(Op::Load(it, _) | Op::LoadPart(_, it, _)) => {
                    inputs[it.index()].1 = true
                }
                Definition::Ambient(Ambient::Cell(it) | Ambient::Part(_, Quantity::Cell(it))) => {
                    axes[it as usize] = true;
                }
                _ => {}
            }
        }
        let (outputs, uniforms) = (module.outputs().to_vec(), module.uniforms().to_vec());
        with_deep_stack(|| {
            if settings.workarounds.contains(Workarounds::LIMIT_SHADER_SIZE) {
                workarounds::check_shader_size(&module)?;
            }
            if settings.workarounds.contains(Workarounds::SINGLE_TRIP_LOOPS) {
                module = passes::single_trip_loops(module);
            }
            let (module, tables) = passes::tables_to_inputs(module, |it| planner.inlines(it));
            let scheduler = Mutex::new(Scheduler::new(module, settings));
            Ok(Self { scheduler, outputs, inputs, uniforms, axes, tables })
        })
    }

    /// A launch's uniforms and inputs, followed by those that variants add.
    pub fn arguments<'a>(&'a self, launch: &Launch<'a>) -> (Vec<Scalar>, Vec<Array<'a>>) {
        let sizes = [0, 1].map(|axis| Scalar::I32(launch.size[axis] as i32));
        let tables = self.tables.iter().map(ElementVec::elements).map(|elements| {
            let shape = Shape::new(&[elements.count()]).expect("a table is short");
            Array::new(shape, Data::Host(elements))
        });
        ([launch.uniforms, &sizes].concat(), launch.inputs.iter().copied().chain(tables).collect())
    }

    /// Whether it loads from one of those inputs.
    pub fn loads(&self, input: usize) -> bool {
        self.inputs.get(input).is_none_or(|it| it.1)
    }
}

struct Shaders<D: Device> {
    #[expect(clippy::type_complexity, reason = "a shader is named by its variant and its key")]
    compiled: LruCache<(Option<Tiling>, KeyOf<D>), Arc<D::Shader>>,
    /// Those of the last run.
    last: Option<(Arc<Variant>, Vec<KeyOf<D>>)>,
}

/// A [`Program`] on a GPU.
pub struct GpuProgram<D: Device> {
    kernel: Kernel,
    shaders: Mutex<Shaders<D>>,
    chunk_sizer: Mutex<ChunkSizer>,
    /// Last, so that the shaders are freed while the device lives.
    runtime: Arc<Runtime<D>>,
}

impl<D: Device> GpuProgram<D> {
    /// A program for a module that was prepared for the device.
    pub fn new(runtime: &Arc<Runtime<D>>, module: Module, settings: Settings) -> Result<Self> {
        // A run may need a shader for each output.
        let compiled = LruCache::new(MAX_SHADERS.saturating_add(module.outputs().len()));
        Ok(Self {
            kernel: Kernel::new(module, runtime.device.planner(), settings)?,
            shaders: Mutex::new(Shaders { compiled, last: None }),
            chunk_sizer: Mutex::default(),
            runtime: runtime.clone(),
        })
    }

    /// Submits all of a run's work, and gives its results, whose status is still pending.
    pub async fn launch(&self, given: &Launch<'_>) -> Result<Vec<Buffer<D>>> {
        given.proceed()?;
        let Self { kernel, runtime, .. } = self;
        let (device, (uniforms, inputs)) = (&runtime.device, kernel.arguments(given));
        let mut launch = *given;
        (launch.uniforms, launch.inputs) = (&uniforms, &inputs);

        let (mut operands, mut dependencies) = (Vec::new(), Vec::new());
        for (at, &Array { shape, data, .. }) in inputs.iter().enumerate() {
            let (element, source) = match data {
                Data::Host(elements) => (elements.element(), Source::Host(elements)),
                Data::Device(buffer) => {
                    let buffer = Buffer::of(buffer, runtime)?;
                    dependencies.push(buffer.status.clone());
                    (buffer.element, Source::Device(&buffer.array))
                }
                _ => unasked(),
            };
            operands.push(kernel.loads(at).then_some(Operand { shape, element, source }));
        }
        let tiles = device.planner().tiles(&kernel.outputs, launch.size);
        let schedule = with_deep_stack(|| lock(&kernel.scheduler).schedule(&launch, tiles));
        let job = Job { launch: &launch, schedule: &schedule, outputs: &kernel.outputs, operands };
        let (layout, dispatches) = device.planner().plan(&job)?;

        let work = async {
            let shaders = self.shaders(&schedule.variant, &dispatches)?;
            let mut bindings = device.bind(&job, layout).await?;
            let work = (&dispatches[..], &shaders[..]);
            let records = run::submit(device, &job, &mut bindings, work, &self.chunk_sizer).await?;
            let arrays = device.results(&job, bindings)?;
            let cells = Some((schedule.variant.clone(), launch.origin));
            Ok((arrays, runtime.pending.add(device, records, dependencies, cells).await?))
        };
        let (arrays, status) = runtime.enter(work).await?;
        let buffer = |(array, output): (_, &Output)| {
            let count = launch.cells() * output.components();
            Buffer {
                status: status.clone(),
                ..Buffer::new(runtime, array, output.element(), count)
            }
        };
        Ok(arrays.into_iter().zip(&kernel.outputs).map(buffer).collect())
    }

    /// The shader of each dispatch.
    fn shaders(
        &self,
        variant: &Arc<Variant>,
        dispatches: &[Dispatch<KeyOf<D>>],
    ) -> Result<Vec<Arc<D::Shader>>> {
        let Shaders { compiled, last } = &mut *lock(&self.shaders);
        let keys = dispatches.iter().map(|it| it.shader.clone()).collect();
        let shader = |key: &KeyOf<D>| {
            let compile = || self.runtime.device.compile(variant, key).map(Arc::new);
            compiled.try_get_or_insert((variant.tiling.clone(), key.clone()), compile).cloned()
        };
        last.insert((variant.clone(), keys)).1.iter().map(shader).collect()
    }
}

impl<D: Device> Program for GpuProgram<D> {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        block_on(self.run_async(launch))
    }

    fn run_async<'a>(&'a self, launch: &'a Launch<'a>) -> BoxFuture<'a, Result<Vec<Storage>>> {
        let stored = |buffer| Storage::Device(Box::new(buffer));
        Box::pin(async move { Ok(self.launch(launch).await?.into_iter().map(stored).collect()) })
    }

    /// The shaders of the last run, or before any those of a typical one.
    fn code(&self) -> Option<String> {
        let (planner, last) = (self.runtime.device.planner(), lock(&self.shaders).last.clone());
        let (variant, mut keys) =
            last.or_else(|| offline::typical_run(&self.kernel, planner).ok())?;
        keys.dedup();
        let texts = keys.iter().map(|key| planner.shader_text(&variant, key).ok());
        Some(texts.collect::<Option<Vec<_>>>()?.join("\n"))
    }
}
