//! Runs a recording.

use std::ops::Range;

use percell_core::Result;
use percell_core::backend::DeviceKind;
use percell_signature::RandomKey;

use super::{Action, Exit, Recording, Repeat, Slot, Step, check_device, misuse};
use crate::argument::Passed;
use crate::binding::describe;
use crate::fusion::Batch;
use crate::task::Progress;
use crate::{Argument, Array, Buffer, Kernel, lock};

pub struct Machine<'a> {
    recording: &'a Recording,
    slots: Vec<Option<Argument<'a>>>,
    batch: Batch<'a>,
    draws: &'a mut Draws,
    progress: Option<&'a Progress>,
}

/// The keys of a run's random numbers. A run that starts again must have the same.
pub enum Draws {
    Noting(Vec<RandomKey>),
    Replaying(std::vec::IntoIter<RandomKey>),
}

impl Default for Draws {
    fn default() -> Self {
        Self::Replaying(Default::default())
    }
}

impl Draws {
    fn next(&mut self, kernel: &Kernel) -> RandomKey {
        match self {
            Self::Noting(keys) => *keys.push_mut(kernel.next_call().random),
            Self::Replaying(keys) => keys.next().unwrap_or_else(|| kernel.next_call().random),
        }
    }
}

/// How many calls the steps make at most, as a measure of their work.
fn weight(step: &Step) -> f64 {
    match &step.action {
        Action::Repeat(it) => it.times as f64 * it.body.iter().map(weight).sum::<f64>(),
        Action::Call { .. } | Action::Apply { .. } => 1.0,
        Action::Read { .. } | Action::StopIf { .. } | Action::Exit(_) => 0.0,
    }
}

/// The part of `whole` that lies between two fractions of it.
fn part(whole: &Range<f64>, from: f64, to: f64) -> Range<f64> {
    let at = |fraction| whole.start + (whole.end - whole.start) * fraction;
    at(from)..at(to)
}

impl<'a> Machine<'a> {
    /// Goes through every step. The last calls may still be put off.
    pub async fn run(
        recording: &'a Recording,
        arguments: Vec<Argument<'a>>,
        draws: &'a mut Draws,
        progress: Option<&'a Progress>,
    ) -> Result<Self> {
        let Recording { device, parameters, .. } = recording;
        device.check_open("the pipeline")?;
        if arguments.len() != parameters.len() {
            let (takes, gets) = (parameters.len(), arguments.len());
            return Err(misuse(format!(
                "the pipeline takes {takes} arguments, and is given {gets}"
            )));
        }
        let mut slots = vec![None; recording.slots];
        for (slot, value) in &recording.fixed {
            slots[*slot] = Some(value.clone());
        }
        for (position, (argument, &slot)) in arguments.into_iter().zip(parameters).enumerate() {
            let what = || format!("argument {} of the pipeline", position + 1);
            describe(&argument).map_err(|why| misuse(format!("{} {why}", what())))?;
            if let Some(buffer) = argument.buffer() {
                check_device(&what(), &buffer.0.device, device)?;
            }
            let borrows = device.report().kind == DeviceKind::Cpu;
            slots[slot] = Some(if borrows { argument } else { device.resident(argument)? });
        }
        let batch = Batch::new(device, Some(&recording.fuser), progress);
        let mut machine = Self { recording, slots, batch, draws, progress };
        match machine.steps(&recording.steps, 0.0..1.0).await {
            Ok(_) => Ok(machine),
            // An earlier call that was put off may fail too, and would have first.
            Err(error) => machine.batch.flush().await.and(Err(error)),
        }
    }

    /// Offers each result that is still to be computed to [`Batch::redirect`], by its position.
    pub fn redirect(&mut self, mut allocate: impl FnMut(usize, &Buffer) -> Option<&'a mut [f32]>) {
        let buffers = self.recording.results.iter().map(|&it| self.slots[it].as_ref()?.buffer());
        for (at, result) in buffers.clone().enumerate().filter_map(|(at, it)| Some((at, it?))) {
            if buffers.clone().flatten().filter(|it| it.is(result)).count() == 1 {
                self.batch.redirect(result, || allocate(at, result));
            }
        }
    }

    /// Runs the calls that were put off, and gives the results.
    pub async fn finish(mut self) -> Result<Vec<Buffer>> {
        self.batch.flush().await?;
        *lock(&self.recording.report) = std::mem::take(&mut self.batch.report);
        let result = |&slot: &Slot| self.recording.device.upload(as_array(self.value(slot)?));
        self.recording.results.iter().map(result).collect()
    }

