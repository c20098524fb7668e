//! Puts calls off until something needs their elements, and then runs them.

use std::ops::{Index, Range};
use std::sync::atomic::Ordering::Relaxed;

use percell_core::backend::{Backend, DeviceKind};
use percell_core::{ErrorKind, Result};
use percell_signature::{Descriptor, RandomKey, Returns};

use super::outline::Outline;
use super::units::Unit;
use super::{Fused, Fuser, HAS_BANDS, Pass, Policy, Stream};
use crate::binding::describe;
use crate::download::HostCopies;
use crate::launch::{CallOptions, Destination, Prepared, Results, Run, fill};
use crate::task::Progress;
use crate::{Argument, Buffer, Device, Kernel};

/// A longer batch would take longer to schedule, and a GPU would wait for it.
const MAX_CALLS: usize = 24;
const MAX_REPORTED: usize = 100;
/// On a CPU, a call whose arrays all have fewer elements takes less time than putting it off could save.
const MIN_ELEMENTS: usize = 1 << 12;

/// Takes the operands of the operation that follows a batch, a band at a time.
pub type Consumer<'c> = dyn FnMut(&Stream<'_>) -> Result<()> + Send + 'c;

pub(crate) struct Batch<'a> {
    pub device: &'a Device,
    /// Without one, each call runs at once.
    fuser: Option<&'a Fuser>,
    progress: Option<&'a Progress>,
    calls: Vec<Deferred<'a>>,
    /// The pipeline's step that is making calls, and its share of the progress.
    pub step: (usize, Range<f64>),
    /// What has been fused so far, each once.
    pub report: Vec<Fused>,
}

/// A call that has yet to run.
pub struct Deferred<'a> {
    pub kernel: Kernel,
    pub arguments: Vec<Argument<'a>>,
    random: RandomKey,
    pub prepared: Prepared,
    pub results: Results,
    /// The caller's memory, if its one result goes there.
    pub memory: Option<&'a mut [f32]>,
    step: (usize, Range<f64>),
}

/// A batch's calls as it runs. Each goes once it has, which frees the arrays that only it held.
pub struct Calls<'a>(Vec<Option<Deferred<'a>>>);

impl<'a> Calls<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &Deferred<'a>> {
        self.0.iter().flatten()
    }

    pub fn get_mut(&mut self, at: usize) -> &mut Deferred<'a> {
        self.0[at].as_mut().expect("a call runs once")
    }
}

impl<'a> Index<usize> for Calls<'a> {
    type Output = Deferred<'a>;

    fn index(&self, at: usize) -> &Deferred<'a> {
        self.0[at].as_ref().expect("a call runs once")
    }
}

impl<'a> Batch<'a> {
    pub fn new(
        device: &'a Device,
        fuser: Option<&'a Fuser>,
        progress: Option<&'a Progress>,
    ) -> Self {
        Self { device, fuser, progress, calls: Vec::new(), step: (0, 0.0..1.0), report: Vec::new() }
    }

