//! A kernel's front end and its programs: what clones of a kernel share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use percell_core::host::ProcessBound;
use percell_core::passes::Options;
use percell_core::{Error, Result};
use percell_signature::{
    Call, Descriptor, FrontEnd, Interface, Observer, Signature, Translation, Usage,
};

use crate::cache::Cache;
use crate::javascript::with_deep_stack;
use crate::programs::Programs;
use crate::sources::Sources;
use crate::{Device, lock};

/// After this many changes to its scalar constants, a kernel is expected to get more.
const VOLATILE_AFTER: usize = 4;
const MAX_USAGES: usize = 8;

pub(crate) struct Code {
    pub sources: Sources,
    front_end: Box<dyn FrontEnd>,
    pub constant_names: Vec<String>,
    pub options: Options,
    /// Its usage in recent kinds of call that had no output size.
    usages: Cache<(Arc<Usage>, Signature)>,
    pub programs: ProcessBound<Programs>,
    pub fallback: Option<ProcessBound<Programs>>,
    pub fallback_reason: Mutex<Option<Error>>,
    /// Whether the last call ran on the fallback.
    pub fell_back: AtomicBool,
    constant_changes: AtomicUsize,
    /// The numbers in the outer scope of the call that was last compiled.
    scope: Mutex<Option<Vec<Descriptor>>>,
}

impl Code {
    pub fn new(
        device: &Device,
        front_end: impl FrontEnd + 'static,
        sources: Sources,
        constant_names: Vec<String>,
        options: Options,
    ) -> Result<Self> {
        let (backend, fallback) = device.backends_for(&front_end.interface().extensions)?;
        Ok(Self {
            front_end: Box::new(front_end),
            sources,
            constant_names,
            options,
            usages: Cache::new(MAX_USAGES),
            programs: ProcessBound::new(Programs::new(backend)),
            fallback: fallback.map(Programs::new).map(ProcessBound::new),
            fallback_reason: Mutex::default(),
            fell_back: AtomicBool::default(),
            constant_changes: AtomicUsize::default(),
            scope: Mutex::default(),
        })
    }

    pub fn name(&self) -> &str {
        self.sources.kernel().name()
    }

    pub fn interface(&self) -> &Interface {
        self.front_end.interface()
    }

    /// The front end's module for a call.
    pub fn translate(&self, call: Call<'_>) -> Result<Translation> {
        with_deep_stack(|| self.front_end.translate(Observer::new(call), self.options.loop_limit))
            .map_err(|it| self.sources.locate(it))
    }

    /// How the kernel uses its grid and its arrays in a call.
    pub fn usage(&self, call: Call<'_>) -> Result<Arc<Usage>> {
        if let Some((known, _)) = self.usages.find(|(_, signature)| signature.admit(call, false)) {
            return Ok(known.0.clone());
        }
        let mut observer = Observer::new(call);
        let usage = Arc::new(self.observe(&mut observer)?);
        let (signature, _) = observer.finish(Vec::new(), Vec::new());
        self.usages.insert(Arc::new((usage.clone(), signature)));
        Ok(usage)
    }

    /// The constants that the kernel has no way to read in a call.
    pub fn unused_constants(&self, call: Call<'_>) -> Result<Vec<String>> {
        let mut observer = Observer::new(call);
        self.observe(&mut observer)?;
        let unread = call.constants.iter().zip(observer.read).filter(|(_, read)| !read);
        Ok(unread.map(|(name, _)| name.clone()).collect())
    }

    /// The position of a value in a call that the kernel indexes more deeply than its rank allows.
    pub fn too_shallow(&self, call: Call<'_>) -> Option<usize> {
        let mut observer = Observer::new(call);
        self.observe(&mut observer).err().and(observer.too_shallow)
    }

    fn observe(&self, observer: &mut Observer<'_>) -> Result<Usage> {
        with_deep_stack(|| self.front_end.usage(observer)).map_err(|it| self.sources.locate(it))
    }

    pub fn note_constant_change(&self) {
        self.constant_changes.fetch_add(1, Relaxed);
    }

    /// Counts a change to the numbers in the outer scope, which are constants too.
    pub fn note_scope(&self, call: Call<'_>) {
        let Some(scope) = call.structures.last().filter(|_| call.has_scope) else { return };
        let leaves = call.values[scope.leaves.clone()].iter().copied();
        let now = Vec::from_iter(leaves.filter(|it| it.rank() == 0));
        if lock(&self.scope).replace(now.clone()).is_some_and(|it| it != now) {
            self.note_constant_change();
        }
    }

    /// Whether its constants change too often to be worth compiling in.
    pub fn is_volatile(&self) -> bool {
        self.constant_changes.load(Relaxed) >= VOLATILE_AFTER
    }
}
