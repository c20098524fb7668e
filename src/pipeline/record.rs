//! Records a pipeline's steps.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use percell_core::host::ProcessBound;
use percell_core::{Error, Result};

use super::{
    Action, Carried, Comparison, Exit, Pipeline, Recording, Repeat, Slot, Step, check_device,
    liveness, misuse,
};
use crate::binding::describe;
use crate::fusion::{Fuser, Policy};
use crate::{Argument, Device, Kernel, Operation, Reduction};

/// Stands for a value while a pipeline is recorded. One that is made in a loop stands, after it,
/// for its value in the last iteration.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    plan: u64,
    slot: Slot,
}

/// A pipeline that is being recorded, from [`Device::pipeline`]. Nothing runs yet, and
/// [`Self::build`] reports the first mistake.
#[must_use]
pub struct Plan {
    identity: u64,
    /// Its steps are those of the innermost open loop.
    recording: Recording,
    /// The index of each open loop.
    loops: Vec<Slot>,
    /// For each open block, the positions of its exits.
    blocks: Vec<Vec<usize>>,
    /// How many calls and operations it has.
    count: usize,
    mistake: Option<Error>,
}

impl Device {
    /// Starts recording a [`Pipeline`].
    pub fn pipeline(&self) -> Plan {
        static PLANS: AtomicU64 = AtomicU64::new(0);
        let recording = Recording {
            device: self.clone(),
            slots: 0,
            parameters: Vec::new(),
            fixed: Vec::new(),
            steps: Vec::new(),
            results: Vec::new(),
            fuser: ProcessBound::new(Fuser::new(Policy::WhatPays)),
            report: Mutex::default(),
            pace: Mutex::default(),
        };
        let identity = PLANS.fetch_add(1, Relaxed);
        Plan { identity, recording, loops: Vec::new(), blocks: Vec::new(), count: 0, mistake: None }
    }
}

impl Plan {
    /// The pipeline's next argument.
    pub fn parameter(&mut self) -> Handle {
        let handle = self.handle();
        self.recording.parameters.push(handle.slot);
        handle
    }

