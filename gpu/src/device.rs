//! What a backend gives the runtime.

use std::future::poll_fn;
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::task::{Poll, Waker};
use std::time::Duration;

use percell_core::Result;
use percell_core::backend::Launch;
use percell_core::data::{Element, Elements, Shape};
use percell_core::future::{BoxFuture, may_block, yield_now};
use percell_core::ir::{Output, Table};
use web_time::Instant;

use crate::{Chunk, Dispatch, Schedule, Settings, Variant};

/// The half of a backend that needs no driver: it lays a run's arrays out, and writes its shaders.
pub trait Planner: Send + Sync {
    /// An array in the device's memory. A clone is the same array.
    type Array: Clone + Send + Sync;
    /// Where a run's arguments and results lie.
    type Layout: Send;
    /// All that a shader's text depends on, besides its variant.
    type Key: Clone + Eq + Hash + Send + Sync;

    /// The settings of its device.
    fn settings(&self) -> Settings;

    /// Whether a shader's text can hold this table. Any other becomes an input.
    fn inlines(&self, table: &Table) -> bool;

    /// Those of [`TILES`](crate::TILES) in which these outputs can be written, or `None` if only the
    /// plain variant can run.
    fn tiles(&self, outputs: &[Output], size: [u32; 3]) -> Option<&'static [[u32; 2]]>;

    /// Whether a grid of so many invocations can run in square work groups, whose rows and columns are the
    /// grid's.
    fn has_square_groups(&self, size: [u32; 3]) -> bool;

    /// Lays out a run, and lists its dispatches in order.
    #[expect(clippy::type_complexity, reason = "it is a pair")]
    fn plan(&self, job: &Job<'_, Self::Array>) -> Result<(Self::Layout, Vec<Dispatch<Self::Key>>)>;

    /// A shader, as text for people to read.
    fn shader_text(&self, variant: &Variant, key: &Self::Key) -> Result<String>;
}

pub(crate) type ArrayOf<D> = <<D as Device>::Planner as Planner>::Array;
pub(crate) type KeyOf<D> = <<D as Device>::Planner as Planner>::Key;

/// The half of a backend that calls the driver. Unless its caller
/// [may block](may_block), a future of its own waits for the GPU only through [`wait_until_idle`].
pub trait Device: Send + Sync + Sized + 'static {
    /// The other half.
    type Planner: Planner;
    /// A compiled shader.
    type Shader: Send + Sync;
    /// A run's arguments and results, in the device's memory.
    type Bindings: Send;
    /// Where the GPU writes down the [`Status`] of a dispatch or an upload.
    type Record: Send + Sync;

    /// Whether reading anything back stalls an app's frames, as in a browser, and a driver that drops work
    /// loses its context too. The runtime then reads a record only for a result that is read.
    const AVOIDS_READBACK: bool = false;

    /// The planner for this device.
    fn planner(&self) -> &Self::Planner;

    /// The queue that it submits to.
    fn queue(&self) -> &dyn Queue;

    /// Calls `work` where and while the driver can be used, one caller at a time, and fails with any
    /// error that the driver reports. The runtime calls the other methods only from inside this.
    fn enter<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T>;

    /// Writes and compiles a shader.
    fn compile(
        &self,
        variant: &Variant,
        key: &KeyOf<Self>,
    ) -> impl Future<Output = Result<Self::Shader>> + Send;

    /// Copies an array to the device. If the driver could drop the copy, a record vouches for it.
    fn upload(
        &self,
        shape: Shape,
        elements: Elements<'_>,
    ) -> impl Future<Output = Result<(ArrayOf<Self>, Option<Self::Record>)>> + Send;

    /// Puts a run's arguments where its layout says, and allocates its results.
    fn bind(
        &self,
        job: &Job<'_, ArrayOf<Self>>,
        layout: <Self::Planner as Planner>::Layout,
    ) -> impl Future<Output = Result<Self::Bindings>> + Send;

    /// Starts a chunk of a dispatch. Other runs may have used the device since the chunk before.
    fn submit(
        &self,
        job: &Job<'_, ArrayOf<Self>>,
        bindings: &mut Self::Bindings,
        shader: &Self::Shader,
        chunk: Chunk,
    ) -> Result<()>;

    /// The record of the present dispatch's chunks so far.
    fn status_record(&self, bindings: &Self::Bindings) -> Result<Self::Record>;

    /// Ends a run whose chunks are all submitted, and gives an array for each output.
    fn end_run(&self, bindings: Self::Bindings) -> Result<Vec<ArrayOf<Self>>>;

