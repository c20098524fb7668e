//! A context and a profile, as the GPU runtime's device.

use std::sync::{Arc, Mutex};

use percell_core::Result;
use percell_core::data::{Elements, Shape};
use percell_gpu::{Chunk, Device, Job, Queue, Status, Variant, lock};
use wgpu::BufferUsages;

use crate::bindings::Bindings;
use crate::context::{Context, Memory};
use crate::pipeline::Pipeline;
use crate::placement::{Placement, stored_words};
use crate::plan::Profile;
use crate::shader::{ShaderKey, with_deep_stack};
use crate::status::{self, Record};
use crate::transfer::{self, Download};
use crate::uniform::Uniform;

pub struct WgpuDevice {
    pub context: Arc<Context>,
    pub profile: Profile,
    /// The uniform block of every dispatch. The queue keeps its writes in order with them.
    uniforms: Memory,
    /// Held by whoever is inside [`Device::enter`].
    turn: Mutex<()>,
    /// Held by whoever waits for that. A mutex isn't fair, so a long run would take every turn.
    next_turn: Mutex<()>,
}

impl WgpuDevice {
    pub fn new(context: &Arc<Context>, profile: Profile) -> Result<Self> {
        let uniforms =
            context.allocate(4 * context.limits.uniform_words as u64, BufferUsages::UNIFORM)?;
        Ok(Self {
            context: context.clone(),
            profile,
            uniforms,
            turn: Mutex::default(),
            next_turn: Mutex::default(),
        })
    }
}

impl Device for WgpuDevice {
    type Planner = Profile;
    type Shader = Pipeline;
    type Bindings = Bindings;
    type Record = Record;

    fn planner(&self) -> &Profile {
        &self.profile
    }

    fn queue(&self) -> &dyn Queue {
        &*self.context
    }

    fn enter<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let waiting = lock(&self.next_turn);
        let _turn = lock(&self.turn);
        drop(waiting);
        self.context.checked(work)
    }

    async fn compile(&self, variant: &Variant, key: &ShaderKey) -> Result<Pipeline> {
        let pipeline = with_deep_stack(|| Pipeline::new(&self.context, variant, key))?;
        self.context.ask_for_errors();
        self.context.confirm().await.map(|()| pipeline)
    }

    async fn upload(
        &self,
        _: Shape,
        elements: Elements<'_>,
    ) -> Result<(Arc<Memory>, Option<Record>)> {
        let memory = self.context.storage(stored_words(elements.element(), elements.count()))?;
        transfer::write(&self.context, &memory, 0, elements).await?;
        // A browser drops a write only along with its buffer, which fails every run that reads it.
        let record = cfg!(not(target_arch = "wasm32")).then(|| Record::new(&self.context));
        self.context.flush();
        Ok((Arc::new(memory), record.transpose()?))
    }

    async fn bind(&self, job: &Job<'_, Arc<Memory>>, layout: Placement) -> Result<Bindings> {
        Bindings::new(&self.context, job, layout).await
    }

    fn submit(
        &self,
        job: &Job<'_, Arc<Memory>>,
        bindings: &mut Bindings,
        pipeline: &Pipeline,
        chunk: Chunk,
    ) -> Result<()> {
        let context = &self.context;
        let bits = |it: &Uniform| it.bits(job, &bindings.placement, chunk.origin);
        let words: Vec<u32> = pipeline.uniforms.iter().map(bits).collect();
        context.write(&self.uniforms, 0, bytemuck::cast_slice(&words));

        let fixed = [
            (&*self.uniforms, 0..(4 * words.len() as u64).next_multiple_of(16)),
            (&**bindings.record.memory, 0..status::BYTES as u64),
        ];
        let bound = pipeline.bind(context, fixed.into_iter().chain(bindings.pages()));
        let [x, y, z] = [0, 1, 2].map(|axis| chunk.size[axis].div_ceil(pipeline.group[axis]));
        context.submit(|encoder| {
            if chunk.is_first() {
                bindings.copies_in.iter().for_each(|it| it.record(encoder));
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline.compiled);
            pass.set_bind_group(0, &bound, &[]);
            pass.dispatch_workgroups(x, y, z);
            drop(pass);
            if chunk.is_last {
                bindings.copies_out.iter().for_each(|it| it.record(encoder));
            }
        });
        bindings.record.groups = bindings.record.groups.wrapping_add(x * y * z);
        Ok(())
    }

    fn status_record(&self, bindings: &Bindings) -> Result<Record> {
        Ok(bindings.record.clone())
    }

    fn end_run(&self, mut bindings: Bindings) -> Result<Vec<Arc<Memory>>> {
        // The last array that a shader writes is the spill, which is no result.
        bindings.results.pop();
        Ok(bindings.results.into_iter().flatten().collect())
    }

    async fn statuses(&self, records: &[&Record]) -> Result<Vec<Status>> {
        let parts: Vec<_> =
            records.iter().map(|it| (&**it.memory, 0..status::BYTES as u64)).collect();
        let mut bytes = vec![0; records.len() * status::BYTES];
        Download::start(&self.context, &parts)?.finish(&mut bytes).await?;
        let each = records.iter().zip(bytes.chunks(status::BYTES));
        Ok(each.map(|(it, bytes)| it.status(bytes)).collect())
    }

    fn read(&self, array: &Arc<Memory>, out: &mut [u8]) -> impl Future<Output = Result<()>> + Send {
        transfer::read(&self.context, array, out)
    }

    fn trim(&self) -> Result<()> {
        self.context.pool.clear();
        self.context.finish()
    }
}
