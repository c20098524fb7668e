//! Parses kernels and their helpers, and tells a binding about their text. Only this file of the facade
//! uses the JavaScript front end.

use std::sync::Arc;

use percell_core::Result;
pub use percell_core::{Origin, SourceFile};
use percell_frontend_js as js;
pub use percell_frontend_js::{FunctionHeader, mentioned_helpers, returned_name};
pub use percell_frontend_js::{Loader, Mentions};
pub(crate) use percell_frontend_js::{Natives, Settings};
use percell_signature::FrontEnd;

use crate::sources::Sources;

/// The front end and the passes recurse as deep as a kernel nests, and the caller's stack may be small.
pub(crate) fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    percell_core::host::with_stack(js::STACK_BYTES, work)
}

/// What each parameter of a source's kernel is called, or of its first function if it is no kernel.
pub fn parameter_names(source: &str) -> Vec<String> {
    with_deep_stack(|| js::parameter_names(source))
}

/// What a function, a class or a file may need of the values around it.
pub fn mentions(source: &str) -> Mentions {
    with_deep_stack(|| Mentions::of(source))
}

/// Parses a kernel, and gives the files that its errors may point into too.
pub(crate) fn parse(
    file: SourceFile,
    helpers: &[Helper],
    outer: Vec<String>,
    mapped: &[String],
    settings: Settings,
) -> Result<(impl FrontEnd + use<>, Sources)> {
    let (file, loader) = (Arc::new(file), settings.loader.clone());
    let files = [file.clone()].into_iter().chain(helpers.iter().map(|it| it.file.clone()));
    let outer =
        Vec::from_iter(outer.into_iter().map(|it| Arc::new(SourceFile::new("function.js", it))));
    let parsed: Vec<_> = helpers.iter().map(|it| it.parsed.clone()).collect();
    let kernel = with_deep_stack(|| {
        let outer = Vec::from_iter(outer.iter().map(|it| js::OuterFunction::parse(it)));
        js::Source::parse(&file, &parsed, &outer, mapped, settings)
    });
    let sources = Sources::new(files.chain(outer).chain(loader.iter().flat_map(Loader::files)));
    Ok((kernel.map_err(|it| sources.locate(it))?, sources))
}

/// A parsed source of shared functions.
#[derive(Clone, Debug)]
pub(crate) struct Helper {
    file: Arc<SourceFile>,
    parsed: js::Helper,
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
