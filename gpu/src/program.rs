//! A kernel on a device, and its compiled shaders.
//!
//! A shader depends on a run's schedule and on how its arrays lie, but not on any length. Most kernels
//! need only one or two, so each is compiled when a run first calls for it.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use percell_core::Result;
use percell_core::backend::{Array, Data, Launch, Program, Storage};
use percell_core::future::{BoxFuture, block_on};
use percell_core::ir::*;

use crate::chunks::ChunkSizer;
use crate::device::KeyOf;
use crate::kernel::{Kernel, ShaderKeys, with_deep_stack};
use crate::variant::Tiling;
use crate::{Buffer, Device, Dispatch, Job, Operand, Planner, Runtime, Settings, Source, Variant};
use crate::{lock, run};

const MAX_SHADERS: NonZeroUsize = NonZeroUsize::new(16).unwrap();

struct Shaders<D: Device> {
    #[expect(clippy::type_complexity, reason = "a shader is named by its variant and its key")]
    compiled: LruCache<(Option<Tiling>, KeyOf<D>), Arc<D::Shader>>,
    /// Those of the last run.
    last: Option<ShaderKeys<D::Planner>>,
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
            operands.push(kernel.loads[at].then_some(Operand { shape, element, source }));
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
            let arrays = device.results(bindings)?;
            let cells = Some((schedule.variant.clone(), launch.origin));
            Ok((arrays, runtime.pending.add(device, records, dependencies, cells).await?))
        };
        let (arrays, status) = runtime.enter(work).await?;
        let buffer = |(array, output): (_, &Output)| {
            let count = launch.cells() * output.components();
            let buffer = Buffer::new(runtime, array, output.element(), count);
            Buffer { status: status.clone(), ..buffer }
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
        let (variant, mut keys) = last.or_else(|| self.kernel.typical_run(planner).ok())?;
        keys.dedup();
        let texts = keys.iter().map(|key| planner.shader_text(&variant, key).ok());
        Some(texts.collect::<Option<Vec<_>>>()?.join("\n"))
    }
}
