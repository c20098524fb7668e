//! A parsed kernel and its programs: what clones of a kernel share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use percell_core::host::ProcessBound;
use percell_core::passes::Options;
use percell_core::{Error, Result, SourceFile};
use percell_frontend_js::{Call, Settings, Signature, Source, Translation, Usage};

use crate::Device;
use crate::programs::{Programs, with_deep_stack};
use crate::sources::{Helper, Sources};

/// After this many changes to its scalar constants, a kernel is expected to get more.
const VOLATILE_AFTER: usize = 4;

pub(crate) struct Code {
    pub sources: Sources,
    pub source: Source,
    pub constant_names: Vec<String>,
    pub options: Options,
    /// What it makes of recent kinds of call that had no output size; the latest first.
    pub usages: Mutex<Vec<(Arc<Usage>, Signature)>>,
    pub programs: ProcessBound<Programs>,
    pub fallback: Option<ProcessBound<Programs>>,
    pub fallback_reason: Mutex<Option<Error>>,
    /// Whether the last call ran on the fallback.
    pub fell_back: AtomicBool,
    constant_changes: AtomicUsize,
}

impl Code {
    pub fn new(
        device: &Device,
        file: SourceFile,
        helpers: &[Helper],
        mapped: &[String],
        constant_names: Vec<String>,
        options: Options,
        settings: Settings,
    ) -> Result<Self> {
        let (backend, fallback) = device.backends_for(&settings)?;
        let sources = Sources::new(file, helpers);
        let helpers: Vec<_> = helpers.iter().map(|it| it.parsed.clone()).collect();
        let source =
            with_deep_stack(|| Source::parse(sources.kernel(), &helpers, mapped, settings));
        Ok(Self {
            source: source.map_err(|it| sources.locate(it))?,
            sources,
            constant_names,
            options,
            usages: Mutex::default(),
            programs: ProcessBound::new(Programs::new(backend)),
            fallback: fallback.map(Programs::new).map(ProcessBound::new),
            fallback_reason: Mutex::default(),
            fell_back: AtomicBool::default(),
            constant_changes: AtomicUsize::default(),
        })
    }

    pub fn name(&self) -> &str {
        self.sources.kernel().name()
    }

    /// The front end's module for a call.
    pub fn translate(&self, call: Call<'_>) -> Result<Translation> {
        with_deep_stack(|| self.source.compile(call, self.options.loop_limit))
            .map_err(|it| self.sources.locate(it))
    }

    pub fn note_constant_change(&self) {
        self.constant_changes.fetch_add(1, Relaxed);
    }

    /// Whether its constants change too often to be worth compiling in.
    pub fn is_volatile(&self) -> bool {
        self.constant_changes.load(Relaxed) >= VOLATILE_AFTER
    }
}