    fn backend(&self) -> &'a dyn Backend {
        &*self.device.0.backend
    }

    /// Calls a kernel. Its results may be pending.
    pub async fn call(
        &mut self,
        kernel: &Kernel,
        arguments: Vec<Argument<'a>>,
        random: RandomKey,
    ) -> Result<Results> {
        if self.calls.len() == MAX_CALLS {
            self.flush().await?;
        }
        let mut prepared = self.prepare(kernel, &arguments, random).await;
        if prepared.is_none() && !self.calls.is_empty() {
            // Choosing its program may have needed a look at a pending result.
            self.flush().await?;
            prepared = self.prepare(kernel, &arguments, random).await;
        }
        let Some(prepared) = prepared else {
            self.reach(self.step.1.clone());
            let call = CallOptions { random, progress: self.progress, waits: false };
            return kernel.launch(&arguments, call, Destination::Buffers).await;
        };
        let is_worth_it = !self.calls.is_empty() || self.is_large(&prepared, &arguments);
        let results = kernel.pending_results(self.backend(), &prepared, &arguments)?;
        let (kernel, step) = (kernel.clone(), self.step.clone());
        let call = Deferred {
            kernel,
            arguments,
            random,
            prepared,
            results: results.clone(),
            memory: None,
            step,
        };
        if is_worth_it {
            self.calls.push(call)
        } else {
            self.run_alone(call).await?
        }
        Ok(results)
    }

    /// A call as it can be put off. One that has any other fate, even an error, meets it by running at once.
    async fn prepare(
        &self,
        kernel: &Kernel,
        arguments: &[Argument<'_>],
        random: RandomKey,
    ) -> Option<Prepared> {
        let (code, copies) = (&kernel.code, &mut HostCopies::default());
        let is_at_home = std::ptr::addr_eq(&*code.programs.backend, self.backend())
            && !code.fell_back.load(Relaxed)
            && !code.interface().has_natives;
        (self.fuser.is_some() && is_at_home && kernel.check_open(arguments).is_ok())
            .then_some(())?;
        let prepared =
            kernel.prepare(&code.programs, arguments, random, true, copies).await.ok()?;
        let Returns { cells, formatter } = &prepared.compiled.returns;
        (cells.is_empty() && formatter.is_none()).then_some(prepared)
    }

    fn is_large(&self, prepared: &Prepared, arguments: &[Argument<'_>]) -> bool {
        let is_large = |it| matches!(describe(it), Ok(Descriptor::Array(_, it)) if it.elements() >= MIN_ELEMENTS);
        self.backend().report().kind != DeviceKind::Cpu
            || self.fuser.is_some_and(|it| matches!(it.policy, Policy::Everything(_)))
            || prepared.grid.cells() >= MIN_ELEMENTS
            || arguments.iter().any(is_large)
    }

    /// Has a result of floats computed straight into the memory that `allocate` gives, if it is pending and
    /// no call reads it. It then never gets elements of its own.
    pub fn redirect(&mut self, result: &Buffer, allocate: impl FnOnce() -> Option<&'a mut [f32]>) {
        let arguments = self.calls.iter().flat_map(|it| &it.arguments);
        let is_read = arguments.flat_map(Argument::buffers).any(|it| it.is(result));
        let call =
            self.calls.iter_mut().find(|it| matches!(&it.results[..], [only] if only.is(result)));
        if let Some(call) = call.filter(|_| !is_read) {
            call.memory = allocate();
        }
    }

    /// Runs every call that was put off.
    pub async fn flush(&mut self) -> Result<()> {
        if self.calls.is_empty() {
            return Ok(());
        }
        self.flush_into(&[], &mut |_| Ok(())).await
    }

    /// Likewise. If it pays, some `operands` go to `consumer` in place of getting elements.
    pub async fn flush_into(
        &mut self,
        operands: &[&Argument<'_>],
        consumer: &mut Consumer<'_>,
    ) -> Result<()> {
        let mut calls = Calls(self.calls.drain(..).map(Some).collect());
        let may_fuse = calls.0.len() + usize::from(!operands.is_empty()) > 1;
        let fuser = self.fuser.filter(|it| may_fuse && it.policy != Policy::Nothing);
        let schedule =
            fuser.map(|it| it.schedule(self.backend(), &calls, Outline::of(&calls, operands)));
        let schedule = schedule.filter(|it| !it.is_refused.load(Relaxed));

        let mut has_failed = false;
        for pass in schedule.iter().flat_map(|it| &it.passes) {
            if let Pass::Unit(Unit { calls: only, .. }) = pass
                && let [only] = only[..]
            {
                let call = calls.0[only].take().expect("a call runs once");
                if let Err(error) = self.run_alone(call).await {
                    // An earlier call that is yet to be inlined may fail too, and would have first.
                    calls.0.truncate(only);
                    return self.run_each(calls).await.and(Err(error));
                }
                continue;
            }
            match self.run_fused(pass, &mut calls, consumer).await {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                Err(error) => {
                    log::debug!("fused calls run again one at a time: {}", error.message());
                    has_failed = true;
                    break;
                }
            }
        }
        self.run_each(calls).await?;
        schedule.iter().filter(|_| has_failed).for_each(|it| it.is_refused.store(true, Relaxed));
        Ok(())
    }

    async fn run_each(&self, calls: Calls<'a>) -> Result<()> {
        for call in calls.0.into_iter().flatten() {
            self.run_alone(call).await?;
        }
        Ok(())
    }

    async fn run_alone(&self, call: Deferred<'a>) -> Result<()> {
        let Deferred { kernel, arguments, random, prepared, results, memory, step } = call;
        self.reach(step.1);
        let destination = &mut memory.map_or(Destination::Buffers, Destination::Floats);
        let run =
            kernel.run_prepared(self.backend(), &prepared, &arguments, self.progress, destination);
        let outcome = run.await.and_then(|stored| stored.map_or(Ok(()), |it| fill(&results, it)));
        kernel.stand_behind(&arguments, random, &results, outcome).await
    }

    async fn run_fused(
        &mut self,
        pass: &Pass,
        calls: &mut Calls<'a>,
        consumer: &mut Consumer<'_>,
    ) -> Result<()> {
        let mut members = Vec::from_iter(pass.units().iter().flat_map(|it| &it.calls).copied());
        members.sort_unstable();
        self.reach(calls[members[0]].step.1.start..calls[members[members.len() - 1]].step.1.end);
        match pass {
            Pass::Unit(unit) => self.run_unit(unit, calls).await?,
            Pass::Bands(bands) if HAS_BANDS => {
                bands.run(self.device, calls, self.progress, consumer)?
            }
            Pass::Bands(_) => unreachable!("this build has no bands"),
        }

        let steps = |of: &[usize]| Vec::from_iter(of.iter().map(|&it| calls[it].step.0));
        let inlined = pass.units().iter().map(|it| Fused { steps: steps(&it.calls), band: None });
        let mut fused = Vec::from_iter(inlined.filter(|it| it.steps.len() > 1));
        if let Pass::Bands(bands) = pass {
            let tail = bands.is_streamed().then_some(self.step.0);
            let steps = steps(&members).into_iter().chain(tail).collect();
            fused.push(Fused { steps, band: Some(bands.height as usize) });
        }
        fused.retain(|it| !self.report.contains(it));
        self.report.extend(fused.into_iter().take(MAX_REPORTED - self.report.len()));

        for call in members.into_iter().filter_map(|it| calls.0[it].take()) {
            call.kernel.stand_behind(&call.arguments, call.random, &call.results, Ok(())).await?;
        }
        Ok(())
    }

    async fn run_unit(&self, unit: &Unit, calls: &mut Calls<'a>) -> Result<()> {
        let (backend, mut memory) = (self.backend(), calls.get_mut(unit.last()).memory.take());
        let outcome = async {
            let program = unit.program(backend).expect("it has several calls")?;
            let inputs = (0..unit.inputs.len()).map(|at| unit.input(calls, backend, at));
            let (inputs, uniforms) = (&inputs.collect::<Result<Vec<_>>>()?, &unit.uniforms(calls));
            let run = Run {
                device: self.device,
                backend,
                program,
                uniforms,
                inputs,
                progress: self.progress,
            };
            let destination =
                &mut memory.as_deref_mut().map_or(Destination::Buffers, Destination::Floats);
            let last = &calls[unit.last()];
            run.of(&last.prepared, destination).await?.map_or(Ok(()), |it| fill(&last.results, it))
        };
        let outcome = outcome.await;
        calls.get_mut(unit.last()).memory = memory;
        outcome
    }

    fn reach(&self, share: Range<f64>) {
        self.progress.inspect(|it| it.reach(share));
    }
}