    /// Reads records, once the GPU has written them.
    fn statuses(&self, of: &[&Self::Record]) -> impl Future<Output = Result<Vec<Status>>> + Send;

    /// What a record says, if that is known without waiting or reading back. The first call may only
    /// put the question to the GPU.
    fn peek(&self, _record: &Self::Record) -> Result<Option<Status>> {
        Ok(None)
    }

    /// Copies an array to the host. The future is polled only once the array's run is known to be
    /// sound, but the call comes earlier, so that the copy can share a wait with the run's status.
    fn read(&self, from: &ArrayOf<Self>, to: &mut [u8]) -> impl Future<Output = Result<()>> + Send;

    /// Frees the memory that is kept for later runs. This may block.
    fn trim(&self) -> Result<()>;
}

/// A device's work, which the GPU does in order.
pub trait Queue: Sync {
    /// Marks the end of the work so far.
    fn insert_fence(&self) -> Result<()>;

    /// Whether the GPU has reached the latest fence.
    fn has_reached_fence(&self) -> Result<bool>;

    /// Blocks until the GPU has done the work so far.
    fn finish(&self) -> Result<()>;

    /// Wakes a task when it should ask the driver again, after it has `waited` so long already.
    fn wake_later(&self, waker: &Waker, _waited: Duration) {
        waker.wake_by_ref();
    }

    /// A future that is woken once the GPU has done the work so far, if the driver announces that.
    /// It gives how late the announcement may have come. Otherwise a fence is polled.
    fn announce_idle(&self) -> Option<BoxFuture<'_, Result<Duration>>> {
        None
    }
}

/// What a status record says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    /// The [code](Variant::codes) of a fault, and the position of an invocation that had it.
    pub fault: Option<(usize, [u32; 3])>,
    /// Whether some invocation has not run.
    pub is_incomplete: bool,
}

/// A launch, as a backend sees it.
pub struct Job<'a, A> {
    /// The launch, with the uniforms and inputs that the variant adds to the kernel's own.
    pub launch: &'a Launch<'a>,
    /// How it is run.
    pub schedule: &'a Schedule,
    /// The kernel's outputs.
    pub outputs: &'a [Output],
    /// Each input that the kernel loads from.
    pub operands: Vec<Option<Operand<'a, A>>>,
}

/// An array that a shader reads.
pub struct Operand<'a, A> {
    /// Its lengths.
    pub shape: Shape,
    /// The type of its elements.
    pub element: Element,
    /// Where they are.
    pub source: Source<'a, A>,
}

/// Where an array's elements are before a run.
pub enum Source<'a, A> {
    /// In host memory.
    Host(Elements<'a>),
    /// On the device.
    Device(&'a A),
}

/// Returns to the executor until the queue [wakes](Queue::wake_later) the caller.
pub async fn back_off(queue: &dyn Queue, waited: Duration) {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        queue.wake_later(context.waker(), waited);
        Poll::Pending
    })
    .await
}

/// The answer to a [peek](Device::peek), which comes with the GPU's next fence or the one after, if ever.
pub(crate) async fn peek_patiently<T>(
    queue: &dyn Queue,
    peek: impl Fn() -> Result<Option<T>>,
) -> Result<Option<T>> {
    for _ in 0..2 {
        if let Some(answer) = peek()? {
            return Ok(Some(answer));
        }
        wait_until_idle(queue).await?;
    }
    peek()
}

/// Waits until the GPU has done the work so far, and gives bounds on how long that took. They are far
/// apart if the future was polled rarely.
pub async fn wait_until_idle(queue: &dyn Queue) -> Result<RangeInclusive<Duration>> {
    let start = Instant::now();
    if !may_block().await {
        if let Some(announcement) = queue.announce_idle() {
            let (delay, took) = (announcement.await?, start.elapsed());
            return Ok(took.saturating_sub(delay)..=took);
        }
        queue.insert_fence()?;
        if queue.has_reached_fence()? {
            let took = start.elapsed();
            // A GPU that always keeps up must not hold the caller for a whole run.
            yield_now().await;
            return Ok(took..=took);
        }
        while !may_block().await {
            let still_busy = start.elapsed();
            back_off(queue, still_busy).await;
            if queue.has_reached_fence()? {
                return Ok(still_busy..=start.elapsed());
            }
        }
    }
    queue.finish()?;
    let took = start.elapsed();
    Ok(took..=took)
}
