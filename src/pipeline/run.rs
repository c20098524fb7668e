//! Runs a recording.

use std::ops::Range;

use percell_core::Result;
use percell_core::backend::DeviceKind;

use super::{Action, Recording, Repeat, Slot, Step, check_device, misuse};
use crate::argument::{List, Passed};
use crate::binding::describe;
use crate::launch::{CallOptions, Destination};
use crate::task::Progress;
use crate::{Argument, Buffer, Device};

struct Machine<'a> {
    device: &'a Device,
    slots: Vec<Option<Argument<'a>>>,
    progress: Option<&'a Progress>,
}

impl Recording {
    pub async fn run(
        &self,
        arguments: List<'_>,
        progress: Option<&Progress>,
    ) -> Result<Vec<Buffer>> {
        let device = &self.device;
        device.check_open("the pipeline")?;
        if arguments.len() != self.parameters.len() {
            let (takes, gets) = (self.parameters.len(), arguments.len());
            return Err(misuse(format!(
                "the pipeline takes {takes} arguments, and is given {gets}"
            )));
        }
        let mut slots = vec![None; self.slots];
        for (slot, value) in &self.fixed {
            slots[*slot] = Some(value.clone());
        }
        for (position, (argument, &slot)) in arguments.into_iter().zip(&self.parameters).enumerate()
        {
            let what = || format!("argument {} of the pipeline", position + 1);
            describe(&argument).map_err(|why| misuse(format!("{} {why}", what())))?;
            if let Some(buffer) = argument.buffer() {
                check_device(&what(), &buffer.0.device, device)?;
            }
            let borrows = device.report().kind == DeviceKind::Cpu;
            slots[slot] = Some(if borrows { argument } else { device.resident(argument)? });
        }
        let mut machine = Machine { device, slots, progress };
        machine.steps(&self.steps, 0.0..1.0).await?;
        self.results.iter().map(|&slot| machine.buffer(slot)).collect()
    }
}

/// How many calls the steps make at most, as a measure of their work.
fn weight(step: &Step) -> f64 {
    match &step.action {
        Action::Repeat(it) => it.times as f64 * it.body.iter().map(weight).sum::<f64>(),
        Action::Call { .. } | Action::Reduce { .. } => 1.0,
        Action::StopIf { .. } => 0.0,
    }
}

/// The part of `whole` that lies between two fractions of it.
fn part(whole: &Range<f64>, from: f64, to: f64) -> Range<f64> {
    let at = |fraction| whole.start + (whole.end - whole.start) * fraction;
    at(from)..at(to)
}

impl<'a> Machine<'a> {
    /// Runs the steps, which are this `share` of the whole, and says whether one asked to stop.
    async fn steps(&mut self, steps: &[Step], share: Range<f64>) -> Result<bool> {
        let total = steps.iter().map(weight).sum::<f64>().max(1.0);
        let (mut done, mut stops) = (0.0, false);
        for step in steps {
            let share = part(&share, done / total, (done + weight(step)) / total);
            done += weight(step);
            stops |= self.act(&step.action, share).await?;
            step.spent.iter().for_each(|&slot| self.slots[slot] = None);
        }
        Ok(stops)
    }

    async fn act(&mut self, action: &Action, share: Range<f64>) -> Result<bool> {
        if let Some(progress) = self.progress {
            progress.monitor.proceed()?;
            progress.reach(share.clone());
        }
        match action {
            Action::Call { kernel, arguments, results } => {
                let arguments = self.values(arguments.iter().copied())?;
                let call = CallOptions { progress: self.progress, ..kernel.next_call() };
                let buffers = kernel.launch(&arguments, call, Destination::Buffers).await?;
                for (&slot, result) in results.iter().zip(buffers) {
                    self.slots[slot] = Some(result.into());
                }
            }
            &Action::Reduce { input, reduction, scope, result } => {
                self.slots[result] =
                    Some(self.buffer(input)?.reduced(reduction, scope).await?.into());
            }
            Action::StopIf { value, test } => return Ok(test(self.number(*value).await?)),
            Action::Repeat(repeat) => Box::pin(self.repeat(repeat, share)).await?,
        }
        Ok(false)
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
        let unset = || misuse("the pipeline uses a value from a loop that ran no times");
        self.slots[slot].clone().ok_or_else(unset)
    }

    fn values(&self, slots: impl Iterator<Item = Slot>) -> Result<List<'a>> {
        slots.map(|it| self.value(it)).collect()
    }

    fn buffer(&self, slot: Slot) -> Result<Buffer> {
        match self.value(slot)? {
            Argument(Passed::Number(number)) => self.device.upload(&[number]),
            Argument(Passed::Boolean(truth)) => self.device.upload(&[u8::from(truth)]),
            array => self.device.upload(array),
        }
    }

    async fn number(&self, slot: Slot) -> Result<f64> {
        if let Passed::Number(number) = self.value(slot)?.0 {
            return Ok(number);
        }
        match self.buffer(slot)? {
            buffer if buffer.0.shape.elements() == 1 => {
                Ok(buffer.fetched().await?.to_vec_f64()?[0])
            }
            buffer => {
                let message = format!(
                    "`stop_if` tests one number, not an array of shape {:?}",
                    buffer.shape()
                );
                Err(misuse(message).with_help("reduce the array first"))
            }
        }
    }
}
