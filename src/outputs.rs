//! The results of a kernel map.

use crate::Buffer;

/// A kernel's result, and those of its [mapped](crate::KernelBuilder::map) functions.
#[derive(Clone, Debug)]
pub struct Outputs {
    result: Buffer,
    mapped: Vec<(String, Buffer)>,
}

impl Outputs {
    pub(crate) fn new(names: &[String], mut buffers: Vec<Buffer>) -> Self {
        Self { result: buffers.remove(0), mapped: names.iter().cloned().zip(buffers).collect() }
    }

    /// What the kernel itself returned or drew.
    pub fn result(&self) -> &Buffer {
        &self.result
    }

    /// What a function returned, if it is mapped.
    pub fn get(&self, function: &str) -> Option<&Buffer> {
        self.mapped().find(|(name, _)| *name == function).map(|(_, buffer)| buffer)
    }

    /// Each mapped function's name and results, in the order that they were mapped.
    pub fn mapped(&self) -> impl ExactSizeIterator<Item = (&str, &Buffer)> {
        self.mapped.iter().map(|(name, buffer)| (name.as_str(), buffer))
    }
}
