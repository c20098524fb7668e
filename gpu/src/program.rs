//! A kernel on a device, and its compiled shaders.
//!
//! A shader depends on a run's schedule and on how its arrays lie, but not on any length. Most kernels
//! need only one or two, so each is compiled when a run first calls for it.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lru::LruCache;
use percell_core::backend::{Array, Data, Launch, Program, Storage};
use percell_core::future::{BoxFuture, block_on, may_block, yield_now};
use percell_core::ir::*;
use percell_core::{ErrorKind, Result};
use web_time::Instant;

use crate::chunks::{ChunkSizer, volume};
use crate::device::{ArrayOf, KeyOf, peek_patiently};
use crate::kernel::{PreparedKernel, ShaderKeys, with_deep_stack};
use crate::race::Turn;
use crate::runtime::PendingRun;
use crate::variant::Tiling;
use crate::{Buffer, Device, Dispatch, Job, Operand, Planner, Runtime, Settings, Source, Variant};
use crate::{Schedule, Status, lock, wait_until_idle};

const MAX_SHADERS: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// A run that someone follows is timed if it is at least this share of a chunk, since progress is only
/// true of work that was waited for. A shorter one counts as done once it is submitted. A page is
/// told no progress, and each of its waits is a round trip to another process.
const MIN_FOLLOWED_SHARE: usize = if cfg!(target_arch = "wasm32") { 1 } else { 16 };

/// When a timed run first stops to look for a fault, so that one runaway cell needn't wait for all the
/// others. Each further look comes twice as late, so that they cost little.
const FIRST_LOOK: Duration = Duration::from_millis(250);

/// A shorter run is over too soon to be timed with work-group memory and without.
const STEPS_WORTH_A_RACE: f64 = 5e8;

struct Shaders<D: Device> {
    #[expect(clippy::type_complexity, reason = "a shader is named by its variant and its key")]
    compiled: LruCache<(Option<Tiling>, bool, KeyOf<D>), Arc<D::Shader>>,
    /// Those of the last run.
    last: Option<ShaderKeys<D::Planner>>,
}

