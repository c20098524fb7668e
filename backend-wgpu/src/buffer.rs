//! An array that stays on the device.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::{DeviceBuffer, Target};
use percell_core::data::{Element, Elements};
use percell_core::gpu::Verdict;

use crate::context::Context;
use crate::placement::stored_words;
use crate::pool::Memory;
use crate::tally::Blame;
use crate::transfer::CHUNK;

pub struct Buffer {
    pub memory: Memory,
    pub element: Element,
    pub count: usize,
    pub verdict: Verdict,
    pub context: Arc<Context>,
}

impl Buffer {
    /// `buffer`, if it is one of this context's.
    pub fn of<'a>(buffer: &'a dyn DeviceBuffer, context: &Arc<Context>) -> Option<&'a Self> {
        let buffer: &Self = (buffer as &dyn Any).downcast_ref()?;
        Arc::ptr_eq(&buffer.context, context).then_some(buffer)
    }

    pub fn upload(context: &Arc<Context>, elements: Elements<'_>) -> Result<Self> {
        let (element, count) = (elements.element(), elements.count());
        context.with(|driver| {
            let memory = driver.allocate(stored_words(element, count))?;
            driver.write(&memory, 0, elements)?;
            let tally = driver.tally(Blame::none())?;
            driver.gpu.submit(|_| {});
            let verdict = driver.tallies.defer(Vec::new(), tally);
            Ok(Self { memory, element, count, verdict, context: context.clone() })
        })
    }

    fn outcome(&self) -> Result<()> {
        self.verdict.get().expect("settling leaves no verdict open").clone()
    }
}

impl DeviceBuffer for Buffer {
    fn read(&self, target: Target<'_>) -> Result<()> {
        let bytes = target.bytes_for(self.element, self.count)?;
        log::trace!("reading {} elements back", self.count);
        self.context.with(|driver| {
            bytes.chunks_mut(CHUNK).zip((0..).step_by(CHUNK)).try_for_each(|(chunk, start)| {
                let range = start..start + chunk.len().next_multiple_of(4) as u64;
                driver.settle(&[(&self.memory, range)], |fetched| {
                    self.outcome().map(|()| chunk.copy_from_slice(&fetched[..chunk.len()]))
                })
            })
        })
    }

    fn wait(&self) -> Result<()> {
        self.context.with(|driver| match self.verdict.get() {
            Some(outcome) => outcome.clone(),
            None => driver.settle(&[], |_| self.outcome()),
        })
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer([{:?}; {}])", self.element, self.count)
    }
}