    /// A value that is the same in every run. An array is uploaded now.
    pub fn value<'a>(&mut self, value: impl Into<Argument<'a>>) -> Handle {
        let (handle, value) = (self.handle(), value.into());
        let device = &self.recording.device;
        let kept = describe(&value)
            .map_err(|why| misuse(format!("a pipeline's value {why}")))
            .and_then(|_| {
                value.buffer().map_or(Ok(()), |it| check_device("a buffer", &it.0.device, device))
            })
            .and_then(|()| device.resident(value))
            .map(|it| self.recording.fixed.push((handle.slot, it)));
        self.note(kept);
        handle
    }

    /// Calls a kernel, with the settings that it has now.
    pub fn call(&mut self, kernel: &Kernel, arguments: impl AsRef<[Handle]>) -> Handle {
        self.call_map(kernel, arguments)[0]
    }

    /// Like [`Self::call`], but gives the kernel's result and then each
    /// [mapped](crate::KernelBuilder::map) function's.
    pub fn call_map(&mut self, kernel: &Kernel, arguments: impl AsRef<[Handle]>) -> Vec<Handle> {
        let arguments = self.slots(arguments.as_ref());
        let what = format!("the kernel `{}`", kernel.code.name());
        self.note(check_device(&what, &kernel.device, &self.recording.device));
        self.note(kernel.check_count(arguments.len(), |_| false));
        let handles: Vec<_> =
            (0..=kernel.code.interface().mapped.len()).map(|_| self.handle()).collect();
        let results = self.slots(&handles);
        let number = self.next_number();
        self.push(Action::Call { number, kernel: kernel.clone(), arguments, results });
        handles
    }

    /// Applies an operation, as [`Device::apply`] does.
    pub fn apply(&mut self, operation: Operation, operands: impl AsRef<[Handle]>) -> Handle {
        let (operands, handle) = (self.slots(operands.as_ref()), self.handle());
        self.note(operation.check(operands.len()));
        let number = self.next_number();
        self.push(Action::Apply { number, operation, operands, result: handle.slot });
        handle
    }

    /// Reduces all of an array to one of shape `[1]`, which stays on the device.
    pub fn reduce(&mut self, array: Handle, reduction: Reduction) -> Handle {
        self.apply(Operation::reduce(reduction), [array])
    }

    /// Reduces each row, as [`Buffer::reduce_rows`](crate::Buffer::reduce_rows) does.
    pub fn reduce_rows(&mut self, array: Handle, reduction: Reduction) -> Handle {
        self.apply(Operation::reduce_rows(reduction), [array])
    }

    /// The number in an array of one element. It waits for the device.
    #[doc(hidden)]
    pub fn read(&mut self, array: Handle) -> Handle {
        let (value, handle) = (self.slot(array), self.handle());
        self.push(Action::Read { value, result: handle.slot });
        handle
    }

    /// A loop. `body` is called once, to record an iteration: it takes the state, an array or a
    /// `Vec` of handles, and gives the next. The loop gives the last state.
    pub fn repeat<State: AsMut<[Handle]>>(
        &mut self,
        times: usize,
        mut state: State,
        body: impl FnOnce(&mut Plan, State) -> State,
    ) -> State {
        let index = self.handle().slot;
        let entering = self.renew(state.as_mut());
        let outer = std::mem::take(&mut self.recording.steps);
        self.loops.push(index);
        let mut state = body(self, state);
        self.loops.pop();
        let body = std::mem::replace(&mut self.recording.steps, outer);

        let leaving = self.renew(state.as_mut());
        if entering.len() != leaving.len() {
            let (takes, gives) = (entering.len(), leaving.len());
            self.note(Err(misuse(format!("a loop's body takes {takes} values and gives {gives}"))));
        }
        let carry =
            |((initial, current), (next, result))| Carried { initial, current, next, result };
        let carried = entering.into_iter().zip(leaving).map(carry).collect();
        self.push(Action::Repeat(Repeat { times, index, carried, body }));
        state
    }

    /// Starts a block: steps that an exit can skip the rest of.
    #[doc(hidden)]
    pub fn open_block(&mut self) {
        self.blocks.push(Vec::new());
    }

    /// Leaves the innermost block with this state, if two numbers pass a test. That waits for the device.
    #[doc(hidden)]
    pub fn exit_if(&mut self, numbers: [Handle; 2], test: Comparison, state: &[Handle]) {
        let numbers = numbers.map(|it| self.slot(it));
        self.push_exit(Some((numbers, test)), state);
    }

    /// Ends that block with this state, and gives the one that it was left with.
    #[doc(hidden)]
    pub fn close_block(&mut self, state: &[Handle]) -> Vec<Handle> {
        self.push_exit(None, state);
        let handles = Vec::from_iter(state.iter().map(|_| self.handle()));
        let (results, end) = (self.slots(&handles), self.recording.steps.len());
        for at in self.blocks.pop().unwrap_or_default() {
            if let Action::Exit(exit) = &mut self.recording.steps[at].action {
                (exit.results, exit.end) = (results.clone(), end);
            }
        }
        handles
    }

    fn push_exit(&mut self, test: Option<([Slot; 2], Comparison)>, state: &[Handle]) {
        let (state, at) = (self.slots(state), self.recording.steps.len());
        self.blocks.last_mut().into_iter().for_each(|exits| exits.push(at));
        self.push(Action::Exit(Exit { test, state, results: Vec::new(), end: at + 1 }));
    }

    /// The number of the innermost loop's iteration, from 0.
    pub fn iteration(&mut self) -> Handle {
        Handle { plan: self.identity, slot: self.innermost("iteration") }
    }

    /// Makes this iteration of the innermost loop its last, if a value of one element passes
    /// `test`. That waits for the device, so on a GPU do some steps between one test and the next.
    pub fn stop_if(&mut self, value: Handle, test: impl Fn(f64) -> bool + Send + Sync + 'static) {
        self.innermost("stop_if");
        let value = self.slot(value);
        self.push(Action::StopIf { value, test: Box::new(test) });
    }

    /// Sets whether steps may be [fused](Pipeline::report), as they are by default.
    pub fn fuse(&mut self, fuses: bool) {
        self.set_policy(if fuses { Policy::WhatPays } else { Policy::Nothing });
    }

    /// For tests: fuses all that can be, however small, in bands of this many rows.
    #[doc(hidden)]
    pub fn fuse_everything(&mut self, band: u32) {
        self.set_policy(Policy::Everything(band));
    }

    /// Ends the recording, with the values that a run gives.
    pub fn build(mut self, results: impl AsRef<[Handle]>) -> Result<Pipeline> {
        self.recording.results = self.slots(results.as_ref());
        self.mistake.map_or(Ok(()), Err)?;
        liveness::mark_spent(&mut self.recording);
        Ok(Pipeline(Arc::new(self.recording)))
    }

    fn set_policy(&mut self, policy: Policy) {
        self.recording.fuser = ProcessBound::new(Fuser::new(policy));
    }

    fn next_number(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    fn handle(&mut self) -> Handle {
        self.recording.slots += 1;
        Handle { plan: self.identity, slot: self.recording.slots - 1 }
    }

    fn slot(&mut self, handle: Handle) -> Slot {
        if handle.plan != self.identity {
            self.note(Err(misuse("a handle of another pipeline is used in this one")));
        }
        handle.slot
    }

    fn slots(&mut self, handles: &[Handle]) -> Vec<Slot> {
        handles.iter().map(|&it| self.slot(it)).collect()
    }

    /// Replaces each handle with a new one, and gives the slots of both.
    fn renew(&mut self, handles: &mut [Handle]) -> Vec<(Slot, Slot)> {
        let renew = |handle: &mut Handle| {
            let old = self.slot(*handle);
            *handle = self.handle();
            (old, handle.slot)
        };
        handles.iter_mut().map(renew).collect()
    }

    fn innermost(&mut self, method: &str) -> Slot {
        self.loops.last().copied().unwrap_or_else(|| {
            self.note(Err(misuse(format!("`{method}` is outside any `repeat`"))));
            0
        })
    }

    fn push(&mut self, action: Action) {
        self.recording.steps.push(Step { action, spent: Vec::new() });
    }

    fn note(&mut self, outcome: Result<()>) {
        self.mistake = self.mistake.take().or(outcome.err());
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("mistake", &self.mistake).finish_non_exhaustive()
    }
}
