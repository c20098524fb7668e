//! The files in which an error's place is looked up.

use std::sync::Arc;

use percell_core::{Error, Result, SourceFile};
use percell_frontend_js as js;

use crate::programs::with_deep_stack;

/// A kernel's own file, and then its helpers'. Clones share them.
#[derive(Clone, Debug)]
pub(crate) struct Sources(Arc<[Arc<SourceFile>]>);

impl Sources {
    pub fn new(kernel: SourceFile, helpers: &[Helper]) -> Self {
        Self(
            [Arc::new(kernel)]
                .into_iter()
                .chain(helpers.iter().map(|it| it.file.clone()))
                .collect(),
        )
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

/// A parsed source of shared functions.
#[derive(Clone, Debug)]
pub(crate) struct Helper {
    file: Arc<SourceFile>,
    pub parsed: js::Helper,
}

impl Helper {
    pub fn parse(text: String) -> Result<Self> {
        let file = Arc::new(SourceFile::new("helper.js", text));
        let parsed =
            with_deep_stack(|| js::Helper::parse(&file)).map_err(|it| it.located(&file))?;
        Ok(Self { file, parsed })
    }

    /// Like [`Self::parse`], but an error waits for a kernel that needs the function `name`.
    pub fn spare(name: String, text: String) -> Self {
        let file = Arc::new(SourceFile::new("helper.js", text));
        let parsed = with_deep_stack(|| js::Helper::parse(&file))
            .unwrap_or_else(|error| js::Helper::refused(name, error));
        Self { file, parsed }
    }

    pub fn text(&self) -> &str {
        self.file.text()
    }
}
