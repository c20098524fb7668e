//! A context and a profile, as the GPU runtime's device.

use std::sync::Arc;

use percell_core::Result;
use percell_core::data::{Elements, Shape};
use percell_core::future::may_block;
use percell_gpu::{Chunk, Device, Queue, Status, Variant, back_off, wait_until_idle};
use web_time::Instant;

use crate::IS_WEB;
use crate::array::{GlArray, Job};
use crate::context::Context;
use crate::glsl::{self, ShaderKey};
use crate::plan::RunLayout;
use crate::profile::Profile;
use crate::status::Record;
use crate::submit::{Bindings, KernelShader};
use crate::uniform::Uniform;
use crate::upload::{self};

pub struct GlDevice {
    pub context: Arc<Context>,
    pub profile: Profile,
}

impl GlDevice {
    /// A GL read blocks until the GPU is done, so a caller that must not block waits here first.
    pub async fn catch_up(&self) -> Result<()> {
        if may_block().await { Ok(()) } else { wait_until_idle(self.queue()).await.map(drop) }
    }
}

impl Device for GlDevice {
    type Planner = Profile;
    type Shader = KernelShader;
    type Bindings = Bindings;
    type Record = Record;

    const AVOIDS_READBACK: bool = IS_WEB;

    fn planner(&self) -> &Profile {
        &self.profile
    }

    fn queue(&self) -> &dyn Queue {
        &*self.context
    }

    fn enter<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.context.enter(work)
    }

    async fn compile(&self, variant: &Variant, key: &ShaderKey) -> Result<KernelShader> {
        let ((text, uniforms), tier) =
            (glsl::write(variant, key, &self.profile)?, self.profile.tier);
        let (compiling, start) =
            (self.context.with(|driver| driver.gl.start_shader(tier, &text))?, Instant::now());
        while !may_block().await && self.context.with(|it| Ok(it.gl.is_compiling(&compiling)))? {
            back_off(self.queue(), start.elapsed()).await;
        }
        self.context.with(|driver| {
            let gl = &mut driver.gl;
            let shader = gl.finish_shader(compiling).map_err(|error| {
                glsl::blame(&variant.module, tier, |it| gl.shader(tier, it).map(drop))
                    .unwrap_or(error)
            })?;
            let locate = |it: Uniform| Some((it, gl.locate(&shader, &it.name())?));
            Ok(KernelShader {
                uniforms: uniforms.into_iter().filter_map(locate).collect(),
                shader,
                work_group: glsl::work_group(variant),
            })
        })
    }

    async fn upload(
        &self,
        shape: Shape,
        elements: Elements<'_>,
    ) -> Result<(Arc<GlArray>, Option<Record>)> {
        Ok((Arc::new(upload::array(&self.context, &self.profile, shape, elements)?), None))
    }

    async fn bind(&self, job: &Job<'_>, layout: RunLayout) -> Result<Bindings> {
        if upload::reads_back(job, &layout.placement) {
            self.catch_up().await?;
        }
        self.context.with(|driver| Bindings::new(driver, job, layout))
    }

    fn submit(
        &self,
        job: &Job<'_>,
        bindings: &mut Bindings,
        shader: &KernelShader,
        chunk: Chunk,
    ) -> Result<()> {
        self.context.with(|driver| bindings.submit(&mut driver.gl, job.launch, shader, chunk))
    }

    fn status_record(&self, bindings: &Bindings) -> Result<Record> {
        self.context.with(|driver| bindings.status_record(driver))
    }

    fn end_run(&self, bindings: Bindings) -> Result<Vec<Arc<GlArray>>> {
        self.context.with(|driver| driver.gl.check().map(|()| driver.gl.flush()))?;
        let cells = bindings.cells;
        let array = |backing| Arc::new(GlArray::new(&self.context, backing, cells));
        Ok(bindings.into_results().map(array).collect())
    }

    async fn statuses(&self, records: &[&Record]) -> Result<Vec<Status>> {
        #[cfg(target_arch = "wasm32")]
        self.prefetch(&Vec::from_iter(records.iter().filter_map(|it| it.summary()))).await?;
        self.catch_up().await?;
        self.context.with(|driver| records.iter().map(|it| it.read(&mut driver.gl)).collect())
    }

    #[cfg(target_arch = "wasm32")]
    fn peek(&self, record: &Record) -> Result<Option<Status>> {
        self.context.with(|driver| record.peek(driver))
    }

    async fn read(&self, array: &Arc<GlArray>, out: &mut [u8]) -> Result<()> {
        #[cfg(target_arch = "wasm32")]
        let _prefetched = self.prefetch_array(array).await?;
        self.context.with(|driver| array.read(driver, out))
    }

    fn trim(&self) -> Result<()> {
        self.context.with(|driver| driver.gl.check().map(|()| driver.gl.trim()))
    }
}
