//! A kernel's files as JavaScript: its own, and those that it imports.

mod edits;
mod imports;
mod typescript;

use std::path::Path;

use anyhow::Result;
use percell::javascript::{Origin, SourceFile};
use percell::{Device, KernelBuilder};

use crate::files;
pub use imports::Imported;

/// One file.
#[derive(Clone)]
pub struct Script {
    /// What errors call it, which is a path.
    name: String,
    text: String,
    /// What the file holds, if that is no JavaScript.
    origin: Option<Origin>,
    /// The files that kernels built from it have looked for.
    pub imported: Imported,
}

impl Script {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, written) = (path.display().to_string(), files::source(path)?);
        let edits = match files::extension(path).as_str() {
            "ts" | "mts" | "cts" => Some(typescript::to_javascript(&name, &written)?),
            "json" => Some(edits::Edits::around(&written, "module.exports = ", ";")),
            _ => None,
        };
        let (text, origin) = match edits.map(|it| it.apply(&written)) {
            Some((text, origin)) => (text, Some(origin)),
            None => (written, None),
        };
        Ok(Self { name, text, origin, imported: Imported::default() })
    }

    /// Starts a kernel, which reads its imports when it is built.
    pub fn kernel(&self, device: &Device) -> KernelBuilder {
        let builder = device.kernel(self.text.as_str()).name(&self.name);
        builder.modules(imports::loader(self), self.origin.clone())
    }

    fn file(&self) -> SourceFile {
        SourceFile::new(&self.name, &self.text).with_origin(self.origin.clone())
    }
}
