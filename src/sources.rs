//! The files in which an error's place is looked up.

use std::sync::Arc;

use percell_core::{Error, SourceFile};

/// A kernel's own file, and then its helpers'. Clones share them.
#[derive(Clone, Debug)]
pub(crate) struct Sources(Arc<[Arc<SourceFile>]>);

impl Sources {
    pub fn new(files: impl IntoIterator<Item = Arc<SourceFile>>) -> Self {
        Self(files.into_iter().collect())
    }

    pub fn kernel(&self) -> &SourceFile {
        &self.0[0]
    }

    pub fn locate(&self, error: Error) -> Error {
        self.0.iter().fold(error, |error, file| error.located(file))
    }
}

/// The kernels whose faults may still surface in a result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lineage(Vec<Sources>);

impl Lineage {
    /// How many kernels back a fault's place can be named.
    const MAX_LENGTH: usize = 64;

    pub fn new<'a>(kernel: &'a Sources, inputs: impl Iterator<Item = &'a Lineage>) -> Self {
        let mut all: Vec<Sources> = Vec::new();
        for sources in [kernel].into_iter().chain(inputs.flat_map(|it| &it.0)) {
            if all.len() < Self::MAX_LENGTH && !all.iter().any(|it| Arc::ptr_eq(&it.0, &sources.0))
            {
                all.push(sources.clone());
            }
        }
        Self(all)
    }

    pub fn locate(&self, error: Error) -> Error {
        self.0.iter().fold(error, |error, sources| sources.locate(error))
    }
}