    /// Runs the steps, which are this `share` of the whole, and says whether one asked to stop.
    async fn steps(&mut self, steps: &[Step], share: Range<f64>) -> Result<bool> {
        let total = steps.iter().map(weight).sum::<f64>().max(1.0);
        let (mut done, mut stops, mut next) = (0.0, false, 0);
        for (at, step) in steps.iter().enumerate() {
            let share = part(&share, done / total, (done + weight(step)) / total);
            done += weight(step);
            match &step.action {
                _ if at < next => {}
                Action::Exit(exit) => next = if self.exit(exit).await? { exit.end } else { next },
                _ => stops |= self.act(step, share).await?,
            }
            self.clear(&step.spent);
        }
        Ok(stops)
    }

    /// Whether an exit is taken.
    async fn exit(&mut self, Exit { test, state, results, .. }: &Exit) -> Result<bool> {
        if let Some(([value, limit], test)) = *test
            && !test(self.number(value).await?, self.number(limit).await?)
        {
            return Ok(false);
        }
        for (&slot, value) in results.iter().zip(self.values(state.iter().copied())?) {
            self.slots[slot] = Some(value);
        }
        Ok(true)
    }

    async fn act(&mut self, Step { action, spent }: &Step, share: Range<f64>) -> Result<bool> {
        self.progress.map_or(Ok(()), |it| it.monitor.proceed())?;
        match action {
            Action::Call { number, kernel, arguments, results } => {
                let (arguments, random) =
                    (self.values(arguments.iter().copied())?, self.draws.next(kernel));
                self.batch.step = (*number, share);
                let buffers = self.batch.call(kernel, arguments, random).await?;
                for (&slot, result) in results.iter().zip(buffers) {
                    self.slots[slot] = Some(result.into());
                }
            }
            Action::Apply { number, operation, operands, result } => {
                let operands =
                    self.values(operands.iter().copied())?.into_iter().map(as_array).collect();
                // The batch may run within the operation, and stores each operand that a slot still has.
                self.clear(spent);
                self.batch.step = (*number, share);
                let buffer = Box::pin(operation.run(&mut self.batch, operands)).await?;
                self.slots[*result] = Some(buffer.into());
            }
            Action::Read { value, result } => {
                self.slots[*result] = Some(self.number(*value).await?.into())
            }
            Action::StopIf { value, test } => return Ok(test(self.number(*value).await?)),
            Action::Repeat(repeat) => Box::pin(self.repeat(repeat, share)).await?,
            Action::Exit(_) => unreachable!("`steps` takes it"),
        }
        Ok(false)
    }

    fn clear(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.slots[slot] = None);
    }

    async fn repeat(&mut self, repeat: &Repeat, share: Range<f64>) -> Result<()> {
        let Repeat { times, index, carried, body } = repeat;
        let mut state = self.values(carried.iter().map(|it| it.initial))?;
        for iteration in 0..*times {
            self.slots[*index] = Some(iteration.into());
            for (it, value) in carried.iter().zip(state) {
                self.slots[it.current] = Some(value);
            }
            let [from, to] = [iteration, iteration + 1].map(|it| it as f64 / *times as f64);
            let stops = self.steps(body, part(&share, from, to)).await?;
            state = self.values(carried.iter().map(|it| it.next))?;
            if stops {
                break;
            }
        }
        for (it, value) in carried.iter().zip(state) {
            self.slots[it.result] = Some(value);
        }
        Ok(())
    }

    fn value(&self, slot: Slot) -> Result<Argument<'a>> {
        let unset = || misuse("the pipeline uses a value from an iteration that never ran");
        self.slots[slot].clone().ok_or_else(unset)
    }

    fn values(&self, slots: impl Iterator<Item = Slot>) -> Result<Vec<Argument<'a>>> {
        slots.map(|it| self.value(it)).collect()
    }

    async fn number(&mut self, slot: Slot) -> Result<f64> {
        match self.value(slot)?.0 {
            Passed::Number(number) => return Ok(number),
            Passed::Omitted => {
                return Err(misuse("a loop stops on an argument that the pipeline wasn't given"));
            }
            _ => {}
        }
        self.batch.flush().await?;
        let buffer = self.recording.device.upload(as_array(self.value(slot)?))?;
        if buffer.0.shape.elements() != 1 {
            let message = format!(
                "a loop stops on one number, not on an array of shape {:?}",
                buffer.shape()
            );
            return Err(misuse(message).with_help("reduce the array first"));
        }
        Ok(buffer.fetched().await?.to_vec_f64()?[0])
    }
}

/// A number or a boolean as an array of one element.
fn as_array(value: Argument<'_>) -> Argument<'_> {
    match value.0 {
        Passed::Number(number) => Array::from_vec(vec![number], [1]).into(),
        Passed::Boolean(truth) => Array::from_vec(vec![u8::from(truth)], [1]).into(),
        _ => value,
    }
}
