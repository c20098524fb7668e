//! Chains of kernel calls that are recorded once and run as one call.
//!
//! ```
//! use percell::{Device, Reduction};
//!
//! let device = Device::new()?;
//! let halve = device.kernel("function (a) { return a[this.thread.x] / 2; }").build()?;
//!
//! let mut plan = device.pipeline();
//! let start = plan.parameter();
//! let [end] = plan.repeat(100, [start], |plan, [values]| {
//!     let halved = plan.call(&halve, [values]);
//!     let largest = plan.reduce(halved, Reduction::Max);
//!     plan.stop_if(largest, |largest| largest < 2.0);
//!     [halved]
//! });
//! let shrink = plan.build([end])?;
//!
//! assert_eq!(shrink.run((&[4.0, 12.0],))?[0].to_vec()?, [0.5, 1.5]);
//! # Ok::<(), percell::Error>(())
//! ```

mod brief;
mod liveness;
mod record;
mod run;

use std::fmt;
use std::sync::{Arc, Mutex};

use percell_core::future::block_on;
use percell_core::host::ProcessBound;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::RandomKey;
use web_time::Instant;

pub use crate::fusion::Fused;
use crate::fusion::Fuser;
use crate::{Argument, Arguments, Buffer, Device, Kernel, Operation, Task, lock};
#[doc(hidden)]
pub use brief::Started;
pub use record::{Handle, Plan};
use run::{Draws, Machine};

/// A recorded chain of calls, from [`Plan::build`]. Clones share it.
///
/// Each array argument is uploaded once, and every result stays on the device. Steps are
/// [fused](Self::report) where that pays. A buffer's memory is reused after its last use, so a loop
/// that feeds on its own result needs two.
#[derive(Clone)]
pub struct Pipeline(Arc<Recording>);

/// Where a run keeps a value. Slots are numbered in the order that they were recorded.
type Slot = usize;

struct Recording {
    device: Device,
    slots: usize,
    parameters: Vec<Slot>,
    fixed: Vec<(Slot, Argument<'static>)>,
    steps: Vec<Step>,
    results: Vec<Slot>,
    fuser: ProcessBound<Fuser>,
    /// What its last run fused.
    report: Mutex<Vec<Fused>>,
    /// The nanoseconds that its last run took for each byte of its arguments.
    pace: Mutex<f32>,
}

struct Step {
    action: Action,
    /// The slots that nothing reads after it.
    spent: Vec<Slot>,
}

/// A call's or an operation's `number` counts those two kinds in the order that they were recorded.
enum Action {
    Call { number: usize, kernel: Kernel, arguments: Vec<Slot>, results: Vec<Slot> },
    Apply { number: usize, operation: Operation, operands: Vec<Slot>, result: Slot },
    Read { value: Slot, result: Slot },
    StopIf { value: Slot, test: Box<dyn Fn(f64) -> bool + Send + Sync> },
    Repeat(Repeat),
    Exit(Exit),
}

/// A way out of a *block*: a loop whose iterations were each recorded, as JavaScript's are.
struct Exit {
    /// It is taken if the numbers in two slots pass a test. A block's last has none.
    test: Option<([Slot; 2], Comparison)>,
    state: Vec<Slot>,
    /// The block's results, which get the state.
    results: Vec<Slot>,
    /// The position of the step after the block.
    end: usize,
}

type Comparison = fn(f64, f64) -> bool;

struct Repeat {
    times: usize,
    /// The iteration's number. It is the first of the loop's own slots.
    index: Slot,
    carried: Vec<Carried>,
    body: Vec<Step>,
}

/// A value that passes from one iteration to the next.
struct Carried {
    initial: Slot,
    current: Slot,
    next: Slot,
    result: Slot,
}

impl Pipeline {
    /// Runs every step, and gives a buffer for each result. A number gives one of shape `[1]`.
    pub fn run<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Vec<Buffer>> {
        let arguments = arguments.into().0.into_vec();
        block_on(async {
            Machine::run(&self.0, arguments, &mut Draws::default(), None).await?.finish().await
        })
    }

    /// Starts [`Self::run`] and returns at once. Borrowed arrays are copied first.
    pub fn start<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Task<Vec<Buffer>> {
        self.start_list(arguments, false)
    }

    /// Like [`Self::start`], with the results [fetched](Buffer::fetch) if asked.
    #[doc(hidden)]
    pub fn start_list<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        fetches: bool,
    ) -> Task<Vec<Buffer>> {
        self.spawn(arguments.into().0.into_vec(), fetches, Vec::new())
    }

    /// The steps that its last run fused, each group once, and at most 100 groups.
    pub fn report(&self) -> Vec<Fused> {
        if self.0.device.is_inherited() { Vec::new() } else { lock(&self.0.report).clone() }
    }

    /// Starts a run whose first calls have these keys for their random numbers.
    fn spawn(
        &self,
        arguments: Vec<Argument<'_>>,
        fetches: bool,
        keys: Vec<RandomKey>,
    ) -> Task<Vec<Buffer>> {
        let (recording, bytes) = (self.0.clone(), brief::borrowed_bytes(&arguments));
        let arguments = arguments.into_iter().map(Argument::into_owned).collect();
        Task::spawn(&self.0.device, |progress| async move {
            let (start, draws) = (Instant::now(), &mut Draws::Replaying(keys.into_iter()));
            let mut results =
                Machine::run(&recording, arguments, draws, Some(&progress)).await?.finish().await?;
            recording.note_pace(start, bytes);
            Buffer::settle_all(&results).await?;
            if fetches {
                Buffer::fetch_all(&mut results).await?;
            }
            Ok(results)
        })
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Recording { parameters, results, .. } = &*self.0;
        write!(f, "Pipeline({} parameters, {} results)", parameters.len(), results.len())
    }
}

fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Argument, message)
}

/// An error unless `what`, which is on `theirs`, can be in a pipeline of `ours`.
fn check_device(what: &str, theirs: &Device, ours: &Device) -> Result<()> {
    if theirs.is(ours) {
        return Ok(());
    }
    let (theirs, ours) = (&theirs.report().backend, &ours.report().backend);
    let message = format!(
        "a pipeline can't mix devices: it is on `{ours}`, and {what} is on another device, `{theirs}`"
    );
    Err(misuse(message).with_help("build its kernels on one device, and upload buffers to that"))
}
