//! What a program remembers of each kind of launch, to tell when compiling its interior pays.
//!
//! It pays once the general code has taken, or is about to take, as long as compiling would. That
//! way no series of launches takes more than about twice as long as it would with foresight.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use percell_core::backend::Launch;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::routine::Routine;

/// Beyond this many kinds, the one that was seen longest ago is forgotten.
const MAX_KINDS: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// All that an interior depends on: the size, the arrays' shapes and the structural uniforms.
#[derive(PartialEq, Eq, Hash)]
pub struct LaunchKey(SmallVec<[u32; 16]>);

/// What is known of one kind of launch. Times are in nanoseconds, summed over threads.
#[derive(Clone, Default)]
pub struct LaunchRecord {
    /// The time that all such launches took.
    pub spent: f32,
    /// The time that the latest took.
    pub last: Option<f32>,
    /// `None` until its interior is compiled, and `Some(None)` if it has no routine.
    pub interior: Option<Option<Arc<Routine>>>,
}

type Records = LruCache<LaunchKey, LaunchRecord, FxBuildHasher>;

pub struct History(Mutex<Records>);

impl LaunchKey {
    pub fn of(launch: &Launch<'_>, structural: &[usize]) -> Self {
        let mut words = SmallVec::from_slice(&launch.size);
        launch.inputs.iter().for_each(|it| words.extend(it.shape.iter().map(|&it| it as u32)));
        words.extend(structural.iter().map(|&at| launch.uniforms[at].bits() as u32));
        Self(words)
    }
}

impl History {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::with_hasher(MAX_KINDS, FxBuildHasher)))
    }

    fn lock(&self) -> MutexGuard<'_, Records> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &LaunchKey) -> LaunchRecord {
        self.lock().get(key).cloned().unwrap_or_default()
    }

    pub fn set(&self, key: LaunchKey, record: LaunchRecord) {
        self.lock().put(key, record);
    }
}
