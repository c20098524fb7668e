//! What a program remembers of each kind of launch.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use percell_core::backend::Launch;
use percell_core::ir::Module;
use percell_core::passes::structural_uniforms;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// Beyond this many kinds, the one that was seen longest ago is forgotten.
const MAX_KINDS: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// All that a specialised module depends on: the size, the arrays' shapes and the structural uniforms.
#[derive(PartialEq, Eq, Hash)]
pub struct LaunchKey(SmallVec<[u32; 16]>);

pub struct History<Record> {
    /// The uniforms that shape the module's indices and loops.
    structural: Vec<usize>,
    records: Mutex<LruCache<LaunchKey, Record, FxBuildHasher>>,
}

impl<Record: Clone + Default> History<Record> {
    pub fn of(module: &Module) -> Self {
        let records = Mutex::new(LruCache::with_hasher(MAX_KINDS, FxBuildHasher));
        Self { structural: structural_uniforms(module), records }
    }

    fn lock(&self) -> MutexGuard<'_, LruCache<LaunchKey, Record, FxBuildHasher>> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A launch's kind, and what is known of that.
    pub fn get(&self, launch: &Launch<'_>) -> (LaunchKey, Record) {
        let mut words = SmallVec::from_slice(&launch.size);
        launch.inputs.iter().for_each(|it| words.extend(it.shape.iter().map(|&it| it as u32)));
        let structural = self.structural.iter().filter_map(|&at| launch.uniforms.get(at));
        words.extend(structural.map(|it| it.bits() as u32));
        let key = LaunchKey(words);
        let record = self.lock().get(&key).cloned().unwrap_or_default();
        (key, record)
    }

    pub fn set(&self, key: LaunchKey, record: Record) {
        self.lock().put(key, record);
    }
}