/// A [`Program`] on a GPU.
pub struct GpuProgram<D: Device> {
    kernel: PreparedKernel,
    settings: Settings,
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
            kernel: PreparedKernel::new(module, runtime.device.planner(), settings)?,
            settings,
            shaders: Mutex::new(Shaders { compiled, last: None }),
            chunk_sizer: Mutex::default(),
            runtime: runtime.clone(),
        })
    }

    /// Submits all of a run's work, and gives its results, whose status is still pending.
    pub async fn launch(&self, given: &Launch<'_>) -> Result<Vec<Buffer<D>>> {
        given.proceed()?;
        let (kernel, planner) = (&self.kernel, self.runtime.device.planner());
        let ((uniforms, inputs), mut launch) = (kernel.arguments(given), *given);
        (launch.uniforms, launch.inputs) = (&uniforms, &inputs);
        let tiles = planner.tiles(&kernel.outputs, launch.size);
        let (schedule, turn) = with_deep_stack(|| {
            let schedule = lock(&kernel.scheduler).schedule(&launch, tiles);
            let turn = self.turn(&launch, &schedule);
            (schedule, turn)
        });
        if turn.shares {
            let shared = with_deep_stack(|| schedule.shared(&launch, self.settings));
            match self.run_as(&launch, &shared, &schedule.variant, turn).await {
                // A driver may refuse that shader, and take the other. Any other error will come again.
                Err(error) if turn.is_timed && error.kind() != ErrorKind::Cancelled => {
                    lock(&schedule.variant.race).forfeit()
                }
                outcome => return outcome,
            }
        }
        let turn = if turn.shares { Turn::default() } else { turn };
        self.run_as(&launch, &schedule, &schedule.variant, turn).await
    }

    /// Whether a run uses work-group memory, and whether it is a trial.
    fn turn(&self, launch: &Launch<'_>, schedule: &Schedule) -> Turn {
        let Schedule { variant, .. } = schedule;
        let can_share =
            self.settings.shares.unwrap_or(schedule.steps(launch) >= STEPS_WORTH_A_RACE)
                && self
                    .runtime
                    .device
                    .planner()
                    .has_square_groups(variant.tile().covering(launch.size))
                && variant.shared().is_some();
        match self.settings.shares {
            None if can_share => lock(&variant.race).next(),
            _ => Turn { shares: can_share, is_timed: false },
        }
    }

    /// Runs a launch on a schedule. If the turn is timed, that counts in the race of `racer`.
    async fn run_as(
        &self,
        launch: &Launch<'_>,
        schedule: &Schedule,
        racer: &Variant,
        turn: Turn,
    ) -> Result<Vec<Buffer<D>>> {
        let Self { kernel, runtime, .. } = self;
        let (device, uniforms) = (&runtime.device, [launch.uniforms, &schedule.limits].concat());
        let mut launch = *launch;
        launch.uniforms = &uniforms;

        let (mut operands, mut dependencies) = (Vec::new(), Vec::new());
        for (at, &Array { shape, data, .. }) in launch.inputs.iter().enumerate() {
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
        let job = Job { launch: &launch, schedule, outputs: &kernel.outputs, operands };
        let (layout, dispatches) = device.planner().plan(&job)?;

        let work = async {
            let shaders = self.shaders(&schedule.variant, &dispatches).await?;
            let mut bindings = device.bind(&job, layout).await?;
            if turn.is_timed {
                wait_until_idle(device.queue()).await?;
            }
            let start = turn.is_timed.then(Instant::now);
            let records = self.submit(&job, &mut bindings, &dispatches, &shaders).await?;
            if let Some(start) = start {
                let submitting = start.elapsed();
                let waiting = *wait_until_idle(device.queue()).await?.end();
                lock(&racer.race).record(turn, submitting + waiting, schedule.steps(&launch));
            }
            let (arrays, cells) =
                (device.end_run(bindings)?, Some((schedule.variant.clone(), launch.origin)));
            Ok((arrays, runtime.track(PendingRun::new(records, dependencies, cells)).await?))
        };
        let (arrays, status) = runtime.enter(work).await?;
        let buffer = |(array, output): (_, &Output)| {
            let count = launch.cells() * output.components();
            let buffer = Buffer::new(runtime, array, output.element(), count);
            Buffer { status: status.clone(), ..buffer }
        };
        Ok(arrays.into_iter().zip(&kernel.outputs).map(buffer).collect())
    }

    /// Submits dispatches a chunk at a time, and gives the status record of each.
    ///
    /// A dispatch that is small by its estimated cost is one chunk, and nobody waits for it. A larger
    /// one is timed: each chunk is waited for, and its time sizes the next.
    async fn submit(
        &self,
        job: &Job<'_, ArrayOf<D>>,
        bindings: &mut D::Bindings,
        dispatches: &[Dispatch<KeyOf<D>>],
        shaders: &[Arc<D::Shader>],
    ) -> Result<Vec<D::Record>> {
        let (device, sizer) = (&self.runtime.device, &self.chunk_sizer);
        let (launch, variant, cost) = (job.launch, &job.schedule.variant, job.schedule.cost);
        let affordable = || lock(sizer).invocations(cost);
        let total = dispatches.iter().map(|it| volume(it.size) as u128).sum::<u128>();
        let cells_in = |done: usize| (launch.cells() as u128 * done as u128 / total) as usize;
        let (started, mut next_look) = (Instant::now(), FIRST_LOOK);
        let (mut records, mut done) = (Vec::new(), 0);

        for (index, (dispatch, shader)) in dispatches.iter().zip(shaders).enumerate() {
            let share = if launch.monitor.is_some() { MIN_FOLLOWED_SHARE } else { 1 };
            let (steps, mut taken) = (cost.in_all(volume(dispatch.size)), 0);
            let first_size = affordable();
            let is_long = volume(dispatch.size) > first_size / share;
            let is_timed = is_long && !self.skips_timing(steps).await;
            if is_timed {
                // Earlier work must not count as the first chunk's.
                wait_until_idle(device.queue()).await?;
            }
            while let Some(chunk) = dispatch.take(index, &mut taken, affordable()) {
                launch.proceed()?;
                let start = Instant::now();
                device.submit(job, bindings, shader, chunk)?;
                let invocations = volume(chunk.size);
                if is_timed {
                    // Submitting counts too, since some drivers do the work inside the call.
                    let submitting = start.elapsed();
                    let (min, max) = wait_until_idle(device.queue()).await?.into_inner();
                    lock(sizer).learn(invocations, cost, submitting + min..=submitting + max);
                    if may_block().await {
                        // This leaves the device for a moment, so that other threads get a turn.
                        yield_now().await;
                    }
                }
                launch.advance(cells_in(done + invocations) - cells_in(done));
                done += invocations;
                if is_timed && variant.can_fail() && started.elapsed() > next_look {
                    next_look = 2 * started.elapsed();
                    if let Some(fault) = self.look_at(device.status_record(bindings)?).await?.fault
                    {
                        return Err(variant.error(fault, launch.origin));
                    }
                }
            }
            // A first run is no guide if the driver compiled during it, so the size must have held steady.
            if is_timed && (first_size / 2..=first_size.saturating_mul(2)).contains(&affordable()) {
                lock(sizer).note_timed(steps);
            }
            records.push(device.status_record(bindings)?);
        }
        Ok(records)
    }

    /// Whether a long dispatch of so many steps goes untimed, in chunks of the size that is known. Where a
    /// blocking wait is a readback, a frame never waits, and other work only until its like has been timed.
    async fn skips_timing(&self, steps: f64) -> bool {
        D::AVOIDS_READBACK
            && may_block().await
            && (self.draws() || lock(&self.chunk_sizer).has_timed(steps))
    }

    fn draws(&self) -> bool {
        self.kernel.outputs.contains(&Output::Pixel)
    }

    /// The status of a run that is under way.
    async fn look_at(&self, record: D::Record) -> Result<Status> {
        let device = &self.runtime.device;
        if D::AVOIDS_READBACK
            && self.draws()
            && let Some(status) = peek_patiently(device.queue(), || device.peek(&record)).await?
        {
            return Ok(status);
        }
        Ok(device.statuses(&[&record]).await?[0])
    }

    /// The shader of each dispatch.
    async fn shaders(
        &self,
        variant: &Arc<Variant>,
        dispatches: &[Dispatch<KeyOf<D>>],
    ) -> Result<Vec<Arc<D::Shader>>> {
        let keys = dispatches.iter().map(|it| it.shader.clone()).collect();
        lock(&self.shaders).last = Some((variant.clone(), keys));
        let mut shaders = Vec::new();
        for dispatch in dispatches {
            let key = (variant.tiling.clone(), variant.sharing.is_some(), dispatch.shader.clone());
            let cached = lock(&self.shaders).compiled.get(&key).cloned();
            shaders.push(match cached {
                Some(shader) => shader,
                None => {
                    let shader = Arc::new(self.runtime.device.compile(variant, &key.2).await?);
                    lock(&self.shaders).compiled.put(key, shader.clone());
                    shader
                }
            });
        }
        Ok(shaders)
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
